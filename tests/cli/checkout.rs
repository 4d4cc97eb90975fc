//! `--checkout`: apply, status and revert in a source tree.

use crate::support::*;

const APPLIED: [&str; 6] = ["applied", "applied", "applied", "applied", "not applied", "not applied"];

#[test]
fn apply_then_revert_restores_every_byte_and_mode() {
    let world = World::with_source();
    world.sh(&format!("chmod 750 src/{BASH}; chmod 444 src/{ESCALATION}"));
    let before = world.snapshot("src");
    world.run("status --checkout src --check").exits(1);
    world.run("apply --checkout src").exits(0).says(&DEFAULTS);
    assert_eq!(world.snapshot("src")[BASH].mode, before[BASH].mode);
    assert_eq!(world.states("--checkout src --check"), APPLIED);
    world.run("status --checkout src --check --with accept-narrower").exits(1);
    world.run("revert --checkout src").exits(0);
    assert_eq!(world.snapshot("src"), before);
    world.run("revert --checkout src").exits(0).says(&["Nothing to revert"]);
}

#[test]
fn applying_twice_changes_nothing_and_diff_still_shows_the_whole_patch() {
    let world = World::with_source();
    let diff = world.run("diff --checkout src").exits(0).stdout;
    assert!(!world.path("home").exists());
    world.run("apply --checkout src").exits(0);
    let once = world.snapshot("");
    world.run("apply --checkout src").exits(0).says(&["Already applied"]);
    assert_eq!(world.snapshot(""), once);
    assert_eq!(world.run("diff --checkout src").exits(0).stdout, diff);
}

#[test]
fn unrelated_work_and_the_index_are_left_alone() {
    let world = World::with_repo();
    world.write("repo/staged.txt", "staged");
    world.git("repo", "add staged.txt");
    world.replace(&format!("repo/{BASH}"), "Run a command.", "Run my command.");
    let (git_dir, before) = (world.snapshot("repo/.git"), world.snapshot("repo"));
    world.run("apply --checkout repo").exits(0);
    assert!(world.read(&format!("repo/{BASH}")).contains("Run my command."));
    assert_eq!(world.snapshot("repo/.git"), git_dir);
    world.run("revert --checkout repo").exits(0);
    assert_eq!(world.snapshot("repo"), before);
}

#[test]
fn without_undo_data_status_is_right_and_a_change_is_refused() {
    let world = World::with_source();
    world.run("apply --checkout src").exits(0);
    world.sh("rm -r home");
    let patched = world.snapshot("src");
    assert_eq!(world.states("--checkout src --check"), APPLIED);
    world.run("apply --checkout src").exits(0);
    for line in ["revert", "apply --with default-reason", "apply --only explain-rejection", "diff"] {
        world.run(&format!("{line} --checkout src")).exits(1).says(&["undo data is not on this machine", "git"]);
    }
    assert_eq!(world.snapshot("src"), patched);
}

#[test]
fn a_git_reset_leaves_only_our_own_files_to_clean_up() {
    let world = World::with_repo();
    world.run("apply --checkout repo").exits(0);
    world.git("repo", "reset -q --hard");
    world.run("status --checkout repo --check").exits(1);
    world.run("revert --checkout repo").exits(0);
    assert_eq!(world.git("repo", "status --porcelain"), "");
}

#[test]
fn a_missing_premise_fails_like_a_missing_site() {
    let world = World::with_source();
    world.replace("src/packages/interaction/user-approval/src/index.ts", "this.config.policy", "this.settings.policy");
    let before = world.snapshot("src");
    world.run("apply --checkout src").exits(3).says(&[
        "a premise does not hold",
        "approval-policy",
        "this.settings.policy",
        "1 edit could not",
    ]);
    assert_eq!(world.snapshot("src"), before);
}

#[test]
fn what_upstream_has_fixed_is_skipped_and_the_rest_applies() {
    let world = World::with_source();
    world.replace(
        &format!("src/{ESCALATION}"),
        "    throw new Error(`\"${mode}",
        "    if (mode in WIDER_MODES) return effectiveMode\n    throw new Error(`\"${mode}",
    );
    world
        .run("apply --checkout src --with accept-narrower")
        .exits(0)
        .says(&["fixed upstream  accept-narrower", "fixed upstream  accept-redundant"]);
    assert_eq!(world.read(&format!("src/{ESCALATION}")).matches("return effectiveMode").count(), 1);
    assert_eq!(
        world.states("--checkout src --check --with accept-narrower")[2..5],
        ["applied", "applied", "fixed upstream"]
    );
}

