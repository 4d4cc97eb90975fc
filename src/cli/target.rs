//! From the target flags to an opened target.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use super::args::TargetArgs;
use crate::dsh::pin::{PIN, TagStatus};
use crate::dsh::release::{self, Revision};
use crate::dsh::{Install, Layout, Unit};
use crate::in_place::{Folder, State};
use crate::plan::{Plan, Planner, Pristine, Summary};
use crate::recipe::{Cookbook, Recipe};
use crate::tree::Commit;

pub enum Target {
    Git(Box<GitTarget>),
    /// A source tree, or an install followed by its profiles.
    InPlace(Vec<Unit>),
}

pub struct GitTarget {
    pub commit: Commit,
    pub layout: Layout,
}

/// The commit that a report is about.
#[derive(Serialize)]
pub struct Base {
    tag: Option<String>,
    commit: String,
    status: Option<TagStatus>,
    note: &'static str,
}

impl TargetArgs {
    pub fn open(&self, book: &Cookbook) -> Result<Target> {
        let wanted = book.packages();
        if let Some(dir) = &self.checkout {
            return Ok(Target::InPlace(vec![Unit::of_source(dir, &wanted)?]));
        }
        if let Some(path) = &self.installed {
            return Ok(Target::InPlace(Install::find(path.as_deref())?.units(&wanted)?));
        }
        let revision = match (&self.rev, &self.tag) {
            (Some(rev), _) => Revision::Other(rev),
            (_, tag) => Revision::Tag(tag.as_ref().unwrap_or(&PIN.default_tag)),
        };
        let commit = release::open(self.repo.as_ref().unwrap_or(&PIN.repository), revision)?;
        let layout = Layout::of_source(&commit, &commit.name(), &wanted)?;
        Ok(Target::Git(Box::new(GitTarget { commit, layout })))
    }

    pub fn is_in_place(&self) -> bool {
        self.checkout.is_some() || self.installed.is_some()
    }

    /// The in-place target as it would be typed again.
    pub fn flags(&self) -> String {
        match (&self.checkout, &self.installed) {
            (Some(dir), _) => format!("--checkout {}", shell_word(dir)),
            (_, Some(Some(path))) => format!("--installed {}", shell_word(path)),
            _ => "--installed".into(),
        }
    }
}

impl GitTarget {
    /// Hands a complete plan to `then`.
    pub fn plan<T>(
        &self,
        book: &Cookbook,
        fixes: &[&Recipe],
        then: impl FnOnce(&Planner, &Plan, Summary) -> Result<T>,
    ) -> Result<T> {
        self.attempt(book, fixes, |planner, plan, summary| {
            summary.require_complete(self.is_verified_with(book, fixes))?;
            then(planner, plan, summary)
        })
    }

    /// Hands the plan to `then`, even if some edits could not be placed.
    pub fn attempt<T>(
        &self,
        book: &Cookbook,
        fixes: &[&Recipe],
        then: impl FnOnce(&Planner, &Plan, Summary) -> Result<T>,
    ) -> Result<T> {
        let pristine = Pristine::new(&self.commit);
        let planner = Planner::new(book, &self.layout, &pristine);
        let plan = planner.plan(fixes)?;
        let mut summary = Summary::default();
        summary.add(&plan);
        then(&planner, &plan, summary)
    }

    pub fn is_verified_with(&self, book: &Cookbook, fixes: &[&Recipe]) -> bool {
        PIN.of(&self.commit).is_some_and(|pinned| pinned.status == TagStatus::Verified) && book.is_default_prefix(fixes)
    }

    pub fn base(&self) -> Base {
        let pinned = PIN.of(&self.commit);
        Base {
            tag: self.commit.tag.clone(),
            commit: self.commit.id.to_string(),
            status: pinned.map(|pinned| pinned.status),
            note: pinned.map_or("not pinned, so the patch has not been tested on it", |pinned| &pinned.note),
        }
    }
}

impl std::fmt::Display for Base {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let tag = self.tag.as_ref().map(|tag| format!("{tag} at ")).unwrap_or_default();
        let status = self.status.map(|status| format!("{status}: ")).unwrap_or_default();
        writeln!(out, "Base: {tag}{}\n      {status}{}", self.commit, self.note)
    }
}

/// Runs `read` on each folder under the lock.
pub fn read_folders<T>(
    units: &[Unit],
    book: &Cookbook,
    read: impl Fn(&Folder, &mut Summary) -> Result<Vec<T>>,
) -> Result<(Vec<T>, Summary)> {
    let state = State::for_reading()?;
    let (mut all, mut summary) = (vec![], Summary::default());
    for folder in Folder::survey(units, book, &state)? {
        all.extend(read(&folder, &mut summary)?);
    }
    Ok((all, summary))
}

/// Without `.` or a trailing slash, so that it has a name and a parent.
pub fn absolute(path: &Path) -> Result<PathBuf> {
    let path: PathBuf = std::path::absolute(path)?.components().collect();
    Ok(if path.file_name().is_some() { path } else { dunce::canonicalize(path)? })
}

/// A path as one word of a command that the user may paste.
pub fn shell_word(path: &Path) -> String {
    super::shell::word(&path.to_string_lossy())
}
