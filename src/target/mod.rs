//! What is patched, and reading it: a commit, a source tree on disk, or an install.

mod disk;
mod fetch;
mod git;
mod install;
mod launcher;
mod layout;
mod unit;

use anyhow::Result;

pub use disk::{Disk, unless_missing};
pub use git::{Commit, Revision};
pub use install::Install;
pub use layout::{ANCHOR_PACKAGE, Flavor, Layout, Manifest, Naming, Package, UPSTREAM_PREFIX};
pub use unit::Unit;

/// The largest file that is read. DSH's largest bundle is a twenty-fifth of this.
pub const SIZE_LIMIT: u64 = 4 << 20;

/// Read access to a target. Paths are relative to its root and use `/`.
pub trait Tree: Sync {
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>>;
    /// A directory that does not exist is empty.
    fn list(&self, dir: &str) -> Result<Vec<Entry>>;
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub name: String,
    pub is_dir: bool,
    pub is_link: bool,
}

impl Entry {
    /// The first segment of a file's relative path.
    pub fn first_of(path: &str) -> Self {
        let (name, is_dir) = path.split_once('/').map_or((path, false), |(dir, _)| (dir, true));
        Self { name: name.into(), is_dir, is_link: false }
    }

    /// Whether a wildcard or a search for DSH may enter it.
    pub fn is_searchable(&self) -> bool {
        self.name != "node_modules" && !self.name.starts_with('.')
    }
}

pub fn join(dir: &str, name: &str) -> String {
    if dir.is_empty() { name.into() } else { format!("{dir}/{name}") }
}
