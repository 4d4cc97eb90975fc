//! `--tag` and `--rev` on a local repository.

use crate::support::*;

const RC2: &str = "b150a551b8d465e31e418e1b2eaf5e79bbb7d28e";

#[test]
fn apply_makes_a_clean_self_contained_checkout_with_a_commit_per_fix() {
    let world = World::with_repo();
    let (base, untouched) = (world.git("repo", "rev-parse HEAD"), world.snapshot("repo"));
    world.run("apply --tag v9.0.0").exits(0).says(&[&base, "not pinned", "not ready for upstream"]);
    assert_eq!(world.snapshot("repo"), untouched);

    let out = "deepseek-harness-9.0.0";
    world.git("repo", &format!("apply --index ../{out}.patch"));
    assert_eq!(world.git("repo", "write-tree"), world.git(out, "rev-parse HEAD^{tree}"));
    world.sh("rm -r repo home");
    assert_eq!(world.git(out, "fsck --strict"), "");
    assert_eq!(world.git(out, "diff-files --name-only"), "");
    assert_eq!(world.git(out, "status --porcelain"), "");
    assert_eq!(world.git(out, "rev-parse HEAD~4 dsh-v9.0.0"), format!("{base}\n{base}"));
    assert_eq!(world.git(out, "rev-list --count HEAD"), "5");
}

#[test]
fn the_checkout_has_links_modes_and_line_ends_as_git_would_write_them() {
    let world = World::with_repo();
    world.write("repo/.gitattributes", "*.cmd eol=crlf\n");
    world.write("repo/tools/run.cmd", "a\r\nb\r\n");
    world.write("repo/tools/说 明.sh", "true\n");
    world.link("repo/tools/link", "../README.md");
    world.sh("chmod +x repo/tools/*.sh");
    world.commit("dsh-v9.0.1");
    world.run("apply --tag 9.0.1 --out out").exits(0);
    assert_eq!(world.snapshot("out/tools"), world.snapshot("repo/tools"));
    assert_eq!(world.git("out", "status --porcelain"), "");
}

#[test]
fn every_spelling_and_every_run_gives_the_same_diff() {
    let world = World::with_repo();
    world.run("apply --tag 9.0.0 --out out/").exits(0);
    for target in ["--tag v9.0.0", "--tag 9.0.0", "--tag dsh-v9.0.0", "--rev main", "--checkout repo"] {
        assert_eq!(world.run(&format!("diff {target}")).exits(0).stdout, world.read("out.patch"), "{target}");
    }
}

#[test]
fn the_same_command_twice_changes_nothing() {
    let world = World::with_repo();
    world.run("apply --tag 9.0.0 --out out").exits(0);
    let first = world.snapshot("");
    world.run("apply --tag 9.0.0 --out out").exits(0).says(&["Already there"]);
    assert_eq!(world.snapshot(""), first);
}

#[test]
fn an_out_or_a_patch_that_holds_anything_else_is_left_alone() {
    let world = World::with_repo();
    world.write("notes/mine.txt", "mine");
    world.write("taken.patch", "mine");
    world.run("apply --tag 9.0.0 --out other --only explain-rejection").exits(0);
    world.run("apply --tag 9.0.0 --out edited").exits(0);
    world.write("edited/README.md", "mine");
    let before = world.snapshot("");
    for out in ["notes", "notes/mine.txt", "taken", "other", "edited"] {
        world.run(&format!("apply --tag 9.0.0 --out {out}")).exits(4).says(&[out, "holds something else", "--out"]);
        assert_eq!(world.snapshot(""), before);
    }
}

#[test]
fn a_moved_pin_is_refused_with_both_ids() {
    let world = World::with_repo();
    world.commit("dsh-v0.1.1-rc.2");
    world.run("apply --tag v0.1.1-rc.2 --out out").exits(4).says(&[RC2, &world.git("repo", "rev-parse HEAD"), "--rev"]);
    assert!(!world.path("out").exists() && !world.path("home").exists());
}

#[test]
fn the_default_tag_is_the_headline_one_and_a_missing_tag_names_its_neighbours() {
    let world = World::with_repo();
    world.commit("dsh-v0.1.2-alpha.9");
    for line in ["apply", "apply --tag v0.1.2-alpha.1"] {
        world.run(line).exits(4).says(&[
            "dsh-v0.1.2-alpha.1 (pinned to cd5ef814",
            "out of our reach",
            "nearest tags are dsh-v0.1.2-alpha.9",
        ]);
    }
    world.run("list").exits(0).says(&["default dsh-v0.1.2-alpha.1", "out of our reach"]);
}

#[test]
fn a_repository_that_is_missing_or_not_dsh_is_refused() {
    let world = World::with_repo();
    world.run("diff --repo nowhere").exits(4).says(&["nowhere", "--repo"]);
    world.run("diff --rev nothing").exits(4).says(&["no commit or branch `nothing`"]);
    world.run("diff --rev main~1").exits(4).says(&["is not DSH source"]);
}

#[test]
fn every_unplaced_edit_is_reported_in_one_run_with_its_candidates() {
    let world = World::with_repo();
    world.replace(&format!("repo/{BASH}"), "register(defineTool({", "register(defineTool.call(null, {");
    world.replace(
        &format!("repo/{ESCALATION}"),
        "is not strictly wider`)",
        "is not strictly wider`)\n    throw new Error('twice')",
    );
    world.commit("dsh-v9.0.1");
    let ran = world.run("apply --tag 9.0.1 --out out").exits(3);
    ran.says(&[
        "explain-rejection: cannot put the escalation step in front of the shell tool",
        "matches 0 times",
        BASH,
        "defineTool.call(null, {",
    ])
    .says(&[
        "cannot tell a model whose request is not wider",
        "matches 2 times",
        "throw new Error('twice')",
        "2 edits could not be placed",
    ]);
    assert!(!world.path("out").exists() && !world.path("out.patch").exists());
    assert_eq!(world.run("diff --tag 9.0.1 --json").exits(3).json()["failures"].as_array().unwrap().len(), 2);
    assert!(world.run("locate --tag 9.0.1").exits(3).stdout.contains("tool-pwsh/src/index.ts:"));
    assert_eq!(world.states("--tag 9.0.1")[0], "cannot be placed");
}

#[test]
fn locate_gives_each_site_with_its_own_source_line() {
    let world = World::with_repo();
    let report = world.run("locate --tag 9.0.0 --json").exits(0).json();
    let sites = report["sites"].as_array().unwrap();
    for site in sites {
        let text = world.read(&format!("repo/{}", site["file"].as_str().unwrap()));
        assert_eq!(text.lines().nth(site["line"].as_u64().unwrap() as usize - 1), site["source"].as_str());
    }
    let files = [
        "tool-bash/src/index.ts:",
        "tool-pwsh/src/index.ts:",
        "tool-fs/src/sandbox.ts:",
        "src/escalation.ts:",
        "sandbox-policy/src/index.ts:",
    ];
    world.run("locate --checkout repo").exits(0).says(&files);
}

#[test]
fn a_fork_may_keep_dsh_in_a_subdirectory() {
    let world = World::with_repo();
    world.sh("cd repo; mkdir -p vendor/dsh; mv packages vendor/dsh");
    world.commit("v9.1.0");
    world.run("apply --tag 9.1.0 --out out").exits(0);
    assert!(world.read(&format!("out/vendor/dsh/{ESCALATION}")).contains("notWiderMessage"));
    assert_eq!(world.run("diff --checkout repo").exits(0).stdout, world.read("out.patch"));
}
