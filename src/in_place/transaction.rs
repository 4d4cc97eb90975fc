//! Writing all files or none.
//!
//! 1. A journal lists every file, under the name `staging`.
//! 2. Each new text is written beside its file. A full disk, a read-only folder or a file in use shows here.
//! 3. The journal is renamed to `committed`: the one step that decides the outcome.
//! 4. Each text is renamed over its file, which also keeps a hard link's other names unchanged.
//!
//! Whoever next takes the lock undoes a `staging` journal and finishes a `committed` one.

use std::fs::{self, File};
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::undo;
use crate::dsh::Unit;
use crate::store;
use crate::tree::{blob_id, unless_missing};

const DRAFT: &str = "journal.draft";
/// The ends of a journal's name, which starts with its id. In format 1 they are the whole name.
const STAGING: &str = "staging.json";
const COMMITTED: &str = "committed.json";
/// How many files are open at once. macOS allows a process 256.
const BATCH: usize = 32;

pub struct Write {
    pub path: PathBuf,
    /// `None` removes the file.
    pub text: Option<String>,
    /// Folders below this one go with their last file.
    pub within: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Journal {
    format: u32,
    entries: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    path: PathBuf,
    /// The blob id of the file when the work began. One that has changed since is left alone.
    expected: Option<String>,
    remove: bool,
    /// Absent in format 1.
    within: Option<PathBuf>,
}

/// The state directory, locked.
pub struct State {
    pub dir: PathBuf,
    _lock: Option<File>,
}

impl State {
    /// Ends all unfinished work, and fails only if some is left in `units`. A reader creates nothing.
    pub fn open(will_write: bool, units: &[Unit]) -> Result<Self> {
        let dir = store::state_dir()?;
        let _lock = (will_write || dir.exists()).then(|| store::lock(&dir)).transpose()?;
        for (name, verb) in [(STAGING, "undone"), (COMMITTED, "finished")] {
            for path in undo::files_ending(&dir, name) {
                let journal = undo::load::<Journal>(&path, !path.ends_with(name));
                let Ok(journal) = journal.inspect_err(|unusable| set_aside(&path, unusable)) else { continue };
                match journal.settle(&path) {
                    Ok(()) => anstream::eprintln!("An earlier run was interrupted; its work has been {verb}."),
                    Err(error) if units.iter().any(|unit| journal.touches(unit)) => return Err(error),
                    Err(_) => {}
                }
            }
        }
        Ok(Self { dir, _lock })
    }

    pub fn commit(&self, writes: &[Write]) -> Result<()> {
        if writes.is_empty() {
            return Ok(());
        }
        let entries = writes.iter().map(Entry::new).collect::<Result<_>>().context("nothing was changed")?;
        let journal = Journal { format: undo::FORMAT, entries };
        let bytes = serde_json::to_vec(&journal)?;
        let [staging, committed] =
            [STAGING, COMMITTED].map(|name| self.dir.join(format!("{}.{name}", blob_id(&bytes))));
        let (draft, in_state) = (self.dir.join(DRAFT), || format!("cannot write to {}", self.dir.display()));
        write_new(&draft, &bytes, &self.dir)
            .and_then(|file| file.sync_all())
            .and_then(|()| fs::rename(&draft, &staging))
            .with_context(in_state)
            .context("nothing was changed")?;
        let staged = stage(writes).and_then(|()| fs::rename(&staging, &committed).with_context(in_state));
        // The same steps end the work now as would end it after a crash.
        let settled = journal.settle(if staged.is_ok() { &committed } else { &staging });
        staged.context("nothing was changed").and(settled)
    }
}

/// The undo data is written before any file, so `status` and `apply` cope with whatever such a run left.
fn set_aside(journal: &Path, unusable: &super::Unusable) {
    anstream::eprintln!("An earlier run was interrupted, and {unusable}. `status` tells what it left.");
    let _ = fs::rename(journal, journal.with_extension("unusable"));
}

impl Journal {
    fn settle(&self, path: &Path) -> Result<()> {
        let step = if path.to_string_lossy().ends_with(COMMITTED) { Entry::finish } else { Entry::discard };
        for entry in &self.entries {
            step(entry)
                .with_context(|| format!("cannot update {}; the next command will try again", entry.path.display()))?;
        }
        fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))
    }

    fn touches(&self, unit: &Unit) -> bool {
        self.entries.iter().any(|entry| entry.path.starts_with(unit.disk.root()))
    }
}

