//! Undo data and the remembered choice: nothing is lost, and exit 0 means that the fix is there.

mod formats;

use serde_json::json;

use crate::support::*;

const STATE: &str = "home/.local/state/dsh-corepatch";
const SCOPE: &str = "app/node_modules/@deepseek-ai";
const BUNDLE: &str = "app/node_modules/@deepseek-ai/dsh-tool-bash/lib/index.js";
const APP: &str = "--installed app";

/// A stock build and a stock source tree, each with its folder and its flags. The recipe in `mine` adds a module.
fn targets() -> [(World, &'static str, &'static str); 2] {
    let source = World::with_source();
    let edits = "[[edit]]\nwhy = 'add'\npackage = 'tool-fs'\ncreate = 'src/audit.ts'\nfrom = 'audit.ts'\n\
        [[edit]]\nwhy = 'export'\npackage = 'tool-fs'\nfiles = 'src/index.ts'\nexport = ['audit']\nprobe = 'audit'\n";
    source.write("mine/audit/fix.toml", format!("summary = 's'\nmessage = 'm'\n{edits}"));
    source.write("mine/audit/audit.ts", "export function audit(): void {\n  console.error('asked')\n}\n");
    [(World::with_install(), "app", APP), (source, "src", "--checkout src --patches mine")]
}

/// Applies the fixes, and returns the files of code that this adds.
fn apply_adding(world: &World, dir: &str, target: &str) -> Vec<String> {
    let stock = world.snapshot(dir);
    world.run(&format!("apply {target}")).exits(0);
    let added = world.snapshot(dir).into_keys().filter(|path| !stock.contains_key(path));
    let modules: Vec<_> = added.filter(|path| path.contains("/lib/") || path.contains("/src/")).collect();
    assert!(!modules.is_empty());
    modules.iter().map(|path| format!("{dir}/{path}")).collect()
}

fn selected(world: &World, target: &str) -> Vec<String> {
    serde_json::from_value(world.run(&format!("status --json {target}")).exits(0).json()["selected"].take()).unwrap()
}

/// A recipe of the user's own in `mine`, for a package that no built-in recipe touches.
fn own_recipe(world: &World) {
    world.package(&format!("{SCOPE}/dsh-extra"), "extra");
    world.write(&format!("{SCOPE}/dsh-extra/lib/index.js"), "start();\n");
    let edit = "why = 'log'\npackage = 'extra'\ntext = 'start()'\nabove = 'logged()'\nprobe = 'logged('";
    world.write("mine/logging/fix.toml", format!("summary = 's'\nmessage = 'm'\n[[edit]]\n{edit}\n"));
}

#[test]
fn a_module_that_is_gone_or_cut_short_is_noticed_and_repaired() {
    for (world, dir, target) in targets() {
        let modules = apply_adding(&world, dir, target);
        let patched = world.snapshot(dir);
        for has_undo_data in [true, false] {
            for (harm, module) in ["rm", "truncate -s 0", "truncate -s -9"].iter().zip(modules.iter().cycle()) {
                world.sh(&format!("{harm} {module}; {has_undo_data} || rm -rf home"));
                world.run(&format!("status --check {target}")).exits(1).says(&["damaged", &module[4..]]);
                world.run(&format!("apply {target}")).exits(0).says(&["Changed 1 file"]);
                assert_eq!(world.snapshot(dir), patched, "{harm} {module}");
            }
        }
        world.run(&format!("status --check {target}")).exits(0);
    }
}

#[test]
fn revert_clears_away_a_blank_module() {
    for (world, dir, target) in targets() {
        let stock = world.snapshot(dir);
        world.write(&apply_adding(&world, dir, target)[0], "");
        world.run(&format!("revert {target}")).exits(0);
        assert_eq!(world.snapshot(dir), stock);
    }
}

