//! Fetching one commit of a remote repository into the cache.

mod cache;
mod remote;
mod settings;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use gix::ObjectId;
use indicatif::{HumanBytes, ProgressBar, ProgressFinish, ProgressState, ProgressStyle};

use super::release::{Error, Revision, check_pin, choose_tag, read_only, tagged};
use crate::tree::Commit;
use cache::Cache;
use remote::Remote;

pub fn commit(url: &str, revision: Revision) -> Result<Commit> {
    let cache = Cache::of(url)?;
    if let Some(commit) = cache.lock_if_whole().and_then(|_lock| cached(cache.dir(), revision)) {
        return Ok(commit);
    }
    let remote = Remote::new(url)?;
    let (source, id, tag) = choose(&remote.name, revision, &remote.refs(revision)?)?;
    let local = tag.as_ref().map_or(format!("refs/commits/{id}"), |tag| format!("refs/tags/{tag}"));
    let repository = cache.update(|dir| {
        if read_only(dir)?.try_find_reference(&local)?.is_none() {
            let _spinner = spinner(dir);
            remote.fetch(dir, &format!("+{source}:{local}"))?;
        }
        Ok(read_only(dir)?)
    })?;
    // The name may have moved since it was listed.
    if !repository.has_object(id)? {
        return Err(Error::NoSuchRev { repo: remote.name, rev: source }.into());
    }
    Commit::new(repository, id, tag)
}

/// Tags and full commit ids never move, so the cache answers for them without the network.
fn cached(dir: &Path, revision: Revision) -> Option<Commit> {
    let repository = read_only(dir).ok()?;
    match revision {
        Revision::Tag(spelling) => tagged(repository, "", spelling).ok(),
        Revision::Other(rev) => Commit::new(repository, rev.parse().ok()?, None).ok(),
    }
}

/// What to ask the remote for, the commit that it stands for, and its tag.
fn choose(
    repo: &str,
    revision: Revision,
    refs: &BTreeMap<String, ObjectId>,
) -> Result<(String, ObjectId, Option<String>), Error> {
    match revision {
        Revision::Tag(spelling) => {
            let tags: Vec<_> =
                refs.keys().filter_map(|name| name.strip_prefix("refs/tags/")).map(String::from).collect();
            let tag = choose_tag(repo, spelling, &tags)?;
            let source = format!("refs/tags/{tag}");
            let id = refs[&source];
            check_pin(&tag, id)?;
            Ok((source, id, Some(tag)))
        }
        Revision::Other(rev) => ["", "refs/tags/", "refs/heads/"]
            .into_iter()
            .find_map(|prefix| refs.get_key_value(&format!("{prefix}{rev}")))
            .map(|(name, id)| (name.clone(), *id, None))
            .or_else(|| Some((rev.into(), rev.parse().ok()?, None)))
            .ok_or(Error::NoSuchRev { repo: repo.into(), rev: rev.into() }),
    }
}

/// Shows how much `dir` has grown, until it is dropped.
fn spinner(dir: &Path) -> ProgressBar {
    let (dir, before) = (dir.to_path_buf(), cache::size(dir));
    let received = move |_: &ProgressState, out: &mut dyn std::fmt::Write| {
        write!(out, "{}", HumanBytes(cache::size(&dir).saturating_sub(before))).unwrap_or_default();
    };
    let style = ProgressStyle::with_template("{spinner} Fetching: {received}").expect("the template is valid");
    let spinner = ProgressBar::new_spinner().with_style(style.with_key("received", received));
    spinner.enable_steady_tick(std::time::Duration::from_millis(200));
    spinner.with_finish(ProgressFinish::AndClear)
}
