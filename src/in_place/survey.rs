//! A folder's files set against the undo data, which tells what they were before.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use anyhow::Result;

use super::undo::{Archive, PatchedFile, Record};
use super::{Error, Unusable};
use crate::dsh::{Flavor, Layout, Unit};
use crate::plan::probe::Prober;
use crate::plan::{Pristine, Workspace};
use crate::recipe::Cookbook;
use crate::tree::{Disk, Entry, Tree, blob_id, is_within, join};

const NODE_MODULES: &str = "node_modules/";

pub struct Survey {
    pub unit: Unit,
    /// The folder as it was before patching.
    pub before: Overlay,
    pub files: BTreeMap<String, Known>,
    /// The record that the files bear out best, if they bear out any.
    pub record: Option<Record>,
    /// Files that are as we wrote them, but whose original is damaged.
    pub lost: BTreeMap<String, Unusable>,
    /// The records that were written in this folder.
    local: Vec<Record>,
    unusable: Option<Unusable>,
}

/// A file that a record speaks of.
pub struct Known {
    pub recorded: PatchedFile,
    pub condition: Condition,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Condition {
    /// As we wrote it, or an added file that is now blank.
    Held,
    /// As we found it, or gone.
    Undone,
    Edited,
    /// Another version of a built file, with nothing of ours in it.
    Replaced,
}

impl Survey {
    pub fn take(unit: Unit, archive: &Archive) -> Result<Self> {
        let root = unit.disk.root().display().to_string();
        let mut ranked = matches(&unit, archive, &root);
        let last = archive.last(&place(&unit), None);
        let changed = |held: &Held| held.values().filter(|file| file.pristine.is_some()).count();
        ranked.sort_by_key(|(id, record, held)| {
            Reverse((changed(held), held.len(), last.as_ref() == Some(id), record.root == root, record.format))
        });
        // Added files alone are leftovers of a reset or an upgrade.
        let record = ranked.first().filter(|(.., held)| changed(held) > 0).map(|(_, record, _)| (*record).clone());
        let mut files = BTreeMap::new();
        for (path, file) in ranked.into_iter().flat_map(|(.., held)| held) {
            files.entry(path).or_insert_with(|| Known { recorded: file.clone(), condition: Condition::Held });
        }
        let mut survey = Self {
            before: Overlay { disk: unit.disk.clone(), files: BTreeMap::new() },
            local: archive.records.values().filter(|record| record.root == root).cloned().collect(),
            unusable: archive.unusable.first().cloned(),
            lost: BTreeMap::new(),
            unit,
            files,
            record,
        };
        survey.add_unmatched(last.and_then(|id| archive.records.get(&id)))?;
        survey.restore(Condition::Held, archive);
        Ok(survey)
    }

    /// Adds the files of the record that are no longer as we wrote them.
    fn add_unmatched(&mut self, last: Option<&Record>) -> Result<()> {
        let recorded = self.record.as_ref().or(last).into_iter().flat_map(|record| &record.files);
        for file in recorded.filter(|file| owns(&self.unit, &file.path)) {
            if self.files.contains_key(&file.path) {
                continue;
            }
            let condition = match self.unit.disk.read(&file.path)? {
                Some(bytes) if file.pristine.is_none() && bytes.trim_ascii().is_empty() => Condition::Held,
                _ if self.record.is_none() => continue,
                Some(bytes) if file.pristine != Some(blob_id(&bytes)) => Condition::Edited,
                _ => Condition::Undone,
            };
            self.files.insert(file.path.clone(), Known { recorded: file.clone(), condition });
        }
        Ok(())
    }

    /// Tells a new version of a built file from a hand edit, and looks back past the hand edits.
    pub fn sort_out_edits(&mut self, book: &Cookbook, archive: &Archive) -> Result<()> {
        let (mut replaced, before) = (vec![], Pristine::new(&self.before));
        for layout in self.unit.layouts.iter().filter(|layout| layout.flavor == Flavor::Build) {
            for (name, package) in layout.all_packages().filter(|(_, package)| package.editable) {
                let edited = self.paths(Condition::Edited).filter(|path| is_within(path, &package.dir));
                let edited: Vec<_> = edited.filter(|path| self.files[*path].recorded.pristine.is_some()).collect();
                if !edited.is_empty() && self.sign_of_patch(book, layout, &before, name, &package.dir)?.is_none() {
                    replaced.extend(edited.into_iter().map(String::from));
                }
            }
        }
        for (_, known) in self.files.iter_mut().filter(|(path, _)| replaced.contains(path)) {
            known.condition = Condition::Replaced;
        }
        self.restore(Condition::Edited, archive);
        Ok(())
    }

    fn restore(&mut self, condition: Condition, archive: &Archive) {
        for (path, known) in self.files.iter().filter(|(_, known)| known.condition == condition) {
            match known.recorded.pristine.as_ref().map(|id| archive.original(id)).transpose() {
                Ok(original) => drop(self.before.files.insert(path.clone(), original)),
                Err(unusable) => drop(self.lost.insert(path.clone(), unusable)),
            }
        }
    }