#[test]
fn a_hand_edit_is_never_discarded_and_passes_while_our_lines_stand() {
    for ((world, dir, target), theirs) in targets().into_iter().zip([BUNDLE.into(), format!("src/{BASH}")]) {
        let stock = world.snapshot(dir);
        for file in [apply_adding(&world, dir, target).remove(0), theirs] {
            let patched = world.read(&file);
            world.write(&file, format!("{patched}// mine\n"));
            let edited = world.snapshot(dir);
            world.run(&format!("revert {target}")).exits(1).says(&[&file, "changed after it was patched"]);
            world.run(&format!("apply {target} --only explain-rejection")).exits(1).says(&[&file]);
            world.run(&format!("apply {target}")).exits(0).says(&["Already applied"]);
            world.run(&format!("status --check {target}")).exits(0);
            assert_eq!(world.snapshot(dir), edited);
            world.write(&file, patched);
        }
        world.run(&format!("revert {target}")).exits(0);
        assert_eq!(world.snapshot(dir), stock);
    }
}

#[test]
fn taking_out_any_line_of_ours_fails_the_check() {
    let world = World::with_install();
    let stock = world.read(BUNDLE);
    world.run("apply --installed app").exits(0);
    let patched = world.read(BUNDLE);
    let ours: Vec<_> = patched.split_inclusive('\n').filter(|line| !stock.contains(line)).collect();
    assert!(ours.len() > 1);
    for line in ours {
        world.write(BUNDLE, patched.replacen(line, &format!("// {line}"), 1));
        world.run("status --check --installed app").exits(1);
    }
    world.run("apply --installed app").exits(1).says(&[BUNDLE, "changed after"]);
}

#[test]
fn a_file_that_git_put_back_is_patched_again() {
    let world = World::with_repo();
    world.run("apply --checkout repo").exits(0);
    let patched = world.snapshot("repo/packages");
    for file in world.git("repo", "diff --name-only").lines().filter(|file| file.contains("/src/")) {
        world.git("repo", &format!("checkout {file}"));
        world.run("status --check --checkout repo").exits(1).says(&[file]);
        world.run("apply --checkout repo").exits(0);
    }
    assert_eq!(world.snapshot("repo/packages"), patched);
}

#[test]
fn a_fix_that_changes_nothing_is_not_called_fixed_upstream() {
    let world = World::with_install();
    own_recipe(&world);
    world.replace("mine/logging/fix.toml", "why =", "when = { mentions = 'renamed' }\nwhy =");
    world.run("status --check --installed app --patches mine --only logging").exits(1);
    assert_ne!(world.states("--installed app --patches mine")[6], "fixed upstream");
}

#[test]
fn without_undo_data_our_own_edit_is_not_taken_for_upstream_s() {
    let world = World::with_source();
    assert!(!world.run("apply --checkout src --with accept-narrower").exits(0).stdout.contains("fixed upstream"));
    world.sh("rm -r home");
    for command in ["status --check", "apply"] {
        let stdout = world.run(&format!("{command} --checkout src --with accept-narrower")).exits(0).stdout;
        assert!(!stdout.contains("fixed upstream"), "{stdout}");
    }
}

#[test]
fn every_allowed_selection_reaches_the_same_bytes_over_any_other() {
    let fixes = [&DEFAULTS[..], &["accept-narrower", "default-reason"]].concat();
    let changing = World::with_install();
    let mut allowed = 0;
    for bits in 1..1 << fixes.len() {
        let has = |index: usize| bits & 1 << index != 0;
        let chosen: Vec<_> = (0..fixes.len()).filter(|index| has(*index)).map(|index| fixes[index]).collect();
        let line = format!("apply --installed app --only {}", chosen.join(","));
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
        assert_eq!(changing.states("--installed app --check"), expected, "{line}");
        assert_eq!(fresh.states(APP), expected, "{line}, without undo data");
    }
    assert_eq!(allowed, 27);
}

