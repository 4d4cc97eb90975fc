//! Named tree-sitter queries, and running them.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Mutex};

use memchr::memmem;
use rayon::prelude::*;
use tree_sitter::{
    CaptureQuantifier, Node, Query, QueryCursor, QueryError, QueryErrorKind, QueryMatch, StreamingIterator,
};

use super::Error;
use super::SITE;
use super::predicate::Predicate;
use super::relax::{self, Relaxed};
use super::{Document, Grammar, Hit, line_number, lineage};

/// One `.scm` file.
pub struct Site {
    pub name: String,
    file: String,
    source: String,
    /// Text that every match contains. Files without it are never parsed.
    pub anchor: Option<String>,
    grammar: Grammar,
    relaxed: Option<Relaxed>,
}

impl Site {
    pub fn new(name: &str, file: String, source: &str) -> Self {
        let setting = |key: &str| source.lines().find_map(|line| line.strip_prefix(key)).map(str::trim);
        let grammar =
            setting("; grammar:").and_then(|name| Grammar::of(&format!(".{name}"))).unwrap_or(Grammar::TypeScript);
        let anchor = setting("; anchor:").map(String::from);
        // Wildcards would match everywhere, so they need an anchor to say where to look.
        let relaxed = anchor.as_ref().and_then(|_| relax::relax(source));
        Self { name: name.into(), file, source: format!("{source}\n"), anchor, grammar, relaxed }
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

    /// Whether the file has all the text that some pattern asks for. If not, it need not be parsed.
    pub fn could_match(&self, document: &Document) -> bool {
        let has = |word: &String| memmem::find(document.text.as_bytes(), word.as_bytes()).is_some();
        let has_words = |relaxed: &Relaxed| {
            relaxed.words.iter().any(|pattern| pattern.iter().all(|choices| choices.iter().any(has)))
        };
        document.grammar().is_some_and(|grammar| self.suits(grammar))
            && self.anchor.iter().all(has)
            && self.relaxed.iter().all(has_words)
    }

    fn suits(&self, grammar: Grammar) -> bool {
        grammar == self.grammar || (grammar, self.grammar) == (Grammar::Tsx, Grammar::TypeScript)
    }

    fn batch_key(&self) -> Option<String> {
        self.anchor.is_none().then(|| self.name.clone())
    }

    /// The nodes at which a match could start, since every match holds the anchor.
    fn candidates<'a>(&self, anchor: &str, document: &'a Document) -> Vec<Node<'a>> {
        let occurrences = memmem::find_iter(document.text.as_bytes(), anchor)
            .filter_map(|at| document.node_at(&(at..at + anchor.len())));
        let holders = occurrences
            .filter(|node| !node.is_extra())
            .flat_map(|node| lineage(node, document).map(|(parent, _)| parent).chain([node]));
        let mut seen = HashSet::new();
        let can_start = |node: &Node| {
            self.relaxed.as_ref().is_none_or(|relaxed| relaxed.roots.iter().any(|kind| kind == node.kind()))
        };
        holders.filter(|node| can_start(node) && seen.insert(node.id())).collect()
    }

    fn runnable(&self) -> &str {
        self.relaxed.as_ref().map_or(&self.source, |relaxed| &relaxed.source)
    }

    fn error(&self, offset: usize, problem: String) -> Error {
        Error::BadQuery {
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
    fn compile(grammar: Grammar, sites: &[&Site], form: impl Fn(&Site) -> &str) -> Result<Self, Error> {
        let source: String = sites.iter().map(|site| form(site)).collect();
        let ends: Vec<_> =
            sites.iter().scan(0, |end, site| Some(*end + form(site).len()).inspect(|next| *end = *next)).collect();
        let site_at = |offset: usize| sites[ends.partition_point(|end| *end <= offset).min(sites.len() - 1)];
        let query = Query::new(&grammar.language(), &source).map_err(|error| {
            // A fault in a predicate comes with a row but no offset.
            let offset = source.split_inclusive('\n').take(error.row).map(str::len).sum();
            site_at(offset).error(offset, describe(&error))
        })?;
        let patterns = (0..query.pattern_count()).map(|index| {
            let offset = query.start_byte_for_pattern(index);
            let site = site_at(offset);
            Ok((site.name.clone(), predicates(&query, index).map_err(|problem| site.error(offset, problem))?))
        });
        Ok(Self { patterns: patterns.collect::<Result<_, Error>>()?, query })
    }

    fn hit(&self, found: &QueryMatch, site: &Site, document: &Document) -> Option<Hit> {
        let (name, predicates) = &self.patterns[found.pattern_index];
        let captures = || {
            found.captures().iter().map(|capture| (self.query.capture_names()[capture.index as usize], capture.node))
        };
        // A wildcard matches comments too.
        let is_as_written = || captures().all(|(name, node)| !node.is_extra() && relax::admits(name, node));
        let holds = *name == site.name
            && is_as_written()
            && predicates.iter().all(|predicate| predicate.holds(found, document));
        holds.then(|| Hit::syntactic(captures().map(|(name, node)| (name, node.byte_range()))))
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

/// Anchored sites share a batch. One without an anchor runs on whole files, so it gets its own, under its name.
type BatchKey = (Grammar, Option<String>);

/// Every site by name, compiled on first use.
#[derive(Default)]
pub struct Sites {
    by_name: BTreeMap<String, Site>,
    batches: Mutex<HashMap<BatchKey, Arc<Batch>>>,
}

impl Sites {
    /// Returns false if the name is taken.
    pub fn add(&mut self, site: Site) -> bool {
        self.by_name.insert(site.name.clone(), site).is_none()
    }

    pub fn get(&self, name: &str) -> Option<&Site> {
        self.by_name.get(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Site> {
        self.by_name.values()
    }

    /// Compiles each site alone and as written, so that a fault is found and has the right line.
    pub fn check<'a>(sites: impl IntoIterator<Item = &'a Site>) -> Result<(), Error> {
        let check = |site: &&Site| match Batch::compile(site.grammar, &[site], |site| &site.source) {
            Ok(batch) => batch.patterns.is_empty().then(|| site.error(0, "the query has no pattern".into())),
            Err(error) => Some(error),
        };
        Vec::from_iter(sites).par_iter().find_map_first(check).map_or(Ok(()), Err)
    }

    /// Compiles the batch that nearly every run needs. A fault is left for `find` to report.
    pub fn warm_up(&self) {
        let _ = self.batch(Grammar::TypeScript, None);
    }

    fn batch(&self, grammar: Grammar, key: Option<String>) -> Result<Arc<Batch>, Error> {
        let members: Vec<_> = self.iter().filter(|site| site.suits(grammar) && site.batch_key() == key).collect();
        Ok(match self.batches.lock().unwrap().entry((grammar, key)) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => new.insert(Arc::new(Batch::compile(grammar, &members, Site::runnable)?)).clone(),
        })
    }

    pub fn find(&self, site: &Site, document: &Document) -> Result<Vec<Hit>, Error> {
        let (true, Some(grammar)) = (site.could_match(document), document.grammar()) else { return Ok(vec![]) };
        let root = document.root().expect("a document with a grammar has a tree");
        let batch = self.batch(grammar, site.batch_key())?;
        let starts = site.anchor.as_ref().map_or(vec![root], |anchor| site.candidates(anchor, document));
        let (mut hits, mut cursor) = (vec![], QueryCursor::new());
        // A pattern that was not relaxed may start with a row of siblings.
        cursor.set_max_start_depth(site.anchor.as_ref().map(|_| u32::from(site.relaxed.is_none())));
        for start in starts {
            let mut matches = cursor.matches(&batch.query, start, document.text.as_bytes());
            while let Some(found) = matches.next() {
                hits.extend(batch.hit(found, site, document));
            }
        }
        hits.sort_by_key(|hit| (hit.site().start, hit.site().end));
        hits.dedup_by_key(|hit| hit.site());
        Ok(hits)
    }
}
