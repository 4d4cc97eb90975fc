//! A DSH home as a target: putting the loader in, taking it out, and telling whether it is there.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;

use super::Error;
use super::folder::{self, Contents, Settings};
use super::patch_list::Fault;
use super::rows::{self, Rows, quoted};
use crate::dsh;
use crate::recipe::{Choice, Cookbook};
use crate::store;
use crate::tree::unless_missing;

const PATCH_FILE: &str = "cordis.patch.yml";
const FOLDER: &str = "corepatch";
const PLUGIN: &str = env!("CARGO_PKG_NAME");

pub struct Home {
    pub dir: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(into = "String")]
pub enum State {
    #[strum(to_string = "not applied")]
    NotApplied,
    /// By a later row of the user's.
    #[strum(to_string = "overridden")]
    Overridden,
    /// Damaged, from another version, or with another selection.
    #[strum(to_string = "outdated")]
    Outdated,
    #[strum(to_string = "applied")]
    Applied,
    /// The home has no rows, but a profile has our npm package.
    #[strum(to_string = "plugin")]
    Plugin,
}

impl From<State> for String {
    fn from(state: State) -> Self {
        state.to_string()
    }
}

/// The loader that a home's DSH runs.
pub struct Loader {
    pub fixes: Vec<String>,
    /// The profiles that run it.
    pub(super) profiles: Vec<PathBuf>,
    /// A JavaScript expression for its function, from any home.
    function: String,
}

impl Home {
    /// DSH makes its usual home when it first starts, but a given one that does not exist is a slip.
    pub fn open(given: Option<&Path>) -> Result<Self> {
        let dir = std::path::absolute(given.map_or_else(dsh::home::dir, dsh::home::expand)?)?;
        if !dir.is_dir() && (given.is_some() || dir.exists()) {
            return Err(Error::NoHome { home: dir }.into());
        }
        Ok(Self { dir })
    }

    pub fn folder(&self) -> PathBuf {
        self.dir.join(FOLDER)
    }

    pub fn patch_file(&self) -> PathBuf {
        self.dir.join(PATCH_FILE)
    }

    pub fn settings(&self) -> Option<Settings> {
        Settings::read(&self.folder())
    }

    pub fn state(&self, wanted: &Contents) -> Result<State> {
        Ok(match self.rows()? {
            Rows::Absent if self.profiles_with_plugin().is_empty() => State::NotApplied,
            Rows::Absent => State::Plugin,
            Rows::Overridden => State::Overridden,
            Rows::Current if wanted.are_in(&self.folder()) => State::Applied,
            Rows::Current | Rows::Outdated => State::Outdated,
        })
    }

    /// Returns whether anything changed.
    pub fn apply(&self, contents: &Contents) -> Result<bool> {
        let _lock = lock()?;
        let with_rows = (self.rows()? != Rows::Current).then(|| self.edit(rows::add)).transpose()?;
        let has_written = contents.write_to(&self.folder())?;
        with_rows.iter().try_for_each(|bytes| self.write_patch_file(bytes))?;
        Ok(has_written || with_rows.is_some())
    }

    /// Returns whether anything changed. The rows go first, so that no DSH looks for a loader that is gone.
    pub fn revert(&self) -> Result<bool> {
        let _lock = lock()?;
        let has_rows = self.rows()? != Rows::Absent;
        if has_rows {
            match self.edit(|file| rows::remove(file.unwrap_or_default()))? {
                Some(bytes) => self.write_patch_file(&bytes)?,
                None => fs::remove_file(self.patch_file())
                    .with_context(|| format!("cannot remove {}", self.patch_file().display()))?,
            }
        }
        Ok(folder::remove(&self.folder())? || has_rows)
    }

    /// The home's rows come after a plugin's, and win.
    pub fn loader(&self) -> Result<Loader> {
        let function = |dir: &Path, module: &str| {
            format!("load({})({})", quoted(&dir.join("package.json").to_string_lossy()), quoted(module))
        };
        let with_plugin = self.profiles_with_plugin();
        match (self.rows()?, self.settings(), with_plugin.first()) {
            (Rows::Current | Rows::Outdated, Some(Settings { fixes, .. }), _) => {
                Ok(Loader { fixes, function: function(&self.folder(), "./home.cjs"), profiles: self.profiles() })
            }
            (Rows::Absent, _, Some(profile)) => {
                let book = Cookbook::load(&[] as &[PathBuf])?;
                let fixes = book.select(&Choice::default())?.iter().map(|fix| fix.name().into()).collect();
                Ok(Loader { fixes, function: function(profile, PLUGIN), profiles: with_plugin })
            }
            _ => Err(Error::NotApplied { home: self.dir.clone() }.into()),
        }
    }

    pub(super) fn profiles(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.dir.join("profiles")).into_iter().flatten().flatten();
        let mut dirs: Vec<_> =
            entries.map(|entry| entry.path()).filter(|dir| dir.join("package.json").is_file()).collect();
        dirs.sort();
        dirs
    }

    pub fn profiles_with_plugin(&self) -> Vec<PathBuf> {
        let has_plugin = |dir: &Path| {
            let manifest: serde_json::Value = serde_json::from_slice(&fs::read(dir.join("package.json")).ok()?).ok()?;
            Some(manifest["dsh"]["profile"]["bundles"].as_array()?.contains(&PLUGIN.into()))
        };
        self.profiles().into_iter().filter(|dir| has_plugin(dir) == Some(true)).collect()
    }

    fn rows(&self) -> Result<Rows> {
        self.edit(|file| rows::read(file.unwrap_or_default()))
    }

    /// Hands the patch file, if there is one, to `read`, and tells a fault by its line.
    fn edit<T>(&self, read: impl Fn(Option<&[u8]>) -> Result<T, Fault>) -> Result<T> {
        let file = self.patch_file();
        let bytes = unless_missing(fs::read(&file)).with_context(|| format!("cannot read {}", file.display()))?;
        read(bytes.as_deref()).map_err(|Fault(row, problem)| Error::PatchFile { file, line: row + 1, problem }.into())
    }

    /// It may be a link into the user's dotfiles, and may hold keys that others must not read.
    fn write_patch_file(&self, bytes: &[u8]) -> Result<()> {
        let real = dunce::canonicalize(self.patch_file()).unwrap_or(self.patch_file());
        #[cfg(unix)]
        let mode = real.metadata().map_or(0o644, |found| std::os::unix::fs::MetadataExt::mode(&found));
        #[cfg(not(unix))]
        let mode = 0;
        folder::write_whole(&real, bytes, mode)
    }
}

impl Loader {
    /// Makes a DSH that uses `scratch_home` run this very loader, with its binary, selection and cache.
    pub fn carry(&self, scratch_home: &Path) -> Result<()> {
        self.call_from(scratch_home, "ctx")
    }

    pub(super) fn call_from(&self, scratch_home: &Path, arguments: &str) -> Result<()> {
        let rows = rows::calling(&format!("{}({arguments})", self.function));
        fs::write(scratch_home.join(PATCH_FILE), rows).context("cannot write to a scratch home")
    }
}

fn lock() -> Result<fs::File> {
    store::lock(&store::cache_dir()?.join("on-load"))
}
