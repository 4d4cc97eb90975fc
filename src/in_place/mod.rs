//! Patching files where they are, telling what they hold, and putting them back.

mod error;
pub mod status;
mod subject;
mod survey;
mod transaction;
mod undo;

use std::fs::File;

use anyhow::Result;

use crate::dsh::Unit;
use crate::plan::{Change, Located, Summary};
use crate::recipe::{Cookbook, Recipe};
use crate::tree::blob_id;
pub use error::Error;
use status::FixStatus;
pub use subject::Subject;
use survey::Survey;
pub use transaction::State;
use transaction::Write;
use undo::{PatchedFile, Receipt};

/// A [`Unit`] with its undo data.
pub struct Folder<'a> {
    pub unit: &'a Unit,
    book: &'a Cookbook,
    state: &'a State,
    survey: Survey<'a>,
    /// Keeps out a run that has another state folder, such as one under sudo. Not every platform can lock a folder.
    _lock: Option<File>,
}

/// What a command does to one folder.
#[derive(Default)]
pub struct Work {
    /// The files that are written or removed.
    pub paths: Vec<String>,
    writes: Vec<Write>,
}

impl<'a> Folder<'a> {
    pub fn survey(units: &'a [Unit], book: &'a Cookbook, state: &'a State) -> Result<Vec<Self>> {
        let survey = |unit: &'a Unit| {
            let _lock = File::open(unit.disk.root()).ok().filter(|root| root.lock().is_ok());
            Ok(Self { unit, book, state, survey: Survey::take(&unit.disk, &state.dir)?, _lock })
        };
        units.iter().map(survey).collect()
    }

    fn subjects(&self) -> Result<Vec<Subject<'_>>> {
        self.unit
            .layouts
            .iter()
            .map(|layout| Subject::new(self.book, layout, &self.unit.disk, Some(&self.survey)))
            .collect()
    }

    pub fn applied_fixes(&self) -> &[String] {
        self.survey.applied_fixes()
    }

    /// The whole patch, from the pristine files.
    pub fn changes(&self, fixes: &[&Recipe], summary: &mut Summary) -> Result<Vec<Change>> {
        let subjects = self.subjects()?;
        subjects.iter().try_for_each(Subject::require_pristine)?;
        plan_all(&subjects, fixes, summary)
    }

    pub fn locate(&self, fixes: &[&Recipe], summary: &mut Summary) -> Result<Vec<Located>> {
        self.changes(fixes, summary)?;
        let mut sites = vec![];
        for subject in self.subjects()? {
            sites.extend(subject.planner().locate(fixes)?);
        }
        sites.iter_mut().for_each(|site| site.place.file = self.unit.label(&site.place.file));
        Ok(sites)
    }

    pub fn status(&self) -> Result<Vec<FixStatus>> {
        let mut statuses = vec![];
        for subject in self.subjects()? {
            statuses.extend(subject.status()?);
        }
        statuses.iter_mut().for_each(|status| status.relabel(|dir| self.unit.label(dir)));
        Ok(statuses)
    }

    /// The work that leaves the folder with exactly `fixes`, whatever it holds now.
    pub fn apply(&self, fixes: &[&Recipe], summary: &mut Summary) -> Result<Work> {
        let subjects = self.subjects()?;
        subjects.iter().try_for_each(|subject| subject.require_selection(fixes))?;
        let is_frozen = |path: &str| subjects.iter().any(|subject| subject.is_frozen(path));
        let changes = plan_all(&subjects, fixes, summary)?;
        let mut files: Vec<_> = self
            .survey
            .receipt
            .iter()
            .flat_map(|receipt| &receipt.files)
            .filter(|file| is_frozen(&file.path))
            .cloned()
            .collect();
        let mut wanted = vec![];
        for Change { path, before, after } in changes {
            let patched = blob_id(&after);
            if self.survey.held.get(&path).is_none_or(|held| held.patched != patched) {
                wanted.push((before.is_some(), path.clone(), Some(after)));
            }
            files.push(PatchedFile { path, pristine: before, patched });
        }
        // New files first, so that no moment has an import of a file that is not there.
        wanted.sort_by_key(|(existed, ..)| *existed);
        let dropped = self.restorations(|path| files.iter().all(|file| file.path != path));
        let mut work = self.work(wanted.into_iter().map(|(_, path, text)| (path, text)).chain(dropped))?;
        self.record(fixes, files, &mut work)?;
        Ok(work)
    }

    pub fn revert(&self) -> Result<Work> {
        self.subjects()?.iter().try_for_each(Subject::require_pristine)?;
        if let Some(replaced) = self.survey.diverged.first().filter(|_| self.survey.is_patched()) {
            return Err(Error::ReplacedSince {
                path: self.unit.disk.root().join(&replaced.path).display().to_string(),
            }
            .into());
        }
        self.work(self.restorations(|_| true))
    }

    /// The pristine form of each chosen file that is still as we wrote it, removals last.
    fn restorations(&self, is_chosen: impl Fn(&str) -> bool) -> Vec<(String, Option<String>)> {
        let mut files: Vec<_> = self
            .survey
            .held
            .values()
            .filter(|file| is_chosen(&file.path))
            .map(|file| (file.path.clone(), file.pristine.clone()))
            .collect();
        files.sort_by_key(|(_, pristine)| pristine.is_none());
        files
    }

    fn work(&self, files: impl IntoIterator<Item = (String, Option<String>)>) -> Result<Work> {
        let mut work = Work::default();
        for (path, text) in files {
            work.writes.push(Write { path: self.unit.disk.resolve(&path)?, text });
            work.paths.push(path);
        }
        Ok(work)
    }

    /// The receipt is written in the same transaction as the files that it describes.
    fn record(&self, fixes: &[&Recipe], mut files: Vec<PatchedFile>, work: &mut Work) -> Result<()> {
        files.sort_by(|a, b| a.path.cmp(&b.path));
        let root = self.unit.disk.root();
        let receipt = Receipt {
            format: undo::FORMAT,
            root: root.display().to_string(),
            fixes: fixes.iter().map(|fix| fix.name().into()).collect(),
            files,
        };
        if self.survey.receipt.as_ref() != Some(&receipt) && !receipt.files.is_empty() {
            work.writes.insert(
                0,
                Write { path: undo::receipt_path(&self.state.dir, root), text: Some(serde_json::to_string(&receipt)?) },
            );
        }
        Ok(())
    }
}

fn plan_all(subjects: &[Subject], fixes: &[&Recipe], summary: &mut Summary) -> Result<Vec<Change>> {
    let mut changes = vec![];
    for subject in subjects {
        let planner = subject.planner();
        let plan = planner.plan(fixes)?;
        summary.add(&plan);
        changes.extend(plan.changes);
    }
    Ok(changes)
}

/// Carries out the work on every folder as one transaction.
pub fn commit(state: &State, work: &mut [Work]) -> Result<()> {
    state.commit(&work.iter_mut().flat_map(|work| work.writes.drain(..)).collect::<Vec<_>>())
}
