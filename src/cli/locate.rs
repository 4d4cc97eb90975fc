//! `locate`

use std::fmt::{self, Display};

use anyhow::Result;
use serde::Serialize;

use super::args::Job;
use super::print::{BOLD, Printer};
use super::target::{Base, Target, read_folders};
use crate::error::Exit;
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
    let report = match job.target.open(book)? {
        Target::Git(git) => {
            Sites { base: Some(git.base()), sites: git.plan(book, &fixes, |planner, _, _| planner.locate(&fixes))? }
        }
        Target::InPlace(units) => {
            let (sites, _) = read_folders(&units, book, |folder, summary| {
                let mut sites = folder.locate(&fixes, summary)?;
                sites.iter_mut().for_each(|site| site.place.file = folder.unit.label(&site.place.file));
                Ok(sites)
            })?;
            Sites { base: None, sites }
        }
    };
    printer.report(&report)?;
    report.base.iter().for_each(|base| printer.note(base));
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
