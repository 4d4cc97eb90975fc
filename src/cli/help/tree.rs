//! For a file that cannot be read.

use super::{Exit, Help};
use crate::tree::Error;

pub fn help(error: &Error) -> Help {
    let next_step = match error {
        Error::TooLarge { .. } => "DSH ships no source file of that size; restore the file from git or reinstall",
        Error::LinkLeadsOut { .. } => "replace the link with a copy, or patch the tree that it leads to",
    };
    (Exit::Unplaced, next_step.into())
}
