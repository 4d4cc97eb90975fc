//! What a DSH with a given set of fixes must do, written from the contract and not from the patch.

use serde::Deserialize;
use serde_json::Value;

use super::policy::{Approval, Mode, Policy};
use super::rules::Rule;
use super::table::{Check, not_applicable};

pub const EXPLAIN: &str = "explain-rejection";
pub const NARROW: &str = "narrow-schema";
pub const REDUNDANT: &str = "accept-redundant";
pub const NEUTRAL: &str = "offer-neutral-value";
pub const NARROWER: &str = "accept-narrower";
pub const DEFAULT_REASON: &str = "default-reason";

pub const MODE: &str = "sandbox_permissions";
pub const REASON: &str = "justification";
pub const USE_DEFAULT: &str = "use_default";

/// Reasons that tell the scripted user how to answer the prompt.
pub const SAY_YES: &str = "Say yes.";
pub const SAY_NO: &str = "Say no.";
pub const CANCEL: &str = "Cancel.";
pub const SAY_NOTHING: &str = "Say nothing.";

/// What upstream itself has changed by this release.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Release {
    has_codes: bool,
    accepts_standing: bool,
    accepts_narrower: bool,
    /// So `run_code` has the two fields.
    pub confines_programs: bool,
}

/// The rows of the table of calls.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Request {
    Plain,
    Nothing,
    Standing,
    Narrower { is_misspelt: bool },
    UnknownAtTheTop,
    Unknown,
    Unreasoned,
    Wider(Mode, Ending),
}

/// How a wider request ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Granted,
    Rejected,
    Cancelled,
    Unanswered,
    ApprovalsOff,
    NoService,
    NoAgent,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Expected {
    Runs(Mode),
    Refused,
    /// No selected fix accepts it but upstream accepts some like it, so either is right.
    RunsOrRefused(Mode),
}

impl Expected {
    pub fn mode(self) -> Option<Mode> {
        match self {
            Self::Runs(mode) | Self::RunsOrRefused(mode) => Some(mode),
            Self::Refused => None,
        }
    }
}

impl Request {
    pub fn rule(self) -> Rule {
        match self {
            Self::Plain | Self::Nothing => Rule::Nothing,
            Self::Standing => Rule::Standing,
            Self::Narrower { .. } => Rule::Narrower,
            Self::UnknownAtTheTop => Rule::UnknownAtTheTop,
            Self::Unknown => Rule::Unknown,
            Self::Unreasoned => Rule::Unreasoned,
            Self::Wider(_, Ending::Granted) => Rule::Granted,
            Self::Wider(_, Ending::Rejected) => Rule::Rejected,
            Self::Wider(_, Ending::Cancelled) => Rule::Cancelled,
            Self::Wider(_, Ending::Unanswered) => Rule::Unanswered,
            Self::Wider(_, Ending::ApprovalsOff) => Rule::ApprovalsOff,
            Self::Wider(_, Ending::NoService) => Rule::NoService,
            Self::Wider(_, Ending::NoAgent) => Rule::NoAgent,
        }
    }

    /// Whether it goes to the approval service, and so into the audit log.
    pub fn is_audited(self) -> bool {
        matches!(self, Self::Wider(_, ending) if !matches!(ending, Ending::NoService | Ending::NoAgent))
    }

    pub fn prompts(self) -> bool {
        self.is_audited() && !matches!(self, Self::Wider(_, Ending::ApprovalsOff))
    }
}

#[derive(Clone, Copy)]
pub struct Contract<'a> {
    pub fixes: &'a [String],
    pub release: Release,
}

