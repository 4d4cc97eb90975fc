//! Seeded properties of the text engine, each against parsing the whole file afresh.

use std::ops::Range;

use dsh_corepatch::syntax::operation::{Operation, Place};
use dsh_corepatch::syntax::splice::{self, Overlap, Splice};
use dsh_corepatch::syntax::style::Style;
use dsh_corepatch::syntax::{Document, Encoding, Site, SiteFile, elements, errors, rewrite, sections};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tree_sitter::Node;

/// Among them, each way that a line can look like the start of a statement and not be one.
const STATEMENTS: [&str; 30] = [
    "import { a } from 'a'",
    "export const b = [1, 'two']",
    "function f(a) {\n  // note\n  if (a) return g(a, 'x')\n  return `${a}`\n}",
    "const t = `\n}\nconst inside = 1;\nfunction no() {}\n${{ a: `}` }.a}\nlet x;\n`",
    "/*\nconst inside = 1;\nlet x\n*/",
    "/** It's documented. */\nexport class C {\nfield = 1;\nmethod() {}\n}",
    "// it's a `note` {",
    "const r = /[/'`{]\\//g;",
    "const q = (a + b) / 2 // it's half",
    "if (a) /'/.test(b);",
    "a++ / 2; b = c / 'd';",
    "const n = a! / b / 2;",
    "const m = !/\"/.test(a.return / 2);",
    "if (a)\nb();\nelse\nc();",
    "if (a) {}\nelse {}",
    "do {}\nwhile (a);",
    "try {}\ncatch {}\nfinally {}",
    "for (const a of b)\nc(a);",
    "@decorated({})\nexport class D {}",
    "import { e }\nfrom 'e'",
    "export default\nclass {}",
    "describe('it', () => {\nit('works')\n})",
    "const s = 'a \\' b \\\nconst c = 1';",
    "type T = { a: 'x' }\ninterface I {}",
    "const é = 'ü';",
    "const big = [{ text: 'a string to change' }] /* and a comment */;",
    "import * as all from 'all'",
    "const cast = [a] as const satisfies B[]",
    "for await (const a of b)\nwhile (a)\nc(a);",
    "if (a) b()\n// why\nelse c()",
];

fn document(text: &str) -> Document {
    Document::new("a.ts", text, Encoding::default())
}

fn programs() -> impl Strategy<Value = String> {
    let statement =
        (prop::sample::select(&STATEMENTS[..]), prop::sample::select(&["\n", "\n\n", "\r\n", " // end\n"][..]));
    prop::collection::vec(statement, 0..8).prop_map(|all| all.iter().flat_map(|(code, gap)| [*code, *gap]).collect())
}

fn with_splices() -> impl Strategy<Value = (String, Vec<Splice>)> {
    let texts = ["", "x", "\n", ";\nlet y = 1\n", "'", "`", "/*", "*/", "{", "}", "(", "/", "\\"];
    let cuts =
        prop::collection::vec((any::<prop::sample::Index>(), 0..12usize, prop::sample::select(texts.to_vec())), 1..3);
    (programs(), cuts).prop_map(|(code, cuts)| {
        let splice = |(at, length, text): (prop::sample::Index, usize, &str)| {
            let start = at.index(code.len() + 1);
            Splice::replace(
                code.floor_char_boundary(start)..code.floor_char_boundary(start + length.saturating_sub(6)),
                text,
            )
        };
        let splices = cuts.into_iter().map(splice).collect();
        (code, splices)
    })
}

/// Where each top-level statement starts, and what it is made of.
fn statements<'a>(roots: impl IntoIterator<Item = Node<'a>>) -> Vec<(usize, String)> {
    roots
        .into_iter()
        .flat_map(elements)
        .map(|node| (node.start_byte(), node.to_sexp().replace(" (comment)", "")))
        .collect()
}

