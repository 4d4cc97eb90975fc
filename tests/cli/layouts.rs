//! The built-in recipes on DSH as it drifts: later layouts, mixed installs, and code that they must not pass over.

use crate::support::*;

const LAYOUTS: [&str; 2] = ["executor", "registry"];
const PACKAGES: &str = "node_modules/@deepseek-ai";

fn builds() -> String {
    std::env::var("DSH_BUILDS").expect(".ci/run sets DSH_BUILDS")
}

/// The 0.2.1rc2 build in `dsh`, as hard links. It lies outside the temporary folder, which the sandbox hides.
fn with_newest_build() -> World {
    let world = World::under(builds());
    world.sh(&format!("cp -al '{}/pypi-0.2.1rc2' dsh", builds()));
    world
}

/// The sample in `src`, moved on to a later layout.
fn with_later_source(layout: &str) -> World {
    let (world, later) = (World::with_source(), format!("{TESTS}/fixtures/layouts/source"));
    world.sh(&format!(
        "cp -r '{later}/common/.' '{later}/{layout}/.' src; cp '{later}/ptc.ts' src/packages/core/tool-{layout}-ptc/src"
    ));
    world.replace(
        "src/packages/fs/tool-fs/src/sandbox.ts",
        "  mapError(",
        "  mapError(cause: Error, mode: SandboxMode): Error\n  mapError(cause: unknown, mode: SandboxMode): unknown\n  mapError(",
    );
    world.replace(
        &format!("src/{ESCALATION}"),
        "throw new Error(`\"${mode}\" is not strictly wider`)",
        "if (mode in WIDER_MODES) return effectiveMode\n    throw new SandboxEscalationError('unsupported', 'CODE')",
    );
    world.replace(
        &format!("src/{ESCALATION}"),
        "export interface EscalationRequest",
        "export class SandboxEscalationError extends Error {\n  constructor(message: string, readonly code: string) {\n    super(message)\n  }\n}\n\nexport interface EscalationRequest",
    );
    world
}

fn bundle(package: &str) -> String {
    format!("app/{PACKAGES}/dsh-{package}/lib/index.js")
}

#[test]
#[ignore = "needs TypeScript and the builds that .ci/run installs"]
fn the_source_of_each_later_layout_still_type_checks() {
    for layout in LAYOUTS {
        let world = with_later_source(layout);
        world.sh(&format!(
            r#"cd src; cp '{TESTS}/../.ci/tsconfig.json' .; mkdir -p {PACKAGES}
            ln -s "$(dirname "$(command -v tsc)")/../@types" node_modules
            ln -s '{}/npm-0.1.0-rc.8/lib/{PACKAGES}/dsh/{PACKAGES}/cordis' {PACKAGES}
            for package in "$PWD"/packages/*/*; do ln -s "$package" "{PACKAGES}/dsh-${{package##*/}}"; done"#,
            builds()
        ));
        let type_check = || Ran::of(world.command("tsc").args(["--project", "src"])).exits(0);
        type_check();
        for choice in DEFAULTS[..3].iter().map(|fix| format!("--only {fix}")).chain(["--defaults".into()]) {
            world.run(&format!("apply --checkout src {choice}")).exits(0);
            type_check();
        }
    }
}

#[test]
fn each_later_layout_gets_every_default_fix_in_every_tool_and_reverts() {
    for layout in LAYOUTS {
        let world = with_later_source(layout);
        let stock = world.snapshot("src");
        let ran = world.run("apply --checkout src --with accept-narrower").exits(0);
        ran.says(&["settle the standing mode", "settle a narrower mode", "fixed upstream"]);
        assert_eq!(world.states("--checkout src --check")[..4], ["applied"; 4]);
        for tool in ["fs/tool-fs/src/apply-patch.ts".into(), format!("core/tool-{layout}-ptc/src/ptc.ts")] {
            let text = world.read(&format!("src/packages/{tool}"));
            assert!(text.contains("prepareArguments:") && text.contains("escalationGuidance:"), "{text}");
        }
        world.run("revert --checkout src").exits(0);
        assert_eq!(world.snapshot("src"), stock);
    }
}

