//! The target's files in memory: the pristine ones read once, and our edits on top.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::mem::ManuallyDrop;
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::Result;
use globset::{Glob, GlobMatcher};
use rayon::prelude::*;

use crate::dsh::Flavor;
use crate::recipe::Recipe;
use crate::syntax::{Document, Problem, rewrite, sections};
use crate::tree::{Entry, Tree, join};

/// Fewer files than this are not worth waking another thread.
pub const FILES_PER_SHARE: usize = 4;

/// Each entry has a lock of its own, so that threads read different files at once and none twice.
type Cache<T> = Mutex<HashMap<String, Arc<Mutex<Option<T>>>>>;

/// A [`Tree`] that remembers what it has read, so that each file is also parsed only once.
pub struct Pristine<'a> {
    pub(super) tree: &'a dyn Tree,
    /// Never freed: a command reads few targets and then ends, and freeing the trees would take a twentieth of its time.
    documents: ManuallyDrop<Cache<Option<Arc<Document>>>>,
    listings: Cache<Arc<[Entry]>>,
}

impl<'a> Pristine<'a> {
    pub fn new(tree: &'a dyn Tree) -> Self {
        Self { tree, documents: Default::default(), listings: Cache::default() }
    }

    pub fn document(&self, path: &str) -> Result<Option<Arc<Document>>> {
        cached(&self.documents, path, || {
            Ok(self.tree.read(path)?.map(|bytes| Document::decode(path, bytes)).transpose()?.map(Arc::new))
        })
    }

    /// In order.
    fn list(&self, dir: &str) -> Result<Arc<[Entry]>> {
        cached(&self.listings, dir, || Ok(BTreeSet::from_iter(self.tree.list(dir)?).into_iter().collect()))
    }
}

fn cached<T: Clone>(cache: &Cache<T>, key: &str, load: impl FnOnce() -> Result<T>) -> Result<T> {
    let entry = cache.lock().unwrap().entry(key.into()).or_default().clone();
    let mut entry = entry.lock().unwrap();
    let known = entry.take().map_or_else(load, Ok)?;
    Ok(entry.insert(known).clone())
}

/// A file of our own. It stays as the recipe wrote it, and takes the target's style only on the way out.
#[derive(Clone)]
pub struct Draft {
    pub document: Arc<Document>,
    /// The package whose style it takes.
    pub package: String,
    pub built_name: String,
}

#[derive(Clone)]
pub struct Workspace<'a> {
    pristine: &'a Pristine<'a>,
    /// The facts, and the recipes that are in or out by now. Sections on any other stay marked in the text.
    pub decided: BTreeMap<&'a str, bool>,
    /// A package that edits name, with a dependent that gets those edits too.
    pub lookalikes: Vec<(&'a str, &'a str)>,
    pub edited: BTreeMap<String, Arc<Document>>,
    pub drafts: BTreeMap<String, Draft>,
    /// For a build: each package directory with the path of a draft that its code imports.
    pub imported: BTreeSet<(String, String)>,
    /// Our own files are made anew, though the target may have them.
    pub is_repair: bool,
}

impl<'a> Workspace<'a> {
    pub fn new(pristine: &'a Pristine<'a>) -> Self {
        let (decided, lookalikes, edited, drafts, imported, is_repair) = Default::default();
        Self { pristine, decided, lookalikes, edited, drafts, imported, is_repair }
    }

    pub fn has(&self, name: &str) -> bool {
        self.decided.get(name) == Some(&true)
    }

    /// `template` with its sections settled as far as they can be.
    pub fn settled(&self, template: &str) -> String {
        sections::settled(template, &|name| self.decided.get(name).copied())
    }

