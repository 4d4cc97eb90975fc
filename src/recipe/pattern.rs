use super::manifest::{Condition, Edit};
use crate::syntax::{GAP, Pattern, Sites};
use regex::Regex;
impl<'a> Pattern<'a> {
    pub fn of(edit: &'a Edit, sites: &'a Sites) -> Result<Self, String> {
        match (&edit.site, &edit.text, &edit.regex) {
            (Some(name), ..) => Self::site(name, sites),
            (_, Some(text), _) if text.split(GAP).any(str::is_empty) => {
                Err(format!("`text` cannot be empty, or start or end with {GAP}"))
            }
            (_, Some(text), _) => Ok(Self::Text(text)),
            (.., Some(regex)) => Regex::new(regex).map(Self::Regex).map_err(|error| error.to_string()),
            _ => Ok(Self::File),
        }
    }

    pub fn of_condition(condition: &'a Condition, sites: &'a Sites) -> Result<Self, String> {
        match &condition.mentions {
            Some(word) => Ok(Self::Word(word)),
            None => Self::site(condition.site.as_deref().unwrap_or_default(), sites),
        }
    }

    fn site(name: &str, sites: &'a Sites) -> Result<Self, String> {
        sites.get(name).map(Self::Site).ok_or_else(|| format!("there is no query named {name}.scm"))
    }
}
