//! An install's changes as patch files for a package manager.

use std::collections::BTreeMap;

use anyhow::Result;

use super::patch;
use crate::dsh::{Manifest, Unit};
use crate::plan::Change;
use crate::tree::is_within;

/// The lines for the user's own `pnpm-workspace.yaml`.
pub const PNPM_SETTINGS: &str = "patched-dependencies.yaml";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Pnpm,
    PatchPackage,
}

/// One file per changed package. `folder` is how the project will refer to their directory.
pub fn files(unit: &Unit, changes: &[Change], format: Format, folder: &str) -> Result<BTreeMap<String, String>> {
    let (mut files, mut settings) = (BTreeMap::new(), BTreeMap::new());
    for dir in unit.package_dirs() {
        let Manifest { name, version, .. } = unit.manifest(dir)?;
        let (file, base) = match format {
            Format::Pnpm => (format!("{name}@{version}.patch").replace('/', "__"), String::new()),
            Format::PatchPackage => {
                // It names a nested package by its parents too. pnpm's store has no such nesting.
                let chain: Vec<_> = if dir.contains("/.pnpm/") {
                    vec![name.as_str()]
                } else {
                    dir.trim_start_matches("node_modules/").split("/node_modules/").collect()
                };
                (
                    format!("{}+{version}.patch", chain.join("++")).replace('/', "+"),
                    format!("node_modules/{}/", chain.join("/node_modules/")),
                )
            }
        };
        let own = changes.iter().filter(|change| is_within(&change.path, dir));
        let rebased: Vec<_> = own
            .map(|change| Change { path: format!("{base}{}", &change.path[dir.len() + 1..]), ..change.clone() })
            .collect();
        if !rebased.is_empty() {
            settings.insert(format!("{name}@{version}"), format!("{folder}/{file}"));
            files.insert(file, patch::unified(&rebased));
        }
    }
    if format == Format::Pnpm {
        // A JSON string is a YAML string.
        let lines = settings
            .iter()
            .map(|(package, file)| format!("  {}: {}\n", serde_json::json!(package), serde_json::json!(file)));
        files.insert(PNPM_SETTINGS.into(), format!("patchedDependencies:\n{}", lines.collect::<String>()));
    }
    Ok(files)
}
