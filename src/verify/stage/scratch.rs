//! The folders that a DSH under test is given.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::tree::real_path;
use crate::verify::Error;

const PLUGIN: [(&str, &str); 5] = [
    ("index.mjs", include_str!("../plugin/index.mjs")),
    ("neighbours.mjs", include_str!("../plugin/neighbours.mjs")),
    ("probes.mjs", include_str!("../plugin/probes.mjs")),
    ("recorder.mjs", include_str!("../plugin/recorder.mjs")),
    ("user.mjs", include_str!("../plugin/user.mjs")),
];

/// Off Windows, pwsh crashes in a sandbox if it has to create these.
const POWERSHELL_DIRS: [&str; 3] = [".cache/powershell", ".config/powershell", ".local/share/powershell/Modules"];

/// All that one `verify` writes. It is removed when dropped.
pub struct Scratch(TempDir);

/// What one start of DSH has to itself.
pub struct Folders(PathBuf);

impl Scratch {
    pub fn new() -> Result<Self, Error> {
        let dir = parent();
        let create = || {
            let scratch = Self(tempfile::Builder::new().prefix("dsh-verify-").tempdir_in(&dir)?);
            PLUGIN.iter().try_for_each(|(name, text)| fs::write(scratch.0.path().join(name), text))?;
            Ok(scratch)
        };
        create().map_err(|source| Error::Scratch { dir, source })
    }

    pub fn plugin(&self) -> url::Url {
        url::Url::from_file_path(self.0.path().join("index.mjs")).expect("a scratch folder has an absolute path")
    }

    pub fn compile_cache(&self) -> PathBuf {
        self.0.path().join("compiled")
    }

    pub fn folders(&self, name: &str) -> Result<Folders, Error> {
        let folders = Folders(self.0.path().join(name));
        let in_home = POWERSHELL_DIRS.map(|dir| folders.home().join(dir));
        let mut dirs = in_home.into_iter().chain([folders.workspace(), folders.outside(), folders.temp()]);
        dirs.try_for_each(fs::create_dir_all).map_err(|source| folders.error(source))?;
        Ok(folders)
    }
}

impl Folders {
    pub fn home(&self) -> PathBuf {
        self.0.join("home")
    }

    pub fn workspace(&self) -> PathBuf {
        self.0.join("workspace")
    }

    /// Only full access may write here.
    pub fn outside(&self) -> PathBuf {
        self.0.join("outside")
    }

    pub fn temp(&self) -> PathBuf {
        self.0.join("tmp")
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    pub fn error(&self, source: io::Error) -> Error {
        Error::Scratch { dir: self.0.clone(), source }
    }
}

/// `workspace-write` grants the temp directory, which we choose for DSH, and always `/tmp`, so that is avoided.
fn parent() -> PathBuf {
    let real = |dir: &Path| real_path(dir).unwrap_or_else(|_| dir.into());
    let temp = real(&std::env::temp_dir());
    if cfg!(unix) && temp.starts_with(real(Path::new("/tmp"))) { real(Path::new("/var/tmp")) } else { temp }
}
