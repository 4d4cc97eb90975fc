//! A read-only set of files: a commit or a folder.

mod commit;
mod disk;

use anyhow::Result;

pub use commit::Commit;
pub use disk::{Disk, real_path, unless_missing};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{path} is larger than the limit of {} MiB", SIZE_LIMIT >> 20)]
    TooLarge { path: String },
    #[error("{path} is a symbolic link that leads out of the target")]
    LinkLeadsOut { path: String },
}

/// The largest file that is read. DSH's largest bundle is a twenty-fifth of this.
pub const SIZE_LIMIT: u64 = 4 << 20;

/// Read access to a target. Paths are relative to its root and use `/`.
pub trait Tree: Sync {
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>>;
    /// A directory that does not exist is empty.
    fn list(&self, dir: &str) -> Result<Vec<Entry>>;
    /// Where the symbolic link at `path` leads, if a file may take its place. Undo data cannot hold a link.
    fn replaceable_link(&self, _path: &str) -> Result<Option<String>> {
        Ok(None)
    }
    /// Gives back what reading has taken, which for a clone with all its history is tens of megabytes of its packs.
    /// A read that is under way would keep it all.
    fn let_go(&self) {}
    /// The same for all the ways that links give to one directory.
    fn identity(&self, dir: &str) -> String {
        dir.into()
    }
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

/// Whether `path` belongs to the package in `dir`, and not to one nested in it.
pub fn is_within(path: &str, dir: &str) -> bool {
    path.strip_prefix(dir).is_some_and(|rest| rest.starts_with('/') && !rest.starts_with("/node_modules/"))
}

/// What `git hash-object` prints for `bytes`: the one content hash in use.
pub fn blob_id(bytes: impl AsRef<[u8]>) -> String {
    let id = gix::objs::compute_hash(gix::hash::Kind::Sha1, gix::objs::Kind::Blob, bytes.as_ref());
    id.expect("no text is half of a SHA-1 collision").to_string()
}
