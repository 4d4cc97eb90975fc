//! Writing a commit's files into a new repository, on every core.

use std::fs::{self, Metadata};
use std::path::Path;

use anyhow::Result;
use git2::build::CheckoutBuilder;
use git2::{FileMode, IndexEntry, IndexTime, Oid, Repository};
use rayon::prelude::*;

/// Folders differ in cost, and smaller shares even that out.
const SHARES_PER_THREAD: usize = 4;

/// libgit2 checks out on one thread, so each thread has it check out a share of the paths.
/// Filters, links and the refusal of unsafe paths stay its work.
pub fn fill(repository: &Repository, commit: Oid) -> Result<()> {
    let dir = repository.workdir().expect("the repository is not bare");
    let mut index = repository.index()?;
    index.read_tree(&repository.find_commit(commit)?.tree()?)?;
    // Attributes decide how the other files are written. Links come last, so that nothing is written through one.
    let (mut links, files): (Vec<_>, Vec<_>) = index.iter().partition(|entry| entry.mode == u32::from(FileMode::Link));
    let (mut attributes, mut files): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|entry| entry.path.ends_with(b".gitattributes"));
    let share = files.len().div_ceil(rayon::current_num_threads() * SHARES_PER_THREAD).max(1);
    check_out(dir, commit, &mut attributes)?;
    files.par_chunks_mut(share).try_for_each(|files| check_out(dir, commit, files))?;
    check_out(dir, commit, &mut links)?;
    [attributes, files, links].iter().flatten().try_for_each(|entry| index.add(entry))?;
    Ok(index.write()?)
}

fn check_out(dir: &Path, commit: Oid, entries: &mut [IndexEntry]) -> Result<()> {
    // No path at all would mean every path.
    if entries.is_empty() {
        return Ok(());
    }
    let repository = Repository::open(dir)?;
    let mut options = CheckoutBuilder::new();
    options.force().update_index(false).refresh(false).disable_pathspec_match(true);
    for entry in &*entries {
        options.path(entry.path.as_slice())?;
    }
    repository.checkout_tree(repository.find_commit(commit)?.as_object(), Some(&mut options))?;
    // With these in the index, git need not read every file to see that it is clean.
    for entry in entries {
        if let Ok(metadata) = fs::symlink_metadata(dir.join(&*String::from_utf8_lossy(&entry.path))) {
            record(entry, &metadata)?;
        }
    }
    Ok(())
}

/// The index keeps 32 bits of each number.
fn record(entry: &mut IndexEntry, metadata: &Metadata) -> Result<()> {
    let modified = metadata.modified()?.duration_since(std::time::UNIX_EPOCH)?;
    entry.mtime = IndexTime::new(modified.as_secs() as i32, modified.subsec_nanos());
    entry.file_size = metadata.len() as u32;
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        entry.ctime = IndexTime::new(metadata.ctime() as i32, metadata.ctime_nsec() as u32);
        (entry.dev, entry.ino, entry.uid, entry.gid) =
            (metadata.dev() as u32, metadata.ino() as u32, metadata.uid(), metadata.gid());
    }
    Ok(())
}
