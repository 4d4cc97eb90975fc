//! The diff, each report and each error, as users see them. After a change that you meant, run
//! `INSTA_UPDATE=always cargo test --test cli -- snapshots::` and read the result with `git diff`.

use regex::Regex;

use crate::support::*;

const BUNDLE: &str = "app/node_modules/@deepseek-ai/dsh-tool-bash/lib/index.js";
const EVERY_FIX: &str = "--with accept-narrower,default-reason";
/// Reports on source use a recipe of their own, so that they do not list each built-in companion as skipped.
const OWN: &str = "--patches mine --only greet";

fn world() -> World {
    let world = World::with_repo();
    world.packages("app");
    let edit = "why = 'greet'\npackage = 'tool-bash'\ntext = 'function apply'\nabove = 'greet()'\nprobe = 'greet('";
    world.write("mine/greet/fix.toml", format!("summary = 'say hello'\nmessage = 'feat: greet'\n[[edit]]\n{edit}\n"));
    let edit = "files = 'docs/greeting.md'\ntext = 'silent'\nreplace = 'polite'";
    let companion =
        format!("[[companion]]\nwhy = 'document it'\notherwise = 'do it by hand'\n[[companion.edit]]\n{edit}");
    world.write("mine/greet/companions.toml", companion);
    world
}

/// Runs each line, which is a command of ours or, after `!`, of the shell, and compares all that was printed.
fn assert_session(name: &str, world: &World, lines: &[&str]) {
    let mut session = String::new();
    for line in lines {
        if let Some(script) = line.strip_prefix("! ") {
            world.sh(script);
            session += &format!("$ {script}\n\n");
            continue;
        }
        let Ran { code, stdout, stderr } = world.run(line);
        let stderr: String = stderr.lines().map(|line| format!("2> {line}\n")).collect();
        session += &format!("$ dsh-corepatch {line}\n{stdout}{stderr}[exit {}]\n\n", code.unwrap());
    }
    let session = session.replace(BINARY, "dsh-corepatch").replace(world.path("").to_str().unwrap(), "/world/");
    let ids = Regex::new(r"\b[0-9a-f]{40}\b|\b[0-9a-f]{12}\b").unwrap();
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, ids.replace_all(&session, "<id>"));
    });
}

#[test]
fn the_diff() {
    let world = world();
    for (name, target, code) in
        [("diff-source", "--checkout repo", "/src/"), ("diff-build", "--installed app", "/lib/")]
    {
        let diff = world.run(&format!("diff {target} {EVERY_FIX}")).exits(0).stdout;
        // The specs that the companions add are already in patches/, word for word.
        let files =
            diff.split("diff --git ").filter(|file| file.lines().next().is_some_and(|line| line.contains(code)));
        let hunks = files.flat_map(|file| file.split_inclusive('\n').skip_while(|line| !line.starts_with("--- ")));
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(name, hunks.collect::<String>());
        });
    }
}

#[test]
fn reports_on_an_install() {
    assert_session(
        "install",
        &world(),
        &[
            "status --installed app --check",
            "locate --installed app --only explain-rejection",
            "export --installed app --format pnpm --out patches",
            "apply --installed app --with default-reason",
            "apply --installed app",
            "! rm $(ls app/node_modules/@deepseek-ai/dsh-tool-fs/lib/* | grep -v index.js)",
            "status --installed app --check",
            "apply --installed app --defaults",
            "revert --installed app",
            "revert --installed app",
        ],
    );
}

#[test]
fn reports_on_source() {
    let lines = ["status --tag 9.0.0", "diff --tag 9.0.0", "apply --tag 9.0.0", "export --rev main --out series"];
    let lines = [&lines[..], &["diff --checkout repo --out fix.patch", "apply --checkout repo"]].concat();
    let lines: Vec<_> = lines.iter().map(|line| format!("{line} {OWN}")).collect();
    assert_session("source", &world(), &Vec::from_iter(lines.iter().map(String::as_str)));
}

#[test]
fn reports_as_json() {
    let lines = [
        "diff --rev main",
        "apply --rev main --out out",
        "export --rev main --out series",
        "locate --installed app",
        "apply --installed app",
    ];
    let lines = lines.map(|line| format!("{line} {OWN} --json"));
    let more = ["status --installed app --json", "revert --installed app --json", "diff --only nothing --json"];
    assert_session("json", &world(), &Vec::from_iter(lines.iter().map(String::as_str).chain(more)));
}

#[test]
fn help_and_the_list_of_fixes() {
    let world = World::new();
    assert_session("help", &world, &["--help", "apply --help"]);
    // The tags change with the pin.
    let list = world.run("list").exits(0).stdout;
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!("list", list.split("\nTags").next().unwrap());
    });
}

#[test]
fn errors_of_usage_and_of_targets() {
    assert_session(
        "errors-target",
        &world(),
        &[
            "diff --only nothing",
            "diff --without accept-redundant",
            "diff --on-load",
            "revert",
            "export --checkout repo --out series",
            "export --installed app --out patches",
            "list --patches app",
            "! mkdir -p bad/own && echo 'sumary = 1' > bad/own/fix.toml",
            "list --patches bad",
            "diff --tag 8.0.0",
            "diff --rev nothing",
            "diff --repo nowhere --rev main",
            "diff --checkout app",
            "diff --installed mine",
            "apply --rev main --out app",
            &format!("! printf '\\377' >> {BUNDLE}"),
            "diff --installed app",
        ],
    );
}

#[test]
fn errors_of_patching_and_undoing() {
    assert_session(
        "errors-patch",
        &world(),
        &[
            &format!("! sed -i '/not strictly wider/d' repo/{ESCALATION}"),
            "apply --checkout repo",
            "! git -C repo checkout -q .",
            &format!("apply --checkout repo {OWN}"),
            "! git -C repo -c user.name=a -c user.email=a@example.invalid commit -qam patched",
            &format!("export --rev main --out series {OWN}"),
            &format!("apply --installed app {OWN}"),
            &format!("! mv mine moved && cp {BUNDLE} patched.js && echo '// mine' >> {BUNDLE}"),
            "apply --installed app",
            "revert --installed app --patches moved",
            &format!("! mv moved mine && cp patched.js {BUNDLE} && rm home/.local/state/dsh-corepatch/originals/*"),
            "revert --installed app",
            "! rm -r home",
            "revert --installed app --patches mine",
        ],
    );
}
