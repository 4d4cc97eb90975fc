//! Named tree-sitter queries, and running them.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use memchr::memmem;
use tree_sitter::{Node, QueryCursor, QueryMatch, StreamingIterator};

use super::query::{Batch, Compiled};
use super::relax::{self, Relaxed};
use super::{Document, Error, Grammar, Hit};

/// One `.scm` file.
#[derive(Clone)]
pub struct SiteFile {
    pub name: String,
    pub path: String,
    pub source: String,
}

pub struct Site {
    pub name: String,
    source: String,
    /// Text that every match contains. Files without it are never parsed.
    pub anchor: Option<String>,
    grammar: Grammar,
    relaxed: Option<Relaxed>,
    batch: Arc<Batch>,
}

impl Site {
    /// The query, run exactly as it is written on whole files.
    pub fn exact(file: SiteFile) -> Self {
        let setting = |key: &str| file.source.lines().find_map(|line| line.strip_prefix(key)).map(str::trim);
        Self {
            name: file.name.clone(),
            source: file.source.clone(),
            anchor: setting("; anchor:").map(String::from),
            grammar: if setting("; grammar:") == Some("json") { Grammar::Json } else { Grammar::TypeScript },
            relaxed: None,
            batch: Arc::new(Batch::new(vec![file])),
        }
    }

    /// The file's opening comment.
    pub fn description(&self) -> &str {
        self.source.lines().next().and_then(|line| line.strip_prefix("; ")).unwrap_or(&self.name)
    }

    pub fn captures(&self) -> impl Iterator<Item = &str> {
        let after_each = self.source.split('@').skip(1);
        after_each.filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c)).next())
    }

    pub fn is_relaxed(&self) -> bool {
        self.relaxed.is_some()
    }

    /// Compiles the query, to learn of a fault before any target is read.
    pub fn check(&self) -> Result<(), Error> {
        self.batch.compiled(self.grammar).map(drop)
    }

    /// The trees in which a match could lie, parsed as the iterator is read.
    pub fn roots<'a>(&'a self, document: &'a Document) -> impl Iterator<Item = Node<'a>> {
        let suits = |grammar| grammar == self.grammar || (grammar, self.grammar) == (Grammar::Tsx, Grammar::TypeScript);
        let may_match = document.grammar().is_some_and(suits) && self.has_words(&document.text);
        let whole = (may_match && !self.is_relaxed()).then(|| document.root()).flatten();
        let parts = (may_match && self.is_relaxed()).then(|| document.roots(|text| self.has_words(text)));
        whole.into_iter().chain(parts.into_iter().flatten())
    }

    pub fn find(&self, document: &Document) -> Result<Vec<Hit>, Error> {
        let (mut hits, mut cursor) = (vec![], QueryCursor::new());
        cursor.set_max_start_depth(self.is_relaxed().then_some(0));
        for start in self.roots(document).flat_map(|root| self.starts(root, document)) {
            let compiled = self.batch.compiled(document.grammar().unwrap_or(self.grammar))?;
            let mut matches = cursor.matches(&compiled.query, start, document.text.as_bytes());
            while let Some(found) = matches.next() {
                hits.extend(self.hit(compiled, found, document));
            }
        }
        hits.sort_by_key(|hit| (hit.site().start, hit.site().end));
        hits.dedup_by_key(|hit| hit.site());
        Ok(hits)
    }

    /// Whether `text` has all that some pattern asks for.
    fn has_words(&self, text: &str) -> bool {
        let has = |word: &String| memmem::find(text.as_bytes(), word.as_bytes()).is_some();
        let has_all = |pattern: &Vec<Vec<String>>| pattern.iter().all(|choices| choices.iter().any(has));
        self.anchor.iter().all(has) && self.relaxed.iter().all(|relaxed| relaxed.words.iter().any(has_all))
    }

    /// Where to try the query. Wildcards would match everywhere, so only at the right nodes around the anchor.
    fn starts<'a>(&self, root: Node<'a>, document: &Document) -> Vec<Node<'a>> {
        let (Some(anchor), Some(relaxed)) = (&self.anchor, &self.relaxed) else { return vec![root] };
        let holders = memmem::find_iter(document.source(root).as_bytes(), anchor).flat_map(|at| {
            let leaf = root.descendant_for_byte_range(root.start_byte() + at, root.start_byte() + at + anchor.len());
            let towards = move |node: &Node<'a>| node.child_with_descendant(leaf.filter(|leaf| leaf != node)?);
            std::iter::successors(Some(root), towards)
        });
        let mut seen = HashSet::new();
        holders.filter(|node| relaxed.roots.iter().any(|kind| kind == node.kind()) && seen.insert(node.id())).collect()
    }

    fn hit(&self, Compiled { query, patterns }: &Compiled, found: &QueryMatch, document: &Document) -> Option<Hit> {
        let (name, predicates) = &patterns[found.pattern_index];
        let captures =
            || found.captures().iter().map(|capture| (query.capture_names()[capture.index as usize], capture.node));
        // A wildcard matches comments too, which is meant only by a query that names them.
        let is_meant = |node: Node| !node.is_extra() || self.source.contains("(comment");
        let holds = *name == self.name
            && captures().all(|(name, node)| relax::admits(name, node) && is_meant(node))
            && predicates.iter().all(|predicate| predicate.holds(found, document));
        holds.then(|| Hit::syntactic(captures().map(|(name, node)| (name, node.byte_range()))))
    }
}

/// Every site by name.
#[derive(Default)]
pub struct Sites(BTreeMap<String, Arc<Site>>);

impl Sites {
    /// Sites that tests/sites holds equal to their exact form, and that are therefore run in the faster one.
    pub fn proven(files: Vec<SiteFile>) -> Self {
        let mut sites: Vec<_> = files.iter().cloned().map(Site::exact).collect();
        let mut members = vec![];
        for (site, file) in sites.iter_mut().zip(files).filter(|(site, _)| site.anchor.is_some()) {
            site.relaxed = relax::relax(&file.source);
            let relaxed = site.relaxed.as_ref().map(|relaxed| SiteFile { source: relaxed.source.clone(), ..file });
            members.extend(relaxed.map(|file| (site.grammar, file)));
        }
        for grammar in [Grammar::TypeScript, Grammar::Json] {
            let own = members.iter().filter(|(each, _)| *each == grammar).map(|(_, file)| file.clone());
            let batch = Arc::new(Batch::new(own.collect()));
            let relaxed = sites.iter_mut().filter(|site| site.grammar == grammar && site.is_relaxed());
            relaxed.for_each(|site| site.batch = batch.clone());
        }
        Self(sites.into_iter().map(|site| (site.name.clone(), Arc::new(site))).collect())
    }

    /// Returns false if the name is taken.
    pub fn add(&mut self, site: Site) -> bool {
        self.0.insert(site.name.clone(), Arc::new(site)).is_none()
    }

    pub fn get(&self, name: &str) -> Option<&Arc<Site>> {
        self.0.get(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Site> {
        self.0.values().map(AsRef::as_ref)
    }

    /// Compiles the batch that nearly every run needs. A fault is left for `find` to report.
    pub fn warm_up(&self) {
        let _ = self.iter().find(|site| site.is_relaxed() && site.grammar == Grammar::TypeScript).map(Site::check);
    }
}
