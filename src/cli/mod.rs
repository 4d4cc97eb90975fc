//! The commands: one file each, every one a view of the same plan.

mod apply;
mod args;
mod diff;
mod export;
mod help;
mod list;
mod locate;
mod on_load;
mod plugins;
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
pub use help::Exit;
use print::Printer;

pub fn main() -> ExitCode {
    let cli = Cli::try_parse().unwrap_or_else(|error| print::usage_error(error));
    let printer = Printer { json: cli.json };
    // A plan is many short rounds, and handing each over to the pool would cost as much as some of them.
    let _ = rayon::ThreadPoolBuilder::new().use_current_thread().build_global();
    ExitCode::from(run(cli, printer).unwrap_or_else(|error| printer.error(&error)) as u8)
}

fn run(Cli { command, patches, .. }: Cli, printer: Printer) -> Result<Exit> {
    command.check_on_load()?;
    match command {
        Command::Apply { job, .. } if job.target.on_load.is_some() => on_load::apply(&patches, &job, printer),
        Command::Status { job, check } if job.target.on_load.is_some() => {
            on_load::status(&patches, &job, check, printer)
        }
        Command::Revert(target) if target.on_load.is_some() => on_load::revert(&target, printer),
        Command::Plan(args) => on_load::plan(&args),
        Command::Apply { job, out } => apply::run(&patches, &job, out, printer),
        Command::Diff { job, out } => diff::run(&patches, &job, out, printer),
        Command::Locate(job) => locate::run(&patches, &job, printer),
        Command::Status { job, check } => status::run(&patches, &job, check, printer),
        Command::Revert(target) => revert::run(&patches, &target, printer),
        Command::Export { job, out, format } => export::run(&patches, &job, &out, format, printer),
        Command::Verify(args) => verify::judge(&patches, &args, printer),
        Command::List => list::run(&Cookbook::load(&patches)?, printer),
        Command::Completions { shell } => {
            let mut script = vec![];
            clap_complete::generate(shell, &mut Cli::command(), env!("CARGO_PKG_NAME"), &mut script);
            print::verbatim(&script).map(|()| Exit::Done)
        }
    }
}
