//! Writing all files or none.
//!
//! 1. A journal lists every file, under the name `staging`.
//! 2. Each new text is written beside its file. A full disk or a read-only folder shows here.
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
use crate::store;
use crate::tree::blob_id;
use crate::tree::unless_missing;

const DRAFT: &str = "journal.draft";
const STAGING: &str = "staging.json";
const COMMITTED: &str = "committed.json";

pub struct Write {
    pub path: PathBuf,
    /// `None` removes the file.
    pub text: Option<String>,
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
}

/// The state directory, locked, with no unfinished work in it.
pub struct State {
    pub dir: PathBuf,
    _lock: Option<File>,
}

impl State {
    pub fn for_writing() -> Result<Self> {
        let dir = store::state_dir()?;
        let state = Self { _lock: Some(store::lock(&dir)?), dir };
        state.recover()?;
        Ok(state)
    }

    /// Creates nothing if nothing was ever patched.
    pub fn for_reading() -> Result<Self> {
        let dir = store::state_dir()?;
        if dir.exists() { Self::for_writing() } else { Ok(Self { dir, _lock: None }) }
    }

    pub fn commit(&self, writes: &[Write]) -> Result<()> {
        if writes.is_empty() {
            return Ok(());
        }
        let staged = self.stage(writes);
        // The same steps end the work now as would end it after a crash.
        let settled = self.settle();
        staged.context("nothing was changed").and(settled.map(drop))
    }

    fn stage(&self, writes: &[Write]) -> Result<()> {
        let entry = |write: &Write| {
            Ok(Entry { path: write.path.clone(), expected: current_id(&write.path)?, remove: write.text.is_none() })
        };
        let journal = Journal { format: undo::FORMAT, entries: writes.iter().map(entry).collect::<Result<_>>()? };
        let [draft, staging, committed] = [DRAFT, STAGING, COMMITTED].map(|name| self.dir.join(name));
        let in_state = || format!("cannot write to {}", self.dir.display());
        write_new(&draft, &serde_json::to_vec(&journal)?, &self.dir)
            .and_then(|file| file.sync_all())
            .and_then(|()| fs::rename(&draft, &staging))
            .with_context(in_state)?;
        let files = writes
            .iter()
            .map(|write| stage_file(write).with_context(|| format!("cannot write {}", write.path.display())));
        files
            .collect::<Result<Vec<_>>>()?
            .par_iter()
            .try_for_each(File::sync_all)
            .context("cannot flush the new files")?;
        fs::rename(staging, committed).with_context(in_state)
    }

    fn recover(&self) -> Result<()> {
        if let Some(verb) = self.settle()? {
            anstream::eprintln!("An earlier run was interrupted; its work has been {verb}.");
        }
        Ok(())
    }

    fn settle(&self) -> Result<Option<&'static str>> {
        for (name, step, verb) in
            [(STAGING, discard as fn(&Entry) -> Result<()>, "undone"), (COMMITTED, finish, "finished")]
        {
            let path = self.dir.join(name);
            let Some(journal) = undo::load::<Journal>(&path)? else { continue };
            for entry in &journal.entries {
                step(entry).with_context(|| {
                    format!("cannot update {}; the next command will try again", entry.path.display())
                })?;
            }
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
            return Ok(Some(verb));
        }
        Ok(None)
    }
}

/// A removal is staged too, as an empty file, to learn in time whether its folder can be written.
fn stage_file(Write { path, text }: &Write) -> io::Result<File> {
    let dir = path.parent().unwrap_or(path);
    fs::create_dir_all(dir)?;
    write_new(
        &staged_path(path),
        text.as_deref().unwrap_or_default().as_bytes(),
        if path.exists() { path } else { dir },
    )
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

#[cfg(not(unix))]
fn inherit(file: &File, model: &fs::Metadata) -> io::Result<()> {
    if model.is_dir() { Ok(()) } else { file.set_permissions(model.permissions()) }
}

fn finish(entry: &Entry) -> Result<()> {
    let staged = staged_path(&entry.path);
    if staged.exists() && current_id(&entry.path)? == entry.expected {
        if entry.remove { fs::remove_file(&entry.path)? } else { return Ok(fs::rename(staged, &entry.path)?) }
    }
    discard(entry)
}

/// Removes the staged file, and the folders that this leaves empty.
fn discard(entry: &Entry) -> Result<()> {
    let staged = staged_path(&entry.path);
    if staged.exists() {
        fs::remove_file(staged)?;
    }
    entry.path.ancestors().skip(1).skip_while(|dir| !dir.exists()).find(|dir| fs::remove_dir(dir).is_err());
    Ok(())
}

fn staged_path(path: &Path) -> PathBuf {
    path.with_added_extension("corepatch-staged")
}

fn current_id(path: &Path) -> Result<Option<String>> {
    Ok(unless_missing(fs::read(path)).with_context(|| format!("cannot read {}", path.display()))?.map(blob_id))
}