#[test]
fn status_is_right_after_a_reinstall_and_revert_puts_back_no_other_version() {
    let world = World::with_install();
    let upgraded = format!("/* 9.1 */\n{}", world.read(BUNDLE));
    world.run("apply --installed app").exits(0);
    world.write(BUNDLE, &upgraded);
    world
        .run("status --installed app --check")
        .exits(1)
        .says(&["missing from node_modules/@deepseek-ai/dsh-tool-bash"]);
    world.run("revert --installed app").exits(1).says(&[BUNDLE, "another version"]);
    world.run("apply --installed app").exits(0);
    world.run("revert --installed app").exits(0);
    assert_eq!(world.read(BUNDLE), upgraded);

    world.run("apply --installed app").exits(0);
    world.sh("rm -r app");
    world.packages("app");
    assert_eq!(world.states(APP), ["not applied"; 6]);
    world.run("revert --installed app").exits(0).says(&["Nothing to revert"]);
}

#[test]
fn a_moved_install_keeps_its_undo_data_and_its_choice_when_another_takes_its_place() {
    let world = World::with_install();
    let first = world.snapshot("app");
    world.run("apply --installed app --only narrow-schema").exits(0);
    world.sh("mv app old; cp -r old copy");
    world.packages("app");
    world.write(BUNDLE, format!("/* 9.1 */\n{}", world.read(BUNDLE)));
    let second = world.snapshot("app");
    world.run("apply --installed app --defaults").exits(0);
    assert_eq!(selected(&world, "--installed old --check"), ["narrow-schema"]);
    for (dir, stock) in [("old", &first), ("app", &second), ("copy", &first)] {
        world.run(&format!("revert --installed {dir}")).exits(0);
        assert_eq!(world.snapshot(dir), *stock);
    }
}

#[test]
fn a_patched_package_that_is_copied_into_a_profile_is_reverted_there() {
    let world = World::with_install();
    let (stock, profile) =
        (world.snapshot(&format!("{SCOPE}/dsh-tool-fs")), "home/.dsh/profiles/web/node_modules/@deepseek-ai");
    world.run("apply --installed app").exits(0);
    world.sh(&format!("mkdir -p {profile}; cp -r {SCOPE}/dsh-tool-fs {profile}"));
    world.run("status --installed app --check").exits(0);
    world.run("revert --installed app").exits(0);
    assert_eq!(world.snapshot(&format!("{profile}/dsh-tool-fs")), stock);
}

#[test]
fn each_branch_of_a_checkout_has_its_own_undo_data_and_choice() {
    let world = World::with_repo();
    for (branch, flags) in [("one", "--only explain-rejection"), ("two", "--defaults")] {
        world.git("repo", &format!("checkout -q -b {branch} main"));
        world.write(&format!("repo/{ESCALATION}"), world.read(&format!("repo/{ESCALATION}")) + "// " + branch + "\n");
        world.commit(&format!("stock-{branch}"));
        world.run(&format!("apply --checkout repo {flags}")).exits(0);
        world.commit(&format!("patched-{branch}"));
    }
    for (branch, fixes) in [("one", 1), ("two", 4)] {
        world.git("repo", &format!("checkout -qf {branch}"));
        assert_eq!(selected(&world, "--checkout repo --check").len(), fixes);
        world.run("revert --checkout repo").exits(0);
        assert_eq!(world.git("repo", &format!("diff stock-{branch}")), "");
    }
}

#[test]
fn two_installs_in_one_prefix_are_patched_apart() {
    let world = World::new();
    let [main, alias] = ["usr/lib/node_modules/@deepseek-ai/dsh", "usr/lib/node_modules/dsh-old"];
    for dir in [main, alias] {
        world.packages(dir);
        world.write(&format!("{dir}/lib/bin.js"), "");
    }
    let stock = world.snapshot(alias);
    world.run(&format!("apply --installed {main}/lib/bin.js --only narrow-schema")).exits(0);
    let patched = world.snapshot(main);
    world.run(&format!("apply --installed {alias}/lib/bin.js")).exits(0).says(&DEFAULTS);
    world.run(&format!("status --check --installed {main}/lib/bin.js")).exits(0);
    world.run(&format!("revert --installed {alias}/lib/bin.js")).exits(0);
    assert_eq!((world.snapshot(main), world.snapshot(alias)), (patched, stock));
}

