//! A source tree, or an install with its profiles, and what each command does to it.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::drift::Drift;
use super::status::Status;
use super::subject::Subject;
use super::survey::{Condition, Survey, place, split_package};
use super::transaction::{State, Write};
use super::undo::{self, Archive, PatchedFile, Record};
use super::{Chosen, Request, Selection};
use crate::dsh::Unit;
use crate::plan::{Change, Located, Summary};
use crate::recipe::Recipe;
use crate::tree::{blob_id, is_within};

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Read,
    Apply,
    Revert,
}

pub struct Target {
    pub chosen: Chosen,
    /// What the user called it, which outlasts an upgrade that moves it.
    argument: String,
    surveys: Vec<Survey>,
    archive: Archive,
    state: State,
    /// Keeps out a run that has another state folder, such as one under sudo. Not every platform can lock a folder.
    _lock: Option<File>,
}

#[derive(Serialize)]
pub struct Applied {
    pub fixes: Vec<String>,
    /// Fixes that were there and are no longer selected.
    pub removed: BTreeSet<String>,
    pub changed: bool,
    pub folders: Vec<Touched>,
    #[serde(flatten)]
    pub summary: Summary,
}

/// What a command wrote or removed in one folder.
#[derive(Serialize)]
pub struct Touched {
    pub root: PathBuf,
    pub files: Vec<String>,
    #[serde(skip)]
    pub packages: Vec<String>,
}

impl Target {
    /// `find` gives the units that have the packages named, the install or the source tree first.
    pub fn open(
        argument: String,
        request: &Request,
        purpose: Purpose,
        find: impl Fn(&BTreeSet<&str>) -> Result<Vec<Unit>>,
    ) -> Result<Self> {
        let units = find(&request.book.packages())?;
        let state = State::open(purpose != Purpose::Read, &units)?;
        let _lock = units.first().and_then(|unit| File::open(unit.disk.root()).ok()).filter(|root| root.lock().is_ok());
        let archive = Archive::load(&state.dir);
        let survey =
            |units: Vec<Unit>| units.into_iter().map(|unit| Survey::take(unit, &archive)).collect::<Result<_>>();
        let mut surveys: Vec<_> = survey(units)?;
        let chosen = match request.resolve(surveys.first().and_then(|first| last_choice(first, &archive, &argument))) {
            // Putting files back takes no recipe.
            Err(_) if purpose == Purpose::Revert => request.resolve(None)?,
            chosen => chosen?,
        };
        let mut wanted = chosen.book.packages();
        wanted.extend(other_patched_packages(&surveys, &archive));
        if wanted != request.book.packages() {
            surveys = survey(find(&wanted)?)?;
        }
        surveys.iter_mut().try_for_each(|survey| survey.sort_out_edits(&chosen.book, &archive))?;
        Ok(Self { chosen, argument, surveys, archive, state, _lock })
    }

    pub fn without_profiles(mut self) -> Self {
        self.surveys.truncate(1);
        self
    }

    pub fn units(&self) -> impl Iterator<Item = &Unit> {
        self.surveys.iter().map(|survey| &survey.unit)
    }

    fn subjects<'a>(&'a self, survey: &'a Survey) -> impl Iterator<Item = Result<Subject<'a>>> {
        Subject::all(&self.chosen.book, survey)
    }

