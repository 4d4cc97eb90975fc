//! One layout of a folder that may already be patched, seen as it was before.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;

use super::Error;
use super::drift::{self, Drift};
use super::status::{FixState, FixStatus, Status};
use super::survey::{Overlay, Survey, imports};
use crate::dsh::{Flavor, Layout};
use crate::plan::probe::Prober;
use crate::plan::{Change, Planner, Pristine, Step, Summary, Workspace};
use crate::recipe::{Cookbook, Recipe};
use crate::tree::{Tree, is_within};

pub struct Subject<'a> {
    book: &'a Cookbook,
    pub survey: &'a Survey,
    given: &'a Layout,
    /// As `given`, but with the frozen packages not editable.
    layout: Layout,
    /// Shared with the folder's other layouts, which read the same files for their premises.
    pristine: Arc<Pristine<'a>>,
    /// Packages that are patched but whose originals we do not have, each with the file that shows it.
    frozen: BTreeMap<String, String>,
}

impl<'a> Subject<'a> {
    pub fn all(book: &'a Cookbook, survey: &'a Survey) -> impl Iterator<Item = Result<Self>> {
        let pristine = Arc::new(Pristine::new(&survey.before));
        survey.unit.layouts.iter().map(move |layout| Self::new(book, layout, survey, pristine.clone()))
    }

    fn new(book: &'a Cookbook, given: &'a Layout, survey: &'a Survey, pristine: Arc<Pristine<'a>>) -> Result<Self> {
        let mut subject = Self { book, survey, given, layout: given.clone(), pristine, frozen: BTreeMap::new() };
        subject.frozen = subject.find_frozen()?;
        for package in subject.layout.all_packages_mut() {
            package.editable &= !subject.frozen.contains_key(&package.dir);
        }
        Ok(subject)
    }

    fn packages(&self) -> impl Iterator<Item = (&'a String, &'a String)> {
        self.given.all_packages().filter(|(_, package)| package.editable).map(|(name, package)| (name, &package.dir))
    }

    /// A source tree is one piece, while each package of a build stands alone.
    fn goes_with(&self, path: &str, package_dir: &str) -> bool {
        self.given.flavor == Flavor::Source || is_within(path, package_dir)
    }

    fn find_frozen(&self) -> Result<BTreeMap<String, String>> {
        let sign_in = |(name, dir): (&String, &String)| {
            self.survey.sign_of_patch(self.book, self.given, &self.pristine, name, dir)
        };
        let found: Vec<_> = Vec::from_iter(self.packages()).into_par_iter().map(sign_in).collect();
        let lost = self.survey.lost.keys().cloned().map(Ok);
        let signs = lost.chain(found.into_iter().filter_map(Result::transpose)).collect::<Result<Vec<_>>>()?;
        let sign_for = |dir: &String| Some((dir.clone(), signs.iter().find(|path| self.goes_with(path, dir))?.clone()));
        Ok(self.packages().filter_map(|(_, dir)| sign_for(dir)).collect())
    }

    /// Whether the undo data shows that the package is patched. It has no say on a frozen one.
    fn is_patched(&self, dir: &str) -> Option<bool> {
        let mut changed = self.survey.before.files.iter().filter(|(_, original)| original.is_some());
        (!self.frozen.contains_key(dir)).then(|| changed.any(|(path, _)| self.goes_with(path, dir)))
    }

