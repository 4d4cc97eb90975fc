//! `apply`

use std::ffi::OsStr;
use std::fmt::{self, Display};
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::args::{Job, TargetArgs};
use super::help::Exit;
use super::plugins::Plugins;
use super::print::{self, GOOD, Printer, count};
use super::shell;
use super::target::{BaseNote, InPlace, absolute, homes};
use crate::dsh::pin::version_of;
use crate::emit::{checkout, patch};
use crate::in_place::{Applied, Chosen, Purpose};
use crate::plan::Summary;
use crate::plan::base::Base;

pub fn run(patches: &[PathBuf], job: &Job, out: Option<PathBuf>, printer: Printer) -> Result<Exit> {
    if job.target.is_in_place() {
        let InPlace { install, target, .. } = job.in_place(patches, Purpose::Apply)?;
        let plugins = Plugins::in_homes(&homes(install.as_ref())?);
        printer.report(&Patched { applied: target.apply()?, choice: &target.chosen, plugins, target: &job.target })?;
    } else {
        printer.report(&check_out(&job.target.base(&job.request(patches)?.resolve(None)?)?, out)?)?;
    }
    Ok(Exit::Done)
}

#[derive(Serialize)]
struct CheckedOut {
    base: BaseNote,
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

fn check_out(base: &Base, out: Option<PathBuf>) -> Result<CheckedOut> {
    let out =
        out.unwrap_or_else(|| format!("deepseek-harness-{}", version_of(&base.commit.name()).replace('/', "-")).into());
    let _spinner = print::spinner("Writing the checkout");
    base.plan(|_, plan, summary| {
        let checkout = absolute(&out)?;
        Ok(CheckedOut {
            base: BaseNote::of(base),
            changed: checkout::write(&base.commit, plan, &checkout, &patch::unified(&plan.changes))?,
            patch: checkout::patch_path(&checkout),
            checkout,
            branch: checkout::BRANCH,
            commits: plan
                .commits()
                .map(|step| Committed { fix: step.fix.name().into(), files: step.changes.len() })
                .collect(),
            ready_for_upstream: base.is_ready_for_upstream(),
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
        let verify = shell::command([OsStr::new("verify"), "--checkout".as_ref(), self.checkout.as_ref()]);
        writeln!(out, "Next: build it as its README says, then run {verify}.")?;
        if self.ready_for_upstream { writeln!(out, "To post it upstream, use `export`.") } else { Ok(()) }
    }
}

#[derive(Serialize)]
struct Patched<'a> {
    #[serde(flatten)]
    applied: Applied,
    choice: &'a Chosen,
    plugins: Plugins,
    #[serde(skip)]
    target: &'a TargetArgs,
}

impl Display for Patched<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Applied { fixes, removed, changed, folders, summary } = &self.applied;
        let verb = if *changed { "Applied" } else { "Already applied:" };
        writeln!(out, "{}{GOOD}{verb}{GOOD:#} {}", self.choice, fixes.join(", "))?;
        removed.iter().try_for_each(|fix| writeln!(out, "Removed {fix}, which is no longer selected"))?;
        folders.iter().try_for_each(|folder| write!(out, "Changed {folder}"))?;
        write!(out, "{summary}{}", self.plugins)?;
        if *changed {
            let first = if self.target.checkout.is_some() { "build DSH" } else { "restart DSH" };
            let [verify, revert] = ["verify", "revert"].map(|name| self.target.command(name, &[]));
            writeln!(out, "Next: {first}. {verify} tests the fix, and {revert} undoes it.")?;
        }
        Ok(())
    }
}
