//! `revert`

use std::fmt::{self, Display};
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::args::TargetArgs;
use super::help::{Exit, Usage};
use super::print::Printer;
use crate::in_place::{Purpose, Request, Touched};
use crate::recipe::Choice;

#[derive(Serialize)]
struct Reverted {
    changed: bool,
    folders: Vec<Touched>,
}

pub fn run(patches: &[PathBuf], target: &TargetArgs, printer: Printer) -> Result<Exit> {
    if !target.is_in_place() {
        let instead = "name it with --on-load, --installed or --checkout DIR";
        return Err(Usage::new("`revert` needs a target that was patched", instead).into());
    }
    let request = Request::new(&Choice::default(), patches, false)?;
    let folders = target.open(target.install()?.as_ref(), &request, Purpose::Revert)?.revert()?;
    printer.report(&Reverted { changed: !folders.is_empty(), folders })?;
    Ok(Exit::Done)
}

impl Display for Reverted {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if !self.changed {
            return writeln!(out, "Nothing to revert: no file here is patched.");
        }
        self.folders.iter().try_for_each(|folder| write!(out, "Restored {folder}"))
    }
}