fn stand_in_passes_every_row(layout: &str) {
    let world = with_newest_build();
    world.sh(&format!("node '{TESTS}/fixtures/layouts/stand-in/make.mjs' {layout} dsh"));
    world.run("verify --installed dsh --defaults --rows shown.fields").exits(1);
    world.run("apply --installed dsh").exits(0).says(&[&format!("dsh-tool-{layout}-ptc")]);
    let rows = world.run("verify --installed dsh").exits(0).says(&[" passed, 0 failed, 0 skipped"]).stdout;
    for row in ["tool.run-code", "tool.apply-patch", "shown.sdk"] {
        assert!(rows.lines().any(|line| line.starts_with("pass") && line.contains(row)), "{rows}");
    }
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn the_stand_in_for_the_executor_layout_passes_every_row() {
    stand_in_passes_every_row("executor");
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn the_stand_in_for_the_registry_layout_passes_every_row() {
    stand_in_passes_every_row("registry");
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn beside_any_one_stock_package_dsh_boots_and_shows_only_what_its_tools_accept() {
    let world = with_newest_build();
    world.run("apply --installed dsh").exits(0);
    for package in ["tools", "sandbox", "sandbox-policy", "tool-bash", "tool-fs"] {
        let index = format!("{PACKAGES}/dsh-{package}/lib/index.js");
        world.sh(&format!("mv dsh/{index} patched.js; cp '{}/pypi-0.2.1rc2/{index}' dsh/{index}", builds()));
        let rows = world.run("verify --installed dsh --rows shown.accepted").stdout;
        assert!(rows.lines().any(|row| row.starts_with("pass") && row.contains("shown.accepted")), "{package}\n{rows}");
        world.sh(&format!("mv patched.js dsh/{index}"));
    }
}

#[test]
fn a_deprecated_way_to_read_the_log_gains_no_caller() {
    let world = World::with_install();
    let reads = || {
        let diff = world.run("diff --installed app").exits(0).stdout;
        ["snapshotEvents()", "requestHeader()"].map(|call| diff.contains(call))
    };
    assert_eq!(reads(), [false, true]);
    world.replace(&bundle("session"), "/** @deprecated */", "");
    assert_eq!(reads(), [true, false]);
}

#[test]
fn run_code_is_given_a_context_where_its_factory_has_none() {
    let world = World::with_install();
    world.replace(&bundle("tools"), "(registry, runtime, ctx)", "(registry, runtime)");
    world.replace(&bundle("tools"), "scope.runtime, this.ctx)", "scope.runtime)");
    let expected = World::with_install();
    for world in [&world, &expected] {
        world.run("apply --installed app").exits(0);
    }
    assert_eq!(world.read(&bundle("tools")), expected.read(&bundle("tools")));
}

/// A package of DSH's own that depends on the sandbox, with `code` as its bundle.
fn add_package(world: &World, name: &str, code: &str) {
    let manifest = serde_json::json!({
        "name": format!("@deepseek-ai/dsh-{name}"),
        "version": "9.0.0",
        "peerDependencies": { "@deepseek-ai/dsh-sandbox": "*" },
    });
    world.write(&format!("app/{PACKAGES}/dsh-{name}/package.json"), manifest.to_string());
    world.write(&bundle(name), code);
}

#[test]
fn a_copy_of_a_tool_under_another_name_is_patched_like_it() {
    let world = World::with_install();
    let copies = [("tool-bash", "tool-zsh"), ("tool-fs", "tool-notes")];
    copies.iter().for_each(|(model, copy)| add_package(&world, copy, &world.read(&bundle(model))));
    world.run("apply --installed app").exits(0).says(&["dsh-tool-zsh", "dsh-tool-notes"]);
    for (model, copy) in copies {
        assert_eq!(world.read(&bundle(copy)), world.read(&bundle(model)));
    }
}

#[test]
fn an_unknown_tool_with_the_two_fields_or_the_hint_fails_the_plan() {
    for (code, cause) in [
        ("register({ parameters: { sandbox_permissions: {} }, execute() {} });", "every tool that has them"),
        ("const denial = escalationHintMarker(\"query\");", "have every denial ask"),
    ] {
        let world = World::with_install();
        add_package(&world, "tool-sql", code);
        let stock = world.snapshot("app");
        world.run("apply --installed app").exits(3).says(&[cause, "dsh-tool-sql"]);
        assert_eq!(world.snapshot("app"), stock);
    }
}

#[test]
fn a_renamed_word_fails_the_plan_and_never_drops_an_edit() {
    for (package, word) in [
        ("tools", "escalationGuidance"),
        ("tools", "approveEscalation"),
        ("tools", "A sandbox escalation"),
        ("tools", "sdkSchemas"),
        ("client-ui-tool", "validEscalationFields"),
        ("tool-bash", "escalationModes"),
        ("tool-bash", "sandboxNotes"),
        ("tool-fs", "schemaFields"),
        ("session", "requestHeader"),
    ] {
        let world = World::with_install();
        world.replace(&bundle(package), word, "renamed");
        let ran = world.run("apply --installed app");
        assert_eq!(ran.code, Some(3), "{word} in {package}\n{}{}", ran.stdout, ran.stderr);
    }
}

#[test]
fn reworded_advice_to_escalate_fails_the_plan() {
    for (file, words) in [
        (BASH, "bashDescription"),
        ("packages/shell/tool-pwsh/src/index.ts", "the exact command once"),
        ("packages/shell/tool-pwsh/src/index.ts", "Attempting"),
    ] {
        let world = World::with_source();
        world.replace(&format!("src/{file}"), words, "reworded");
        world.run("apply --checkout src").exits(3).says(&["narrow-schema"]);
    }
}

#[test]
fn a_session_that_the_store_implements_must_be_found_there() {
    let world = with_later_source("registry");
    world.sh("cd src/packages/core; cp -r session session-store");
    world.replace("src/packages/core/session-store/package.json", "dsh-session", "dsh-session-store");
    world.write("src/packages/core/session/src/index.ts", "export interface Session {}\n");
    assert!(world.run("diff --checkout src").exits(0).stdout.contains("function inheritedModes"));
    world.replace("src/packages/core/session-store/src/index.ts", "requestHeader", "lastHeader");
    world.run("diff --checkout src").exits(3).says(&["request-header", "session-store"]);
}

#[test]
fn a_new_caller_of_a_renderer_is_never_left_with_a_name_that_it_lacks() {
    let world = World::with_source();
    let diff = |caller: &str| {
        let code = format!("function {caller}(ctx, escalationModes) {{\n  return renderJob(0, escalationModes)\n}}\n");
        world.write("src/packages/shell/tool-bash/src/remote.ts", code);
        world.run("diff --checkout src")
    };
    diff("execHostBashRunners").exits(0).says(&["denialHints(ctx, 'command', undefined)"]);
    diff("otherRunners").exits(3).says(&["stray-hints", "remote.ts"]);
}
