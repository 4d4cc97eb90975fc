//! Planning on a commit, which becomes the base of a series.

use anyhow::Result;

use super::probe::Prober;
use super::{Located, Plan, Planner, Pristine, Summary};
use crate::dsh::Layout;
use crate::dsh::pin::{PIN, TagStatus};
use crate::recipe::{Cookbook, Recipe};
use crate::tree::Commit;

#[derive(Debug, thiserror::Error)]
#[error("{revision} is already patched: {path} holds a fix")]
pub struct AlreadyPatched {
    pub revision: String,
    pub path: String,
}

/// The cause beneath an [`Unplaced`](super::Unplaced): those of the selected fixes that can be placed.
#[derive(Debug, thiserror::Error)]
#[error("{} of the selected fixes would fit", if .0.is_empty() { "none" } else { "only some" })]
pub struct Fitting(pub Vec<String>);

impl Summary {
    /// Fails unless every code edit landed, and then asks which fixes would.
    pub fn require_fit<'a>(&self, fitting: impl FnOnce() -> Result<Vec<&'a Recipe>>) -> Result<()> {
        let Err(unplaced) = self.require_complete(false) else { return Ok(()) };
        let names = fitting()?.iter().map(|fix| fix.name().into()).collect();
        Err(anyhow::Error::new(Fitting(names)).context(unplaced))
    }
}

pub struct Base<'a> {
    pub book: &'a Cookbook,
    pub fixes: Vec<&'a Recipe>,
    pub commit: Commit,
    pub layout: Layout,
}

impl<'a> Base<'a> {
    pub fn new(book: &'a Cookbook, fixes: Vec<&'a Recipe>, commit: Commit) -> Result<Self> {
        let layout = || Layout::of_source(&commit, &commit.name(), &book.packages());
        Ok(Self { layout: rayon::join(layout, || book.companions()).0?, book, fixes, commit })
    }

    /// Whether upstream's gates were run on just this result.
    pub fn is_ready_for_upstream(&self) -> bool {
        self.is_verified() && self.book.is_default_series(&self.fixes)
    }

    /// The built-in companions are written for such a commit, so there every one has to land.
    fn is_verified(&self) -> bool {
        PIN.of(&self.commit).is_some_and(|pinned| pinned.status == TagStatus::Verified)
            && self.fixes.iter().all(|fix| fix.is_built_in)
    }

    /// Hands a complete plan to `then`.
    pub fn plan<T>(&self, then: impl FnOnce(&Planner, &Plan, Summary) -> Result<T>) -> Result<T> {
        self.attempt(|planner, plan, summary| {
            summary.require_fit(|| planner.fitting(&self.fixes))?;
            summary.require_complete(self.is_verified())?;
            then(planner, plan, summary)
        })
    }

    /// The sites that were found, and whether that is all of them.
    pub fn locate(&self) -> Result<(Vec<Located>, Result<()>)> {
        self.attempt(|planner, _, summary| {
            Ok((planner.locate(&self.fixes, |_| true)?, summary.require_fit(|| planner.fitting(&self.fixes))))
        })
    }

    fn attempt<T>(&self, then: impl FnOnce(&Planner, &Plan, Summary) -> Result<T>) -> Result<T> {
        let files = Pristine::new(&self.commit);
        if let Some(path) = self.patched_file(&files)? {
            return Err(AlreadyPatched { revision: self.commit.name(), path }.into());
        }
        let planner = Planner::new(self.book, &self.layout, &files);
        let (plan, mut summary) = (planner.plan(&self.fixes)?, Summary::default());
        summary.add(&plan);
        then(&planner, &plan, summary)
    }

    pub fn patched_file(&self, files: &Pristine) -> Result<Option<String>> {
        let prober = Prober { book: self.book, layout: &self.layout, files };
        self.layout.all_packages().find_map(|(name, _)| prober.patched_file(name).transpose()).transpose()
    }
}
