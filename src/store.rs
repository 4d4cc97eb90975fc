//! Where our own files live: the cache and the undo data.

use std::env;
use std::fs::{self, File, TryLockError};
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
        fs::create_dir_all(dir)?;
        // Opened for reading if it exists, so that `status` works where nothing may be written.
        let path = dir.join("lock");
        let file = File::open(&path).or_else(|_| File::create(&path))?;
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

fn platform() -> Result<impl BaseStrategy> {
    etcetera::choose_base_strategy().context("cannot find the home directory; set HOME")
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}
