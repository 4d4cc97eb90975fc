//! Putting the built-in recipes and the user's own into one cookbook.

use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;
use toml::Spanned;

use super::folder::Folder;
use super::manifest::{Companions, Manifest, Series};
use super::reader::Reader;
use super::{Companion, Cookbook, Error, Recipe};
use crate::syntax::Site;

const SERIES: &str = "series.toml";
const MANIFEST: &str = "fix.toml";
const COMPANIONS: &str = "companions.toml";

/// One directory of recipes, parsed but not yet read: that takes every site and every name.
struct Shelf {
    top: Folder,
    series: Series,
    recipes: Vec<(Folder, Manifest)>,
}

impl Cookbook {
    /// The built-in recipes, followed by the user's own.
    pub fn load(user_dirs: &[impl AsRef<Path>]) -> Result<Self> {
        let (top, folders) = Folder::built_in();
        let sites = folders.iter().flat_map(Folder::sites).map(|file| (file.name.clone(), Site::proven(file).into()));
        let mut book = Self { sites: sites.collect(), ..Self::default() };
        let mut shelves = vec![book.shelve(top, folders)?];
        for dir in user_dirs {
            let (top, folders) = Folder::on_disk(dir.as_ref())?;
            book.add_sites(&folders)?;
            shelves.push(book.shelve(top, folders)?);
            if shelves.last().is_some_and(|shelf| shelf.recipes.is_empty()) {
                return Err(Error::NoRecipes { dir: dir.as_ref().display().to_string() }.into());
            }
        }
        shelves.into_iter().try_for_each(|shelf| book.read(shelf))?;
        let is_used =
            |recipe: &Recipe| book.fixes().flat_map(|fix| book.parts_of(fix)).any(|part| part.name == recipe.name);
        if let Some(unused) = book.recipes.iter().find(|recipe| !recipe.is_built_in && !is_used(recipe)) {
            return Err(unused.folder.error(MANIFEST, 0, "a fix needs a commit `message`").into());
        }
        book.read_companions(|recipe| !recipe.is_built_in)?;
        Ok(book)
    }

    pub(super) fn read_companions(&self, is_wanted: impl Fn(&Recipe) -> bool + Sync) -> Result<Vec<Companion>, Error> {
        let read = |recipe: &&Recipe| {
            let (written, reader) = (recipe.folder.parse(COMPANIONS)?, self.reader(&recipe.folder, COMPANIONS));
            let Companions { companion } = written.unwrap_or_default();
            Ok(companion.into_par_iter().map(|companion| reader.companion(companion)).collect::<Vec<_>>())
        };
        let wanted: Vec<_> = self.recipes.iter().filter(|recipe| is_wanted(recipe)).collect();
        wanted.iter().map(read).collect::<Result<Vec<_>, Error>>()?.into_iter().flatten().collect()
    }

    fn add_sites(&mut self, folders: &[Folder]) -> Result<()> {
        for file in folders.iter().flat_map(Folder::sites) {
            let problem = format!("there is already a site named `{}`", file.name);
            let (taken, site) = (Error::Faulty { file: file.path.clone(), line: 1, problem }, Site::exact(file));
            site.check()?;
            self.sites.insert(site.name().into(), site.into()).map_or(Ok(()), |_| Err(taken))?;
        }
        Ok(())
    }

    fn shelve(&mut self, top: Folder, folders: Vec<Folder>) -> Result<Shelf, Error> {
        let (series, mut recipes): (Series, _) = (top.parse(SERIES)?.unwrap_or_default(), vec![]);
        let manifests: Vec<_> = folders.par_iter().map(|folder| folder.parse::<Manifest>(MANIFEST)).collect();
        for (folder, manifest) in folders.into_iter().zip(manifests) {
            let Some(manifest) = manifest? else { continue };
            if let Some(name) =
                manifest.fact.keys().chain([&folder.name]).find(|name| !self.names.insert(name.to_string()))
            {
                return Err(folder.error(MANIFEST, 0, format!("there is already a recipe or a fact named `{name}`")));
            }
            recipes.push((folder, manifest));
        }
        recipes
            .sort_by_key(|(folder, _)| series.order.iter().position(|name| *name == folder.name).unwrap_or(usize::MAX));
        Ok(Shelf { top, series, recipes })
    }

    fn read(&mut self, Shelf { top, series, recipes }: Shelf) -> Result<(), Error> {
        self.optional_packages.extend(series.optional_packages);
        self.cites_lines.extend(series.cites_lines);
        for (package, test) in series.lookalike {
            self.lookalikes.insert(package, self.reader(&top, SERIES).at(test, Reader::condition)?);
        }
        for (folder, mut manifest) in recipes {
            for (name, test) in std::mem::take(&mut manifest.fact) {
                self.facts.insert(name, self.reader(&folder, MANIFEST).at(test, Reader::condition)?);
            }
            self.recipes.push(self.read_recipe(folder, manifest)?);
        }
        Ok(())
    }

    fn read_recipe(&self, folder: Folder, manifest: Manifest) -> Result<Recipe, Error> {
        let reader = self.reader(&folder, MANIFEST);
        let earlier = |names: Vec<Spanned<String>>, is_fix: bool| {
            reader.each(names, |_, name| match self.recipe(&name) {
                Some(recipe) if recipe.message.is_some() == is_fix => Ok(name),
                _ => Err(format!(
                    "`{name}` is not {} that comes earlier in the series",
                    if is_fix { "a fix" } else { "groundwork" }
                )),
            })
        };
        let recipe = Recipe {
            name: folder.name.clone(),
            summary: manifest.summary,
            message: manifest.message,
            is_default: manifest.default.unwrap_or(true),
            is_built_in: folder.is_built_in,
            needs: earlier(manifest.needs, true)?,
            uses: earlier(manifest.uses, false)?,
            completes: earlier(manifest.completes, true)?,
            edits: reader.each(manifest.edit, Reader::code_edit)?,
            leftovers: reader.each(manifest.leftover, Reader::leftover)?,
            folder,
        };
        if recipe.edits.iter().all(|edit| edit.probe.is_none()) {
            let problem = "no edit has a `probe`, so `status` could not tell whether the fix is applied";
            return Err(recipe.folder.error(MANIFEST, 0, problem));
        }
        Ok(recipe)
    }

    fn reader<'a>(&'a self, folder: &'a Folder, file: &'a str) -> Reader<'a> {
        Reader { folder, file, sites: &self.sites, names: &self.names }
    }
}
