//! The same contract, through each of the other ways to make a call.

use serde_json::json;

use super::calls::{every_kind, some_kinds};
use super::{Play, denials, endings, shown};
use crate::verify::contract::{MODE, REASON, SAY_YES, USE_DEFAULT};
use crate::verify::policy::{FULL_NEVER, Mode, Policy, READ_ONLY, READ_ONLY_NEVER, WORKSPACE};
use crate::verify::rules::Rule::{ApplyPatch, CodeMode, OtherShell, PluginManager, RunCode, Unconfined};
use crate::verify::table::{Check, ensure, not_applicable, says};
use crate::verify::trial::{self, Place, RUN_CODE, fields};
use crate::verify::wording::RETRY;

const NOT_IN_RELEASE: &str = "this release has no such tool";

pub fn code_mode(play: &Play) -> Check {
    for policy in Policy::all() {
        let mut chat = play.open(policy.in_code_mode())?;
        play.try_fields(&mut chat, &["write"], &every_kind(), Some(CodeMode))?;
        play.try_fields(&mut chat, &[play.dsh.composition.shell(), "edit"], &some_kinds(), Some(CodeMode))?;
        if policy.mode == Mode::ReadOnly {
            play.check(CodeMode, format!("a job ({policy})"), denials::job_hints_if_it_should(play, &mut chat));
        }
    }
    Ok(())
}

pub fn run_code(play: &Play) -> Check {
    if !play.contract.release.confines_programs {
        return not_applicable("it has neither field in this release");
    }
    for policy in [READ_ONLY, READ_ONLY_NEVER, WORKSPACE, FULL_NEVER] {
        let mut chat = play.open(policy.in_code_mode())?;
        let tool = chat.seen.tool(RUN_CODE).ok_or("run_code is not shown")?;
        let (offered, due) = (tool.offered(), play.contract.shown(policy));
        play.check(RunCode, policy, ensure(offered == due, || format!("it shows {offered:?}")));
        play.check(RunCode, policy, says(&tool.description, "Earlier effects", true));
        let sets = if policy == FULL_NEVER || policy == READ_ONLY_NEVER { some_kinds() } else { every_kind() };
        play.try_fields(&mut chat, &[RUN_CODE], &sets, Some(RunCode))?;
    }
    Ok(())
}

/// Each call that runs costs a start of PowerShell, so there are few of those.
pub fn pwsh(play: &Play) -> Check {
    let cases = [
        (
            READ_ONLY,
            vec![json!({ REASON: SAY_YES }), fields(Mode::WorkspaceWrite, SAY_YES), fields("require", SAY_YES)],
        ),
        (
            READ_ONLY_NEVER,
            vec![fields((), ()), fields(Mode::WorkspaceWrite, SAY_YES), fields(Mode::WorkspaceWrite, "")],
        ),
        (FULL_NEVER, vec![fields(Mode::DangerFullAccess, "List the folder."), fields("Read-Only", SAY_YES)]),
    ];
    for (policy, sets) in cases {
        let mut chat = play.open(policy)?;
        let description = &chat.seen.tool("pwsh").ok_or("pwsh is not shown")?.description;
        let has_facts =
            ["ConstrainedLanguage", "named pipes"].iter().try_for_each(|fact| says(description, fact, true));
        play.check(OtherShell, policy, shown::offers_its_due(play, &chat).and(has_facts));
        play.try_fields(&mut chat, &["pwsh"], &sets, Some(OtherShell))?;
    }
    play.check(OtherShell, "a job", denials::job_hints_if_it_should(play, &mut play.open(READ_ONLY_NEVER)?));
    Ok(())
}

pub fn apply_patch(play: &Play) -> Check {
    Policy::all().try_for_each(|policy| {
        let mut chat = play.open(policy)?;
        chat.seen.tool("apply_patch").map_or(not_applicable(NOT_IN_RELEASE), |_| Ok(()))?;
        play.try_fields(&mut chat, &["apply_patch"], &every_kind(), Some(ApplyPatch))
    })
}

pub fn plugin_manager(play: &Play) -> Check {
    let (neighbour, tool) = ("plugin-manager", "plugin_manager");
    play.open_beside(neighbour, WORKSPACE)?.seen.tool(tool).map_or(not_applicable(NOT_IN_RELEASE), |_| Ok(()))?;
    endings::without_fields(play, PluginManager, neighbour, tool, json!({ "action": "list_bundles" }))
}

/// Stock DSH shows such a tool neither field, and refuses them as it sees fit, with no advice of ours.
pub fn unconfined(play: &Play) -> Check {
    let mut chat = play.open(WORKSPACE)?;
    play.check(
        Unconfined,
        "the request",
        says(&chat.seen.prefix(), MODE, false).map_err(|_| "it names the field".into()),
    );
    play.check(Unconfined, "the policy text", says(&chat.seen.said, shown::NO_NEED, false));
    for tool in play.own_tools() {
        let plain = trial::make_one(&mut chat, tool, &json!({}), Place::Outside)?;
        play.check(Unconfined, format!("{tool} {{}}"), plain.ran_under(Mode::DangerFullAccess));
        for fields in [fields(Mode::DangerFullAccess, SAY_YES), fields(USE_DEFAULT, SAY_YES)] {
            let asked = trial::make_one(&mut chat, tool, &fields, Place::Workspace)?;
            let is_stock =
                says(&asked.text, "not available in this composition", true).and(says(&asked.text, RETRY, false));
            play.check(Unconfined, format!("{tool} {fields}"), asked.was_refused().and(is_stock));
        }
    }
    Ok(())
}
