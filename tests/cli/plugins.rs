//! The user's own plugins, which `status` and `apply` name.

use dsh_corepatch::dsh::plugins::{self, Role};
use serde_json::json;

use crate::support::*;

const WEB: &str = "home/.dsh/profiles/web";
const STRIPS: &str = "export const clean = (args) => { delete args.sandbox_permissions; return args }";

fn plugin(world: &World, dir: &str, file: &str, code: &str) {
    world.write(&format!("{dir}/package.json"), json!({ "version": "1.2.3", "dsh": { "bundle": {} } }).to_string());
    world.write(&format!("{dir}/{file}"), code);
}

fn found(world: &World) -> Vec<(String, Role)> {
    plugins::find(&world.path("home/.dsh")).into_iter().map(|plugin| (plugin.name, plugin.role)).collect()
}

#[test]
fn a_plugin_is_judged_by_what_its_code_does_with_the_fields() {
    let cases = [
        (STRIPS, Some(Role::WorksAround)),
        ("delete schema.properties['sandbox_permissions']", Some(Role::WorksAround)),
        ("const{sandbox_permissions:a,justification:b,...c}=d;run(c)", Some(Role::WorksAround)),
        ("for (const key of ['sandbox_permissions',\r\n 'justification']) delete copy[key]", Some(Role::WorksAround)),
        ("fields.sandbox_permissions.enum = wider", Some(Role::WorksAround)),
        ("defineTool({ parameters: { sandbox_permissions: { type: 'string' } } })", Some(Role::OwnTool)),
        ("await approveEscalation(args.sandbox_permissions); delete args.sandbox_permissions", Some(Role::OwnTool)),
        ("if (args.sandbox_permissions === 'workspace-write') allow(); delete cache[id]", Some(Role::ReadsFields)),
        ("const shown = ['sandbox_permissions', 'justification'].map(label)", Some(Role::ReadsFields)),
        ("/**\n * We never delete args.sandbox_permissions.\n */\n// sandbox_permissions", None),
        ("export const justification = 'left'", None),
    ];
    for (code, role) in cases {
        let world = World::new();
        plugin(&world, &format!("{WEB}/node_modules/any-name"), "dist/deep/index.mjs", code);
        assert_eq!(found(&world), Vec::from_iter(role.map(|role| ("any-name".into(), role))), "{code}");
    }
}

#[test]
fn the_evidence_may_be_spread_over_its_files() {
    let world = World::new();
    let dir = format!("{WEB}/node_modules/split");
    plugin(&world, &dir, "keys.js", "export const KEYS = ['sandbox_permissions', 'justification']");
    plugin(&world, &dir, "index.js", "if (args.sandbox_permissions) KEYS.forEach((key) => delete args[key])");
    assert_eq!(found(&world), [("split".into(), Role::WorksAround)]);
}

#[test]
fn only_what_dsh_would_load_as_a_plugin_counts() {
    let world = World::new();
    for name in ["@me/scoped", "@deepseek-ai/dsh-tool-bash", "dsh-corepatch"] {
        plugin(&world, &format!("{WEB}/node_modules/{name}"), "index.js", STRIPS);
    }
    for file in ["README.md", "test/a.js", "a.test.js", "a.d.ts", "node_modules/dependency/a.js"] {
        plugin(&world, &format!("{WEB}/node_modules/theme"), file, STRIPS);
    }
    world.write(&format!("{WEB}/node_modules/another-agents-sdk/index.js"), STRIPS);
    world.write(&format!("{WEB}/mine.mjs"), STRIPS);
    plugin(&world, "checkout", "lib/index.js", STRIPS);
    world.link("checkout/lib/up", "..");
    world.link(&format!("{WEB}/node_modules/linked"), world.path("checkout"));
    world.link("home/.dsh/profiles/node_modules/part-of-the-install", world.path("checkout"));
    assert_eq!(Vec::from_iter(found(&world).into_iter().map(|(name, _)| name)), ["@me/scoped", "linked", "mine.mjs"]);
}

#[test]
fn status_and_apply_name_a_workaround_and_say_that_it_is_no_longer_needed() {
    let world = World::with_install();
    plugin(&world, &format!("{WEB}/node_modules/@me/fix"), "index.js", STRIPS);
    world.write(&format!("{WEB}/package.json"), json!({ "dependencies": { "@me/fix": "1" } }).to_string());
    for command in ["apply", "status --check"] {
        world.run(&format!("{command} --installed app")).exits(0).says(&[
            "@me/fix 1.2.3",
            "profile web",
            "no longer needed",
        ]);
    }
    let report = world.run("status --installed app --json").exits(0).json();
    assert_eq!(
        (&report["plugins"][0]["name"], &report["plugins"][0]["role"]),
        (&json!("@me/fix"), &json!("works-around"))
    );

    world.link("bin/dsh", "/bin/true");
    let mut with_dsh = world.command(BINARY);
    with_dsh.env("PATH", world.path("bin")).args(["status", "--installed", "app"]);
    Ran::of(&mut with_dsh).says(&["`dsh plugin --profile web remove '@me/fix'`"]);
}

#[test]
fn a_plugin_that_is_still_needed_is_not_called_unneeded() {
    let world = World::with_install();
    plugin(&world, &format!("{WEB}/node_modules/approver"), "index.js", "allow(args.sandbox_permissions)");
    plugin(&world, &format!("{WEB}/node_modules/shell"), "index.js", "approveEscalation(args.sandbox_permissions)");
    let ran = world.run("apply --installed app").exits(0).says(&["approver", "use_default", "a tool of its own"]);
    assert!(!ran.stdout.contains("no longer needed"));
}
