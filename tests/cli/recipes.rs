//! `--patches`: a user's own recipes.

use crate::support::*;

const HEAD: &str =
    "summary = \"s\"\nmessage = \"m\"\n\n[[edit]]\nwhy = \"try\"\npackage = \"tool-bash\"\nprobe = \"mine\"\n";

fn with_recipe(edit: &str) -> World {
    let world = World::with_source();
    world.write("mine/own/fix.toml", format!("{HEAD}{edit}\n"));
    world
}

/// Writes out each code block of the page that follows a line with only a `path`.
fn with_documented_recipe() -> World {
    let world = World::with_source();
    let page = include_str!("../../docs/recipes.md");
    for block in page.split("\n`my-patches/").skip(1) {
        let (path, rest) = block.split_once("`\n").unwrap();
        let body = rest.split("```").nth(1).unwrap().split_once('\n').unwrap().1;
        world.write(&format!("my-patches/{path}"), body.replace('\n', "\r\n"));
    }
    world
}

#[test]
fn the_documented_recipe_works_on_source_and_on_a_build() {
    let world = with_documented_recipe();
    world.packages("app");
    for (target, file, import) in [
        ("--checkout src", format!("src/{ESCALATION}"), "import { audit } from './audit.ts'\n"),
        (
            "--installed app",
            "app/node_modules/@deepseek-ai/dsh-sandbox/lib/index.js".into(),
            "import { audit } from \"./audit.js\";\n",
        ),
    ] {
        let before = world.read(&file);
        world.run(&format!("apply --patches my-patches {target}")).exits(0).says(&["log-escalations"]);
        assert!(world.read(&file).contains(import) && world.read(&file).contains("audit(request)"));
        assert_eq!(world.states(&format!("--patches my-patches {target}"))[6], "applied");
        world.run(&format!("revert {target}")).exits(0);
        assert_eq!(world.read(&file), before);
    }
}

#[test]
fn a_changed_recipe_is_outdated_until_it_is_applied_again() {
    let world = with_documented_recipe();
    world.run("apply --patches my-patches --checkout src").exits(0);
    world.replace("my-patches/log-escalations/audit.ts", "console.error", "console.warn");
    world.run("status --patches my-patches --checkout src --check").exits(1).says(&["outdated"]);
    world.run("apply --patches my-patches --checkout src").exits(0);
    world.run("status --patches my-patches --checkout src --check").exits(0);
    world.run("apply --checkout src").exits(0).says(&["Removed log-escalations"]);
}

#[test]
fn a_bad_manifest_is_reported_with_its_line() {
    for (edit, report) in [
        ("txet = \"a\"", "fix.toml:8: unknown field `txet`"),
        ("text = \"a\"\ncount = \"many\"", "fix.toml:9: a count is a number"),
        ("text = \"a\"", "fix.toml:4: the edit has no operation"),
        ("site = \"nowhere\"\nafter = \"a\"", "fix.toml:4: there is no query named nowhere.scm"),
        ("text = \"a\"\nafter = \"@{name}\"", "fix.toml:4: the pattern has no capture `name`"),
        ("regex = \"(\"\nafter = \"a\"", "fix.toml:4: regex parse error"),
        ("create = \"src/a.ts\"\nfrom = \"../../secret\"", "fix.toml:4: there is no `../../secret` beside"),
    ] {
        with_recipe(edit).run("list --patches mine").exits(2).says(&[report]);
    }
}

#[test]
fn a_bad_query_is_reported_with_its_line() {
    for (query, report) in [
        ("(call_expresion) @site", "own.scm:2: the grammar has no node"),
        ("((identifier) @site\n (#qe? @site \"a\"))", "own.scm:2: #qe? is not a predicate"),
        ("(identifier) @site\n(#eq? @site \"a\")", "own.scm:3: each pattern must capture one @site"),
        ("((identifier) @site", "invalid query syntax"),
        ("", "own.scm:1: the query has no pattern"),
    ] {
        let world = with_recipe("site = \"own\"\nafter = \"a\"");
        world.write("mine/own/own.scm", format!("; What it finds.\n{query}\n"));
        world.run("list --patches mine").exits(2).says(&[report]);
    }
}

#[test]
fn a_recipe_cannot_write_outside_the_target() {
    for path in ["../../../../a.ts", "/tmp/a.ts", ".git/hooks/pre-commit", "src/.GIT./a", "C:a.ts", "..\\\\a.ts"] {
        with_recipe(&format!("create = \"{path}\"\nfrom = \"fix.toml\""))
            .run("apply --checkout src --patches mine")
            .exits(2)
            .says(&["not a plain relative path"]);
    }
    let world = with_recipe("create = \"door/a.txt\"\nfrom = \"fix.toml\"");
    world.write("outside/keep", "");
    world.link("src/packages/shell/tool-bash/door", world.path("outside"));
    world.run("apply --checkout src --patches mine").exits(3).says(&["leads out of the target"]);
    assert_eq!(world.snapshot("outside").len(), 1);
}

#[test]
fn an_unsound_result_is_refused() {
    let overlapping = "text = \"export function\"\nreplace = \"function\"\n[[edit]]\nwhy = \"again\"\npackage = \"tool-bash\"\ntext = \"function apply\"\nremove = \"site\"";
    for (edit, cause) in [
        ("text = \"export function\"\nbefore = \"mine(( \"", "would no longer parse"),
        (overlapping, "two edits change the same text"),
    ] {
        with_recipe(edit).run("diff --checkout src --patches mine").exits(3).says(&[cause, BASH]);
    }
    let world = with_recipe("text = \"export { apply }\"\nabove = \"enum mine { A }\"");
    world.packages("app");
    world.run("diff --installed app --patches mine").exits(3).says(&["cannot be erased", "enum mine"]);
}
