//! Looking around the user's disk, where a folder that is missing or closed to us is simply empty.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::Manifest;
use crate::tree::{self, SIZE_LIMIT};

pub const NODE_MODULES: &str = "node_modules";

pub fn children(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let mut paths: Vec<_> = fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    // As paths they would be compared a component at a time.
    paths.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    paths.into_iter()
}

/// Each entry of a real directory by name, with its own real path.
pub fn real_children(dir: &Path) -> impl Iterator<Item = (String, PathBuf)> + use<> {
    let real = |entry: fs::DirEntry| {
        let path = if entry.file_type().ok()?.is_symlink() { real(&entry.path())? } else { entry.path() };
        Some((entry.file_name().to_string_lossy().into_owned(), path))
    };
    fs::read_dir(dir).into_iter().flatten().flatten().filter_map(real).collect::<BTreeSet<_>>().into_iter()
}

/// What exists under `dir` by any of `patterns`. A segment that ends in `*` stands for each name that starts so.
pub fn matching(dir: &Path, patterns: &[&str]) -> Vec<PathBuf> {
    let step = |dirs: Vec<PathBuf>, segment: &str| match segment.strip_suffix('*') {
        Some(start) => dirs.iter().flat_map(|dir| children(dir)).filter(|path| name(path).starts_with(start)).collect(),
        None => dirs.iter().map(|dir| dir.join(segment)).filter(|path| path.exists()).collect(),
    };
    patterns.iter().flat_map(|pattern| pattern.split_terminator('/').fold(vec![dir.to_path_buf()], step)).collect()
}

pub fn scopes(modules: &Path) -> Vec<PathBuf> {
    matching(modules, &["@*"])
}

/// Every package in a `node_modules`, scoped or not.
pub fn packages(modules: &Path) -> Vec<PathBuf> {
    let unscoped = children(modules).filter(|dir| !name(dir).starts_with(['.', '@']));
    matching(modules, &["@*/*"]).into_iter().chain(unscoped).collect()
}

pub fn real(path: &Path) -> Option<PathBuf> {
    tree::real_path(path).ok()
}

pub fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Nothing for a pipe, a device or a file over the size limit.
pub fn read(path: &Path) -> Option<Vec<u8>> {
    fs::metadata(path).ok().filter(|file| file.is_file() && file.len() <= SIZE_LIMIT)?;
    fs::read(path).ok()
}

pub fn text(path: &Path) -> Option<String> {
    Some(String::from_utf8_lossy(&read(path)?).trim_start_matches('\u{feff}').into())
}

/// A packed DSH cannot be linked to, so it writes packages into the home that only export its own again.
pub fn is_proxy(package: &Path) -> bool {
    manifest(package).is_some_and(|manifest| manifest.dsh.get("moduleFallback").is_some())
}

pub fn manifest(package: &Path) -> Option<Manifest> {
    Manifest::parse(&read(&package.join("package.json"))?).ok()
}
