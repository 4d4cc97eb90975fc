//! Why files cannot be patched or put back without a loss.

use std::path::PathBuf;

use super::Selection;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} was changed after it was patched, and that change would be lost", .path.display())]
    EditedSince { path: PathBuf },
    #[error("{} was replaced after it was patched, so the undo data is of another version", .path.display())]
    ReplacedSince { path: PathBuf },
    #[error("{} is patched, but its undo data is not on this machine", .path.display())]
    NoUndoData { path: PathBuf },
    #[error("{} is patched, and {unusable}", .path.display())]
    BadUndoData { path: PathBuf, unusable: Unusable },
    #[error("cannot use the choice last applied here ({0})")]
    StaleChoice(Selection),
    #[error("{} is open in another program", .path.display())]
    InUse { path: PathBuf },
}

/// A file of our state folder that is damaged, or from a later release.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the undo data in {} cannot be used: {problem}", .path.display())]
pub struct Unusable {
    pub path: PathBuf,
    pub problem: String,
}
