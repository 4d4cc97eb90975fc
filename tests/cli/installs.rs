//! `--installed`, on every layout that users have.

use serde_json::json;

use crate::support::*;

const SCOPE: &str = "node_modules/@deepseek-ai";
const BASH_BUNDLE: &str = "app/node_modules/@deepseek-ai/dsh-tool-bash/lib/index.js";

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

/// Applies through `path`, and checks that exactly the six edited bundles changed and that `revert` undoes it.
fn round_trip(world: &World, path: &str, root: &str) {
    let before = world.snapshot(root);
    world.run(&format!("apply --installed {path}")).exits(0);
    let changed =
        world.snapshot(root).into_iter().filter(|(path, file)| before.get(path).is_some_and(|old| old != file)).count();
    assert_eq!(changed, 6, "through {path}");
    world.run(&format!("status --check --installed {path}")).exits(0);
    world.run(&format!("revert --installed {path}")).exits(0);
    assert_eq!(world.snapshot(root), before);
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
fn packed_builds_are_refused_with_the_reason() {
    let world = World::new();
    world.write("Desktop/resources/app.asar", "\0");
    world.write("dsh", "\x7fELF\0");
    world.run("apply --installed Desktop").exits(4).says(&["app.asar archive", "from npm"]);
    world.run("apply --installed dsh").exits(4).says(&["a single executable"]);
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
    assert_eq!(world.states("--installed app")[..4], ["applied", "not applied", "applied", "not applied"]);
    world.run("apply --installed app").exits(0).says(&["profiles/web"]);
    world.run("status --installed app --check").exits(0);
    world.run("revert --installed app").exits(0);
    assert_eq!((world.snapshot(&shadow), world.snapshot("other")), (stock, other));
}

#[test]
fn every_allowed_selection_reaches_the_same_bytes_over_any_other() {
    let fixes = [&DEFAULTS[..], &["accept-narrower", "default-reason"]].concat();
    let changing = World::with_install();
    let mut allowed = 0;
    for bits in 1..1 << fixes.len() {
        let chosen: Vec<_> =
            fixes.iter().enumerate().filter(|(index, _)| bits & 1 << index != 0).map(|(_, fix)| *fix).collect();
        let line = format!("apply --installed app --only {}", chosen.join(","));
        let has = |index: usize| bits & 1 << index != 0;
        if has(3) && !has(1) || (has(3) || has(4) || has(5)) && !has(2) {
            changing.run(&line).exits(2).says(&["needs"]);
            continue;
        }
        allowed += 1;
        let fresh = World::with_install();
        fresh.run(&line).exits(0);
        changing.run(&line).exits(0);
        assert_eq!(changing.snapshot("app"), fresh.snapshot("app"), "{line}");
        fresh.sh("rm -r home");
        let expected: Vec<_> =
            (0..fixes.len()).map(|index| if has(index) { "applied" } else { "not applied" }).collect();
        assert_eq!(fresh.states("--installed app"), expected, "{line}");
    }
    assert_eq!(allowed, 27);
}

#[test]
fn status_is_right_after_a_reinstall_and_revert_puts_back_no_other_version() {
    let world = World::with_install();
    world.run("apply --installed app").exits(0);
    world.package(&format!("app/{SCOPE}/dsh-tool-bash"), "tool-bash");
    world.replace(BASH_BUNDLE, "function apply", "/* 9.1 */ function apply");
    world
        .run("status --installed app --check")
        .exits(1)
        .says(&["missing from node_modules/@deepseek-ai/dsh-tool-bash"]);
    world.run("revert --installed app").exits(1).says(&[BASH_BUNDLE, "another version"]);
    let upgraded = world.read(BASH_BUNDLE);
    world.run("apply --installed app").exits(0);
    world.run("revert --installed app").exits(0);
    assert_eq!(world.read(BASH_BUNDLE), upgraded);

    world.run("apply --installed app").exits(0);
    world.sh("rm -r app");
    world.packages("app");
    assert_eq!(world.states("--installed app"), ["not applied"; 6]);
    world.run("revert --installed app").exits(0).says(&["Nothing to revert"]);
}

#[test]
fn a_hand_edit_of_a_patched_bundle_is_never_discarded() {
    for file in [BASH_BUNDLE.into(), BASH_BUNDLE.replace("index", "escalating-tool")] {
        let world = World::with_install();
        world.run("apply --installed app").exits(0);
        world.write(&file, world.read(&file) + "// mine\n");
        let edited = world.snapshot("app");
        world.run("revert --installed app").exits(1).says(&[&file, "changed after"]);
        world.run("apply --installed app --only explain-rejection").exits(1).says(&[&file]);
        world.run("apply --installed app").exits(0);
        assert_eq!(world.snapshot("app"), edited);
    }
}

/// The fixture is undo data as the first release wrote it, for a recipe that no release has.
#[test]
fn undo_data_of_format_1_opens_and_an_older_recipe_is_replaced() {
    let old = || {
        let world = World::with_install();
        let receipt = std::fs::read_to_string(format!("{TESTS}/fixtures/undo/format-1.json")).unwrap();
        world.write("home/.local/state/dsh-corepatch/undo/elsewhere.json", receipt);
        world.write(&format!("app/{SCOPE}/dsh-system-prompt/lib/index.js"), "patched by an older recipe\n");
        world.write(&format!("app/{SCOPE}/dsh-system-prompt/lib/old.js"), "added by an older recipe\n");
        world
    };
    let (fresh, reverted, updated) = (World::with_install(), old(), old());
    reverted.run("revert --installed app").exits(0);
    assert_eq!(reverted.snapshot("app"), fresh.snapshot("app"));
    assert_eq!(updated.states("--installed app")[..2], ["outdated", "not applied"]);
    for world in [&fresh, &updated] {
        world.run("apply --installed app").exits(0);
    }
    assert_eq!(updated.snapshot("app"), fresh.snapshot("app"));
}

#[test]
fn undo_data_of_a_newer_format_is_refused_and_kept() {
    let world = World::with_install();
    world.run("apply --installed app").exits(0);
    let receipt = world.sh("ls home/.local/state/dsh-corepatch/undo/*");
    world.write(receipt.trim(), json!({ "format": 99 }).to_string());
    let before = world.snapshot("");
    world.run("revert --installed app").exits(4).says(&["format 99", "newest dsh-corepatch"]);
    assert_eq!(world.snapshot(""), before);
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
