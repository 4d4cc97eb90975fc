//! `verify`

use std::fmt::{self, Display};
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::args::Job;
use super::help::{Exit, Usage};
use super::print::{self, BAD, GOOD, Printer, WARN};
use super::status;
use crate::dsh::Install;
use crate::in_place::status::FixStatus;
use crate::recipe::Cookbook;
use crate::verify::{self, Fault, Group, Row, Table, Verdict};

/// How much of a failure's text is shown. `--json` has all of it.
const DETAIL_WIDTH: usize = 400;

#[derive(Serialize)]
struct Verified<'a> {
    dsh: PathBuf,
    fixes: Vec<&'a str>,
    passed: usize,
    failed: usize,
    without_sandbox: usize,
    skipped: usize,
    rows: Vec<Row>,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    job: Job,
}

pub fn run(book: &Cookbook, Args { job }: &Args, printer: Printer) -> Result<Exit> {
    if job.target.tag.is_some() || job.target.rev.is_some() {
        return Err(Usage::new(
            "`verify` runs a built DSH",
            "name one with --installed, or a checkout that you have built with --checkout",
        )
        .into());
    }
    let mut fixes: Vec<_> = book.select(&job.choice)?.iter().map(|fix| fix.name()).collect();
    let install =
        Install::find(job.target.checkout.as_deref().or(job.target.installed.as_ref().and_then(Option::as_deref)))?;
    let dsh = install
        .script
        .clone()
        .ok_or(crate::dsh::Error::NoInstall { place: "with the dsh command line there".into() })?;
    if job.choice.is_empty() {
        fixes = with_applied(book, job, &install, &fixes);
    }
    let mut table = verify::run(&dsh, &fixes, &print::bar("Running DSH"))?;
    check_profiles(book, &install, &fixes, &mut table)?;
    let [passed, failed, without_sandbox, skipped] =
        [Verdict::Pass, Verdict::Fail, Verdict::NoBackend, Verdict::Skipped].map(|verdict| table.count(verdict));
    printer.report(&Verified { dsh, fixes, passed, failed, without_sandbox, skipped, rows: table.0 })?;
    Ok(match () {
        () if failed > 0 => Exit::CheckFailed,
        () if without_sandbox > 0 => Exit::Environment,
        () => Exit::Done,
    })
}

/// The default fixes and any other that the files hold, so that `apply --with` need not be repeated here.
/// Files that cannot be read that way can still be run.
fn with_applied<'a>(book: &'a Cookbook, job: &Job, install: &Install, defaults: &[&str]) -> Vec<&'a str> {
    let wanted = book.packages();
    let units = job
        .target
        .checkout
        .as_ref()
        .map_or_else(|| install.units(&wanted), |dir| crate::dsh::Unit::of_source(dir, &wanted).map(|unit| vec![unit]));
    let statuses = units.and_then(|units| status::of_units(book, &units[..1])).unwrap_or_default();
    let is_applied = |name: &str| statuses.iter().any(|status| status.name == name && status.is_in_place());
    book.fixes().map(|fix| fix.name()).filter(|name| defaults.contains(name) || is_applied(name)).collect()
}

/// The runs use scratch homes, so the user's own profiles are read instead.
fn check_profiles(book: &Cookbook, install: &Install, fixes: &[&str], table: &mut Table) -> Result<()> {
    let statuses = status::of_units(book, &install.profiles(&book.packages())?)?;
    let lacking: Option<&FixStatus> =
        statuses.iter().find(|status| fixes.contains(&status.name.as_str()) && !status.is_in_place());
    let detail = |status: &FixStatus| {
        format!(
            "{} is {} in {}",
            status.name,
            status.state,
            Vec::from_iter(status.missing_from.iter().cloned()).join(", ")
        )
    };
    table.check(
        Group::Profile,
        "no unpatched copy shadows the install",
        "run `apply` again",
        lacking.map_or(Ok(()), |status| Err(Fault::Wrong(detail(status)))),
    );
    Ok(())
}

impl Display for Verified<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{}\nas a DSH with {}\n", self.dsh.display(), self.fixes.join(", "))?;
        for Row { group, behaviour, verdict, checks, detail } in &self.rows {
            let style = match verdict {
                Verdict::Pass => GOOD,
                Verdict::Fail => BAD,
                Verdict::Skipped | Verdict::NoBackend => WARN,
            };
            writeln!(out, "{style}{verdict:10}{style:#} {group:8} {checks:4}  {behaviour}")?;
            detail
                .iter()
                .try_for_each(|detail| writeln!(out, "{:28}{:.DETAIL_WIDTH$}", "", detail.replace('\n', " ")))?;
        }
        writeln!(out, "\n{} passed, {} failed, {} skipped", self.passed, self.failed, self.skipped)?;
        if self.without_sandbox > 0 {
            let rows = print::count(self.without_sandbox, "row");
            writeln!(
                out,
                "There is no sandbox backend here, so {rows} could not be judged for the shell. On Linux, install bubblewrap."
            )?;
        }
        if self.failed > 0 {
            writeln!(out, "The fix does not work in this DSH. `status` tells whether it is applied.")
        } else {
            Ok(())
        }
    }
}
