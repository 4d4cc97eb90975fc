//! Putting a result where the user asked for it, whole, and never over anything else.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::Error;
use crate::tree::unless_missing;

/// A scratch folder beside `out`, from which finished work is renamed into place.
pub struct Staging(TempDir);

impl Staging {
    pub fn beside(out: &Path) -> Result<Self> {
        let parent = out.parent().unwrap_or(out);
        let dir = fs::create_dir_all(parent)
            .and_then(|()| tempfile::Builder::new().prefix(".dsh-corepatch-").tempdir_in(parent));
        Ok(Self(dir.with_context(|| format!("cannot write to {}", parent.display()))?))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// A directory at `to` is filled rather than replaced: it may be someone's working directory.
    pub fn publish(&self, name: &str, to: &Path) -> Result<()> {
        let from = self.path(name);
        let fill = || {
            fs::read_dir(&from)?
                .try_for_each(|entry| entry.and_then(|entry| fs::rename(entry.path(), to.join(entry.file_name()))))
        };
        if to.is_dir() { fill() } else { fs::rename(&from, to) }
            .with_context(|| format!("cannot write {}", to.display()))
    }
}

pub fn is_vacant(dir: &Path) -> bool {
    dir.symlink_metadata().is_err() || fs::read_dir(dir).is_ok_and(|mut entries| entries.next().is_none())
}

/// Whether `path` still has to be written. Refuses if it holds anything but `text`.
pub fn needs_writing(path: &Path, text: &str) -> Result<bool> {
    let exists =
        unless_missing(path.symlink_metadata()).with_context(|| format!("cannot read {}", path.display()))?.is_some();
    if exists && !fs::read(path).is_ok_and(|held| held == text.as_bytes()) {
        return Err(Error::Occupied { path: path.into() }.into());
    }
    Ok(!exists)
}

/// Adds `files` to `out`, which may be a project's own `patches/`. No file is replaced, and a series
/// is never mixed with another: `git am *.patch` would take both.
pub fn write_files(out: &Path, files: &BTreeMap<String, String>) -> Result<()> {
    let is_mail = |name: &str| name.starts_with("000") && name.ends_with(".patch");
    let mut present =
        fs::read_dir(out).into_iter().flatten().flatten().map(|entry| entry.file_name().to_string_lossy().into_owned());
    if out.is_file() || files.keys().any(|name| is_mail(name)) && present.any(|name| !files.contains_key(&name)) {
        return Err(Error::Occupied { path: out.into() }.into());
    }
    let mut missing = vec![];
    for (name, text) in files {
        missing.extend(needs_writing(&out.join(name), text)?.then_some((name, text)));
    }
    if missing.is_empty() {
        return Ok(());
    }
    let staging = Staging::beside(out)?;
    let folder = staging.path("files");
    let written = fs::create_dir(&folder)
        .and_then(|()| missing.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text)));
    written.with_context(|| format!("cannot write {}", out.display()))?;
    staging.publish("files", out)
}
