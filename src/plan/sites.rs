//! The sites of the fixes in the pristine target.

use anyhow::Result;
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

    pub(super) fn code_tasks(&self, fixes: &[&'a Recipe], workspace: &Workspace<'a>) -> Vec<(&'a Recipe, Task<'a>)> {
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
pub fn searches(Task { edit, package }: Task<'_>) -> impl Iterator<Item = (&Site, &Search, Option<&str>)> {
    let conditions = edit.conditions().map(move |test| (&test.search, test.package.as_deref().or(package)));
    conditions.chain(edit.search().map(|search| (search, package))).filter_map(|(search, package)| {
        match &search.pattern {
            Pattern::Site(site) => Some((&**site, search, package)),
            _ => None,
        }
    })
}