    pub fn planner(&self) -> Planner<'_> {
        Planner::new(self.book, &self.layout, &self.pristine)
    }

    /// The changes for the packages that are not frozen.
    pub fn plan(&self, fixes: &[&Recipe], summary: &mut Summary) -> Result<Vec<Change>> {
        let planner = self.planner();
        let mut plan = planner.plan(fixes)?;
        // In a frozen package, what looks like upstream's fix may be our own.
        let is_frozen = |name| self.packages().any(|(own, dir)| own == name && self.frozen.contains_key(dir));
        plan.steps.iter_mut().for_each(|step| step.outcomes.retain(|outcome| !is_frozen(outcome.package)));
        summary.add(&plan);
        Ok(plan.changes)
    }

    /// Refuses if any package is frozen.
    pub fn require_originals(&self) -> Result<(), Error> {
        self.frozen.values().next().map_or(Ok(()), |path| Err(self.survey.refusal(path)))
    }

    /// What has to be written for the packages that are not frozen to have `changes` and nothing else.
    pub fn drifts(&self, changes: &[Change]) -> Result<Vec<Drift>> {
        let is_open =
            |path| self.packages().any(|(_, dir)| !self.frozen.contains_key(dir) && self.goes_with(path, dir));
        let ours = self.survey.before.files.iter();
        let leftovers = ours.filter(|(path, _)| is_open(path) && changes.iter().all(|change| change.path != **path));
        let leftovers =
            leftovers.map(|(path, original)| Ok(Drift::of_leftover(self.survey, path, original.as_deref())));
        changes.iter().filter_map(|it| Drift::of_change(self.survey, it, false).transpose()).chain(leftovers).collect()
    }

    /// All that can be mended in a frozen package is our own modules. Refuses unless it then holds exactly `fixes`.
    pub fn repairs(&self, fixes: &[&Recipe]) -> Result<Vec<Drift>> {
        if self.frozen.is_empty() {
            return Ok(vec![]);
        }
        let repairs = self.module_drifts(fixes)?;
        let files = repairs.iter().map(|drift| (drift.path.clone(), drift.wanted.clone())).collect();
        let repaired = Overlay { disk: self.survey.unit.disk.clone(), files };
        let planner = self.planner();
        for status in self.read_fixes(&planner.plan(&Vec::from_iter(self.book.fixes()))?.steps, &[], &repaired)? {
            let is_selected = fixes.iter().any(|fix| fix.name() == status.name);
            let contrary = if is_selected { &status.missing_from } else { &status.present_in };
            if let Some(path) = contrary.iter().find_map(|dir| self.frozen.get(dir)) {
                return Err(self.survey.refusal(path).into());
            }
        }
        Ok(repairs)
    }

    /// How the modules of the frozen packages differ from those of `fixes`.
    fn module_drifts(&self, fixes: &[&Recipe]) -> Result<Vec<Drift>> {
        if self.frozen.is_empty() {
            return Ok(vec![]);
        }
        let files = Pristine::new(&self.survey.unit.disk);
        let (modules, mut drifts) = (Planner::new(self.book, self.given, &files).modules(fixes)?, vec![]);
        for dir in self.frozen.keys() {
            let code = Workspace::new(&files).files(dir, &[], self.given.flavor)?;
            let (mut wanted, mut spare): (Vec<_>, Vec<_>) =
                modules.iter().filter(|it| is_within(&it.path, dir)).partition(|_| self.given.flavor == Flavor::Source);
            // A built package has a copy of just those that it imports, or that they do.
            let mut importers: Vec<_> = code
                .iter()
                .filter(|file| modules.iter().all(|it| it.path != file.path))
                .map(|file| &file.text)
                .collect();
            while let Some(text) = importers.pop() {
                let imported: Vec<_> = spare.extract_if(.., |module| imports(text, &module.path)).collect();
                importers.extend(imported.iter().map(|module| &module.after));
                wanted.extend(imported);
            }
            for module in wanted {
                drifts.extend(Drift::of_change(self.survey, module, true)?);
            }
            let broken = Prober { book: self.book, layout: self.given, files: &files }.broken_module(dir)?;
            let unknown = broken.filter(|path| drifts.iter().all(|drift| drift.path != *path));
            drifts.extend(unknown.map(Drift::beyond_repair));
        }
        Ok(drifts)
    }

    /// Plans once if the copy is stock, or is known to have every fix that is `examined`.
    pub fn status(&self, examined: &[&Recipe]) -> Result<Status> {
        let (planner, all) = (self.planner(), Vec::from_iter(self.book.fixes()));
        let applied: Vec<_> = all.iter().copied().filter(|fix| self.is_recorded(fix.name())).collect();
        let (changes, mut steps) = match applied.is_empty() {
            true => (vec![], vec![]),
            false => planner.plan(&applied).map(|plan| (plan.changes, plan.steps))?,
        };
        if !self.frozen.is_empty() || !examined.iter().all(|fix| self.is_recorded(fix.name())) {
            steps = planner.plan(&all)?.steps;
        }
        let mut fixes = self.read_fixes(&steps, &changes, &self.survey.unit.disk)?;

        // A package that is stock is simply missing the fixes, and a companion that was undone harms nothing.
        let mut drifts = self.drifts(&changes)?;
        drifts.retain(|drift| {
            let counts =
                drift::is_code(&drift.path) || drift.is_outdated && self.survey.files.contains_key(&drift.path);
            counts
                && self
                    .packages()
                    .any(|(_, dir)| self.goes_with(&drift.path, dir) && self.is_patched(dir) == Some(true))
        });
        let is_held = |fix: &FixStatus| self.is_recorded(&fix.name) || !fix.present_in.is_empty();
        let held = fixes.iter().filter(|fix| is_held(fix)).filter_map(|fix| self.book.recipe(&fix.name));
        drifts.extend(self.module_drifts(&Vec::from_iter(held))?);

        let worst = drifts.iter().map(|drift| if drift.is_outdated { FixState::Outdated } else { FixState::Damaged });
        if let Some(worst) = worst.max() {
            let affected = fixes.iter_mut().filter(|fix| is_held(fix) && fix.state != FixState::CannotBePlaced);
            affected.for_each(|fix| fix.state = worst);
        }
        let damaged = drifts.into_iter().filter(|drift| !drift.is_outdated).map(|drift| drift.path).collect();
        Ok(Status { fixes, damaged, without_undo_data: self.frozen.values().cloned().collect(), ..Status::default() })
    }

    fn is_recorded(&self, fix: &str) -> bool {
        self.survey.record.iter().flat_map(|record| &record.fixes).any(|name| name == fix)
    }

    fn read_fixes(&self, steps: &[Step], planned: &[Change], current: &dyn Tree) -> Result<Vec<FixStatus>> {
        let prober = Prober { book: self.book, layout: self.given, files: &Pristine::new(current) };
        let read = |fix: &Recipe| {
            let recorded = |dir: &str| Some(self.is_patched(dir)? && self.is_recorded(fix.name()));
            FixStatus::read(fix, steps, planned, &prober, recorded).transpose()
        };
        self.book.fixes().filter_map(read).collect()
    }
}
