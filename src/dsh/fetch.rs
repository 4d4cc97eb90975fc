//! Fetching one commit of a remote repository into the cache.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use git2::{AutotagOption, Direction, FetchOptions, Oid, ProxyOptions, Remote, RemoteCallbacks, Repository};
use indicatif::{ProgressBar, ProgressStyle};

use super::release::{Error, Resolved, Revision, check_pin, choose_tag, tag_names, tagged_commit};
use crate::store;
use crate::tree::blob_id;

pub fn commit(url: &str, revision: Revision) -> Result<Resolved> {
    let dir = store::cache_dir()?.join("repos").join(blob_id(url));
    if let Some(resolved) = Repository::open_bare(&dir).ok().and_then(|cache| cached(cache, revision)) {
        return Ok(resolved);
    }
    let refs = list_refs(url).map_err(|error| unreachable(url, &error))?;
    let (source, id, tag) = choose(&without_credentials(url), revision, &refs)?;
    let _lock = store::lock(&dir)?;
    let cache = Repository::init_bare(&dir).with_context(|| format!("cannot create the cache {}", dir.display()))?;
    let local = tag.as_ref().map_or(format!("refs/commits/{id}"), |tag| format!("refs/tags/{tag}"));
    if cache.find_reference(&local).is_err() {
        download(&cache, url, &format!("+{source}:{local}")).map_err(|error| unreachable(url, &error))?;
    }
    // Fetching what the remote does not have succeeds, and brings nothing.
    cache.find_commit(id).map_err(|_| Error::NoSuchRev { repo: without_credentials(url), rev: source })?;
    Ok((cache, id, tag))
}

/// Tags and full commit ids never move, so the cache answers for them without the network.
fn cached(cache: Repository, revision: Revision) -> Option<Resolved> {
    let (id, tag) = match revision {
        Revision::Tag(spelling) => {
            let tag = choose_tag("", spelling, &tag_names(&cache).ok()?).ok()?;
            (tagged_commit(&cache, &tag).ok()?, Some(tag))
        }
        Revision::Other(rev) => (cache.find_commit(full_id(rev)?).ok()?.id(), None),
    };
    Some((cache, id, tag))
}

/// What to ask the remote for, the commit that it stands for, and its tag.
fn choose(
    repo: &str,
    revision: Revision,
    refs: &BTreeMap<String, Oid>,
) -> Result<(String, Oid, Option<String>), Error> {
    let commit_of = |name: &str| refs.get(&format!("{name}^{{}}")).or(refs.get(name)).copied();
    let rev = match revision {
        Revision::Other(rev) => rev,
        Revision::Tag(spelling) => {
            let tags: Vec<_> = refs
                .keys()
                .filter_map(|name| name.strip_prefix("refs/tags/"))
                .filter(|tag| !tag.ends_with("^{}"))
                .map(String::from)
                .collect();
            let tag = choose_tag(repo, spelling, &tags)?;
            let (source, id, _) = choose(repo, Revision::Other(&format!("refs/tags/{tag}")), refs)?;
            check_pin(&tag, id)?;
            return Ok((source, id, Some(tag)));
        }
    };
    let named = ["", "refs/tags/", "refs/heads/"]
        .into_iter()
        .map(|prefix| format!("{prefix}{rev}"))
        .find_map(|name| Some((commit_of(&name)?, name)));
    let (id, source) = named
        .or(full_id(rev).map(|id| (id, rev.into())))
        .ok_or(Error::NoSuchRev { repo: repo.into(), rev: rev.into() })?;
    Ok((source, id, None))
}

fn list_refs(url: &str) -> Result<BTreeMap<String, Oid>, git2::Error> {
    let mut remote = Remote::create_detached(url)?;
    let connection = remote.connect_auth(Direction::Fetch, None, Some(proxy()))?;
    Ok(connection.list()?.iter().map(|head| (head.name().into(), head.oid())).collect())
}

fn download(cache: &Repository, url: &str, refspec: &str) -> Result<(), git2::Error> {
    let style = ProgressStyle::with_template("Fetching {bar:30} {pos}/{len} objects").expect("the template is valid");
    let bar = ProgressBar::new(0).with_style(style);
    let mut callbacks = RemoteCallbacks::new();
    callbacks.transfer_progress(|progress| {
        bar.set_length(progress.total_objects() as u64);
        bar.set_position(progress.received_objects() as u64);
        true
    });
    let mut options = FetchOptions::new();
    options
        .depth(1)
        .download_tags(AutotagOption::None)
        .update_fetchhead(false)
        .proxy_options(proxy())
        .remote_callbacks(callbacks);
    let fetched = cache.remote_anonymous(url)?.fetch(&[refspec], Some(&mut options), None);
    bar.finish_and_clear();
    fetched
}

fn proxy() -> ProxyOptions<'static> {
    let mut options = ProxyOptions::new();
    options.auto();
    options
}

fn full_id(rev: &str) -> Option<Oid> {
    rev.parse().ok().filter(|_| rev.len() == 40)
}

fn unreachable(url: &str, error: &git2::Error) -> Error {
    Error::Unreachable { repo: without_credentials(url), cause: error.message().into() }
}

fn without_credentials(url: &str) -> String {
    let (scheme, rest) = url.split_once("://").unwrap_or_default();
    let authority = rest.split('/').next().unwrap_or_default();
    format!("{scheme}://{}", &rest[authority.rfind('@').map_or(0, |at| at + 1)..])
}
