//! Reading and parsing what a plan will want, on every core. The plan itself is one fix after another.
//!
//! Nothing here changes a result, so a file that cannot be read is left to the plan to report.

use rayon::prelude::*;

use super::finder::Finder;
use super::sites::searches;
use super::{Planner, Task, Workspace, derive};
use crate::recipe::{Recipe, Search};
use crate::syntax::{Pattern, Site};

impl<'a> Planner<'a> {
    /// Reads the companions' files before anything is parsed, so that the packs and the trees are never in memory together.
    pub(super) fn read_ahead(&'a self, fixes: &[&'a Recipe]) {
        let (workspace, root) = (&Workspace::new(self.pristine), &self.layout.root);
        let finder = Finder { planner: self, workspace };
        let read = |Task { edit, package }| {
            let files = edit.search().into_iter().flat_map(|search| finder.files(search, package)).flatten();
            files.for_each(|file| drop(derive::record_of(&file.path, workspace)));
        };
        // Finding the packages and their code has been a first round of reading.
        self.pristine.tree.let_go();
        self.companion_tasks(fixes).into_par_iter().for_each(read);
        let catalogs =
            self.book.cites_lines.par_iter().flat_map_iter(|pattern| workspace.glob(root, pattern)).flatten();
        catalogs.for_each(|catalog| drop(derive::record_of(&catalog.path, workspace)));
        self.pristine.tree.let_go();
    }

    pub(super) fn parse_code_ahead(&'a self, fixes: &[&'a Recipe]) {
        let workspace = &Workspace::new(self.pristine);
        let finder = Finder { planner: self, workspace };
        let tasks = self.code_tasks(fixes, workspace).into_iter().map(|(_, task)| task);
        let tasks = Vec::from_iter(tasks.filter(|task| self.suits_flavor(&task.edit.guards)));
        let mut searches = Vec::from_iter(tasks.iter().copied().flat_map(searches));
        searches.sort_by_key(|(.., package)| *package);
        let parse = |(site, search, package): &(&Site, &Search, _)| {
            finder.files(search, *package).iter().flatten().for_each(|document| drop(site.roots(document)));
        };
        let by_package = Vec::from_iter(searches.chunk_by(|a, b| a.2 == b.2));
        by_package.into_par_iter().with_max_len(1).for_each(|searches| searches.iter().for_each(parse));
        for Task { edit, package } in tasks {
            if let Some(Search { pattern: Pattern::Regex(expression), .. }) = edit.search()
                && finder.is_needed(&edit.guards, package).unwrap_or(false)
            {
                let _ = expression.check();
            }
        }
    }

    pub(super) fn parse_fixtures_ahead(&'a self, fixes: &[&'a Recipe]) {
        let finder = Finder { planner: self, workspace: &Workspace::new(self.pristine) };
        for Task { edit, package } in self.companion_tasks(fixes) {
            let Some(search) = edit.search() else { continue };
            let documents = finder.files(search, package).unwrap_or_default();
            match &search.pattern {
                Pattern::Site(site) => site.parse_together(documents.iter().map(AsRef::as_ref)),
                Pattern::Regex(expression) if !documents.is_empty() => _ = expression.check(),
                _ => {}
            }
        }
    }

    fn companion_tasks(&'a self, fixes: &[&'a Recipe]) -> Vec<Task<'a>> {
        let selected = self.selected(fixes);
        let companions = self.book.companions().iter();
        let due = companions.filter(|companion| companion.with.iter().all(|name| selected.contains(name.as_str())));
        due.flat_map(|companion| Task::all(&companion.edits, &[])).collect()
    }
}
