//! What planning produces.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Serialize;

use crate::recipe::{Edit, Recipe};
use crate::syntax::{self, Problem};

/// One file before and after. `None` is a file that does not exist.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub path: String,
    pub before: Option<Arc<String>>,
    pub after: Arc<String>,
    /// Where the symbolic link led that this new file replaces.
    pub link: Option<String>,
}

/// Contents by path.
pub type Files = BTreeMap<String, Arc<String>>;

pub struct Plan<'a> {
    pub steps: Vec<Step<'a>>,
    /// From the pristine target to the result of the last fix.
    pub changes: Vec<Change>,
}

impl Plan<'_> {
    /// The steps that change something. A fix that upstream has made whole needs no commit.
    pub fn commits(&self) -> impl DoubleEndedIterator<Item = &Step<'_>> {
        self.steps.iter().filter(|step| !step.changes.is_empty())
    }
}

/// One fix, with its groundwork and companions.
pub struct Step<'a> {
    pub fix: &'a Recipe,
    pub outcomes: Vec<Outcome<'a>>,
    pub failures: Vec<Failure>,
    pub skipped: Vec<Skipped>,
    /// From the result of the fix before. Empty for a build, which has no commits to fill.
    pub changes: Vec<Change>,
}

impl Step<'_> {
    /// Notes a problem as a failure of this fix, and hands on anything worse.
    pub(super) fn attempt<T>(
        &mut self,
        why: &str,
        result: Result<T, impl Into<Obstacle>>,
    ) -> anyhow::Result<Option<T>> {
        match result {
            Ok(value) => return Ok(Some(value)),
            Err(obstacle) => self.failures.push(Failure::new(self.fix, why, obstacle.into().into_problem()?)),
        }
        Ok(None)
    }
}

/// What became of one code edit in one package.
pub struct Outcome<'a> {
    pub recipe: &'a Recipe,
    pub edit: &'a Edit,
    pub package: &'a str,
    pub verdict: Verdict,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Placed,
    Failed,
    FixedUpstream,
    /// The code has another shape, or the edit is for the other flavor.
    NotNeeded,
    PackageAbsent,
    /// The package is only there to be read.
    NotEditable,
}

#[derive(Clone, Debug, Serialize)]
pub struct Failure {
    pub fix: String,
    pub edit: String,
    #[serde(flatten)]
    pub problem: Problem,
}

impl Failure {
    pub fn new(fix: &Recipe, why: &str, problem: Problem) -> Self {
        Self { fix: fix.name().into(), edit: why.into(), problem }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{} {} could not be placed, so nothing was changed", .0.len(), if .0.len() == 1 { "edit" } else { "edits" })]
pub struct Unplaced(pub Vec<Failure>);

#[derive(Clone, Serialize)]
pub struct Skipped {
    #[serde(flatten)]
    pub failure: Failure,
    pub next_step: String,
}

/// Why an edit did not land: the code is not as expected, or it cannot be read at all.
pub enum Obstacle {
    Problem(Problem),
    Fatal(anyhow::Error),
}

impl From<Problem> for Obstacle {
    fn from(problem: Problem) -> Self {
        Self::Problem(problem)
    }
}

impl From<anyhow::Error> for Obstacle {
    fn from(error: anyhow::Error) -> Self {
        Self::Fatal(error)
    }
}

impl From<syntax::Error> for Obstacle {
    fn from(error: syntax::Error) -> Self {
        Self::Fatal(error.into())
    }
}

impl Obstacle {
    pub fn into_problem(self) -> anyhow::Result<Problem> {
        match self {
            Self::Problem(problem) => Ok(problem),
            Self::Fatal(error) => Err(error),
        }
    }
}

/// What plans have to tell the user, gathered over every copy that is patched.
#[derive(Default, Serialize)]
pub struct Summary {
    pub fixed_upstream: BTreeSet<EditName>,
    pub absent_packages: BTreeSet<String>,
    pub skipped: Vec<Skipped>,
    #[serde(skip)]
    failures: Vec<Failure>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct EditName {
    pub fix: String,
    pub edit: String,
}

impl Summary {
    pub fn add(&mut self, plan: &Plan) {
        for step in &plan.steps {
            self.failures.extend(step.failures.iter().cloned());
            self.skipped.extend(step.skipped.iter().cloned());
            let with = |verdict| step.outcomes.iter().filter(move |outcome| outcome.verdict == verdict);
            self.absent_packages.extend(with(Verdict::PackageAbsent).map(|outcome| outcome.package.into()));
            self.fixed_upstream.extend(
                with(Verdict::FixedUpstream)
                    .map(|outcome| EditName { fix: step.fix.name().into(), edit: outcome.edit.why.clone() }),
            );
        }
    }

    /// Fails unless every code edit landed and, if `strict`, every companion too.
    pub fn require_complete(&self, strict: bool) -> Result<(), Unplaced> {
        let skipped = self.skipped.iter().filter(|_| strict).map(|skipped| &skipped.failure);
        let failures: Vec<_> = self.failures.iter().chain(skipped).cloned().collect();
        if failures.is_empty() { Ok(()) } else { Err(Unplaced(failures)) }
    }
}
