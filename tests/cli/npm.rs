//! The npm packages, packed and then installed from a registry on loopback: as a command, and as a DSH plugin.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use std::{fs, thread};

use serde_json::{Value, json};
use tiny_http::{Response, Server};

use crate::on_load::real::{self, PACKED_0_1_2, PACKED_0_2_1, RC8, build, start};
use crate::support::*;

/// Its address. It serves until the tests end.
static REGISTRY: LazyLock<String> = LazyLock::new(|| {
    let server = Server::http("127.0.0.1:0").unwrap();
    let address = format!("http://{}", server.server_addr());
    let files: Vec<_> = packed().into_iter().flat_map(|package| served(&address, package)).collect();
    thread::spawn(move || {
        for request in server.incoming_requests() {
            let found = files.iter().find(|(path, _)| path == request.url()).map(|(_, bytes)| bytes.clone());
            let status = if found.is_some() { 200 } else { 404 };
            let _ = request.respond(Response::from_data(found.unwrap_or_default()).with_status_code(status));
        }
    });
    address
});

/// Each package's manifest and tarball. The Windows one holds a file that cannot run.
fn packed() -> Vec<(Value, Vec<u8>)> {
    let world = World::new();
    world.sh(&format!("strip -o ours '{BINARY}'; chmod -x ours; echo > theirs.exe"));
    let own = format!("{}-unknown-linux-gnu=ours", std::env::consts::ARCH);
    let script = PathBuf::from(TESTS).join("../npm/pack.mjs");
    let mut pack = world.command("node");
    pack.env("npm_config_registry", real::NOBODY).env("npm_config_update_notifier", "false");
    let tarballs =
        Ran::of(pack.arg(script).args(["out dir", &own, "x86_64-pc-windows-msvc=theirs.exe"])).exits(0).stdout;
    let read = |path: &str| {
        let manifest = world.sh(&format!("tar xzOf '{path}' package/package.json"));
        (serde_json::from_str(&manifest).unwrap(), fs::read(path).unwrap())
    };
    tarballs.lines().map(read).collect()
}

fn served(address: &str, (mut manifest, tarball): (Value, Vec<u8>)) -> [(String, Vec<u8>); 2] {
    let [name, version] = ["name", "version"].map(|key| manifest[key].as_str().unwrap().to_string());
    assert!(manifest.get("scripts").is_none(), "{name} has an install script");
    let path = format!("/{name}/-/{name}-{version}.tgz");
    let integrity = World::new();
    integrity.write("tarball", &tarball);
    manifest["dist"] =
        json!({ "tarball": format!("{address}{path}"), "shasum": integrity.sh("sha1sum tarball")[..40] });
    // pnpm holds back what is less than a day old.
    let times = json!({ "modified": "2020-01-01T00:00:00Z", &version: "2020-01-01T00:00:00Z" });
    let index =
        json!({ "name": name, "dist-tags": { "latest": version }, "time": times, "versions": { &version: manifest } });
    [(format!("/{name}"), index.to_string().into()), (path, tarball)]
}

fn with_registry(command: &mut Command) -> &mut Command {
    for manager in ["npm", "pnpm"] {
        command.env(format!("{manager}_config_registry"), &*REGISTRY);
        command.env(format!("{manager}_config_update_notifier"), "false");
    }
    command
}

fn with_own_bin(world: &World) -> String {
    format!("{}:{}", world.path("bin").display(), std::env::var("PATH").unwrap())
}

fn npx(world: &World, line: &str) -> Ran {
    Ran::of(
        with_registry(&mut world.command("npx")).env("PATH", with_own_bin(world)).arg("--yes").args(line.split(' ')),
    )
}

/// With pnpm 12, because pnpm 11 may never exit when a package has binaries for other platforms.
fn dsh_plugin(world: &World, dsh: &str, action: &str) {
    let pnpm = which::which("pnpm").unwrap().with_file_name("../pnpm12/bin/pnpm.mjs");
    world.write("bin/pnpm", format!("#!/bin/sh\nexec node '{}' \"$@\"", pnpm.display()));
    world.sh("chmod +x bin/pnpm");
    let mut command = real::command(world, build(dsh), real::NOBODY);
    command.env("PATH", with_own_bin(world));
    Ran::of(with_registry(&mut command).args(["plugin", "--profile", "headless", action, "dsh-corepatch"])).exits(0);
}

fn passes_every_row(ran: Ran) {
    ran.exits(0).says(&[" passed, 0 failed"]);
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn with_only_node_one_command_fixes_a_packed_dsh_and_it_stays_fixed_after_an_upgrade() {
    let world = real::world();
    world.link("bin/dsh", build(PACKED_0_1_2));
    start(&world, world.path("bin/dsh")).is_stock();
    npx(&world, "dsh-corepatch apply --on-load").exits(0).says(&["`npx dsh-corepatch verify --on-load`"]);
    passes_every_row(npx(&world, "dsh-corepatch verify --on-load"));

    world.sh("rm -r bin/dsh home/.npm");
    world.link("bin/dsh", build(PACKED_0_2_1));
    start(&world, world.path("bin/dsh")).is_patched();
    passes_every_row(npx(&world, "dsh-corepatch verify --on-load"));
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn the_command_passes_on_exit_codes_and_names_a_binary_that_was_left_out() {
    let world = World::new();
    npx(&world, "dsh-corepatch status --on-load --check").exits(1).says(&["not applied"]);
    assert_eq!(world.sh("ls home/.npm/_npx/*/node_modules").lines().count(), 2, "only this platform's binary");
    world.sh("rm -r home/.npm/_npx");
    npx(&world, "--omit=optional dsh-corepatch list").exits(2).says(&["is missing", "optional dependencies"]);
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn adding_the_plugin_turns_the_loader_on_and_removing_it_turns_it_off() {
    for dsh in [RC8, PACKED_0_2_1] {
        let world = real::world();
        dsh_plugin(&world, dsh, "add");
        start(&world, build(dsh)).is_patched();
        world.run("status --on-load --check").exits(0).says(&["by the plugin"]);
        dsh_plugin(&world, dsh, "remove");
        start(&world, build(dsh)).is_stock();
        world.run("status --on-load --check").exits(1).says(&["not applied"]);
    }
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn the_plugin_covers_its_profile_and_yields_to_the_home_s_own_loader() {
    let (world, dsh) = (real::world(), build(PACKED_0_2_1));
    dsh_plugin(&world, PACKED_0_2_1, "add");
    passes_every_row(world.run(&format!("verify --on-load --rows fixes --installed {}", dsh.display())));
    world.write("home/.dsh/profiles/web/package.json", "{}");
    world.run("status --on-load --check").exits(1).says(&["profiles/web lacks the plugin"]);

    world.run(&format!("apply --on-load --only explain-rejection --installed {}", dsh.display())).exits(0);
    start(&world, &dsh).is_stock();
    world.run("revert --on-load").exits(0).says(&["still patched by the plugin"]);
    start(&world, &dsh).is_patched();
    world.sh("rm -r home/.dsh/profiles/headless/node_modules/dsh-corepatch-linux-*");
    start(&world, &dsh).is_stock_and_says_once("is missing");
}
