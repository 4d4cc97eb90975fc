//! A folder that is patched in place.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::{Error, Layout, Manifest};
use crate::tree::{Disk, join};

/// A folder that is patched as a whole and has undo data of its own: a source tree, an install or a profile.
#[derive(Clone)]
pub struct Unit {
    pub disk: Disk,
    /// The way to `disk` from the folder that the user named, or from nowhere for a profile.
    pub(super) prefix: String,
    /// One layout for each copy of the packages. A package is editable in exactly one of them.
    pub layouts: Vec<Layout>,
}

impl Unit {
    pub fn of_source(dir: &Path, wanted: &BTreeSet<&str>) -> Result<Self> {
        let given = Disk::open(dir)?;
        let mut layout = Layout::of_source(&given, &dir.display().to_string(), wanted)?;
        // Rooted at DSH itself, so that the same undo data serves whichever folder above it is named.
        let prefix = std::mem::take(&mut layout.root);
        for package in layout.all_packages_mut() {
            package.dir.drain(..join(&prefix, "").len());
        }
        Ok(Self { disk: Disk::open(&given.resolve(&prefix)?)?, prefix, layouts: vec![layout] })
    }

    /// Nix takes every write permission from its store, which does not hold root back.
    pub fn require_writable(&self) -> Result<(), Error> {
        let root = self.disk.root();
        match cfg!(unix) && root.metadata().is_ok_and(|folder| folder.permissions().readonly()) {
            true => Err(Error::packed(root.into(), "a read-only store", vec![])),
            false => Ok(()),
        }
    }

    /// `path` as it is shown to the user.
    pub fn label(&self, path: &str) -> String {
        join(&self.prefix, path)
    }

    /// The directories of the packages that this unit may patch.
    pub fn package_dirs(&self) -> impl Iterator<Item = &str> {
        self.layouts
            .iter()
            .flat_map(Layout::all_packages)
            .filter(|(_, package)| package.editable)
            .map(|(_, package)| package.dir.as_str())
    }

    pub fn manifest(&self, package_dir: &str) -> Result<Manifest> {
        Ok(Manifest::read(&self.disk, package_dir)?.unwrap_or_default())
    }
}
