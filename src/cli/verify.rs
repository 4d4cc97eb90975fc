//! `verify`

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use serde::Serialize;

use super::args::Job;
use super::help::{Exit, Usage};
use super::print::{self, BAD, GOOD, Printer, WARN};
use super::status;
use crate::dsh::{Install, Launch};
use crate::on_load::Home;
use crate::recipe::Cookbook;
use crate::verify::{self, Limits, ProfileCopies, Row, Rows, Subject, Verdict};

/// How much of a failure's text is shown. `--json` has all of it.
const DETAIL_WIDTH: usize = 400;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

#[derive(clap::Args)]
pub struct Args {
    /// Judge only these rows or groups of rows, named as in the report
    #[arg(long, value_name = "NAMES", value_delimiter = ',', hide_possible_values = true)]
    #[arg(value_parser = PossibleValuesParser::new(Rows::names()))]
    rows: Vec<String>,
    /// Run with the plugins of this profile of yours, such as `web`
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// How long to wait for each answer of DSH
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    #[command(flatten)]
    job: Job,
}

#[derive(Serialize)]
struct Verified<'a> {
    dsh: PathBuf,
    on_load: bool,
    fixes: &'a [&'a str],
    passed: usize,
    failed: usize,
    without_sandbox: usize,
    skipped: usize,
    not_applicable: usize,
    /// By `--rows`.
    left_out: usize,
    rows: Vec<Row>,
}

pub fn run(book: &Cookbook, args: &Args, printer: Printer) -> Result<Exit> {
    let job = &args.job;
    if job.target.tag.is_some() || job.target.rev.is_some() {
        let instead = "name one with --installed, or a checkout that you have built with --checkout";
        return Err(Usage::new("`verify` runs a built DSH", instead).into());
    }
    let given = job.target.checkout.as_deref().or(job.target.installed.as_ref().and_then(Option::as_deref));
    let home = Home::open(job.target.on_load.as_ref().and_then(Option::as_deref))?;
    let loader = match job.target.on_load {
        Some(_) => Some(home.loader()?),
        // With no target at all, DSH is judged as the user starts it.
        None => home.loader().ok().filter(|_| !job.target.is_in_place()),
    };
    let launch = Launch::find(given)?;
    let install =
        (loader.is_none() && matches!(launch, Launch::Script(_))).then(|| Install::find(given)).transpose()?;
    let chosen: Vec<_> = book.select(&job.choice)?.iter().map(|fix| fix.name()).collect();
    let fixes = match (&loader, &install) {
        _ if !job.choice.is_empty() || job.defaults => chosen,
        (Some(loader), _) => loader.fixes.iter().map(String::as_str).collect(),
        (None, Some(install)) => with_applied(book, job, install, &chosen),
        (None, None) => chosen,
    };
    let profile = args.profile.as_ref().map(|name| home.dir.join("profiles").join(name));
    let carry = |scratch: &Path| loader.iter().try_for_each(|loader| loader.carry(scratch));
    let subject = Subject {
        launch: &launch,
        fixes: &fixes,
        profile: profile.as_deref(),
        prepare_home: loader.is_some().then_some(&carry),
        profile_copies: match &install {
            Some(install) => profile_copies(book, install)?,
            None if loader.is_some() => ProfileCopies::PatchedOnLoad,
            None => ProfileCopies::Lacking(vec![]),
        },
    };

    ctrlc::set_handler(|| INTERRUPTED.store(true, Ordering::Relaxed))?;
    let limits = Limits { timeout: Duration::from_secs(args.timeout.into()), interrupted: &INTERRUPTED };
    let wanted = Rows::named(&args.rows);
    let report = Verified::of(&subject, &wanted, verify::run(&subject, &wanted, limits, &print::bar("Running DSH"))?);
    printer.report(&report)?;
    Ok(report.exit())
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

fn profile_copies(book: &Cookbook, install: &Install) -> Result<ProfileCopies> {
    let statuses = status::of_units(book, &install.profiles(&book.packages())?)?;
    let lacking = statuses.into_iter().filter(|status| !status.is_in_place());
    Ok(ProfileCopies::Lacking(
        lacking.map(|status| (status.name, Vec::from_iter(status.missing_from).join(", "))).collect(),
    ))
}

impl<'a> Verified<'a> {
    fn of(subject: &Subject<'a>, wanted: &Rows, rows: Vec<Row>) -> Self {
        let count = |verdict| rows.iter().filter(|row| row.verdict == verdict).count();
        Self {
            dsh: subject.launch.path().into(),
            on_load: subject.prepare_home.is_some(),
            fixes: subject.fixes,
            passed: count(Verdict::Pass),
            failed: count(Verdict::Fail),
            without_sandbox: count(Verdict::NoBackend),
            skipped: count(Verdict::Skipped),
            not_applicable: count(Verdict::NotApplicable),
            left_out: wanted.left_out(),
            rows,
        }
    }

    fn exit(&self) -> Exit {
        match () {
            () if self.failed > 0 => Exit::CheckFailed,
            () if self.without_sandbox > 0 => Exit::Environment,
            () => Exit::Done,
        }
    }
}

impl Display for Verified<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let how = if self.on_load { ", patched on load" } else { "" };
        writeln!(out, "{}{how}\nas a DSH with {}\n", self.dsh.display(), self.fixes.join(", "))?;
        for Row { id, behaviour, verdict, checks, detail, .. } in &self.rows {
            let style = match verdict {
                Verdict::Pass => GOOD,
                Verdict::Fail => BAD,
                Verdict::Skipped | Verdict::NoBackend => WARN,
                Verdict::NotApplicable => anstyle::Style::new(),
            };
            writeln!(out, "{style}{verdict:10}{style:#} {id:21} {checks:4}  {behaviour}")?;
            let mut details = detail.iter().map(|detail| detail.replace('\n', " "));
            details.try_for_each(|detail| writeln!(out, "{:41}{detail:.DETAIL_WIDTH$}", ""))?;
        }
        let Self { passed, failed, skipped, not_applicable, .. } = self;
        writeln!(out, "\n{passed} passed, {failed} failed, {skipped} skipped, {not_applicable} not applicable")?;
        if self.left_out > 0 {
            writeln!(out, "--rows left out {}.", print::count(self.left_out, "row"))?;
        }
        if self.without_sandbox > 0 {
            let rows = print::count(self.without_sandbox, "row");
            writeln!(
                out,
                "There is no sandbox backend here, so {rows} could not be judged. On Linux, install bubblewrap."
            )?;
        }
        if self.failed > 0 {
            writeln!(out, "The fix does not work in this DSH. `status` tells whether it is applied.")?;
        }
        Ok(())
    }
}
