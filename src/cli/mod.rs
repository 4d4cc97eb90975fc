//! The commands: one file each, every one a view of the same plan.

mod apply;
mod args;
mod diff;
mod export;
mod help;
mod list;
mod locate;
mod on_load;
mod print;
mod revert;
pub mod shell;
mod status;
mod target;
mod verify;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use crate::recipe::Cookbook;
use args::{Cli, Command};
use help::Exit;
use print::Printer;

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let printer = Printer { json: cli.json };
    ExitCode::from(run(cli, printer).unwrap_or_else(|error| printer.error(&error)) as u8)
}

fn run(cli: Cli, printer: Printer) -> Result<Exit> {
    cli.command.check_on_load()?;
    let book: &'static Cookbook = Box::leak(Box::new(Cookbook::load(&cli.patches)?));
    // The queries compile while the target is being opened.
    std::thread::spawn(|| book.sites().warm_up());
    match cli.command {
        Command::Apply { job, .. } if job.target.on_load.is_some() => on_load::apply(&cli.patches, &job, printer),
        Command::Status { job, check } if job.target.on_load.is_some() => {
            on_load::status(&cli.patches, &job, check, printer)
        }
        Command::Revert(target) if target.on_load.is_some() => on_load::revert(&target, printer),
        Command::Plan(args) => on_load::plan(&args),
        Command::Apply { job, out } => apply::run(book, &job, out, printer),
        Command::Diff(job) => diff::run(book, &job, printer),
        Command::Locate(job) => locate::run(book, &job, printer),
        Command::Status { job, check } => status::run(book, &job, check, printer),
        Command::Revert(target) => revert::run(book, &target, printer),
        Command::Export { job, out, format } => export::run(book, &job, &out, format, printer),
        Command::Verify(args) => verify::run(book, &args, printer),
        Command::List => list::run(book, printer),
        Command::Completions { shell } => {
            let mut script = vec![];
            clap_complete::generate(shell, &mut Cli::command(), env!("CARGO_PKG_NAME"), &mut script);
            print::verbatim(&script).map(|()| Exit::Done)
        }
    }
}
