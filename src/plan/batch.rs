//! Edits that are all located in one state of the workspace and then made together.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;

use super::finder::{Finder, Matches};
use super::report::{Obstacle, Verdict};
use super::workspace::{Draft, Workspace};
use super::{Planner, Task};
use crate::dsh::ANCHOR_PACKAGE;
use crate::recipe::{Action, Contents, Module, Step};
use crate::syntax::imports::{self, Keyword};
use crate::syntax::operation::{Operation, Place};
use crate::syntax::splice::Splice;
use crate::syntax::{Document, Encoding, Problem, rewrite};
use crate::tree::join;

pub type Attempt = Result<Verdict, Obstacle>;

/// All that the batch does to one file.
struct Pending {
    document: Arc<Document>,
    splices: Vec<Splice>,
    names: BTreeMap<(Keyword, String), BTreeSet<String>>,
    /// The first task to touch the file, which is blamed if the result is unsound.
    task: usize,
}

impl<'a> Planner<'a> {
    /// Makes each task that can be made, and says what became of each.
    pub(super) fn run(&'a self, tasks: &[Task], workspace: &mut Workspace<'a>) -> Vec<Attempt> {
        // New files come first, then edits to them, so that the other edits can import what they export.
        let mut attempts: Vec<_> = tasks.iter().map(|task| self.create(*task, workspace)).collect();
        let (ours, theirs): (Vec<_>, Vec<_>) =
            tasks.iter().copied().enumerate().partition(|(_, task)| self.is_ours(*task));
        for round in [ours, theirs] {
            self.change(&round, &mut attempts, workspace);
        }
        attempts
    }

    fn change(&'a self, round: &[(usize, Task)], attempts: &mut [Attempt], workspace: &mut Workspace<'a>) {
        let finder = Finder { planner: self, workspace };
        let locate = |Task { edit, package }, search| match finder.excuse(edit, package)? {
            Some(excuse) => Ok((excuse, vec![])),
            None => Ok::<_, Obstacle>((Verdict::Placed, finder.editable(search, package)?)),
        };
        let located =
            round.par_iter().filter_map(|&(index, task)| Some((index, task, locate(task, task.edit.search()?))));
        let mut pending = BTreeMap::new();
        for (index, task, found) in located.collect::<Vec<_>>() {
            attempts[index] = found.and_then(|(verdict, matches)| {
                self.record(task, index, &matches, workspace, &mut pending)?;
                Ok(verdict)
            });
        }
        let rewritten: Vec<_> = pending.into_par_iter().map(|(_, file)| (file.task, self.rewrite(file))).collect();
        for (index, result) in rewritten {
            match result {
                Ok(document) => workspace.store(document),
                Err(obstacle) => attempts[index] = Err(obstacle),
            }
        }
    }

    fn create(&'a self, Task { edit, package }: Task, workspace: &mut Workspace<'a>) -> Attempt {
        let Action::Create { path, contents } = &edit.action else { return Ok(Verdict::NotNeeded) };
        let excuse = Finder { planner: self, workspace }.excuse(edit, package);
        if let Ok(Some(excuse)) = excuse {
            return Ok(excuse);
        }
        // Made even if a premise fails, or every edit that uses the file would be reported as well.
        let made = self.add_file(package, path, contents, workspace);
        excuse.and(made)
    }

    fn add_file(
        &self,
        package: Option<&str>,
        relative: &str,
        contents: &Contents,
        workspace: &mut Workspace,
    ) -> Attempt {
        let dir = self.dir(package).unwrap_or_default();
        let path = join(dir, relative);
        let replaces_link = matches!(contents, Contents::Copy(_))
            && !workspace.edited.contains_key(&path)
            && self.pristine.tree.replaceable_link(&path)?.is_some();
        if !workspace.is_repair && !replaces_link && workspace.document(&path)?.is_some() {
            return Err(Problem::new(format!("{path} already exists")).into());
        }
        match contents {
            Contents::Copy(model) => {
                let model = join(dir, model);
                let model = workspace.document(&model)?.ok_or(Problem::new(format!("there is no {model} to copy")))?;
                workspace.store(model.copied_to(&path));
            }
            Contents::Template(text) => {
                let empty = Document::new(&path, "", Encoding::default());
                let document = Arc::new(rewrite::checked(&empty, vec![Splice::insert(0, workspace.settled(text))])?);
                let package = package.unwrap_or(ANCHOR_PACKAGE);
                let built_name = super::modules::built_name(self.book, Module { package, path: relative });
                workspace.drafts.insert(path, Draft { document, package: package.into(), built_name });
            }
        }
        Ok(Verdict::Placed)
    }

    fn record(
        &self,
        task: Task,
        index: usize,
        matches: &Matches,
        workspace: &mut Workspace,
        pending: &mut BTreeMap<String, Pending>,
    ) -> Result<(), Obstacle> {
        let steps = task.edit.steps();
        for matches in matches.chunk_by(|a, b| Arc::ptr_eq(&a.0, &b.0)).filter(|_| !steps.is_empty()) {
            let document = &matches[0].0;
            let new = || Pending { document: document.clone(), splices: vec![], names: BTreeMap::new(), task: index };
            let file = pending.entry(document.path.clone()).or_insert_with(new);
            let removals = steps.iter().filter_map(|step| match step {
                Step::Splice { operation: Operation::Remove, capture, .. } => Some(capture),
                _ => None,
            });
            let removed: Vec<_> =
                removals.flat_map(|name| matches.iter().filter_map(|(_, hit)| hit.capture(name))).collect();
            let is_draft = workspace.drafts.contains_key(&document.path);
            for ((_, hit), step) in matches.iter().flat_map(|found| steps.iter().map(move |step| (found, step))) {
                match step {
                    Step::Splice { operation, capture, template } => {
                        // A site's patterns may capture different names: the code's shape chooses the operation.
                        let Some(range) = hit.capture(capture) else { continue };
                        let template = workspace.settled(template);
                        let template = if is_draft { template } else { self.layout.naming.rename(&template) };
                        file.splices
                            .extend(Place { document, hit, range, removed: &removed }.splice(*operation, &template)?);
                    }
                    Step::Name { keyword, .. } if self.is_build() && *keyword == keyword.of_types() => {}
                    Step::Name { keyword, name, from } => {
                        let specifier =
                            self.specifier(name, from.as_deref(), &document.path, task.package, workspace)?;
                        file.names.entry((*keyword, specifier)).or_default().insert(name.clone());
                    }
                }
            }
        }
        Ok(())
    }

    fn rewrite(&self, Pending { document, mut splices, names, .. }: Pending) -> Result<Document, Obstacle> {
        for ((keyword, specifier), names) in names {
            let pristine = self.pristine.document(&document.path)?.unwrap_or(document.clone());
            splices.extend(imports::add(&document, &pristine, keyword, &specifier, &names)?);
        }
        Ok(rewrite::checked(&document, splices)?)
    }
}
