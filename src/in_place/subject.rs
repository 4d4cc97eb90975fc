//! One layout of a target that may already be patched, seen as it was before.

use std::collections::BTreeMap;

use anyhow::Result;

use super::Error;
use super::status::{FixState, FixStatus};
use super::survey::Survey;
use crate::dsh::{Flavor, Layout};
use crate::plan::probe::Prober;
use crate::plan::{Plan, Planner, Pristine};
use crate::recipe::{Cookbook, Recipe};
use crate::tree::blob_id;
use crate::tree::{Tree, is_within};

pub struct Subject<'a> {
    book: &'a Cookbook,
    survey: Option<&'a Survey<'a>>,
    given: &'a Layout,
    /// As `given`, but with the frozen packages not editable.
    layout: Layout,
    current: Pristine<'a>,
    pristine: Pristine<'a>,
    /// Packages that are patched but whose pristine text we do not have, each with the file that shows it.
    frozen: BTreeMap<String, String>,
}

impl<'a> Subject<'a> {
    pub fn new(
        book: &'a Cookbook,
        given: &'a Layout,
        current: &'a dyn Tree,
        survey: Option<&'a Survey<'a>>,
    ) -> Result<Self> {
        let pristine = Pristine::new(survey.map_or(current, |survey| survey));
        let mut subject = Self {
            book,
            survey,
            given,
            layout: given.clone(),
            current: Pristine::new(current),
            pristine,
            frozen: BTreeMap::new(),
        };
        subject.frozen = subject.find_frozen()?;
        for package in subject.layout.packages.values_mut() {
            package.editable &= !subject.frozen.contains_key(&package.dir);
        }
        Ok(subject)
    }

    /// A source tree is one piece, while each package of a build stands alone.
    fn find_frozen(&self) -> Result<BTreeMap<String, String>> {
        let prober = Prober { book: self.book, layout: self.given, files: &self.pristine };
        let is_source = self.given.flavor == Flavor::Source;
        let own = || self.given.packages.iter().filter(|(_, package)| package.editable);
        let diverged = self.survey.filter(|survey| survey.is_patched()).map_or(&[][..], |survey| &survey.diverged);
        let mut frozen = BTreeMap::new();
        for (name, package) in own() {
            // In a build, a changed file that holds no edit is simply a new version of it.
            let edited = diverged
                .iter()
                .find(|file| is_source || file.pristine.is_none() && is_within(&file.path, &package.dir));
            let evidence = edited.map(|file| file.path.clone()).or(prober.patched_file(name)?);
            frozen.extend(evidence.map(|path| (package.dir.clone(), path)));
        }
        Ok(match frozen.values().next().filter(|_| is_source) {
            Some(path) => own().map(|(_, package)| (package.dir.clone(), path.clone())).collect(),
            None => frozen,
        })
    }

    pub fn planner(&self) -> Planner<'_> {
        Planner::new(self.book, &self.layout, &self.pristine)
    }

    /// Whether `path` must stay as it is.
    pub fn is_frozen(&self, path: &str) -> bool {
        self.frozen.keys().any(|dir| self.given.flavor == Flavor::Source || is_within(path, dir))
    }

    /// Refuses if any package is frozen.
    pub fn require_pristine(&self) -> Result<(), Error> {
        self.frozen.values().next().map_or(Ok(()), |path| Err(self.refusal(path)))
    }

    /// Refuses unless each frozen package already holds exactly `fixes`.
    pub fn require_selection(&self, fixes: &[&Recipe]) -> Result<()> {
        if self.frozen.is_empty() {
            return Ok(());
        }
        for status in self.status()? {
            let contrary = if fixes.iter().any(|fix| fix.name() == status.name) {
                &status.missing_from
            } else {
                &status.present_in
            };
            if let Some(path) = contrary.iter().find_map(|dir| self.frozen.get(dir)) {
                return Err(self.refusal(path).into());
            }
        }
        Ok(())
    }

    fn refusal(&self, path: &str) -> Error {
        let shown = self.survey.map_or(path.into(), |survey| survey.disk.root().join(path).display().to_string());
        match self.survey.is_some_and(|survey| survey.diverged.iter().any(|file| file.path == path)) {
            true => Error::EditedSince { path: shown },
            false => Error::NoUndoData { path: shown },
        }
    }

    pub fn status(&self) -> Result<Vec<FixStatus>> {
        let planner = self.planner();
        let fixes: Vec<_> = self.book.fixes().collect();
        let plan = planner.plan(&fixes)?;
        let prober = Prober { book: self.book, layout: self.given, files: &self.current };
        let mut statuses = fixes.iter().map(|fix| FixStatus::read(fix, &plan, &prober)).collect::<Result<Vec<_>>>()?;
        let applied = self.survey.map_or(&[][..], Survey::applied_fixes);
        // A fix from a `--patches` folder that was not given this time cannot be compared.
        let recipes: Option<Vec<_>> = applied.iter().map(|name| self.book.recipe(name)).collect();
        if let Some(recipes) = recipes.filter(|recipes| !recipes.is_empty())
            && self.differs_from(&planner.plan(&recipes)?)
        {
            let stale = statuses
                .iter_mut()
                .filter(|status| applied.contains(&status.name) && status.state != FixState::CannotBePlaced);
            stale.for_each(|status| status.state = FixState::Outdated);
        }
        Ok(statuses)
    }

    /// Whether a file that is as we wrote it would be written differently today.
    fn differs_from(&self, plan: &Plan) -> bool {
        let is_own = |path: &str| {
            self.given.flavor == Flavor::Source
                || self.given.packages.values().any(|package| package.editable && is_within(path, &package.dir))
        };
        let mut held = self
            .survey
            .iter()
            .flat_map(|survey| survey.held.values())
            .filter(|file| is_own(&file.path) && !self.is_frozen(&file.path));
        held.any(|file| {
            !plan.changes.iter().any(|change| change.path == file.path && blob_id(&change.after) == file.patched)
        })
    }
}
