//! From the state after each fix to a plan: the search for leftovers, and the files as they will be written.

use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;

use super::finder::{Finder, Matches};
use super::report::{Files, Obstacle};
use super::{Change, Plan, Planner, Step, Workspace};
use crate::recipe::Recipe;
use crate::syntax::style::Style;
use crate::syntax::{Document, fitted};

/// One fix, with the states that it went through.
pub struct Stage<'a> {
    pub step: Step<'a>,
    pub parts: Vec<&'a Recipe>,
    pub before: Workspace<'a>,
    /// With the code edits, and not yet the companions.
    pub edited: Workspace<'a>,
    pub after: Workspace<'a>,
}

impl<'a> Planner<'a> {
    pub(super) fn conclude(&'a self, stages: Vec<Stage<'a>>) -> Result<Plan<'a>> {
        let (leftovers, written): (Vec<_>, _) =
            rayon::join(|| stages.par_iter().map(|stage| self.leftovers(stage)).collect(), || self.written(&stages));
        let (mut steps, mut latest, mut is_sound) = (vec![], Files::new(), true);
        for ((Stage { mut step, .. }, leftovers), written) in stages.into_iter().zip(leftovers).zip(written) {
            // What an edit that failed has left behind is no news.
            if is_sound && step.failures.is_empty() {
                leftovers.into_iter().try_for_each(|(why, found)| step.attempt(why, found).map(drop))?;
            }
            let written = step.attempt("write its files", written)?.unwrap_or_default();
            step.changes = if self.is_build() { vec![] } else { self.changes(&latest, &written)? };
            latest.extend(written);
            is_sound &= step.failures.is_empty();
            steps.push(step);
        }
        Ok(Plan { steps, changes: self.changes(&Files::new(), &latest)? })
    }

    /// The result of each search for what must be gone by now, with why it must.
    fn leftovers(&'a self, stage: &Stage<'a>) -> Vec<(&'a str, Result<Matches, Obstacle>)> {
        let leftovers = stage.parts.iter().flat_map(|recipe| &recipe.leftovers);
        let packages = || self.layout.all_packages().filter(|(_, package)| package.editable);
        let checks = Vec::from_iter(leftovers.flat_map(|leftover| packages().map(move |(name, _)| (leftover, name))));
        let finder = Finder { planner: self, workspace: &stage.edited };
        checks.into_par_iter().map(|(it, name)| (it.why.as_str(), finder.counted(&it.search, Some(name)))).collect()
    }

    /// What each stage writes.
    fn written(&self, stages: &[Stage]) -> Vec<Result<Files, Obstacle>> {
        // A build has no commits, so its earlier states only serve to tell which fix is at fault.
        if let ([first, ..], [earlier @ .., last], true) = (stages, stages, self.is_build())
            && let Ok(files) = self.files(&first.before, &last.after)
        {
            return earlier.iter().map(|_| Files::new()).chain([files]).map(Ok).collect();
        }
        let mut written: Vec<_> = stages.par_iter().map(|stage| self.files(&stage.before, &stage.after)).collect();
        // A later fix to the same file would only meet the same fault.
        written.iter_mut().filter(|files| files.is_err()).skip(1).for_each(|files| *files = Ok(Files::new()));
        written
    }

    /// The contents of every file that has been changed or added since `before`.
    fn files(&self, before: &Workspace, after: &Workspace) -> Result<Files, Obstacle> {
        let changed = after.edited.par_iter().filter(|(path, new)| !before.has_unchanged(path, new));
        let edited = || changed.map(|(path, document)| Ok((path.clone(), self.contents(document)?))).collect();
        let (drafts, edited): (_, Vec<Result<_, Obstacle>>) = rayon::join(|| self.finish_drafts(before, after), edited);
        drafts?.into_iter().map(Ok).chain(edited).collect()
    }

    fn contents(&self, edited: &Arc<Document>) -> Result<Arc<String>, Obstacle> {
        // A copy has no stock file behind it, or only the link that it replaces.
        let style = Style::of(self.pristine.document(&edited.path).ok().flatten().as_ref().unwrap_or(edited));
        Ok(edited.encoding.encode(fitted(&*Workspace::published(edited)?, style, self.is_build())?))
    }

    fn changes(&self, earlier: &Files, later: &Files) -> Result<Vec<Change>> {
        let mut changes = vec![];
        for (path, after) in later {
            let link = if earlier.contains_key(path) { None } else { self.pristine.tree.replaceable_link(path)? };
            let before = match earlier.get(path) {
                None if link.is_none() => self.pristine.document(path)?.map(|it| it.encoding.encode(it.text.clone())),
                known => known.cloned(),
            };
            if before.as_ref() != Some(after) {
                changes.push(Change { path: path.clone(), before, after: after.clone(), link });
            }
        }
        Ok(changes)
    }
}
