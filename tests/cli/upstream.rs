//! The real source, for those who have it: `DSH_UPSTREAM` names a local clone, which is only read.

use dsh_corepatch::dsh::pin::{PIN, TagStatus};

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
    for tag in PIN.tags.iter().filter(|tag| tag.status != TagStatus::Untested) {
        let (world, name) = (with_upstream(), &tag.name);
        let report = world.run(&format!("apply --tag {name} --out out --json")).exits(0).json();
        assert_eq!(report["ready_for_upstream"], tag.status == TagStatus::Verified);
        assert_eq!(report["skipped"], serde_json::json!([]), "{name}");
        assert_eq!(world.run(&format!("diff --tag {name}")).exits(0).stdout, world.read("out.patch"));
        assert_eq!(world.git("out", "rev-parse HEAD~4"), tag.commit);
        for check in ["status --porcelain", "fsck", "diff --check HEAD~4"] {
            assert_eq!(world.git("out", check), "", "{name}: {check}");
        }
        let tree = world.git("out", "rev-parse HEAD^{tree}");
        world.git("out", &format!("reset -q --hard {name}"));
        world.git("out", "apply --index ../out.patch");
        assert_eq!(world.git("out", "write-tree"), tree);
        world.git("out", &format!("reset -q --hard {name}"));
        world.run(&format!("export --tag {name} --out series")).exits(0);
        world.sh("git -C out -c user.name=Test -c user.email=test@example.invalid am \"$PWD\"/series/*.patch");
        assert_eq!(world.git("out", "rev-parse HEAD^{tree}"), tree);
    }
}

/// 0.1.2-alpha.1 cannot be had, so this is 0.1.1-rc.2 with what is known to differ, and with every README rewritten.
#[test]
#[ignore = "needs a clone of upstream in DSH_UPSTREAM"]
fn a_stand_in_for_the_headline_tag_gets_every_code_edit() {
    let world = with_upstream();
    world.run(&format!("apply --tag {RC2} --out next")).exits(0);
    let code = world.git("next", "diff --name-only HEAD~4 -- packages/*/*/src/* :!*api-catalog.ts");
    let pin = world.read("next/examples/acp-agent/tests/snapshots/text-turn/tool-schemas.expected.json");
    world.git("next", &format!("reset -q --hard {RC2}"));
    world.sh(r#"cd next
        git mv packages/core/tools/src/code-mode.ts packages/core/tools/src/ptc.ts
        sed -i 's/code-mode\.ts/ptc.ts/' packages/core/tools/src/*.ts
        mkdir snapshots
        git mv examples/acp-agent/tests/snapshots snapshots/acp
        git mv examples/acp-agent/tests/acp.snapshot.ts snapshots/acp
        git mv examples/headless-agent/tests/snapshots snapshots/headless
        for scenario in snapshots/*/*/; do echo 'version: 1' > "$scenario/snapshot.yml"; done
        for page in packages/*/*/README*.md; do echo '# Rewritten' > "$page"; done"#);
    world.git("next", "add -A");
    world.git("next", "commit -q -m stand-in");

    let report = world.run("apply --repo next --rev HEAD --out out --json").exits(0).json();
    assert_eq!(world.git("out", "diff --name-only HEAD~4 -- packages/*/*/src/* :!*api-catalog.ts"), code);
    assert_eq!(world.read("out/snapshots/acp/text-turn/tool-schemas.expected.json"), pin);
    let skipped = report["skipped"].as_array().unwrap();
    assert!(
        skipped.len() > 5
            && skipped.iter().all(|skipped| skipped["next_step"].as_str().unwrap().contains("`pnpm run "))
    );

    world.run("apply --checkout next").exits(0).says(&["not ready for upstream"]);
    world.git("next", "add -A");
    assert_eq!(world.git("next", "write-tree"), world.git("out", "rev-parse HEAD^{tree}"));
    world.run("revert --checkout next").exits(0);
    assert_eq!(world.git("next", "diff HEAD --name-only"), "");
}
