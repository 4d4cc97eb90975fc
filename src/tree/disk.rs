//! A target on the file system.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Error;
use super::{Entry, SIZE_LIMIT, Tree};

#[derive(Clone)]
pub struct Disk {
    root: PathBuf,
}

impl Disk {
    pub fn open(root: &Path) -> Result<Self> {
        Ok(Self { root: real_path(root).with_context(|| format!("cannot open {}", root.display()))? })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The real place of `path`, which need not exist. An absolute path names a package that is only read.
    pub fn resolve(&self, path: &str) -> Result<PathBuf> {
        let written = self.root.join(path);
        let existing = written.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok()).unwrap_or(&self.root);
        let mut real = match real_path(existing) {
            Ok(real) if real.starts_with(&self.root) || Path::new(path).is_absolute() => real,
            Err(error) if !existing.is_symlink() => {
                return Err(error).with_context(|| format!("cannot open {}", existing.display()));
            }
            _ => return Err(Error::LinkLeadsOut { path: written.display().to_string() }.into()),
        };
        real.extend(written.strip_prefix(existing)?);
        Ok(real)
    }

    /// `path` as this tree names it: relative if it lies inside.
    pub fn name_of(&self, path: &Path) -> String {
        path.strip_prefix(&self.root).unwrap_or(path).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
    }
}

impl Tree for Disk {
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let real = self.resolve(path)?;
        let context = || format!("cannot read {}", real.display());
        match unless_missing(real.metadata()).with_context(context)?.filter(fs::Metadata::is_file) {
            Some(metadata) if metadata.len() > SIZE_LIMIT => Err(Error::TooLarge { path: path.into() }.into()),
            Some(_) => fs::read(&real).map(Some).with_context(context),
            None => Ok(None),
        }
    }

    fn list(&self, dir: &str) -> Result<Vec<Entry>> {
        let dir = self.root.join(dir);
        let entry = |entry: io::Result<fs::DirEntry>| {
            let entry = entry?;
            let kind = entry.file_type()?;
            Ok(Entry {
                name: entry.file_name().to_string_lossy().into(),
                is_link: kind.is_symlink(),
                is_dir: kind.is_dir() || kind.is_symlink() && entry.path().is_dir(),
            })
        };
        let entries = unless_missing(fs::read_dir(&dir))
            .and_then(|entries| entries.into_iter().flatten().map(entry).collect::<io::Result<_>>());
        entries.with_context(|| format!("cannot list {}", dir.display()))
    }

    fn identity(&self, dir: &str) -> String {
        real_path(&self.root.join(dir)).map_or(dir.into(), |real| self.name_of(&real))
    }
}

/// As `fs::canonicalize`, but without Windows' `\\?\` whatever the length, so that a long path starts with its root.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    let real = fs::canonicalize(path)?;
    let Some(plain) = real.to_str().and_then(|real| real.strip_prefix(r"\\?\")) else { return Ok(real) };
    Ok(match plain.strip_prefix("UNC") {
        Some(share) => format!(r"\{share}").into(),
        None if plain.get(1..2) == Some(":") => plain.into(),
        None => real,
    })
}

/// Turns "no such file" into `None`.
pub fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}
