//! Where an edit applies: its files, its guards and its matches.

use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;

use super::Planner;
use super::report::{Obstacle, Verdict};
use super::workspace::{FILES_PER_SHARE, Workspace};
use crate::dsh::Flavor;
use crate::recipe::{Condition, Edit, Guard, Search};
use crate::syntax::{Document, Excerpt, Hit, Problem};
use crate::tree::join;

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
        if !self.is_needed(&edit.guards, package)? {
            return Ok(Some(Verdict::NotNeeded));
        }
        let is_editable = match package.map(|name| (name, self.planner.package(name))) {
            None => true,
            Some((name, None)) if self.may_lack(name)? => return Ok(Some(Verdict::PackageAbsent)),
            Some((name, None)) => return Err(self.absence(name).into()),
            // A build gets its own copy of our modules in each package, whichever package is their home.
            Some((name, Some(own))) => {
                own.editable || self.planner.is_build() && self.planner.book.module_of(edit, name).is_some()
            }
        };
        for guard in &edit.guards {
            match guard {
                Guard::Upstream(evidence) if self.holds(evidence, package)? => return Ok(Some(Verdict::FixedUpstream)),
                Guard::Needs(premise) if is_editable => self.require(premise, package)?,
                _ => {}
            }
        }
        Ok((!is_editable).then_some(Verdict::NotEditable))
    }

    pub fn is_needed(self, guards: &[Guard], package: Option<&str>) -> Result<bool> {
        guards.iter().try_fold(self.planner.suits_flavor(guards), |so_far, guard| {
            Ok(so_far
                && match guard {
                    Guard::When(test) => self.holds(test, package)?,
                    Guard::Unless(test) => !self.holds(test, package)?,
                    _ => true,
                })
        })
    }

    pub fn holds(self, Condition { package: other, search }: &Condition, package: Option<&str>) -> Result<bool> {
        let package = other.as_deref().or(package);
        Ok(self.planner.dir(package).is_some() && search.count.allows(self.find(search, package)?.len()))
    }

    /// The matches of `search`, if there are as many as it expects.
    pub fn counted(self, search: &Search, package: Option<&str>) -> Result<Matches, Obstacle> {
        let dir = self.planner.dir(package).ok_or_else(|| self.absence(package.unwrap_or_default()))?;
        let (Search { pattern, count, files, .. }, matches) = (search, self.find(search, package)?);
        if count.allows(matches.len()) {
            return Ok(matches);
        }
        let files: Vec<_> = files.iter().map(|pattern| join(dir, pattern)).collect();
        let place = if files.is_empty() { dir.into() } else { files.join(", ") };
        let problem = Problem::new(format!("{pattern} matches {} times in {place}; expected {count}", matches.len()));
        Err(Obstacle::Problem(match matches.is_empty() {
            true => problem.showing(self.files(search, package)?.iter().flat_map(|file| pattern.near_misses(file))),
            false => problem.showing(matches.iter().map(|(document, hit)| Excerpt::new(document, hit.site()))),
        }))
    }

    /// The counted matches, if each lies in sound syntax.
    pub fn editable(self, search: &Search, package: Option<&str>) -> Result<Matches, Obstacle> {
        let matches = self.counted(search, package)?;
        let is_broken = |(document, hit): &&(Arc<Document>, Hit)| hit.is_syntactic && document.is_in_error(&hit.site());
        let Some((document, hit)) = matches.iter().find(is_broken) else { return Ok(matches) };
        Err(Problem::new("the site lies in code that does not parse")
            .showing([Excerpt::new(document, hit.site())])
            .into())
    }

    pub fn find(self, search: &Search, package: Option<&str>) -> Result<Matches> {
        let (documents, mut matches) = (self.files(search, package)?, vec![]);
        let found: Vec<_> =
            documents.par_iter().with_min_len(FILES_PER_SHARE).map(|file| search.pattern.find(file)).collect();
        for (document, hits) in documents.iter().zip(found) {
            matches.extend(hits?.into_iter().map(|hit| (document.clone(), hit)));
        }
        Ok(matches)
    }

    pub fn files(self, search: &Search, package: Option<&str>) -> Result<Vec<Arc<Document>>> {
        let Some(dir) = self.planner.dir(package) else { return Ok(vec![]) };
        let mut documents = vec![];
        for document in self.workspace.files(dir, &search.files, self.planner.layout.flavor)? {
            if search.beside.as_ref().map_or(Ok(true), |text| self.is_beside(&document, text))? {
                documents.push(document);
            }
        }
        Ok(documents)
    }

    fn require(self, Condition { package: other, search }: &Condition, package: Option<&str>) -> Result<(), Obstacle> {
        let Err(obstacle) = self.counted(search, other.as_deref().or(package)) else { return Ok(()) };
        let problem = obstacle.into_problem()?;
        Err(Problem { cause: format!("a premise does not hold: {}", problem.cause), ..problem }.into())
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
        Ok(book.optional_packages.iter().any(|optional| optional == package) && !is_locked)
    }

    fn absence(self, package: &str) -> Problem {
        let hint = if self.planner.is_build() { "" } else { " (a sparse checkout must include it)" };
        Problem::new(format!("there is no package {}{package}{hint}", self.planner.layout.naming.prefix))
    }
}
