//! Holding one call against the contract.

use serde_json::Value;

use super::contract::{Contract, Ending, Expected, MODE, NARROW, REDUNDANT, Request, USE_DEFAULT, reason_in};
use super::policy::Setting;
use super::rules::Rule;
use super::table::{Check, ensure, says};
use super::trial::{Observed, RUN_CODE, denied_under, is_shell};
use super::wording::{HINT, LOST_MODE, Refusal};

pub struct Judge<'a> {
    contract: &'a Contract<'a>,
    setting: Setting,
    observed: &'a Observed,
    fields: &'a Value,
    request: Request,
}

impl<'a> Judge<'a> {
    pub fn new(contract: &'a Contract, setting: Setting, observed: &'a Observed) -> Self {
        let fields = &observed.trial.fields;
        Self { contract, setting, observed, fields, request: contract.classify(setting.policy, fields) }
    }

    /// Each rule that this call bears on, with how it fared.
    pub fn checks(&self) -> Vec<(Rule, Check)> {
        let outcome = self.outcome();
        let (is_denied, is_refused) = (denied_under(&self.observed.text).is_some(), self.observed.is_refusal());
        let has_words = is_denied && !(self.setting.code_mode && is_shell(self.observed.trial.tool));
        // A plain call is made after the grants.
        let follows_grants = self.request == Request::Plain && !self.setting.policy.grantable().is_empty();
        let has_default_reason = matches!(self.request, Request::Wider(..)) && reason_in(self.fields).is_empty();
        [
            Some((self.request.rule(), outcome.clone())),
            has_default_reason.then(|| (Rule::Unreasoned, outcome.clone())),
            follows_grants.then_some((Rule::Granted, outcome)),
            Some((Rule::Log, self.is_logged_as_sent())),
            is_refused.then(|| self.keeps_code()).flatten().map(|check| (Rule::Codes, check)),
            (!is_refused && !self.setting.code_mode).then(|| (Rule::Card, self.has_card())),
            has_words.then(|| (Rule::Hint, self.hints_if_it_should())),
            has_words.then(|| self.notices_lost_mode()).flatten().map(|check| (Rule::LostMode, check)),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    /// Its row of the table of calls: who was asked, what it could write, and what the model was told.
    pub fn outcome(&self) -> Check {
        match self.contract.expect(self.setting.policy, self.request) {
            Expected::Runs(mode) => self.observed.ran_under(mode),
            Expected::RunsOrRefused(mode) if !self.observed.is_refusal() => self.observed.ran_under(mode),
            _ => self.observed.was_refused().and_then(|()| self.refusal().meets(self.contract)),
        }?;
        self.asked_as_it_should()
    }

    fn refusal(&self) -> Refusal<'_> {
        Refusal { text: &self.observed.text, fields: self.fields, request: self.request, setting: self.setting }
    }

    fn asked_as_it_should(&self) -> Check {
        let (prompts, audit) = (&self.observed.record.prompts, &self.observed.record.audit);
        ensure(prompts.len() == usize::from(self.request.prompts()), || format!("the prompts were {prompts:?}"))?;
        let pair: &[&str] = if self.request.is_audited() { &["approval/asked", "approval/decided"] } else { &[] };
        ensure(audit == pair, || format!("the audit log has {audit:?}"))?;
        let Request::Wider(mode, Ending::Granted) = self.request else { return Ok(()) };
        let reason = Some(reason_in(self.fields)).filter(|reason| !reason.is_empty()).unwrap_or("no reason");
        says(&prompts[0], &mode.to_string(), true).and(says(&prompts[0], reason, true))
    }

    fn is_logged_as_sent(&self) -> Check {
        let (logged, sent) = (&self.observed.record.logged, self.observed.trial.call().arguments);
        ensure(!logged.is_empty() && logged.iter().all(|each| *each == sent), || {
            format!("was logged as {}", Value::from(logged.clone()))
        })
    }

    pub fn keeps_code(&self) -> Option<Check> {
        let (expected, code) = (self.contract.stock_code(self.fields, self.request)?, &self.observed.record.code);
        Some(ensure(code.as_deref() == Some(expected), || format!("has the code {code:?} instead of {expected}")))
    }

    fn has_card(&self) -> Check {
        ensure(self.observed.record.has_usual_card, || "its card is not that of a plain call".into())
    }

    pub fn hints_if_it_should(&self) -> Check {
        let (text, should) = (&self.observed.text, self.contract.hints(self.setting.policy));
        match self.observed.trial.tool {
            RUN_CODE => says(text, "escalation", should).and(says(text, "Earlier effects", true)),
            _ => says(text, HINT, should),
        }
    }

    /// The contract is silent on a reason beside a null or blank mode.
    fn notices_lost_mode(&self) -> Option<Check> {
        if let Err(fault) = self.contract.needs(REDUNDANT) {
            return Some(Err(fault));
        }
        let has_reason = !reason_in(self.fields).is_empty();
        let is_alone = has_reason && self.fields.get(MODE).is_none();
        let is_unclear =
            has_reason && self.request == Request::Nothing && !is_alone && self.fields[MODE] != USE_DEFAULT;
        let is_grantable = !self.setting.policy.grantable().is_empty();
        let applies = !is_unclear && (is_grantable || self.contract.has(NARROW));
        applies.then(|| says(&self.observed.text, LOST_MODE, is_alone && is_grantable))
    }
}
