//! `apply`

use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use super::args::{Job, TargetArgs};
use super::help::Exit;
use super::print::{self, GOOD, Printer, count};
use super::target::{Base, GitTarget, Target, absolute, shell_word};
use crate::dsh::Unit;
use crate::dsh::pin::version_of;
use crate::emit::{checkout, patch};
use crate::in_place::{self, Folder, State, Work};
use crate::plan::Summary;
use crate::recipe::{Cookbook, Recipe};
use crate::tree::is_within;

pub fn run(book: &Cookbook, job: &Job, out: Option<PathBuf>, printer: Printer) -> Result<Exit> {
    let fixes = book.select(&job.choice)?;
    match job.target.open(book)? {
        Target::Git(git) => printer.report(&check_out(book, &fixes, &git, out)?)?,
        Target::InPlace(units) => printer.report(&patch_in_place(book, &fixes, &units, &job.target)?)?,
    }
    Ok(Exit::Done)
}

#[derive(Serialize)]
struct CheckedOut {
    base: Base,
    checkout: PathBuf,
    patch: PathBuf,
    branch: &'static str,
    changed: bool,
    commits: Vec<Committed>,
    ready_for_upstream: bool,
    #[serde(flatten)]
    summary: Summary,
}

#[derive(Serialize)]
struct Committed {
    fix: String,
    files: usize,
}

fn check_out(book: &Cookbook, fixes: &[&Recipe], git: &GitTarget, out: Option<PathBuf>) -> Result<CheckedOut> {
    let out =
        out.unwrap_or_else(|| format!("deepseek-harness-{}", version_of(&git.commit.name()).replace('/', "-")).into());
    let _spinner = print::spinner("Writing the checkout");
    git.plan(book, fixes, |_, plan, summary| {
        let checkout = absolute(&out)?;
        Ok(CheckedOut {
            base: git.base(),
            changed: checkout::write(&git.commit, plan, &checkout, &patch::unified(&plan.changes))?,
            patch: checkout::patch_path(&checkout),
            checkout,
            branch: checkout::BRANCH,
            commits: plan
                .commits()
                .map(|step| Committed { fix: step.fix.name().into(), files: step.changes.len() })
                .collect(),
            ready_for_upstream: git.is_verified_with(book, fixes),
            summary,
        })
    })
}

impl Display for CheckedOut {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.base)?;
        for Committed { fix, files } in &self.commits {
            writeln!(out, "{GOOD}commit{GOOD:#}   {fix} ({})", count(*files, "file"))?;
        }
        write!(out, "{}", self.summary)?;
        let verb = if self.changed { "Wrote" } else { "Already there:" };
        writeln!(out, "{verb} {} (branch {}) and {}", self.checkout.display(), self.branch, self.patch.display())?;
        writeln!(
            out,
            "Next: build it as its README says, then run `dsh-corepatch verify --checkout {}`.",
            shell_word(&self.checkout)
        )?;
        if self.ready_for_upstream { writeln!(out, "To post it upstream, use `export`.") } else { Ok(()) }
    }
}

#[derive(Serialize)]
struct Patched {
    fixes: Vec<String>,
    /// Fixes that were there and are no longer selected.
    removed: BTreeSet<String>,
    changed: bool,
    folders: Vec<Touched>,
    #[serde(flatten)]
    summary: Summary,
    #[serde(skip)]
    next: String,
}

/// What a command wrote or removed in one folder.
#[derive(Serialize)]
pub struct Touched {
    root: PathBuf,
    pub files: Vec<String>,
    #[serde(skip)]
    packages: Vec<String>,
}

impl Touched {
    pub fn all(units: &[Unit], work: Vec<Work>) -> Vec<Self> {
        let touched = units.iter().zip(work).map(|(unit, Work { paths, .. })| Self {
            root: unit.disk.root().into(),
            packages: unit
                .package_dirs()
                .filter(|dir| paths.iter().any(|path| is_within(path, dir)))
                .map(String::from)
                .collect(),
            files: paths,
        });
        touched.filter(|touched| !touched.files.is_empty()).collect()
    }
}

impl Display for Touched {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{} in {}", count(self.files.len(), "file"), self.root.display())?;
        self.packages.iter().try_for_each(|dir| writeln!(out, "  {}", Path::new(dir).display()))
    }
}

fn patch_in_place(book: &Cookbook, fixes: &[&Recipe], units: &[Unit], target: &TargetArgs) -> Result<Patched> {
    let state = State::for_writing()?;
    let folders = Folder::survey(units, book, &state)?;
    let mut summary = Summary::default();
    let mut work = folders.iter().map(|folder| folder.apply(fixes, &mut summary)).collect::<Result<Vec<_>>>()?;
    summary.require_complete(false)?;
    in_place::commit(&state, &mut work)?;
    let fixes: Vec<String> = fixes.iter().map(|fix| fix.name().into()).collect();
    let removed =
        folders.iter().flat_map(Folder::applied_fixes).filter(|name| !fixes.contains(name)).cloned().collect();
    let first = if target.checkout.is_some() { "build DSH" } else { "restart DSH" };
    let next = format!(
        "Next: {first}. `dsh-corepatch verify {0}` tests the fix, and `dsh-corepatch revert {0}` undoes it.",
        target.flags()
    );
    let folders = Touched::all(units, work);
    Ok(Patched { fixes, removed, changed: !folders.is_empty(), folders, summary, next })
}

impl Display for Patched {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let verb = if self.changed { "Applied" } else { "Already applied:" };
        writeln!(out, "{GOOD}{verb}{GOOD:#} {}", self.fixes.join(", "))?;
        self.removed.iter().try_for_each(|fix| writeln!(out, "Removed {fix}, which is no longer selected"))?;
        self.folders.iter().try_for_each(|folder| write!(out, "Changed {folder}"))?;
        write!(out, "{}", self.summary)?;
        if self.changed { writeln!(out, "{}", self.next) } else { Ok(()) }
    }
}
