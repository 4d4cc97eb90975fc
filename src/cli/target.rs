//! From the flags to an opened target.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use super::args::{Job, TargetArgs};
use super::shell;
use crate::dsh::pin::{PIN, TagStatus};
use crate::dsh::release::{self, Revision};
use crate::dsh::{Install, Unit};
use crate::in_place::{Chosen, Purpose, Request, Target};
use crate::plan::base::Base;

/// The commit that a report is about.
#[derive(Serialize)]
pub struct BaseNote {
    tag: Option<String>,
    commit: String,
    status: Option<TagStatus>,
    note: &'static str,
}

pub struct InPlace {
    pub request: Request,
    /// `None` for a source tree.
    pub install: Option<Install>,
    pub target: Target,
}

impl Job {
    pub fn request(&self, patches: &[PathBuf]) -> Result<Request> {
        Request::new(&self.choice, patches, self.defaults)
    }

    /// The recipes are read while the install is being looked for and scanned.
    pub fn in_place(&self, patches: &[PathBuf], purpose: Purpose) -> Result<InPlace> {
        let install = || self.target.install().inspect(|install| install.iter().for_each(Install::scan_ahead));
        let (request, install) = rayon::join(|| self.request(patches), install);
        let (request, install) = (request?, install?);
        Ok(InPlace { target: self.target.open(install.as_ref(), &request, purpose)?, install, request })
    }
}

impl TargetArgs {
    pub fn is_in_place(&self) -> bool {
        self.checkout.is_some() || self.installed.is_some()
    }

    fn path(&self) -> Option<&Path> {
        self.checkout.as_deref().or_else(|| self.installed.as_ref()?.as_deref())
    }

    /// `None` for a source tree.
    pub fn install(&self) -> Result<Option<Install>> {
        self.checkout.is_none().then(|| Install::find(self.path())).transpose()
    }

    pub fn open(&self, install: Option<&Install>, request: &Request, purpose: Purpose) -> Result<Target> {
        let argument = self.path().map(std::path::absolute).transpose()?.unwrap_or_default();
        Target::open(argument.display().to_string(), request, purpose, |wanted| match install {
            Some(install) => install.units(wanted),
            None => Ok(vec![Unit::of_source(self.path().unwrap_or(&argument), wanted)?]),
        })
    }

    pub fn base<'a>(&self, chosen: &'a Chosen) -> Result<Base<'a>> {
        let revision = match (&self.rev, &self.tag) {
            (Some(rev), _) => Revision::Other(rev),
            (_, tag) => Revision::Tag(tag.as_ref().unwrap_or(&PIN.default_tag)),
        };
        Base::new(&chosen.book, chosen.fixes(), release::open(self.repo.as_ref().unwrap_or(&PIN.repository), revision)?)
    }

    /// Another command for the same in-place target.
    pub fn command(&self, name: &str, more: &[String]) -> String {
        let flag = if self.checkout.is_some() { "--checkout" } else { "--installed" };
        let is_like_flag = |path: &Path| path.as_os_str().as_encoded_bytes().starts_with(b"-");
        let path = self.path().map(|path| if is_like_flag(path) { Path::new(".").join(path) } else { path.into() });
        shell::command([name, flag].map(PathBuf::from).into_iter().chain(path).chain(more.iter().map(PathBuf::from)))
    }
}

/// The homes that an install uses. A source tree has none.
pub fn homes(install: Option<&Install>) -> Result<Vec<PathBuf>> {
    install.map_or(Ok(vec![]), Install::homes)
}

impl BaseNote {
    pub fn of(Base { commit, .. }: &Base) -> Self {
        let pinned = PIN.of(commit);
        Self {
            tag: commit.tag.clone(),
            commit: commit.id.to_string(),
            status: pinned.map(|pinned| pinned.status),
            note: pinned.map_or("not pinned, so the patch has not been tested on it", |pinned| &pinned.note),
        }
    }
}

impl Display for BaseNote {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let tag = self.tag.as_ref().map(|tag| format!("{tag} at ")).unwrap_or_default();
        let status = self.status.map(|status| format!("{status}: ")).unwrap_or_default();
        writeln!(out, "Base: {tag}{}\n      {status}{}", self.commit, self.note)
    }
}

/// Without `.` or a trailing slash, so that it has a name and a parent.
pub fn absolute(path: &Path) -> Result<PathBuf> {
    let path: PathBuf = std::path::absolute(path)?.components().collect();
    Ok(if path.file_name().is_some() { path } else { dunce::canonicalize(path)? })
}
