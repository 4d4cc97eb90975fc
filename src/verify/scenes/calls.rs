//! What each kind of call gets.

use serde_json::{Value, json};

use super::{Play, shown};
use crate::verify::contract::{
    CANCEL, DEFAULT_REASON, MODE, NEUTRAL, REASON, SAY_NO, SAY_NOTHING, SAY_YES, USE_DEFAULT,
};
use crate::verify::judge::Judge;
use crate::verify::policy::Mode::{DangerFullAccess, ReadOnly, WorkspaceWrite};
use crate::verify::policy::{FULL_NEVER, Policy, READ_ONLY, WORKSPACE, WORKSPACE_NEVER};
use crate::verify::rules::Rule::{self, *};
use crate::verify::stage::USUAL_SHELL;
use crate::verify::table::{Check, ensure};
use crate::verify::trial::{self, Place, fields};

/// The rules that calls of every kind bear on.
const COMMON_ROWS: [Rule; 5] = [Codes, Card, Log, Hint, LostMode];

#[rustfmt::skip]
pub const TABLE_ROWS: &[Rule] = &[
    Nothing, Standing, Narrower, UnknownAtTheTop, Unknown, Unreasoned, Granted,
    Rejected, Cancelled, ApprovalsOff, Unanswered, Codes, Card, Log, Hint, LostMode,
];

/// Between them these reach every row of the table under some policy. The plain call comes last,
/// to show that no grant outlives its own call.
pub fn every_kind() -> Vec<Value> {
    vec![
        fields((), ()),
        fields(" ", ""),
        fields(USE_DEFAULT, SAY_YES),
        json!({ MODE: USE_DEFAULT }),
        json!({ REASON: SAY_YES }),
        fields(ReadOnly, SAY_YES),
        fields("Read-Only", SAY_YES),
        fields("workspace_write", SAY_YES),
        fields(" Workspace Write", ""),
        json!({ MODE: WorkspaceWrite }),
        fields(WorkspaceWrite, SAY_YES),
        fields(DangerFullAccess, " "),
        fields(DangerFullAccess, ()),
        fields(DangerFullAccess, SAY_NO),
        fields(DangerFullAccess, CANCEL),
        fields(DangerFullAccess, SAY_NOTHING),
        fields(DangerFullAccess, SAY_YES),
        fields("Danger_Full_Access", SAY_YES),
        fields("require_escalated", SAY_YES),
        fields("null", SAY_YES),
        fields(2, SAY_YES),
        json!({}),
    ]
}

/// One of each row, for where a call takes long or the whole table has been seen already.
pub fn some_kinds() -> Vec<Value> {
    vec![
        fields((), ()),
        json!({ REASON: SAY_YES }),
        fields(WorkspaceWrite, SAY_YES),
        fields(DangerFullAccess, ""),
        fields(DangerFullAccess, SAY_NO),
        fields("require_escalated", SAY_YES),
    ]
}

pub fn table(play: &Play) -> Check {
    let wants = |rule| play.table.wanted.has(rule);
    for policy in Policy::all() {
        let is_needed = |fields: &Value| {
            let rule = play.contract.classify(policy, fields).rule();
            wants(rule) || COMMON_ROWS.into_iter().any(wants) || (*fields == json!({}) && wants(Granted))
        };
        let sets: Vec<_> = every_kind().into_iter().filter(is_needed).collect();
        play.try_fields(&mut play.open(policy)?, &play.own_tools(), &sets, None)?;
    }
    Ok(())
}

/// The least that tells a DSH with these fixes from one without.
pub fn each_fix(play: &Play) -> Check {
    let mut chat = play.open(WORKSPACE)?;
    play.check(Present, chat.setting, shown::has_fields(play, &chat));
    let unreasoned = play.contract.has(DEFAULT_REASON).then(|| fields(DangerFullAccess, ""));
    for fields in [fields((), ()), fields(ReadOnly, SAY_YES)].into_iter().chain(unreasoned) {
        let observed = trial::make_one(&mut chat, "write", &fields, Place::Workspace)?;
        play.check(Present, format!("write {fields}"), Judge::new(&play.contract, chat.setting, &observed).outcome());
    }
    Ok(())
}

/// Each call is made from a schema that a switch has just made stale.
pub fn late(play: &Play) -> Check {
    for (shown, actual) in [(READ_ONLY, WORKSPACE), (FULL_NEVER, READ_ONLY), (WORKSPACE_NEVER, READ_ONLY)] {
        let mut chat = play.open(shown)?;
        chat.switch_to(actual)?;
        play.try_fields(&mut chat, &play.own_tools(), &[fields(WorkspaceWrite, SAY_YES)], Some(Late))?;
    }
    Ok(())
}

/// A model that has to fill every field that it is shown, and takes the first value.
pub fn forced(play: &Play) -> Check {
    play.contract.needs(NEUTRAL)?;
    for policy in Policy::all() {
        let mut chat = play.open(policy)?;
        for tool in play.own_tools() {
            let offered = chat.seen.tool(tool).map(|schema| schema.offered()).unwrap_or_default();
            let filled = offered.first().map_or(json!({}), |first| fields(first, "Required."));
            let observed = trial::make_one(&mut chat, tool, &filled, Place::Workspace)?;
            let prompts = &observed.record.prompts;
            let unprompted = ensure(prompts.is_empty(), || format!("prompted: {prompts:?}"));
            play.check(Forced, format!("{tool} {filled} ({policy})"), unprompted.and(observed.ran_under(policy.mode)));
        }
    }
    Ok(())
}

/// Calls that real models and gateways have made.
pub fn reported(play: &Play) -> Check {
    let calls = [
        (WORKSPACE, "write", fields(WorkspaceWrite, "把笔记存到工作区")),
        (WORKSPACE, USUAL_SHELL, fields(WorkspaceWrite, "")),
        (WORKSPACE, USUAL_SHELL, fields((), ())),
        (WORKSPACE, USUAL_SHELL, fields("require", "Print the date.")),
        (WORKSPACE, "edit", json!({ REASON: "Fix the typo." })),
        (WORKSPACE_NEVER, "write", fields(WorkspaceWrite, "")),
        (FULL_NEVER, "edit", fields(DangerFullAccess, "Update the note.")),
        (FULL_NEVER, USUAL_SHELL, fields(DangerFullAccess, "List the folder.")),
        (FULL_NEVER, USUAL_SHELL, fields(WorkspaceWrite, "Run the tests.")),
        (READ_ONLY, "write", fields(WorkspaceWrite, "The write was just denied.")),
    ];
    calls.into_iter().try_for_each(|(policy, tool, fields)| {
        play.try_fields(&mut play.open(policy)?, &[tool], &[fields], Some(Reported))
    })
}
