//! `status`

use std::fmt::{self, Display};

use anyhow::Result;
use serde::Serialize;

use super::args::Job;
use super::help::Exit;
use super::print::{self, BAD, GOOD, Printer, WARN};
use super::target::{Base, Target, read_folders};
use crate::dsh::Unit;
use crate::in_place::Subject;
use crate::in_place::status::{self, FixState, FixStatus};
use crate::recipe::Cookbook;

#[derive(Serialize)]
struct Status {
    base: Option<Base>,
    folders: Vec<String>,
    /// Whether every selected fix is applied or fixed upstream.
    complete: bool,
    selected: Vec<String>,
    fixes: Vec<FixStatus>,
}

pub fn run(book: &Cookbook, job: &Job, check: bool, printer: Printer) -> Result<Exit> {
    let selected: Vec<String> = book.select(&job.choice)?.iter().map(|fix| fix.name().into()).collect();
    let (base, folders, fixes) = match job.target.open(book)? {
        Target::Git(git) => (Some(git.base()), vec![], Subject::new(book, &git.layout, &git.commit, None)?.status()?),
        Target::InPlace(units) => {
            (None, units.iter().map(|unit| unit.disk.root().display().to_string()).collect(), of_units(book, &units)?)
        }
    };
    let complete = fixes.iter().filter(|fix| selected.contains(&fix.name)).all(FixStatus::is_in_place);
    let report = Status { base, folders, complete, selected, fixes };
    printer.report(&report)?;
    report
        .fixes
        .iter()
        .flat_map(|fix| &fix.failures)
        .for_each(|failure| printer.note(&format!("\n{}\n", print::render(failure))));
    Ok(if check && !complete { Exit::CheckFailed } else { Exit::Done })
}

pub fn of_units(book: &Cookbook, units: &[Unit]) -> Result<Vec<FixStatus>> {
    Ok(status::merge(read_folders(units, book, |folder, _| folder.status())?.0))
}

impl Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.base.iter().try_for_each(|base| write!(out, "{base}"))?;
        self.folders.iter().try_for_each(|folder| writeln!(out, "In {folder}"))?;
        let width = self.fixes.iter().map(|fix| fix.name.len()).max().unwrap_or(0);
        for fix in &self.fixes {
            let (style, remark) = match fix.state {
                _ if fix.is_in_place() => (GOOD, ""),
                FixState::NotApplied if !self.selected.contains(&fix.name) => {
                    (anstyle::Style::new(), " (not selected)")
                }
                FixState::CannotBePlaced => (BAD, ""),
                _ => (WARN, ""),
            };
            writeln!(out, "{:width$}  {style}{}{style:#}{remark}", fix.name, fix.state)?;
            fix.fixed_upstream.iter().try_for_each(|edit| writeln!(out, "  fixed upstream: {edit}"))?;
            // For a fix that is nowhere, the list would be every package.
            fix.missing_from
                .iter()
                .filter(|_| !fix.present_in.is_empty())
                .try_for_each(|dir| writeln!(out, "  missing from {dir}"))?;
        }
        Ok(())
    }
}
