//! For a change that would lose something.

use super::{Exit, Help};
use crate::in_place::Error;

pub fn help(error: &Error) -> Help {
    match error {
Error::EditedSince { .. } => (Exit::CheckFailed, "save that change elsewhere and undo it first; or restore the files with git or by reinstalling DSH".into()),
Error::ReplacedSince { .. } => (Exit::CheckFailed, "run `apply` to patch the new file, then `revert`; or reinstall DSH".into()),
Error::NoUndoData { .. } => (Exit::CheckFailed, "reinstall DSH, or restore the files with git, and then apply the fixes you want".into()),
Error::BadUndoData { .. } => (Exit::Environment, "use the newest dsh-corepatch; if the data is damaged, delete that file and reinstall DSH or restore it with git".into()),
}
}