impl Entry {
    fn new(Write { path, text, within }: &Write) -> Result<Self> {
        require_unused(path)?;
        // After a failure, only the folders that we made are ours to remove.
        let existing = path.ancestors().skip(1).find(|dir| dir.exists()).filter(|_| text.is_some());
        let within = Some(existing.unwrap_or(within).into());
        Ok(Self { path: path.clone(), expected: current_id(path)?, remove: text.is_none(), within })
    }

    fn finish(&self) -> Result<()> {
        let staged = staged_path(&self.path);
        if staged.exists() && current_id(&self.path)? == self.expected {
            if self.remove { fs::remove_file(&self.path)? } else { return Ok(fs::rename(staged, &self.path)?) }
        }
        self.discard()
    }

    /// Removes the staged file, and the folders that this leaves empty.
    fn discard(&self) -> Result<()> {
        let staged = staged_path(&self.path);
        let was_staged = staged.exists();
        if was_staged {
            fs::remove_file(staged)?;
        }
        let is_inside = |dir: &&Path| self.within.as_ref().map_or(was_staged, |top| dir.starts_with(top) && dir != top);
        let dirs = self.path.ancestors().skip(1).take_while(is_inside);
        dirs.skip_while(|dir| !dir.exists()).find(|dir| fs::remove_dir(dir).is_err());
        Ok(())
    }
}

fn stage(writes: &[Write]) -> Result<()> {
    for batch in writes.chunks(BATCH) {
        let stage = |write: &Write| stage_file(write).with_context(|| format!("cannot write {}", write.path.display()));
        let files = batch.iter().map(stage).collect::<Result<Vec<_>>>()?;
        files.par_iter().try_for_each(File::sync_all).context("cannot flush the new files")?;
    }
    Ok(())
}

/// A removal is staged too, as an empty file, to learn in time whether its folder can be written.
fn stage_file(Write { path, text, .. }: &Write) -> io::Result<File> {
    let dir = path.parent().unwrap_or(path);
    store::create_dirs(dir)?;
    let model = if path.exists() { path } else { dir };
    write_new(&staged_path(path), text.as_deref().unwrap_or_default().as_bytes(), model)
}

/// Writes a file with the owner and the permissions of `model`, which may be its folder.
fn write_new(path: &Path, bytes: &[u8], model: &Path) -> io::Result<File> {
    unless_missing(fs::remove_file(path))?;
    let mut file = File::create_new(path)?;
    inherit(&file, &model.metadata()?)?;
    file.write_all(bytes)?;
    Ok(file)
}

#[cfg(unix)]
fn inherit(file: &File, model: &fs::Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
    // Only root may give a file away, and only root would otherwise take it from its owner.
    let _ = fchown(file, Some(model.uid()), Some(model.gid()));
    file.set_permissions(fs::Permissions::from_mode(model.mode() & if model.is_dir() { 0o664 } else { 0o7777 }))
}

/// On Windows a new file takes its folder's access list.
#[cfg(windows)]
fn inherit(_: &File, _: &fs::Metadata) -> io::Result<()> {
    Ok(())
}

#[cfg(unix)]
fn require_unused(_: &Path) -> Result<()> {
    Ok(())
}

/// Windows replaces no file that is read-only or open, and would say so only when some had been replaced.
#[cfg(windows)]
fn require_unused(path: &Path) -> Result<()> {
    use std::os::windows::fs::OpenOptionsExt;
    const SHARING_VIOLATION: i32 = 32;
    // A virus scanner lets go within moments.
    for _ in 0..20 {
        match unless_missing(File::options().write(true).share_mode(0).open(path)) {
            Err(error) if error.raw_os_error() == Some(SHARING_VIOLATION) => {
                std::thread::sleep(std::time::Duration::from_millis(100))
            }
            opened => return opened.map(drop).with_context(|| format!("cannot write {}", path.display())),
        }
    }
    Err(super::Error::InUse { path: path.into() }.into())
}

fn staged_path(path: &Path) -> PathBuf {
    path.with_added_extension("corepatch-staged")
}

fn current_id(path: &Path) -> Result<Option<String>> {
    Ok(unless_missing(fs::read(path)).with_context(|| format!("cannot read {}", path.display()))?.map(blob_id))
}
