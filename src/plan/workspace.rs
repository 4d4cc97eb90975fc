//! The target's files in memory: the pristine ones read once, and our edits on top.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::Result;
use globset::{Glob, GlobMatcher};

use crate::dsh::Flavor;
use crate::recipe::manifest::Edit;
use crate::syntax::Document;
use crate::tree::{Entry, Tree, join};

type Cache<T> = Mutex<HashMap<String, T>>;

/// A [`Tree`] that remembers what it has read, so that each file is also parsed only once.
pub struct Pristine<'a> {
    tree: &'a dyn Tree,
    documents: Cache<Option<Arc<Document>>>,
    listings: Cache<Vec<Entry>>,
}

impl<'a> Pristine<'a> {
    pub fn new(tree: &'a dyn Tree) -> Self {
        Self { tree, documents: Cache::default(), listings: Cache::default() }
    }

    pub fn document(&self, path: &str) -> Result<Option<Arc<Document>>> {
        cached(&self.documents, path, || {
            Ok(self.tree.read(path)?.map(|bytes| Document::decode(path, bytes)).transpose()?.map(Arc::new))
        })
    }

    fn list(&self, dir: &str) -> Result<Vec<Entry>> {
        cached(&self.listings, dir, || self.tree.list(dir))
    }
}

impl Drop for Pristine<'_> {
    /// Freeing syntax trees takes milliseconds, which nobody needs to wait for.
    fn drop(&mut self) {
        let documents = std::mem::take(&mut self.documents);
        std::thread::spawn(move || drop(documents));
    }
}

fn cached<T: Clone>(cache: &Cache<T>, key: &str, load: impl FnOnce() -> Result<T>) -> Result<T> {
    if let Some(known) = cache.lock().unwrap().get(key) {
        return Ok(known.clone());
    }
    let loaded = load()?;
    Ok(cache.lock().unwrap().entry(key.into()).or_insert(loaded).clone())
}

/// A file of our own. It stays as the recipe wrote it, so that later fixes can edit it by its
/// text, and takes the target's style only on the way out.
#[derive(Clone)]
pub struct Draft {
    pub document: Arc<Document>,
    /// The package whose style it takes.
    pub package: String,
}

#[derive(Clone)]
pub struct Workspace<'a> {
    pub pristine: &'a Pristine<'a>,
    pub edited: BTreeMap<String, Arc<Document>>,
    pub drafts: BTreeMap<String, Draft>,
    /// For a build: each package directory with the path of a draft that its code imports.
    pub imported: BTreeSet<(String, String)>,
}

impl<'a> Workspace<'a> {
    pub fn new(pristine: &'a Pristine<'a>) -> Self {
        Self { pristine, edited: BTreeMap::new(), drafts: BTreeMap::new(), imported: BTreeSet::new() }
    }

    pub fn document(&self, path: &str) -> Result<Option<Arc<Document>>> {
        match self.edited.get(path).or(self.drafts.get(path).map(|draft| &draft.document)) {
            Some(document) => Ok(Some(document.clone())),
            None => self.pristine.document(path),
        }
    }

    pub fn store(&mut self, document: Document) {
        match self.drafts.get_mut(&document.path) {
            Some(draft) => draft.document = Arc::new(document),
            None => drop(self.edited.insert(document.path.clone(), Arc::new(document))),
        }
    }

    /// The files under `dir` that `edit` names, or else all of that package's code.
    pub fn files_of(&self, edit: &Edit, dir: &str, flavor: Flavor) -> Result<Vec<Arc<Document>>> {
        if edit.files.is_empty() {
            return self.code(dir, flavor);
        }
        Ok(edit.files.iter().map(|pattern| self.glob(dir, pattern)).collect::<Result<Vec<_>>>()?.concat())
    }

    /// A package's own code, without our drafts.
    pub fn code(&self, package_dir: &str, flavor: Flavor) -> Result<Vec<Arc<Document>>> {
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
        paths.iter().filter_map(|path| self.document(path).transpose()).collect()
    }

    fn walk(&self, dir: &str, parts: &[Part], found: &mut Vec<String>) -> Result<()> {
        match parts {
            [] => found.push(dir.into()),
            [Part::Literal(name), rest @ ..] => self.walk(&join(dir, name), rest, found)?,
            [Part::AnyDepth, rest @ ..] => {
                self.walk(dir, if rest.is_empty() { &[Part::Any] } else { rest }, found)?;
                let subdirs = self.list(dir)?.into_iter().filter(|entry| entry.is_dir && entry.is_searchable());
                subdirs.into_iter().try_for_each(|entry| self.walk(&join(dir, &entry.name), parts, found))?;
            }
            [part, rest @ ..] => {
                let matching = self
                    .list(dir)?
                    .into_iter()
                    .filter(|entry| entry.is_dir != rest.is_empty() && entry.is_searchable() && part.matches(entry));
                matching.into_iter().try_for_each(|entry| self.walk(&join(dir, &entry.name), rest, found))?;
            }
        }
        Ok(())
    }

    fn list(&self, dir: &str) -> Result<Vec<Entry>> {
        let prefix = join(dir, "");
        let ours = self
            .edited
            .keys()
            .chain(self.drafts.keys())
            .filter_map(|path| path.strip_prefix(&prefix))
            .map(Entry::first_of);
        Ok(self.pristine.list(dir)?.into_iter().chain(ours).collect::<BTreeSet<_>>().into_iter().collect())
    }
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
