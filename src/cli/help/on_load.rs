//! For a home that cannot take the loader, or lacks it.

use super::{Exit, Help};
use crate::cli::on_load::command;
use crate::on_load::Error;

pub fn help(error: &Error) -> Help {
    match error {
        Error::NoHome { .. } => {
            (Exit::Usage, "name the folder that DSH_HOME is set to, or none for the usual one".into())
        }
        Error::PatchFile { .. } => (
            Exit::Unplaced,
            "nothing was changed; correct that file, save it as UTF-8 and run the command again".into(),
        ),
        Error::NotApplied { home } => (Exit::CheckFailed, format!("run {}", command("apply", home))),
    }
}
