//! Writing a tree's files into a new repository, on every core.

use anyhow::{Context, Result, bail};
use gix::progress::Discard;
use gix::worktree::stack::state::attributes::Source;
use gix::{ObjectId, Repository};

use super::threads;

/// Attributes, modes, links and the refusal of unsafe paths are as in `git checkout`.
pub fn fill(repository: &Repository, tree: ObjectId) -> Result<()> {
    let dir = repository.workdir().context("the repository is bare")?;
    let mut index = repository.index_from_tree(&tree)?;
    let mut options = repository.checkout_options(Source::IdMapping)?;
    options.destination_is_initially_empty = true;
    options.thread_limit = Some(threads());
    // The commit's attributes must not start a program.
    options.filters.options_mut().drivers.clear();
    let objects = repository.objects.clone();
    let outcome = gix::worktree::state::checkout(&mut index, dir, objects, &Discard, &Discard, &|| false, options)?;
    if let Some(collision) = outcome.collisions.first() {
        bail!("{} and another path of the commit are one file on this disk", collision.path);
    }
    Ok(index.write(Default::default(), Default::default(), None)?)
}
