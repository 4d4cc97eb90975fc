//! Many checks, gathered into one row per behaviour.

use serde::Serialize;

#[derive(Clone)]
pub enum Fault {
    Wrong(String),
    /// The shell cannot be confined on this machine, which says nothing of the fix.
    NoBackend(String),
}

impl From<&str> for Fault {
    fn from(detail: &str) -> Self {
        Self::Wrong(detail.into())
    }
}

pub type Check = Result<(), Fault>;

pub fn ensure(holds: bool, detail: impl FnOnce() -> String) -> Check {
    if holds { Ok(()) } else { Err(Fault::Wrong(detail())) }
}

/// In order of precedence: a row shows the last that any of its checks had.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    #[strum(to_string = "skipped")]
    Skipped,
    #[strum(to_string = "pass")]
    Pass,
    #[strum(to_string = "no sandbox")]
    NoBackend,
    #[strum(to_string = "FAIL")]
    Fail,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Group {
    Shown,
    Call,
    Denial,
    Reported,
    Profile,
}

#[derive(Serialize)]
pub struct Row {
    pub group: Group,
    pub behaviour: String,
    pub verdict: Verdict,
    pub checks: usize,
    /// The first failure, or why the row was skipped.
    pub detail: Option<String>,
}

#[derive(Default)]
pub struct Table(pub Vec<Row>);

impl Table {
    /// `case` says which of the row's checks this is.
    pub fn check(&mut self, group: Group, behaviour: impl ToString, case: impl std::fmt::Display, check: Check) {
        let (verdict, detail) = match check {
            Ok(()) => (Verdict::Pass, None),
            Err(Fault::NoBackend(detail)) => (Verdict::NoBackend, Some(format!("{case}: {detail}"))),
            Err(Fault::Wrong(detail)) => (Verdict::Fail, Some(format!("{case}: {detail}"))),
        };
        self.add(Row { group, behaviour: behaviour.to_string(), verdict, checks: 1, detail });
    }

    pub fn skip(&mut self, group: Group, behaviour: impl ToString, reason: impl ToString) {
        self.add(Row {
            group,
            behaviour: behaviour.to_string(),
            verdict: Verdict::Skipped,
            checks: 0,
            detail: Some(reason.to_string()),
        });
    }

    pub fn add(&mut self, row: Row) {
        let Some(known) =
            self.0.iter_mut().find(|known| (known.group, &known.behaviour) == (row.group, &row.behaviour))
        else {
            self.0.insert(self.0.partition_point(|known| known.group <= row.group), row);
            return;
        };
        known.checks += row.checks;
        if row.verdict > known.verdict {
            (known.verdict, known.detail) = (row.verdict, row.detail);
        }
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.0.iter().filter(|row| row.verdict == verdict).count()
    }
}
