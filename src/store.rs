//! Where our own files live: the cache and the undo data.

use std::env;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use etcetera::BaseStrategy;

const APP: &str = "dsh-corepatch";

pub fn cache_dir() -> Result<PathBuf> {
    Ok(variable("XDG_CACHE_HOME").unwrap_or(platform()?.cache_dir()).join(APP))
}

pub fn state_dir() -> Result<PathBuf> {
    let platform = platform()?;
    Ok(variable("XDG_STATE_HOME").or(platform.state_dir()).unwrap_or(platform.data_dir()).join(APP))
}

/// Creates `dir` and holds its lock until the returned file is dropped or the process dies.
pub fn lock(dir: &Path) -> Result<File> {
    let acquire = || {
        create_dirs(dir)?;
        // Opened for reading if it exists, so that `status` works where nothing may be written.
        let path = dir.join("lock");
        let file = File::open(&path).or_else(|_| File::create(&path).inspect(|_| give_to_folder_owner(&path)))?;
        // On Windows a second `lock` through the handle that holds it would wait for ever.
        match file.try_lock() {
            Ok(()) => Ok(file),
            Err(TryLockError::WouldBlock) => {
                anstream::eprintln!("Waiting for another {APP} to finish");
                file.lock().map(|()| file)
            }
            Err(TryLockError::Error(error)) => Err(error),
        }
    };
    acquire().with_context(|| format!("cannot lock {}", dir.display()))
}

/// As `fs::create_dir_all`, but under sudo it leaves no folder of root's in the user's home.
pub fn create_dirs(dir: &Path) -> io::Result<()> {
    let missing: Vec<_> = dir.ancestors().take_while(|dir| !dir.exists()).collect();
    fs::create_dir_all(dir)?;
    missing.into_iter().rev().for_each(give_to_folder_owner);
    Ok(())
}

/// Does nothing unless we are root: nobody else may give a file away, or needs to.
pub fn give_to_folder_owner(path: &Path) {
    #[cfg(unix)]
    if let Some(Ok(folder)) = path.parent().map(fs::metadata) {
        use std::os::unix::fs::{MetadataExt, lchown};
        let _ = rustix::process::geteuid().is_root().then(|| lchown(path, Some(folder.uid()), Some(folder.gid())));
    }
    #[cfg(not(unix))]
    let _ = path;
}

fn platform() -> Result<impl BaseStrategy> {
    etcetera::choose_base_strategy().context("cannot find the home directory; set HOME")
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}
