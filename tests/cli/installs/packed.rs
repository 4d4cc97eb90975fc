//! Where files cannot be patched, and `--on-load` is the way.

use super::*;

const EXECUTABLE: &str = "deepseek_harness_runtime/runtime/deepseek-harness-sdk-runtime-linux-x64";

fn is_refused(world: &World, path: &str, reason: &str) {
    let before = world.snapshot("");
    let refused = run(world, &format!("apply --with accept-narrower --installed {path}")).exits(4).says(&[reason]);
    assert_eq!(commands(&refused), [format!("{BINARY} apply --with accept-narrower --on-load")]);
    assert_eq!(world.snapshot(""), before);
}

#[test]
fn an_electron_app_is_refused_by_whichever_of_its_parts_it_is_named() {
    let world = World::new();
    world.write("App/resources/app.asar", "\0");
    executable(&world, "App/App", "\x7fELF\0");
    cached(&world, "App/resources/app.asar.unpacked/dsh", "9.0.0");
    world.packages("App/resources/app");
    world.link("alias", "App/resources/app.asar.unpacked/dsh");
    executable(&world, "App/resources/cli/dsh", "#!/bin/sh\nexec \"$found/../App\" \"$found/app.asar/cli.js\" \"$@\"");
    world.write("App/resources/cli/dsh.cmd", "\"%~dp0..\\..\\App\" \"%~dp0..\\app.asar\\cli.js\" %*\r\n");
    let script = format!("app.asar.unpacked/dsh/{SCOPE}/dsh/lib/bin.js");
    let parts =
        ["../App", "..", "", "app.asar", "app.asar/dsh", "app.asar.unpacked", &script, "app", "cli/dsh", "cli/dsh.cmd"];
    for path in parts.map(|part| format!("App/resources/{part}")).iter().map(String::as_str).chain(["alias"]) {
        is_refused(&world, path, "app.asar is a packed app.asar archive");
    }
    world.packages("Other/resources/node_modules.asar.unpacked");
    is_refused(&world, "Other/resources/node_modules.asar.unpacked", "archive");
}

#[test]
fn an_archive_that_was_extracted_under_its_own_name_is_patched() {
    let world = World::new();
    world.packages("App/resources/app.asar");
    round_trip(&world, "App/resources/app.asar", "App");
}

#[test]
fn the_executable_is_found_behind_what_pip_installs() {
    let world = World::new();
    let layouts = [
        ("venv", "lib/python3.12/site-packages", "bin/dsh", "#!/usr/bin/python3\n"),
        ("target", ".", "bin/dsh", "#!/usr/bin/python3\n"),
        ("Python312", "Lib/site-packages", "Scripts/dsh.exe", "MZ\0\0"),
        ("pipx", "lib/python3.12/site-packages", "../bin/dsh", "#!WORLD/pipx/bin/python\n"),
    ];
    for (prefix, packages, command, start) in layouts {
        for suffix in ["", "-rg"] {
            executable(&world, &format!("{prefix}/{packages}/{EXECUTABLE}{suffix}"), "\x7fELF\0");
        }
        let command = format!("{prefix}/{command}");
        executable(&world, &command, &format!("{start}from deepseek_harness_runtime import main\n"));
        let real = fs::canonicalize(world.path(&format!("{prefix}/{packages}/{EXECUTABLE}"))).unwrap();
        for path in [&command, prefix, real.to_str().unwrap()] {
            is_refused(&world, path, &format!("{} is a single executable", real.display()));
        }
    }
}

#[test]
fn the_proxies_that_a_packed_dsh_leaves_in_the_home_are_no_copies() {
    let world = World::new();
    cached(&world, "home/.npm/_npx/1f", "9.0.0");
    for name in built_names() {
        let manifest =
            json!({ "name": format!("@deepseek-ai/dsh-{name}"), "dsh": { "moduleFallback": { "targets": {} } } });
        world.write(&format!("home/.dsh/profiles/{SCOPE}/dsh-{name}/package.json"), manifest.to_string());
    }
    round_trip(&world, "home/.npm/_npx/1f", "home/.npm");
    run(&world, "apply --installed home/.dsh/profiles").exits(4).says(&["found no installed DSH", "--on-load"]);
    offers(&world, "apply --installed", &["home/.npm"]).says(&["the last one to run was packed"]);
}

#[test]
fn a_read_only_store_is_left_alone_even_by_root() {
    let world = World::with_install();
    world.sh("chmod -R a-w app");
    let before = world.snapshot("app");
    run(&world, "apply --installed app").exits(4).says(&["a read-only store", "apply --on-load`"]);
    assert_eq!(world.snapshot("app"), before);
    world.sh("chmod -R u+w app");
}
