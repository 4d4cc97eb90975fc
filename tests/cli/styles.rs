//! A tree as users have it gives the same result, in its own style.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::*;

#[derive(Clone, Copy, Debug, Default)]
struct Style {
    crlf: bool,
    bom: bool,
    indent: &'static str,
    no_final_newline: bool,
    renamed: bool,
}

impl Style {
    /// A new file takes its package's indentation, line ends and scope, but no BOM and no missing newline.
    fn apply(self, text: &str, is_new: bool) -> String {
        let lines = text.split('\n').map(|line| {
            let rest = line.trim_start_matches("  ");
            self.indent.repeat((line.len() - rest.len()) / 2) + rest
        });
        let mut text = lines.collect::<Vec<_>>().join(if self.crlf { "\r\n" } else { "\n" });
        if self.renamed {
            text = text.replace("@deepseek-ai/dsh-", "@fork/my-").replace("@deepseek-ai/cordis", "@fork/cordis");
        }
        let text = if self.no_final_newline && !is_new { text.trim_end() } else { &text };
        format!("{}{text}", if self.bom && !is_new { "\u{feff}" } else { "" })
    }
}

fn styles() -> impl Strategy<Value = Style> {
    let indents = prop::sample::select(vec!["  ", "    ", "\t"]);
    (any::<[bool; 4]>(), indents).prop_map(|([crlf, bom, no_final_newline, renamed], indent)| Style {
        crlf,
        bom,
        indent,
        no_final_newline,
        renamed,
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 16, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn patching_commutes_with_restyling_and_revert_undoes_it(style in styles()) {
        let world = World::with_source();
        let dir = "我的 项目";
        world.sample_with(dir, |_, text| style.apply(&text, false));
        let (plain, before) = (world.snapshot("src"), world.snapshot(dir));
        world.write("whole.patch", world.run("diff --checkout 我的␣项目").exits(0).stdout);
        world.sh("cp -r '我的 项目' copy; cd copy; git apply ../whole.patch");
        world.run("apply --checkout src").exits(0);
        world.run("apply --checkout 我的␣项目").exits(0);

        let after = world.snapshot(dir);
        for (path, file) in world.snapshot("src").into_iter().filter(|(_, file)| !file.is_dir) {
            prop_assert_eq!(&after[&path].text, &style.apply(&file.text, !plain.contains_key(&path)), "{}", path);
        }
        prop_assert_eq!(&world.snapshot("copy"), &after);
        world.run("revert --checkout 我的␣项目").exits(0);
        prop_assert_eq!(world.snapshot(dir), before);
    }
}

#[test]
fn with_mixed_line_ends_a_new_line_ends_like_its_neighbour() {
    let world = World::with_source();
    let mix = |text: String| text.replace('\n', "\r\n") + "// The one line with a bare line feed.\n";
    world.sample_with("mixed", |path, text| if path == ESCALATION { mix(text) } else { text });
    for dir in ["src", "mixed"] {
        world.run(&format!("apply --checkout {dir}")).exits(0);
    }
    assert_eq!(world.read(&format!("mixed/{ESCALATION}")), mix(world.read(&format!("src/{ESCALATION}"))));
}

#[test]
#[ignore = "needs Prettier, which .ci/run installs"]
fn a_tree_reformatted_by_prettier_gets_the_same_program() {
    let world = World::with_source();
    world.sample("pretty");
    world.sh("prettier --write --print-width 50 pretty");
    for dir in ["src", "pretty"] {
        world.run(&format!("apply --checkout {dir} --with accept-narrower,default-reason")).exits(0);
    }
    assert!(world.read(&format!("pretty/{ESCALATION}")).contains("{ Session } from \"@deepseek-ai/dsh-session\";"));
    world.sh("prettier --write --object-wrap collapse src pretty; diff -r src pretty");
}