#[test]
fn a_sparse_checkout_works_unless_it_hides_a_package_that_we_edit() {
    let world = World::with_repo();
    world.write("repo/docs/guide.md", "guide");
    world.write("repo/pnpm-lock.yaml", "importers:\n  packages/shell/tool-pwsh:\n");
    world.commit("dsh-v9.0.1");
    let whole = world.run("diff --checkout repo").exits(0).stdout;
    world.git("repo", "sparse-checkout set packages");
    assert_eq!(world.run("diff --checkout repo").exits(0).stdout, whole);
    world.git(
        "repo",
        "sparse-checkout set packages/core packages/fs packages/interaction packages/sandbox packages/shell/tool-bash",
    );
    world.run("diff --checkout repo").exits(3).says(&["dsh-tool-pwsh (a sparse checkout must include it)"]);
    assert_eq!(world.run("diff --rev HEAD").exits(0).stdout, whole);
}

#[test]
fn unreadable_sources_are_refused_by_name() {
    let utf16: Vec<u8> = "\u{feff}export {}".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (contents, cause) in [(utf16, "is not UTF-8"), (vec![b' '; 5 << 20], "larger than the limit of 4 MiB")] {
        let world = World::with_source();
        world.write(&format!("src/{BASH}"), contents);
        world.run("apply --checkout src").exits(3).says(&[BASH, cause]);
    }
    let world = World::with_source();
    world.sh(&format!("mv src/{BASH} outside.ts"));
    world.link(&format!("src/{BASH}"), world.path("outside.ts"));
    world.run("apply --checkout src").exits(3).says(&[BASH, "leads out of the target"]);
}

#[test]
fn fixtures_are_rewritten_by_the_policy_in_the_log_beside_them() {
    let world = World::with_source();
    let schema = r#"{ "path": {}, "sandbox_permissions": { "description": "Mode.", "enum": ["workspace-write", "danger-full-access"] }, "justification": { "description": "Why." } }"#;
    for (scenario, log) in [("off", "Approval prompts are disabled"), ("ask", "file policy: workspace-write")] {
        world.write(&format!("src/snapshots/acp/{scenario}/tool-schemas.expected.json"), schema);
        world.write(&format!("src/snapshots/acp/{scenario}/session.jsonl"), log);
    }
    world.link("src/snapshots/acp/ask/tool-schemas.1.expected.json", "../off/tool-schemas.expected.json");
    let edit = "why = 'greet'\npackage = 'tool-bash'\ntext = 'function apply'\nabove = 'greet()'\nprobe = 'greet('";
    world.write("mine/own/fix.toml", format!("summary = 's'\nmessage = 'm'\n[[edit]]\n{edit}\n"));
    let edits =
        [("prompts are disabled", "pinned-fields"), ("policy: workspace-write", "pinned-mode")].map(|(log, site)| {
            let files = "files = 'snapshots/*/*/tool-schemas*.json'";
            format!("[[companion.edit]]\n{files}\nbeside = '{log}'\nsite = '{site}'\ncount = '1+'\nremove = 'site'\n")
        });
    world.write("mine/own/companions.toml", format!("[[companion]]\nwhy = 'w'\notherwise = 'o'\n{}", edits.concat()));
    world.run("apply --checkout src --patches mine --only own").exits(0);
    assert_eq!(world.read("src/snapshots/acp/off/tool-schemas.expected.json"), r#"{ "path": {} }"#);
    assert_eq!(
        world.read("src/snapshots/acp/ask/tool-schemas.expected.json"),
        schema.replace("\"workspace-write\", ", "")
    );
}

#[test]
fn line_citations_and_translation_records_follow_the_change() {
    let world = World::with_source();
    let policy = "packages/sandbox/sandbox-policy/src/index.ts";
    let line_of_class =
        || world.read(&format!("src/{policy}")).lines().position(|line| line.starts_with("export class")).unwrap() + 1;
    let id = || world.git("src", "hash-object docs/config-catalog.md");
    let before = line_of_class();
    for page in ["md", "zh.md"] {
        world.write(&format!("src/docs/config-catalog.{page}"), format!("See {policy}:{before}.\n"));
    }
    world.write(
        "src/docs/config-catalog.i18n.yaml",
        format!("config-catalog.md: {}\nconfig-catalog.zh.md: stale\n", id()),
    );
    world.run("apply --checkout src").exits(0);
    assert!(line_of_class() > before);
    assert_eq!(world.read("src/docs/config-catalog.md"), format!("See {policy}:{}.\n", line_of_class()));
    assert_eq!(
        world.read("src/docs/config-catalog.i18n.yaml"),
        format!("config-catalog.md: {}\nconfig-catalog.zh.md: stale\n", id())
    );
}

#[test]
fn a_tool_that_judges_the_fields_in_its_own_way_is_refused() {
    let world = World::with_source();
    world.replace(&format!("src/{BASH}"), "validateEscalationArgs", "dropUselessFields");
    world.run("diff --checkout src").exits(3).says(&["a premise does not hold", "validateEscalationArgs", "tool-bash"]);
}
