//! Where DSH is: releases, source layouts, installs, launchers and homes.

mod copies;
mod fetch;
mod folder;
pub mod home;
mod install;
mod launch;
mod layout;
mod packed;
pub mod pin;
mod places;
pub mod plugins;
mod refs;
pub mod release;
mod search;
mod unit;
mod wrapper;

use std::path::PathBuf;

pub use install::Install;
pub use launch::{Candidate, Launch, end_within};
pub use layout::{ANCHOR_PACKAGE, Flavor, Layout, Manifest, Naming, Package, UPSTREAM_PREFIX};
pub use unit::Unit;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{target} is not DSH source: it has no sandbox and sandbox-policy under packages/")]
    NotSource { target: String },
    #[error("{target} holds more than one copy of DSH: {}", .found.join(", "))]
    SeveralSources { target: String, found: Vec<String> },
    #[error("found no installed DSH {place}")]
    NoInstall { place: String },
    #[error("cannot tell which DSH you start: {reason}")]
    SeveralInstalls { reason: String, candidates: Vec<Candidate> },
    #[error("{} is {what}, whose files cannot be patched in place", .path.display())]
    Packed { path: PathBuf, what: &'static str, home: Option<PathBuf> },
}

impl Error {
    /// Of the `homes` that launchers choose, the last to be chosen counts.
    fn packed(path: PathBuf, what: &'static str, mut homes: Vec<PathBuf>) -> Self {
        Self::Packed { path, what, home: homes.pop() }
    }
}
