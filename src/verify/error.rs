//! Why a DSH cannot be judged at all.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("DSH does not boot here, so nothing was verified\n{output}")]
    DoesNotBoot { output: String },
    #[error("node cannot be run: {cause}")]
    NoNode { cause: String },
    #[error("cannot prepare a scratch folder in {}", dir.display())]
    Scratch { dir: PathBuf, source: io::Error },
    #[error("cannot read the profile in {}", dir.display())]
    Profile { dir: PathBuf, source: io::Error },
    #[error("cannot listen on loopback: {cause}")]
    NoLoopback { cause: String },
    #[error("interrupted, so nothing was verified")]
    Interrupted,
}
