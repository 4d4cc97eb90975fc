//! Reading and parsing what a plan will want, on every core. The plan itself is one fix after another.
//!
//! Nothing here changes a result, so a file that cannot be read is left to the plan to report.

use rayon::prelude::*;

use super::finder::Finder;
use super::sites::searches;
use super::{Planner, Task, Workspace, derive};
use crate::recipe::{Recipe, Search};
use crate::syntax::{Pattern, Site};

/// A longer one is likely a generated table, which need not be parsed to change a string in it.
const LONG_FILE: usize = 128 << 10;

impl<'a> Planner<'a> {
    /// Runs `plan` beside the work that it will come to.
    pub(super) fn with_work_ahead<T: Send>(&'a self, fixes: &[&'a Recipe], plan: impl FnOnce() -> T + Send) -> T {
        if !self.takes_companions() {
            return rayon::join(|| self.parse_code_ahead(fixes), plan).1;
        }
        // All reading comes first, so that a clone's packs and the trees are not in memory together.
        self.pristine.tree.let_go();
        self.read_ahead(fixes);
        self.pristine.tree.let_go();
        let ahead = || {
            self.parse_code_ahead(fixes);
            self.parse_fixtures_ahead(fixes);
        };
        rayon::join(ahead, plan).1
    }

    fn read_ahead(&'a self, fixes: &[&'a Recipe]) {
        let (workspace, root) = (&Workspace::new(self.pristine), &self.layout.root);
        let finder = Finder { planner: self, workspace };
        let read = |Task { edit, package }| {
            let files = edit.search().into_iter().flat_map(|search| finder.files(search, package)).flatten();
            files.for_each(|file| drop(derive::record_of(&file.path, workspace)));
        };
        self.companion_tasks(fixes).into_par_iter().for_each(read);
        let catalogs =
            self.book.cites_lines.par_iter().flat_map_iter(|pattern| workspace.glob(root, pattern)).flatten();
        catalogs.for_each(|catalog| drop(derive::record_of(&catalog.path, workspace)));
    }

    fn parse_code_ahead(&'a self, fixes: &[&'a Recipe]) {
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

    fn parse_fixtures_ahead(&'a self, fixes: &[&'a Recipe]) {
        let finder = Finder { planner: self, workspace: &Workspace::new(self.pristine) };
        for Task { edit, package } in self.companion_tasks(fixes) {
            let Some(search) = edit.search() else { continue };
            let documents = finder.files(search, package).unwrap_or_default();
            match &search.pattern {
                Pattern::Site(site) => site.parse_together(documents.iter().map(AsRef::as_ref)),
                Pattern::Regex(expression) if !documents.is_empty() => _ = expression.check(),
                _ => {}
            }
            for document in documents.iter().filter(|it| it.is_code() && it.text.len() < LONG_FILE) {
                search.pattern.find(document).iter().flatten().for_each(|hit| _ = document.node_at(&hit.site()));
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
