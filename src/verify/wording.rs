//! What a refusal must say, and must not.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::contract::{Contract, EXPLAIN, Ending, MODE, NARROW, REASON, Request, USE_DEFAULT};
use super::policy::{Mode, Setting};
use super::table::{Check, ensure, says};

pub const RETRY: &str = "without sandbox_permissions and justification";
pub const STOP: &str = "stop and explain";
pub const HINT: &str = "escalation available";
pub const LOST_MODE: &str = "no sandbox_permissions";
pub const APPROVALS_OFF: &str = "approvals are off";
pub const BLAME: &str = "user rejected";

/// A clause for the case that the sandbox denied this call.
pub static IF_DENIED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)\bif\b[^.;]*\bdenied\b").expect("the pattern is valid"));

/// A refusal, and what led to it.
pub struct Refusal<'a> {
    pub text: &'a str,
    pub fields: &'a Value,
    pub request: Request,
    pub setting: Setting,
}

impl Refusal<'_> {
    pub fn meets(&self, contract: &Contract) -> Check {
        match self.request {
            Request::Wider(_, ending @ (Ending::Rejected | Ending::Cancelled)) => is_final(self.text, cause_of(ending)),
            _ if !contract.has(EXPLAIN) => Ok(()),
            _ => self.gives_cause(contract).and(self.advises(contract)).and(self.names_only_grantable_modes(contract)),
        }
    }

    fn gives_cause(&self, contract: &Contract) -> Check {
        let all = |phrases: &[&str]| phrases.iter().try_for_each(|words| says(self.text, words, true));
        let if_denied = || ensure(IF_DENIED.is_match(self.text), || format!("has no \"if denied\": {}", self.text));
        match self.request {
            Request::Standing | Request::Narrower { .. } => all(&[
                "is unnecessary",
                "already runs under",
                &self.setting.policy.mode.to_string(),
                "nothing was denied",
            ]),
            Request::Unknown if contract.has(NARROW) => {
                self.setting.policy.grantable().iter().try_for_each(|mode| all(&[&mode.to_string()]))
            }
            Request::Unreasoned => says(&self.text.replace(RETRY, ""), REASON, true).and(if_denied()),
            Request::Wider(_, ending) => all(&[cause_of(ending), STOP]).and(if_denied()),
            _ => Ok(()),
        }
    }

    fn advises(&self, contract: &Contract) -> Check {
        says(self.text, RETRY, true)?;
        says(self.text, BLAME, false)?;
        if self.echoes(USE_DEFAULT) {
            Ok(())
        } else {
            says(self.text, USE_DEFAULT, contract.shows_neutral(self.setting.shown_as))
        }
    }

    fn names_only_grantable_modes(&self, contract: &Contract) -> Check {
        let is_named = |mode: &Mode| self.text.contains(&mode.to_string()) && !self.echoes(&mode.to_string());
        let offered = contract.shown(self.setting.shown_as);
        Mode::TARGETS.into_iter().filter(|mode| *mode > self.setting.policy.mode).filter(is_named).try_for_each(
            |mode| {
                ensure(offered.contains(&mode.to_string()) && IF_DENIED.is_match(self.text), || {
                    format!("should not suggest {mode}: {}", self.text)
                })
            },
        )
    }

    fn echoes(&self, word: &str) -> bool {
        self.fields[MODE].as_str().is_some_and(|sent| sent.contains(word))
    }
}

/// Why a wider request was not granted: in upstream's words, where upstream has them.
pub fn cause_of(ending: Ending) -> &'static str {
    match ending {
        Ending::Rejected => BLAME,
        Ending::Cancelled => "was cancelled",
        Ending::ApprovalsOff => APPROVALS_OFF,
        Ending::NoService => "no approval service",
        Ending::NoAgent => "no agent",
        Ending::Unanswered | Ending::Granted => "no approval channel",
    }
}

/// Upstream's `words`, with no advice added.
fn is_final(text: &str, words: &str) -> Check {
    says(text, words, true)?;
    [MODE, USE_DEFAULT, APPROVALS_OFF, "retry", "nobody"]
        .into_iter()
        .try_for_each(|added| says(&text.to_lowercase(), added, false))
}
