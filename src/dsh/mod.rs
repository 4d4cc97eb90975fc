//! Where DSH is: releases, source layouts, installs, launchers and homes.

mod fetch;
pub mod home;
mod install;
mod launcher;
mod layout;
pub mod pin;
pub mod release;
mod unit;

use std::path::PathBuf;

pub use install::Install;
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
    #[error("{} is {what}, whose files cannot be patched in place", .path.display())]
    Packed { path: PathBuf, what: &'static str },
}
