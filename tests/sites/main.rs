//! Every query against its own cases. In `<site>.txt`, `«…»` marks each place that must match.

use std::fs;
use std::ops::Range;

use dsh_corepatch::recipe::Cookbook;
use dsh_corepatch::syntax::{Document, Encoding, Site, SiteFile, errors};
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

struct Case {
    title: String,
    marked: String,
}

fn book() -> Cookbook {
    Cookbook::load(&[""; 0]).unwrap()
}

fn exact(site: &Site) -> Site {
    let path = format!("{}/queries/{}.scm", env!("CARGO_MANIFEST_DIR"), site.name);
    Site::exact(SiteFile { name: site.name.clone(), source: fs::read_to_string(&path).unwrap(), path })
}

fn cases(site: &Site) -> Vec<Case> {
    let text = fs::read_to_string(format!("{}/tests/sites/{}.txt", env!("CARGO_MANIFEST_DIR"), site.name))
        .expect("every query has cases");
    let case =
        |chunk: &str| chunk.split_once('\n').map(|(title, marked)| Case { title: title.into(), marked: marked.into() });
    format!("\n{text}").split("\n=== ").filter_map(case).collect()
}

fn document(site: &Site, text: String) -> Document {
    Document::new(if site.name.starts_with("pinned") { "case.json" } else { "case.ts" }, text, Encoding::default())
}

fn found(site: &Site, document: &Document) -> Vec<Range<usize>> {
    site.find(document).unwrap().iter().map(|hit| hit.site()).collect()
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
    book.sites().iter().for_each(|site| exact(site).check().unwrap());
    assert!(!book.companions().is_empty());
}

#[test]
fn each_query_matches_exactly_the_marked_places() {
    let book = book();
    for site in book.sites().iter() {
        let cases = cases(site);
        for verb in ["matches", "ignores"] {
            assert!(cases.iter().any(|case| case.title.starts_with(verb)), "{} has no case that it {verb}", site.name);
        }
        for Case { title, marked } in cases {
            let document = document(site, marked.replace(['«', '»'], ""));
            assert!(errors(document.root().unwrap()).is_empty(), "{}: {title}", site.name);
            let mut text = document.text.clone();
            for range in found(site, &document).into_iter().rev() {
                text.insert(range.end, '»');
                text.insert(range.start, '«');
            }
            assert_eq!(text, marked, "{}: {title}", site.name);
            assert_eq!(marked.contains('«'), title.starts_with("matches"), "{}: {title}", site.name);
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
    let config = ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    let book = book();
    for site in book.sites().iter() {
        for Case { title, marked } in cases(site) {
            let clean = document(site, marked.replace(['«', '»'], ""));
            let (gaps, expected) = (gaps(&clean), found(site, &clean));
            let fillers = prop::collection::vec(prop::sample::select(noise.to_vec()), gaps.len());
            let outcome = TestRunner::new(config.clone()).run(&fillers, |fillers| {
                let mut text = clean.text.clone();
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
            outcome.unwrap_or_else(|error| panic!("{}: {title}: {error}", site.name));
        }
    }
}
