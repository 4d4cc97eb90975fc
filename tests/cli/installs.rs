//! `--installed`, on every layout that users have.

mod launchers;
mod packed;
mod real_tools;
mod unnamed;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::json;

use crate::support::*;

const SCOPE: &str = "node_modules/@deepseek-ai";

/// A global npm install in `modules`, and the path of its script.
fn global(world: &World, modules: &str) -> String {
    world.packages(&format!("{modules}/@deepseek-ai/dsh"));
    world.write(&format!("{modules}/@deepseek-ai/dsh/lib/bin.js"), "");
    format!("{modules}/@deepseek-ai/dsh/lib/bin.js")
}

/// Each package in a folder of its own, hard-linked from a store, and reached only through links.
fn pnpm(world: &World, project: &str) {
    let real = |name: &str| format!("{project}/node_modules/.pnpm/{name}@9/{SCOPE}/dsh-{name}");
    for name in built_names().iter().map(String::as_str).chain(["base", "app-boot"]) {
        if !world.path(&format!("store/{name}")).exists() {
            world.package(&format!("store/{name}"), name);
        }
        world.sh(&format!("mkdir -p {0}; cp -al store/{name}/. {0}", real(name)));
        let dependent = if ["base", "app-boot"].contains(&name) { "dsh" } else { "base" };
        world.link(&format!("{project}/node_modules/.pnpm/{dependent}@9/{SCOPE}/dsh-{name}"), world.path(&real(name)));
    }
    world.write(&format!("{project}/node_modules/.pnpm/dsh@9/{SCOPE}/dsh/lib/bin.js"), "");
    world.link(&format!("{project}/{SCOPE}/dsh"), format!("../.pnpm/dsh@9/{SCOPE}/dsh"));
    world.package(&format!("{project}/node_modules/.pnpm/orphan@8/{SCOPE}/dsh-sandbox"), "sandbox");
}

/// The files under `root` that `change` rewrites, by name.
fn rewritten(world: &World, root: &str, change: impl FnOnce()) -> Vec<String> {
    let before = world.snapshot(root);
    change();
    let differs = |(path, file): &(String, File)| before.get(path).is_some_and(|old| old != file);
    world.snapshot(root).into_iter().filter(differs).map(|(path, _)| path).collect()
}

/// Applies through `path`, and checks that as many bundles changed as in a flat install and that `revert` undoes it.
fn round_trip(world: &World, path: &str, root: &str) {
    static EDITED: LazyLock<usize> = LazyLock::new(|| {
        let flat = World::with_install();
        rewritten(&flat, "app", || drop(flat.run("apply --installed app").exits(0))).len()
    });
    let before = world.snapshot(root);
    let changed = rewritten(world, root, || drop(run(world, &format!("apply --installed {path}")).exits(0)));
    assert!(changed.len() == *EDITED && *EDITED > 0, "through {path}: {changed:?}");
    run(world, &format!("status --check --installed {path}")).exits(0);
    run(world, &format!("revert --installed {path}")).exits(0);
    assert_eq!(world.snapshot(root), before);
}

/// Our tool, with only `bin` and then `usr/bin` on PATH.
fn tool(world: &World, line: &str) -> Command {
    let mut command = world.command(BINARY);
    command.env("PATH", std::env::join_paths(["bin", "usr/bin"].map(|dir| world.path(dir))).unwrap());
    command.args(line.split_whitespace().map(|word| word.replace('␣', " ")));
    command
}

fn run(world: &World, line: &str) -> Ran {
    Ran::of(&mut tool(world, line))
}

fn executable(world: &World, path: &str, text: &str) {
    world.write(path, text.replace("WORLD/", world.path("").to_str().unwrap()));
    fs::set_permissions(world.path(path), fs::Permissions::from_mode(0o755)).unwrap();
}

/// A global npm install in `prefix`, with its command.
fn prefix(world: &World, prefix: &str) {
    let script = global(world, &format!("{prefix}/lib/node_modules"));
    executable(world, &script, "#!/usr/bin/env node\n");
    world.link(&format!("{prefix}/bin/dsh"), world.path(&script));
}

/// An entry of npx's cache.
fn cached(world: &World, dir: &str, version: &str) {
    world.packages(dir);
    world.write(&format!("{dir}/{SCOPE}/dsh/lib/bin.js"), "");
    world.write(&format!("{dir}/{SCOPE}/dsh/package.json"), json!({ "version": version }).to_string());
}

fn commands(ran: &Ran) -> Vec<String> {
    let help = ran.stderr.split_once("help:").unwrap().1;
    help.split('`').skip(1).step_by(2).map(String::from).collect()
}

