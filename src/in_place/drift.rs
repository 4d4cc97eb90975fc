//! How a file on disk differs from what a plan wants there.

use anyhow::Result;
use similar::{DiffTag, TextDiff};

use super::survey::{Condition, Survey};
use crate::plan::Change;
use crate::tree::{Tree, blob_id};

pub struct Drift {
    pub path: String,
    /// What belongs there. `None` is no file.
    pub wanted: Option<String>,
    pub is_added: bool,
    /// We would write it differently today. Otherwise it was harmed after we wrote it.
    pub is_outdated: bool,
    /// Writing it would discard something that is not ours.
    pub is_blocked: bool,
}

impl Drift {
    /// `None` if the file will do as it is. `is_frozen` says that no undo data vouches for it.
    pub fn of_change(survey: &Survey, change: &Change, is_frozen: bool) -> Result<Option<Self>> {
        let (path, before, after) = (&change.path, change.before.as_deref(), &*change.after);
        let now = survey.unit.disk.read(path)?.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let known = survey.files.get(path).filter(|_| !is_frozen);
        let is_as_recorded = known.is_some_and(|known| known.recorded.patched == blob_id(after));
        let is_edited = is_frozen || known.is_some_and(|known| known.condition == Condition::Edited);
        let is_harmless = |now: &str| !is_code(path) || keeps_our_lines(before.map_or("", String::as_str), after, now);
        if now
            .as_ref()
            .is_some_and(|now| now == after || is_edited && (is_frozen || is_as_recorded) && is_harmless(now))
        {
            return Ok(None);
        }
        let is_cut_short = before.is_none() && after.starts_with(now.as_deref().unwrap_or_default().trim_end());
        let is_blocked = is_edited && !is_cut_short;
        Ok(Some(Self {
            path: path.clone(),
            wanted: Some(after.into()),
            is_added: before.is_none(),
            is_outdated: if is_frozen { is_blocked } else { !is_as_recorded },
            is_blocked,
        }))
    }

    /// For a file that we patched and that is to be as it was.
    pub fn of_leftover(survey: &Survey, path: &str, original: Option<&str>) -> Self {
        Self {
            path: path.into(),
            wanted: original.map(String::from),
            is_added: original.is_none(),
            is_outdated: true,
            is_blocked: survey.files[path].condition == Condition::Edited,
        }
    }

    /// For a module that is needed and broken, but that the selected fixes do not have.
    pub fn beyond_repair(path: String) -> Self {
        Self { path, wanted: None, is_added: true, is_outdated: false, is_blocked: true }
    }

    /// New files come first and removals last, so that no moment has an import of a file that is not there.
    pub fn turn(&self) -> (bool, bool) {
        (self.wanted.is_none(), !self.is_added)
    }
}

/// Whether DSH runs the file, as it does not a test, a fixture or a page.
pub fn is_code(path: &str) -> bool {
    path.contains("node_modules/") || path.contains("/src/") || path.contains("/lib/")
}

/// Whether `now` has each run of lines that `after` adds to `before`, whole and in order.
fn keeps_our_lines(before: &str, after: &str, now: &str) -> bool {
    let [before, after, now] = [before, after, now].map(|text| text.trim_start_matches('\u{feff}').replace('\r', ""));
    let (ours, lines) = (Vec::from_iter(after.split_inclusive('\n')), Vec::from_iter(now.split_inclusive('\n')));
    let diff = TextDiff::from_lines(&before, &after);
    let mut runs = diff.ops().iter().filter(|op| matches!(op.tag(), DiffTag::Insert | DiffTag::Replace));
    let rest = runs.try_fold(&lines[..], |rest, op| {
        let run = &ours[op.new_range()];
        Some(&rest[rest.windows(run.len()).position(|window| window == run)? + run.len()..])
    });
    rest.is_some()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::keeps_our_lines;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_line_may_go_unless_it_is_ours(is_ours in prop::collection::vec(any::<bool>(), 1..20), gone: prop::sample::Index) {
            let gone = gone.index(is_ours.len());
            let text = |keep: &dyn Fn(usize) -> bool| -> String {
                (0..is_ours.len()).filter(|line| keep(*line)).map(|line| format!("line {line}\n")).collect()
            };
            let (before, after, now) = (text(&|line| !is_ours[line]), text(&|_| true), text(&|line| line != gone));
            prop_assert_eq!(keeps_our_lines(&before, &after, &now.replace('\n', "\r\n")), !is_ours[gone]);
        }
    }
}
