//! Working out every change in memory, fix by fix, each on the result of the one before.

mod batch;
mod derive;
mod finder;
mod modules;
pub mod probe;
mod report;
mod sites;
mod workspace;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use anyhow::Result;

use crate::dsh::{Flavor, Layout};
use crate::recipe::manifest::Companion;
use crate::recipe::{Cookbook, Recipe};
use crate::syntax::{self, Problem};
use crate::tree;
use batch::Task;
use finder::Finder;
pub use modules::built_path;
use report::Obstacle;
pub use report::{Change, Failure, Outcome, Plan, Skipped, Step, Summary, Unplaced, Verdict};
pub use sites::Located;
pub use workspace::{Pristine, Workspace};

/// More would find nothing to do: a few large files make up most of the text.
const PARSING_THREADS: usize = 4;

/// Plans against one target. Plans from one planner share its parsed files.
pub struct Planner<'a> {
    pub book: &'a Cookbook,
    pub layout: &'a Layout,
    pristine: &'a Pristine<'a>,
}

impl<'a> Planner<'a> {
    pub fn new(book: &'a Cookbook, layout: &'a Layout, pristine: &'a Pristine<'a>) -> Self {
        Self { book, layout, pristine }
    }

    /// Goes on past a failed edit, so that one run reports them all: see [`Summary::require_complete`].
    pub fn plan(&'a self, fixes: &[&'a Recipe]) -> Result<Plan<'a>> {
        let queue = Mutex::new(self.files_to_parse(fixes));
        let next = || queue.lock().unwrap().pop();
        std::thread::scope(|threads| {
            // Parsing is most of the work, so it runs ahead of the edits that will need it.
            for _ in 0..rayon::current_num_threads().min(PARSING_THREADS) {
                threads.spawn(|| std::iter::from_fn(next).for_each(|document| _ = document.root()));
            }
            self.plan_in_order(fixes)
        })
    }

    fn plan_in_order(&'a self, fixes: &[&'a Recipe]) -> Result<Plan<'a>> {
        let mut workspace = Workspace::new(self.pristine);
        let (mut steps, mut files) = (vec![], BTreeMap::new());
        for (index, (fix, parts)) in self.series(fixes).into_iter().enumerate() {
            let mut step = self.step(fix, &parts, &mut workspace)?;
            if self.layout.flavor == Flavor::Source || index + 1 == fixes.len() {
                let earlier = std::mem::replace(&mut files, self.files(&workspace, &mut step)?);
                step.changes =
                    if self.layout.flavor == Flavor::Source { self.changes(&earlier, &files)? } else { vec![] };
            }
            steps.push(step);
        }
        Ok(Plan { steps, changes: self.changes(&BTreeMap::new(), &files)? })
    }

    /// Each fix with the recipes of its commit: groundwork goes to the first fix that uses it.
    fn series(&self, fixes: &[&'a Recipe]) -> Vec<(&'a Recipe, Vec<&'a Recipe>)> {
        let mut seen = BTreeSet::new();
        fixes
            .iter()
            .map(|fix| (*fix, self.book.parts_of(fix).filter(|part| seen.insert(part.name())).collect()))
            .collect()
    }

    fn step(&'a self, fix: &'a Recipe, parts: &[&'a Recipe], workspace: &mut Workspace<'a>) -> Result<Step<'a>> {
        let before = workspace.clone();
        let mut step = Step { fix, outcomes: vec![], failures: vec![], skipped: vec![], changes: vec![] };
        for recipe in parts {
            self.edit_code(recipe, workspace, &mut step)?;
        }
        if self.takes_companions() {
            for (recipe, companion) in
                parts.iter().flat_map(|recipe| recipe.companions().iter().map(move |companion| (recipe, companion)))
            {
                let problem = self.accompany(recipe, companion, workspace).err().map(as_reason_to_skip).transpose()?;
                step.skipped.extend(problem.map(|problem| Skipped {
                    failure: Failure::new(fix, &companion.why, problem),
                    next_step: companion.otherwise.clone(),
                }));
            }
            derive::line_citations(&self.book.series.cites_lines, self.layout, &before, workspace)?;
            derive::translation_records(self.layout, &before, workspace)?;
        }
        Ok(step)
    }

    fn edit_code(&'a self, recipe: &'a Recipe, workspace: &mut Workspace<'a>, step: &mut Step<'a>) -> Result<()> {
        let tasks = Task::all(recipe.edits());
        for (Task { edit, package }, attempt) in tasks.iter().zip(self.run(recipe, &tasks, workspace)) {
            let verdict = attempt.or_else(|obstacle| {
                step.failures.push(Failure::new(step.fix, &edit.why, obstacle.into_problem()?));
                anyhow::Ok(Verdict::Failed)
            })?;
            step.outcomes.push(Outcome { recipe, edit, package: package.unwrap_or_default(), verdict });
        }
        Ok(())
    }

    fn takes_companions(&self) -> bool {
        self.layout.flavor == Flavor::Source && self.layout.packages.values().all(|package| package.editable)
    }

    /// Makes all of a companion's edits, or none.
    fn accompany(
        &'a self,
        recipe: &Recipe,
        companion: &Companion,
        workspace: &mut Workspace<'a>,
    ) -> Result<(), Obstacle> {
        if let Some(condition) = &companion.when
            && !(Finder { planner: self, workspace }).holds(condition, None)?
        {
            return Ok(());
        }
        let mut trial = workspace.clone();
        let tasks = Task::all(companion.edit.iter().map(toml::Spanned::get_ref));
        self.run(recipe, &tasks, &mut trial).into_iter().try_for_each(|attempt| attempt.map(drop))?;
        *workspace = trial;
        Ok(())
    }

    /// The contents of every file that the workspace changes or adds.
    fn files(&self, workspace: &Workspace, step: &mut Step) -> Result<BTreeMap<String, String>> {
        let mut files = self.finish_drafts(workspace).or_else(|obstacle| {
            step.failures.push(Failure::new(step.fix, "write the new files", obstacle.into_problem()?));
            anyhow::Ok(BTreeMap::new())
        })?;
        files.extend(workspace.edited.iter().map(|(path, document)| (path.clone(), document.encode())));
        Ok(files)
    }

    fn changes(&self, earlier: &BTreeMap<String, String>, later: &BTreeMap<String, String>) -> Result<Vec<Change>> {
        let mut changes = vec![];
        for (path, after) in later.iter().filter(|(path, after)| earlier.get(*path) != Some(after)) {
            let before = match earlier.get(path) {
                Some(before) => Some(before.clone()),
                None => self.pristine.document(path)?.map(|document| document.encode()),
            };
            changes.extend((before.as_ref() != Some(after)).then(|| Change {
                path: path.clone(),
                before,
                after: after.clone(),
            }));
        }
        Ok(changes)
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
