//! Every copy of a package that an install can load, as the units that are patched.

use std::collections::{BTreeMap, BTreeSet, HashSet, VecDeque};
use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;

use super::folder::{self, NODE_MODULES, real_children};
use super::{ANCHOR_PACKAGE, Error, Flavor, Install, Layout, Naming, Package, Unit, home};
use crate::tree::{self, Disk};

/// Each package's real directories, in the order that they were reached.
type Dirs = BTreeMap<String, Vec<PathBuf>>;

impl Install {
    /// The install itself, then each profile that has real copies of DSH's packages.
    pub fn units(&self, wanted: &BTreeSet<&str>) -> Result<Vec<Unit>> {
        let installed = self.own_copies(wanted)?;
        if let Some(outside) = installed.packages.values().flatten().find(|dir| !dir.starts_with(&self.root)) {
            return Err(tree::Error::LinkLeadsOut {
                path: format!("{} (now at {})", folder::name(outside), outside.display()),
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
        let mut units = vec![];
        let roots: BTreeSet<_> = self.homes()?.iter().flat_map(|home| home::package_roots(home)).collect();
        for root in roots.into_iter().filter(|root| *root != self.root) {
            // A link out of a profile leads to whichever install ran last, which is not ours to change.
            let modules = root.join(NODE_MODULES);
            let reached = self.reach(&self.scope_in(&root), |dir| dir.starts_with(&modules) && !folder::is_proxy(dir));
            let copies = Scan::of(reached, installed.naming.clone()).copies(&self.stem, wanted);
            if !copies.is_empty() {
                units.push(copies.unit(&root, root.display().to_string(), installed)?);
            }
        }
        Ok(units)
    }

    /// Reads every package's manifest now. That needs no recipe, and any fault is met again by [`Self::units`].
    pub fn scan_ahead(&self) {
        let _ = self.scan().map(|scan| self.scanned.set(scan));
    }

    fn own_copies(&self, wanted: &BTreeSet<&str>) -> Result<Copies> {
        Ok(match self.scanned.get() {
            Some(scan) => scan.copies(&self.stem, wanted),
            None => self.scan()?.copies(&self.stem, wanted),
        })
    }

    /// What the scope folder does not lead to may have been hoisted to one further up.
    fn scan(&self) -> Result<Scan> {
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
        Ok(Scan::of(reached, naming))
    }

    /// Follows scope folders as Node would, so pnpm's orphans are never reached.
    fn reach(&self, start: &Path, may_enter: impl Fn(&Path) -> bool) -> Dirs {
        let (mut reached, mut seen) = (Dirs::new(), HashSet::new());
        let mut scopes = VecDeque::from([start.to_path_buf()]);
        while let Some(scope) = scopes.pop_front() {
            let Some(scope) = folder::real(&scope).filter(|scope| seen.insert(scope.clone())) else {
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
        dir.join(NODE_MODULES).join(folder::name(&self.scope))
    }
}

/// All the packages of one install or profile, by folder name.
pub(super) struct Scan {
    naming: Naming,
    reached: Dirs,
    /// Those that depend on the sandbox.
    dependents: Dirs,
}

impl Scan {
    fn of(reached: Dirs, naming: Naming) -> Self {
        let is_dependent = |dir: &&PathBuf| {
            folder::read(&dir.join("package.json")).is_some_and(|manifest| naming.dependent_name(&manifest).is_some())
        };
        let dependents = reached.par_iter().filter_map(|(folder, dirs)| {
            let dirs = Vec::from_iter(dirs.iter().filter(is_dependent).cloned());
            (!dirs.is_empty()).then(|| (folder.clone(), dirs))
        });
        Self { dependents: dependents.collect(), naming, reached }
    }

    fn copies(&self, stem: &str, wanted: &BTreeSet<&str>) -> Copies {
        let short_name = |folder: &str| wanted.get(folder.strip_prefix(stem)?).map(|name| name.to_string());
        let packages = self.reached.iter().filter_map(|(folder, dirs)| Some((short_name(folder)?, dirs.clone())));
        let others = self.dependents.iter().filter(|(folder, _)| short_name(folder).is_none());
        let dependents = others.map(|(folder, dirs)| (format!("{}{folder}", self.naming.scope()), dirs.clone()));
        Copies { naming: self.naming.clone(), packages: packages.collect(), dependents: dependents.collect() }
    }
}

/// The copies that concern us in one install or profile.
struct Copies {
    naming: Naming,
    packages: Dirs,
    dependents: Dirs,
}

impl Copies {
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
