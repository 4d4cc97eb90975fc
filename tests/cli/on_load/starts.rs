//! Every DSH of a home is patched as it starts.

use super::real::*;
use crate::support::*;

const FILE: &str = "home/.dsh/cordis.patch.yml";

/// Starts the web profile with a plugin that runs `body` once all has loaded. That has to end the process.
fn run_in_web(world: &World, dsh: &str, service: &str, body: &str) -> Ran {
    let apply = format!("function apply(ctx) {{ ctx.loader.await().then(async () => {{ {body} }}) }}");
    world.write("probe.mjs", format!("export const inject = ['{service}']\nexport {apply}"));
    let probe = format!("{{ id: probe, name: 'file://{}' }}", world.path("probe.mjs").display());
    world.write("probe.yml", format!("[{NO_TITLES}, {{ insert: [{probe}] }}]"));
    let mut command = command(world, "timeout", NOBODY);
    command.arg("180").args(dsh.ends_with(".js").then_some("node")).arg(build(dsh));
    Ran::of(command.args("--profile web --patch probe.yml --no-open --host 127.0.0.1 --port 0".split(' '))).exits(0)
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn upgrades_need_no_command_and_revert_ends_it() {
    let world = world();
    start(&world, build(RC8)).is_stock();
    world.run(&format!("apply --on-load --installed {}", build(RC8).display())).exits(0).says(&["DSH 0.1.0-rc.8"]);
    for dsh in [RC8, RC8_BY_PNPM, PACKED_0_1_2, PACKED_0_2_1] {
        start(&world, build(dsh)).is_patched();
    }
    let starts = world.run("status --on-load --check --json").exits(0).json()["starts"].clone();
    let seen = |how: &str| starts.as_array().unwrap().iter().filter(|start| start["seen"] == how).count();
    assert_eq!((seen("trial"), seen("last start")), (4, 4), "{starts:#}");
    world.run("revert --on-load").exits(0);
    start(&world, build(PACKED_0_2_1)).is_stock();
}

/// Stock 0.1 releases cannot share a home with each other: they rewrite the same links at every start.
#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn two_versions_share_a_home_and_start_at_once_with_nothing_cached() {
    let world = with_loader();
    let builds = [PACKED_0_1_2, PACKED_0_2_1];
    builds.iter().for_each(|dsh| start(&world, build(dsh)).is_patched());
    let cached = || world.sh("cksum home/.dsh/corepatch/cache/*");
    let one_by_one = cached();
    world.sh("rm -r home/.dsh/corepatch/cache");
    std::thread::scope(|threads| {
        for dsh in builds.iter().chain(&builds) {
            threads.spawn(|| start(&world, build(dsh)).is_patched());
        }
    });
    assert_eq!(cached(), one_by_one);
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn an_install_that_is_patched_in_place_is_left_as_it_is() {
    let world = world();
    let dsh = copy_rc8(&world);
    world.run("apply --installed dsh").exits(0);
    let in_place = start(&world, &dsh).request.matches("use_default").count();
    world.run("apply --on-load --installed dsh").exits(0);
    let both = start(&world, &dsh);
    both.is_patched();
    assert_eq!(both.request.matches("use_default").count(), in_place);
    world
        .run("apply --on-load --installed dsh --with accept-narrower")
        .exits(1)
        .says(&["patched in place without accept-narrower"]);
    world.run("revert --installed dsh").exits(0);
    world.run("apply --on-load --installed dsh --with accept-narrower").exits(0);
    start(&world, &dsh).is_patched();
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn a_profile_s_own_copies_are_patched_wherever_they_lie() {
    let world = with_loader();
    let dsh = copy_rc8(&world);
    start(&world, &dsh).is_patched();
    let (profile, mark) = ("home/.dsh/profiles/headless", "s/Execute a bash command/The copy runs a command/");
    let scope = format!("{profile}/node_modules/@deepseek-ai");
    world.sh(&format!("mkdir -p {scope}; cp -r {PACKAGES}/dsh-sandbox-policy {PACKAGES}/dsh-tool-bash {scope}"));
    world.sh(&format!("sed -i '{mark}' {scope}/dsh-tool-bash/lib/index.js"));
    let has_patched_copy = || {
        let started = start(&world, &dsh);
        started.is_patched();
        assert!(started.request.contains("The copy runs a command"));
        assert!(!started.request.contains(r#"["workspace-write","danger-full-access"]"#));
    };
    has_patched_copy();
    world.run("status --on-load --check").exits(0);

    // No search comes to a copy inside a plugin.
    world.sh(&format!("mkdir -p {profile}/plugin/node_modules/@deepseek-ai; mv {scope}/dsh-tool-bash {profile}/plugin/node_modules/@deepseek-ai"));
    world.write(&format!("{profile}/plugin/index.mjs"), "export * from '@deepseek-ai/dsh-tool-bash'");
    let rows = "- { id: tool-bash, disabled: true }\n- insert: [{ id: own-bash, name: ./plugin/index.mjs }]";
    world.write(&format!("{profile}/cordis.patch.yml"), rows);
    has_patched_copy();

    world.write(&format!("{scope}/dsh-sandbox-policy/lib/index.js"), "export default class Unknown {}");
    world
        .run("status --on-load --check")
        .exits(1)
        .says(&["in a trial just now, profile headless", "for the copies in"]);
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn a_home_that_is_copied_or_moved_works_alone() {
    let world = with_loader();
    start(&world, build(PACKED_0_2_1)).is_patched();
    world.sh("cp -r home/.dsh copy; mv home/.dsh \"it's 100% 家 #1\"");
    for home in ["copy", "it's 100% 家 #1"] {
        let elsewhere = |model: &str| {
            let mut dsh = command(&world, build(PACKED_0_2_1), model);
            dsh.env("DSH_HOME", world.path(home));
            dsh
        };
        start_with(elsewhere).is_patched();
        Ran::of(world.command(BINARY).args(["status", "--check", "--on-load", home])).exits(0);
    }
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn dsh_reads_the_user_s_patch_file_as_before_and_revert_restores_it() {
    let world = world();
    let crlf = "\u{feff}# 我的\r\n- id: tool-web\r\n  disabled: true\r\n";
    let timer = "- id: timer\n  disabled: !!js >-\n    (console.error('my own switch'), ctx.baseUrl === \"\")\n\
        - {id: tool-web, disabled: true}";
    for text in ["", "# nothing yet\n", "[]\n", "[{ \"id\": \"tool-web\", \"disabled\": true }]", crlf, timer] {
        world.write(FILE, text);
        world.run("apply --on-load").says(&["Applied on load"]);
        let started = start(&world, build(RC8));
        started.is_patched();
        assert_eq!(started.request.contains("\"web_search\""), !text.contains("tool-web"), "{text}");
        assert_eq!(started.stderr.contains("my own switch"), text == timer);
        world.run("revert --on-load").exits(0);
        assert_eq!(world.read(FILE), text);
    }
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn the_rows_survive_dsh_s_plugin_commands_and_settings() {
    let world = with_loader();
    let rows = world.read(FILE);
    let manifest = r#"{ "name": "other", "version": "1.0.0", "dsh": { "bundle": { "patch": "./rows.yml" } } }"#;
    world.write("other/package.json", manifest);
    world.write("other/rows.yml", "[]");
    let save = "await ctx.agentDefaultModel.saveSelection({ provider: 'deepseek-official', model: 'my-model' }); \
        process.exit(0)";
    for (dsh, saved_in) in [(RC8, "settings.yaml"), (PACKED_0_2_1, "profiles/web/cordis.patch.yml")] {
        for action in [["add", "./other"], ["remove", "other"]] {
            let mut plugin = command(&world, build(dsh), NOBODY);
            plugin.envs([("pnpm_config_registry", NOBODY), ("pnpm_config_update_notifier", "false")]);
            Ran::of(plugin.args(["plugin", "--profile", "headless"]).args(action)).exits(0);
        }
        start(&world, build(dsh)).is_patched();
        run_in_web(&world, dsh, "agentDefaultModel", save);
        assert!(world.read(&format!("home/.dsh/{saved_in}")).contains("my-model"));
    }
    start(&world, build(PACKED_0_2_1)).is_patched();
    assert_eq!(world.read(FILE), rows);
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn rows_that_come_before_timer_are_patched_or_else_it_is_said() {
    let world = with_loader();
    world.write("early.yml", "- { id: tool-plugin-manager, disabled: false }");
    let early = |model: &str| {
        let mut dsh = command(&world, build(PACKED_0_2_1), model);
        dsh.args(["--profile", "headless", "--patch", "early.yml"]);
        dsh
    };
    start_with(early).is_patched();
    let minimal = |dsh| Ran::of(command(&world, build(dsh), NOBODY).args(["--profile", "sdk-minimal"])).exits(0);
    assert!(!minimal(PACKED_0_2_1).stderr.contains("dsh-corepatch:"));
    world.sh("rm -r home/.dsh/profiles");
    minimal(PACKED_0_1_2).says(&["DSH runs unpatched", "before it came to our rows"]);
    world.run("status --on-load --check").exits(1).says(&["at its last start, profile sdk-minimal"]);
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn the_web_client_is_sent_its_patched_code() {
    const UNPACKED: &str = "pypi-0.1.2a3/node_modules/@deepseek-ai/dsh/lib/bin.js";
    let fetch = "for (const { url } of ctx.clientModules.graph().entries) { \
        const code = await (await fetch(`http://127.0.0.1:${ctx.get('webServer').port}${url}`)).text(); \
        console.log(code.match(/function validEscalationFields.{300}/s)?.[0] ?? '') } process.exit(0)";
    let world = world();
    let sent = || {
        let printed = run_in_web(&world, UNPACKED, "clientModules", fetch).stdout;
        printed.split_once("function validEscalationFields").expect("the client has the check").1[..300].to_string()
    };
    let stock = sent();
    world.run("apply --on-load").exits(0);
    assert_ne!(sent(), stock);
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn a_running_dsh_is_told_to_restart_and_counts_for_nothing() {
    let world = world();
    let apply = format!(
        "const {{ error }} = console; console.error = line => {{ error(line); process.exit(0) }}; \
         setTimeout(() => process.getBuiltinModule('child_process').spawn('{BINARY}', ['apply', '--on-load']), 1000)"
    );
    run_in_web(&world, PACKED_0_2_1, "timer", &apply).says(&["restart DSH to get the fix"]);
    world.run("status --on-load --check").exits(1).says(&["Found no DSH"]);
}

/// Electron cannot be had here, so Node stands in for it: this shows how such a start is judged, not that it works.
#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn the_desktop_app_is_vouched_for_only_by_a_start_since_it_last_changed() {
    let world = world();
    start(&world, build(RC8)).is_stock();
    world.sh("cp -r home/.dsh/profiles/headless home/.dsh/profiles/desktop; cp /bin/false app");
    world.run("apply --on-load").exits(1).says(&["The desktop app has not started"]);
    world.write(
        "electron.cjs",
        format!("process.versions.electron = '40'; process.execPath = '{}'", world.path("app").display()),
    );
    let desktop = |model: &str| {
        let mut dsh = command(&world, build(RC8), model);
        dsh.env("NODE_OPTIONS", "--require ./electron.cjs").args(["--profile", "desktop"]);
        dsh
    };
    start_with(desktop).is_patched();
    world.run("status --on-load --check").exits(0).says(&["at its last start, profile desktop"]);
    world.sh("touch app");
    world.run("status --on-load --check").exits(1).says(&["app has not started since the change"]);
}

/// The executables get theirs in the test of the npm package.
#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn the_npm_install_passes_every_row_and_is_not_written_to() {
    let world = world();
    copy_rc8(&world);
    let stamps = || world.sh("find dsh -printf '%p %s %T@\\n' | sort | cksum");
    let stock = stamps();
    world.run("apply --on-load --installed dsh").exits(0);
    world.run("verify --on-load --installed dsh").exits(0).says(&[" passed, 0 failed"]);
    assert_eq!(stamps(), stock);
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn a_script_that_imports_the_command_line_starts_a_patched_dsh() {
    let world = with_loader();
    world.write("bootstrap.mjs", format!("await import({:?})", build(RC8).canonicalize().unwrap()));
    start_with(|model| {
        let mut node = command(&world, "node", model);
        node.arg("bootstrap.mjs");
        node
    })
    .is_patched();
}
