//! Named tree-sitter queries, and running them.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use tree_sitter::Node;

use super::predicate::Captures;
use super::query::Compiled;
use super::shape::Rule;
use super::word::Word;
use super::{Document, Error, Grammar, Hit, parse_like};

/// One `.scm` file.
pub struct SiteFile {
    pub name: String,
    pub path: String,
    pub source: String,
}

pub struct Site {
    file: SiteFile,
    /// Text that every match contains. Files without it are never parsed.
    pub anchor: Option<Word>,
    grammar: Grammar,
    /// With these, only the code around the anchor is looked at, and nothing is compiled.
    rules: Option<Vec<Rule>>,
    /// For each grammar, on its first use.
    compiled: [OnceLock<Result<Compiled, Error>>; 3],
}

/// Every site by name.
pub type Sites = BTreeMap<String, Arc<Site>>;

impl Site {
    /// The query as tree-sitter runs it.
    pub fn exact(file: SiteFile) -> Self {
        let setting = |key: &str| file.source.lines().find_map(|line| line.strip_prefix(key)).map(str::trim);
        Self {
            anchor: setting("; anchor:").map(Word::new),
            grammar: if setting("; grammar:") == Some("json") { Grammar::Json } else { Grammar::TypeScript },
            rules: None,
            compiled: Default::default(),
            file,
        }
    }

    /// A query that tests/sites holds equal to its exact form, and that may therefore take the faster way.
    pub fn proven(file: SiteFile) -> Self {
        let site = Self::exact(file);
        Self { rules: site.anchor.as_ref().and_then(|_| Rule::parse_all(&site.file.source)), ..site }
    }

    pub fn name(&self) -> &str {
        &self.file.name
    }

    /// The file's opening comment.
    pub fn description(&self) -> &str {
        self.file.source.lines().next().and_then(|line| line.strip_prefix("; ")).unwrap_or(self.name())
    }

    pub fn captures(&self) -> impl Iterator<Item = &str> {
        let after_each = self.file.source.split('@').skip(1);
        after_each.filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c)).next())
    }

    /// Compiles the query, to learn of a fault before any target is read.
    pub fn check(&self) -> Result<(), Error> {
        self.compiled(self.grammar).map(drop)
    }

    /// The trees in which a match could lie.
    pub fn roots<'a>(&self, document: &'a Document) -> Vec<Node<'a>> {
        let suits = |grammar| grammar == self.grammar || (grammar, self.grammar) == (Grammar::Tsx, Grammar::TypeScript);
        match self.rules.as_ref().zip(self.anchor.as_ref()) {
            _ if !document.grammar().is_some_and(suits) || !self.may_match(&document.text) => vec![],
            Some((rules, anchor)) if rules.iter().all(Rule::is_local) => {
                let is_wanted = |text: &str| rules.iter().any(|rule| rule.may_match_in_member(text, anchor));
                document.roots_within(|text| self.may_match(text), is_wanted)
            }
            _ => Vec::from_iter(document.root()),
        }
    }

    /// Parses what [`Self::find`] will want in files that may be near copies of each other.
    pub fn parse_together<'a>(&self, documents: impl Iterator<Item = &'a Document>) {
        let mut documents = Vec::from_iter(documents.filter(|document| self.may_match(&document.text)));
        documents.sort_by_key(|document| document.text.len());
        for (index, document) in documents.iter().enumerate() {
            parse_like(document, documents[index.saturating_sub(1)]);
            self.roots(document);
        }
    }

    pub fn find(&self, document: &Document) -> Result<Vec<Hit>, Error> {
        let mut hits = vec![];
        for root in self.roots(document) {
            let matches = match self.rules.as_ref().zip(self.anchor.as_ref()) {
                Some((rules, anchor)) => Self::around_anchor(rules, anchor, root, document),
                None => self.compiled(document.grammar().unwrap_or(self.grammar))?.matches(root, document),
            };
            let hit = |captures: Captures| Hit::syntactic(captures.iter().map(|(name, it)| (*name, it.byte_range())));
            hits.extend(matches.into_iter().map(hit));
        }
        hits.sort_by_key(|hit| (hit.site().start, hit.site().end));
        hits.dedup_by_key(|hit| hit.site());
        Ok(hits)
    }

    fn compiled(&self, grammar: Grammar) -> Result<&Compiled, Error> {
        self.compiled[grammar as usize]
            .get_or_init(|| Compiled::new(&self.file, grammar))
            .as_ref()
            .map_err(Clone::clone)
    }

    /// Whether `text` has all the words that some pattern asks for.
    fn may_match(&self, text: &str) -> bool {
        self.anchor.iter().all(|anchor| anchor.is_in(text))
            && self.rules.as_ref().is_none_or(|rules| rules.iter().any(|rule| rule.may_match(text)))
    }

    /// The matches of `rules` at the nodes that hold the anchor.
    fn around_anchor<'a>(rules: &'a [Rule], anchor: &Word, root: Node<'a>, document: &Document) -> Vec<Captures<'a>> {
        let (mut matches, mut path) = (vec![], Vec::<Node>::new());
        for at in anchor.offsets(document.source(root)).map(|at| root.start_byte() + at) {
            let holds_anchor = |node: &Node| node.start_byte() <= at && at + anchor.len() <= node.end_byte();
            // The nodes that also held the place before have been tried.
            path.retain(holds_anchor);
            while let Some(node) = path.last().map_or(Some(root), |it| it.first_child_for_byte(at).filter(holds_anchor))
            {
                matches.extend(rules.iter().flat_map(|rule| rule.matches(node, root, document)));
                path.push(node);
            }
        }
        matches
    }
}
