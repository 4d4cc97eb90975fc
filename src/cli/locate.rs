//! `locate`

use std::fmt::{self, Display};
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::args::Job;
use super::help::Exit;
use super::print::{BOLD, Printer};
use super::target::BaseNote;
use crate::in_place::{Chosen, Purpose};
use crate::plan::Located;

/// A bundle can have a whole paragraph on one line.
const SOURCE_WIDTH: usize = 160;

#[derive(Serialize)]
struct Sites {
    base: Option<BaseNote>,
    choice: Chosen,
    sites: Vec<Located>,
}

pub fn run(patches: &[PathBuf], job: &Job, printer: Printer) -> Result<Exit> {
    let (base, (sites, complete), choice) = if job.target.is_in_place() {
        let target = job.in_place(patches, Purpose::Read)?.target;
        (None, target.locate()?, target.chosen)
    } else {
        let chosen = job.request(patches)?.resolve(None)?;
        let base = job.target.base(&chosen)?;
        (Some(BaseNote::of(&base)), base.locate()?, chosen)
    };
    let report = Sites { base, choice, sites };
    // What was found helps to explain what was not, but stdout has room for only one JSON document.
    if complete.is_ok() || !printer.json {
        printer.report(&report)?;
    }
    report.base.iter().for_each(|base| printer.note(base));
    printer.note(&report.choice);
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
