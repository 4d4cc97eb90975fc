//! `verify`

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use serde::Serialize;

use super::args::{Job, TargetArgs};
use super::help::{Exit, Usage};
use super::print::{self, BAD, GOOD, Printer, WARN};
use super::shell;
use crate::dsh::{Install, Launch};
use crate::in_place::status::{FixState, FixStatus, Status};
use crate::in_place::{self, Purpose, Request, Target};
use crate::on_load::Home;
use crate::verify::{self, Copies, Holding, Limits, Row, Rows, Subject, Verdict};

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
    fixes: &'a [String],
    passed: usize,
    failed: usize,
    without_sandbox: usize,
    skipped: usize,
    not_applicable: usize,
    /// By `--rows`.
    left_out: usize,
    rows: Vec<Row>,
    /// The user's home has a loader, and DSH was run without it.
    #[serde(skip)]
    overlooks_loader: bool,
}

pub fn judge(patches: &[PathBuf], args: &Args, printer: Printer) -> Result<Exit> {
    let Args { job: job @ Job { target, .. }, .. } = args;
    if target.tag.is_some() || target.rev.is_some() {
        let instead = "name one with --installed, or a checkout that you have built with --checkout";
        return Err(Usage::new("`verify` runs a built DSH", instead).into());
    }
    let request = Request::new(&job.choice, patches, job.defaults)?;
    let home = Home::open(target.on_load.as_ref().and_then(Option::as_deref))?;
    let loader = match target.on_load {
        Some(_) => Some(home.loader()?),
        // With no target at all, DSH is judged as the user starts it.
        None => home.loader().ok().filter(|_| !target.is_in_place()),
    };
    let path = target.checkout.as_deref().or(target.installed.as_ref().and_then(Option::as_deref));
    let launch = Launch::find(path)?;
    let (fixes, copies) = match (&loader, &launch) {
        (Some(loader), _) if job.choice.is_empty() && !job.defaults => (loader.fixes.clone(), Copies::PatchedOnLoad),
        (Some(_), _) => (request.resolve(None)?.names(), Copies::PatchedOnLoad),
        (None, Launch::Executable(_)) => (request.resolve(None)?.names(), Copies::Packed),
        (None, Launch::Script(_)) => read_files(target, &Install::find(path)?, &request)?,
    };
    let carry = |scratch: &Path| loader.iter().try_for_each(|loader| loader.carry(scratch));
    let profile = args.profile.as_ref().map(|name| home.dir.join("profiles").join(name));
    let subject = Subject { launch, fixes, profile, prepare_home: loader.is_some().then_some(&carry), copies };

    ctrlc::set_handler(|| INTERRUPTED.store(true, Ordering::Relaxed))?;
    let limits = Limits { timeout: Duration::from_secs(args.timeout.into()), interrupted: &INTERRUPTED };
    let wanted = Rows::named(&args.rows);
    let rows = verify::run(&subject, &wanted, limits, &print::bar("Running DSH"))?;
    let overlooks_loader = loader.is_none() && target.checkout.is_none() && home.loader().is_ok();
    let report = Verified { overlooks_loader, ..Verified::of(&subject, &wanted, rows) };
    printer.report(&report)?;
    Ok(report.exit())
}

/// The fixes that DSH should have, and what its files hold. Files that cannot be patched in place can still be run.
fn read_files(target: &TargetArgs, install: &Install, request: &Request) -> Result<(Vec<String>, Copies)> {
    let own = target.open(target.checkout.is_none().then_some(install), request, Purpose::Read);
    let (fixes, own) =
        match own.map(Target::without_profiles).and_then(|own| Ok((own.expected_fixes(request)?, own.status()?))) {
            Err(error) if !matches!(error.downcast_ref(), Some(in_place::Error::StaleChoice(_))) => {
                (request.resolve(None)?.names(), Status::default())
            }
            read => read?,
        };
    let profiles = Target::open(String::new(), request, Purpose::Read, |wanted| install.profiles(wanted))?.status()?;
    Ok((fixes, Copies::Read { own: holdings(own), in_profiles: holdings(profiles) }))
}

fn holdings(status: Status) -> Vec<Holding> {
    let holding = |fix: FixStatus| Holding {
        is_broken: matches!(fix.state, FixState::Outdated | FixState::Damaged | FixState::CannotBePlaced),
        fix: fix.name,
        present_in: fix.present_in,
        missing_from: fix.missing_from,
    };
    status.fixes.into_iter().map(holding).collect()
}

impl<'a> Verified<'a> {
    fn of(subject: &'a Subject, wanted: &Rows, rows: Vec<Row>) -> Self {
        let count = |verdict| rows.iter().filter(|row| row.verdict == verdict).count();
        Self {
            dsh: subject.launch.path().into(),
            on_load: subject.prepare_home.is_some(),
            fixes: &subject.fixes,
            passed: count(Verdict::Pass),
            failed: count(Verdict::Fail),
            without_sandbox: count(Verdict::NoBackend),
            skipped: count(Verdict::Skipped),
            not_applicable: count(Verdict::NotApplicable),
            left_out: wanted.left_out(),
            rows,
            overlooks_loader: false,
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
        if self.failed > 0 && self.overlooks_loader {
            writeln!(
                out,
                "It ran without your home's loader. To include that, run {}.",
                shell::again(&[], ["--on-load"])
            )?;
        }
        Ok(())
    }
}
