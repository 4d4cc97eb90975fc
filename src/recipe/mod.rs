//! What to change: fixes, their edits and the sites those name.

mod folder;
mod lint;
pub mod manifest;
mod pattern;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::OnceLock;

use anyhow::Result;

use crate::syntax::{Site, Sites};
use folder::Folder;
use manifest::{Companion, Companions, Edit, Manifest, Series};

const MANIFEST: &str = "fix.toml";
const COMPANIONS: &str = "companions.toml";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{file}:{line}: {problem}")]
    Faulty { file: String, line: usize, problem: String },
    #[error("{dir} holds no <name>/{MANIFEST}")]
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
    folder: Folder,
    manifest: Manifest,
    /// Parsed on first use, because an install has no use for them.
    companions: OnceLock<Companions>,
}

impl Recipe {
    pub fn name(&self) -> &str {
        &self.folder.name
    }

    pub fn summary(&self) -> &str {
        &self.manifest.summary
    }

    pub fn message(&self) -> &str {
        self.manifest.message.as_deref().unwrap_or_default()
    }

    pub fn is_default(&self) -> bool {
        self.manifest.default.unwrap_or(true)
    }

    pub fn needs(&self) -> impl Iterator<Item = &str> {
        self.manifest.needs.iter().map(|name| name.get_ref().as_str())
    }

    pub fn edits(&self) -> impl Iterator<Item = &Edit> {
        self.manifest.edit.iter().map(toml::Spanned::get_ref)
    }

    pub fn companions(&self) -> &[Companion] {
        &self
            .companions
            .get_or_init(|| self.parse_companions().expect("linted on load, or by the tests if built in"))
            .companion
    }

    /// A file beside the manifest.
    pub fn file(&self, name: &str) -> Option<&str> {
        self.folder.get(name)
    }

    fn is_fix(&self) -> bool {
        self.manifest.message.is_some()
    }

    fn parse_companions(&self) -> Result<Companions, Error> {
        Ok(self.folder.parse(COMPANIONS)?.unwrap_or_default())
    }
}

#[derive(Default, clap::Args)]
#[command(next_help_heading = "Fixes (see `list`)")]
pub struct Choice {
    /// Exactly these fixes
    #[arg(long, value_delimiter = ',', value_name = "FIX,…", conflicts_with_all = ["with", "without"])]
    pub only: Vec<String>,
    /// The default fixes and these
    #[arg(long, value_delimiter = ',', value_name = "FIX,…")]
    pub with: Vec<String>,
    /// The default fixes less these
    #[arg(long, value_delimiter = ',', value_name = "FIX,…")]
    pub without: Vec<String>,
}

/// Every recipe in commit order, and every site.
#[derive(Default)]
pub struct Cookbook {
    recipes: Vec<Recipe>,
    /// How many of `recipes` are ours.
    built_in: usize,
    sites: Sites,
    pub series: Series,
}

impl Cookbook {
    /// The built-in recipes, followed by the user's own.
    pub fn load(user_dirs: &[impl AsRef<Path>]) -> Result<Self> {
        let mut book = Self::default();
        book.add(Folder::built_in())?;
        book.built_in = book.recipes.len();
        let built_in_sites: BTreeSet<_> = book.sites.iter().map(|site| site.name.clone()).collect();
        for dir in user_dirs {
            let known = book.recipes.len();
            book.add(Folder::on_disk(dir.as_ref())?)?;
            if book.recipes.len() == known {
                return Err(Error::NoRecipes { dir: dir.as_ref().display().to_string() }.into());
            }
        }
        // The tests lint what is built in.
        Sites::check(book.sites.iter().filter(|site| !built_in_sites.contains(&site.name)))?;
        book.lint(book.built_in)?;
        Ok(book)
    }

    fn add(&mut self, (top, folders): (Folder, Vec<Folder>)) -> Result<(), Error> {
        let series: Series = top.parse("series.toml")?.unwrap_or_default();
        let first_new = self.recipes.len();
        for folder in folders {
            self.add_sites(&folder)?;
            let Some(manifest) = folder.parse(MANIFEST)? else { continue };
            if self.recipe(&folder.name).is_some() {
                return Err(folder.error(MANIFEST, 0, format!("there is already a recipe named `{}`", folder.name)));
            }
            self.recipes.push(Recipe { folder, manifest, companions: OnceLock::new() });
        }
        self.recipes[first_new..]
            .sort_by_key(|recipe| series.order.iter().position(|name| name == recipe.name()).unwrap_or(usize::MAX));
        self.series.optional_packages.extend(series.optional_packages);
        self.series.cites_lines.extend(series.cites_lines);
        Ok(())
    }

