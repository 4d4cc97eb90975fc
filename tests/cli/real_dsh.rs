//! Published builds of DSH, patched and then run. `.ci/run` installs them under `$DSH_BUILDS`.

use std::fs;
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::*;

pub const RC8: &str = "npm-0.1.0-rc.8";
pub const A3: &str = "pypi-0.1.2a3";
pub const RC2: &str = "pypi-0.2.1rc2";

const RC8_PACKAGE: &str = "dsh/lib/node_modules/@deepseek-ai/dsh";
/// The contract's "never worse than stock": these hold with no fix at all.
const KEPT_FROM_STOCK: &str = "shown.accepted shown.no-agent shown.stable call.granted call.codes call.card call.log \
    call.other-null call.guard ending.rejected ending.cancelled ending.switched tool.unconfined plugin.scopes \
    plugin.foreign plugin.lookalike";
/// Enough to reach each patched package, natively and from Code Mode.
const EACH_PACKAGE: &str = "--rows shown.sdk,call.reported,denial.job,ending.never";

/// Worlds are made here too: the sandbox hides the system's temporary folder from what it runs.
fn builds() -> String {
    std::env::var("DSH_BUILDS").expect(".ci/run sets DSH_BUILDS")
}

/// A world with a build in `dsh`. Its files are hard links, so a write through one would spoil every later test.
pub fn with_build(name: &str) -> World {
    let world = World::under(builds());
    world.sh(&format!("cp -al '{}/{name}' dsh", builds()));
    world
}

fn with_patched(name: &str) -> World {
    let world = with_build(name);
    world.run("apply --installed dsh").exits(0);
    world
}

pub fn packages_of(build: &str) -> &'static str {
    match build {
        RC8 => "dsh/lib/node_modules/@deepseek-ai/dsh/node_modules/@deepseek-ai",
        _ => "dsh/node_modules/@deepseek-ai",
    }
}

pub fn row<'a>(report: &'a Value, id: &str) -> &'a Value {
    report["rows"].as_array().unwrap().iter().find(|row| row["id"] == id).unwrap()
}

fn rows_with(verdict: &str, report: &Value) -> Vec<String> {
    let rows = report["rows"].as_array().unwrap().iter().filter(|row| row["verdict"] == verdict);
    rows.map(|row| row["id"].as_str().unwrap().into()).collect()
}

/// Every row passes but those that the release or the selection cannot have.
#[track_caller]
fn passes_all_but(world: &World, flags: &str, lacking: &str) {
    let report = world.run(&format!("verify --installed dsh --json {flags}")).exits(0).json();
    assert_eq!(rows_with("not-applicable", &report).join(" "), lacking);
    assert_eq!([&report["skipped"], &report["left_out"]], [0, 0]);
}

#[track_caller]
fn fails_as_stock(world: &World, dsh: &str) {
    let report = world.run(&format!("verify --installed {dsh} --json")).exits(1).json();
    KEPT_FROM_STOCK
        .split_whitespace()
        .for_each(|id| assert_eq!(row(&report, id)["verdict"], "pass", "{}", row(&report, id)));
    let the_fault =
        ["shown.fields", "shown.sdk", "call.nothing", "call.narrower", "call.forced", "denial.hint", "ending.never"];
    the_fault.iter().for_each(|id| assert_eq!(row(&report, id)["verdict"], "fail", "{id}"));
}

fn checksum(world: &World, dir: &str) -> String {
    world
        .sh(&format!("cd {dir}; {{ find . -printf '%p %m %l\\n'; find . -type f -exec cksum {{}} +; }} | sort | cksum"))
}

fn with_path_first(world: &World, dir: &str) -> std::process::Command {
    let mut command = world.command(BINARY);
    command.env("PATH", format!("{}:{}", world.path(dir).display(), std::env::var("PATH").unwrap()));
    command
}

