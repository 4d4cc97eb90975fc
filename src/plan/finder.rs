//! Where an edit applies: its files, its conditions and its matches.

use std::sync::Arc;

use anyhow::Result;

use super::Planner;
use super::report::{Obstacle, Verdict};
use super::workspace::Workspace;
use crate::dsh::Flavor;
use crate::recipe::manifest::{Condition, Count, Edit};
use crate::syntax::Problem;
use crate::syntax::{Document, Excerpt, Hit, Pattern, lineage};

pub type Matches = Vec<(Arc<Document>, Hit)>;

/// Asks questions of one state of the workspace.
#[derive(Clone, Copy)]
pub struct Finder<'a> {
    pub planner: &'a Planner<'a>,
    pub workspace: &'a Workspace<'a>,
}

impl Finder<'_> {
    /// The reason not to make `edit` in `package`, if there is one. A missing premise is an obstacle.
    pub fn excuse(self, edit: &Edit, package: Option<&str>) -> Result<Option<Verdict>, Obstacle> {
        let layout = self.planner.layout;
        let holds = |condition: &Option<Condition>| {
            condition.as_ref().map(|condition| self.holds(condition, package)).transpose()
        };
        if !edit.suits(layout.flavor == Flavor::Build)
            || holds(&edit.when)? == Some(false)
            || holds(&edit.unless)? == Some(true)
        {
            return Ok(Some(Verdict::NotNeeded));
        }
        if let Some(package) = package.filter(|package| !layout.packages.contains_key(*package)) {
            return if self.may_lack(package)? {
                Ok(Some(Verdict::PackageAbsent))
            } else {
                Err(self.absence(package).into())
            };
        }
        if holds(&edit.upstream)? == Some(true) {
            return Ok(Some(Verdict::FixedUpstream));
        }
        // A build gets its own copy of our modules in each package, whichever package is their home.
        let is_shared = layout.flavor == Flavor::Build && self.planner.book.module_of(edit).is_some();
        if package.is_some_and(|package| !layout.packages[package].editable) && !is_shared {
            return Ok(Some(Verdict::NotEditable));
        }
        edit.needs.iter().try_for_each(|premise| self.require(premise, package))?;
        Ok(None)
    }

    /// The matches of `edit`, if there are as many as it expects and each lies in sound syntax.
    pub fn matches(self, edit: &Edit, package: Option<&str>) -> Result<Matches, Obstacle> {
        let pattern = Pattern::of(edit, self.planner.book.sites()).map_err(Problem::new)?;
        let documents = self.files(edit, package)?;
        let matches = self.search(&pattern, &documents)?;
        let expected = edit.count.unwrap_or(Count::Exactly(1));
        if !expected.allows(matches.len()) {
            return Err(miscount(&pattern, expected, &matches, &documents, &self.describe_files(edit, package)).into());
        }
        match matches.iter().find(|(document, hit)| hit.is_syntactic && is_in_broken_syntax(document, hit)) {
            Some((document, hit)) => Err(Problem::new("the site lies in code that does not parse")
                .showing([Excerpt::new(document, hit.site())])
                .into()),
            None => Ok(matches),
        }
    }

    pub fn files(self, edit: &Edit, package: Option<&str>) -> Result<Vec<Arc<Document>>> {
        let Some(dir) = self.planner.layout.dir(package) else { return Ok(vec![]) };
        let mut documents = vec![];
        for document in self.workspace.files_of(edit, dir, self.planner.layout.flavor)? {
            if edit.beside.as_ref().map_or(Ok(true), |text| self.is_beside(&document, text))? {
                documents.push(document);
            }
        }
        Ok(documents)
    }

    pub fn holds(self, condition: &Condition, package: Option<&str>) -> Result<bool, Obstacle> {
        Ok(self.violation(condition, package)?.is_none())
    }

    fn require(self, premise: &Condition, package: Option<&str>) -> Result<(), Obstacle> {
        let Some(problem) = self.violation(premise, package)? else { return Ok(()) };
        Err(Problem { cause: format!("a premise does not hold: {}", problem.cause), ..problem }.into())
    }

    fn violation(self, condition: &Condition, package: Option<&str>) -> Result<Option<Problem>, Obstacle> {
        let package = condition.package.as_deref().or(package);
        let Some(dir) = self.planner.layout.dir(package) else {
            return Ok(Some(self.absence(package.unwrap_or_default())));
        };
        let pattern = Pattern::of_condition(condition, self.planner.book.sites()).map_err(Problem::new)?;
        let documents = self.workspace.code(dir, self.planner.layout.flavor)?;
        let matches = self.search(&pattern, &documents)?;
        let expected = condition.count.unwrap_or(Count::AtLeast(1));
        Ok((!expected.allows(matches.len())).then(|| miscount(&pattern, expected, &matches, &documents, dir)))
    }

    fn search(self, pattern: &Pattern, documents: &[Arc<Document>]) -> Result<Matches> {
        let mut matches = vec![];
        for document in documents {
            matches.extend(
                pattern.find(document, self.planner.book.sites())?.into_iter().map(|hit| (document.clone(), hit)),
            );
        }
        Ok(matches)
    }

    /// Whether a recorded log in the same folder holds `text`.
    fn is_beside(self, document: &Document, text: &str) -> Result<bool> {
        let logs = self.workspace.siblings(&document.path, ".jsonl")?;
        Ok(logs.iter().any(|log| log.text.contains(text)))
    }

    /// An optional package may be absent, unless the lockfile shows that only this checkout lacks it.
    fn may_lack(self, package: &str) -> Result<bool> {
        let Planner { book, layout, .. } = self.planner;
        let lockfile =
            if layout.flavor == Flavor::Source { self.workspace.glob(&layout.root, "pnpm-lock.yaml")? } else { vec![] };
        let is_locked = lockfile.iter().any(|lockfile| lockfile.text.contains(&format!("/{package}:\n")));
        Ok(book.series.optional_packages.iter().any(|optional| optional == package) && !is_locked)
    }

    fn absence(self, package: &str) -> Problem {
        let hint =
            if self.planner.layout.flavor == Flavor::Source { " (a sparse checkout must include it)" } else { "" };
        Problem::new(format!("there is no package {}{package}{hint}", self.planner.layout.naming.prefix))
    }

    fn describe_files(self, edit: &Edit, package: Option<&str>) -> String {
        let dir = self.planner.layout.dir(package).unwrap_or_default();
        let patterns: Vec<_> = edit.files.iter().map(|pattern| crate::tree::join(dir, pattern)).collect();
        if patterns.is_empty() { dir.into() } else { patterns.join(", ") }
    }
}

fn miscount(
    pattern: &Pattern,
    expected: Count,
    matches: &Matches,
    documents: &[Arc<Document>],
    place: &str,
) -> Problem {
    let problem = Problem::new(format!("{pattern} matches {} times in {place}; expected {expected}", matches.len()));
    if matches.is_empty() {
        problem.showing(documents.iter().flat_map(|document| pattern.near_misses(document)))
    } else {
        problem.showing(matches.iter().map(|(document, hit)| Excerpt::new(document, hit.site())))
    }
}

fn is_in_broken_syntax(document: &Document, hit: &Hit) -> bool {
    document.node_at(&hit.site()).is_some_and(|node| lineage(node, document).any(|(parent, _)| parent.is_error()))
}
