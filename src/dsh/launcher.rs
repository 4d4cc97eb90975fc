//! From what the user calls `dsh` to the script that Node runs.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Error;

/// Shims are a few kilobytes, and an executable shows what it is in its first bytes.
const HEAD_LENGTH: u64 = 64 << 10;
/// How shims name their own directory: sh and PowerShell, npm's `.cmd`, pnpm's `.cmd`.
const OWN_DIRECTORY: [&str; 5] = ["$basedir", "${basedir}", "$(dirname \"$0\")", "%dp0%", "%~dp0"];
const SCRIPT_EXTENSIONS: [&str; 3] = [".js", ".mjs", ".cjs"];

/// Follows a symlink, a shell shim or a `.cmd` shim. Nothing is executed.
pub fn script_behind(launcher: &Path) -> Result<PathBuf> {
    let real = dunce::canonicalize(launcher).with_context(|| format!("cannot open {}", launcher.display()))?;
    if is_script(&real.to_string_lossy()) {
        return Ok(real);
    }
    let mut head = vec![];
    File::open(&real)
        .and_then(|file| file.take(HEAD_LENGTH).read_to_end(&mut head))
        .with_context(|| format!("cannot read {}", real.display()))?;
    if real.extension().is_some_and(|extension| extension == "asar") {
        return Err(packed_app(real).into());
    }
    if head.contains(&0) {
        return Err(Error::Packed { path: real, what: "a single executable" }.into());
    }
    let dir = real.parent().unwrap_or(&real).to_string_lossy().into_owned() + "/";
    let shim = OWN_DIRECTORY
        .iter()
        .fold(String::from_utf8_lossy(&head).replace('\\', "/"), |shim, variable| shim.replace(variable, "\0"));
    let quoted_or_bare = shim.split(['"', '\'']).chain(shim.split_whitespace());
    let mut scripts = quoted_or_bare.filter(|word| is_script(word)).map(|word| PathBuf::from(word.replace('\0', &dir)));
    let script = scripts.find_map(|path| dunce::canonicalize(&path).ok().filter(|_| path.is_absolute()));
    script.ok_or_else(|| {
        Error::NoInstall { place: format!("behind {}, which names no script that exists", launcher.display()) }.into()
    })
}

pub fn packed_app(path: PathBuf) -> Error {
    Error::Packed { path, what: "a packed app.asar archive" }
}

fn is_script(path: &str) -> bool {
    SCRIPT_EXTENSIONS.iter().any(|extension| path.ends_with(extension))
}
