//! The real source, for those who have it: `DSH_UPSTREAM` names a local clone, which is only read.

use dsh_corepatch::dsh::pin::{PIN, TagStatus};
use dsh_corepatch::recipe::{Choice, Cookbook};
use serde_json::json;

use crate::support::*;

const RC2: &str = "dsh-v0.1.1-rc.2";

fn with_upstream() -> World {
    let world = World::new();
    world.link("repo", std::env::var("DSH_UPSTREAM").expect("DSH_UPSTREAM names a clone of upstream"));
    world
}

#[test]
#[ignore = "needs a clone of upstream in DSH_UPSTREAM"]
fn on_each_tag_that_we_have_the_checkout_the_diff_and_the_series_agree() {
    for tag in PIN.tags.iter().filter(|tag| matches!(tag.status, TagStatus::Verified | TagStatus::Applied)) {
        let (world, name) = (with_upstream(), &tag.name);
        let report = world.run(&format!("apply --tag {name} --out out --json")).exits(0).json();
        assert_eq!(report["ready_for_upstream"], tag.status == TagStatus::Verified);
        assert_eq!(report["skipped"], json!([]), "{name}");
        assert_eq!(world.run(&format!("diff --tag {name}")).exits(0).stdout, world.read("out.patch"));
        assert_eq!(world.git("out", "rev-parse HEAD~4"), tag.commit);
        for check in ["status --porcelain", "fsck", "diff --check HEAD~4"] {
            assert_eq!(world.git("out", check), "", "{name}: {check}");
        }
        let tree = world.git("out", "rev-parse HEAD^{tree}");
        assert!(tag.status != TagStatus::Verified || tree == tag.run.tree, "{name}: the gates were not run on {tree}");
        world.git("out", &format!("reset -q --hard {name}"));
        world.git("out", "apply --index ../out.patch");
        assert_eq!(world.git("out", "write-tree"), tree);
        world.git("out", &format!("reset -q --hard {name}"));
        world.run(&format!("export --tag {name} --out series")).exits(0);
        world.sh("git -C out -c user.name=Test -c user.email=test@example.invalid am \"$PWD\"/series/*.patch");
        assert_eq!(world.git("out", "rev-parse HEAD^{tree}"), tree);
    }
}

#[test]
#[ignore = "needs a clone of upstream in DSH_UPSTREAM"]
fn every_selection_places_all_of_its_companions() {
    let (world, book) = (with_upstream(), Cookbook::load(&[] as &[&str]).unwrap());
    let names: Vec<_> = book.fixes().map(|fix| fix.name().to_string()).collect();
    let subset = |bits: usize| (0..names.len()).filter(|at| bits >> at & 1 == 1).map(|at| names[at].clone()).collect();
    let choices = (1..1 << names.len()).map(|bits| Choice { only: subset(bits), ..Choice::default() });
    let valid: Vec<_> = choices.filter(|choice| book.select(choice).is_ok()).collect();
    assert_eq!(valid.len(), 27);
    for only in valid.iter().map(|choice| choice.only.join(",")) {
        let report = world.run(&format!("diff --tag {RC2} --only {only} --json")).exits(0).json();
        assert_eq!(report["skipped"], json!([]), "{only}");
    }
}

/// 0.1.2-alpha.1 cannot be had, so `next` is 0.1.1-rc.2 with what is known to differ, and the READMEs of 0.1.2-alpha.3.
fn with_stand_in() -> World {
    let world = with_upstream();
    world.link("builds", std::env::var("DSH_BUILDS").expect("DSH_BUILDS names the published builds"));
    world.run(&format!("apply --tag {RC2} --out next")).exits(0);
    world.git("next", "tag patched");
    world.git("next", &format!("reset -q --hard {RC2}"));
    world.sh(include_str!("stand-in.sh"));
    world.git("next", "add -A");
    world.git("next", "commit -q -m stand-in");
    world
}

#[test]
#[ignore = "needs a clone of upstream in DSH_UPSTREAM, and the published builds in DSH_BUILDS"]
fn a_stand_in_for_the_headline_tag_gets_every_edit() {
    let world = with_stand_in();
    let report = world.run("apply --repo next --rev HEAD --out out --json").exits(0).json();
    assert_eq!(report["skipped"], json!([]));
    assert_eq!(world.git("out", "diff --check HEAD~4"), "");

    let code = "-- packages/*/*/src/* :!packages/client";
    assert_eq!(
        world.git("out", &format!("diff --name-only HEAD~4 {code}")),
        world.git("next", &format!("diff --name-only {RC2} patched {code}"))
    );
    assert!(world.git("out", "diff --name-only HEAD~4").contains("packages/client/ui-tool/src"));
    for (scenario, file) in [
        ("session/text-turn", "tool-schemas.expected.json"),
        ("acp/escalation-approved", "tool-schemas.expected.json"),
        ("session/partial-landlock-child-failure", "tool-schemas.expected.json"),
        ("session/escalation-redundant", "session.jsonl"),
        ("session/escalation-unknown-value", "session.jsonl"),
    ] {
        let name = scenario.split_once('/').unwrap().1;
        let on_rc2 = world.git("next", &format!("show patched:examples/acp-agent/tests/snapshots/{name}/{file}"));
        assert_eq!(world.read(&format!("out/snapshots/{scenario}/{file}")).trim(), on_rc2, "{scenario}");
    }
    assert_eq!(
        world.read("out/snapshots/session/escalation-redundant/snapshot.yml"),
        "version: 1\nscenario: escalation-redundant\nheader:\n  class: session-sandbox-root\npermission: workspace-write\n"
    );

    world.run("apply --checkout next").exits(0);
    world.git("next", "add -A");
    assert_eq!(world.git("next", "write-tree"), world.git("out", "rev-parse HEAD^{tree}"));
    world.run("revert --checkout next").exits(0);
    assert_eq!(world.git("next", "diff HEAD --name-only"), "");
}
