//! A built DSH whose packages are files.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::Result;
use rayon::prelude::*;

use super::copies::Scan;
use super::folder::{self, NODE_MODULES};
use super::layout::TELLTALE_PACKAGE;
use super::{ANCHOR_PACKAGE, UPSTREAM_PREFIX, home};

/// Where a given folder may keep its `node_modules`: itself, an npm prefix, and desktop apps.
const APP_DIRS: [&str; 8] =
    ["", "lib", "app", "resources/app", "Resources/app", "Contents/Resources/app", "resources", "Contents/Resources"];
const SCRIPT: &str = "lib/bin.js";
/// The package that every command line of DSH depends on.
const BOOT_PACKAGE: &str = "app-boot";

pub struct Install {
    /// The folder that holds all of its packages.
    pub(super) root: PathBuf,
    /// The scope folder from which DSH resolves its packages.
    pub(super) scope: PathBuf,
    /// A package's folder name, less its own name: `dsh-`.
    pub(super) stem: String,
    /// The script that starts DSH, if the install has the command line.
    pub script: Option<PathBuf>,
    /// The homes that its launchers choose for it.
    chosen_homes: Vec<PathBuf>,
    pub(super) scanned: OnceLock<Scan>,
}

impl Install {
    /// `folder` may also be `node_modules` itself, DSH's own package, or a source checkout that has been built.
    pub(super) fn in_folder(folder: &Path) -> Vec<Self> {
        let holders = folder::matching(folder, &APP_DIRS);
        let mut all_modules = holders.iter().map(|dir| dir.join(NODE_MODULES)).chain([folder.into()]);
        let by_own_script = || Self::behind_each(folder::matching(folder, &[SCRIPT, "apps/cli/lib/bin.js"]));
        let in_modules = |modules: PathBuf| Some(Self::in_modules(&modules)).filter(|found| !found.is_empty());
        all_modules.find_map(in_modules).unwrap_or_else(by_own_script)
    }

    fn in_modules(modules: &Path) -> Vec<Self> {
        let mut commands: Vec<_> =
            folder::packages(modules).into_par_iter().filter(|dir| is_command_line(dir)).collect();
        // Of two that share their packages, upstream's own speaks for both.
        commands.sort_by_key(|dir| !dir.ends_with(UPSTREAM_PREFIX.trim_end_matches('-')));
        match Self::behind_each(commands.iter().map(|dir| dir.join(SCRIPT)).collect()) {
            none if none.is_empty() => {
                folder::scopes(modules).iter().filter_map(|scope| Self::at_scope(scope, None)).collect()
            }
            found => found,
        }
    }

    fn behind_each(scripts: Vec<PathBuf>) -> Vec<Self> {
        scripts.iter().filter_map(|script| Self::behind(&folder::real(script)?)).collect()
    }

    /// Node looks inside the script's own package first, then in each `node_modules` above it.
    pub(super) fn behind(script: &Path) -> Option<Self> {
        let mut scopes = script.ancestors().flat_map(|dir| folder::scopes(&dir.join(NODE_MODULES)));
        scopes.find_map(|scope| Self::at_scope(&scope, Some(script)))
    }

    fn at_scope(scope: &Path, script: Option<&Path>) -> Option<Self> {
        // With pnpm the command line sees only its direct dependencies, of which the base bundle is one.
        let names: Vec<_> = folder::children(scope).map(|dir| folder::name(&dir)).collect();
        let has_base = |name: &String| {
            Some(name.strip_suffix("base")?.to_string()).filter(|stem| names.contains(&format!("{stem}{BOOT_PACKAGE}")))
        };
        let stem = names
            .iter()
            .find_map(|name| name.strip_suffix(TELLTALE_PACKAGE).map(String::from))
            .or_else(|| names.iter().find_map(has_base))
            .filter(|stem| !folder::is_proxy(&scope.join(format!("{stem}{ANCHOR_PACKAGE}"))))?;
        let scope = folder::real(scope)?;
        // The command line lies among its packages, or holds them.
        let packages = [scope.join(stem.trim_end_matches('-')), scope.ancestors().nth(2)?.into()];
        let own_script = packages.iter().map(|dir| dir.join(SCRIPT)).find(|script| script.is_file());
        let script = script
            .filter(|script| script.ends_with(SCRIPT))
            .map(Path::to_path_buf)
            .or(own_script)
            .or(script.map(Path::to_path_buf));
        Some(Self {
            root: root_of(&scope)?.into(),
            scope,
            stem,
            script,
            chosen_homes: vec![],
            scanned: OnceLock::new(),
        })
    }

    pub(super) fn with_homes(self, chosen_homes: Vec<PathBuf>) -> Self {
        Self { chosen_homes, ..self }
    }

    /// Every home that this DSH may be started with.
    pub fn homes(&self) -> Result<Vec<PathBuf>> {
        let mut homes = [home::all()?, self.chosen_homes.clone()].concat();
        homes.sort();
        homes.dedup();
        Ok(homes)
    }

    /// A path that leads to this install and to no other.
    pub fn path(&self) -> &Path {
        self.script.as_deref().or(self.scope.parent()).unwrap_or(&self.root)
    }

    pub fn version(&self) -> Option<String> {
        let command_line = self.script.as_ref().and_then(|script| folder::manifest(script.ancestors().nth(2)?));
        let manifest = command_line.or_else(|| folder::manifest(&self.scope.join(self.stem.clone() + ANCHOR_PACKAGE)));
        manifest.map(|manifest| manifest.version).filter(|version| !version.is_empty())
    }
}

/// Under its own name, an alias or a fork's.
fn is_command_line(package: &Path) -> bool {
    let boots_dsh =
        || folder::text(&package.join("package.json")).is_some_and(|manifest| manifest.contains(BOOT_PACKAGE));
    package.join(SCRIPT).is_file() && (folder::name(package).contains("dsh") || boots_dsh())
}

/// The folder above the outermost `node_modules`, unless pnpm keeps the packages apart.
fn root_of(scope: &Path) -> Option<&Path> {
    // Up to version 10, a global pnpm keeps `.pnpm` beside `node_modules`.
    let holder =
        scope.ancestors().filter(|dir| dir.ends_with(NODE_MODULES) || dir.ends_with(".pnpm")).last()?.parent()?;
    // From version 11, each package is at `links/SCOPE/NAME/VERSION/HASH/node_modules` in its store.
    let is_store = |links: &&Path| links.ends_with("links") && links.with_file_name("files").is_dir();
    Some(holder.ancestors().nth(4).filter(is_store).unwrap_or(holder))
}
