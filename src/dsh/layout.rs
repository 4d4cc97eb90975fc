//! Where a target keeps DSH's packages, and what it calls them.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use anyhow::{Context, Result};
use rayon::prelude::*;
use serde::Deserialize;

use super::Error;
use crate::tree::{self, Tree, join};

pub const UPSTREAM_PREFIX: &str = "@deepseek-ai/dsh-";
const UPSTREAM_CORDIS: &str = "@deepseek-ai/cordis";

/// The package from which a target's naming is read.
pub const ANCHOR_PACKAGE: &str = "sandbox";
/// The package by which DSH is recognized.
pub const TELLTALE_PACKAGE: &str = "sandbox-policy";

/// How many folders down a repository may keep DSH.
const SEARCH_DEPTH: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flavor {
    Source,
    Build,
}

impl Flavor {
    /// A package's entry point.
    pub fn index(self) -> &'static str {
        match self {
            Self::Source => "src/index.ts",
            Self::Build => "lib/index.js",
        }
    }

    pub fn is_code(self, path: &str) -> bool {
        match self {
            Self::Source => path.ends_with(".ts") || path.ends_with(".tsx"),
            // The invariant bundle repeats its package's code for self-checks, and serves no call.
            Self::Build => path.ends_with(".js") && !path.ends_with("/invariant.js"),
        }
    }
}

/// The npm names that stand for upstream's in a fork.
#[derive(Clone)]
pub struct Naming {
    pub prefix: String,
    cordis: String,
}

impl Naming {
    pub fn read(tree: &dyn Tree, anchor_dir: &str) -> Result<Self> {
        let manifest = Manifest::read(tree, anchor_dir)?.unwrap_or_default();
        Ok(Self {
            prefix: manifest.name.strip_suffix(ANCHOR_PACKAGE).unwrap_or(UPSTREAM_PREFIX).into(),
            cordis: manifest
                .peer_dependencies
                .into_keys()
                .find(|name| name.ends_with("cordis"))
                .unwrap_or(UPSTREAM_CORDIS.into()),
        })
    }

    /// The name in `manifest`, if that package depends on the sandbox.
    pub fn dependent_name(&self, manifest: &[u8]) -> Option<String> {
        let sandbox = format!("{}{ANCHOR_PACKAGE}", self.prefix);
        // Few of some two hundred packages do, so most are never parsed.
        memchr::memmem::find(manifest, format!("\"{sandbox}\"").as_bytes())?;
        let Manifest { name, dependencies, peer_dependencies, .. } = Manifest::parse(manifest).ok()?;
        (dependencies.contains_key(&sandbox) || peer_dependencies.contains_key(&sandbox)).then_some(name)
    }

    /// DSH's npm scope, with its slash.
    pub fn scope(&self) -> &str {
        &self.prefix[..self.prefix.find('/').map_or(0, |slash| slash + 1)]
    }

    pub fn rename(&self, text: &str) -> String {
        text.replace(UPSTREAM_PREFIX, &self.prefix).replace(UPSTREAM_CORDIS, &self.cordis)
    }
}

/// The part of a `package.json` that we read.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Manifest {
    pub name: String,
    pub version: String,
    /// What the package tells DSH about itself.
    pub(super) dsh: serde_json::Value,
    pub(super) dependencies: BTreeMap<String, String>,
    peer_dependencies: BTreeMap<String, String>,
}

impl Manifest {
    pub fn read(tree: &dyn Tree, dir: &str) -> Result<Option<Self>> {
        let path = join(dir, "package.json");
        let Some(bytes) = tree.read(&path)? else { return Ok(None) };
        Self::parse(&bytes).map(Some).with_context(|| format!("{path} is not a valid package manifest"))
    }

    pub fn parse(bytes: &[u8]) -> serde_json::Result<Self> {
        serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))
    }
}

#[derive(Clone)]
pub struct Package {
    pub dir: String,
    /// False for a package that is only read for its premises.
    pub editable: bool,
}

#[derive(Clone)]
pub struct Layout {
    pub flavor: Flavor,
    /// DSH's own root, which a fork may keep in a subdirectory.
    pub root: String,
    pub naming: Naming,
    /// By npm name, less the prefix.
    pub packages: BTreeMap<String, Package>,
    /// By full npm name: every other package of DSH's own scope that depends on the sandbox.
    pub dependents: BTreeMap<String, Package>,
}

