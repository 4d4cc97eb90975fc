//! DSH's home, where it keeps the user's profiles and settings.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};

pub fn dir() -> Result<PathBuf> {
    match env::var_os("DSH_HOME").filter(|value| !value.is_empty()) {
        Some(given) => Ok(given.into()),
        None => Ok(env::home_dir().context("cannot find the home directory; set HOME")?.join(".dsh")),
    }
}
