//! Whether the DSH that the user starts will have the fix, as far as that can be known.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;

use super::starts::{self, Seen, Start};
use super::{Home, Loader};
use crate::dsh::Launch;

/// DSH keeps this profile for its desktop app.
const DESKTOP_PROFILE: &str = "desktop";

#[derive(Default, Serialize)]
pub struct Outlook {
    pub starts: Vec<Start>,
    pub doubts: Vec<Doubt>,
}

/// Why we cannot vouch for a DSH of this home.
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Doubt {
    NoDsh,
    /// The home has its profile, but no start of it is on record.
    DesktopApp,
    /// We cannot start it, and it has not started since it or the loader changed.
    NotStarted {
        dsh: PathBuf,
    },
    NoPlugin {
        profile: PathBuf,
    },
}

impl Outlook {
    /// Tries each DSH that can be found or has started with this home, or else `only` that one.
    pub fn of(home: &Home, loader: &Loader, only: Option<Launch>) -> Self {
        let mut recorded = starts::recorded(home);
        recorded.retain(|start| only.as_ref().is_none_or(|only| only.path() == start.dsh));
        let is_about_all = only.is_none();
        let can_be_tried = recorded.iter().filter(|start| !start.is_electron);
        let known = can_be_tried.filter_map(|start| Launch::find(Some(&start.dsh)).ok());
        let launches = only.map_or_else(|| Launch::all().into_iter().chain(known).collect(), |only| vec![only]);
        let launches: BTreeMap<PathBuf, _> = launches.into_iter().map(|dsh| (dsh.path().into(), dsh)).collect();
        let tried: Vec<_> = launches.par_iter().flat_map(|(_, dsh)| starts::trial(loader, dsh)).collect();

        let mut outlook = Self { starts: tried.into_iter().chain(recorded).collect(), doubts: vec![] };
        outlook.starts.sort_by(|a, b| a.dsh.cmp(&b.dsh));
        let without = home.profiles().into_iter().filter(|profile| !loader.profiles.contains(profile));
        outlook.doubts.extend(without.map(|profile| Doubt::NoPlugin { profile }));
        if is_about_all {
            outlook.doubt_the_unseen(&loader.profiles);
        }
        outlook
    }

    fn doubt_the_unseen(&mut self, profiles: &[PathBuf]) {
        let is_seen = |dsh: &Path| self.starts.iter().any(|start| start.dsh == dsh && start.seen != Seen::EarlierStart);
        let mut unseen: Vec<_> =
            self.starts.iter().map(|start| start.dsh.clone()).filter(|dsh| !is_seen(dsh)).collect();
        unseen.dedup();
        self.doubts.extend(unseen.into_iter().map(|dsh| Doubt::NotStarted { dsh }));
        let is_desktop = |start: &Start| start.profile.as_deref() == Some(DESKTOP_PROFILE) && start.seen != Seen::Trial;
        if profiles.iter().any(|dir| dir.ends_with(DESKTOP_PROFILE)) && !self.starts.iter().any(is_desktop) {
            self.doubts.push(Doubt::DesktopApp);
        } else if self.starts.is_empty() {
            self.doubts.push(Doubt::NoDsh);
        }
    }

    /// Each start that speaks for the next one, and lacks a fix.
    pub fn failures(&self) -> impl Iterator<Item = &Start> {
        self.starts.iter().filter(|start| start.seen != Seen::EarlierStart && start.problem.is_some())
    }

    pub fn is_assured(&self) -> bool {
        self.doubts.is_empty() && self.failures().next().is_none()
    }
}