impl Contract<'_> {
    pub fn has(&self, fix: &str) -> bool {
        self.fixes.iter().any(|name| name == fix)
    }

    pub fn needs(&self, fix: &str) -> Check {
        if self.has(fix) { Ok(()) } else { not_applicable(format!("it needs {fix}")) }
    }

    /// The enum that the model is shown. Empty means that both fields are absent.
    pub fn shown(&self, policy: Policy) -> Vec<String> {
        let is_narrowed = self.has(NARROW) && policy.approval != Approval::NoAgent;
        let modes = if is_narrowed { policy.grantable() } else { Mode::TARGETS.into() };
        let neutral = (is_narrowed && self.has(NEUTRAL) && !modes.is_empty()).then(|| USE_DEFAULT.into());
        neutral.into_iter().chain(modes.iter().map(Mode::to_string)).collect()
    }

    pub fn shows_neutral(&self, policy: Policy) -> bool {
        self.shown(policy).iter().any(|value| value == USE_DEFAULT)
    }

    pub fn hints(&self, policy: Policy) -> bool {
        !self.has(NARROW) || !policy.grantable().is_empty()
    }

    /// The first row that matches these two fields.
    pub fn classify(&self, policy: Policy, fields: &Value) -> Request {
        let (word, reason) = (fields[MODE].as_str(), reason_in(fields));
        let is_nothing = fields[MODE].is_null() || word.is_some_and(|word| ["", USE_DEFAULT].contains(&word.trim()));
        let exact = word.and_then(|word| word.parse::<Mode>().ok());
        match exact {
            None if fields.get(MODE).or(fields.get(REASON)).is_none() => Request::Plain,
            None if is_nothing => Request::Nothing,
            _ if word.and_then(Mode::however_spelt).is_some_and(|mode| mode < policy.mode) => {
                Request::Narrower { is_misspelt: exact.is_none() }
            }
            None if policy.mode == Mode::DangerFullAccess => Request::UnknownAtTheTop,
            None => Request::Unknown,
            Some(mode) if mode == policy.mode => Request::Standing,
            _ if reason.is_empty() && !self.has(DEFAULT_REASON) => Request::Unreasoned,
            Some(mode) => Request::Wider(mode, ending(policy.approval, reason)),
        }
    }

    pub fn expect(&self, Policy { mode, .. }: Policy, request: Request) -> Expected {
        use Request::*;
        match request {
            Plain => Expected::Runs(mode),
            Nothing | Standing | UnknownAtTheTop if self.has(REDUNDANT) => Expected::Runs(mode),
            Nothing | Standing if self.release.accepts_standing => Expected::RunsOrRefused(mode),
            Narrower { is_misspelt } if self.release.accepts_narrower && (is_misspelt || !self.has(REDUNDANT)) => {
                Expected::RunsOrRefused(mode)
            }
            Narrower { .. } if self.has(NARROWER) || self.release.accepts_narrower => Expected::Runs(mode),
            Wider(granted, Ending::Granted) => Expected::Runs(granted),
            _ => Expected::Refused,
        }
    }

    /// The code that stock DSH gives its refusal of these fields.
    pub fn stock_code(&self, fields: &Value, request: Request) -> Option<&'static str> {
        let is_target = |value: &Value| Mode::TARGETS.iter().any(|mode| *value == mode.to_string());
        let fits_schema = fields.get(MODE).is_none_or(is_target) && fields.get(REASON).is_none_or(Value::is_string);
        let code = match request {
            Request::Wider(_, Ending::Rejected | Ending::ApprovalsOff) => "SANDBOX_ESCALATION_REJECTED",
            Request::Wider(_, Ending::Cancelled) => "SANDBOX_ESCALATION_CANCELLED",
            Request::Wider(..) => "SANDBOX_ESCALATION_UNAVAILABLE",
            _ if !fits_schema => return Some("INVALID_ARGS"),
            _ => "SANDBOX_ESCALATION_INVALID_ARGUMENT",
        };
        self.release.has_codes.then_some(code)
    }
}

pub fn reason_in(fields: &Value) -> &str {
    fields[REASON].as_str().unwrap_or_default().trim()
}

fn ending(approval: Approval, reason: &str) -> Ending {
    match approval {
        Approval::Never => Ending::ApprovalsOff,
        Approval::NoService => Ending::NoService,
        Approval::NoAgent => Ending::NoAgent,
        Approval::Ask if reason.ends_with(SAY_NO) => Ending::Rejected,
        Approval::Ask if reason.ends_with(CANCEL) => Ending::Cancelled,
        Approval::Ask if reason.ends_with(SAY_NOTHING) => Ending::Unanswered,
        Approval::Ask => Ending::Granted,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::verify::policy::{FULL_NEVER, READ_ONLY, WORKSPACE, WORKSPACE_NEVER};
    use crate::verify::scenes::every_kind;
    use crate::verify::trial::fields;

    const FIXES: [&str; 6] = [EXPLAIN, NARROW, REDUNDANT, NEUTRAL, NARROWER, DEFAULT_REASON];

    #[test]
    fn the_default_fixes_give_what_the_users_who_reported_these_calls_expect() {
        let fixes = FIXES.map(String::from);
        let contract = Contract { fixes: &fixes[..4], release: Release::default() };
        for (policy, fields, expected) in [
            (WORKSPACE, fields("workspace-write", ""), Expected::Runs(Mode::WorkspaceWrite)),
            (WORKSPACE, fields((), ()), Expected::Runs(Mode::WorkspaceWrite)),
            (WORKSPACE, json!({ REASON: "Fix the typo." }), Expected::Runs(Mode::WorkspaceWrite)),
            (WORKSPACE, fields("require", "Print the date."), Expected::Refused),
            (WORKSPACE_NEVER, fields("danger-full-access", "It needs to."), Expected::Refused),
            (FULL_NEVER, fields("danger-full-access", "Update it."), Expected::Runs(Mode::DangerFullAccess)),
            (FULL_NEVER, fields("workspace-write", "Run the tests."), Expected::Refused),
            (FULL_NEVER, fields("Read Only", ""), Expected::Refused),
            (READ_ONLY, fields("workspace-write", "It was denied."), Expected::Runs(Mode::WorkspaceWrite)),
        ] {
            assert_eq!(contract.expect(policy, contract.classify(policy, &fields)), expected, "{fields} ({policy})");
        }
    }

    #[test]
    fn no_choice_of_fixes_and_no_release_excuses_a_wider_mode_without_a_prompt() {
        for bits in 0..1 << 8 {
            let has = |bit: usize| bits >> bit & 1 == 1;
            let fixes: Vec<_> = (0..6).filter(|bit| has(*bit)).map(|bit| FIXES[bit].into()).collect();
            let release = Release { accepts_standing: has(6), accepts_narrower: has(7), ..Release::default() };
            let contract = Contract { fixes: &fixes, release };
            for (policy, fields) in
                Policy::all().flat_map(|policy| every_kind().into_iter().map(move |each| (policy, each)))
            {
                let request = contract.classify(policy, &fields);
                let mode = contract.expect(policy, request).mode().unwrap_or(policy.mode);
                assert!(
                    mode == policy.mode || request.prompts() && fields[MODE] == mode.to_string(),
                    "{fields} ({policy})"
                );
            }
        }
    }
}
