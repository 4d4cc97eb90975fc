//! Every query against its own cases. In `<site>.txt`, `«…»` marks each place that must match.

use std::fs;
use std::ops::Range;

use dsh_corepatch::recipe::Cookbook;
use dsh_corepatch::syntax::{Document, Encoding, Pattern, Site, SiteFile, errors};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{RngSeed, TestRunner};

struct Case {
    title: String,
    marked: String,
}

fn book() -> Cookbook {
    Cookbook::load(&[""; 0]).unwrap()
}

fn exact(site: &Site) -> Site {
    let path = format!("{}/queries/{}.scm", env!("CARGO_MANIFEST_DIR"), site.name());
    Site::exact(SiteFile { name: site.name().into(), source: fs::read_to_string(&path).unwrap(), path })
}

fn runner(cases: u32) -> TestRunner {
    TestRunner::new(ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })
}

fn cases(site: &Site) -> Vec<Case> {
    let text = fs::read_to_string(format!("{}/tests/sites/{}.txt", env!("CARGO_MANIFEST_DIR"), site.name()))
        .expect("every query has cases");
    let case =
        |chunk: &str| chunk.split_once('\n').map(|(title, marked)| Case { title: title.into(), marked: marked.into() });
    format!("\n{text}").split("\n=== ").filter_map(case).collect()
}

fn document(site: &Site, text: String) -> Document {
    Document::new(if site.name().starts_with("pinned") { "case.json" } else { "case.ts" }, text, Encoding::default())
}

fn found(site: &Site, document: &Document) -> Vec<Range<usize>> {
    site.find(document).unwrap().iter().map(|hit| hit.site()).collect()
}

fn captured(site: &Site, document: &Document) -> Vec<Vec<Option<Range<usize>>>> {
    site.find(document).unwrap().iter().map(|hit| site.captures().map(|name| hit.capture(name)).collect()).collect()
}

/// The places after a token where any whitespace or comment may go without changing the program.
fn gaps(document: &Document) -> Vec<usize> {
    let mut gaps = vec![];
    let mut pending = Vec::from_iter(document.root());
    while let Some(node) = pending.pop() {
        gaps.extend(
            matches!(node.kind(), "(" | "[" | "{" | "," | ":" | "=" | "=>" | "??" | "===" | "+" | ".")
                .then(|| node.end_byte()),
        );
        pending.extend(node.children(&mut node.walk()));
    }
    gaps.sort();
    gaps
}

#[test]
fn the_built_in_recipes_pass_their_own_lint() {
    let book = book();
    book.sites().for_each(|site| exact(site).check().unwrap());
    let edits = book.edits().chain(book.companions().iter().flat_map(|companion| &companion.edits));
    let expressions = Vec::from_iter(edits.filter_map(|edit| match &edit.search()?.pattern {
        Pattern::Regex(expression) => Some(expression),
        _ => None,
    }));
    assert!(!expressions.is_empty());
    for expression in expressions {
        assert!(
            expression.check().unwrap().capture_names().flatten().eq(expression.captures()),
            "{}",
            expression.source
        );
    }
}

#[test]
fn each_query_matches_exactly_the_marked_places() {
    let book = book();
    for site in book.sites() {
        let cases = cases(site);
        for verb in ["matches", "ignores"] {
            assert!(
                cases.iter().any(|case| case.title.starts_with(verb)),
                "{} has no case that it {verb}",
                site.name()
            );
        }
        for Case { title, marked } in cases {
            let document = document(site, marked.replace(['«', '»'], ""));
            assert!(errors(document.root().unwrap()).is_empty(), "{}: {title}", site.name());
            let mut text = document.text.to_string();
            for range in found(site, &document).into_iter().rev() {
                text.insert(range.end, '»');
                text.insert(range.start, '«');
            }
            assert_eq!(text, marked, "{}: {title}", site.name());
            assert_eq!(marked.contains('«'), title.starts_with("matches"), "{}: {title}", site.name());
        }
    }
}

