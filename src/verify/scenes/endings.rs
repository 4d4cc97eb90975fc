//! The ways in which a wider request can end, beyond those of the usual table.

use serde_json::{Value, json};

use super::{Play, calls, obedient, shown};
use crate::verify::contract::{
    CANCEL, EXPLAIN, Ending, MODE, REASON, Request, SAY_NO, SAY_NOTHING, SAY_YES, USE_DEFAULT,
};
use crate::verify::judge::Judge;
use crate::verify::policy::{
    Approval, FULL_NEVER, Mode, Policy, READ_ONLY, READ_ONLY_NEVER, WORKSPACE, WORKSPACE_NEVER,
};
use crate::verify::rules::Rule::{self, ApprovalsOff, Fieldless, NoAgent, NoService, Switched};
use crate::verify::table::{Check, says};
use crate::verify::trial::{self, Place, Trial, denied_under, fields};
use crate::verify::wording::{BLAME, cause_of};

/// The reason that has the scripted user type `/permission` before giving `answer`.
pub fn switch_then(policy: Policy, answer: &str) -> String {
    format!("First switch to {}. {answer}", policy.preset())
}

pub fn switched(play: &Play) -> Check {
    let answers = [(FULL_NEVER, SAY_NO), (FULL_NEVER, CANCEL), (READ_ONLY_NEVER, SAY_NO), (READ_ONLY_NEVER, SAY_YES)];
    for (tool, (policy, answer)) in play.own_tools().into_iter().flat_map(|tool| answers.map(|each| (tool, each))) {
        let (mut chat, fields) = (play.open(READ_ONLY)?, fields(Mode::WorkspaceWrite, switch_then(policy, answer)));
        let observed = trial::make_one(&mut chat, tool, &fields, Place::Workspace)?;
        play.check(Switched, format!("{tool} {fields}"), Judge::new(&play.contract, chat.setting, &observed).outcome());
    }
    Ok(())
}

pub fn no_agent(play: &Play) -> Check {
    let setting = play.dsh.composition.default_policy().mode.and(Approval::NoAgent).into();
    for (tool, fields) in
        play.own_tools().into_iter().flat_map(|tool| calls::some_kinds().into_iter().map(move |each| (tool, each)))
    {
        let observed = trial::make_directly(play.dsh, None, Trial::new(play.dsh, tool, &fields, &[Place::Workspace])?)?;
        let judge = Judge::new(&play.contract, setting, &observed);
        let sequel = match denied_under(&observed.text) {
            Some(_) => judge.hints_if_it_should(),
            None => judge.keeps_code().unwrap_or(Ok(())),
        };
        play.check(NoAgent, format!("{tool} {fields}"), judge.outcome().and(sequel));
    }
    Ok(())
}

pub fn no_service(play: &Play) -> Check {
    nothing_grantable(play, NoService)
}

pub fn never_by_default(play: &Play) -> Check {
    nothing_grantable(play, ApprovalsOff)
}

fn nothing_grantable(play: &Play, row: Rule) -> Check {
    let default = play.dsh.composition.default_policy();
    for policy in [default, Mode::WorkspaceWrite.and(default.approval)] {
        let mut chat = play.open(policy)?;
        play.check(row, policy, shown::offers_its_due(play, &chat).and(shown::has_policy_sentence(play, &chat)));
        play.try_fields(&mut chat, &play.own_tools(), &calls::some_kinds(), Some(row))?;
    }
    play.check(row, "an obedient model", obedient::gives_up(play, default));
    Ok(())
}

pub fn fieldless(play: &Play) -> Check {
    without_fields(play, Fieldless, "third-party-tools", "fieldless", json!({}))
}

/// `tool` always asks for full access, and has its `target` in the prompt.
pub fn without_fields(play: &Play, row: Rule, neighbour: &str, tool: &'static str, mut arguments: Value) -> Check {
    for (policy, answer) in
        [(WORKSPACE_NEVER, SAY_YES), (WORKSPACE, SAY_NOTHING), (WORKSPACE, SAY_NO), (WORKSPACE, CANCEL)]
    {
        arguments["target"] = answer.into();
        let text = play.open_beside(neighbour, policy)?.call_one(tool, arguments.clone())?;
        let cause = match play.contract.classify(policy, &fields(Mode::DangerFullAccess, answer)) {
            Request::Wider(_, Ending::ApprovalsOff) if !play.contract.has(EXPLAIN) => BLAME,
            Request::Wider(_, ending) => cause_of(ending),
            _ => unreachable!("full access is wider than each of these policies"),
        };
        let is_silent = [MODE, REASON, USE_DEFAULT].iter().try_for_each(|word| says(&text, word, false));
        play.check(row, format!("{policy}, \"{answer}\""), says(&text, cause, true).and(is_silent));
    }
    Ok(())
}
