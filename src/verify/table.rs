//! Many checks, gathered into one row per rule.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Mutex;

use serde::Serialize;

use super::rules::{Rows, Rule};

/// Why a check did not pass.
#[derive(Clone, Debug)]
pub struct Fault(pub Verdict, pub String);

impl<Detail: Into<String>> From<Detail> for Fault {
    fn from(detail: Detail) -> Self {
        Self(Verdict::Fail, detail.into())
    }
}

pub type Check<T = ()> = Result<T, Fault>;

pub fn ensure(holds: bool, detail: impl FnOnce() -> String) -> Check {
    if holds { Ok(()) } else { Err(detail().into()) }
}

/// Checks that `text` has these words exactly when it `should`.
pub fn says(text: &str, words: &str, should: bool) -> Check {
    ensure(text.contains(words) == should, || format!("{} \"{words}\": {text}", if should { "lacks" } else { "says" }))
}

/// The release, or the choice of fixes, has no such thing.
pub fn not_applicable<T>(reason: impl Into<String>) -> Check<T> {
    Err(Fault(Verdict::NotApplicable, reason.into()))
}

/// In order of precedence: a row shows the last that any of its checks had.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    #[strum(to_string = "n/a")]
    NotApplicable,
    #[strum(to_string = "pass")]
    Pass,
    /// This machine lacks a program that the row needs, and that DSH does not use here.
    #[strum(to_string = "skipped")]
    Skipped,
    /// A command cannot be confined on this machine, which says nothing of the fix.
    #[strum(to_string = "no sandbox")]
    NoBackend,
    #[strum(to_string = "FAIL")]
    Fail,
}

#[derive(Serialize)]
pub struct Row {
    pub id: &'static str,
    pub group: &'static str,
    pub behaviour: &'static str,
    pub verdict: Verdict,
    pub checks: usize,
    /// The first failure, or why the row was not judged.
    pub detail: Option<String>,
}

pub struct Table<'a> {
    pub wanted: &'a Rows,
    rows: Mutex<BTreeMap<Rule, Row>>,
}

impl<'a> Table<'a> {
    pub fn new(wanted: &'a Rows) -> Self {
        Self { wanted, rows: Mutex::default() }
    }

    /// `case` says which of the row's checks this is.
    pub fn add(&self, rule: Rule, case: impl Display, check: Check) {
        let (verdict, detail) = match check {
            Ok(()) => (Verdict::Pass, None),
            Err(Fault(verdict @ (Verdict::NotApplicable | Verdict::Skipped), reason)) => (verdict, Some(reason)),
            Err(Fault(verdict, detail)) => (verdict, Some(format!("{case}: {detail}"))),
        };
        let mut rows = self.rows.lock().expect("no check panics");
        let row = rows.entry(rule).or_insert_with(|| Row::of(rule, verdict, detail.clone()));
        row.checks += usize::from(matches!(verdict, Verdict::Pass | Verdict::Fail));
        if verdict > row.verdict {
            (row.verdict, row.detail) = (verdict, detail);
        }
    }

    /// A row that nothing judged has not passed.
    pub fn into_rows(self) -> Vec<Row> {
        let mut rows = self.rows.into_inner().expect("no check panics");
        let unjudged = |rule| Row::of(rule, Verdict::Fail, Some("no call got far enough to show it".into()));
        self.wanted.iter().map(|rule| rows.remove(&rule).unwrap_or_else(|| unjudged(rule))).collect()
    }
}

impl Row {
    fn of(rule: Rule, verdict: Verdict, detail: Option<String>) -> Self {
        Self { id: rule.id(), group: rule.group(), behaviour: rule.text(), verdict, checks: 0, detail }
    }
}
