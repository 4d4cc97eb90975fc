//! The copies of DSH's packages that a headless run in a scratch home may never load. These are read instead.

use std::collections::BTreeSet;

use super::table::{Check, not_applicable};

pub enum Copies {
    Read { own: Vec<Holding>, in_profiles: Vec<Holding> },
    PatchedOnLoad,
    Packed,
}

/// Which package folders have the edits of one fix.
pub struct Holding {
    pub fix: String,
    pub present_in: BTreeSet<String>,
    pub missing_from: BTreeSet<String>,
    /// It is outdated or damaged, or cannot be placed.
    pub is_broken: bool,
}

impl Copies {
    pub(super) fn all_have(&self, fixes: &[String]) -> Check {
        let (own, in_profiles) = match self {
            Self::Read { own, in_profiles } => (own, in_profiles),
            Self::PatchedOnLoad => return not_applicable("the loader patches every copy"),
            Self::Packed => return not_applicable("the packages of an executable cannot be read"),
        };
        // An install with none of our edits may have the fix in words of its own, which the other rows will show.
        let partly = own.iter().filter(|held| !held.present_in.is_empty() && !held.missing_from.is_empty());
        let shadows = in_profiles.iter().filter(|held| held.is_broken || !held.missing_from.is_empty());
        partly.chain(shadows).find(|held| fixes.contains(&held.fix)).map_or(Ok(()), |held| Err(held.describe().into()))
    }
}

impl Holding {
    fn describe(&self) -> String {
        let places = if self.missing_from.is_empty() { &self.present_in } else { &self.missing_from };
        format!("{} is not whole in {}", self.fix, Vec::from_iter(places.iter().map(String::as_str)).join(", "))
    }
}
