//! The one DSH that the user starts, or else the candidates. It is never guessed.

use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use process_wrap::std::ChildWrapper;

use super::search::{Found, Search};
use super::{Error, Install, folder, packed, places};

/// How a DSH is started.
#[derive(Clone, Debug, PartialEq)]
pub enum Launch {
    /// Run with Node.
    Script(PathBuf),
    Executable(PathBuf),
}

/// A DSH that the user may have meant.
#[derive(Debug)]
pub struct Candidate {
    /// Leads to this one alone.
    pub path: PathBuf,
    pub version: Option<String>,
    pub is_packed: bool,
    pub ran_last: bool,
}

impl Launch {
    /// `given` is as for [`Install::find`].
    pub fn find(given: Option<&Path>) -> Result<Self> {
        let (found, homes) = only(given)?;
        Ok(Self::of(found, homes)?)
    }

    /// Every DSH on PATH and in the usual places that can be started.
    pub fn all() -> Vec<Self> {
        let mut search = Search::default();
        search.follow_each(places::commands_on_path());
        search.look_in_usual_places();
        search.found.into_values().filter_map(|found| Self::of(found, vec![]).ok()).collect()
    }

    pub fn path(&self) -> &Path {
        let (Self::Script(path) | Self::Executable(path)) = self;
        path
    }

    pub fn command(&self) -> Command {
        match self {
            Self::Script(script) => {
                let mut node = Command::new("node");
                node.arg(script);
                node
            }
            Self::Executable(executable) => Command::new(executable),
        }
    }

    fn of(found: Found, homes: Vec<PathBuf>) -> Result<Self, Error> {
        match found {
            Found::Files(install) => install.script.clone().map(Self::Script).ok_or_else(|| Error::NoInstall {
                place: format!("with the dsh command line in {}", install.path().display()),
            }),
            Found::Executable(path) => Ok(Self::Executable(path)),
            Found::Archive(path) => Err(Error::packed(path, packed::AN_ARCHIVE, homes)),
        }
    }
}

impl Install {
    /// `given` is a launcher, a prefix or a folder. Without it: the `dsh` on PATH, or else the only DSH elsewhere.
    pub fn find(given: Option<&Path>) -> Result<Self> {
        match only(given)? {
            (Found::Files(install), homes) => Ok(install.with_homes(homes)),
            (Found::Executable(path), homes) => Err(Error::packed(path, "a single executable", homes).into()),
            (Found::Archive(path), homes) => Err(Error::packed(path, packed::AN_ARCHIVE, homes).into()),
        }
    }
}

/// Gives a started DSH `limit` to end by itself, and then kills what is left of it. Returns whether it had ended.
pub fn end_within(dsh: &mut dyn ChildWrapper, limit: Duration) -> bool {
    let deadline = Instant::now() + limit;
    while matches!(dsh.try_wait(), Ok(None)) && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(5));
    }
    let has_ended = matches!(dsh.try_wait(), Ok(Some(_)));
    let _ = dsh.start_kill();
    let _ = dsh.wait();
    has_ended
}

/// With the homes that its launchers choose for it.
fn only(given: Option<&Path>) -> Result<(Found, Vec<PathBuf>)> {
    let mut search = Search::default();
    let start = given.map(Path::to_path_buf).or_else(|| places::commands_on_path().into_iter().next());
    match &start {
        Some(path) => search.follow(&existing(path)?),
        None => search.look_in_usual_places(),
    }
    if search.doubt.is_none() && search.found.len() == 1 {
        return Ok((search.found.into_values().next().expect("there is one"), search.homes));
    }
    if given.is_none() && start.is_some() && search.found.is_empty() {
        search.look_in_usual_places();
    }
    Err(refusal(search, start.as_deref(), given.is_some()).into())
}

fn existing(path: &Path) -> Result<PathBuf> {
    if packed::archive_around(path).is_none() {
        path.metadata().with_context(|| format!("cannot open {}", path.display()))?;
    }
    Ok(path::absolute(path)?)
}

fn refusal(Search { found, doubt, .. }: Search, start: Option<&Path>, was_given: bool) -> Error {
    if found.is_empty() {
        let place = match start.filter(|_| was_given) {
            Some(path) => format!("at {}", path.display()),
            None => "on PATH, in the cache of npx or among the desktop apps".into(),
        };
        return Error::NoInstall { place: place + &doubt.map(|doubt| format!(": {doubt}")).unwrap_or_default() };
    }
    let reason = doubt.unwrap_or_else(|| match start {
        Some(path) => format!("{} leads to more than one", path.display()),
        None => "there is none on PATH, and more than one elsewhere".into(),
    });
    let last_started = places::last_started().and_then(|link| folder::real(&link));
    let describe = |found| match found {
        Found::Files(install) => Candidate {
            path: install.path().into(),
            version: install.version(),
            is_packed: false,
            ran_last: last_started.as_ref().is_some_and(|package| install.path().starts_with(package)),
        },
        Found::Executable(path) | Found::Archive(path) => {
            Candidate { path, version: None, is_packed: true, ran_last: false }
        }
    };
    Error::SeveralInstalls { reason, candidates: found.into_values().map(describe).collect() }
}
