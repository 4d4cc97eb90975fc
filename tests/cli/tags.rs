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
    world.sh("rm -rf repo home");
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
fn the_checkout_follows_the_users_line_ends_and_runs_no_filter() {
    let world = World::with_repo();
    world.write("repo/.gitattributes", "README.md filter=loud\n");
    world.commit("dsh-v9.0.1");
    world.git("repo", &format!("update-index --add --cacheinfo 160000,{RC2},vendor/submodule"));
    world.git("repo", "commit -q -m submodule");
    world.write("home/.gitconfig", "[core]\nautocrlf = true\n[filter \"loud\"]\nsmudge = tr a-z A-Z\n");
    world.run("apply --rev main --out out").exits(0);
    assert_eq!(world.read("out/README.md"), world.read("repo/README.md").replace('\n', "\r\n"));
    assert_eq!(world.git("out", "status --porcelain"), "");
    world.run("apply --rev main --out out").exits(0).says(&["Already there"]);
}

#[test]
fn the_checkout_holds_nothing_else_of_the_clone_however_that_is_stored() {
    let world = World::with_repo();
    let lines: String = (0..500).map(|line| format!("line {line}\n")).collect();
    world.write("repo/notes.txt", &lines);
    world.write("repo/similar.txt", format!("{lines}more\n"));
    world.commit("dsh-v9.0.1");
    // git stores the smaller, public file as a delta against this one.
    world.write("repo/notes.txt", format!("{lines}a password, and some more of it\n"));
    world.commit("private");
    world.git("repo", "replace dsh-v9.0.1^{commit} private^{commit}");
    for (out, store) in [
        ("loose", "true"),
        ("packed", "git gc -q --aggressive"),
        ("by-id", "git -c repack.useDeltaBaseOffset=false repack -qadf"),
        ("indexed", "git multi-pack-index write"),
        (
            "borrowed",
            "mkdir ../objects; mv .git/objects/pack ../objects; echo ../../../objects >.git/objects/info/alternates",
        ),
    ] {
        world.sh(&format!("cd repo; {store}"));
        world.run(&format!("apply --tag 9.0.1 --out {out}")).exits(0);
        assert_eq!(world.read(&format!("{out}/notes.txt")), lines);
        assert_eq!(world.git(out, "fsck --strict --unreachable"), "");
        assert_eq!(world.git(out, "status --porcelain"), "");
    }
}

#[test]
fn a_clone_that_lacks_a_file_or_has_the_wrong_bytes_gives_no_checkout() {
    for file in ["README.md", ESCALATION] {
        for damage in ["rm -f $1", "cp -f $2 $1"] {
            let world = World::with_repo();
            let object = |file| world.git("repo", &format!("rev-parse HEAD:{file}"));
            let [own, other] = [file, BASH].map(object).map(|id| format!("{}/{}", &id[..2], &id[2..]));
            world.sh(&format!("cd repo/.git/objects; set -- {own} {other}; {damage}"));
            world.run("apply --tag 9.0.0 --out out").exits(4).says(&["partial or damaged"]);
            assert_eq!(world.sh("ls -A"), "repo\n");
        }
    }
}

#[test]
fn a_commit_with_an_unsafe_path_gives_no_checkout() {
    let world = World::with_repo();
    let mktree = |entries: &str| world.sh(&format!("cd repo; {{ {entries}; }} | git mktree")).trim().to_string();
    let folder = mktree("git ls-tree HEAD README.md");
    let link = world.sh("printf ../.. | git -C repo hash-object -w --stdin");
    let folder_and_link = format!("120000 blob {}\\tup\\n040000 tree {folder}\\tup", link.trim());
    let named = ["..", ".git", ".GIT", "git~1"].map(|name| format!("040000 tree {folder}\\t{name}"));
    for entries in named.into_iter().chain([folder_and_link]) {
        let tree = mktree(&format!("git ls-tree HEAD; printf '{entries}\\n'"));
        let commit = world.git("repo", &format!("commit-tree -m unsafe {tree}"));
        world.run(&format!("apply --rev {commit} --out out")).exits(4).says(&["cannot write the checkout"]);
        assert_eq!(world.sh("ls -A"), "repo\n", "{entries}");
    }
}