#[test]
fn the_choice_outlasts_an_upgrade_until_defaults_or_revert() {
    let world = World::with_install();
    let upgrade = || {
        world.sh("rm -r app");
        world.packages("app");
        own_recipe(&world);
    };
    own_recipe(&world);
    world.run("apply --installed app --patches mine --only explain-rejection,logging").exits(0);
    let patched = world.snapshot("app");
    world
        .run("status --installed app --check")
        .exits(0)
        .says(&["choice last applied", "--only explain-rejection,logging"]);
    upgrade();
    world.run("status --installed app --check").exits(1);
    Ran::of(world.command(BINARY).current_dir(world.path("app")).args(["apply", "--installed", "."])).exits(0);
    assert_eq!(world.snapshot("app"), patched);

    world.run("apply --installed app --without narrow-schema,offer-neutral-value").exits(0);
    assert_eq!(selected(&world, APP), ["explain-rejection", "accept-redundant", "logging"]);
    world.run("apply --installed app --defaults").exits(0).says(&["Removed logging"]);
    assert_eq!(
        (selected(&world, APP), world.read(&format!("{SCOPE}/dsh-extra/lib/index.js"))),
        (DEFAULTS.map(String::from).into(), "start();\n".into())
    );

    world.run("apply --installed app --only narrow-schema").exits(0);
    world.run("apply --installed app --patches mine").exits(0);
    assert_eq!(selected(&world, APP), ["narrow-schema", "logging"]);
    world.run("revert --installed app").exits(0);
    assert_eq!(selected(&world, APP), DEFAULTS);
}

#[test]
fn the_choice_follows_a_path_that_an_upgrade_points_elsewhere() {
    let world = World::new();
    for (version, flags) in [("1", "--only narrow-schema"), ("2", "")] {
        world.packages(version);
        world.sh(&format!("ln -sfn {version} current"));
        world.run(&format!("apply --installed current {flags}")).exits(0);
    }
    assert_eq!(world.snapshot("2"), world.snapshot("1"));
}

#[test]
fn recipes_that_are_gone_are_not_dropped_in_silence_and_still_revert() {
    let world = World::with_install();
    own_recipe(&world);
    let stock = world.snapshot("app");
    world.run("apply --installed app --patches mine").exits(0);
    world.sh("mv mine moved");
    for command in ["apply", "status --check"] {
        world.run(&format!("{command} --installed app")).exits(2).says(&["choice last applied", "mine", "--defaults"]);
    }
    world.run("status --check --installed app --patches moved").exits(0);
    world.run("revert --installed app").exits(0);
    assert_eq!(world.snapshot("app"), stock);
}

#[test]
fn damaged_undo_data_is_never_written_back_and_blocks_nothing_else() {
    let harms = [
        "sed -i s/e/a/ originals/*",
        "rm originals/*",
        "sed -i s/lib/lob/ records/*",
        "truncate -s 9 records/* last/*",
    ];
    let newer = format!("for f in records/*; do echo '{}' > $f; done", json!({ "format": 99 }));
    for (harm, cause) in harms.into_iter().map(|harm| (harm, "cannot be used")).chain([(&*newer, "format 99")]) {
        let world = World::with_install();
        world.run("apply --installed app").exits(0);
        world.sh(&format!("cd {STATE}; {harm}"));
        let before = world.snapshot("");
        world.run("revert --installed app").exits(4).says(&[cause, STATE, "newest dsh-corepatch"]);
        assert_eq!(world.snapshot(""), before, "{harm}");
        world.run("status --installed app --check").exits(0);
        world.run("apply --installed app").exits(0).says(&["Already applied"]);

        world.packages("other");
        let stock = world.snapshot("other");
        for command in ["apply --installed other", "revert --installed other", "revert --installed app"] {
            world.run(command).exits(0);
        }
        assert!(world.snapshot("other") == stock && world.snapshot("app") == stock, "{harm}");
    }
}
