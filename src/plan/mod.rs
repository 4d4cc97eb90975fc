//! Working out every change in memory, fix by fix, each on the result of the one before.

mod ahead;
pub mod base;
mod batch;
mod companions;
mod conclusion;
mod derive;
mod finder;
mod modules;
pub mod probe;
mod report;
mod sites;
mod workspace;

use std::collections::BTreeSet;

use anyhow::Result;
use rayon::prelude::*;

use crate::dsh::{Flavor, Layout, Package};
use crate::recipe::{Cookbook, Edit, Guard, Recipe};
use crate::syntax::Problem;
use conclusion::Stage;
use finder::Finder;
pub use report::{Change, Failure, Outcome, Plan, Skipped, Step, Summary, Unplaced, Verdict};
pub use sites::Located;
pub use workspace::{Pristine, Workspace};

/// Plans against one target. Plans from one planner share its parsed files.
pub struct Planner<'a> {
    pub book: &'a Cookbook,
    pub layout: &'a Layout,
    pristine: &'a Pristine<'a>,
}

/// One edit in one package, or outside the packages.
#[derive(Clone, Copy)]
struct Task<'a> {
    edit: &'a Edit,
    package: Option<&'a str>,
}

impl<'a> Task<'a> {
    fn all(edits: &'a [Edit], lookalikes: &[(&'a str, &'a str)]) -> Vec<Self> {
        let packages = |edit: &'a Edit| {
            let alike = lookalikes.iter().filter(|(model, _)| edit.packages.iter().any(|name| name == model));
            let alike = BTreeSet::from_iter(alike.map(|(_, name)| *name));
            let named = edit.packages.iter().map(String::as_str).chain(alike).map(Some);
            named.chain(edit.packages.is_empty().then_some(None)).map(move |package| Self { edit, package })
        };
        edits.iter().flat_map(packages).collect()
    }
}

impl<'a> Planner<'a> {
    pub fn new(book: &'a Cookbook, layout: &'a Layout, pristine: &'a Pristine<'a>) -> Self {
        Self { book, layout, pristine }
    }

    /// Goes on past a failed edit, so that one run reports them all: see [`Summary::require_complete`].
    pub fn plan(&'a self, fixes: &[&'a Recipe]) -> Result<Plan<'a>> {
        self.with_work_ahead(fixes, || self.conclude(self.stages(fixes)?))
    }

    fn stages(&'a self, fixes: &[&'a Recipe]) -> Result<Vec<Stage<'a>>> {
        let (mut workspace, mut stages) = (self.workspace(fixes)?, vec![]);
        for (fix, parts) in self.series(fixes) {
            let mut step = Step { fix, outcomes: vec![], failures: vec![], skipped: vec![], changes: vec![] };
            let before = workspace.clone();
            step.attempt("add its sections", workspace.admit(&parts))?;
            parts.iter().try_for_each(|recipe| self.edit_code(recipe, &mut workspace, &mut step))?;
            if step.outcomes.iter().all(|it| matches!(it.verdict, Verdict::NotNeeded | Verdict::PackageAbsent)) {
                let problem = Problem::new("none of its edits applies here");
                step.failures.push(Failure::new(fix, "find the code to fix", problem));
            }
            let edited = workspace.clone();
            if self.takes_companions() {
                self.accompany(&before, &mut workspace, &mut step)?;
            }
            stages.push(Stage { step, parts, edited, before, after: workspace.clone() });
        }
        Ok(stages)
    }

    /// The most of `fixes` whose code edits all land, and that is no worse than none.
    pub fn fitting(&'a self, fixes: &[&'a Recipe]) -> Result<Vec<&'a Recipe>> {
        // Only the first, since it may be the cause of the later failures.
        match self.plan(fixes)?.steps.iter().find(|step| !step.failures.is_empty()) {
            Some(failed) => self.fitting(&Cookbook::without(fixes, failed.fix)),
            None => Ok(fixes.to_vec()),
        }
    }

    fn is_build(&self) -> bool {
        self.layout.flavor == Flavor::Build
    }

    fn suits_flavor(&self, guards: &[Guard]) -> bool {
        !guards
            .iter()
            .any(|guard| matches!((guard, self.is_build()), (Guard::OnlyInSource, true) | (Guard::OnlyInBuild, false)))
    }

    fn package(&self, name: &str) -> Option<&'a Package> {
        self.layout.packages.get(name).or(self.layout.dependents.get(name))
    }

    /// The directory of `package`, or DSH's root for none.
    fn dir(&self, package: Option<&str>) -> Option<&'a str> {
        package.map_or(Some(&self.layout.root), |name| self.package(name).map(|package| package.dir.as_str()))
    }

    /// The pristine files, with all that can be said of them before the first edit.
    fn workspace(&'a self, fixes: &[&'a Recipe]) -> Result<Workspace<'a>> {
        let (pristine, mut workspace) = (Workspace::new(self.pristine), Workspace::new(self.pristine));
        let finder = Finder { planner: self, workspace: &pristine };
        let selected = self.selected(fixes);
        // In source a selected fix stays open until its commit. A build has no commits.
        let decided =
            self.book.recipes().iter().map(Recipe::name).filter(|name| self.is_build() || !selected.contains(name));
        workspace.decided.extend(decided.map(|name| (name, selected.contains(name))));
        let facts = self.book.facts.par_iter().map(|(name, fact)| Ok((name.as_str(), finder.holds(fact, None)?)));
        workspace.decided.extend(facts.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>>>()?);
        for (model, likeness) in &self.book.lookalikes {
            for name in self.layout.dependents.keys() {
                workspace
                    .lookalikes
                    .extend(finder.holds(likeness, Some(name))?.then_some((model.as_str(), name.as_str())));
            }
        }
        Ok(workspace)
    }

    /// The names of `fixes` and of their groundwork.
    fn selected(&self, fixes: &[&'a Recipe]) -> BTreeSet<&'a str> {
        fixes.iter().flat_map(|fix| self.book.parts_of(fix)).map(Recipe::name).collect()
    }

    /// Each fix with the recipes of its commit: groundwork goes to the first fix that uses it.
    fn series(&self, fixes: &[&'a Recipe]) -> Vec<(&'a Recipe, Vec<&'a Recipe>)> {
        let mut seen = BTreeSet::new();
        fixes
            .iter()
            .map(|fix| (*fix, self.book.parts_of(fix).filter(|part| seen.insert(part.name())).collect()))
            .collect()
    }

    fn edit_code(&'a self, recipe: &'a Recipe, workspace: &mut Workspace<'a>, step: &mut Step<'a>) -> Result<()> {
        let tasks = Task::all(&recipe.edits, &workspace.lookalikes);
        for (Task { edit, package }, attempt) in tasks.iter().zip(self.run(&tasks, workspace)) {
            let verdict = step.attempt(&edit.why, attempt)?.unwrap_or(Verdict::Failed);
            step.outcomes.push(Outcome { recipe, edit, package: package.unwrap_or_default(), verdict });
        }
        Ok(())
    }
}
