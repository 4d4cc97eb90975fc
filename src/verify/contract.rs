//! What a DSH with a given set of fixes must do, written from the contract and not from the patch.

use serde_json::Value;

pub const EXPLAIN: &str = "explain-rejection";
pub const NARROW: &str = "narrow-schema";
pub const REDUNDANT: &str = "accept-redundant";
pub const NEUTRAL: &str = "offer-neutral-value";
pub const NARROWER: &str = "accept-narrower";
pub const DEFAULT_REASON: &str = "default-reason";

pub const USE_DEFAULT: &str = "use_default";
/// A reason to which the scripted user says no.
pub const UNWELCOME: &str = "I expect a no.";

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, strum::Display, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Mode {
    ReadOnly,
    WorkspaceWrite,
    DangerFullAccess,
}

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Approval {
    Ask,
    Never,
    #[strum(to_string = "no approval service")]
    Absent,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Policy(pub Mode, pub Approval);

impl Policy {
    pub fn all() -> impl Iterator<Item = Self> {
        <Mode as strum::VariantArray>::VARIANTS
            .iter()
            .flat_map(|mode| [Approval::Ask, Approval::Never].map(|approval| Self(*mode, approval)))
    }

    pub fn grantable(self) -> Vec<Mode> {
        <Mode as strum::VariantArray>::VARIANTS
            .iter()
            .copied()
            .filter(|mode| *mode > self.0 && self.1 == Approval::Ask)
            .collect()
    }

    /// The name of its `/permission` preset.
    pub fn preset(self) -> String {
        format!("{}-{}", self.0, self.1)
    }
}

impl std::fmt::Display for Policy {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}, {}", self.0, self.1)
    }
}

/// The rows of the table of calls.
#[derive(Clone, Copy, PartialEq, strum::Display)]
pub enum Request {
    #[strum(to_string = "no escalation field")]
    Plain,
    #[strum(to_string = "null, blank, use_default or a lone reason")]
    Nothing,
    #[strum(to_string = "the standing mode")]
    Standing,
    #[strum(to_string = "a narrower mode")]
    Narrower,
    #[strum(to_string = "another value, under full access")]
    UnknownAtTheTop,
    #[strum(to_string = "another value")]
    Unknown,
    #[strum(to_string = "wider, with no reason")]
    Unreasoned,
    #[strum(to_string = "wider, with approvals off")]
    Unaskable,
    #[strum(to_string = "wider, approved")]
    Approved,
    #[strum(to_string = "wider, rejected by the user")]
    Rejected,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Expected {
    /// At the standing mode, with no prompt.
    Runs,
    /// With no prompt. With `explain-rejection`, the text has these words.
    Refused(&'static [&'static str]),
    /// After one prompt that has these words.
    Granted(&'static str),
    RejectedByUser,
}

pub struct Contract<'a> {
    pub fixes: &'a [&'a str],
}

impl Contract<'_> {
    pub fn has(&self, fix: &str) -> bool {
        self.fixes.contains(&fix)
    }

    /// The enum that the model is shown. Empty means that both fields are absent.
    pub fn shown(&self, policy: Policy) -> Vec<String> {
        let modes =
            if self.has(NARROW) { policy.grantable() } else { vec![Mode::WorkspaceWrite, Mode::DangerFullAccess] };
        let neutral = (self.has(NEUTRAL) && !modes.is_empty()).then(|| USE_DEFAULT.into());
        neutral.into_iter().chain(modes.iter().map(Mode::to_string)).collect()
    }

    pub fn hints(&self, policy: Policy) -> bool {
        !self.has(NARROW) || !policy.grantable().is_empty()
    }

    /// The first row that matches these two fields.
    pub fn classify(&self, Policy(standing, approval): Policy, fields: &Value) -> Request {
        let (requested, reason) =
            (&fields["sandbox_permissions"], fields["justification"].as_str().unwrap_or_default().trim());
        let is_nothing =
            requested.is_null() || requested.as_str().is_some_and(|text| text.trim().is_empty() || text == USE_DEFAULT);
        match requested.as_str().and_then(|text| text.parse::<Mode>().ok()) {
            None if fields.as_object().is_none_or(serde_json::Map::is_empty) => Request::Plain,
            None if is_nothing => Request::Nothing,
            None if standing == Mode::DangerFullAccess => Request::UnknownAtTheTop,
            None => Request::Unknown,
            Some(mode) if mode == standing => Request::Standing,
            Some(mode) if mode < standing => Request::Narrower,
            _ if reason.is_empty() && !(self.has(DEFAULT_REASON) && approval != Approval::Ask) => Request::Unreasoned,
            _ if approval != Approval::Ask => Request::Unaskable,
            _ if reason == UNWELCOME => Request::Rejected,
            _ => Request::Approved,
        }
    }

    pub fn expect(&self, policy: Policy, request: Request) -> Expected {
        use Request::*;
        match request {
            Plain => Expected::Runs,
            Nothing | Standing | UnknownAtTheTop if self.has(REDUNDANT) => Expected::Runs,
            Narrower if self.has(NARROWER) => Expected::Runs,
            Standing | Narrower => Expected::Refused(&["is unnecessary", "already runs under", "nothing was denied"]),
            Unreasoned if self.has(DEFAULT_REASON) => Expected::Granted("gave no reason"),
            Unaskable if policy.1 == Approval::Absent => Expected::Refused(&["no approval service"]),
            Unaskable => Expected::Refused(&["approvals are off"]),
            Nothing | UnknownAtTheTop | Unknown | Unreasoned => Expected::Refused(&[]),
            Approved => Expected::Granted("escalate sandbox"),
            Rejected => Expected::RejectedByUser,
        }
    }
}