#[test]
fn the_variables_of_a_git_hook_do_not_redirect_the_checkout() {
    let world = World::with_repo();
    let untouched = world.snapshot("repo");
    let variables = [("GIT_DIR", "repo/.git"), ("GIT_WORK_TREE", "repo"), ("GIT_INDEX_FILE", "repo/.git/index")];
    let variables = variables.map(|(name, path)| (name, world.path(path)));
    Ran::of(world.command(BINARY).envs(variables).args(["apply", "--tag", "9.0.0", "--out", "out"])).exits(0);
    assert_eq!(world.git("out", "status --porcelain"), "");
    assert_eq!(world.snapshot("repo"), untouched);
}

#[test]
fn few_open_files_are_enough_for_many_cores_and_many_packs() {
    let world = World::with_repo();
    (0..1500).for_each(|number| world.write(&format!("repo/many/{}/{number}", number % 30), number.to_string()));
    world.commit("dsh-v9.0.1");
    world.sh("cd repo; git rev-list --objects --all | cut -c-40 | split -l 5 - ../ids-
        for ids in ../ids-*; do git pack-objects -q --threads=1 .git/objects/pack/pack <$ids; done; git prune-packed");
    assert!(world.sh("ls repo/.git/objects/pack/*.pack").lines().count() > 256);
    world.write("home/.gitconfig", "[checkout]\nworkers = 300\n");
    for line in ["apply --out out", "apply --out out", "export --out series"] {
        world.sh(&format!("ulimit -n 256; RAYON_NUM_THREADS=300 '{BINARY}' {line} --tag 9.0.1"));
    }
    assert_eq!(world.git("out", "fsck --strict"), "");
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
#[ignore = "needs git 2.45"]
fn a_clone_in_the_reftable_format_is_read_too() {
    let world = World::with_repo();
    world.git(".", "clone -q --ref-format=reftable repo modern");
    for target in ["--tag 9.0.0", "--rev origin/main"] {
        assert_eq!(
            world.run(&format!("diff --repo modern {target}")).exits(0).stdout,
            world.run("diff --rev main").stdout
        );
    }
    world.run("diff --repo modern --tag 9.0.1").exits(4).says(&["nearest tags are dsh-v9.0.0"]);
    world.run("diff --repo modern --rev nothing").exits(4).says(&["no commit or branch"]);
}

#[test]
fn a_full_disk_is_not_blamed_on_the_clone() {
    let world = World::with_repo();
    (0..3000).for_each(|number| world.write(&format!("repo/many/{number}"), number.to_string()));
    world.commit("dsh-v9.0.1");
    let script = format!("trap '' XFSZ; ulimit -f 150; '{BINARY}' apply --tag 9.0.1 --out out");
    let ran =
        Ran::of(world.command("sh").args(["-c", &script])).exits(4).says(&["cannot write the checkout", "too large"]);
    assert!(!ran.stderr.contains("damaged"), "{}", ran.stderr);
    assert_eq!(world.sh("ls -A"), "repo\n");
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
        world
            .run(line)
            .exits(4)
            .says(&["dsh-v0.1.2-alpha.1 (pinned to cd5ef814", "nearest tags are dsh-v0.1.2-alpha.9"]);
    }
    world.run("list").exits(0).says(&["default dsh-v0.1.2-alpha.1", "cd5ef81481"]);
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
    ran.says(&["explain-rejection: cannot", "matches 0 times", BASH, "defineTool.call(null, {"]).says(&[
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
    assert!(world.read(&format!("out/vendor/dsh/{ESCALATION}")).contains("is unnecessary"));
    assert_eq!(world.run("diff --checkout repo").exits(0).stdout, world.read("out.patch"));
}
