//! The text that `export` writes for upstream's maintainers.

use std::collections::BTreeSet;

use crate::support::*;

const GUARD: &str = "  if (!WIDER_MODES[effectiveMode]?.some(wider => wider === mode)) {\n";
const RECIPE: &str = r#"
summary = "s"
message = "feat: add a line of my own"
edit = [{ why = "try", package = "tool-bash", text = "export function apply", above = "const mine = 1", probe = "mine = 1" }]
"#;

/// The English and the Chinese post for the repository's last commit.
fn posts(world: &World, flags: &str) -> [String; 2] {
    world.sh("rm -rf series");
    world.run(&format!("export --rev HEAD --out series {flags}")).exits(0);
    [world.read("series/POST.md"), world.read("series/POST.zh.md")]
}

#[track_caller]
fn assert_both(posts: &[String; 2], say: &[&str], omit: &[&str]) {
    for post in posts {
        say.iter().for_each(|words| assert!(post.contains(words), "no {words:?} in:\n{post}"));
        omit.iter().for_each(|words| assert!(!post.contains(words), "{words:?} in:\n{post}"));
    }
}

#[test]
fn the_symptom_is_one_that_the_release_has_whichever_fixes_are_chosen() {
    let standing = "current \"workspace-write\" mode";
    let narrower = "current \"danger-full-access\" mode";
    let never = "the user rejected escalating";
    for (guard, symptom) in [
        (GUARD.to_string(), standing),
        (format!("  if (mode === effectiveMode) return effectiveMode\n{GUARD}"), narrower),
        (format!("{GUARD}    if (mode in WIDER_MODES) return effectiveMode\n"), never),
    ] {
        let world = World::with_repo();
        world.replace(&format!("repo/{ESCALATION}"), GUARD, &guard);
        world.commit("next");
        let others: Vec<_> = [standing, narrower, never].into_iter().filter(|other| *other != symptom).collect();
        for flags in ["", "--only narrow-schema"] {
            assert_both(&posts(&world, flags), &[symptom], &others);
        }
    }
}

#[test]
fn it_gives_the_evidence_each_cause_and_each_reversed_decision() {
    let posts = posts(&World::with_repo(), "");
    let evidence = ["/discussions/4412", "V1ki/dsh-plugin-subscriptions/issues/7"];
    let decisions = ["2026-07-06-sandbox", "2026-07-30-current-sandbox-policy", "2026-08-10-subagent-approval"];
    assert_both(&posts, &[&evidence[..], &decisions].concat(), &["/blob/"]);
    for post in posts {
        assert_eq!(post.lines().filter(|line| line.starts_with("- ") && line.contains("`packages/")).count(), 6);
    }
}

#[test]
fn it_names_each_new_export() {
    let exports = |text: String| -> BTreeSet<String> {
        let lists = text.lines().filter_map(|line| Some(line.strip_prefix("export {")?.split_once('}')?.0));
        lists.flat_map(|list| list.split(',')).map(|name| format!("`{}`", name.trim())).collect()
    };
    let (world, index) = (World::with_repo(), "packages/sandbox/sandbox/src/index.ts");
    world.run("apply --rev HEAD --out out").exits(0);
    let new = &exports(world.read(&format!("out/{index}"))) - &exports(world.read(&format!("repo/{index}")));
    assert!(!new.is_empty());
    assert_both(&posts(&world, ""), &Vec::from_iter(new.iter().map(String::as_str)), &[]);
}

#[test]
fn it_claims_no_check_that_was_not_run_and_only_the_fixes_chosen() {
    let posts = posts(&World::with_repo(), "--only explain-rejection");
    assert_both(&posts, &[], &["pnpm run", "use_default", "2026-"]);
    assert!(posts[0].contains("None of the repository's checks has been run") && posts[0].contains("still lacks"));
    assert!(posts[1].contains("尚未在此提交上") && posts[1].contains("仍缺少"));
}

#[test]
fn it_does_not_speak_for_a_users_own_recipes() {
    let world = World::with_repo();
    world.write("mine/own/fix.toml", RECIPE);
    world.run("export --rev HEAD --out series --patches mine --only own").exits(0);
    assert_eq!(Vec::from_iter(world.snapshot("series").into_keys()), ["0001-feat-add-a-line-of-my-own.patch"]);
    assert!(posts(&world, "--patches mine")[0].contains("does not describe the commits that were added"));
}
