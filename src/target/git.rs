//! A commit of a git repository, read without a checkout.

use std::path::Path;
use std::sync::{Mutex, MutexGuard};

use anyhow::{Context, Result};
use git2::{ErrorCode, FileMode, ObjectType, Oid, Repository, TreeEntry};

use super::{Entry, SIZE_LIMIT, Tree, fetch};
use crate::error::Error;
use crate::pin::{PIN, PinnedTag, version_of};

/// How many tags to suggest for one that does not exist.
const SUGGESTIONS: usize = 4;

#[derive(Clone, Copy)]
pub enum Revision<'a> {
    Tag(&'a str),
    Other(&'a str),
}

pub struct Commit {
    repository: Mutex<Repository>,
    pub id: Oid,
    /// The tag's real name, if the commit was named by a tag.
    pub tag: Option<String>,
}

impl Commit {
    /// Finds `revision` in `repo`: a path, which is only read, or a URL, which is fetched into the cache.
    pub fn open(repo: &str, revision: Revision) -> Result<Self> {
        let (repository, id, tag) = match repo.strip_prefix("file://").or((!repo.contains("://")).then_some(repo)) {
            Some(path) => open_local(path, revision)?,
            None => fetch::commit(repo, revision)?,
        };
        Ok(Self { repository: Mutex::new(repository), id, tag })
    }

    pub fn repository(&self) -> MutexGuard<'_, Repository> {
        self.repository.lock().unwrap()
    }

    /// The pin's entry for this commit, however it was named.
    pub fn pinned(&self) -> Option<&'static PinnedTag> {
        PIN.tags.iter().find(|tag| tag.commit == self.id.to_string())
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

pub(super) type Resolved = (Repository, Oid, Option<String>);

fn open_local(path: &str, revision: Revision) -> Result<Resolved> {
    let repository = Repository::open(path)
        .map_err(|error| Error::Unreachable { repo: path.into(), cause: error.message().into() })?;
    let (id, tag) = match revision {
        Revision::Tag(spelling) => {
            let tag = choose_tag(path, spelling, &tag_names(&repository)?)?;
            (tagged_commit(&repository, &tag)?, Some(tag))
        }
        Revision::Other(rev) => {
            let commit = repository.revparse_single(rev).and_then(|object| object.peel_to_commit());
            (commit.map_err(|_| Error::NoSuchRev { repo: path.into(), rev: rev.into() })?.id(), None)
        }
    };
    Ok((repository, id, tag))
}

pub(super) fn tag_names(repository: &Repository) -> Result<Vec<String>> {
    Ok(repository.tag_names(None)?.iter_bytes().map(|name| String::from_utf8_lossy(name).into()).collect())
}

pub(super) fn tagged_commit(repository: &Repository, tag: &str) -> Result<Oid> {
    let commit =
        repository.find_reference(&format!("refs/tags/{tag}")).and_then(|reference| reference.peel_to_commit());
    let id = commit.with_context(|| format!("cannot read the commit of {tag}"))?.id();
    check_pin(tag, id)?;
    Ok(id)
}

/// The tag that `spelling` means. Upstream's own form wins, so that all three spellings mean the same.
pub(super) fn choose_tag(repo: &str, spelling: &str, tags: &[String]) -> Result<String, Error> {
    let version = version_of(spelling);
    let forms = [format!("dsh-v{version}"), spelling.into(), format!("v{version}"), version.into()];
    forms.into_iter().find(|form| tags.contains(form)).ok_or_else(|| {
        let mut nearest = tags.to_vec();
        nearest.sort_by_key(|tag| (strsim::levenshtein(version_of(tag), version), std::cmp::Reverse(tag.clone())));
        nearest.truncate(SUGGESTIONS);
        let tag = PIN.tag(spelling).map_or(spelling.into(), |pinned| {
            format!("{} (pinned to {}; {}: {})", pinned.name, pinned.commit, pinned.status, pinned.note)
        });
        Error::NoSuchTag { repo: repo.into(), tag, nearest }
    })
}

pub(super) fn check_pin(tag: &str, found: Oid) -> Result<(), Error> {
    match PIN.tag(tag).filter(|pinned| pinned.commit != found.to_string()) {
        Some(pinned) => {
            Err(Error::MovedPin { tag: tag.into(), pinned: pinned.commit.clone(), found: found.to_string() })
        }
        None => Ok(()),
    }
}
