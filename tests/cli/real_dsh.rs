//! Published builds of DSH, patched and then run. `.ci/run` installs them under `$DSH_BUILDS`.

use crate::support::*;

/// Worlds are made here too: the sandbox hides the system's temporary folder from what it runs.
fn builds() -> String {
    std::env::var("DSH_BUILDS").expect(".ci/run sets DSH_BUILDS")
}

/// A world with a build in `dsh`. Its files are hard links, so a write through one would spoil every later test.
fn with_build(name: &str) -> World {
    let world = World::under(builds());
    world.sh(&format!("cp -al '{}/{name}' dsh", builds()));
    world
}

fn checksum(world: &World, dir: &str) -> String {
    world
        .sh(&format!("cd {dir}; {{ find . -printf '%p %m %l\\n'; find . -type f -exec cksum {{}} +; }} | sort | cksum"))
}

fn passes_every_row(ran: Ran) -> Ran {
    ran.exits(0).says(&[" passed, 0 failed, 0 skipped"])
}

/// Puts a `node` on PATH that first gives the scratch home's profile the world's `shadow` packages.
fn verify_with_shadow(world: &World) -> Ran {
    let (shadow, node) = (world.path("home/.dsh/profiles/web/node_modules"), world.sh("command -v node"));
    let script = format!(
        "#!/bin/sh\nmkdir -p \"$DSH_HOME/profiles/headless\"\ncp -r '{}' \"$DSH_HOME/profiles/headless\"\nexec '{}' \"$@\"\n",
        shadow.display(),
        node.trim()
    );
    world.write("bin/node", script);
    world.sh("chmod +x bin/node");
    let path = format!("{}:{}", world.path("bin").display(), std::env::var("PATH").unwrap());
    Ran::of(world.command(BINARY).env("PATH", path).args(["verify", "--installed", "dsh"]))
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn rc8_fails_when_stock_passes_when_patched_and_fails_again_when_reverted() {
    let world = with_build("npm-0.1.0-rc.8");
    let stock = checksum(&world, "dsh");
    let before = world.run("verify --installed dsh/bin/dsh --json").exits(1).json();
    world.run("apply --installed dsh/bin/dsh").exits(0);
    passes_every_row(world.run("verify --installed dsh/bin/dsh")).says(&["pwsh repeats danger-full-access: runs"]);
    world.run("revert --installed dsh/bin/dsh").exits(0);
    assert_eq!(checksum(&world, "dsh"), stock);
    assert_eq!(world.run("verify --installed dsh/bin/dsh --json").exits(1).json()["failed"], before["failed"]);
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn rc8_meets_the_contract_of_other_selections() {
    let world = with_build("npm-0.1.0-rc.8");
    for (choice, rows) in [
        (
            "--only explain-rejection,narrow-schema",
            ["workspace-write, ask, native: danger-full-access", "the standing mode: refused"],
        ),
        (
            "--only explain-rejection,accept-redundant,accept-narrower",
            ["never, native: workspace-write | danger-full-access", "a narrower mode: runs"],
        ),
        ("--with accept-narrower,default-reason", ["wider, with no reason: one prompt", "a narrower mode: runs"]),
    ] {
        world.run(&format!("apply --installed dsh {choice}")).exits(0);
        world.run(&format!("verify --installed dsh {choice}")).exits(0).says(&rows);
    }
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn rc8_boots_with_a_stock_policy_in_a_profile_and_is_fixed_once_that_is_patched() {
    let world = with_build("npm-0.1.0-rc.8");
    world.sh("cp -r dsh/lib/node_modules/@deepseek-ai/dsh/node_modules/@deepseek-ai/dsh-sandbox-policy stock");
    world.run("apply --installed dsh").exits(0);
    world.sh("mkdir -p home/.dsh/profiles/web/node_modules/@deepseek-ai; mv stock home/.dsh/profiles/web/node_modules/@deepseek-ai/dsh-sandbox-policy");
    world.run("status --installed dsh --check").exits(1).says(&["profiles/web"]);
    let rows = verify_with_shadow(&world).exits(1).stdout;
    let verdict =
        |behaviour: &str| rows.lines().find(|row| row.contains(behaviour)).unwrap().split(' ').next().unwrap();
    assert_eq!(
        ["never, native: no fields", "no unpatched copy", "the standing mode: runs"].map(verdict),
        ["FAIL", "FAIL", "pass"]
    );
    world.run("apply --installed dsh").exits(0);
    passes_every_row(verify_with_shadow(&world));
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn verify_tells_a_dsh_that_does_not_boot_from_a_missing_backend() {
    let world = with_build("npm-0.1.0-rc.8");
    world.run("apply --installed dsh").exits(0);
    // With no bubblewrap on PATH and no Landlock launcher, DSH has no way to confine a shell.
    world.sh("mkdir bin; ln -s \"$(command -v node)\" \"$(command -v bash)\" bin; find dsh -type f -name 'landlock-run*' -delete");
    let ran = Ran::of(world.command(BINARY).env("PATH", world.path("bin")).args(["verify", "--installed", "dsh"]));
    ran.exits(4).says(&["no sandbox backend here", " 0 failed", "pwsh: it is not on PATH"]);
    world.sh("rm -r dsh/lib/node_modules/@deepseek-ai/dsh/node_modules/@deepseek-ai/cordis");
    world.run("verify --installed dsh").exits(4).says(&["DSH does not boot here", "cordis"]);
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn patch_package_applies_its_export() {
    let world = with_build("npm-0.1.0-rc.8");
    // patch-package writes through hard links.
    world.sh("cp -r dsh/lib app; echo '{}' > app/package.json");
    world.run("export --installed app --format patch-package --out app/patches").exits(0);
    world.sh("cd app; patch-package --error-on-fail --error-on-warn");
    passes_every_row(world.run("verify --installed app"));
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
    passes_every_row(world.run("verify --installed one"));

    world.run("export --installed two --format pnpm --out two/patches").exits(0);
    world.sh("cat two/patches/patched-dependencies.yaml >> two/pnpm-workspace.yaml");
    install("two");
    world.run("status --installed two --check").exits(0);
    passes_every_row(world.run("verify --installed two"));
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn the_makers_build_of_0_1_2_alpha_3_passes_every_row() {
    let world = with_build("pypi-0.1.2a3");
    world.run("apply --installed dsh").exits(0).says(&["dsh-client-ui-tool"]);
    passes_every_row(world.run("verify --installed dsh"));
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn the_packages_of_0_2_1_rc_2_meet_both_tables_in_process() {
    let world = with_build("pypi-0.2.1rc2");
    world.sh(&format!("cp '{TESTS}/real/in-process.test.mjs' dsh"));
    // The sandbox would not let pwsh create these.
    world.sh("mkdir -p home/.cache/powershell home/.config/powershell home/.local/share/powershell/Modules");
    let tables = || {
        Ran::of(world.command("node").env("DSH_TELEMETRY_DISABLED", "1").args(["--test", "dsh/in-process.test.mjs"]))
    };
    tables().exits(1);
    world.run("apply --installed dsh").exits(0).says(&["fixed upstream"]);
    assert_eq!(world.states("--installed dsh --check")[..4], ["applied"; 4]);
    tables().exits(0).says(&["fail 0"]);
}
