//! Finding places in a file: by syntax, by text or by regular expression.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use memchr::memmem;
use regex::Regex;
use serde::Serialize;

use super::{Document, Error, Expression, SITE, Site, line_number, tokens};

/// In a `text` pattern, stands for as little text as possible.
pub const GAP: char = '…';
/// How much of a line is shown on either side of a place. A minified file is one line.
const EXCERPT_REACH: usize = 400;

pub enum Pattern {
    Site(Arc<Site>),
    Text(String),
    Regex(Expression),
    /// A token of code, so never a part of a comment.
    Word(String),
    /// The file itself, for an edit that only imports or exports.
    File,
}

impl Pattern {
    pub fn find(&self, document: &Document) -> Result<Vec<Hit>, Error> {
        let text = &document.text;
        Ok(match self {
            Self::Site(site) => site.find(document)?,
            Self::Text(pattern) => find_text(text, pattern).map(|range| Hit::textual([(SITE, range)])).collect(),
            Self::Regex(expression) => {
                // A clone takes its search caches with it, which for all the companions come to megabytes.
                let regex = expression.regex().clone();
                regex.captures_iter(text).map(|found| regex_hit(&regex, &found)).collect()
            }
            Self::Word(word) => {
                tokens(document, 0..text.len(), word).map(|range| Hit::syntactic([(SITE, range)])).collect()
            }
            Self::File => vec![Hit::textual([(SITE, 0..0)])],
        })
    }

    /// The names that a match may capture.
    pub fn captures(&self) -> Vec<&str> {
        match self {
            Self::Site(site) => site.captures().collect(),
            Self::Regex(expression) => expression.captures().chain([SITE]).collect(),
            Self::Text(_) | Self::Word(_) | Self::File => vec![SITE],
        }
    }

    /// The lines to show someone who wonders why nothing matched.
    pub fn near_misses<'a>(&'a self, document: &'a Document) -> impl Iterator<Item = Excerpt> + 'a {
        let clue = match self {
            Self::Site(site) => site.anchor.as_deref(),
            Self::Text(pattern) => pattern.split([GAP, '\n']).next(),
            _ => None,
        };
        let occurrences = clue.into_iter().flat_map(|clue| find_text(&document.text, clue));
        let in_code = occurrences.filter(|range| document.node_at(range).is_none_or(|node| !node.is_extra()));
        in_code.map(|range| Excerpt::new(document, range))
    }
}

impl std::fmt::Display for Pattern {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Site(site) => {
                write!(out, "the site `{}` ({})", site.name(), site.description().trim_end_matches('.'))
            }
            Self::Text(text) | Self::Word(text) => write!(out, "the text {text:?}"),
            Self::Regex(expression) => write!(out, "the pattern /{}/", expression.source),
            Self::File => write!(out, "the file"),
        }
    }
}

fn find_text<'a>(text: &'a str, pattern: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    let mut from = 0;
    std::iter::from_fn(move || {
        let mut start = None;
        for piece in pattern.split(GAP) {
            let at = from + memmem::find(&text.as_bytes()[from..], piece.as_bytes())?;
            start.get_or_insert(at);
            from = at + piece.len();
        }
        Some(start?..from).filter(|range| !range.is_empty())
    })
}

fn regex_hit(regex: &Regex, found: &regex::Captures) -> Hit {
    let named = regex.capture_names().flatten().filter_map(|name| Some((name, found.name(name)?.range())));
    Hit::textual([(SITE, found.get_match().range())].into_iter().chain(named))
}

/// One match: byte ranges by capture name.
pub struct Hit {
    captures: BTreeMap<String, Range<usize>>,
    /// Whether the ranges are nodes. Operations then work on statements and lists, not on lines.
    pub is_syntactic: bool,
}

impl Hit {
    fn textual<'a>(captures: impl IntoIterator<Item = (&'a str, Range<usize>)>) -> Self {
        let mut by_name = BTreeMap::new();
        for (name, range) in captures {
            by_name.insert(name.to_string(), range);
        }
        Self { captures: by_name, is_syntactic: false }
    }

    pub(super) fn syntactic<'a>(captures: impl IntoIterator<Item = (&'a str, Range<usize>)>) -> Self {
        Self { is_syntactic: true, ..Self::textual(captures) }
    }

    pub fn capture(&self, name: &str) -> Option<Range<usize>> {
        self.captures.get(name).cloned()
    }

    pub fn site(&self) -> Range<usize> {
        self.captures[SITE].clone()
    }
}

/// The names in a template's `@{name}` placeholders.
pub fn placeholders(template: &str) -> impl Iterator<Item = &str> {
    let names = template.split("@{").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    names.filter(|name| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c)))
}

/// A place in a file, with its source line.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Excerpt {
    pub file: String,
    pub line: usize,
    pub source: String,
    /// The part of `source` that is meant.
    #[serde(skip)]
    pub span: Range<usize>,
}

impl Excerpt {
    pub fn new(document: &Document, range: Range<usize>) -> Self {
        let line = document.line_at(range.start);
        let near = |offset: usize| document.text.floor_char_boundary(offset.clamp(line.start, line.end));
        let line = near(range.start.saturating_sub(EXCERPT_REACH))..near(range.start + EXCERPT_REACH);
        let within = |offset: usize| offset.min(line.end) - line.start;
        Self {
            file: document.path.clone(),
            line: line_number(&document.text, range.start),
            span: within(range.start)..within(range.end),
            source: document.text[line].into(),
        }
    }
}