    fn add_sites(&mut self, folder: &Folder) -> Result<(), Error> {
        for file in folder.names() {
            let (Some(name), Some(source)) = (file.strip_suffix(".scm"), folder.get(file)) else { continue };
            if !self.sites.add(Site::new(name, folder.path(file), source)) {
                return Err(folder.error(file, 0, format!("there is already a site named `{name}`")));
            }
        }
        Ok(())
    }

    /// Checks the recipes from the `first` on, and reports the first fault with its line.
    pub fn lint(&self, first: usize) -> Result<(), Error> {
        (first..self.recipes.len())
            .try_for_each(|index| lint::recipe(self, &self.recipes[index], &self.recipes[..index]))
    }

    pub fn sites(&self) -> &Sites {
        &self.sites
    }

    pub fn recipe(&self, name: &str) -> Option<&Recipe> {
        self.recipes.iter().find(|recipe| recipe.name() == name)
    }

    pub fn recipes(&self) -> &[Recipe] {
        &self.recipes
    }

    pub fn fixes(&self) -> impl Iterator<Item = &Recipe> {
        self.recipes.iter().filter(|recipe| recipe.is_fix())
    }

    /// The groundwork that `fix` uses, then `fix` itself.
    pub fn parts_of<'a>(&'a self, fix: &'a Recipe) -> impl Iterator<Item = &'a Recipe> {
        fix.manifest.uses.iter().filter_map(|name| self.recipe(name.get_ref())).chain([fix])
    }

    /// Every package that a code edit changes or relies on.
    pub fn packages(&self) -> BTreeSet<&str> {
        let edits = self.recipes.iter().flat_map(Recipe::edits);
        edits
            .flat_map(|edit| {
                edit.package.iter().chain(edit.conditions().filter_map(|condition| condition.package.as_deref()))
            })
            .collect()
    }

    /// The files that code edits create, each relative to its package.
    pub fn modules(&self) -> BTreeSet<&str> {
        self.recipes.iter().flat_map(Recipe::edits).filter_map(|edit| edit.create.as_deref()).collect()
    }

    /// The file of our own that `edit` creates or changes, relative to its package.
    pub fn module_of<'e>(&self, edit: &'e Edit) -> Option<&'e str> {
        edit.create.as_deref().or_else(|| edit.files.iter().find(|file| self.modules().contains(file)))
    }

    /// The chosen fixes, in commit order.
    pub fn select(&self, choice: &Choice) -> Result<Vec<&Recipe>, Error> {
        let known = || self.fixes().map(|fix| fix.name().to_string());
        if let Some(name) = [&choice.only, &choice.with, &choice.without]
            .into_iter()
            .flatten()
            .find(|name| !known().any(|known| known == **name))
        {
            return Err(Error::UnknownFix { name: name.clone(), known: known().collect() });
        }
        let chosen: Vec<_> = self.fixes().filter(|fix| choice.includes(fix)).collect();
        if chosen.is_empty() {
            return Err(Error::NothingSelected);
        }
        for fix in &chosen {
            if let Some(needs) = fix.needs().find(|needs| !chosen.iter().any(|other| other.name() == *needs)) {
                return Err(Error::MissingPrerequisite { fix: fix.name().into(), needs: needs.into() });
            }
        }
        Ok(chosen)
    }

    /// Whether `fixes` are the first few of the default series, for which the companions are written.
    pub fn is_default_prefix(&self, fixes: &[&Recipe]) -> bool {
        self.default_series().take(fixes.len()).eq(fixes.iter().map(|fix| fix.name()))
    }

    pub fn is_default_series(&self, fixes: &[&Recipe]) -> bool {
        self.default_series().eq(fixes.iter().map(|fix| fix.name()))
    }

    fn default_series(&self) -> impl Iterator<Item = &str> {
        self.recipes[..self.built_in].iter().filter(|recipe| recipe.is_fix() && recipe.is_default()).map(Recipe::name)
    }
}

impl Choice {
    pub fn is_empty(&self) -> bool {
        self.only.is_empty() && self.with.is_empty() && self.without.is_empty()
    }

    fn includes(&self, fix: &Recipe) -> bool {
        let names = |list: &[String]| list.iter().any(|name| name == fix.name());
        if self.only.is_empty() {
            (fix.is_default() || names(&self.with)) && !names(&self.without)
        } else {
            names(&self.only)
        }
    }
}
