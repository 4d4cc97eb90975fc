//! What the loader asks of us, as JSON on stdin, and our answers.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::dsh::{ANCHOR_PACKAGE, Flavor, Layout, Naming, Package};
use crate::plan::probe::Prober;
use crate::plan::{Change, Plan, Planner, Pristine};
use crate::recipe::{Choice, Cookbook, Recipe};
use crate::tree::{Entry, Tree, join};

#[derive(Deserialize)]
#[serde(tag = "question", rename_all = "lowercase")]
enum Request {
    /// Which packages a plan reads.
    Interest,
    Plan {
        /// Without it, the default fixes.
        fixes: Option<Vec<String>>,
        packages: Handed,
    },
}

/// The packages that the loader has read. As a [`Tree`], each is in a folder of its npm name.
#[derive(Deserialize)]
struct Handed(Vec<HandedPackage>);

#[derive(Deserialize)]
struct HandedPackage {
    name: String,
    editable: bool,
    files: BTreeMap<String, String>,
}

pub fn answer(book: &Cookbook, request: &[u8]) -> Result<Value> {
    match serde_json::from_slice(request).context("cannot read the loader's request")? {
        Request::Interest => Ok(json!({ "packages": book.packages(), "anchor": ANCHOR_PACKAGE })),
        Request::Plan { fixes: None, packages } => plan(book, book.select(&Choice::default())?, &packages),
        Request::Plan { fixes: Some(only), packages } if only.is_empty() => plan(book, vec![], &packages),
        Request::Plan { fixes: Some(only), packages } => {
            plan(book, book.select(&Choice { only, ..Choice::default() })?, &packages)
        }
    }
}

/// Gives up fixes until the rest fit.
fn plan<'a>(book: &'a Cookbook, mut fixes: Vec<&'a Recipe>, handed: &Handed) -> Result<Value> {
    let (given, files) = (handed.layout(book)?, Pristine::new(handed));
    let prober = Prober { book, layout: &given, files: &files };
    let patched = patched_in_place(&prober)?;
    let mut layout = given.clone();
    layout.all_packages_mut().for_each(|package| package.editable &= !patched.contains(&package.dir));
    let planner = Planner::new(book, &layout, &files);
    let mut problem = None;
    loop {
        let plan = planner.plan(&fixes)?;
        let Some((lost, cause)) = first_lost(&plan, &prober, &patched)? else {
            let names: Vec<_> = fixes.iter().map(|fix| fix.name()).collect();
            return Ok(json!({ "fixes": names, "problem": problem, "files": handed.by_package(&plan.changes) }));
        };
        problem.get_or_insert(cause);
        fixes = Cookbook::without(&fixes, book.recipe(&lost).expect("a plan holds only the book's fixes"));
    }
}

/// The packages that already hold our edits, which are left as they are.
fn patched_in_place(prober: &Prober) -> Result<BTreeSet<String>> {
    let mut dirs = BTreeSet::new();
    for (name, package) in prober.layout.all_packages().filter(|(_, package)| package.editable) {
        dirs.extend(prober.patched_file(name)?.map(|_| package.dir.clone()));
    }
    Ok(dirs)
}

/// The first fix that would not be whole, and why. It may be the cause of later failures.
fn first_lost(plan: &Plan, prober: &Prober, patched: &BTreeSet<String>) -> Result<Option<(String, String)>> {
    for step in &plan.steps {
        let fix = step.fix.name();
        if let Some(failure) = step.failures.first() {
            return Ok(Some((fix.into(), format!("{fix} does not fit this release: cannot {}", failure.edit))));
        }
        for outcome in step.outcomes.iter().filter(|_| !patched.is_empty()) {
            let mut lacking = prober.read(outcome, &plan.changes)?.into_iter().filter(|reading| !reading.is_present);
            if let Some(dir) = lacking.find_map(|reading| patched.get(&reading.package_dir)) {
                return Ok(Some((fix.into(), format!("{dir} is patched in place without {fix}; revert that first"))));
            }
        }
    }
    Ok(None)
}

impl Handed {
    fn layout(&self, book: &Cookbook) -> Result<Layout> {
        // Other names end in the anchor's too, and are longer.
        let names = self.0.iter().map(|package| &package.name).filter(|name| name.ends_with(ANCHOR_PACKAGE));
        let anchor = names.min_by_key(|name| name.len()).context("this DSH has no sandbox package")?;
        let (naming, wanted) = (Naming::read(self, anchor)?, book.packages());
        let (mut packages, mut dependents) = (BTreeMap::new(), BTreeMap::new());
        for HandedPackage { name, editable, files } in &self.0 {
            let package = Package { dir: name.clone(), editable: *editable };
            let dependent = || naming.dependent_name(files.get("package.json")?.as_bytes());
            match name.strip_prefix(&naming.prefix).filter(|short| wanted.contains(short)) {
                Some(short) => drop(packages.insert(short.into(), package)),
                None => dependents.extend(dependent().map(|_| (name.clone(), package))),
            }
        }
        Ok(Layout { flavor: Flavor::Build, root: String::new(), naming, packages, dependents })
    }

    /// The package that holds `path`, and the path within it.
    fn split<'p>(&self, path: &'p str) -> Option<(&HandedPackage, &'p str)> {
        self.0.iter().find_map(|package| Some((package, path.strip_prefix(&package.name)?.strip_prefix('/')?)))
    }

    fn by_package<'a>(&'a self, changes: &'a [Change]) -> BTreeMap<&'a str, BTreeMap<&'a str, &'a str>> {
        let mut files = BTreeMap::<_, BTreeMap<_, _>>::new();
        for change in changes {
            let (package, path) = self.split(&change.path).expect("a build is changed only within its packages");
            files.entry(package.name.as_str()).or_default().insert(path, change.after.as_str());
        }
        files
    }
}

impl Tree for Handed {
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.split(path).and_then(|(package, path)| package.files.get(path)).map(|text| text.clone().into()))
    }

    fn list(&self, dir: &str) -> Result<Vec<Entry>> {
        let dir = join(dir, "");
        let Some((package, prefix)) = self.split(&dir) else { return Ok(vec![]) };
        let entries = package.files.keys().filter_map(|path| path.strip_prefix(prefix)).map(Entry::first_of);
        Ok(Vec::from_iter(BTreeSet::from_iter(entries)))
    }
}
