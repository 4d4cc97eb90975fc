//! For a change that would lose something.

use super::{Exit, Help, or_on_load};
use crate::cli::shell;
use crate::in_place::Error;

const START_AFRESH: &str = "reinstall DSH, or restore the files with git, and then apply the fixes you want";

pub fn help(error: &Error) -> Help {
    let refused = |next_step: &str| (Exit::CheckFailed, next_step.into());
    match error {
        Error::EditedSince { .. } => refused(&format!("save that change elsewhere and undo it; or {START_AFRESH}")),
        Error::ReplacedSince { .. } => refused("run `apply` to patch the new file, then `revert`; or reinstall DSH"),
        Error::NoUndoData { .. } => refused(&format!("run this as the user who patched it; or {START_AFRESH}")),
        Error::BadUndoData { .. } => (Exit::Environment, format!("use the newest dsh-corepatch; or {START_AFRESH}")),
        Error::StaleChoice(_) => {
            let afresh = shell::again(&["--only"], ["--defaults"]);
            (Exit::Usage, format!("give --patches the folder of your own recipes, or do without them: {afresh}"))
        }
        Error::InUse { .. } => {
            (Exit::Environment, or_on_load("quit DSH, or whatever has it open, and run the command again"))
        }
    }
}
