//! A built DSH: finding it, and every copy of a package that it can load.

use std::collections::{BTreeMap, BTreeSet, HashSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Error;
use super::layout::TELLTALE_PACKAGE;
use super::{ANCHOR_PACKAGE, Flavor, Layout, Naming, Package, UPSTREAM_PREFIX, Unit, home, launcher};
use crate::tree::{self, Disk};

const NODE_MODULES: &str = "node_modules";
/// Where a given folder may keep its `node_modules`: itself, an npm prefix, and desktop apps.
const APP_DIRS: [&str; 8] =
    ["", "lib", "app", "resources/app", "Resources/app", "Contents/Resources/app", "resources", "Contents/Resources"];

pub struct Install {
    /// The folder that holds the outermost `node_modules`.
    root: PathBuf,
    /// The scope folder from which DSH resolves its packages.
    scope: PathBuf,
    /// A package's folder name, less its own name: `dsh-`.
    stem: String,
    /// The script that starts DSH, if the install has the command line.
    pub script: Option<PathBuf>,
}

/// Each package's real directories, in the order that they were reached.
type Dirs = BTreeMap<String, Vec<PathBuf>>;

impl Install {
    /// `given` is an executable, a prefix or a folder; without it, the `dsh` on PATH.
    pub fn find(given: Option<&Path>) -> Result<Self> {
        let path = match given {
            Some(path) => path.to_path_buf(),
            None => which::which("dsh").map_err(|_| Error::NoInstall { place: "on PATH".into() })?,
        };
        let found = if path.is_dir() {
            Self::in_folder(&dunce::canonicalize(&path)?)?
        } else {
            Self::behind(launcher::script_behind(&path)?)
        };
        found.ok_or_else(|| Error::NoInstall { place: format!("at {}", path.display()) }.into())
    }

    fn in_folder(folder: &Path) -> Result<Option<Self>> {
        let holders = APP_DIRS.map(|dir| folder.join(dir));
        if let Some(archive) = holders.iter().map(|dir| dir.join("app.asar")).find(|archive| archive.is_file()) {
            return Err(launcher::packed_app(archive).into());
        }
        // The folder may also be `node_modules` itself, or a source checkout that has been built.
        for modules in holders.iter().map(|dir| dir.join(NODE_MODULES)).chain([folder.to_path_buf()]) {
            let scopes = || children(&modules).filter(|dir| file_name(dir).starts_with('@'));
            let upstream = modules.join(UPSTREAM_PREFIX.trim_end_matches('-'));
            let by_script = |package: PathBuf| Self::behind(dunce::canonicalize(package.join("lib/bin.js")).ok()?);
            let found = by_script(upstream).or_else(|| scopes().find_map(|scope| Self::at_scope(&scope, None)));
            if let Some(found) = found.or_else(|| scopes().flat_map(|scope| children(&scope)).find_map(by_script)) {
                return Ok(Some(found));
            }
        }
        Ok(["lib/bin.js", "apps/cli/lib/bin.js"]
            .iter()
            .map(|script| folder.join(script))
            .filter(|script| script.is_file())
            .find_map(Self::behind))
    }

    /// Node looks inside the script's own package first, then in each `node_modules` above it.
    fn behind(script: PathBuf) -> Option<Self> {
        let scopes = || {
            script
                .ancestors()
                .flat_map(|dir| children(&dir.join(NODE_MODULES)))
                .filter(|dir| file_name(dir).starts_with('@'))
        };
        scopes().find_map(|scope| Self::at_scope(&scope, Some(&script)))
    }

    fn at_scope(scope: &Path, script: Option<&Path>) -> Option<Self> {
        // With pnpm the command line sees only its direct dependencies, of which the base bundle is one.
        let names: Vec<_> = children(scope).map(|dir| file_name(&dir)).collect();
        let has_base = |name: &String| {
            Some(name.strip_suffix("base")?.to_string()).filter(|stem| names.contains(&format!("{stem}app-boot")))
        };
        let stem = names
            .iter()
            .find_map(|name| name.strip_suffix(TELLTALE_PACKAGE).map(String::from))
            .or_else(|| names.iter().find_map(has_base))?;
        // A global pnpm keeps `.pnpm` beside `node_modules`, not in it.
        let root =
            scope.ancestors().filter(|dir| [NODE_MODULES, ".pnpm"].contains(&&*file_name(dir))).last()?.parent()?;
        let own_script =
            Some(scope.join(stem.trim_end_matches('-')).join("lib/bin.js")).filter(|script| script.is_file());
        Some(Self {
            root: root.into(),
            scope: scope.into(),
            stem,
            script: script.map(Path::to_path_buf).or(own_script),
        })
    }

    /// The install itself, then each profile that has real copies of DSH's packages.
    pub fn units(&self, wanted: &BTreeSet<&str>) -> Result<Vec<Unit>> {
        let installed = self.own_copies(wanted)?;
        if let Some(outside) = installed.packages.values().flatten().find(|dir| !dir.starts_with(&self.root)) {
            return Err(tree::Error::LinkLeadsOut {
                path: format!("{} (now at {})", file_name(outside), outside.display()),
            }
            .into());
        }
        let mut units = vec![installed.unit(&self.root, String::new(), &installed)?];
        units.extend(self.profile_units(wanted, &installed)?);
        Ok(units)
    }

    /// The profiles alone, for an install whose own packages cannot be patched in place.
    pub fn profiles(&self, wanted: &BTreeSet<&str>) -> Result<Vec<Unit>> {
        self.profile_units(wanted, &self.own_copies(wanted)?)
    }

    fn profile_units(&self, wanted: &BTreeSet<&str>, installed: &Copies) -> Result<Vec<Unit>> {
        let profiles = home::dir()?.join("profiles");
        let mut units = vec![];
        let roots = children(&profiles).filter(|dir| file_name(dir) != NODE_MODULES).chain([profiles.clone()]);
        let roots: BTreeSet<_> = roots.filter_map(|dir| dunce::canonicalize(dir).ok()).collect();
        for root in roots.into_iter().filter(|root| *root != self.root) {
            // A link out of a profile leads to whichever install ran last, which is not ours to change.
            let modules = root.join(NODE_MODULES);
            let reached = self.reach(&self.scope_in(&root), |dir| dir.starts_with(&modules));
            let copies = Copies::sort(reached, &self.stem, wanted, installed.naming.clone());
            if !copies.is_empty() {
                units.push(copies.unit(&root, root.display().to_string(), installed)?);
            }
        }
        Ok(units)
    }

    /// What the scope folder does not lead to may have been hoisted to one further up.
    fn own_copies(&self, wanted: &BTreeSet<&str>) -> Result<Copies> {
        let mut reached = self.reach(&self.scope, |_| true);
        let above = self.scope.ancestors().take_while(|dir| dir.starts_with(&self.root));
        for scope in above.map(|dir| self.scope_in(dir)).filter(|scope| *scope != self.scope) {
            for (name, dir) in real_children(&scope) {
                reached.entry(name).or_insert(vec![dir]);
            }
        }
        let anchor = reached
            .get(&format!("{}{ANCHOR_PACKAGE}", self.stem))
            .ok_or_else(|| Error::NoInstall { place: format!("with a sandbox in {}", self.scope.display()) })?;
        let naming = Naming::read(&Disk::open(&anchor[0])?, "")?;
        Ok(Copies::sort(reached, &self.stem, wanted, naming))
    }

    /// Follows scope folders as Node would, so pnpm's orphans are never reached.
    fn reach(&self, start: &Path, may_enter: impl Fn(&Path) -> bool) -> Dirs {
        let (mut reached, mut seen) = (Dirs::new(), HashSet::new());
        let mut scopes = VecDeque::from([start.to_path_buf()]);
        while let Some(scope) = scopes.pop_front() {
            let Some(scope) = dunce::canonicalize(scope).ok().filter(|scope| seen.insert(scope.clone())) else {
                continue;
            };
            for (name, dir) in real_children(&scope).filter(|(_, dir)| may_enter(dir) && seen.insert(dir.clone())) {
                // npm nests a package's own dependencies in it, and pnpm links them beside it.
                let nested = Some(self.scope_in(&dir)).filter(|nested| nested.is_dir());
                let beside =
                    dir.parent().filter(|parent| *parent != scope && parent.file_name() == self.scope.file_name());
                scopes.extend(nested.into_iter().chain(beside.map(Path::to_path_buf)));
                reached.entry(name).or_default().push(dir);
            }
        }
        reached
    }

    fn scope_in(&self, dir: &Path) -> PathBuf {
        dir.join(NODE_MODULES).join(file_name(&self.scope))
    }
}

/// The copies that concern us in one install or profile.
struct Copies {
    naming: Naming,
    packages: Dirs,
    dependents: Dirs,
}

impl Copies {
    fn sort(reached: Dirs, stem: &str, wanted: &BTreeSet<&str>, naming: Naming) -> Self {
        let (mut packages, mut dependents) = (Dirs::new(), Dirs::new());
        let is_dependent = |dir: &PathBuf| {
            fs::read(dir.join("package.json")).is_ok_and(|manifest| naming.dependent_name(&manifest).is_some())
        };
        for (folder, mut dirs) in reached {
            if let Some(name) = folder.strip_prefix(stem).filter(|name| wanted.contains(name)) {
                packages.insert(name.into(), dirs);
                continue;
            }
            dirs.retain(is_dependent);
            if !dirs.is_empty() {
                dependents.insert(format!("{}{folder}", naming.scope()), dirs);
            }
        }
        Self { naming, packages, dependents }
    }

    fn is_empty(&self) -> bool {
        self.packages.is_empty() && self.dependents.is_empty()
    }

    /// Layout `n` edits the `n`th copy of each package, and reads the rest from the nearest other.
    fn unit(&self, root: &Path, prefix: String, installed: &Self) -> Result<Unit> {
        let disk = Disk::open(root)?;
        let package = |dir: &PathBuf, editable| Package { dir: disk.name_of(dir), editable };
        let nth = |dirs: &Dirs, n: usize| -> BTreeMap<_, _> {
            let copies = dirs.iter().filter_map(|(name, dirs)| Some((name.clone(), dirs.get(n)?)));
            copies.map(|(name, dir)| (name, package(dir, dir.starts_with(root)))).collect()
        };
        let layout = |n: usize| {
            let nearest = installed.packages.iter().chain(&self.packages);
            let mut packages = BTreeMap::new();
            packages.extend(nearest.map(|(name, dirs)| (name.clone(), package(&dirs[0], false))));
            packages.extend(nth(&self.packages, n));
            let (naming, dependents) = (self.naming.clone(), nth(&self.dependents, n));
            Layout { flavor: Flavor::Build, root: String::new(), naming, packages, dependents }
        };
        let copies = self.packages.values().chain(self.dependents.values()).map(Vec::len).max().unwrap_or(1);
        let layouts = (0..copies).map(layout).collect();
        Ok(Unit { disk, prefix, layouts })
    }
}

fn children(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let mut paths: Vec<_> = fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths.into_iter()
}

/// Each entry of a real directory by name, with its own real path.
fn real_children(dir: &Path) -> impl Iterator<Item = (String, PathBuf)> + use<> {
    let real = |entry: fs::DirEntry| {
        let path =
            if entry.file_type().ok()?.is_symlink() { dunce::canonicalize(entry.path()).ok()? } else { entry.path() };
        Some((entry.file_name().to_string_lossy().into_owned(), path))
    };
    fs::read_dir(dir).into_iter().flatten().flatten().filter_map(real).collect::<BTreeSet<_>>().into_iter()
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
