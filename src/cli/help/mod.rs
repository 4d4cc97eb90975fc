//! The exit code and the next step for each layer's errors.

mod dsh;
mod emit;
mod in_place;
mod on_load;
mod recipe;
mod release;
mod tree;
mod verify;

use std::io::{self, ErrorKind};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Done = 0,
    CheckFailed = 1,
    Usage = 2,
    Unplaced = 3,
    Environment = 4,
}

/// How to exit, and what the user can do next.
pub type Help = (Exit, String);

/// Flags that are each valid, but not together.
#[derive(Debug, thiserror::Error)]
#[error("{problem}")]
pub struct Usage {
    problem: String,
    instead: String,
}

impl Usage {
    pub fn new(problem: impl Into<String>, instead: impl Into<String>) -> Self {
        Self { problem: problem.into(), instead: instead.into() }
    }
}

pub fn for_error(error: &anyhow::Error) -> Help {
    let known = [
        error.downcast_ref().map(|usage: &Usage| (Exit::Usage, usage.instead.clone())),
        error.downcast_ref().map(recipe::for_syntax),
        error.downcast_ref().map(recipe::for_unplaced),
        error.downcast_ref().map(recipe::help),
        error.downcast_ref().map(tree::help),
        error.downcast_ref().map(dsh::help),
        error.downcast_ref().map(release::help),
        error.downcast_ref().map(emit::help),
        error.downcast_ref().map(in_place::help),
        error.downcast_ref().map(on_load::help),
        error.downcast_ref().map(verify::help),
    ];
    known.into_iter().flatten().next().unwrap_or_else(|| (Exit::Environment, for_io(error.downcast_ref()).into()))
}

fn for_io(error: Option<&io::Error>) -> &'static str {
    match error.map(io::Error::kind) {
        Some(ErrorKind::StorageFull | ErrorKind::QuotaExceeded) => "free some disk space and run the command again",
        Some(ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem) => {
            "run the command again as a user who may write there"
        }
        Some(ErrorKind::NotFound) => "check the path and run the command again",
        _ => "remove that cause and run the command again",
    }
}