fn is_sound(document: &Document) -> bool {
    errors(document.root().unwrap()).is_empty()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_parts_hold_the_statements_of_the_whole(code in programs()) {
        let document = document(&code);
        prop_assert!(is_sound(&document));
        prop_assert_eq!(statements(document.roots(|_| true)), statements(document.root()));
    }

    #[test]
    fn an_edit_that_is_accepted_leaves_the_whole_file_sound((code, splices) in with_splices(), is_parsed: bool) {
        let before = document(&code);
        before.roots(|_| is_parsed).for_each(drop);
        if let Ok(edited) = rewrite::checked(&before, splices) {
            let afresh = document(&edited.document.text);
            prop_assert!(is_sound(&afresh), "{}", afresh.text);
            prop_assert!(edited.document.roots(|_| true).all(|root| !root.has_error()));
        }
    }

    #[test]
    fn trees_follow_their_text_through_an_edit(code in programs(), chosen: prop::sample::Index) {
        let before = document(&(code + "last()\n"));
        let starts = statements(before.roots(|_| true));
        let edited = rewrite::checked(&before, vec![Splice::insert(chosen.get(&starts).0, "added(1);\n")]).unwrap().document;
        prop_assert_eq!(statements(edited.roots(|_| true)), statements(document(&edited.text).root()));
    }

    #[test]
    fn splices_in_any_order_equal_replacing_from_the_end((code, splices) in with_splices()) {
        let mut from_the_end = splices.clone();
        from_the_end.sort_by_key(|splice| (splice.range.start, splice.range.end));
        let overlap = from_the_end.windows(2).any(|pair| pair[1].range.start < pair[0].range.end);
        let spliced = splice::apply(&code, splices).map(|(text, _)| text);
        prop_assert_eq!(matches!(spliced, Err(Overlap(_))), overlap);
        if !overlap {
            let mut expected = code;
            from_the_end.iter().rev().for_each(|splice| expected.replace_range(splice.range.clone(), &splice.text));
            prop_assert_eq!(spliced, Ok(expected));
        }
    }

    #[test]
    fn removing_elements_leaves_exactly_the_others(
        list in prop::collection::vec((prop::sample::select(&["keep", "drop"][..]), prop::sample::select(&["", " ", "\n  ", " /* c */ ", " // c\n"][..])), 1..5),
        trailing in prop::sample::select(&["", ",", ",\n"][..]),
    ) {
        let items: Vec<_> = list.iter().map(|(name, gap)| format!("{gap}{name}{gap}")).collect();
        let document = document(&format!("[{}{trailing}]", items.join(",")));
        let source = "((identifier) @site (#eq? @site \"drop\"))".into();
        let hits = Site::exact(SiteFile { name: String::new(), path: String::new(), source }).find(&document).unwrap();
        let removed: Vec<Range<usize>> = hits.iter().map(|hit| hit.site()).collect();
        let place = |hit| Place { document: &document, style: Style::of(&document), hit, range: hit.site(), removed: &removed };
        let splices = hits.iter().flat_map(|hit| place(hit).splice(Operation::Remove, "").unwrap());
        let text = rewrite::checked(&document, splices.collect()).unwrap().document.text;
        let bare = text.replace("/* c */", "").replace("// c", "").replace([' ', '\n'], "").replace("p,]", "p]");
        let kept: Vec<_> = list.iter().map(|(name, _)| *name).filter(|name| *name == "keep").collect();
        prop_assert_eq!(bare, format!("[{}]", kept.join(",")));
    }

    #[test]
    fn sections_settle_alike_at_once_and_a_name_at_a_time(text in sectioned(), values: [bool; 3], order in Just(["a", "b", "c"]).prop_shuffle()) {
        let value = |name: &str| values[usize::from(name.as_bytes()[0] - b'a')];
        let at_once = sections::settled(&text, &|name| Some(value(name)));
        let in_turn = order.iter().fold(text, |text, next| sections::settled(&text, &|name| (name == *next).then(|| value(name))));
        prop_assert!(!at_once.contains('#'));
        prop_assert_eq!(in_turn, at_once);
    }
}

fn sectioned() -> impl Strategy<Value = String> {
    "[x-z]\n".prop_recursive(3, 16, 2, |inner| {
        ("!?[a-c]( !?[a-c])?", inner.clone(), prop::option::of(inner)).prop_map(|(test, then, other)| {
            let other = other.map(|other| format!("<!--# else -->\n{other}")).unwrap_or_default();
            format!("w\n  //# if {test}\n{then}{other}//# end\n")
        })
    })
}

#[test]
fn a_section_is_kept_when_all_its_terms_hold() {
    let text = "//# if a !b\nboth\n//# else\nnot\n//# end\nalways\n";
    assert_eq!(sections::settled(text, &|name| Some(name == "a")), "both\nalways\n");
    assert_eq!(sections::settled(text, &|_| Some(true)), "not\nalways\n");
}

#[test]
fn a_text_with_no_final_line_end_gains_none() {
    for (is_in, expected) in [(true, "always\nsometimes"), (false, "always")] {
        assert_eq!(sections::settled("always\n//# if a\nsometimes\n//# end", &|_| Some(is_in)), expected);
    }
}

#[test]
fn ordinary_code_is_cut_at_each_statement() {
    let code = [26, 1, 2, 5, 7, 8, 21, 0].map(|index| STATEMENTS[index]).join("\n");
    assert_eq!(document(&code).roots(|_| true).count(), 7);
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn the_parts_of_every_bundle_of_dsh_hold_the_statements_of_the_whole() {
    let scope = std::env::var("DSH_BUILDS").unwrap() + "/pypi-0.2.1rc2/node_modules/@deepseek-ai";
    let bundles = std::fs::read_dir(scope)
        .unwrap()
        .flat_map(|package| std::fs::read_to_string(package.unwrap().path().join("lib/index.js")));
    let sound: Vec<_> =
        bundles.filter(|text| text.len() < 200_000).map(|text| document(&text)).filter(is_sound).collect();
    assert!(sound.len() > 100);
    for bundle in sound {
        assert!(statements(bundle.roots(|_| true)) == statements(bundle.root()), "{:.200}", bundle.text);
    }
}
