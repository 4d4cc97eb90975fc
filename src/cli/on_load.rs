//! `apply`, `status` and `revert` with `--on-load`.

use std::path::PathBuf;

use anyhow::Result;

use super::args::{Job, TargetArgs};
use super::help::Exit;
use super::print::Printer;
use crate::on_load::Error;

#[derive(clap::Args)]
pub struct PlanArgs {}

pub fn apply(_: &[PathBuf], _: &Job, _: Printer) -> Result<Exit> {
    Err(Error::Unavailable.into())
}

pub fn status(_: &[PathBuf], _: &Job, _: bool, _: Printer) -> Result<Exit> {
    Err(Error::Unavailable.into())
}

pub fn revert(_: &TargetArgs, _: Printer) -> Result<Exit> {
    Err(Error::Unavailable.into())
}

pub fn plan(_: &PlanArgs) -> Result<Exit> {
    Err(Error::Unavailable.into())
}