    /// Takes `recipes` as in from now on, in the sections that earlier fixes have written too.
    pub fn admit(&mut self, recipes: &[&'a Recipe]) -> Result<(), Problem> {
        self.decided.extend(recipes.iter().map(|recipe| (recipe.name(), true)));
        for document in self.edited.values_mut().chain(self.drafts.values_mut().map(|draft| &mut draft.document)) {
            *document = settle(document, &|name| self.decided.get(name).copied())?;
        }
        Ok(())
    }

    /// `document` as a commit has it: without the sections of later fixes.
    pub fn published(document: &Arc<Document>) -> Result<Arc<Document>, Problem> {
        settle(document, &Self::in_a_commit)
    }

    /// A section that is still open belongs to a later fix.
    pub fn in_a_commit(_name: &str) -> Option<bool> {
        Some(false)
    }

    pub fn document(&self, path: &str) -> Result<Option<Arc<Document>>> {
        self.own(path).map_or_else(|| self.pristine.document(path), |document| Ok(Some(document.clone())))
    }

    /// Whether `document`, from a later state, is the very one that this state has at `path`.
    pub fn has_unchanged(&self, path: &str, document: &Arc<Document>) -> bool {
        self.own(path).is_some_and(|own| Arc::ptr_eq(own, document))
    }

    fn own(&self, path: &str) -> Option<&Arc<Document>> {
        self.edited.get(path).or(self.drafts.get(path).map(|draft| &draft.document))
    }

    pub fn store(&mut self, document: Document) {
        match self.drafts.get_mut(&document.path) {
            Some(draft) => draft.document = Arc::new(document),
            None => drop(self.edited.insert(document.path.clone(), Arc::new(document))),
        }
    }

    /// The files under `package_dir` that match `patterns`. With none: that package's own code, without our drafts.
    pub fn files(&self, package_dir: &str, patterns: &[String], flavor: Flavor) -> Result<Vec<Arc<Document>>> {
        if !patterns.is_empty() {
            return Ok(patterns
                .iter()
                .map(|pattern| self.glob(package_dir, pattern))
                .collect::<Result<Vec<_>>>()?
                .concat());
        }
        let mut paths = vec![];
        match flavor {
            Flavor::Source => self.walk(&join(package_dir, "src"), &[Part::AnyDepth, Part::AnyOrLink], &mut paths)?,
            Flavor::Build => self.walk(&join(package_dir, "lib"), &[Part::AnyOrLink], &mut paths)?,
        }
        paths.retain(|path| flavor.is_code(path) && !self.drafts.contains_key(path));
        self.documents(paths)
    }

    /// The files under `dir` that match `pattern`. Only directories that could hold one are listed.
    pub fn glob(&self, dir: &str, pattern: &str) -> Result<Vec<Arc<Document>>> {
        let mut paths = vec![];
        self.walk(dir, &pattern.split('/').map(Part::new).collect::<Vec<_>>(), &mut paths)?;
        self.documents(paths)
    }

    /// The files with this `suffix` in the folder of `path`.
    pub fn siblings(&self, path: &str, suffix: &str) -> Result<Vec<Arc<Document>>> {
        let mut paths = vec![];
        self.walk(path.rsplit_once('/').map_or("", |(dir, _)| dir), &[Part::Any], &mut paths)?;
        paths.retain(|path| path.ends_with(suffix));
        self.documents(paths)
    }

    fn documents(&self, mut paths: Vec<String>) -> Result<Vec<Arc<Document>>> {
        paths.sort();
        paths.dedup();
        let read = paths.par_iter().with_min_len(FILES_PER_SHARE).filter_map(|path| self.document(path).transpose());
        // In order, so that the same error is reported each time.
        read.collect::<Vec<_>>().into_iter().collect()
    }

    fn walk(&self, dir: &str, parts: &[Part], found: &mut Vec<String>) -> Result<()> {
        match parts {
            [] => found.push(dir.into()),
            [Part::Literal(name), rest @ ..] => self.walk(&join(dir, name), rest, found)?,
            [Part::AnyDepth, rest @ ..] => {
                self.walk(dir, if rest.is_empty() { &[Part::Any] } else { rest }, found)?;
                let entries = self.list(dir)?;
                // A link may lead back up, and the search would never end.
                let subdirs = entries.iter().filter(|entry| entry.is_dir && !entry.is_link && entry.is_searchable());
                subdirs.into_iter().try_for_each(|entry| self.walk(&join(dir, &entry.name), parts, found))?;
            }
            [part, rest @ ..] => {
                let entries = self.list(dir)?;
                let matching = entries
                    .iter()
                    .filter(|entry| entry.is_dir != rest.is_empty() && entry.is_searchable() && part.matches(entry));
                matching.into_iter().try_for_each(|entry| self.walk(&join(dir, &entry.name), rest, found))?;
            }
        }
        Ok(())
    }

    fn list(&self, dir: &str) -> Result<Arc<[Entry]>> {
        let (prefix, stock) = (join(dir, ""), self.pristine.list(dir)?);
        let edited = self.edited.range(prefix.clone()..).map_while(|(path, _)| path.strip_prefix(&prefix));
        let ours = edited.chain(self.drafts.keys().filter_map(|path| path.strip_prefix(&prefix))).map(Entry::first_of);
        let added = BTreeSet::from_iter(ours.filter(|entry| stock.binary_search(entry).is_err()));
        Ok(if added.is_empty() { stock } else { stock.iter().cloned().chain(added).collect() })
    }
}

fn settle(document: &Arc<Document>, decide: &dyn Fn(&str) -> Option<bool>) -> Result<Arc<Document>, Problem> {
    let splices = sections::settling(&document.text, decide);
    Ok(if splices.is_empty() { document.clone() } else { Arc::new(rewrite::checked(document, splices)?) })
}

/// One segment of a file pattern.
enum Part<'a> {
    Literal(&'a str),
    /// Like a glob, it passes over links: a fixture that several scenarios share is edited once, at its own path.
    Any,
    AnyOrLink,
    AnyDepth,
    /// Compiled on first use, since most patterns meet a missing directory first.
    Glob(&'a str, OnceLock<Option<GlobMatcher>>),
}

impl<'a> Part<'a> {
    fn new(segment: &'a str) -> Self {
        match segment {
            "*" => Self::Any,
            "**" => Self::AnyDepth,
            _ if segment.contains(['*', '?', '[', '{']) => Self::Glob(segment, OnceLock::new()),
            _ => Self::Literal(segment),
        }
    }

    fn matches(&self, Entry { name, is_link, .. }: &Entry) -> bool {
        let Self::Glob(pattern, matcher) = self else { return !is_link || matches!(self, Self::AnyOrLink) };
        let compile = || {
            globset::GlobBuilder::new(pattern).empty_alternates(true).build().ok().as_ref().map(Glob::compile_matcher)
        };
        !is_link && matcher.get_or_init(compile).as_ref().is_some_and(|matcher| matcher.is_match(name))
    }
}