impl Layout {
    /// Finds DSH in a source tree, and in it those of the `wanted` packages that exist.
    pub fn of_source(tree: &dyn Tree, label: &str, wanted: &BTreeSet<&str>) -> Result<Self> {
        let (root, dirs) = find_root(tree, label)?;
        let anchor = dirs
            .iter()
            .find(|dir| dir.ends_with(&format!("/{ANCHOR_PACKAGE}")))
            .ok_or(Error::NotSource { target: label.into() })?;
        let naming = Naming::read(tree, anchor)?;
        let mut packages = BTreeMap::new();
        // A package is named for its folder, or for its group and its folder.
        for dir in &dirs {
            let mut segments = dir.rsplit('/');
            let (folder, group) = (segments.next().unwrap_or_default(), segments.next().unwrap_or_default());
            for name in [folder.to_string(), format!("{group}-{folder}")]
                .into_iter()
                .filter(|name| wanted.contains(name.as_str()))
            {
                if Manifest::read(tree, dir)?
                    .is_some_and(|manifest| manifest.name == format!("{}{name}", naming.prefix))
                {
                    packages.insert(name, Package { dir: dir.clone(), editable: true });
                }
            }
        }
        let mut layout = Self { flavor: Flavor::Source, root, naming, packages, dependents: BTreeMap::new() };
        let dirs = [dirs, subdirs(tree, &[join(&layout.root, "apps")])?].concat();
        let names: Vec<_> = dirs.par_iter().map(|dir| layout.dependent_in(tree, dir)).collect();
        for (dir, name) in dirs.into_iter().zip(names) {
            let Some(name) = name? else { continue };
            // A package that was copied and not renamed must not hide its original.
            let key = if layout.dependents.contains_key(&name) { format!("{name} in {dir}") } else { name };
            layout.dependents.insert(key, Package { dir, editable: true });
        }
        Ok(layout)
    }

    /// The name of the package in `dir`, if it belongs among the `dependents`.
    fn dependent_in(&self, tree: &dyn Tree, dir: &str) -> Result<Option<String>> {
        if self.packages.values().any(|package| package.dir == dir) {
            return Ok(None);
        }
        let manifest = match tree.read(&join(dir, "package.json")) {
            Err(error) if matches!(error.downcast_ref(), Some(tree::Error::LinkLeadsOut { .. })) => None,
            other => other?,
        };
        let name = manifest.and_then(|bytes| self.naming.dependent_name(&bytes));
        Ok(name.filter(|name| name.starts_with(self.naming.scope())))
    }

    /// `packages`, then `dependents`.
    pub fn all_packages(&self) -> impl Iterator<Item = (&String, &Package)> {
        self.packages.iter().chain(&self.dependents)
    }

    pub fn all_packages_mut(&mut self) -> impl Iterator<Item = &mut Package> {
        self.packages.values_mut().chain(self.dependents.values_mut())
    }

    /// The directory of `package`, or DSH's root for none.
    pub fn dir(&self, package: Option<&str>) -> Option<&str> {
        package.map_or(Some(&self.root), |name| self.packages.get(name).map(|package| package.dir.as_str()))
    }
}

/// The shallowest folder that has DSH's packages, with all of their directories.
fn find_root(tree: &dyn Tree, label: &str) -> Result<(String, Vec<String>)> {
    let mut level = vec![String::new()];
    for _ in 0..=SEARCH_DEPTH {
        let mut found = vec![];
        for root in &level {
            let dirs = subdirs(tree, &subdirs(tree, &[join(root, "packages")])?)?;
            if dirs.iter().any(|dir| dir.ends_with(&format!("/{TELLTALE_PACKAGE}"))) {
                found.push((root.clone(), dirs));
            }
        }
        if found.len() > 1 {
            return Err(Error::SeveralSources {
                target: label.into(),
                found: found.into_iter().map(|(root, _)| root).collect(),
            }
            .into());
        }
        if let Some(only) = found.pop() {
            return Ok(only);
        }
        level = entries(tree, &level)?.into_iter().filter(|(is_link, _)| !is_link).map(|(_, dir)| dir).collect();
    }
    Err(Error::NotSource { target: label.into() }.into())
}

/// Each folder once, however many links lead to it, and by its own name if it is among them.
fn subdirs(tree: &dyn Tree, parents: &[String]) -> Result<Vec<String>> {
    let (mut dirs, mut seen) = (vec![], HashSet::new());
    let entries = entries(tree, parents)?;
    let has_links = entries.iter().any(|(is_link, _)| *is_link);
    dirs.extend(entries.into_iter().map(|(_, dir)| dir).filter(|dir| !has_links || seen.insert(tree.identity(dir))));
    dirs.sort();
    Ok(dirs)
}

/// The folders in `parents`, each with whether it is a link. Those come last.
fn entries(tree: &dyn Tree, parents: &[String]) -> Result<BTreeSet<(bool, String)>> {
    let mut entries = BTreeSet::new();
    for parent in parents {
        let dirs = tree.list(parent)?.into_iter().filter(|entry| entry.is_dir && entry.is_searchable());
        entries.extend(dirs.map(|entry| (entry.is_link, join(parent, &entry.name))));
    }
    Ok(entries)
}
