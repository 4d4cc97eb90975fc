//! Undo data and journals as each release has written them.

use super::*;

/// Each fixture is a state folder as a release wrote it, for a recipe that no release has.
#[test]
fn undo_data_of_every_format_reverts_exactly() {
    for format in ["1", "2"] {
        let (world, lib) = (World::with_install(), format!("{SCOPE}/dsh-system-prompt/lib"));
        world.sh(&format!("mkdir -p {STATE}; cp -r {TESTS}/fixtures/undo/{format}/. {STATE}"));
        world.write(&format!("{lib}/index.js"), "patched by an older recipe\n");
        world.write(&format!("{lib}/old.js"), "added by an older recipe\n");
        assert_eq!(selected(&world, APP), ["explain-rejection"]);
        world.run("revert --installed app").exits(0);
        let files = Vec::from_iter(world.snapshot(&lib).into_values().map(|file| file.text));
        assert_eq!(files, [world.sh(&format!("cat {TESTS}/fixtures/undo/2/originals/*"))]);
    }
}

/// Leaves `file` as the first release's recipes would, with that release's undo data.
fn patch_as_the_first_release(world: &World, dir: &str, file: &str, module: &str) {
    let (stock, added) = (world.read(file), format!("{}/{module}", file.rsplit_once('/').unwrap().0));
    world.write(file, format!("import {{ escalatingTool }} from './{module}'\n{stock}escalatingTool(ctx, {{}})\n"));
    world.write(&added, "export function escalatingTool() {}\n");
    let entry = |path: &str, pristine: Option<&str>| json!({ "path": path[dir.len() + 1..], "pristine": pristine, "patched": world.git(".", &format!("hash-object {path}")) });
    let files = [entry(file, Some(&stock)), entry(&added, None)];
    let receipt = json!({ "format": 1, "root": world.path(dir), "fixes": DEFAULTS, "files": files });
    world.write(&format!("{STATE}/undo/receipt.json"), receipt.to_string());
}

#[test]
fn what_the_first_release_patched_is_outdated_updates_and_reverts() {
    let old = [(BUNDLE.into(), "first.js"), (format!("src/{BASH}"), "first.ts")];
    for ((world, dir, target), (file, module)) in targets().into_iter().zip(old) {
        let stock = world.snapshot(dir);
        world.run(&format!("apply {target}")).exits(0);
        let current = world.snapshot(dir);
        world.run(&format!("revert {target}")).exits(0);

        world.sh("rm -r home");
        patch_as_the_first_release(&world, dir, &file, module);
        assert_eq!(world.states(target)[..4], ["outdated"; 4]);
        world.run(&format!("status --check {target}")).exits(1);
        for (command, expected) in [("apply", &current), ("revert", &stock)] {
            world.run(&format!("{command} {target}")).exits(0);
            assert_eq!(world.snapshot(dir), *expected);
        }

        patch_as_the_first_release(&world, dir, &file, module);
        world.sh("rm -r home");
        let orphaned = world.snapshot(dir);
        world.run(&format!("status --check {target}")).exits(1).says(&["no undo data", "reinstall"]);
        for command in ["apply", "apply --only accept-redundant", "revert", "diff"] {
            world.run(&format!("{command} {target}")).exits(1).says(&["tool-bash", "undo data is not on this"]);
        }
        assert_eq!(world.snapshot(dir), orphaned);
    }
}

#[test]
fn journals_of_format_1_are_finished_or_undone() {
    for (journal, verb) in [("committed.json", "finished"), ("staging.json", "undone")] {
        let world = World::with_install();
        let (stock, before) = (world.snapshot("app"), world.read(BUNDLE));
        let (added, expected) =
            (format!("{SCOPE}/dsh-tool-bash/new/a.js"), world.git(".", &format!("hash-object {BUNDLE}")));
        world.write(&format!("{BUNDLE}.corepatch-staged"), format!("{before}// staged\n"));
        world.write(&format!("{added}.corepatch-staged"), "added\n");
        let entries = json!([
            { "path": world.path(&added), "expected": null, "remove": false },
            { "path": world.path(BUNDLE), "expected": expected, "remove": false },
        ]);
        world.write(&format!("{STATE}/{journal}"), json!({ "format": 1, "entries": entries }).to_string());
        world.run("status --installed app").exits(0).says(&[verb]);
        match verb {
            "undone" => assert_eq!(world.snapshot("app"), stock),
            _ => assert_eq!((world.read(BUNDLE), world.read(&added)), (before + "// staged\n", "added\n".into())),
        }
    }
}

#[test]
fn a_journal_removes_no_folder_outside_its_target_and_blocks_no_other() {
    let world = World::with_install();
    world.sh("mkdir -p empty/parent");
    let gone = json!({ "path": world.path("empty/parent/gone/lib/a.js"), "expected": null, "remove": false });
    world.write(&format!("{STATE}/staging.json"), json!({ "format": 1, "entries": [gone] }).to_string());
    world.write(&format!("{STATE}/committed.json"), "{\"form");
    world.run("apply --installed app").exits(0).says(&["undone", "committed.json cannot be used"]);
    assert!(world.path("empty/parent").exists());

    // A folder in the way of a staged file keeps this one from ever being undone.
    world.packages("stuck");
    world.write("stuck/a.js.corepatch-staged/file", "");
    let stuck = json!({ "path": world.path("stuck/a.js"), "expected": null, "remove": false });
    world.write(&format!("{STATE}/staging.json"), json!({ "format": 1, "entries": [stuck] }).to_string());
    world.run("status --installed stuck").exits(4).says(&["stuck/a.js", "try again"]);
    assert_eq!(world.run("revert --installed app").exits(0).stderr, "");
}
