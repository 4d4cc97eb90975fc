//! DSH's home, where it keeps the user's profiles and settings.

use std::collections::BTreeSet;
use std::env;
use std::path::{self, Component, Path, PathBuf};

use anyhow::{Context, Result};

use super::folder::{self, NODE_MODULES};

const DEFAULT_NAME: &str = ".dsh";

pub fn dir() -> Result<PathBuf> {
    match env::var_os("DSH_HOME").filter(|value| !value.to_string_lossy().trim().is_empty()) {
        Some(given) => expand(Path::new(&given)),
        None => Ok(user_dir()?.join(DEFAULT_NAME)),
    }
}

/// [`dir`], and under sudo also the home of the user who ran it.
pub fn all() -> Result<Vec<PathBuf>> {
    Ok([dir()?].into_iter().chain(of_sudo_user()).collect())
}

/// Reads a home as DSH does: a leading `~` is the user's folder, and `..` pays no heed to links.
pub fn expand(given: &Path) -> Result<PathBuf> {
    let after_tilde = given.to_str().and_then(|given| given.strip_prefix('~'));
    let expanded = match after_tilde.filter(|rest| rest.is_empty() || rest.starts_with(['/', '\\'])) {
        Some(rest) => user_dir()?.join(rest.trim_start_matches(['/', '\\'])),
        None => given.into(),
    };
    let mut home = PathBuf::new();
    for component in path::absolute(expanded).context("cannot use that path as DSH's home")?.components() {
        match component {
            Component::ParentDir => drop(home.pop()),
            other => home.push(other),
        }
    }
    Ok(home)
}

/// The real folders from which DSH loads packages in `home`: each profile, and the one above that they share.
pub fn package_roots(home: &Path) -> BTreeSet<PathBuf> {
    let roots = folder::matching(home, &["profiles", "profiles/*"]);
    roots.iter().filter(|dir| folder::name(dir) != NODE_MODULES).filter_map(|dir| folder::real(dir)).collect()
}

fn user_dir() -> Result<PathBuf> {
    env::home_dir().context("cannot find the home directory; set HOME")
}

/// sudo gives root's own `HOME` to the command.
#[cfg(unix)]
fn of_sudo_user() -> Option<PathBuf> {
    use uzers::os::unix::UserExt;
    let user = uzers::get_user_by_name(&env::var_os("SUDO_USER")?)?;
    Some(user.home_dir().join(DEFAULT_NAME))
}

#[cfg(not(unix))]
fn of_sudo_user() -> Option<PathBuf> {
    None
}
