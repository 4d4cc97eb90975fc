//! `diff`

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use anstream::{AutoStream, ColorChoice};
use anyhow::{Context, Result};
use serde::Serialize;

use super::args::Job;
use super::help::Exit;
use super::print::{self, Printer};
use super::target::{BaseNote, absolute};
use crate::emit::output::{Staging, needs_writing};
use crate::emit::patch;
use crate::in_place::{Chosen, Purpose};
use crate::plan::{Change, Summary};

#[derive(Serialize)]
struct Diff {
    base: Option<BaseNote>,
    choice: Chosen,
    files: Vec<String>,
    diff: String,
    #[serde(flatten)]
    summary: Summary,
}

pub fn run(patches: &[PathBuf], job: &Job, out: Option<PathBuf>, printer: Printer) -> Result<Exit> {
    let report = if job.target.is_in_place() {
        let target = job.in_place(patches, Purpose::Read)?.target;
        let (changes, summary) = target.changes()?;
        Diff::new(None, &target.chosen, &changes, summary)
    } else {
        let chosen = job.request(patches)?.resolve(None)?;
        let base = job.target.base(&chosen)?;
        base.plan(|_, plan, summary| Ok(Diff::new(Some(BaseNote::of(&base)), &chosen, &plan.changes, summary)))?
    };
    if let Some(out) = &out {
        write(&absolute(out)?, &report.diff)?;
        printer.note(&format!("Wrote {}\n", out.display()));
    }
    if printer.json || out.is_none() && AutoStream::choice(&std::io::stdout()) != ColorChoice::Never {
        printer.report(&report)?;
    } else if out.is_none() {
        print::verbatim(report.diff.as_bytes())?;
    }
    report.base.iter().for_each(|base| printer.note(base));
    printer.note(&format!("{}{}", report.choice, report.summary));
    Ok(Exit::Done)
}

fn write(out: &Path, diff: &str) -> Result<()> {
    if !needs_writing(out, diff)? {
        return Ok(());
    }
    let staging = Staging::beside(out)?;
    std::fs::write(staging.path("diff"), diff).with_context(|| format!("cannot write {}", out.display()))?;
    staging.publish("diff", out)
}

impl Diff {
    fn new(base: Option<BaseNote>, choice: &Chosen, changes: &[Change], summary: Summary) -> Self {
        let files = changes.iter().map(|change| change.path.clone()).collect();
        Self { base, choice: choice.clone(), files, diff: patch::unified(changes), summary }
    }
}

impl Display for Diff {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&patch::coloured(&self.diff))
    }
}
