//! `status`

use std::fmt::{self, Display};
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::args::Job;
use super::help::Exit;
use super::on_load;
use super::plugins::Plugins;
use super::print::{self, BAD, GOOD, Printer, WARN};
use super::target::{BaseNote, InPlace, homes};
use crate::in_place::status::{FixState, Status};
use crate::in_place::{Chosen, Purpose};
use crate::on_load::Home;

#[derive(Serialize)]
struct Report {
    base: Option<BaseNote>,
    folders: Vec<PathBuf>,
    choice: Chosen,
    #[serde(flatten)]
    status: Status,
    plugins: Plugins,
    /// The homes that have the loader.
    on_load: Vec<PathBuf>,
    #[serde(skip)]
    apply: String,
}

pub fn run(patches: &[PathBuf], job: &Job, check: bool, printer: Printer) -> Result<Exit> {
    let (base, folders, homes, status, choice, request) = if job.target.is_in_place() {
        let InPlace { request, install, target } = job.in_place(patches, Purpose::Read)?;
        let folders = target.units().map(|unit| unit.disk.root().into()).collect();
        let status = if check { target.check() } else { target.status() }?;
        (None, folders, homes(install.as_ref())?, status, target.chosen, request)
    } else {
        let request = job.request(patches)?;
        let choice = request.resolve(None)?;
        let base = job.target.base(&choice)?;
        (Some(BaseNote::of(&base)), vec![], vec![], Status::of_commit(&base)?, choice, request)
    };
    let plugins = Plugins::in_homes(&homes);
    let on_load =
        homes.into_iter().filter(|dir| Home::open(Some(dir)).and_then(|home| home.loader()).is_ok()).collect();
    let apply = job.target.command("apply", &request.flags());
    let report = Report { base, folders, choice, status, plugins, on_load, apply };
    printer.report(&report)?;
    for failure in report.status.fixes.iter().flat_map(|fix| &fix.failures) {
        printer.note(&format!("\n{}\n", print::render(failure)));
    }
    Ok(if check && !report.status.complete { Exit::CheckFailed } else { Exit::Done })
}

impl Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Status { complete, selected, fixes, damaged, without_undo_data } = &self.status;
        self.base.iter().try_for_each(|base| write!(out, "{base}"))?;
        self.folders.iter().try_for_each(|folder| writeln!(out, "In {}", folder.display()))?;
        write!(out, "{}", self.choice)?;
        let width = fixes.iter().map(|fix| fix.name.len()).max().unwrap_or(0);
        for fix in fixes {
            let (style, remark) = match fix.state {
                _ if fix.is_in_place() => (GOOD, ""),
                FixState::NotApplied if !selected.contains(&fix.name) => (anstyle::Style::new(), " (not selected)"),
                FixState::CannotBePlaced | FixState::Damaged => (BAD, ""),
                _ => (WARN, ""),
            };
            writeln!(out, "{:width$}  {style}{}{style:#}{remark}", fix.name, fix.state)?;
            fix.fixed_upstream.iter().try_for_each(|edit| writeln!(out, "  fixed upstream: {edit}"))?;
            // For a fix that is nowhere, the list would be every package.
            let mut missing = fix.missing_from.iter().filter(|_| !fix.present_in.is_empty());
            missing.try_for_each(|dir| writeln!(out, "  missing from {dir}"))?;
        }
        damaged
            .iter()
            .try_for_each(|path| writeln!(out, "{BAD}damaged{BAD:#}  {path} lacks what was written there"))?;
        if let Some(path) = without_undo_data.first() {
            writeln!(out, "{path} is patched, but there is no undo data for it. To change or update the fixes,")?;
            writeln!(out, "reinstall DSH or restore the files with git, and apply them again.")?;
        }
        write!(out, "{}", self.plugins)?;
        for home in &self.on_load {
            let status = on_load::command("status", home);
            writeln!(out, "These are the files on disk. DSH is also patched in memory as it starts: see {status}.")?;
        }
        if !complete
            && self.on_load.is_empty()
            && self.base.is_none()
            && (without_undo_data.is_empty() || !damaged.is_empty())
        {
            writeln!(out, "Next: {}", self.apply)?;
        }
        Ok(())
    }
}
