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
    world.run("apply --checkout src --defaults").exits(0).says(&["Removed log-escalations"]);
}

#[test]
fn a_bad_manifest_is_reported_with_its_line() {
    for (edit, report) in [
        ("txet = \"a\"", "fix.toml:8: unknown field `txet`"),
        ("text = \"a\"\ncount = \"many\"", "fix.toml:9: a count is a number"),
        ("text = \"a\"", "fix.toml:4: the edit has no operation"),
        ("site = \"nowhere\"\nafter = \"a\"", "fix.toml:4: there is no query named nowhere.scm"),
        ("text = \"a\"\nafter = \"@{name}\"", "fix.toml:4: the pattern has no capture `name`"),
        ("text = \"a\"\nabove = \"//# if nothing\\n//# end\"", "fix.toml:4: there is no fix or fact named `nothing`"),
        ("text = \"a\"\nabove = \"//# if own\"", "fix.toml:4: a section has no `end` marker"),
        ("text = \"a\"\nregex = \"a\"\nafter = \"a\"", "fix.toml:4: an edit needs exactly one of"),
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
    let overlapping = "text = \"export function apply\"\nreplace = \"function apply\"\n[[edit]]\nwhy = \"again\"\npackage = \"tool-bash\"\ntext = \"function apply\"\nremove = \"site\"";
    for (edit, cause) in [
        ("text = \"export function apply\"\nbefore = \"mine(( \"", "would no longer parse"),
        (overlapping, "two edits change the same text"),
    ] {
        with_recipe(edit).run("diff --checkout src --patches mine").exits(3).says(&[cause, BASH]);
    }
    let world = with_recipe("text = \"export { apply }\"\nabove = \"enum mine { A }\"");
    world.packages("app");
    world.run("diff --installed app --patches mine").exits(3).says(&["cannot be erased", "enum mine"]);
}

#[test]
fn code_that_a_build_cannot_run_is_blamed_on_the_fix_that_wrote_it() {
    let world = with_code_for_a_build("enum mine { A }");
    let later = "summary = 'later'\nmessage = 'later'\n[[edit]]\nwhy = 'later'\npackage = 'tool-bash'\nprobe = 'later'\ntext = 'export { apply }'\nabove = 'const later = 1'";
    world.write("mine/zz-later/fix.toml", later);
    let run = world.run("diff --installed app --patches mine");
    run.exits(3).says(&["own: cannot write its files", "1 edit could not be placed"]);
}

const BASH_BUNDLE: &str = "app/node_modules/@deepseek-ai/dsh-tool-bash/lib/index.js";

/// A world whose recipe `own` puts `code` into the shell's bundle.
fn with_code_for_a_build(code: &str) -> World {
    let world = with_recipe(&format!("text = \"export {{ apply\"\nabove = \"\"\"\nconst mine = 1\n{code}\"\"\""));
    world.packages("app");
    world
}

#[test]
fn what_goes_into_a_build_is_javascript() {
    for (code, erased) in [
        ("class Mine { x?: number }", "class Mine { x }"),
        ("class Mine { x!: number; m?(): void {} }", "class Mine { x; m() {} }"),
        ("function Mine(this: Window, a) {}", "function Mine(a) {}"),
        ("function Mine(this: Window) {}", "function Mine() {}"),
        ("class Mine { declare z: number }", "class Mine {  }"),
        ("let late!: number", "let late;"),
    ] {
        let world = with_code_for_a_build(code);
        world.run("apply --installed app --patches mine --only own").exits(0);
        assert!(world.read(BASH_BUNDLE).contains(erased), "{}", world.read(BASH_BUNDLE));
    }
    for code in [
        "class Mine { [key: string]: number }",
        "class Mine { m(): void; m() {} }",
        "class Mine { constructor(private a) {} }",
        "class Mine { abstract x }",
        "import fs = require('fs')",
        "export = mine",
        "export as namespace Mine",
        "module Mine {}",
    ] {
        with_code_for_a_build(code)
            .run("diff --installed app --patches mine --only own")
            .exits(3)
            .says(&["cannot be erased"]);
    }
}

#[test]
fn an_import_that_a_build_cannot_satisfy_is_refused() {
    let world = with_recipe("files = \"lib/index.js\"\nimport = [\"mine from @deepseek-ai/dsh-sandbox\"]");
    world.packages("app");
    world.run("diff --installed app --patches mine --only own").exits(3).says(&["does not export `mine`"]);
}

#[test]
fn a_probe_that_stock_code_has_too_does_not_stand_for_the_edit() {
    let world = with_code_for_a_build("");
    world.write(BASH_BUNDLE, format!("// determine\n{}", world.read(BASH_BUNDLE)));
    let target = "--installed app --patches mine --only own";
    world.run(&format!("status --check {target}")).exits(1);
    world.run(&format!("apply {target}")).exits(0);
    assert!(world.read(BASH_BUNDLE).contains("const mine = 1;"));
    world.run(&format!("status --check {target}")).exits(0);
}

#[test]
fn new_files_with_one_base_name_stay_apart_in_a_build() {
    let create = |dir| {
        format!(
            "[[edit]]\nwhy = \"add\"\npackage = \"tool-bash\"\ncreate = \"src/{dir}/util.ts\"\nfrom = \"{dir}.ts\"\n"
        )
    };
    let edit = "text = \"export { apply\"\nimport = [\"one\", \"two\"]\nabove = \"const mine = one + two\"";
    let world = with_recipe(&format!("{edit}\n{}{}", create("one"), create("two")));
    world.packages("app");
    for name in ["one", "two"] {
        world.write(&format!("mine/own/{name}.ts"), format!("export const {name} = 1\n"));
    }
    world.run("apply --installed app --patches mine --only own").exits(0);
    for (name, file) in [("one", "util.js"), ("two", "util.2.js")] {
        assert!(world.read(BASH_BUNDLE).contains(&format!("import {{ {name} }} from \"./{file}\"")));
        assert_eq!(world.read(&BASH_BUNDLE.replace("index.js", file)), format!("export const {name} = 1;\n"));
    }
}

#[test]
fn a_query_matches_as_it_is_written() {
    for query in [
        "((comment) @site (#eq? @site \"// marked\"))",
        "(program . (comment) @site)",
        "(program [(comment) @site (debugger_statement) @other @site] (#eq? @other \"absent\") (#match? @site \"marked\"))",
    ] {
        let world = with_recipe("site = \"own\"\nafter = \" mine\"");
        world.write("mine/own/own.scm", format!("; It.\n; anchor: marked\n{query}\n"));
        world.write(&format!("src/{BASH}"), format!("// marked\n{}", world.read(&format!("src/{BASH}"))));
        world.run("diff --checkout src --patches mine --only own").exits(0).says(&["+// marked mine"]);
    }
}

#[test]
fn each_commit_has_the_sections_and_companions_of_the_fixes_so_far() {
    let world = with_recipe("text = \"export function apply\"\nabove = \"@{./block.ts}\"");
    world.write("mine/own/block.ts", "const mine = [\n  //# if then\n  'later',\n  //# else\n  'early',\n  //# end\n  //# if has-apply\n  'fact',\n  //# end\n]\n");
    let fact = "[fact]\nhas-apply = { package = \"tool-bash\", mentions = \"apply\" }\n";
    world.write("mine/then/fix.toml", format!("{}{fact}", HEAD.replace("\"mine\"", "\"later\"")));
    let companion = |name, key| {
        format!(
            "[[companion]]\nwhy = \"w\"\notherwise = \"o\"\n{key}\nedit = [{{ create = \"{name}\", from = \"fix.toml\" }}]\n"
        )
    };
    world.write("mine/own/companions.toml", companion("with", "with = [\"then\"]"));
    world.write("mine/then/companions.toml", companion("without", "without = [\"own\"]"));
    world.git("src", "init -q");
    world.git("src", "add -A");
    world.git("src", "commit -q -m sample");
    world.run("apply --repo src --rev HEAD --out out --patches mine --only own,then").exits(0);
    for (commit, element, files) in
        [("HEAD~", "early", "README.md\npackages"), ("HEAD", "later", "README.md\npackages\nwith")]
    {
        let code = world.git("out", &format!("show {commit}:{BASH}"));
        assert!(
            code.contains(&format!("const mine = [\n  '{element}',\n  'fact',\n]\nexport function apply")),
            "{code}"
        );
        assert_eq!(world.git("out", &format!("ls-tree --name-only {commit}")), files);
    }
}

#[test]
fn a_lookalike_gets_the_edits_and_a_leftover_fails_the_plan() {
    let world = with_recipe(
        "text = \"stock\"\nreplace = \"mine\"\n[[leftover]]\nwhy = \"account for every tool\"\nsite = \"own\"",
    );
    world.write("mine/own/own.scm", "; A stock tool.\n((identifier) @site (#eq? @site \"stock\"))\n");
    world.write(&format!("src/{BASH}"), "stock()\n");
    let manifest =
        r#"{ "name": "@deepseek-ai/dsh-tool-zsh", "peerDependencies": { "@deepseek-ai/dsh-sandbox": "*" } }"#;
    world.write("src/packages/shell/tool-zsh/package.json", manifest);
    world.write("src/packages/shell/tool-zsh/src/index.ts", "stock()\n");
    let diff = || world.run("diff --checkout src --patches mine --only own");
    diff().exits(3).says(&["cannot account for every tool", "tool-zsh/src/index.ts"]);
    world.write("mine/series.toml", "[lookalike]\ntool-bash = { site = \"own\" }\n");
    assert_eq!(diff().exits(0).stdout.matches("+mine()").count(), 2);
}

#[test]
fn a_fix_with_no_edit_to_make_is_not_applied() {
    let world = with_recipe("text = \"export function\"\nafter = \" mine\"\nwhen = { mentions = \"renamed\" }");
    world.run("apply --checkout src --patches mine --only own").exits(3).says(&["none of its edits applies"]);
}

#[test]
fn no_built_in_recipe_edits_a_file_that_a_recipe_created() {
    let book = dsh_corepatch::recipe::Cookbook::load(&[""; 0]).unwrap();
    for edit in book.recipes().iter().flat_map(|recipe| &recipe.edits).filter(|edit| !edit.steps().is_empty()) {
        assert!(edit.packages.iter().all(|package| book.module_of(edit, package).is_none()), "{}", edit.why);
    }
}

#[test]
fn an_imported_name_is_removed_with_its_comma() {
    let world = with_recipe("site = \"own\"\nremove = \"site\"");
    world.write("mine/own/own.scm", "; It.\n((import_specifier) @site (#eq? @site \"gone\"))\n");
    world.write(&format!("src/{BASH}"), "import { a, gone, b } from 'c'\n");
    world.run("diff --checkout src --patches mine --only own").exits(0).says(&["+import { a, b } from 'c'"]);
}

#[test]
fn a_type_that_the_file_already_imports_is_not_imported_again() {
    let world = with_recipe("text = \"stock\"\nreplace = \"mine\"\nimport = [\"type Box from boxes\"]");
    let diff = |import: &str| {
        world.write(&format!("src/{BASH}"), format!("{import}\nstock()\n"));
        world.run("diff --checkout src --patches mine --only own")
    };
    for import in
        ["import { Box, lid } from 'boxes'", "import { type Box } from 'boxes'", "import type { Box } from 'boxes'"]
    {
        assert!(!diff(import).exits(0).stdout.contains("+import"), "{import}");
    }
    diff("import { Box } from 'crates'").exits(3).says(&["already uses this name"]);
}

#[test]
fn a_copy_takes_the_place_of_a_link_in_a_commit_and_never_writes_through_one() {
    let world = World::with_repo();
    world.write(
        "mine/own/fix.toml",
        format!("{HEAD}text = \"escalationModes\"\ncount = \"1+\"\nafter = \" /* mine */\"\n"),
    );
    world.write(
        "mine/own/companions.toml",
        "[[companion]]\nwhy = \"give it a pin of its own\"\notherwise = \"copy it\"\nedit = [
          { create = \"pins/own.txt\", copy = \"pins/shared.txt\" },
          { files = \"pins/own.txt\", text = \"shared\", replace = \"own\" },\n]\n",
    );
    world.write("repo/pins/shared.txt", "shared\n");
    world.link("repo/pins/own.txt", "shared.txt");
    world.commit("linked");
    let selection = "--patches mine --only own";

    world.run(&format!("apply --tag linked --out out {selection}")).exits(0);
    assert!(!world.path("out/pins/own.txt").is_symlink());
    assert_eq!([world.read("out/pins/own.txt"), world.read("out/pins/shared.txt")], ["own\n", "shared\n"]);
    let tree = world.git("out", "rev-parse HEAD^{tree}");
    world.git("out", "reset -q --hard linked");
    world.git("out", "apply --index ../out.patch");
    assert_eq!(world.git("out", "write-tree"), tree);

    world.run(&format!("apply --checkout repo {selection}")).exits(0).says(&["skipped", "a pin of its own"]);
    assert_eq!(world.git("repo", "status --porcelain pins"), "");
}
