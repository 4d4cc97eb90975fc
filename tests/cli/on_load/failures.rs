//! DSH always starts, and says once that it is unpatched.

use super::real::*;
use crate::support::*;

const FOLDER: &str = "home/.dsh/corepatch";

fn replace_binary(world: &World, script: &str) {
    world.write("script", format!("#!/bin/sh\n{script}\n"));
    world.sh(&format!("chmod +x script; mv script {FOLDER}/dsh-corepatch-*"));
}

/// Changes a file of the npm build, which is a hard link, by renaming another over it.
fn rewrite(world: &World, path: &str, change: impl Fn(String) -> String) {
    world.write("new", change(world.read(path)));
    world.sh(&format!("mv new {path}"));
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn with_the_folder_deleted() {
    let world = with_loader();
    world.sh(&format!("rm -r {FOLDER}"));
    for dsh in [RC8, PACKED_0_2_1] {
        start(&world, build(dsh)).is_stock_and_says_once("the loader did not run");
    }
    world.run("status --on-load --check").exits(1).says(&["outdated"]);
    world.run("revert --on-load").exits(0);
    start(&world, build(PACKED_0_2_1)).is_stock();
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn with_the_binary_broken_hanging_or_gone() {
    let world = with_loader();
    for (script, cause) in
        [("echo no luck >&2; exit 1", "no luck"), ("echo '{ half'", "JSON"), ("sleep 40", "no answer")]
    {
        replace_binary(&world, script);
        start(&world, build(PACKED_0_2_1)).is_stock_and_says_once(cause);
    }
    world.sh(&format!("rm {FOLDER}/dsh-corepatch-*"));
    start(&world, build(PACKED_0_2_1)).is_stock_and_says_once("no such file");
    world.run("status --on-load --check").exits(1).says(&["unpatched", "at its last start, profile headless"]);
    world.run("apply --on-load").exits(0);
    start(&world, build(PACKED_0_2_1)).is_patched();
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn a_usual_start_runs_no_process_and_a_damaged_cache_is_never_served() {
    let world = with_loader();
    replace_binary(&world, &format!("test -e '{}' || exec '{BINARY}' \"$@\"; exit 1", world.path("off").display()));
    start(&world, build(RC8)).is_patched();
    world.write("off", "");
    start(&world, build(RC8)).is_patched();
    // Still valid JSON, and valid JavaScript.
    world.sh(&format!("sed -i s/use_default/use_defaulT/g {FOLDER}/cache/*"));
    start(&world, build(RC8)).is_stock_and_says_once("exit code 1");
    world.run("status --on-load").exits(0).says(&["unpatched"]);
    world.sh("rm off");
    start(&world, build(RC8)).is_patched();
}

/// DSH itself writes to `profiles` and to its session folders at every start, so those stay writable.
#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn with_the_loader_read_only_it_plans_in_memory() {
    let world = with_loader();
    let read_only = |model: &str| {
        let mut bwrap = command(&world, "bwrap", model);
        bwrap.args(["--dev-bind", "/", "/"]);
        for path in [FOLDER, "home/.dsh/cordis.patch.yml"].map(|path| world.path(path)) {
            bwrap.arg("--ro-bind").args([&path, &path]);
        }
        bwrap.arg(build(RC8));
        bwrap
    };
    start_with(read_only).is_patched();
    assert!(!world.path(FOLDER).join("cache").exists());
    replace_binary(&world, "exit 1");
    start_with(read_only).is_stock_and_says_once("exit code 1");
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn with_a_release_that_no_recipe_fits() {
    let (world, renamed) = (with_loader(), |text: String| text.replace("approveEscalation", "consentToEscalation"));
    let dsh = copy_rc8(&world);
    start(&world, &dsh).is_patched();
    for file in world.sh(&format!("grep -l approveEscalation {PACKAGES}/*/lib/*.js")).lines() {
        rewrite(&world, file, renamed);
    }
    start(&world, &dsh).is_stock_and_says_once("does not fit this release");
    world.run("apply --on-load").exits(1).says(&["unpatched", "in a trial just now", "does not fit this release"]);
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn a_fix_that_does_not_fit_is_absent_as_a_whole_and_the_rest_is_used() {
    let world = world();
    world.write("mine/misfit/fix.toml", MISFIT);
    let apply = format!("apply --on-load --patches mine --installed {}", build(RC8).display());
    world.run(&apply).exits(1).says(&["in part", "only explain-rejection", "misfit does not fit"]);
    let started = start(&world, build(RC8));
    assert!(started.offers_neutral_value() && !started.request.contains("a mark of mine"));
    assert!(matches!(started.warnings()[..], [only] if only.contains("only partly patched: misfit")));
}

/// With a recipe in `mine` that fits, and whose `import` fails.
fn with_breaking_recipe(import: &str) -> World {
    let (world, (fits, _)) = (world(), MISFIT.rsplit_once("[[edit]]").unwrap());
    world.write("mine/breaks/fix.toml", format!("{fits}import = ['{import}']"));
    world
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn patched_code_that_does_not_load_fails_the_trial_and_costs_no_start() {
    for (dsh, import) in [(RC8, "noSuchExport from node:path"), (PACKED_0_2_1, "anything from no-such-package")] {
        let world = with_breaking_recipe(import);
        let apply = format!("apply --on-load --patches mine --installed {}", build(dsh).display());
        world.run(&apply).exits(1).says(&["unpatched", "the patched code did not load"]);
        start(&world, build(dsh)).is_stock_and_says_once("the patched code did not load");
    }
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn with_no_trial_such_code_costs_one_start() {
    let world = with_breaking_recipe("noSuchExport from node:path");
    world.run("apply --on-load --patches mine").exits(1);
    for dsh in [RC8, PACKED_0_2_1] {
        Ran::of(command(&world, build(dsh), NOBODY).args(["--profile", "headless"]))
            .says(&["later starts go without it"]);
        start(&world, build(dsh)).is_stock_and_says_once("noSuchExport");
    }
}

const MISFIT: &str = r#"
summary = "one edit lands, and one does not"
message = "fix: misfit"

[[edit]]
why = "mark the description"
package = "tool-bash"
text = "Execute a bash command"
probe = "a mark of mine"
replace = "Execute a bash command (a mark of mine)"

[[edit]]
why = "change what is not there"
package = "tool-bash"
text = "no release has these words"
probe = "nor these"
replace = "nor these"
"#;
