//! Why files cannot be patched or put back without a loss.

use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{path} was changed after it was patched, and that change would be lost")]
    EditedSince { path: String },
    #[error("{path} was replaced after it was patched, so the undo data is of another version")]
    ReplacedSince { path: String },
    #[error("{path} is patched, but its undo data is not on this machine")]
    NoUndoData { path: String },
    #[error("cannot use the undo data in {}: {problem}", .path.display())]
    BadUndoData { path: PathBuf, problem: String },
}
