//! The sites of the fixes in the pristine target: for `locate`, and to know what to parse first.

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

use super::finder::Finder;
use super::workspace::Workspace;
use super::{Planner, Task};
use crate::recipe::{Recipe, Search};
use crate::syntax::{Excerpt, Pattern, Site};

#[derive(Serialize)]
pub struct Located {
    pub fix: String,
    pub site: String,
    #[serde(flatten)]
    pub place: Excerpt,
}

impl<'a> Planner<'a> {
    /// The sites that the code edits change or rely on, as far as the target has them.
    pub fn locate(&'a self, fixes: &[&'a Recipe], is_wanted: impl Fn(&Site) -> bool) -> Result<Vec<Located>> {
        let workspace = self.workspace(fixes)?;
        let (finder, mut located) = (Finder { planner: self, workspace: &workspace }, vec![]);
        for (fix, task) in self.code_tasks(fixes, &workspace) {
            let mut wanted = searches(task).filter(|(site, ..)| is_wanted(site)).peekable();
            if wanted.peek().is_none() || !finder.is_needed(&task.edit.guards, task.package)? {
                continue;
            }
            for (site, search, package) in wanted {
                located.extend(finder.find(search, package)?.iter().map(|(document, hit)| Located {
                    fix: fix.name().into(),
                    site: site.name().into(),
                    place: Excerpt::new(document, hit.site()),
                }));
            }
        }
        located.sort_by(|a, b| (&a.place.file, a.place.line, &a.site).cmp(&(&b.place.file, b.place.line, &b.site)));
        located.dedup_by(|a, b| (&a.site, &a.place) == (&b.site, &b.place));
        Ok(located)
    }

    /// Parsing is most of the work, and one fix alone would not keep every core at it.
    pub(super) fn parse_ahead(&'a self, fixes: &[&'a Recipe]) {
        let workspace = &Workspace::new(self.pristine);
        let finder = Finder { planner: self, workspace };
        let tasks = self.code_tasks(fixes, workspace).into_iter().map(|(_, task)| task);
        let mut searches = Vec::from_iter(tasks.filter(|task| self.suits_flavor(&task.edit.guards)).flat_map(searches));
        searches.sort_by_key(|(.., package)| *package);
        searches.par_chunk_by(|a, b| a.2 == b.2).flatten_iter().for_each(|(site, search, package)| {
            // A file that cannot be read is left to the plan to report.
            finder.files(search, *package).iter().flatten().for_each(|document| site.roots(document).for_each(drop));
        });
    }

    /// The same for the fixtures that companions search, while the code edits leave a core idle.
    pub(super) fn read_ahead(&'a self, fixes: &[&'a Recipe]) {
        let finder = Finder { planner: self, workspace: &Workspace::new(self.pristine) };
        let selected = self.selected(fixes);
        let companions = self.book.companions().iter();
        let due = companions.filter(|companion| companion.with.iter().all(|name| selected.contains(name.as_str())));
        for Task { edit, package } in due.flat_map(|companion| Task::all(&companion.edits, &[])) {
            let Some(search) = edit.search() else { continue };
            for document in finder.files(search, package).iter().flatten() {
                if let Pattern::Site(site) = &search.pattern {
                    site.roots(document).for_each(drop);
                }
            }
        }
    }

    fn code_tasks(&self, fixes: &[&'a Recipe], workspace: &Workspace<'a>) -> Vec<(&'a Recipe, Task<'a>)> {
        let recipes =
            self.series(fixes).into_iter().flat_map(|(fix, parts)| parts.into_iter().map(move |part| (fix, part)));
        recipes
            .flat_map(|(fix, part)| {
                Task::all(&part.edits, &workspace.lookalikes).into_iter().map(move |task| (fix, task))
            })
            .collect()
    }
}

/// Each query that `task` runs, with where it runs.
fn searches(Task { edit, package }: Task<'_>) -> impl Iterator<Item = (&Site, &Search, Option<&str>)> {
    let conditions = edit.conditions().map(move |test| (&test.search, test.package.as_deref().or(package)));
    conditions.chain(edit.search().map(|search| (search, package))).filter_map(|(search, package)| {
        match &search.pattern {
            Pattern::Site(site) => Some((&**site, search, package)),
            _ => None,
        }
    })
}
