//! Named tree-sitter queries, and running them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use memchr::memmem;
use tree_sitter::{CaptureQuantifier, Query, QueryCursor, QueryError, QueryErrorKind, QueryMatch, StreamingIterator};

use super::predicate::Predicate;
use super::{Document, Grammar, Hit, line_number};
use crate::error::Error;
use crate::recipe::manifest::SITE;

/// One `.scm` file.
pub struct Site {
    pub name: String,
    file: String,
    source: String,
    /// Text that every match contains. Files without it are never parsed.
    pub anchor: Option<String>,
    grammar: Grammar,
}

impl Site {
    pub fn new(name: &str, file: String, source: &str) -> Self {
        let setting = |key: &str| source.lines().find_map(|line| line.strip_prefix(key)).map(str::trim);
        let grammar =
            setting("; grammar:").and_then(|name| Grammar::of(&format!(".{name}"))).unwrap_or(Grammar::TypeScript);
        Self {
            name: name.into(),
            file,
            source: format!("{source}\n"),
            anchor: setting("; anchor:").map(String::from),
            grammar,
        }
    }

    /// The file's opening comment.
    pub fn description(&self) -> &str {
        self.source.lines().next().and_then(|line| line.strip_prefix("; ")).unwrap_or(&self.name)
    }

    pub fn captures(&self) -> impl Iterator<Item = &str> {
        self.source
            .split('@')
            .skip(1)
            .filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c)).next())
    }

    pub fn could_match(&self, document: &Document) -> bool {
        let suits = if self.grammar == Grammar::TypeScript {
            document.is_code()
        } else {
            document.grammar() == Some(self.grammar)
        };
        suits
            && self
                .anchor
                .as_ref()
                .is_none_or(|anchor| memmem::find(document.text.as_bytes(), anchor.as_bytes()).is_some())
    }

    fn error(&self, offset: usize, problem: String) -> Error {
        Error::BadRecipe {
            file: self.file.clone(),
            line: line_number(&self.source, offset.min(self.source.len() - 1)),
            problem,
        }
    }
}

/// Several sites compiled as one query, since most of the cost is per query and not per pattern.
struct Batch {
    query: Query,
    /// By pattern index: the site's name and the pattern's predicates.
    patterns: Vec<(String, Vec<Predicate>)>,
}

impl Batch {
    fn compile(grammar: Grammar, sites: &[&Site]) -> Result<Self, Error> {
        let source: String = sites.iter().map(|site| site.source.as_str()).collect();
        let query = Query::new(&grammar.language(), &source).map_err(|error| {
            // A fault in a predicate comes with a row but no offset.
            let row_start = source.split_inclusive('\n').take(error.row).map(str::len).sum();
            let (site, offset) = site_at(sites, row_start);
            site.error(offset, describe(&error))
        })?;
        let patterns = (0..query.pattern_count()).map(|index| {
            let (site, offset) = site_at(sites, query.start_byte_for_pattern(index));
            Ok((site.name.clone(), predicates(&query, index).map_err(|problem| site.error(offset, problem))?))
        });
        Ok(Self { patterns: patterns.collect::<Result<_, Error>>()?, query })
    }

    fn hit(&self, found: &QueryMatch, site: &Site, document: &Document) -> Option<Hit> {
        let (name, predicates) = &self.patterns[found.pattern_index];
        // A wildcard matches comments too.
        let is_code = || found.captures().iter().all(|capture| !capture.node.is_extra());
        (*name == site.name && is_code() && predicates.iter().all(|predicate| predicate.holds(found, document))).then(
            || {
                let names = self.query.capture_names();
                Hit::syntactic(
                    found.captures().iter().map(|capture| (names[capture.index as usize], capture.node.byte_range())),
                )
            },
        )
    }
}

fn predicates(query: &Query, pattern: usize) -> Result<Vec<Predicate>, String> {
    let site = query.capture_index_for_name(SITE).map(|index| query.capture_quantifiers(pattern)[index as usize]);
    if site != Some(CaptureQuantifier::One) {
        return Err("each pattern must capture one @site; is a predicate outside its pattern's parentheses?".into());
    }
    if !query.property_predicates(pattern).is_empty() {
        return Err("#is? and #is-not? have no meaning here".into());
    }
    query.general_predicates(pattern).iter().map(Predicate::parse).collect()
}

