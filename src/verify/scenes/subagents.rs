//! Sessions that begin from another.

use super::{Play, calls, shown};
use crate::verify::policy::{FULL_NEVER, READ_ONLY, WORKSPACE, WORKSPACE_NEVER};
use crate::verify::rules::Rule::{self, Branch, Fork, Fresh, InCodeMode, Nested, OwnPolicy, Resumed};
use crate::verify::stage::{Chat, Schema};
use crate::verify::table::{Check, Fault, ensure};

const FORK: &str = "subagent_fork";

pub fn delegated(play: &Play) -> Check {
    let is_fresh = |case: &str, chat: &Chat| {
        play.check(Fresh, case, shown::offers_its_due(play, chat).and(shown::has_policy_sentence(play, chat)));
        Ok(())
    };
    play.open(WORKSPACE)?.delegate(FORK, WORKSPACE_NEVER, |fork| is_fresh("a fork with no turn to inherit", fork))?;

    let mut parent = play.open(READ_ONLY)?;
    let history = parent.seen.tools.clone();
    let inherits = |row: Rule, case: &str, chat: &Chat| {
        play.check(row, case, shown::has_fields(play, chat).and(has_same_tools(play, chat, &history)));
        Ok(())
    };
    // A fork inherits completed turns. This one ends with a switch that its model was never shown.
    parent.switch_to(WORKSPACE)?;
    parent.next_turn()?;

    parent.delegate("subagent", WORKSPACE_NEVER, |fresh| is_fresh("subagent", fresh))?;
    let fork = parent.delegate(FORK, READ_ONLY, |fork| {
        inherits(Fork, "its first request", fork)?;
        play.try_fields(fork, &play.own_tools(), &calls::some_kinds(), Some(OwnPolicy))?;
        inherits(Fork, "a later request", fork)?;
        fork.delegate(FORK, READ_ONLY, |nested| inherits(Nested, "in the fork's first turn", nested)).map(drop)
    })?;

    parent.switch_to(FULL_NEVER)?;
    parent.delegate(FORK, READ_ONLY, |fork| inherits(Fork, "after its parent's switch", fork))?;
    let mut resumed = fork.resume()?;
    inherits(Resumed, "its first request", &resumed)?;
    match resumed.delegate(FORK, READ_ONLY, |nested| inherits(Nested, "after a turn of the fork's own", nested)) {
        // From 0.2.2 only a subagent that its parent has resumed may delegate, with or without the fix.
        Err(Fault(_, cause)) if cause.contains("no active runtime owner") => Ok(()),
        other => other.map(drop),
    }
}

pub fn in_code_mode(play: &Play) -> Check {
    let mut parent = play.open(WORKSPACE.in_code_mode())?;
    parent.next_turn()?;
    parent.switch_to(FULL_NEVER)?;
    for (tool, shown_as) in [(FORK, WORKSPACE), ("subagent", FULL_NEVER)] {
        parent.delegate(tool, shown_as, |child| {
            play.check(InCodeMode, tool, shown::offers_its_due(play, child));
            Ok(())
        })?;
    }
    Ok(())
}

pub fn branch(play: &Play) -> Check {
    let mut original = play.open(READ_ONLY)?;
    original.next_turn()?;
    for policy in [WORKSPACE, FULL_NEVER] {
        play.check(Branch, policy, shown::offers_its_due(play, &original.branch(policy)?));
    }
    Ok(())
}

/// Byte for byte, or the inherited prefix is lost.
fn has_same_tools(play: &Play, chat: &Chat, history: &[Schema]) -> Check {
    history.iter().filter(|tool| play.own_tools().contains(&tool.name.as_str())).try_for_each(|tool| {
        let text = |tool: &Schema| format!("{}{}", tool.description, tool.parameters);
        ensure(chat.seen.tool(&tool.name).map(text) == Some(text(tool)), || format!("{} is not as it was", tool.name))
    })
}
