//! A self-contained git checkout: the base commit, shallow, and one commit per fix.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};
use gix::objs::tree::EntryKind;
use gix::progress::Discard;
use gix::refs::store::WriteReflog;
use gix::refs::transaction::PreviousValue;
use gix::status::UntrackedFiles;
use gix::{ObjectId, Repository, ThreadSafeRepository};

use super::output::{Staging, is_vacant, needs_writing};
use super::{Author, Error, pack, threads, worktree};
use crate::plan::{Plan, Step};
use crate::tree::Commit;

pub const BRANCH: &str = "fix/sandbox-escalation";

/// Writes the checkout to `out` and `patch` beside it. Returns false if both were already there.
pub fn write(base: &Commit, plan: &Plan, out: &Path, patch: &str) -> Result<bool> {
    let patch_path = patch_path(out);
    let needs_checkout = is_vacant(out);
    if !needs_checkout && !holds(out, base, plan).unwrap_or(false) {
        return Err(Error::Occupied { path: out.into() }.into());
    }
    let needs_patch = needs_writing(&patch_path, patch)?;
    if !needs_checkout && !needs_patch {
        return Ok(false);
    }
    let staging = Staging::beside(out)?;
    fs::write(staging.path("patch"), patch).with_context(|| format!("cannot write {}", patch_path.display()))?;
    if needs_checkout {
        build(base, plan, &staging.path("checkout"))
            .map_err(blame_the_disk)
            .with_context(|| format!("cannot write the checkout {}", out.display()))?;
        staging.publish("checkout", out)?;
    }
    if needs_patch {
        staging.publish("patch", &patch_path)?;
    }
    Ok(true)
}

pub fn patch_path(out: &Path) -> PathBuf {
    out.with_added_extension("patch")
}

/// A full or read-only disk is all that the user needs to hear of, however deep the library has wrapped it.
fn blame_the_disk(error: anyhow::Error) -> anyhow::Error {
    let cause = error.downcast_ref::<gix::Error>().and_then(|error| error.downcast_any_ref::<io::Error>());
    cause.and_then(io::Error::raw_os_error).map_or(error, |code| io::Error::from_raw_os_error(code).into())
}

fn build(base: &Commit, plan: &Plan, dir: &Path) -> Result<()> {
    let repository = start_from(base, dir)?;
    let Author { name, email, time } = Author::on_top_of(base)?;
    let author = gix::actor::Signature { name: name.into(), email: email.into(), time };
    let (mut head, mut tree) = (base.id, base.tree);
    for step in plan.commits() {
        tree = tree_after(&repository, tree, step)?;
        let commit = gix::objs::Commit {
            tree,
            parents: [head].into(),
            author: author.clone(),
            committer: author.clone(),
            encoding: None,
            message: format!("{}\n", step.fix.message().trim_end()).into(),
            extra_headers: vec![],
        };
        head = repository.write_object(commit)?.detach();
    }
    repository.reference(format!("refs/heads/{BRANCH}"), head, PreviousValue::Any, "")?;
    worktree::fill(&repository, tree)
}

/// A new repository in `dir` that holds `base` and its tag, and no files yet.
fn start_from(base: &Commit, dir: &Path) -> Result<Repository> {
    let create = gix::create::Options { object_hash: Some(base.id.kind()), ..Default::default() };
    let open = open_options().config_overrides([format!("init.defaultBranch={BRANCH}")]);
    let mut repository =
        ThreadSafeRepository::init_opts(dir, gix::create::Kind::WithWorktree, create, open)?.to_thread_local();
    repository.refs.write_reflog = WriteReflog::Disable;
    pack::copy(base, &repository.git_dir().join("objects/pack"))
        .context("cannot copy the commit; is the clone partial or damaged?")?;
    fs::write(repository.git_dir().join("shallow"), format!("{}\n", base.id))?;
    if let Some(tag) = &base.tag {
        repository.tag_reference(tag, base.id, PreviousValue::Any)?;
    }
    Ok(repository)
}

/// The user's git settings, less `GIT_WORK_TREE` and its like, which would lead into another repository.
fn open_options() -> gix::open::Options {
    gix::open::Options::default().filter_config_section(|section| {
        section.source != gix::config::Source::EnvOverride && gix::config::section::is_trusted(section)
    })
}

fn tree_after(repository: &Repository, tree: ObjectId, step: &Step) -> Result<ObjectId> {
    let before = repository.find_tree(tree)?;
    let mut after = before.edit()?;
    for change in &step.changes {
        let file = before.lookup_entry(change.path.split('/'))?.filter(|entry| entry.mode().is_blob());
        let kind = file.map_or(EntryKind::Blob, |entry| entry.mode().kind());
        after.upsert(&change.path, kind, repository.write_blob(&*change.after)?)?;
    }
    Ok(after.write()?.detach())
}

/// Whether `dir` is a clean checkout of exactly this series on `base`, whoever its author is.
fn holds(dir: &Path, base: &Commit, plan: &Plan) -> Result<bool> {
    let (repository, scratch) = (open_options().open(dir)?, base.repository().with_object_memory());
    let mut trees = vec![base.tree];
    for step in plan.commits() {
        trees.push(tree_after(&scratch, trees[trees.len() - 1], step)?);
    }
    let mut commit = repository.head_commit()?;
    for tree in trees[1..].iter().rev() {
        let Some(parent) = commit.parent_ids().next().filter(|_| commit.tree_id().is_ok_and(|id| id == *tree)) else {
            return Ok(false);
        };
        commit = repository.find_commit(parent)?;
    }
    Ok(commit.id == base.id && is_clean(&repository)?)
}

fn is_clean(repository: &Repository) -> Result<bool> {
    let status = repository
        .status(Discard)?
        .untracked_files(UntrackedFiles::Collapsed)
        .index_worktree_options_mut(|options| options.thread_limit = Some(threads()));
    Ok(status.into_iter([])?.next().is_none())
}
