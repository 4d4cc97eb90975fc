//! The real source, for those who have it: `DSH_UPSTREAM` names a local clone, which is only read.

use dsh_corepatch::dsh::pin::{PIN, TagStatus};
use dsh_corepatch::recipe::{Choice, Cookbook};
use serde_json::json;

use crate::support::*;

fn with_upstream() -> World {
    let world = World::new();
    world.link("repo", std::env::var("DSH_UPSTREAM").expect("DSH_UPSTREAM names a clone of upstream"));
    world
}

#[test]
#[ignore = "needs a clone of upstream in DSH_UPSTREAM"]
fn on_each_pinned_tag_the_checkout_the_diff_and_the_series_agree() {
    for tag in &PIN.tags {
        let (world, name) = (with_upstream(), &tag.name);
        let report = world.run(&format!("apply --tag {name} --out out --json")).exits(0).json();
        assert_eq!(report["ready_for_upstream"], tag.status == TagStatus::Verified);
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
    let verified = Vec::from_iter(PIN.tags.iter().filter(|tag| tag.status == TagStatus::Verified));
    assert!(!verified.is_empty());
    for (tag, choice) in verified.iter().flat_map(|tag| valid.iter().map(move |choice| (&tag.name, choice))) {
        let only = choice.only.join(",");
        let report = world.run(&format!("diff --tag {tag} --only {only} --json")).exits(0).json();
        assert_eq!(report["skipped"], json!([]), "{tag}: {only}");
    }
}

#[test]
#[ignore = "needs a clone of upstream in DSH_UPSTREAM"]
fn a_checkout_patched_in_place_gets_the_same_code_and_is_restored() {
    let world = with_upstream();
    world.run("apply --out out").exits(0);
    let patched = world.git("out", "rev-parse HEAD");
    world.git("out", "reset -q --hard HEAD~4");
    world.run("apply --checkout out").exits(0);
    world.git("out", "add -A");
    assert_eq!(world.git("out", &format!("diff --cached --name-only {patched} -- packages")), "");
    world.run("revert --checkout out").exits(0);
    assert_eq!(world.git("out", "diff HEAD --name-only"), "");
}

#[test]
#[ignore = "needs a clone of upstream in DSH_UPSTREAM"]
fn a_release_with_remote_hosts_is_refused() {
    with_upstream().run("diff --tag 0.4.0-rc.2").exits(3).says(&["none of the selected fixes would fit"]);
}
