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
    Interrupted = 130,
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
        // Ahead of the recipe's own error, which is its cause if a remembered choice is stale.
        error.downcast_ref().map(in_place::help),
        error.downcast_ref().map(recipe::for_syntax),
        error.downcast_ref().map(recipe::for_patched),
        error.downcast_ref().map(recipe::for_fitting),
        error.downcast_ref().map(recipe::for_unplaced),
        error.downcast_ref().map(recipe::help),
        error.downcast_ref().map(tree::help),
        error.downcast_ref().map(dsh::help),
        error.downcast_ref().map(release::help),
        error.downcast_ref().map(emit::help),
        error.downcast_ref().map(on_load::help),
        error.downcast_ref().map(verify::help),
    ];
    known.into_iter().flatten().next().unwrap_or_else(|| (Exit::Environment, for_io(error.downcast_ref())))
}

fn for_io(error: Option<&io::Error>) -> String {
    match error.map(io::Error::kind) {
        Some(ErrorKind::StorageFull | ErrorKind::QuotaExceeded) => {
            "free some disk space and run the command again".into()
        }
        Some(ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem) => {
            or_on_load("run the command again as a user who may write there")
        }
        Some(ErrorKind::NotFound) => "check the path and run the command again".into(),
        _ => "remove that cause and run the command again".into(),
    }
}

/// An install that cannot be written can still be patched as it starts.
fn or_on_load(next_step: &str) -> String {
    let has = |word: &str| std::env::args_os().any(|arg| arg.to_string_lossy().split('=').next() == Some(word));
    let is_in_place = has("apply") && has("--installed") && !has("--on-load");
    if is_in_place { format!("{next_step}; or {}", dsh::on_load(None)) } else { next_step.into() }
}
