//! How far each fix is in a target.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;

use crate::plan::probe::Prober;
use crate::plan::{Failure, Plan, Verdict};
use crate::recipe::Recipe;

/// From best to worst: a fix is as far along as its worst copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(into = "String")]
pub enum FixState {
    #[strum(to_string = "fixed upstream")]
    FixedUpstream,
    #[strum(to_string = "applied")]
    Applied,
    #[strum(to_string = "outdated")]
    Outdated,
    #[strum(to_string = "not applied")]
    NotApplied,
    #[strum(to_string = "cannot be placed")]
    CannotBePlaced,
}

impl From<FixState> for String {
    fn from(state: FixState) -> Self {
        state.to_string()
    }
}

#[derive(Serialize)]
pub struct FixStatus {
    pub name: String,
    pub state: FixState,
    /// The packages that hold an edit of this fix.
    pub present_in: BTreeSet<String>,
    /// The packages that lack one.
    pub missing_from: BTreeSet<String>,
    /// The edits that upstream has made itself.
    pub fixed_upstream: BTreeSet<String>,
    pub failures: Vec<Failure>,
}

impl FixStatus {
    /// `plan` is of every fix, on the pristine files; `prober` reads the current ones.
    pub fn read(fix: &Recipe, plan: &Plan, prober: &Prober) -> Result<Self> {
        let parts: Vec<_> = prober.book.parts_of(fix).map(Recipe::name).collect();
        let [mut present_in, mut missing_from, mut fixed_upstream] = [const { BTreeSet::new() }; 3];
        let (mut has_own_work, mut has_failed) = (false, false);
        for outcome in
            plan.steps.iter().flat_map(|step| &step.outcomes).filter(|outcome| parts.contains(&outcome.recipe.name()))
        {
            let (is_own, readings) = (outcome.recipe.name() == fix.name(), prober.read(outcome, &plan.changes)?);
            if outcome.verdict == Verdict::FixedUpstream && readings.is_empty() {
                fixed_upstream.insert(outcome.edit.why.clone());
            }
            has_own_work |= is_own && !readings.is_empty();
            has_failed |= outcome.verdict == Verdict::Failed;
            missing_from.extend(
                readings.iter().filter(|reading| !reading.is_present).map(|reading| reading.package_dir.clone()),
            );
            present_in.extend(
                readings.into_iter().filter(|reading| reading.is_present && is_own).map(|reading| reading.package_dir),
            );
        }
        let steps = plan.steps.iter().filter(|step| step.fix.name() == fix.name());
        let failures: Vec<_> = steps.flat_map(|step| step.failures.clone()).collect();
        let state = match () {
            () if has_failed || !failures.is_empty() => FixState::CannotBePlaced,
            // Also the state of a copy that the fix does not touch, since it loses to any other.
            () if !has_own_work => FixState::FixedUpstream,
            () if missing_from.is_empty() => FixState::Applied,
            () if missing_from.is_subset(&present_in) => FixState::Outdated,
            () => FixState::NotApplied,
        };
        Ok(Self { name: fix.name().into(), state, present_in, missing_from, fixed_upstream, failures })
    }

    pub fn is_in_place(&self) -> bool {
        self.state <= FixState::Applied
    }

    /// Renames the packages for a report that spans several folders.
    pub fn relabel(&mut self, label: impl Fn(&str) -> String) {
        for dirs in [&mut self.present_in, &mut self.missing_from] {
            *dirs = dirs.iter().map(|dir| label(dir)).collect();
        }
    }
}

/// One status per fix, from those of each copy.
pub fn merge(statuses: impl IntoIterator<Item = FixStatus>) -> Vec<FixStatus> {
    let mut merged = Vec::<FixStatus>::new();
    for status in statuses {
        let Some(known) = merged.iter_mut().find(|known| known.name == status.name) else {
            merged.push(status);
            continue;
        };
        known.state = known.state.max(status.state);
        known.present_in.extend(status.present_in);
        known.missing_from.extend(status.missing_from);
        known.fixed_upstream.extend(status.fixed_upstream);
        known.failures.extend(status.failures);
    }
    merged
}
