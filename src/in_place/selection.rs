//! Which fixes a command is about: those that its flags name, or those last applied to its target.

use std::fmt::{self, Display};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::Error;
use crate::recipe::{Choice, Cookbook, Recipe};

/// The flags and not the fixes that they came to, so that a later release's new default is picked up.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    pub only: Vec<String>,
    pub with: Vec<String>,
    pub without: Vec<String>,
    pub patches: Vec<PathBuf>,
}

/// What the command line says.
pub struct Request {
    pub book: Arc<Cookbook>,
    given: Selection,
    pub(super) ignores_memory: bool,
}

/// A valid selection, with its recipes loaded.
#[derive(Clone, Serialize)]
pub struct Chosen {
    #[serde(skip)]
    pub book: Arc<Cookbook>,
    #[serde(flatten)]
    pub selection: Selection,
    /// Whether it owes anything to an earlier `apply`.
    pub remembered: bool,
}

impl Selection {
    /// As arguments.
    fn flags(&self) -> Vec<String> {
        let lists = [("--only", &self.only), ("--with", &self.with), ("--without", &self.without)];
        let lists =
            lists.into_iter().filter(|(_, names)| !names.is_empty()).map(|(flag, names)| (flag, names.join(",")));
        let dirs = self.patches.iter().map(|dir| ("--patches", dir.display().to_string()));
        lists.chain(dirs).flat_map(|(flag, value)| [flag.into(), value]).collect()
    }

    fn choice(&self) -> Choice {
        Choice { only: self.only.clone(), with: self.with.clone(), without: self.without.clone() }
    }
}

impl Display for Selection {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.flags().join(" "))
    }
}

impl Request {
    pub fn new(Choice { only, with, without }: &Choice, patches: &[PathBuf], defaults: bool) -> Result<Self> {
        let book = Arc::new(Cookbook::load(patches)?);
        let patches = patches.iter().map(dunce::canonicalize).collect::<Result<_, _>>()?;
        let given = Selection { only: only.clone(), with: with.clone(), without: without.clone(), patches };
        // An `--only` that names nothing else has no use for remembered recipes.
        let ignores_memory = defaults || !only.is_empty() && only.iter().all(|name| book.recipe(name).is_some());
        Ok(Self { book, given, ignores_memory })
    }

    /// The arguments that say the same again.
    pub fn flags(&self) -> Vec<String> {
        let defaults = (self.ignores_memory && self.given.only.is_empty()).then(|| "--defaults".into());
        self.given.flags().into_iter().chain(defaults).collect()
    }

    /// Takes from `last` whichever of the fixes and the recipe folders the command line leaves open.
    pub fn resolve(&self, last: Option<Selection>) -> Result<Chosen> {
        let Some(last) = last.filter(|_| !self.ignores_memory) else { return self.choose(self.given.clone()) };
        let repeats_fixes = self.given.choice().is_empty();
        let mut selection = if repeats_fixes { last.clone() } else { self.given.clone() };
        selection.patches = if self.given.patches.is_empty() { &last } else { &self.given }.patches.clone();
        if repeats_fixes && selection.patches != last.patches && !selection.only.is_empty() {
            selection.only.extend(self.newcomers(&last.only));
        }
        let chosen = self.choose(selection);
        // A mistake in today's flags is not the memory's.
        let is_mistake = !repeats_fixes && chosen.as_ref().is_err_and(|error| error.is::<crate::recipe::Error>());
        if is_mistake { chosen } else { chosen.context(Error::StaleChoice(last)) }
    }

    /// The default fixes of the given folders, unless `only` has already chosen among them.
    fn newcomers(&self, only: &[String]) -> Vec<String> {
        let is_open = only.iter().all(|name| self.book.recipe(name).is_some_and(|fix| fix.is_built_in));
        let own = self.book.fixes().filter(|fix| is_open && fix.is_default() && !fix.is_built_in);
        own.map(|fix| fix.name().into()).collect()
    }

    fn choose(&self, selection: Selection) -> Result<Chosen> {
        let is_loaded = selection.patches == self.given.patches;
        let book = if is_loaded { self.book.clone() } else { Arc::new(Cookbook::load(&selection.patches)?) };
        book.select(&selection.choice())?;
        Ok(Chosen { book, remembered: selection != self.given, selection })
    }
}

impl Chosen {
    pub fn fixes(&self) -> Vec<&Recipe> {
        self.book.select(&self.selection.choice()).expect("checked when it was chosen")
    }

    pub fn names(&self) -> Vec<String> {
        self.fixes().iter().map(|fix| fix.name().into()).collect()
    }
}
