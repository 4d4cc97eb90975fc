//! The sites of the fixes in the pristine target: for `locate`, and to know what to parse first.

use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;

use super::Planner;
use super::batch::Task;
use super::finder::Finder;
use super::workspace::Workspace;
use crate::dsh::Flavor;
use crate::recipe::Recipe;
use crate::syntax::{Document, Excerpt, Site};

#[derive(Serialize)]
pub struct Located {
    pub fix: String,
    pub site: String,
    #[serde(flatten)]
    pub place: Excerpt,
}

impl<'a> Planner<'a> {
    /// The sites that the code edits change or rely on, as far as the target has them.
    pub fn locate(&'a self, fixes: &[&'a Recipe]) -> Result<Vec<Located>> {
        let workspace = Workspace::new(self.pristine);
        let finder = Finder { planner: self, workspace: &workspace };
        let is_idle =
            |task: &Task| task.edit.when.iter().any(|when| matches!(finder.holds(when, task.package), Ok(false)));
        let mut located = vec![];
        for (fix, task) in self.code_tasks(fixes).into_iter().filter(|(_, task)| !is_idle(task)) {
            for (site, document) in self.searches(task, &workspace) {
                let places =
                    self.book.sites().find(site, &document)?.into_iter().map(|hit| Excerpt::new(&document, hit.site()));
                located.extend(places.map(|place| Located { fix: fix.name().into(), site: site.name.clone(), place }));
            }
        }
        located.sort_by(|a, b| (&a.place.file, a.place.line, &a.site).cmp(&(&b.place.file, b.place.line, &b.site)));
        located.dedup_by(|a, b| (&a.site, &a.place) == (&b.site, &b.place));
        Ok(located)
    }

    /// The files that the edits will look into, largest last.
    pub(super) fn files_to_parse(&'a self, fixes: &[&'a Recipe]) -> Vec<Arc<Document>> {
        let workspace = Workspace::new(self.pristine);
        let searches = self.code_tasks(fixes).into_iter().flat_map(|(_, task)| self.searches(task, &workspace));
        let mut documents: Vec<_> = searches.map(|(_, document)| document).collect();
        let parts = self.series(fixes).into_iter().flat_map(|(_, parts)| parts).filter(|_| self.takes_companions());
        let companions = parts.flat_map(Recipe::companions).flat_map(|companion| &companion.edit);
        for Task { edit, package } in Task::all(companions.map(toml::Spanned::get_ref)) {
            let named = self.layout.dir(package).zip(edit.files.iter().find(|file| file.ends_with(".ts")));
            documents.extend(named.and_then(|(dir, file)| workspace.glob(dir, file).ok()).unwrap_or_default());
        }
        documents.sort_by_key(|document| (document.text.len(), Arc::as_ptr(document)));
        documents.dedup_by(|a, b| Arc::ptr_eq(a, b));
        documents
    }

    fn code_tasks(&self, fixes: &[&'a Recipe]) -> Vec<(&'a Recipe, Task<'a>)> {
        let tasks = self.series(fixes).into_iter().flat_map(|(fix, parts)| {
            let edits = parts
                .into_iter()
                .flat_map(Recipe::edits)
                .filter(|edit| edit.suits(self.layout.flavor == Flavor::Build));
            Task::all(edits).into_iter().map(move |task| (fix, task))
        });
        tasks.collect()
    }

    /// Each site that `task` names, with each file in which it could match. A file that cannot be read is left to the plan to report.
    fn searches(&self, Task { edit, package }: Task, workspace: &Workspace) -> Vec<(&'a Site, Arc<Document>)> {
        let conditions = edit.conditions().map(|condition| (&condition.site, condition.package.as_deref().or(package)));
        let mut searches = vec![];
        for (name, package) in conditions.chain([(&edit.site, package)]) {
            let site = name.as_ref().and_then(|name| self.book.sites().get(name));
            let Some((site, dir)) = site.zip(self.layout.dir(package)) else { continue };
            let documents = workspace.code(dir, self.layout.flavor).unwrap_or_default();
            searches.extend(
                documents.into_iter().filter(|document| site.could_match(document)).map(|document| (site, document)),
            );
        }
        searches
    }
}
