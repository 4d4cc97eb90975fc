//! Edits that are all located in one state of the workspace and then made together.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;

use super::Planner;
use super::finder::{Finder, Matches};
use super::report::{Obstacle, Verdict};
use super::workspace::{Draft, Workspace};
use crate::dsh::{ANCHOR_PACKAGE, Flavor};
use crate::recipe::Recipe;
use crate::recipe::manifest::Edit;
use crate::syntax::Problem;
use crate::syntax::imports::{self, Keyword};
use crate::syntax::operation::Place;
use crate::syntax::rewrite;
use crate::syntax::splice::Splice;
use crate::syntax::style::Style;
use crate::syntax::{Document, Encoding};
use crate::tree::join;

/// One edit in one of its packages.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub edit: &'a Edit,
    pub package: Option<&'a str>,
}

impl<'a> Task<'a> {
    pub fn all(edits: impl IntoIterator<Item = &'a Edit>) -> Vec<Self> {
        edits
            .into_iter()
            .flat_map(|edit| edit.packages().into_iter().map(move |package| Self { edit, package }))
            .collect()
    }
}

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
    pub(super) fn run(&'a self, recipe: &Recipe, tasks: &[Task], workspace: &mut Workspace<'a>) -> Vec<Attempt> {
        // Our own files come first, so that the other edits can import what they export.
        let mut attempts: Vec<_> = tasks.iter().map(|task| self.create(recipe, *task, workspace)).collect();
        let changes = (0..tasks.len()).filter(|index| tasks[*index].edit.create.is_none());
        let (ours, theirs): (Vec<_>, Vec<_>) =
            changes.partition(|index| self.book.module_of(tasks[*index].edit).is_some());
        for round in [ours, theirs] {
            self.change(tasks, &round, &mut attempts, workspace);
        }
        attempts
    }

    /// Makes the tasks whose indices are in `round`.
    fn change(&'a self, tasks: &[Task], round: &[usize], attempts: &mut [Attempt], workspace: &mut Workspace<'a>) {
        let finder = Finder { planner: self, workspace };
        let located: Vec<_> = round.par_iter().map(|&index| (index, locate(finder, tasks[index]))).collect();
        let mut pending = BTreeMap::new();
        for (index, found) in located {
            attempts[index] = found.and_then(|(verdict, matches)| {
                self.record(tasks[index], index, matches, workspace, &mut pending)?;
                Ok(verdict)
            });
        }
        let rewritten: Vec<_> =
            pending.into_par_iter().map(|(_, file)| (file.task, self.rewrite(file, workspace))).collect();
        for (index, result) in rewritten {
            match result {
                Ok(document) => workspace.store(document),
                Err(problem) => attempts[index] = Err(problem.into()),
            }
        }
    }

    fn create(&'a self, recipe: &Recipe, Task { edit, package }: Task, workspace: &mut Workspace<'a>) -> Attempt {
        let Some(relative) = &edit.create else { return Ok(Verdict::NotNeeded) };
        let excuse = Finder { planner: self, workspace }.excuse(edit, package);
        if let Ok(Some(excuse)) = excuse {
            return Ok(excuse);
        }
        // Made even if a premise fails, or every edit that uses the file would be reported as well.
        let made = self.add_file(recipe, Task { edit, package }, relative, workspace);
        excuse.and(made)
    }

    fn add_file(
        &self,
        recipe: &Recipe,
        Task { edit, package }: Task,
        relative: &str,
        workspace: &mut Workspace,
    ) -> Attempt {
        let dir = self.layout.dir(package).unwrap_or_default();
        let path = join(dir, relative);
        if workspace.document(&path)?.is_some() {
            return Err(Problem::new(format!("{path} already exists")).into());
        }
        if let Some(model) = &edit.copy {
            let model = join(dir, model);
            let model =
                workspace.document(&model)?.ok_or_else(|| Problem::new(format!("there is no {model} to copy")))?;
            workspace.store(Document::new(&path, model.text.clone(), model.encoding));
        } else {
            let text = edit.from.as_ref().and_then(|from| recipe.file(from)).unwrap_or_default();
            let empty = Document::new(&path, String::new(), Encoding::default());
            let (document, _) = rewrite::checked(&empty, vec![Splice::insert(0, text)])?;
            workspace.drafts.insert(
                path,
                Draft { document: Arc::new(document), package: package.unwrap_or(ANCHOR_PACKAGE).into() },
            );
        }
        Ok(Verdict::Placed)
    }

    fn record(
        &self,
        task: Task,
        index: usize,
        matches: Matches,
        workspace: &mut Workspace,
        pending: &mut BTreeMap<String, Pending>,
    ) -> Result<(), Problem> {
        for (document, hit) in matches {
            let new = || Pending { document: document.clone(), splices: vec![], names: BTreeMap::new(), task: index };
            let file = pending.entry(document.path.clone()).or_insert_with(new);
            let is_draft = workspace.drafts.contains_key(&document.path);
            let style = Style::of(&document);
            for (operation, capture, template) in task.edit.operations() {
                // A site's patterns may capture different names: the code's shape chooses the operation.
                let Some(range) = hit.capture(capture) else { continue };
                let template = if is_draft { template.into() } else { self.layout.naming.rename(template) };
                file.splices.push(Place { document: &document, style, hit: &hit, range }.splice(operation, &template)?);
            }
            for (keyword, wanted) in [(Keyword::Import, &task.edit.import), (Keyword::Export, &task.edit.export)] {
                for wanted in wanted {
                    let (name, specifier) = self.resolve_import(wanted, &document.path, task.package, workspace)?;
                    file.names.entry((keyword, specifier)).or_default().insert(name);
                }
            }
        }
        Ok(())
    }

    fn rewrite(
        &self,
        Pending { document, mut splices, names, .. }: Pending,
        workspace: &Workspace,
    ) -> Result<Document, Problem> {
        for ((keyword, specifier), names) in names {
            splices.extend(imports::add(&document, keyword, &specifier, &names)?);
        }
        let (spliced, new) = rewrite::checked(&document, splices)?;
        let flavor = if workspace.drafts.contains_key(&document.path) { Flavor::Source } else { self.layout.flavor };
        rewrite::fitted(spliced, &new, Style::of(&document), flavor == Flavor::Build)
    }
}

fn locate(finder: Finder, Task { edit, package }: Task) -> Result<(Verdict, Matches), Obstacle> {
    match finder.excuse(edit, package)? {
        Some(excuse) => Ok((excuse, vec![])),
        None => Ok((Verdict::Placed, finder.matches(edit, package)?)),
    }
}