    pub fn paths(&self, condition: Condition) -> impl Iterator<Item = &str> {
        self.files.iter().filter(move |(_, known)| known.condition == condition).map(|(path, _)| path.as_str())
    }

    /// A file of the package that holds an edit, or imports a file that we added.
    pub fn sign_of_patch(
        &self,
        book: &Cookbook,
        layout: &Layout,
        files: &Pristine,
        name: &str,
        dir: &str,
    ) -> Result<Option<String>> {
        let added = self.before.files.iter().filter(|(path, original)| original.is_none() && is_within(path, dir));
        let added: Vec<_> = added.map(|(path, _)| path).collect();
        let code = if added.is_empty() { vec![] } else { Workspace::new(files).files(dir, &[], layout.flavor)? };
        let importer = code.iter().find(|document| added.iter().any(|path| imports(&document.text, path)));
        Ok(Prober { book, layout, files }.patched_file(name)?.or(importer.map(|document| document.path.clone())))
    }

    /// Why the file at `path`, which is patched, cannot be written.
    pub fn refusal(&self, path: &str) -> Error {
        let was_patched_here = self.local.iter().flat_map(|record| &record.files).any(|file| file.path == path);
        let (condition, lost) = (self.files.get(path).map(|known| known.condition), self.lost.get(path));
        let path = self.unit.disk.root().join(path);
        match (lost.or(self.unusable.as_ref().filter(|_| condition.is_none())), condition) {
            (Some(unusable), _) => Error::BadUndoData { path, unusable: unusable.clone() },
            (_, Some(Condition::Replaced)) => Error::ReplacedSince { path },
            _ if condition.is_some() || was_patched_here => Error::EditedSince { path },
            _ => Error::NoUndoData { path },
        }
    }
}

/// Whether `code` names the file at `path` as one beside it.
pub fn imports(code: &str, path: &str) -> bool {
    path.rsplit_once('/').is_some_and(|(_, name)| code.contains(&format!("./{name}")))
}

/// The files of one record that are as it says we wrote them, by where they are now.
type Held<'a> = BTreeMap<String, &'a PatchedFile>;

fn matches<'a>(unit: &Unit, archive: &'a Archive, root: &str) -> Vec<(&'a String, &'a Record, Held<'a>)> {
    let (mut ids, dirs) = (HashMap::new(), Vec::from_iter(unit.package_dirs()));
    let mut has = |path: &String, id: &String| {
        ids.entry(path.clone()).or_insert_with(|| unit.disk.read(path).ok().flatten().map(blob_id)).as_ref() == Some(id)
    };
    let mut matched = vec![];
    for (id, record) in &archive.records {
        let mut held = Held::new();
        for file in &record.files {
            // A built package may have been moved or copied on its own.
            let elsewhere =
                split_package(&file.path).into_iter().flat_map(|(_, rest)| dirs.iter().map(|dir| join(dir, rest)));
            let paths = owns(unit, &file.path).then(|| file.path.clone()).into_iter().chain(elsewhere);
            held.extend(paths.filter(|path| has(path, &file.patched)).map(|path| (path, file)));
        }
        // In another source tree, a fixture or two may have come to match by upstream's own changes.
        if !is_source(unit) || record.root == root || held.len() * 2 > record.files.len() {
            matched.push((id, record, held));
        }
    }
    matched
}

fn is_source(unit: &Unit) -> bool {
    unit.layouts.iter().all(|layout| layout.flavor == Flavor::Source)
}

/// Two installs may share a root, and then each owns only its packages.
fn owns(unit: &Unit, path: &str) -> bool {
    is_source(unit) || unit.package_dirs().any(|dir| is_within(path, dir))
}

/// The name of the package that a file of an install belongs to, and its path in there.
pub fn split_package(path: &str) -> Option<(&str, &str)> {
    let (_, inside) = path.rsplit_once(NODE_MODULES)?;
    let (slash, _) = inside.match_indices('/').nth(usize::from(inside.starts_with('@')))?;
    Some((&inside[..slash], &inside[slash + 1..]))
}

/// What a choice is remembered for: the root, and in a global prefix the package that the others are nested in.
pub fn place(unit: &Unit) -> String {
    let holder = unit.package_dirs().filter_map(holder_of).min().unwrap_or_default();
    join(&unit.disk.root().display().to_string(), holder)
}

fn holder_of(dir: &str) -> Option<&str> {
    let (holder, _) = dir.rsplit_once(NODE_MODULES)?;
    // The names of pnpm's folders hold a version.
    Some(if holder.contains(".pnpm/") { "" } else { holder })
}

/// A folder with other texts for some of its files. `None` hides a file.
pub struct Overlay {
    pub disk: Disk,
    pub files: BTreeMap<String, Option<String>>,
}

impl Tree for Overlay {
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        self.files.get(path).map_or_else(|| self.disk.read(path), |text| Ok(text.clone().map(String::into_bytes)))
    }

    fn list(&self, dir: &str) -> Result<Vec<Entry>> {
        let mut entries = self.disk.list(dir)?;
        entries.retain(|entry| self.files.get(&join(dir, &entry.name)) != Some(&None));
        Ok(entries)
    }
}