/// Checks that `line` changes nothing, and prints for each of `roots` a command that patches it and no other.
fn offers(world: &World, line: &str, roots: &[&str]) -> Ran {
    let all = || Vec::from_iter(roots.iter().map(|root| world.snapshot(root)));
    let stock = all();
    let refused = run(world, line).exits(4).says(&["cannot tell which DSH", "--on-load"]);
    assert_eq!(all(), stock);
    let offered = Vec::from_iter(commands(&refused).into_iter().filter(|command| command.contains("--installed")));
    assert_eq!(offered.len(), roots.len(), "{offered:?}");
    for (done, command) in offered.iter().enumerate() {
        world.sh(command);
        let now = all();
        assert!(now[done] != stock[done] && now[done + 1..] == stock[done + 1..], "{command}");
    }
    refused
}

#[test]
fn global_npm_is_found_from_its_prefix_a_symlink_a_shim_and_the_path() {
    let world = World::new();
    let script = global(&world, "usr/lib/node_modules");
    world.link("usr/bin/dsh", world.path(&script));
    world.write(
        "usr/bin/shim",
        "#!/bin/sh\nexec \"$basedir/node\"  \"$basedir/../lib/node_modules/@deepseek-ai/dsh/lib/bin.js\" \"$@\"\n",
    );
    for path in [
        "usr",
        "usr/lib",
        "usr/lib/node_modules",
        "usr/lib/node_modules/@deepseek-ai/dsh",
        "usr/bin/dsh",
        "usr/bin/shim",
        &script,
    ] {
        round_trip(&world, path, "usr");
    }
    world.sh(&format!("chmod +x {script}"));
    Ran::of(world.command(BINARY).env("PATH", world.path("usr/bin")).args(["apply", "--installed"]))
        .exits(0)
        .says(&["dsh-tool-bash"]);
    Ran::of(world.command(BINARY).env("PATH", world.path("usr")).args(["apply", "--installed"]))
        .exits(4)
        .says(&["no installed DSH on PATH"]);
}

#[test]
fn a_windows_prefix_is_found_from_its_cmd_shims() {
    let world = World::new();
    global(&world, "Program Files/npm/node_modules");
    for own_dir in ["%dp0%\\", "%~dp0\\"] {
        world.write("Program Files/npm/dsh.cmd", format!("@SET PATHEXT=%PATHEXT:;.JS;=;%\r\n\"%_prog%\" \"{own_dir}node_modules\\@deepseek-ai\\dsh\\lib\\bin.js\" %*\r\n"));
        round_trip(&world, "Program␣Files/npm/dsh.cmd", "Program Files");
    }
}

#[test]
fn flat_installs_and_unpacked_desktop_apps_are_found() {
    for (given, holder) in
        [("_npx/1f", "_npx/1f"), ("Desktop", "Desktop/resources/app"), ("DSH.app", "DSH.app/Contents/Resources/app")]
    {
        let world = World::new();
        world.packages(holder);
        round_trip(&world, given, given);
    }
}

#[test]
fn with_pnpm_the_store_other_projects_and_orphans_stay_as_they_are() {
    let world = World::new();
    pnpm(&world, "one");
    pnpm(&world, "two");
    round_trip(&world, "two", "two");
    let others = || ["store", "two", "one/node_modules/.pnpm/orphan@8"].map(|dir| world.snapshot(dir));
    let before = others();
    world.run("apply --installed one").exits(0).says(&[".pnpm/sandbox@9"]);
    assert_eq!(others(), before);
}

#[test]
fn a_package_linked_from_outside_is_refused() {
    let world = World::with_install();
    world.sh(&format!("mv app/{SCOPE}/dsh-tool-bash shared"));
    world.link(&format!("app/{SCOPE}/dsh-tool-bash"), world.path("shared"));
    world.run("apply --installed app").exits(3).says(&["shared", "leads out of the target"]);
}

#[test]
fn nested_and_shadowing_copies_are_patched_and_another_install_is_not() {
    let world = World::with_install();
    let (nested, shadow) = (
        format!("app/{SCOPE}/dsh-tools/{SCOPE}/dsh-sandbox"),
        format!("home/.dsh/profiles/web/{SCOPE}/dsh-sandbox-policy"),
    );
    world.package(&nested, "sandbox");
    world.packages("other");
    for profile in ["", "web/"] {
        world.link(
            &format!("home/.dsh/profiles/{profile}{SCOPE}/dsh-tools"),
            world.path(&format!("other/{SCOPE}/dsh-tools")),
        );
    }
    let other = world.snapshot("other");
    world.run("apply --installed app").exits(0).says(&["dsh-tools/node_modules/@deepseek-ai/dsh-sandbox"]);

    world.package(&shadow, "sandbox-policy");
    let stock = world.snapshot(&shadow);
    world.run("status --installed app --check").exits(1).says(&["missing from", &shadow]);
    world.run("apply --installed app").exits(0).says(&["profiles/web"]);
    world.run("status --installed app --check").exits(0);
    world.run("revert --installed app").exits(0);
    assert_eq!((world.snapshot(&shadow), world.snapshot("other")), (stock, other));
}