fn site_at<'a>(sites: &[&'a Site], mut offset: usize) -> (&'a Site, usize) {
    let (last, earlier) = sites.split_last().expect("an offset lies in some site");
    for site in earlier {
        if offset < site.source.len() {
            return (site, offset);
        }
        offset -= site.source.len();
    }
    (last, offset)
}

fn describe(error: &QueryError) -> String {
    match error.kind {
        QueryErrorKind::NodeType => format!("the grammar has no node {}", error.message),
        QueryErrorKind::Field => format!("the grammar has no field {}", error.message),
        QueryErrorKind::Capture => format!("there is no capture {}", error.message),
        QueryErrorKind::Structure => "no syntax tree can have this structure".into(),
        QueryErrorKind::Syntax => "invalid query syntax".into(),
        QueryErrorKind::Predicate | QueryErrorKind::Language => error.message.clone(),
    }
}

/// Runs sites, compiling each at most once per grammar.
#[derive(Default)]
pub struct Matcher {
    compiled: Mutex<HashMap<(Grammar, String), Arc<Batch>>>,
}

impl Matcher {
    /// Compiles each site alone, so that a fault cannot spill into the next file.
    pub fn check<'a>(sites: impl IntoIterator<Item = &'a Site>) -> Result<(), Error> {
        use rayon::prelude::*;
        let check = |site: &&Site| match Batch::compile(site.grammar, &[site]) {
            Ok(batch) => batch.patterns.is_empty().then(|| site.error(0, "the query has no pattern".into())),
            Err(error) => Some(error),
        };
        Vec::from_iter(sites).par_iter().find_map_first(check).map_or(Ok(()), Err)
    }

    /// Compiles `sites` together, ahead of their use.
    pub fn prepare(&self, sites: &[&Site]) {
        for grammar in [Grammar::TypeScript, Grammar::Json] {
            let suited: Vec<_> = sites.iter().copied().filter(|site| site.grammar == grammar).collect();
            if !suited.is_empty() {
                // A fault is reported by `find`, which compiles the site again.
                let _ = self.compile(grammar, &suited);
            }
        }
    }

    pub fn is_prepared(&self, site: &Site) -> bool {
        self.compiled.lock().unwrap().contains_key(&(site.grammar, site.name.clone()))
    }

    fn compile(&self, grammar: Grammar, sites: &[&Site]) -> Result<Arc<Batch>, Error> {
        let batch = Arc::new(Batch::compile(grammar, sites)?);
        self.compiled.lock().unwrap().extend(sites.iter().map(|site| ((grammar, site.name.clone()), batch.clone())));
        Ok(batch)
    }

    pub fn find(&self, site: &Site, document: &Document) -> Result<Vec<Hit>, Error> {
        let (true, Some(grammar)) = (site.could_match(document), document.grammar()) else { return Ok(vec![]) };
        let root = document.root().expect("a document with a grammar has a tree");
        let compiled = self.compiled.lock().unwrap().get(&(grammar, site.name.clone())).cloned();
        let batch = compiled.map_or_else(|| self.compile(grammar, &[site]), Ok)?;
        let text = document.text.as_bytes();
        let windows: Vec<_> = match &site.anchor {
            Some(anchor) => memmem::find_iter(text, anchor).map(|at| at..at + anchor.len()).collect(),
            None => vec![root.byte_range()],
        };
        let mut hits = vec![];
        let mut cursor = QueryCursor::new();
        for window in
            windows.into_iter().filter(|window| !document.node_at(window).is_some_and(|node| node.kind() == "comment"))
        {
            let mut matches = cursor.set_byte_range(window).matches(&batch.query, root, text);
            while let Some(found) = matches.next() {
                hits.extend(batch.hit(found, site, document));
            }
        }
        hits.sort_by_key(|hit| (hit.site().start, hit.site().end));
        hits.dedup_by_key(|hit| hit.site());
        Ok(hits)
    }
}