#[test]
fn layout_and_comments_never_change_what_matches() {
    let noise = [
        "",
        " ",
        "\n\t\t",
        "\r\n",
        "/* throw new Error('rejected') */",
        "// WIDER_MODES exec escalationModes sandbox_permissions async\n",
    ];
    let book = book();
    for site in book.sites() {
        for Case { title, marked } in cases(site) {
            let clean = document(site, marked.replace(['«', '»'], ""));
            let (gaps, expected) = (gaps(&clean), found(site, &clean));
            let fillers = prop::collection::vec(prop::sample::select(noise.to_vec()), gaps.len());
            let outcome = runner(24).run(&fillers, |fillers| {
                let mut text = clean.text.to_string();
                gaps.iter().zip(&fillers).rev().for_each(|(at, filler)| text.insert_str(*at, filler));
                let moved = |start: usize| {
                    start
                        + gaps
                            .iter()
                            .zip(&fillers)
                            .filter(|(at, _)| **at <= start)
                            .map(|(_, filler)| filler.len())
                            .sum::<usize>()
                };
                let starts: Vec<_> = found(site, &document(site, text)).iter().map(|range| range.start).collect();
                prop_assert_eq!(starts, Vec::from_iter(expected.iter().map(|range| moved(range.start))));
                Ok(())
            });
            outcome.unwrap_or_else(|error| panic!("{}: {title}: {error}", site.name()));
        }
    }
}

/// Each token's range, so that a case can be changed into code that nearly matches.
fn tokens(document: &Document) -> Vec<Range<usize>> {
    let (mut tokens, mut pending) = (vec![], Vec::from_iter(document.root()));
    while let Some(node) = pending.pop() {
        tokens.extend((node.child_count() == 0).then(|| node.byte_range()));
        pending.extend(node.children(&mut node.walk()));
    }
    tokens
}

/// Built-in queries are matched directly, from their anchors and on parts of a file. None of that may show.
#[test]
fn each_query_finds_exactly_what_its_exact_form_finds_in_the_whole_file() {
    let book = book();
    for site in book.sites() {
        let (exact, cases) = (exact(site), cases(site));
        let texts: Vec<_> = cases.iter().map(|case| case.marked.replace(['«', '»'], "")).collect();
        let picks = prop::collection::vec(
            prop::sample::select(texts),
            1..=if site.name().starts_with("pinned") { 1 } else { 3 },
        );
        let changes = prop::collection::vec(any::<(Index, Index, Index)>(), 0..3);
        let outcome = runner(150).run(&(picks, changes), |(picks, changes)| {
            let mut text = picks.join("\n");
            for (place, other, how) in changes {
                let tokens = tokens(&document(site, text.clone()));
                let (at, other) = (place.get(&tokens).clone(), &text[other.get(&tokens).clone()]);
                let own = &text[at.clone()];
                let forms = [
                    other.into(),
                    format!("{own}, {other}"),
                    format!("({own})"),
                    format!("/* {other} */ {own}"),
                    format!("{own}.{other}"),
                ];
                text.replace_range(at, how.get::<String>(&forms));
            }
            let document = document(site, text);
            // A site in code that does not parse is refused, whatever matched there.
            if errors(document.root().unwrap()).is_empty() {
                prop_assert_eq!(captured(site, &document), captured(&exact, &document), "{}", document.text);
            }
            Ok(())
        });
        outcome.unwrap_or_else(|error| panic!("{}: {error}", site.name()));
    }
}

#[test]
#[ignore = "needs the builds that .ci/run installs"]
fn each_query_finds_exactly_what_its_exact_form_finds_in_the_bundles_of_dsh() {
    let (book, builds) = (book(), std::env::var("DSH_BUILDS").unwrap());
    let scopes = ["npm-0.1.0-rc.8/lib/node_modules/@deepseek-ai/dsh", "pypi-0.1.2a3", "pypi-0.2.1rc2"];
    let bundles = scopes.iter().flat_map(|scope| {
        let path = move |name| format!("{scope}/node_modules/@deepseek-ai/dsh-{name}/lib/index.js");
        book.packages().into_iter().map(path)
    });
    let read = |path: String| Some(Document::decode(&path, fs::read(format!("{builds}/{path}")).ok()?).unwrap());
    let (bundles, mut matches) = (Vec::from_iter(bundles.filter_map(read)), 0);
    for site in book.sites() {
        let exact = exact(site);
        for bundle in &bundles {
            let found = captured(site, bundle);
            assert_eq!(found, captured(&exact, bundle), "{} in {}", site.name(), bundle.path);
            matches += found.len();
        }
    }
    assert!(matches > 200, "{matches}");
}
