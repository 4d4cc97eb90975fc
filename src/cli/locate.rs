//! `locate`

use std::fmt::{self, Display};

use anyhow::Result;
use serde::Serialize;

use super::args::Job;
use super::help::Exit;
use super::print::{BOLD, Printer};
use super::target::{Base, Target, read_folders};
use crate::plan::Located;
use crate::recipe::Cookbook;

/// A bundle can have a whole paragraph on one line.
const SOURCE_WIDTH: usize = 160;

#[derive(Serialize)]
struct Sites {
    base: Option<Base>,
    sites: Vec<Located>,
}

pub fn run(book: &Cookbook, job: &Job, printer: Printer) -> Result<Exit> {
    let fixes = book.select(&job.choice)?;
    let (base, (sites, summary)) = match job.target.open(book)? {
        Target::Git(git) => {
            (Some(git.base()), git.attempt(book, &fixes, |planner, _, summary| Ok((planner.locate(&fixes)?, summary)))?)
        }
        Target::InPlace(units) => (None, read_folders(&units, book, |folder, summary| folder.locate(&fixes, summary))?),
    };
    let (report, complete) = (Sites { base, sites }, summary.require_complete(false));
    // What was found helps to explain what was not, but stdout has room for only one JSON document.
    if complete.is_ok() || !printer.json {
        printer.report(&report)?;
    }
    report.base.iter().for_each(|base| printer.note(base));
    complete?;
    Ok(Exit::Done)
}

impl Display for Sites {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.sites.iter().try_for_each(|Located { fix, site, place }| {
            writeln!(
                out,
                "{BOLD}{}:{}{BOLD:#}: {site} ({fix})\n    {:.SOURCE_WIDTH$}",
                place.file,
                place.line,
                place.source.trim()
            )
        })
    }
}
