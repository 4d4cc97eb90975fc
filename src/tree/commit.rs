//! A commit of a git repository, read without a checkout.

use std::path::Path;
use std::sync::{Mutex, MutexGuard};

use anyhow::{Context, Result};
use git2::{ErrorCode, FileMode, ObjectType, Oid, Repository, TreeEntry};

use super::{Entry, Error, SIZE_LIMIT, Tree};

pub struct Commit {
    repository: Mutex<Repository>,
    pub id: Oid,
    /// The tag's real name, if the commit was named by a tag.
    pub tag: Option<String>,
}

impl Commit {
    pub fn new(repository: Repository, id: Oid, tag: Option<String>) -> Self {
        Self { repository: Mutex::new(repository), id, tag }
    }

    pub fn repository(&self) -> MutexGuard<'_, Repository> {
        self.repository.lock().unwrap()
    }

    /// The tag, or else the abbreviated id.
    pub fn name(&self) -> String {
        self.tag.clone().unwrap_or_else(|| format!("{:.12}", self.id.to_string()))
    }

    fn entry(&self, repository: &Repository, path: &str) -> Result<Option<TreeEntry<'static>>, git2::Error> {
        match repository.find_commit(self.id)?.tree()?.get_path(Path::new(path)) {
            Err(error) if error.code() == ErrorCode::NotFound && error.class() == git2::ErrorClass::Tree => Ok(None),
            found => found.map(Some),
        }
    }
}

impl Tree for Commit {
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let repository = self.repository();
        let context = || format!("cannot read {path} at {}; is the clone partial or damaged?", self.name());
        let Some(entry) =
            self.entry(&repository, path).with_context(context)?.filter(|entry| entry.kind() == Some(ObjectType::Blob))
        else {
            return Ok(None);
        };
        if entry.filemode() == i32::from(FileMode::Link) {
            return Err(Error::LinkLeadsOut { path: path.into() }.into());
        }
        if repository.odb()?.read_header(entry.id()).with_context(context)?.0 as u64 > SIZE_LIMIT {
            return Err(Error::TooLarge { path: path.into() }.into());
        }
        Ok(Some(repository.find_blob(entry.id()).with_context(context)?.content().to_vec()))
    }

    fn list(&self, dir: &str) -> Result<Vec<Entry>> {
        let repository = self.repository();
        let id = if dir.is_empty() {
            Some(repository.find_commit(self.id)?.tree_id())
        } else {
            self.entry(&repository, dir)?.filter(|entry| entry.kind() == Some(ObjectType::Tree)).map(|entry| entry.id())
        };
        let tree = id
            .map(|id| repository.find_tree(id))
            .transpose()
            .with_context(|| format!("cannot list {dir} at {}", self.name()))?;
        let entry = |entry: TreeEntry| Entry {
            name: String::from_utf8_lossy(entry.name_bytes()).into(),
            is_link: entry.filemode() == i32::from(FileMode::Link),
            is_dir: entry.kind() == Some(ObjectType::Tree),
        };
        Ok(tree.iter().flatten().map(entry).collect())
    }
}
