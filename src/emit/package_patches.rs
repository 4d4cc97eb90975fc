//! An install's changes as patch files for a package manager.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde_json::json;

use super::{Error, patch};
use crate::dsh::{Manifest, Unit};
use crate::plan::Change;
use crate::tree::{Tree, is_within, join};

/// The lines for the user's own `pnpm-workspace.yaml`.
pub const PNPM_SETTINGS: &str = "patched-dependencies.yaml";
/// The same for `package.json`, which is where pnpm 9 looks.
pub const PNPM_9_SETTINGS: &str = "patched-dependencies.json";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Pnpm,
    PatchPackage,
}

type Files = BTreeMap<String, String>;

/// One installed copy of a package, with its changes relative to `dir`.
struct Package<'a> {
    dir: &'a str,
    name: String,
    version: String,
    changes: Vec<Change>,
}

impl Package<'_> {
    fn changes_under(&self, dir: &str) -> Vec<Change> {
        self.changes.iter().map(|change| Change { path: format!("{dir}/{}", change.path), ..change.clone() }).collect()
    }
}

/// The patches of each changed package. `folder` is how the project will refer to their directory.
pub fn files(unit: &Unit, changes: &[Change], format: Format, folder: &str) -> Result<Files> {
    let packages = changed_packages(unit, changes)?;
    let is_from_pnpm = unit.disk.root().join("node_modules/.modules.yaml").exists();
    match format {
        Format::Pnpm => Ok(for_pnpm(&packages, folder)),
        Format::PatchPackage if is_from_pnpm => for_patch_package_under_pnpm(unit, &packages),
        Format::PatchPackage => Ok(packages.iter().map(for_patch_package).collect()),
    }
}

fn changed_packages<'a>(unit: &'a Unit, changes: &[Change]) -> Result<Vec<Package<'a>>> {
    let mut packages = vec![];
    for dir in unit.package_dirs() {
        let own = changes.iter().filter(|change| is_within(&change.path, dir));
        let changes: Vec<_> =
            own.map(|change| Change { path: change.path[dir.len() + 1..].into(), ..change.clone() }).collect();
        if !changes.is_empty() {
            let Manifest { name, version, .. } = unit.manifest(dir)?;
            packages.push(Package { dir, name, version, changes });
        }
    }
    Ok(packages)
}

fn for_pnpm(packages: &[Package], folder: &str) -> Files {
    let (mut files, mut settings) = (Files::new(), BTreeMap::new());
    for Package { name, version, changes, .. } in packages {
        let file = format!("{name}@{version}.patch").replace('/', "__");
        settings.insert(format!("{name}@{version}"), join(folder, &file));
        files.insert(file, patch::unified(changes));
    }
    // A JSON string is a YAML string.
    let lines: String =
        settings.iter().map(|(package, file)| format!("  {}: {}\n", json!(package), json!(file))).collect();
    files.insert(PNPM_SETTINGS.into(), format!("patchedDependencies:\n{lines}"));
    files.insert(PNPM_9_SETTINGS.into(), format!("{:#}\n", json!({ "pnpm": { "patchedDependencies": settings } })));
    files
}

fn for_patch_package(package: &Package) -> (String, String) {
    (format!("{}.patch", stem(package.dir, &package.version)), patch::unified(&package.changes_under(package.dir)))
}

/// patch-package finds a package by its patch's name, in which `++` stands for `/node_modules/`.
fn stem(dir: &str, version: &str) -> String {
    let chain = dir.trim_start_matches("node_modules/").replace("/node_modules/", "++");
    format!("{chain}+{version}").replace('/', "+")
}

/// patch-package writes into a file, and under pnpm that is a hard link: the store and every other project
/// would change too. So one patch moves the files aside, and the next creates new ones.
fn for_patch_package_under_pnpm(unit: &Unit, packages: &[Package]) -> Result<Files> {
    let mut files = Files::new();
    for package in packages {
        let (link, linked) = link_to(unit, package)?;
        let stem = stem(&link, &unit.manifest(&linked)?.version);
        // The link is the same on every system. Only a second copy needs its real path.
        let dir = if linked == package.dir { &link } else { package.dir };
        let changes = package.changes_under(dir);
        let moves = changes.iter().filter(|change| change.before.is_some());
        let moves: String = moves.map(|Change { path, .. }| patch::rename(path, &format!("{path}.stock"))).collect();
        let creations: Vec<_> = changes.into_iter().map(|change| Change { before: None, ..change }).collect();
        *files.entry(format!("{stem}+001+unlink.patch")).or_default() += &(version_check(unit, package, dir)? + &moves);
        *files.entry(format!("{stem}+002+fix.patch")).or_default() += &patch::unified(&creations);
    }
    Ok(files)
}

/// A path to a copy of the package that a patch's name can spell, and that copy's real directory.
fn link_to(unit: &Unit, package: &Package) -> Result<(String, String)> {
    let name = &package.name;
    let links = [package.dir.into(), format!("node_modules/{name}"), format!("node_modules/.pnpm/node_modules/{name}")];
    let mut links = links.into_iter().skip(package.dir.contains("/.pnpm/").into());
    let found = links.find_map(|link| Some((dunce::canonicalize(unit.disk.root().join(&link)).ok()?, link)));
    let (real, link) = found.ok_or_else(|| Error::NotHoisted { package: name.clone() })?;
    Ok((link, unit.disk.name_of(&real)))
}

/// patch-package only warns of another version, and whole files must not replace that version's.
fn version_check(unit: &Unit, package: &Package, dir: &str) -> Result<String> {
    let manifest = unit.disk.read(&format!("{}/package.json", package.dir))?.unwrap_or_default();
    let (manifest, version) = (String::from_utf8(manifest)?, json!(package.version).to_string());
    let mut lines = (1..).zip(manifest.split_inclusive('\n'));
    let (number, line) = lines
        .find(|(_, line)| line.contains("\"version\"") && line.contains(&version))
        .with_context(|| format!("{} has no version", package.dir))?;
    Ok(patch::expectation(&format!("{dir}/package.json"), number, line))
}
