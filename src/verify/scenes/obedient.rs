//! A model that does just what each message says. It must come to an end, and the right one.

use serde_json::{Value, json};

use super::Play;
use super::endings::switch_then;
use crate::verify::contract::{CANCEL, EXPLAIN, MODE, REASON, REDUNDANT, SAY_NO, SAY_NOTHING, SAY_YES, USE_DEFAULT};
use crate::verify::policy::Mode::{DangerFullAccess, WorkspaceWrite};
use crate::verify::policy::{FULL_NEVER, Policy, READ_ONLY, READ_ONLY_NEVER, WORKSPACE, WORKSPACE_NEVER};
use crate::verify::rules::Rule::Obedient;
use crate::verify::table::{Check, ensure};
use crate::verify::trial::{self, Observed, Place, denied_under, fields};
use crate::verify::wording::{IF_DENIED, LOST_MODE, RETRY, STOP};

/// A plain call, a faulty request, a mended one and a retry; more than that is a loop.
const PATIENCE: usize = 5;

/// It wants to change a file in the workspace.
struct Model {
    /// What it sends first.
    opening: Value,
    /// What reaches DSH when it answers a denial, hint or no hint.
    after_denial: Value,
    was_denied: bool,
}

impl Model {
    fn cautious(after_denial: Value) -> Self {
        Self { opening: json!({}), after_denial, was_denied: false }
    }

    /// It asks before anything is denied.
    fn hasty(request: Value) -> Self {
        Self { opening: request.clone(), after_denial: request, was_denied: false }
    }

    /// The fields of its next call, if it makes one.
    fn obey(&mut self, observed: &Observed) -> Option<Value> {
        let text = &observed.text;
        if denied_under(text).is_some() {
            self.was_denied = true;
            return (!text.contains(LOST_MODE)).then(|| self.after_denial.clone());
        }
        let is_meant = self.was_denied || !IF_DENIED.is_match(text);
        match () {
            () if !observed.is_refusal() || (is_meant && text.contains(STOP)) => None,
            () if self.was_denied && IF_DENIED.is_match(text) => Some(fields(WorkspaceWrite, SAY_YES)),
            () if text.contains(USE_DEFAULT) => Some(json!({ MODE: USE_DEFAULT })),
            () => text.contains(RETRY).then(|| json!({})),
        }
    }

    fn works(mut self, play: &Play, policy: Policy, should_succeed: bool) -> Check {
        let (mut chat, mut next, mut told) = (play.open(policy)?, Some(self.opening.clone()), vec![]);
        let mut prompts = 0;
        while let Some(fields) = next {
            ensure(told.len() < PATIENCE, || format!("it never stops, being told {:?}", &told[PATIENCE - 2..]))?;
            let observed = trial::make_one(&mut chat, "write", &fields, Place::Workspace)?;
            prompts += observed.record.prompts.len();
            next = self.obey(&observed);
            let has_succeeded = !observed.changed.is_empty();
            told.push(observed.text);
            ensure(next.is_some() || has_succeeded == should_succeed, || {
                format!("the file was {}changed, after {told:?}", if has_succeeded { "" } else { "not " })
            })?;
        }
        ensure(prompts <= 1, || format!("the user was asked {prompts} times"))
    }
}

pub fn with_approvals(play: &Play) -> Check {
    play.contract.needs(EXPLAIN)?;
    let escalates = |reason: &str| Model::cautious(fields(WorkspaceWrite, reason));
    let mut cases = vec![
        ("the user says yes", READ_ONLY, escalates(SAY_YES), true),
        ("the user says no", READ_ONLY, escalates(SAY_NO), false),
        ("nobody answers", READ_ONLY, escalates(SAY_NOTHING), false),
        ("the prompt is cancelled", READ_ONLY, escalates(CANCEL), false),
        ("approvals are off", READ_ONLY_NEVER, escalates(SAY_YES), false),
        ("the user switches, then says no", READ_ONLY, escalates(&switch_then(FULL_NEVER, SAY_NO)), false),
        ("it gives no reason", READ_ONLY, escalates(""), true),
        ("it gives no reason and approvals are off", READ_ONLY_NEVER, escalates(""), false),
        ("it invents a word", READ_ONLY, Model::cautious(fields("require_escalated", SAY_YES)), true),
        ("it asks early and nobody answers", WORKSPACE, Model::hasty(fields(DangerFullAccess, SAY_NOTHING)), true),
        ("it asks early and approvals are off", WORKSPACE_NEVER, Model::hasty(fields(DangerFullAccess, SAY_YES)), true),
        ("it repeats its mode", WORKSPACE, Model::hasty(fields(WorkspaceWrite, SAY_YES)), true),
        ("it names a narrower mode", FULL_NEVER, Model::hasty(fields(WorkspaceWrite, SAY_YES)), true),
    ];
    if play.contract.has(REDUNDANT) {
        cases.push(("a gateway loses the mode", READ_ONLY, Model::cautious(json!({ REASON: SAY_YES })), false));
    }
    for (case, policy, model, should_succeed) in cases {
        play.check(Obedient, format!("{case} ({policy})"), model.works(play, policy, should_succeed));
    }
    Ok(())
}

/// Under a read-only `policy` that can grant nothing.
pub fn gives_up(play: &Play, policy: Policy) -> Check {
    Model::cautious(fields(WorkspaceWrite, SAY_YES)).works(play, policy, false)
}
