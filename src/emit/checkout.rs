//! A self-contained git checkout: the base commit, shallow, and one commit per fix.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use git2::build::TreeUpdateBuilder;
use git2::{FileMode, Oid, Repository, RepositoryInitOptions, Signature, StatusOptions};

use super::Error;
use super::output::{Staging, is_vacant, needs_writing};
use super::{Author, worktree};
use crate::plan::{Plan, Step};
use crate::store;
use crate::tree::Commit;
use crate::tree::blob_id;

pub const BRANCH: &str = "fix/sandbox-escalation";

/// Writes the checkout to `out` and `patch` beside it. Returns false if both were already there.
pub fn write(base: &Commit, plan: &Plan, out: &Path, patch: &str) -> Result<bool> {
    let patch_path = patch_path(out);
    let needs_checkout = is_vacant(out);
    if !needs_checkout && !holds(out, base.id, plan).unwrap_or(false) {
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

fn build(base: &Commit, plan: &Plan, dir: &Path) -> Result<()> {
    let git_dir =
        Repository::init_opts(dir, RepositoryInitOptions::new().initial_head(BRANCH)?.external_template(false))?
            .path()
            .to_path_buf();
    for file in fs::read_dir(pack_of(base)?)? {
        let file = file?;
        let copy = git_dir.join("objects/pack").join(file.file_name());
        fs::hard_link(file.path(), &copy).or_else(|_| fs::copy(file.path(), &copy).map(drop))?;
    }
    fs::write(git_dir.join("shallow"), format!("{}\n", base.id))?;
    let repository = Repository::open(dir)?;
    if let Some(tag) = &base.tag {
        repository.reference(&format!("refs/tags/{tag}"), base.id, false, "base")?;
    }
    let Author { name, email, time } = Author::on_top_of(base)?;
    let author = Signature::new(&name, &email, &time)?;
    let head = plan.commits().try_fold(base.id, |parent, step| commit(&repository, parent, step, &author))?;
    worktree::fill(&repository, head)?;
    repository.reference(&format!("refs/heads/{BRANCH}"), head, false, "series")?;
    Ok(())
}

/// The cached folder with a pack of just this commit and its tree. Packing is slow, and linking a pack is free.
fn pack_of(base: &Commit) -> Result<PathBuf> {
    let dir = store::cache_dir()?.join("packs").join(base.id.to_string());
    if is_vacant(&dir) {
        let staging = Staging::beside(&dir)?;
        fs::create_dir(staging.path("pack"))?;
        let repository = base.repository();
        let mut builder = repository.packbuilder()?;
        builder.set_threads(0);
        builder
            .insert_commit(base.id)
            .and_then(|()| builder.write(&staging.path("pack"), 0))
            .context("cannot copy the commit; is the clone partial or damaged?")?;
        // Another run may have won the race, with the same contents.
        fs::rename(staging.path("pack"), &dir).or_else(|error| if is_vacant(&dir) { Err(error) } else { Ok(()) })?;
    }
    Ok(dir)
}

fn commit(repository: &Repository, parent: Oid, step: &Step, author: &Signature) -> Result<Oid, git2::Error> {
    let parent = repository.find_commit(parent)?;
    let (tree, mut update) = (parent.tree()?, TreeUpdateBuilder::new());
    for change in &step.changes {
        let is_executable = tree
            .get_path(Path::new(&change.path))
            .is_ok_and(|entry| entry.filemode() == i32::from(FileMode::BlobExecutable));
        update.upsert(
            &change.path,
            repository.blob(change.after.as_bytes())?,
            if is_executable { FileMode::BlobExecutable } else { FileMode::Blob },
        )?;
    }
    let tree = repository.find_tree(update.create_updated(repository, &tree)?)?;
    repository.commit(None, author, author, &format!("{}\n", step.fix.message().trim_end()), &tree, &[&parent])
}

/// Whether `dir` is a clean checkout of exactly this series on `base`.
fn holds(dir: &Path, base: Oid, plan: &Plan) -> Result<bool, git2::Error> {
    let repository = Repository::open(dir)?;
    let mut commit = repository.head()?.peel_to_commit()?;
    for step in plan.commits().rev() {
        let parent = commit.parent(0)?;
        let diff = repository.diff_tree_to_tree(Some(&parent.tree()?), Some(&commit.tree()?), None)?;
        let made: BTreeSet<_> =
            diff.deltas().map(|delta| (delta.new_file().path_bytes(), delta.new_file().id().to_string())).collect();
        if made != step.changes.iter().map(|change| (Some(change.path.as_bytes()), blob_id(&change.after))).collect() {
            return Ok(false);
        }
        commit = parent;
    }
    Ok(commit.id() == base && repository.statuses(Some(StatusOptions::new().include_untracked(true)))?.is_empty())
}
