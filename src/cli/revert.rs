//! `revert`

use std::fmt::{self, Display};

use anyhow::Result;
use serde::Serialize;

use super::apply::Touched;
use super::args::TargetArgs;
use super::help::{Exit, Usage};
use super::print::Printer;
use super::target::Target;
use crate::in_place::{self, Folder, State};
use crate::recipe::Cookbook;

#[derive(Serialize)]
struct Reverted {
    changed: bool,
    folders: Vec<Touched>,
}

pub fn run(book: &Cookbook, target: &TargetArgs, printer: Printer) -> Result<Exit> {
    let Some(Target::InPlace(units)) = target.is_in_place().then(|| target.open(book)).transpose()? else {
        return Err(Usage::new(
            "`revert` needs files that were patched in place",
            "name them with --installed or --checkout DIR",
        )
        .into());
    };
    let state = State::for_writing()?;
    let surveyed = Folder::survey(&units, book, &state)?;
    let mut work = surveyed.iter().map(Folder::revert).collect::<Result<Vec<_>>>()?;
    in_place::commit(&state, &mut work)?;
    let folders = Touched::all(&units, work);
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
