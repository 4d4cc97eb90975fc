//! `diff`

use std::fmt::{self, Display};

use anstream::{AutoStream, ColorChoice};
use anyhow::Result;
use serde::Serialize;

use super::args::Job;
use super::help::Exit;
use super::print::{self, Printer};
use super::target::{Base, Target, read_folders};
use crate::emit::patch;
use crate::plan::{Change, Summary};
use crate::recipe::Cookbook;

#[derive(Serialize)]
struct Diff {
    base: Option<Base>,
    files: Vec<String>,
    diff: String,
    #[serde(flatten)]
    summary: Summary,
}

pub fn run(book: &Cookbook, job: &Job, printer: Printer) -> Result<Exit> {
    let fixes = book.select(&job.choice)?;
    let report = match job.target.open(book)? {
        Target::Git(git) => {
            git.plan(book, &fixes, |_, plan, summary| Ok(Diff::new(Some(git.base()), &plan.changes, summary)))?
        }
        Target::InPlace(units) => {
            let (changes, summary) = read_folders(&units, book, |folder, summary| {
                Ok(folder
                    .changes(&fixes, summary)?
                    .into_iter()
                    .map(|change| Change { path: folder.unit.label(&change.path), ..change })
                    .collect())
            })?;
            summary.require_complete(false)?;
            Diff::new(None, &changes, summary)
        }
    };
    if printer.json || AutoStream::choice(&std::io::stdout()) != ColorChoice::Never {
        printer.report(&report)?;
    } else {
        print::verbatim(report.diff.as_bytes())?;
    }
    report.base.iter().for_each(|base| printer.note(base));
    printer.note(&report.summary);
    Ok(Exit::Done)
}

impl Diff {
    fn new(base: Option<Base>, changes: &[Change], summary: Summary) -> Self {
        Self {
            base,
            files: changes.iter().map(|change| change.path.clone()).collect(),
            diff: patch::unified(changes),
            summary,
        }
    }
}

impl Display for Diff {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&patch::coloured(&self.diff))
    }
}
