//! Finding a tag or a revision of DSH in a repository.

use anyhow::{Context, Result};
use git2::{Oid, Repository};

use super::fetch;
use super::pin::{PIN, version_of};
use crate::tree::Commit;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read the repository {repo}: {cause}")]
    Unreachable { repo: String, cause: String },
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
    let (repository, id, tag) = match repo.strip_prefix("file://").or((!repo.contains("://")).then_some(repo)) {
        Some(path) => open_local(path, revision)?,
        None => fetch::commit(repo, revision)?,
    };
    Ok(Commit::new(repository, id, tag))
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