/// The user's `web` profile, with these third-party bundles.
fn write_profile(world: &World, bundles: &[&str]) {
    let all = [&["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-web-app"], bundles].concat();
    world.write("home/.dsh/profiles/web/package.json", json!({ "dsh": { "profile": { "bundles": all } } }).to_string());
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn rc8_fails_when_stock_passes_when_patched_and_fails_again_when_reverted() {
    let world = with_build(RC8);
    let stock = checksum(&world, "dsh");
    fails_as_stock(&world, "dsh/bin/dsh");
    world.run("apply --installed dsh/bin/dsh").exits(0);
    passes_all_but(&world, "", "call.web-card tool.run-code tool.apply-patch tool.plugin-manager");
    world.run("revert --installed dsh/bin/dsh").exits(0);
    assert_eq!(checksum(&world, "dsh"), stock);
    // Stock DSH passes this row, and still no choice of rows makes it pass.
    world.run("verify --installed dsh --rows call.log").exits(1).says(&["FAIL       fixes.present", "--rows left out"]);
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn the_makers_build_of_0_1_2_alpha_3_passes_every_row_that_it_can_have() {
    passes_all_but(&with_patched(A3), "", "tool.run-code tool.apply-patch tool.plugin-manager");
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn so_does_0_2_1_rc_2_with_the_default_fixes_and_with_the_first_two() {
    let world = with_patched(RC2);
    passes_all_but(&world, "", "call.web-card tool.apply-patch");
    world.run("apply --installed dsh --only explain-rejection,narrow-schema").exits(0);
    passes_all_but(&world, "", "shown.neutral call.forced call.web-card denial.lost-mode tool.apply-patch");
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn a_stock_executable_fails_unless_it_is_run_with_the_loader() {
    let (world, dsh) = (World::under(builds()), format!("{}/exe-0.2.1rc2/bin/dsh", builds()));
    fails_as_stock(&world, &dsh);
    world.link("bin/dsh", &dsh);
    let run = |line: &str| Ran::of(with_path_first(&world, "bin").args(line.split(' ')));
    run("verify --on-load --rows fixes").exits(1).says(&["apply --on-load"]);
    run("apply --on-load").exits(0);
    run("verify --installed --rows fixes").exits(1).says(&["without your home's loader", "--rows fixes --on-load`"]);
    run("verify --rows fixes").exits(0).says(&["patched on load"]);
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn rc8_meets_the_contract_of_other_selections_and_of_no_other() {
    let world = with_build(RC8);
    for choice in [
        "--only explain-rejection,narrow-schema",
        "--only explain-rejection,accept-redundant,accept-narrower",
        "--with accept-narrower,default-reason",
    ] {
        world.run(&format!("apply --installed dsh {choice}")).exits(0);
        // With no flag, it goes by the choice that was applied.
        world.run("verify --installed dsh --rows shown,call,ending,denial,subagent,plugin").exits(0);
        world.run("verify --installed dsh --rows fixes --defaults").exits(1);
    }
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn the_verify_command_that_apply_prints_works_however_the_install_was_named() {
    let world = with_build(RC8);
    for path in ["dsh/bin/dsh", "dsh/lib", "dsh/lib/node_modules", RC8_PACKAGE, &format!("{RC8_PACKAGE}/lib/bin.js")] {
        world.run(&format!("revert --installed {path}")).exits(0);
        let printed = world.run(&format!("apply --installed {path}")).exits(0).stdout;
        let command = printed.split('`').find(|words| words.contains(" verify --installed ")).unwrap();
        assert!(world.sh(&format!("{command} --rows fixes")).contains("2 passed, 0 failed"));
    }
    Ran::of(with_path_first(&world, "dsh/bin").args(["verify", "--rows", "fixes"])).exits(0);
    world.sh(&format!("mkdir -p checkout/apps; mv {RC8_PACKAGE} checkout/apps/cli"));
    world.run("verify --checkout checkout --rows fixes").exits(0).says(&["checkout/apps/cli/lib/bin.js"]);
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn a_stock_copy_in_a_profile_fails_verify_but_boots_and_refuses_no_value_that_is_shown() {
    let world = with_build(RC8);
    let (packages, copies) = (packages_of(RC8), "home/.dsh/profiles/web/node_modules/@deepseek-ai");
    world
        .sh(&format!("mkdir stock; cd {packages}; cp -r dsh-sandbox-policy dsh-sandbox dsh-tool-fs \"$OLDPWD/stock\""));
    world.run("apply --installed dsh").exits(0);
    write_profile(&world, &[]);
    let verify = |flags| world.run(&format!("verify --installed dsh --rows shown.accepted --json {flags}"));
    for (package, failing) in [
        ("sandbox", "fixes.copies"),
        ("tool-fs", "fixes.present fixes.copies"),
        ("sandbox-policy", "fixes.present fixes.copies"),
    ] {
        world.sh(&format!("rm -rf {copies}; mkdir -p {copies}; cp -r stock/dsh-{package} {copies}"));
        assert_eq!(rows_with("fail", &verify("--profile web").exits(1).json()).join(" "), failing, "{package}");
    }
    assert_eq!(rows_with("fail", &verify("").exits(1).json()), ["fixes.copies"]);
    world.run("apply --installed dsh").exits(0);
    verify("--profile web").exits(0);

    // No headless run loads this one.
    let nested = format!("{packages}/dsh-web-app/node_modules/@deepseek-ai");
    world.sh(&format!("mkdir -p {nested}; cp -r stock/dsh-tool-fs {nested}"));
    assert_eq!(rows_with("fail", &verify("").exits(1).json()), ["fixes.copies"]);
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn a_profiles_plugins_run_when_asked_and_still_reach_only_the_scripted_model() {
    let world = with_patched(RC2);
    let elsewhere = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let plugin = "home/.dsh/profiles/web/node_modules/patcher";
    let manifest = json!({ "name": "patcher", "version": "1.0.0", "main": "index.mjs", "dsh": { "bundle": { "patch": "rows.yml" } } });
    world.write(&format!("{plugin}/package.json"), manifest.to_string());
    world.write(&format!("{plugin}/rows.yml"), "- insert: [{ id: patcher, name: patcher }]");
    world.write(&format!("{plugin}/index.mjs"), include_str!("apply-patch-plugin.mjs"));
    write_profile(&world, &["patcher"]);
    let own_model = json!([{ "id": "llm-deepseek", "config": { "baseURL": format!("http://{}", elsewhere.local_addr().unwrap()) } }]);
    world.write("home/.dsh/profiles/web/cordis.patch.yml", own_model.to_string());
    let before = world.snapshot("home/.dsh");

    let verdict = |flags| {
        let report = world
            .run(&format!("verify --installed dsh --rows tool.apply-patch,ending.no-service --json {flags}"))
            .exits(0)
            .json();
        row(&report, "tool.apply-patch")["verdict"].clone()
    };
    assert_eq!([verdict(""), verdict("--profile web")], ["not-applicable", "pass"]);
    elsewhere.set_nonblocking(true).unwrap();
    assert!(elsewhere.accept().is_err());
    assert_eq!(world.snapshot("home/.dsh"), before);
    world.run("verify --installed dsh --profile wbe").exits(4).says(&["cannot read the profile", "wbe"]);
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn node_may_be_a_shim_that_needs_the_users_home() {
    let world = with_patched(RC8);
    world.write("home/.tool-versions", world.sh("command -v node"));
    world.write("shims/node", "#!/bin/sh\nexec \"$(cat \"$HOME/.tool-versions\")\" \"$@\"\n");
    world.sh("chmod +x shims/node");
    let verify = || Ran::of(with_path_first(&world, "shims").args(["verify", "--installed", "dsh", "--rows", "fixes"]));
    verify().exits(0);
    world.sh("rm home/.tool-versions");
    verify().exits(4).says(&["node cannot be run", ".tool-versions"]);
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn verify_tells_a_dsh_that_does_not_boot_from_a_missing_backend() {
    let world = with_patched(RC8);
    // With no bubblewrap on PATH and no Landlock launcher, DSH has no way to confine a shell.
    world.sh("mkdir bin; ln -s \"$(command -v node)\" \"$(command -v bash)\" bin; find dsh -type f -name 'landlock-run*' -delete");
    let ran = Ran::of(world.command(BINARY).env("PATH", world.path("bin")).args(["verify", "--installed", "dsh"]));
    ran.exits(4).says(&["no sandbox backend here", " 0 failed, 1 skipped", "pwsh is not on PATH"]);
    world.sh(&format!("rm -r {}/cordis", packages_of(RC8)));
    world.run("verify --installed dsh").exits(4).says(&["DSH does not boot here", "cordis"]);
}

/// The processes whose working directory is in the world's `tmp`, which is where every DSH is started.
fn processes_in_scratch(world: &World) -> usize {
    let dirs = fs::read_dir("/proc").unwrap().filter_map(|entry| fs::read_link(entry.ok()?.path().join("cwd")).ok());
    dirs.filter(|dir| dir.starts_with(world.path("tmp"))).count()
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn no_folder_and_no_process_is_left_after_a_signal_or_a_timeout() {
    let world = with_patched(RC8);
    world.sh("mkdir tmp");
    let start = |flags: &[&str]| {
        let mut command = world.command(BINARY);
        command.env("TMPDIR", world.path("tmp")).args(["verify", "--installed", "dsh"]).args(flags);
        command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
    };
    let ends_cleanly = |child: std::process::Child, code, words: &str| {
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(code));
        assert!(String::from_utf8_lossy(&output.stderr).contains(words), "{output:?}");
        assert_eq!((world.sh("ls -A tmp"), processes_in_scratch(&world)), (String::new(), 0));
    };
    let interrupt = |signal: &str, once: &str| {
        let (child, deadline) = (start(&[]), Instant::now() + Duration::from_secs(120));
        while world.sh(&format!("find tmp -name '{once}' 2>/dev/null || true")).is_empty() && Instant::now() < deadline
        {
            std::thread::sleep(Duration::from_millis(50));
        }
        assert!(processes_in_scratch(&world) > 0);
        world.sh(&format!("kill -{signal} {}", child.id()));
        ends_cleanly(child, 130, "interrupted");
    };
    interrupt("INT", "trial-*");

    // A DSH that has a child, and hears nothing.
    world.sh(&format!("rm {RC8_PACKAGE}/lib/bin.js"));
    let hang = "import { execSync } from 'node:child_process'\nexecSync('touch hanging; sleep 600')";
    world.write(&format!("{RC8_PACKAGE}/lib/bin.js"), hang);
    interrupt("TERM", "hanging");
    ends_cleanly(start(&["--timeout", "1", "--rows", "fixes"]), 4, "DSH gave no answer in 1s");
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn patch_package_applies_its_export() {
    let world = with_build(RC8);
    // patch-package writes through hard links.
    world.sh("cp -r dsh/lib app; echo '{}' > app/package.json");
    world.run("export --installed app --format patch-package --out app/patches").exits(0);
    world.sh("cd app; patch-package --error-on-fail --error-on-warn");
    world.run("status --installed app --check").exits(0);
    world.run(&format!("verify --installed app {EACH_PACKAGE}")).exits(0);
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn pnpm_applies_its_export_and_in_place_its_store_is_untouched() {
    let (world, builds) = (World::under(builds()), builds());
    let install = |dir: &str| {
        let script = format!(
            "mkdir -p {dir}; cd {dir}; cp -n '{builds}'/pnpm-0.1.0-rc.8/*.* .; pnpm install --prefer-offline --ignore-scripts --no-frozen-lockfile --store-dir '{builds}/pnpm-store' --cache-dir '{builds}/pnpm-cache'"
        );
        Ran::of(world.command("sh").envs(std::env::vars()).args(["-c", &script])).exits(0);
    };
    ["one", "two"].into_iter().for_each(install);
    let others = || [checksum(&world, "two"), checksum(&world, &format!("'{builds}'/pnpm-store/*/files"))];
    let before = others();
    world.run("apply --installed one/node_modules/.bin/dsh").exits(0);
    assert_eq!(others(), before);
    world.run(&format!("verify --installed one {EACH_PACKAGE}")).exits(0);

    world.run("export --installed two --format pnpm --out two/patches").exits(0);
    world.sh("cat two/patches/patched-dependencies.yaml >> two/pnpm-workspace.yaml");
    install("two");
    world.run("status --installed two --check").exits(0);
    world.run(&format!("verify --installed two {EACH_PACKAGE}")).exits(0);
}

#[test]
fn an_unknown_row_is_refused_with_the_nearest_name() {
    World::new().run("verify --rows call.narower").exits(2).says(&["call.narrower"]);
}