    fn all_subjects(&self) -> impl Iterator<Item = Result<Subject<'_>>> {
        self.surveys.iter().flat_map(|survey| self.subjects(survey))
    }

    pub fn status(&self) -> Result<Status> {
        self.status_of(&Vec::from_iter(self.chosen.book.fixes()))
    }

    /// Quicker than [`Self::status`], as it may call a fix that is not selected `not applied` without a look.
    pub fn check(&self) -> Result<Status> {
        self.status_of(&self.chosen.fixes())
    }

    fn status_of(&self, examined: &[&Recipe]) -> Result<Status> {
        let mut status = Status::default();
        for subject in self.all_subjects() {
            let subject = subject?;
            status.merge(subject.status(examined)?, |path| subject.survey.unit.label(path));
        }
        Ok(status.conclude(&self.chosen.book, &self.chosen.fixes()))
    }

    /// The fixes by which a run of this DSH is judged: the chosen ones and, unless flags chose, any other that it has.
    pub fn expected_fixes(&self, request: &Request) -> Result<Vec<String>> {
        let Status { fixes, selected, .. } = self.status()?;
        let is_open =
            !request.ignores_memory && (self.chosen.remembered || self.chosen.selection == Selection::default());
        let expected = fixes.into_iter().filter(|fix| selected.contains(&fix.name) || is_open && fix.is_in_place());
        Ok(expected.map(|fix| fix.name).collect())
    }

    /// The whole patch, from the files as they were, with its paths as the user sees them.
    pub fn changes(&self) -> Result<(Vec<Change>, Summary)> {
        let (mut changes, mut summary) = (vec![], Summary::default());
        for subject in self.all_subjects() {
            let subject = subject?;
            subject.require_originals()?;
            let planned = subject.plan(&self.chosen.fixes(), &mut summary)?.into_iter();
            changes.extend(planned.map(|change| Change { path: subject.survey.unit.label(&change.path), ..change }));
        }
        summary.require_fit(|| self.fitting())?;
        Ok((changes, summary))
    }

    /// The sites that were found, and whether that is all of them.
    pub fn locate(&self) -> Result<(Vec<Located>, Result<()>)> {
        let (mut sites, mut summary) = (vec![], Summary::default());
        for subject in self.all_subjects() {
            let subject = subject?;
            subject.require_originals()?;
            subject.plan(&self.chosen.fixes(), &mut summary)?;
            for mut site in subject.planner().locate(&self.chosen.fixes(), |_| true)? {
                site.place.file = subject.survey.unit.label(&site.place.file);
                sites.push(site);
            }
        }
        Ok((sites, summary.require_fit(|| self.fitting())))
    }

    /// The chosen fixes that fit every copy.
    fn fitting(&self) -> Result<Vec<&Recipe>> {
        let mut fixes = self.chosen.fixes();
        for subject in self.all_subjects() {
            let subject = subject?;
            let planner = subject.planner();
            let fitting = planner.fitting(&fixes)?;
            fixes = fixes.iter().copied().filter(|fix| fitting.iter().any(|fits| fits.name() == fix.name())).collect();
        }
        Ok(fixes)
    }

    /// Leaves every folder with exactly the chosen fixes, whatever it holds now.
    pub fn apply(&self) -> Result<Applied> {
        let (mut summary, mut writes, mut work) = (Summary::default(), vec![], vec![]);
        for survey in &self.surveys {
            let (mut changes, mut drifts) = (vec![], vec![]);
            for subject in self.subjects(survey) {
                let subject = subject?;
                drifts.extend(subject.repairs(&self.chosen.fixes())?);
                let planned = subject.plan(&self.chosen.fixes(), &mut summary)?;
                drifts.extend(subject.drifts(&planned)?);
                changes.extend(planned);
            }
            writes.extend(self.record(survey, &changes)?);
            work.push(drifts);
        }
        summary.require_fit(|| self.fitting())?;
        let (fixes, folders) = (self.chosen.names(), self.commit(writes, work)?);
        let before = self.surveys.iter().flat_map(|survey| &survey.record).flat_map(|record| &record.fixes);
        let removed = before.filter(|name| !fixes.contains(name)).cloned().collect();
        Ok(Applied { fixes, removed, changed: !folders.is_empty(), folders, summary })
    }

    pub fn revert(&self) -> Result<Vec<Touched>> {
        let (mut writes, mut work) = (vec![], vec![]);
        for survey in &self.surveys {
            if let Some(path) = survey.paths(Condition::Replaced).next() {
                return Err(survey.refusal(path).into());
            }
            let mut drifts = vec![];
            for subject in self.subjects(survey) {
                let subject = subject?;
                subject.require_originals()?;
                drifts.extend(subject.drifts(&[])?);
            }
            writes.extend(self.archive.forget(&place(&survey.unit), self.argument_for(survey)));
            work.push(drifts);
        }
        self.commit(writes, work)
    }

    fn record(&self, survey: &Survey, changes: &[Change]) -> Result<Vec<Write>> {
        let file = |Change { path, before, after, .. }: &Change| PatchedFile {
            path: path.clone(),
            pristine: before.as_deref().map(blob_id),
            patched: blob_id(&**after),
        };
        let record = Record {
            format: undo::FORMAT,
            root: survey.unit.disk.root().display().to_string(),
            choice: self.chosen.selection.clone(),
            fixes: self.chosen.names(),
            files: changes.iter().map(file).collect(),
        };
        let originals: Vec<_> = changes.iter().filter_map(|change| Some(change.before.as_ref()?.as_str())).collect();
        self.archive.store(&record, &originals, &place(&survey.unit), self.argument_for(survey))
    }

    fn argument_for(&self, survey: &Survey) -> Option<&str> {
        std::ptr::eq(survey, &self.surveys[0]).then_some(&self.argument)
    }

    /// One transaction: `writes` to the undo data, then each folder's `work`.
    fn commit(&self, mut writes: Vec<Write>, work: Vec<Vec<Drift>>) -> Result<Vec<Touched>> {
        // Two folders may have the same original, and Windows will not stage one path twice.
        let mut seen = BTreeSet::new();
        writes.retain(|write| seen.insert(write.path.clone()));
        let mut touched = vec![];
        for (survey, mut drifts) in self.surveys.iter().zip(work).filter(|(_, drifts)| !drifts.is_empty()) {
            if let Some(blocked) = drifts.iter().find(|drift| drift.is_blocked) {
                return Err(survey.refusal(&blocked.path).into());
            }
            survey.unit.require_writable()?;
            drifts.sort_by_key(Drift::turn);
            let (Unit { disk, .. }, mut files) = (&survey.unit, vec![]);
            for Drift { path, wanted, .. } in drifts {
                writes.push(Write { path: disk.resolve(&path)?, text: wanted, within: disk.root().into() });
                files.push(path);
            }
            let packages = survey.unit.package_dirs().filter(|dir| files.iter().any(|path| is_within(path, dir)));
            touched.push(Touched { root: disk.root().into(), packages: packages.map(String::from).collect(), files });
        }
        self.state.commit(&writes)?;
        Ok(touched)
    }
}

/// The choice that the files show, as they do after a move or a change of branch, or else the last one made here.
fn last_choice(survey: &Survey, archive: &Archive, argument: &str) -> Option<Selection> {
    let last = || {
        let record = archive.records.get(&archive.last(&place(&survey.unit), Some(argument))?);
        if record.is_none() {
            anstream::eprintln!(
                "The record of the last `apply` here cannot be used, so its choice of fixes is not known."
            );
        }
        record
    };
    survey.record.as_ref().or_else(last).map(|record| record.choice.clone())
}

/// The packages that only a user's own recipes have changed: they are put back even if those are gone.
fn other_patched_packages<'a>(surveys: &[Survey], archive: &'a Archive) -> Vec<&'a str> {
    let Some(layout) = surveys.first().and_then(|survey| survey.unit.layouts.first()) else { return vec![] };
    let files = archive.records.values().flat_map(|record| &record.files);
    let names = files.filter_map(|file| split_package(&file.path)).map(|(name, _)| name);
    names
        .filter(|name| !layout.dependents.contains_key(*name))
        .filter_map(|name| name.strip_prefix(&layout.naming.prefix))
        .collect()
}
