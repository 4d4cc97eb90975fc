//! Seeded properties of the text engine, each against parsing the whole file afresh.

use std::collections::BTreeSet;
use std::ops::Range;

use dsh_corepatch::syntax::operation::{Operation, Place};
use dsh_corepatch::syntax::splice::{self, Overlap, Splice};
use dsh_corepatch::syntax::style::Style;
use dsh_corepatch::syntax::{
    Document, Encoding, Site, SiteFile, elements, errors, fitted, parse_like, rewrite, sections,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tree_sitter::Node;

/// Among them, each way that a line can look like the start of a statement and not be one.
const STATEMENTS: [&str; 38] = [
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
    "var M = class extends N {\n\ta = 1;\n\t/** b */\n\tb(c) {\n\t\treturn `\n}\nd() {`;\n\t}\n\t#e() {} // e\n\tstatic {}\n};",
    "export class O<T> {\n  @marked()\n  a = [1]\n  get b(): 'x' {\n    return 'x'\n  }\n\n  c(): void\n  c(d?: T) {}\n}",
    "class Empty {\n}",
    "class P {\na() {}\n} function p() {\nb();\nc();\n}",
    "var Q = class {\na() {}\nb() {}\n}.name",
    "class R extends mixed({\na: 1\n}) {\nb() {}\nc() {}\n}",
    "class S {\na() {}\nb() {}\n} // }",
    "if (a.class) {\nb();\nc();\n}",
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
    let texts =
        ["", "x", "\n", ";\nlet y = 1\n", "'", "`", "/*", "*/", "{", "}", "(", "/", "\\", "} function f() {", "{ //"];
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

/// Where each node of the code starts, how deep it lies and what it is.
fn nodes<'a>(roots: impl IntoIterator<Item = Node<'a>>) -> BTreeSet<(usize, usize, &'a str)> {
    let (mut all, mut level) = (BTreeSet::new(), Vec::from_iter(roots));
    for depth in 0.. {
        level = level.into_iter().flat_map(elements).collect();
        if level.is_empty() {
            break;
        }
        all.extend(level.iter().map(|node| (node.start_byte(), depth, node.kind())));
    }
    all
}

fn is_sound(document: &Document) -> bool {
    errors(document.root().unwrap()).is_empty()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_parts_hold_the_nodes_of_the_whole(code in programs()) {
        let document = document(&code);
        prop_assert!(is_sound(&document));
        prop_assert_eq!(nodes(document.roots(|_| true)), nodes(document.root()));
    }

    #[test]
    fn an_edit_that_is_accepted_leaves_the_whole_file_sound((code, splices) in with_splices(), is_parsed: bool) {
        let before = document(&code);
        before.roots(|_| is_parsed).for_each(drop);
        if let Ok(edited) = rewrite::checked(&before, splices) {
            let afresh = document(&edited.text);
            prop_assert!(is_sound(&afresh), "{}", afresh.text);
            prop_assert!(edited.roots(|_| true).all(|root| !root.has_error()));
        }
    }

    #[test]
    fn trees_follow_their_text_through_an_edit(code in programs(), chosen: [prop::sample::Index; 3]) {
        let before = document(&(code + "last()\n"));
        let mut places = vec![];
        for root in before.roots(|_| true) {
            let mut pending = vec![root];
            while let Some(node) = pending.pop() {
                let added = match node.kind() { "program" => "added(1);\n", "class_body" => "added() {}\n", _ => "" };
                places.extend(elements(node).iter().filter(|_| !added.is_empty()).map(|child| (child.start_byte(), added)));
                pending.extend(elements(node));
            }
        }
        let splices = chosen.map(|index| *index.get(&places)).map(|(at, text)| Splice::insert(at, text));
        let edited = rewrite::checked(&before, splices.into()).unwrap();
        let afresh = document(&edited.text);
        prop_assert_eq!(nodes(edited.roots(|_| true)), nodes(afresh.root()), "{}", afresh.text);
    }

    #[test]
    fn fitting_once_after_many_edits_changes_what_they_wrote_and_nothing_else(rounds: [[prop::sample::Index; 2]; 3]) {
        let stock = document("a(\"first\");\nb('stock')\nc('stock')\nd('stock')\n");
        let edited = rounds.iter().fold(stock.copied_to("a.ts"), |document, [first, second]| {
            let starts = Vec::from_iter(document.text.match_indices('\n').map(|(at, _)| at + 1));
            let start = *first.get(&starts);
            // One line is added, and another may be replaced, whoever wrote it.
            let end = *second.get(&starts[..]).max(&start).min(starts.iter().find(|at| **at > start).unwrap_or(&start));
            rewrite::checked(&document, vec![Splice::replace(start..end, "e('new' as E)\n")]).unwrap()
        });
        let expected = edited.text.replace("e('new' as E)", "e(\"new\");");
        prop_assert_eq!(&*fitted(&edited, Style::of(&stock), true).unwrap(), &expected);
    }

    #[test]
    fn a_fixture_parsed_like_another_has_its_own_nodes(model in fixtures(), text in fixtures()) {
        let [model, borrower, afresh] = [&model, &text, &text].map(|text| Document::new("a.json", text, Encoding::default()));
        model.root();
        parse_like(&borrower, &model);
        prop_assert_eq!(nodes(borrower.root()), nodes(afresh.root()));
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
        let place = |hit| Place { document: &document, hit, range: hit.site(), removed: &removed };
        let splices = hits.iter().flat_map(|hit| place(hit).splice(Operation::Remove, "").unwrap());
        let text = rewrite::checked(&document, splices.collect()).unwrap().text;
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

fn fixtures() -> impl Strategy<Value = String> {
    let values = [
        "1",
        "12",
        "\"é\"",
        "\"è\"",
        "\"a, 1\"",
        "[]",
        "[1, [2]]",
        "{\n\"a\": 1\n    }",
        "{\n\"a\": {\n    }\n    }",
        "true",
    ];
    prop::collection::vec(prop::sample::select(values.to_vec()), 0..6)
        .prop_map(|all| format!("[\n{}\n]\n", all.join(",\n")))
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
    let code = [26, 1, 2, 7, 8, 21, 0].map(|index| STATEMENTS[index]).join("\n");
    assert_eq!(document(&code).roots(|_| true).count(), 6);
}

#[test]
fn a_word_is_found_after_an_escape_and_beside_a_comment() {
    let source = "; anchor: word\n((expression_statement) @site (#mentions? @site \"word\"))".to_string();
    let site = Site::proven(SiteFile { name: String::new(), path: String::new(), source });
    for (code, count) in [
        ("f('\\nword')", 1),
        ("f(`word${a}`)", 1),
        ("f(/**/word/**/)", 1),
        ("f('//', word)", 1),
        ("f(words) // word", 0),
    ] {
        assert_eq!(site.find(&document(code)).unwrap().len(), count, "{code}");
    }
}

#[test]
fn a_class_is_cut_after_its_head_and_at_each_member() {
    assert_eq!(document(STATEMENTS[30]).roots(|_| true).count(), 5);
}

#[test]
fn an_edit_to_one_member_cannot_turn_the_others_into_something_else() {
    let before = document("class A {\na() {}\nb() {}\nc() {}\n}\n");
    for (marker, text) in [("b()", "} function f() {\n//"), ("class", "{ //"), ("A {", "_ {} try {} catch { //")] {
        let splice = Splice::insert(before.text.find(marker).unwrap(), text);
        let is_accepted = rewrite::checked(&before, vec![splice.clone()]).is_ok();
        assert_eq!(is_accepted, is_sound(&document(&splice::apply(&before.text, vec![splice]).unwrap().0)), "{text}");
    }
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn the_parts_of_every_bundle_of_dsh_hold_the_nodes_of_the_whole() {
    let scope = std::env::var("DSH_BUILDS").unwrap() + "/pypi-0.2.1rc2/node_modules/@deepseek-ai";
    let bundles = std::fs::read_dir(scope)
        .unwrap()
        .flat_map(|package| std::fs::read_to_string(package.unwrap().path().join("lib/index.js")));
    let sound: Vec<_> =
        bundles.filter(|text| text.len() < 200_000).map(|text| document(&text)).filter(is_sound).collect();
    assert!(sound.len() > 100);
    for bundle in sound {
        assert!(nodes(bundle.roots(|_| true)) == nodes(bundle.root()), "{:.200}", bundle.text);
    }
}
