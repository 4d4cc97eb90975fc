//! A bare repository for each URL. It is trusted only while its files are as the last fetch left them.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::{DirEntry, WalkDir};

use crate::store;
use crate::tree::blob_id;

/// The file that holds the checksum of all the others.
const SEAL: &str = "seal";
/// The file that `store::lock` holds.
const LOCK: &str = "lock";

pub struct Cache(PathBuf);

impl Cache {
    pub fn of(url: &str) -> Result<Self> {
        Ok(Self(store::cache_dir()?.join("repos").join(blob_id(url))))
    }

    pub fn dir(&self) -> &Path {
        &self.0
    }

    pub fn lock_if_whole(&self) -> Option<File> {
        self.0.is_dir().then(|| store::lock(&self.0).ok()).flatten().filter(|_| self.is_whole())
    }

    /// Runs `change` on the repository, which starts empty if it was missing or damaged.
    pub fn update<T>(&self, change: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
        let context = || format!("cannot write the cache {}", self.0.display());
        self.clear_the_way().with_context(context)?;
        let _lock = store::lock(&self.0)?;
        if !self.is_whole() {
            self.start_over().with_context(context)?;
        }
        let changed = change(&self.0).and_then(|changed| self.seal().with_context(context).map(|()| changed));
        WalkDir::new(&self.0).into_iter().flatten().for_each(|entry| store::give_to_folder_owner(entry.path()));
        changed
    }

    fn seal(&self) -> io::Result<()> {
        fs::write(self.0.join(SEAL), self.checksum()?)
    }

    fn is_whole(&self) -> bool {
        fs::read_to_string(self.0.join(SEAL)).is_ok_and(|sealed| self.checksum().is_ok_and(|sum| sum == sealed))
    }

    /// Removes whatever stands in the place of one of our three folders, or of the lock.
    fn clear_the_way(&self) -> io::Result<()> {
        let lock = self.0.join(LOCK);
        let folders = self.0.ancestors().take(3).filter(|dir| !dir.is_dir());
        let wrong = folders.chain(Some(&*lock).filter(|lock| !lock.is_file()));
        wrong.filter(|path| path.symlink_metadata().is_ok()).try_for_each(remove)
    }

    fn start_over(&self) -> Result<()> {
        let entries = fs::read_dir(&self.0)?.collect::<io::Result<Vec<_>>>()?;
        entries.iter().filter(|entry| entry.file_name() != LOCK).try_for_each(|entry| remove(&entry.path()))?;
        Ok(init(&self.0)?)
    }

    /// Against accidents only: what is read is checked against its id as well.
    fn checksum(&self) -> io::Result<String> {
        let mut sum = crc32fast::Hasher::new();
        let is_covered =
            |entry: &DirEntry| entry.depth() > 1 || ![SEAL, LOCK].contains(&&*entry.file_name().to_string_lossy());
        for entry in WalkDir::new(&self.0).min_depth(1).sort_by_file_name().into_iter().filter_entry(is_covered) {
            let entry = entry?;
            sum.update(format!("{:?}", (entry.depth(), entry.file_name(), entry.file_type().is_dir())).as_bytes());
            if entry.file_type().is_file() {
                add_contents(&mut sum, entry.path())?;
            }
        }
        Ok(format!("{:08x}\n", sum.finalize()))
    }
}

/// The least that makes `dir` a bare repository. Unlike `git init --bare`, it may hold the lock already.
pub fn init(dir: &Path) -> io::Result<()> {
    ["objects/pack", "refs"].iter().try_for_each(|folder| fs::create_dir_all(dir.join(folder)))?;
    fs::write(dir.join("config"), "[core]\n\tbare = true\n")?;
    fs::write(dir.join("HEAD"), "ref: refs/heads/main\n")
}

pub fn size(dir: &Path) -> u64 {
    WalkDir::new(dir).into_iter().flatten().filter_map(|entry| entry.metadata().ok()).map(|file| file.len()).sum()
}

fn add_contents(sum: &mut crc32fast::Hasher, path: &Path) -> io::Result<()> {
    let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
    while let bytes @ [_, ..] = file.fill_buf()? {
        sum.update(bytes);
        let length = bytes.len();
        file.consume(length);
    }
    Ok(())
}

fn remove(path: &Path) -> io::Result<()> {
    if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }
}
