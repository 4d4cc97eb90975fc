//! Which fixes are wanted.

use super::{Cookbook, Error, Recipe};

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

impl Cookbook {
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

    pub fn is_default_series(&self, fixes: &[&Recipe]) -> bool {
        self.default_series().eq(fixes.iter().map(|fix| fix.name()))
    }

    /// `fixes` less `lost`, what needs it, and what would do harm without it.
    pub fn without<'a>(fixes: &[&'a Recipe], lost: &Recipe) -> Vec<&'a Recipe> {
        let rest: Vec<_> = fixes.iter().copied().filter(|fix| fix.name != lost.name).collect();
        let goes_too = |fix: &&&Recipe| fix.needs.contains(&lost.name) || lost.completes.contains(&fix.name);
        rest.iter().filter(goes_too).fold(rest.clone(), |kept, next| Self::without(&kept, next))
    }

    fn default_series(&self) -> impl Iterator<Item = &str> {
        self.fixes().filter(|fix| fix.is_built_in && fix.is_default()).map(Recipe::name)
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
