//! What to change: fixes, their edits and the sites those name.

mod choice;
mod edit;
mod folder;
mod load;
mod manifest;
mod reader;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use crate::syntax::{Site, Sites};
pub use choice::Choice;
pub use edit::{Action, Companion, Condition, Contents, Count, Edit, Guard, Leftover, Search, Step};
use folder::Folder;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{file}:{line}: {problem}")]
    Faulty { file: String, line: usize, problem: String },
    #[error("{dir} holds no <name>/fix.toml")]
    NoRecipes { dir: String },
    #[error("there is no fix named `{name}`")]
    UnknownFix { name: String, known: Vec<String> },
    #[error("`{fix}` needs `{needs}`, which is not selected")]
    MissingPrerequisite { fix: String, needs: String },
    #[error("no fix is selected")]
    NothingSelected,
}

/// One folder of edits: a fix, or groundwork that fixes share.
pub struct Recipe {
    name: String,
    summary: String,
    /// Groundwork has none.
    message: Option<String>,
    is_default: bool,
    pub is_built_in: bool,
    needs: Vec<String>,
    uses: Vec<String>,
    /// The fixes that make things worse if this one is wanted and cannot be had.
    completes: Vec<String>,
    pub edits: Vec<Edit>,
    pub leftovers: Vec<Leftover>,
    folder: Folder,
}

impl Recipe {
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn summary(&self) -> &str {
        &self.summary
    }

    pub fn message(&self) -> &str {
        self.message.as_deref().unwrap_or_default()
    }

    pub fn is_default(&self) -> bool {
        self.is_default
    }

    pub fn needs(&self) -> impl Iterator<Item = &str> {
        self.needs.iter().map(String::as_str)
    }
}

/// A file that a code edit creates.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Module<'a> {
    pub package: &'a str,
    /// Within the package.
    pub path: &'a str,
}

/// Every recipe in commit order, and every site.
#[derive(Default)]
pub struct Cookbook {
    recipes: Vec<Recipe>,
    sites: Sites,
    /// Those of the recipes and of the facts.
    names: BTreeSet<String>,
    /// Read on first use, because an install has no use for them.
    companions: OnceLock<Vec<Companion>>,
    /// What sections may test of a target.
    pub facts: BTreeMap<String, Condition>,
    /// By package: how to tell another that needs the same edits.
    pub lookalikes: BTreeMap<String, Condition>,
    pub optional_packages: Vec<String>,
    pub cites_lines: Vec<String>,
}

impl Cookbook {
    pub fn sites(&self) -> impl Iterator<Item = &Site> {
        self.sites.values().map(AsRef::as_ref)
    }

    pub fn recipe(&self, name: &str) -> Option<&Recipe> {
        self.recipes.iter().find(|recipe| recipe.name == name)
    }

    pub fn recipes(&self) -> &[Recipe] {
        &self.recipes
    }

    pub fn fixes(&self) -> impl Iterator<Item = &Recipe> {
        self.recipes.iter().filter(|recipe| recipe.message.is_some())
    }

    /// The groundwork that `fix` uses, then `fix` itself.
    pub fn parts_of<'a>(&'a self, fix: &'a Recipe) -> impl Iterator<Item = &'a Recipe> {
        fix.uses.iter().filter_map(|name| self.recipe(name)).chain([fix])
    }

    pub fn companions(&self) -> &[Companion] {
        let read = || self.read_companions(|_| true).expect("checked on load, or by the tests if built in");
        self.companions.get_or_init(read)
    }

    /// Every package that a code edit changes or relies on.
    pub fn packages(&self) -> BTreeSet<&str> {
        let conditions = self.edits().flat_map(Edit::conditions).chain(self.facts.values());
        let relied_on = conditions.filter_map(|condition| condition.package.as_ref());
        self.edits().flat_map(|edit| &edit.packages).chain(relied_on).map(String::as_str).collect()
    }

    /// In the order of the recipes.
    pub fn modules(&self) -> impl Iterator<Item = Module<'_>> {
        let created = self.edits().filter_map(|edit| Some((edit, edit.created()?)));
        created.flat_map(|(edit, path)| edit.packages.iter().map(move |package| Module { package, path }))
    }

    /// The file of our own that `edit` creates or changes in `package`.
    pub fn module_of(&self, edit: &Edit, package: &str) -> Option<Module<'_>> {
        let files = edit.search().into_iter().flat_map(|search| &search.files).map(String::as_str);
        let mut paths = edit.created().into_iter().chain(files);
        paths.find_map(|path| self.modules().find(|module| *module == Module { package, path }))
    }

    /// The code edits of every recipe.
    pub fn edits(&self) -> impl Iterator<Item = &Edit> {
        self.recipes.iter().flat_map(|recipe| &recipe.edits)
    }
}
