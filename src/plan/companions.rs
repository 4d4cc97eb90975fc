//! The edits to upstream's tests, docs and fixtures that go with a commit.

use anyhow::Result;

use super::finder::Finder;
use super::report::{Failure, Obstacle, Skipped, Step};
use super::workspace::Workspace;
use super::{Planner, Task, derive};
use crate::recipe::Companion;
use crate::syntax::{self, Problem};
use crate::tree;

impl<'a> Planner<'a> {
    pub(super) fn takes_companions(&self) -> bool {
        !self.is_build() && self.layout.packages.values().all(|package| package.editable)
    }

    /// Makes the companions that have fallen due since `before`.
    pub(super) fn accompany(
        &'a self,
        before: &Workspace,
        workspace: &mut Workspace<'a>,
        step: &mut Step,
    ) -> Result<()> {
        for companion in self.book.companions() {
            let has_all = |state: &Workspace| companion.with.iter().all(|name| state.has(name));
            if has_all(before) || !has_all(workspace) || companion.without.iter().any(|name| workspace.has(name)) {
                continue;
            }
            if let Err(obstacle) = self.make(companion, workspace) {
                let failure = Failure::new(step.fix, &companion.why, as_reason_to_skip(obstacle)?);
                step.skipped.push(Skipped { failure, next_step: companion.otherwise.clone() });
            }
        }
        derive::line_citations(&self.book.cites_lines, self.layout, before, workspace)?;
        derive::translation_records(self.layout, before, workspace)
    }

    /// Makes all of a companion's edits, or none.
    fn make(&'a self, companion: &Companion, workspace: &mut Workspace<'a>) -> Result<(), Obstacle> {
        if (Finder { planner: self, workspace }).is_needed(&companion.guards, None)? {
            let mut trial = workspace.clone();
            self.run(&Task::all(&companion.edits, &[]), &mut trial)
                .into_iter()
                .try_for_each(|attempt| attempt.map(drop))?;
            *workspace = trial;
        }
        Ok(())
    }
}

/// A doc or fixture that we cannot take as text only costs its own companion.
fn as_reason_to_skip(obstacle: Obstacle) -> Result<Problem> {
    obstacle.into_problem().or_else(|error| {
        let is_unreadable =
            error.is::<tree::Error>() || matches!(error.downcast_ref(), Some(syntax::Error::NotUtf8 { .. }));
        if is_unreadable { Ok(Problem::new(error.to_string())) } else { Err(error) }
    })
}