#[test]
fn packages_may_be_partly_nested_and_partly_hoisted() {
    let world = World::with_install();
    world.write(&format!("app/{SCOPE}/dsh/lib/bin.js"), "");
    world.sh(&format!("cd app/{SCOPE}; mkdir -p dsh/{SCOPE}; mv dsh-sandbox-policy dsh-tool-bash dsh/{SCOPE}"));
    round_trip(&world, "app", "app");
}

#[test]
fn a_global_pnpm_keeps_its_packages_beside_node_modules() {
    let world = World::new();
    pnpm(&world, "global");
    world.sh("cd global; mv node_modules/.pnpm .; ln -s ../.pnpm node_modules/.pnpm");
    round_trip(&world, "global", "global");
}

#[test]
fn of_two_installs_in_one_prefix_its_command_decides_or_else_the_user() {
    let world = World::new();
    prefix(&world, "usr");
    world.sh("cd usr/lib/node_modules; cp -r @deepseek-ai/dsh dsh-old; ln -sf $PWD/dsh-old/lib/bin.js ../../bin/dsh");
    round_trip(&world, "usr", "usr/lib/node_modules/dsh-old");
    world.sh("rm usr/bin/dsh");
    offers(&world, "apply --installed usr", &["usr/lib/node_modules/@deepseek-ai", "usr/lib/node_modules/dsh-old"]);
}

#[test]
fn the_home_is_read_as_dsh_reads_it() {
    let world = World::with_install();
    world.link("elsewhere", world.path("app/node_modules"));
    let homes = [
        ("~/x", "home/x"),
        ("~\\y", "home/y"),
        ("~", "home"),
        ("~z", "~z"),
        (" \t", "home/.dsh"),
        ("elsewhere/../lexical", "lexical"),
    ];
    for (value, home) in homes {
        let shadow = format!("{home}/profiles/web/{SCOPE}/dsh-tool-bash");
        world.package(&shadow, "tool-bash");
        let apply = || drop(Ran::of(tool(&world, "apply --installed app").env("DSH_HOME", value)).exits(0));
        assert_eq!(rewritten(&world, &shadow, apply), ["lib/index.js"], "DSH_HOME={value}");
    }
}

#[test]
#[ignore = "needs bubblewrap, which .ci/run installs"]
fn under_sudo_the_profiles_of_the_user_who_ran_it_are_covered() {
    let world = World::with_install();
    world.package(&format!("ann/.dsh/profiles/web/{SCOPE}/dsh-tool-bash"), "tool-bash");
    world.write("passwd", format!("ann:x:1234:1234::{}:/bin/sh\n", world.path("ann").display()));
    let apply =
        format!("SUDO_USER=ann bwrap --dev-bind / / --ro-bind passwd /etc/passwd {BINARY} apply --installed app");
    assert_eq!(rewritten(&world, "ann", || drop(world.sh(&apply))).len(), 1);
}

#[test]
fn links_that_loop_or_multiply_do_not_hold_up_the_search() {
    let world = World::with_install();
    world.sample("tree/in/here");
    for n in 0..300 {
        for (dir, target) in
            [("tree", "."), ("tree/in/here/packages", "."), ("tree/in/here/packages/shell", "tool-bash")]
        {
            world.link(&format!("{dir}/link{n}"), target);
        }
        world.link(&format!("app/{SCOPE}/dsh-link{n}"), "../..");
    }
    for link in ["tree/loop".into(), "bin/dsh".into(), format!("app/{SCOPE}/dsh-loop")] {
        world.link(&link, world.path(&link));
    }
    world.link("tree/in/here/packages/shell/away", world.path("app"));
    world.link(&format!("app/{SCOPE}/dsh-tools/node_modules"), "../..");
    for target in ["--checkout tree", "--installed app"] {
        world.sh(&format!("ulimit -t 20; {BINARY} apply {target}; {BINARY} status --check {target}"));
    }
    run(&world, "status --installed bin/dsh").exits(4).says(&["cannot open bin/dsh"]);
}
