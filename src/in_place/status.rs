//! How far each fix is in a target.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;

use crate::plan::base::Base;
use crate::plan::probe::Prober;
use crate::plan::{Change, Failure, Planner, Pristine, Step, Verdict};
use crate::recipe::{Cookbook, Recipe};

/// From best to worst: a fix is as far along as its worst copy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(into = "String")]
pub enum FixState {
    #[strum(to_string = "fixed upstream")]
    FixedUpstream,
    #[strum(to_string = "applied")]
    Applied,
    #[strum(to_string = "outdated")]
    Outdated,
    #[strum(to_string = "damaged")]
    Damaged,
    #[default]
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

#[derive(Default, Serialize)]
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

#[derive(Default, Serialize)]
pub struct Status {
    /// Whether every selected fix is applied or fixed upstream.
    pub complete: bool,
    pub selected: Vec<String>,
    pub fixes: Vec<FixStatus>,
    /// Files of the patch that are gone, cut short or changed in our own lines.
    pub damaged: BTreeSet<String>,
    /// For each patched package whose undo data is missing or unusable, a file that shows the patch.
    pub without_undo_data: BTreeSet<String>,
}

impl FixStatus {
    /// `None` if the fix has nothing to do with this copy. `recorded` says whether a package has the
    /// fix, where undo data can tell; elsewhere the probes do.
    pub(super) fn read(
        fix: &Recipe,
        steps: &[Step],
        planned: &[Change],
        prober: &Prober,
        recorded: impl Fn(&str) -> Option<bool>,
    ) -> Result<Option<Self>> {
        let parts: Vec<_> = prober.book.parts_of(fix).map(Recipe::name).collect();
        let failures = steps.iter().filter(|step| step.fix.name() == fix.name()).flat_map(|step| step.failures.clone());
        let mut status = Self { name: fix.name().into(), failures: failures.collect(), ..Self::default() };
        let (mut has_failed, mut has_work) = (!status.failures.is_empty(), false);
        for outcome in steps.iter().flat_map(|step| &step.outcomes).filter(|it| parts.contains(&it.recipe.name())) {
            let readings = prober.read(outcome, planned)?;
            let mut places: Vec<_> = readings.iter().map(|it| (it.package_dir.as_str(), it.is_present)).collect();
            let package = prober.layout.all_packages().find(|(name, _)| *name == outcome.package);
            let dir = package.map(|(_, package)| package.dir.as_str()).filter(|_| places.is_empty());
            match outcome.verdict {
                Verdict::Placed if prober.book.module_of(outcome.edit, outcome.package).is_none() => {
                    places.extend(dir.map(|dir| (dir, false)));
                }
                // With neither a probe nor undo data, upstream's fix cannot be told from our own.
                Verdict::FixedUpstream
                    if dir.is_some_and(|dir| outcome.edit.probe.is_some() || recorded(dir).is_some()) =>
                {
                    status.fixed_upstream.insert(outcome.edit.why.clone());
                }
                _ => {}
            }
            has_failed |= outcome.verdict == Verdict::Failed;
            has_work |= !places.is_empty();
            for (dir, is_probed) in places {
                if !recorded(dir).unwrap_or(is_probed) {
                    status.missing_from.insert(dir.into());
                } else if outcome.recipe.name() == fix.name() {
                    status.present_in.insert(dir.into());
                }
            }
        }
        status.state = match () {
            () if has_failed => FixState::CannotBePlaced,
            () if !has_work && status.fixed_upstream.is_empty() => return Ok(None),
            () if !has_work => FixState::FixedUpstream,
            () if status.missing_from.is_empty() => FixState::Applied,
            () if status.missing_from.is_subset(&status.present_in) => FixState::Outdated,
            () => FixState::NotApplied,
        };
        Ok(Some(status))
    }

    pub fn is_in_place(&self) -> bool {
        self.state <= FixState::Applied
    }
}

impl Status {
    /// A commit has no undo data, so the probes tell all.
    pub fn of_commit(base: &Base) -> Result<Self> {
        let (book, files, mut layout) = (base.book, Pristine::new(&base.commit), base.layout.clone());
        let is_stock = base.patched_file(&files)?.is_none();
        layout.all_packages_mut().for_each(|package| package.editable &= is_stock);
        let (planner, prober) =
            (Planner::new(book, &layout, &files), Prober { book, layout: &base.layout, files: &files });
        let plan = planner.plan(&Vec::from_iter(book.fixes()))?;
        let read = |fix| FixStatus::read(fix, &plan.steps, &[], &prober, |_| is_stock.then_some(false)).transpose();
        let mut status = Self { fixes: book.fixes().filter_map(read).collect::<Result<_>>()?, ..Self::default() };
        for (_, package) in layout.all_packages().filter(|_| !is_stock) {
            status.damaged.extend(prober.broken_module(&package.dir)?);
        }
        let affected = status.fixes.iter_mut().filter(|fix| !status.damaged.is_empty() && !fix.present_in.is_empty());
        affected.for_each(|fix| fix.state = FixState::Damaged);
        Ok(status.conclude(book, &base.fixes))
    }

    /// Adds the status of one more copy, with its paths as `label` shows them.
    pub(super) fn merge(&mut self, copy: Self, label: impl Fn(&str) -> String) {
        let labelled = |paths: BTreeSet<String>| paths.into_iter().map(|path| label(&path));
        self.damaged.extend(labelled(copy.damaged));
        self.without_undo_data.extend(labelled(copy.without_undo_data));
        for fix in copy.fixes {
            let index = self.fixes.iter().position(|known| known.name == fix.name).unwrap_or_else(|| {
                self.fixes.push(FixStatus { name: fix.name, state: fix.state, ..FixStatus::default() });
                self.fixes.len() - 1
            });
            let known = &mut self.fixes[index];
            known.state = known.state.max(fix.state);
            known.present_in.extend(labelled(fix.present_in));
            known.missing_from.extend(labelled(fix.missing_from));
            known.fixed_upstream.extend(fix.fixed_upstream);
            known.failures.extend(fix.failures);
        }
    }

    /// Lists every fix in the order of the series. One that no copy gives evidence of is not applied.
    pub(super) fn conclude(mut self, book: &Cookbook, selected: &[&Recipe]) -> Self {
        let mut take = |name: &str| match self.fixes.iter().position(|fix| fix.name == name) {
            Some(index) => self.fixes.swap_remove(index),
            None => FixStatus { name: name.into(), ..FixStatus::default() },
        };
        self.fixes = book.fixes().map(|fix| take(fix.name())).collect();
        // A fix does not work without those that it needs, whatever its own marks say.
        for (index, fix) in book.fixes().enumerate() {
            let lacks = |name| self.fixes.iter().any(|needed| needed.name == name && !needed.is_in_place());
            if self.fixes[index].state == FixState::Applied && fix.needs().any(lacks) {
                self.fixes[index].state = FixState::Outdated;
            }
        }
        self.selected = selected.iter().map(|fix| fix.name().into()).collect();
        let complete = self.of_selected().all(FixStatus::is_in_place);
        Self { complete, ..self }
    }

    pub fn of_selected(&self) -> impl Iterator<Item = &FixStatus> {
        self.fixes.iter().filter(|fix| self.selected.contains(&fix.name))
    }
}
