//! Our folder in a home: the loader, a copy of this program, the selection and the user's own recipes.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::store;
use crate::tree::{blob_id, unless_missing};

static LOADER: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/on_load/loader");

const SETTINGS: &str = "settings.json";
/// These are named by their content, so none is ever replaced while a DSH runs or reads it.
const PROGRAM_PREFIX: &str = "dsh-corepatch-";
const RECIPES_PREFIX: &str = "recipes-";
/// What the loader writes.
const WRITTEN_BY_LOADER: [&str; 2] = ["cache", STARTS];
pub const STARTS: &str = "starts";

#[derive(Serialize, Deserialize)]
pub struct Settings {
    program: String,
    pub fixes: Vec<String>,
    patches: Vec<Recipes>,
    /// The flags that gave `fixes`, for the next command that has none.
    pub choice: serde_json::Value,
}

#[derive(Serialize, Deserialize)]
struct Recipes {
    origin: PathBuf,
    copy: String,
}

/// What the folder should hold.
pub struct Contents {
    settings: Settings,
    files: BTreeMap<PathBuf, Vec<u8>>,
}

impl Settings {
    /// `None` if they are missing or damaged.
    pub fn read(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(folder.join(SETTINGS)).ok()?).ok()
    }

    /// Each `--patches` folder, or our copy of one that is gone.
    pub fn recipe_dirs(&self, folder: &Path) -> Vec<PathBuf> {
        let dir = |Recipes { origin, copy }: &Recipes| if origin.is_dir() { origin.clone() } else { folder.join(copy) };
        self.patches.iter().map(dir).collect()
    }

    /// All that the loader reads of them.
    fn effect(&self) -> (&str, &[String], Vec<&str>) {
        (&self.program, &self.fixes, self.patches.iter().map(|recipes| recipes.copy.as_str()).collect())
    }
}

impl Contents {
    pub fn new(fixes: Vec<String>, recipe_dirs: &[PathBuf], choice: serde_json::Value) -> Result<Self> {
        let binary = env::current_exe().and_then(fs::read).context("cannot read this program, to copy it")?;
        let program = format!("{PROGRAM_PREFIX}{:08x}{}", crc32fast::hash(&binary), env::consts::EXE_SUFFIX);
        let loader = LOADER.files().map(|file| (file.path().into(), file.contents().into()));
        let mut files: BTreeMap<_, _> = loader.chain([(PathBuf::from(&program), binary)]).collect();
        let mut patches = vec![];
        for origin in recipe_dirs {
            let recipes = recipe_files(origin).with_context(|| format!("cannot read {}", origin.display()))?;
            let copy = format!("{RECIPES_PREFIX}{:.12}", blob_id(serde_json::to_vec(&recipes)?));
            files.extend(recipes.into_iter().map(|(path, bytes)| (Path::new(&copy).join(path), bytes)));
            patches.push(Recipes { origin: origin.clone(), copy });
        }
        Ok(Self { settings: Settings { program, fixes, patches, choice }, files })
    }

    pub fn are_in(&self, folder: &Path) -> bool {
        Settings::read(folder).is_some_and(|found| found.effect() == self.settings.effect())
            && self.missing_from(folder).next().is_none()
    }

    /// Returns whether anything changed. The settings go last, so a DSH that starts meanwhile finds all they name.
    pub fn write_to(&self, folder: &Path) -> Result<bool> {
        let (file, settings) = (folder.join(SETTINGS), serde_json::to_vec_pretty(&self.settings)?);
        let missing: Vec<_> = self.missing_from(folder).collect();
        if missing.is_empty() && fs::read(&file).is_ok_and(|found| found == settings) {
            return Ok(false);
        }
        for (path, bytes) in missing {
            write_whole(&folder.join(path), bytes, if *path == self.settings.program { 0o755 } else { 0o644 })?;
        }
        write_whole(&file, &settings, 0o644)?;
        let is_needed = |name: &str| self.files.keys().any(|path| path.starts_with(name));
        for name in names_in(folder)?.iter().filter(|name| is_named_by_content(name) && !is_needed(name)) {
            // Windows keeps a program that is running. The next change removes it.
            let _ = remove_entry(&folder.join(name));
        }
        Ok(true)
    }

    fn missing_from(&self, folder: &Path) -> impl Iterator<Item = (&PathBuf, &Vec<u8>)> {
        self.files.iter().filter(move |(path, bytes)| {
            let can_run = || **path != self.settings.program || which::which(folder.join(path)).is_ok();
            !(fs::read(folder.join(path)).is_ok_and(|found| found == **bytes) && can_run())
        })
    }
}

/// Removes what we and the loader wrote, and then the folder unless the user keeps something in it.
pub fn remove(folder: &Path) -> Result<bool> {
    let is_ours = |name: &&String| {
        is_named_by_content(name)
            || LOADER.contains(name)
            || *name == SETTINGS
            || WRITTEN_BY_LOADER.contains(&name.as_str())
    };
    let ours: Vec<_> = names_in(folder)?.iter().filter(is_ours).map(|name| folder.join(name)).collect();
    for path in &ours {
        remove_entry(path).with_context(|| format!("cannot remove {}", path.display()))?;
    }
    Ok(fs::remove_dir(folder).is_ok() || !ours.is_empty())
}

/// Replaces `path` in one step. Whatever the umask, nobody but the owner may write what DSH executes.
pub fn write_whole(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    let write = || {
        let dir = path.parent().expect("a file is in a folder");
        let new_dirs: Vec<_> = dir.ancestors().take_while(|dir| !dir.exists()).collect();
        store::create_dirs(dir)?;
        new_dirs.into_iter().try_for_each(|dir| set_mode(dir, 0o755))?;
        let mut draft = tempfile::Builder::new().prefix(PROGRAM_PREFIX).tempfile_in(dir)?;
        draft.write_all(bytes)?;
        draft.as_file().sync_all()?;
        set_mode(draft.path(), mode)?;
        store::give_to_folder_owner(draft.path());
        draft.into_temp_path().persist(path).map_err(std::io::Error::from)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

#[cfg(unix)]
fn set_mode(path: &Path, mode: u32) -> std::io::Result<()> {
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode))
}

/// A file takes the access list of its folder.
#[cfg(not(unix))]
fn set_mode(_: &Path, _: u32) -> std::io::Result<()> {
    Ok(())
}

fn is_named_by_content(name: &str) -> bool {
    name.starts_with(PROGRAM_PREFIX) || name.starts_with(RECIPES_PREFIX)
}

fn names_in(folder: &Path) -> Result<Vec<String>> {
    let entries = unless_missing(fs::read_dir(folder)).with_context(|| format!("cannot list {}", folder.display()))?;
    Ok(entries.into_iter().flatten().flatten().map(|entry| entry.file_name().to_string_lossy().into()).collect())
}

fn remove_entry(path: &Path) -> std::io::Result<()> {
    if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }
}

/// The files that a cookbook reads from a `--patches` folder.
fn recipe_files(dir: &Path) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
    let is_shown = |entry: &walkdir::DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut files = BTreeMap::new();
    for entry in WalkDir::new(dir).min_depth(1).max_depth(2).follow_links(true).into_iter().filter_entry(is_shown) {
        let entry = entry?;
        if entry.file_type().is_file() && (entry.depth() == 2 || entry.file_name() == "series.toml") {
            files.insert(entry.path().strip_prefix(dir)?.into(), fs::read(entry.path())?);
        }
    }
    Ok(files)
}
