//! Finding a tag or a revision of DSH in a repository.

use std::path::Path;

use anyhow::{Context, Result};
use gix::{ObjectId, Repository};

use super::pin::{PIN, version_of};
use super::{fetch, refs};
use crate::tree::Commit;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read the repository {repo}: {cause}")]
    Unreachable { repo: String, cause: String },
    #[error("cannot open {path} as a git repository: {cause}")]
    NotARepository { path: String, cause: String },
    #[error("{repo} cannot be fetched: only https, http and git URLs can")]
    Protocol { repo: String },
    #[error("{repo} has no tag {tag}")]
    NoSuchTag { repo: String, tag: String, nearest: Vec<String> },
    #[error("{repo} has no commit or branch `{rev}`")]
    NoSuchRev { repo: String, rev: String },
    #[error("{tag} is pinned to {pinned}, but in this repository it is {found}")]
    MovedPin { tag: String, pinned: String, found: String },
}

/// How many tags to suggest for one that does not exist.
const SUGGESTIONS: usize = 4;

#[derive(Clone, Copy)]
pub enum Revision<'a> {
    Tag(&'a str),
    Other(&'a str),
}

/// Finds `revision` in `repo`: a path, which is only read, or a URL, which is fetched into the cache.
pub fn open(repo: &str, revision: Revision) -> Result<Commit> {
    let is_url = repo.contains("://") || repo.starts_with("git@");
    match repo.strip_prefix("file://").or((!is_url).then_some(repo)) {
        Some(path) => open_local(path, revision),
        None => fetch::commit(repo, revision),
    }
}

fn open_local(path: &str, revision: Revision) -> Result<Commit> {
    let repository = read_only(Path::new(path))
        .map_err(|error| Error::NotARepository { path: path.into(), cause: error.probable_cause().to_string() })?;
    let rev = match revision {
        Revision::Tag(spelling) => return tagged(repository, path, spelling),
        Revision::Other(rev) => rev,
    };
    let id = refs::commit(&repository, rev).map_err(|_| Error::NoSuchRev { repo: path.into(), rev: rev.into() })?;
    Commit::new(repository, id, None)
}

/// An id means its own bytes here, whatever `git replace` says.
pub(super) fn read_only(path: &Path) -> gix::Result<Repository> {
    gix::open::Options::isolated().config_overrides(["core.useReplaceRefs=false"]).open(path)
}

pub(super) fn tagged(repository: Repository, repo: &str, spelling: &str) -> Result<Commit> {
    let tag = choose_tag(repo, spelling, &refs::tags(&repository)?)?;
    let id = refs::commit(&repository, &format!("refs/tags/{tag}"))
        .with_context(|| format!("cannot read the commit of {tag}; is the clone partial or damaged?"))?;
    check_pin(&tag, id)?;
    Commit::new(repository, id, Some(tag))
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

pub(super) fn check_pin(tag: &str, found: ObjectId) -> Result<(), Error> {
    match PIN.tag(tag).filter(|pinned| pinned.commit != found) {
        Some(pinned) => {
            Err(Error::MovedPin { tag: tag.into(), pinned: pinned.commit.clone(), found: found.to_string() })
        }
        None => Ok(()),
    }
}
