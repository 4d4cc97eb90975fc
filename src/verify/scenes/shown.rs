//! What a request shows the model.

use serde_json::{Value, json};

use super::Play;
use crate::verify::contract::{MODE, NARROW, NEUTRAL, REASON, SAY_NO, USE_DEFAULT};
use crate::verify::policy::{Approval, FULL_NEVER, Mode, Policy, READ_ONLY, WORKSPACE, WORKSPACE_NEVER};
use crate::verify::rules::Rule::{self, *};
use crate::verify::stage::{Chat, Schema};
use crate::verify::table::{Check, ensure, not_applicable, says};
use crate::verify::trial::{self, Place, RUN_CODE, fields};

/// Words that only a lesson in escalation has.
const TEACHING: [&str; 4] = ["scalat", MODE, REASON, "approval prompt"];
/// From 0.2.2 a runtime may say what becomes of a program's variables, which tells nobody how to ask.
const RUNTIME_FACT: &str = "Approved sandbox escalations use a fresh environment";
pub const NO_NEED: &str = "needs no sandbox_permissions";

pub fn native(play: &Play) -> Check {
    let registered = registered(play)?;
    for policy in Policy::all() {
        let mut chat = play.open(policy)?;
        play.check(Fields, policy, has_fields(play, &chat).and(keeps_other_fields(&chat, &registered)));
        play.check(Prose, policy, teaches_only_what_is_shown(play, &chat).and(keeps_prose(play, &chat, &registered)));
        play.check(Neutral, policy, explains_neutral(play, &chat));
        play.check(Context, policy, has_policy_sentence(play, &chat));
        play.check(Stable, policy, is_stable(&mut chat));
    }
    Ok(())
}

pub fn sdk(play: &Play) -> Check {
    for policy in Policy::all() {
        let mut chat = play.open(policy.in_code_mode())?;
        play.check(Sdk, policy, offers_its_due(play, &chat).and(has_policy_sentence(play, &chat)));
        let before = chat.seen.prefix();
        chat.next_turn()?;
        play.check(Sdk, policy, ensure(chat.seen.prefix() == before, || "it changed with no switch".into()));
    }
    switch_through(play, play.open(WORKSPACE.in_code_mode())?, Sdk)
}

pub fn python_sdk(play: &Play) -> Check {
    for policy in [READ_ONLY, WORKSPACE, WORKSPACE_NEVER, FULL_NEVER] {
        let chat = match play.open_beside("python-runtime", policy.in_code_mode()) {
            Ok(chat) if chat.seen.system.contains("async def") => chat,
            Err(fault) if !fault.1.to_lowercase().contains("typescript") => return Err(fault),
            _ => return not_applicable("this release has an SDK only for TypeScript"),
        };
        play.check(PythonSdk, policy, offers_its_due(play, &chat));
    }
    Ok(())
}

pub fn switches(play: &Play) -> Check {
    switch_through(play, play.open(WORKSPACE)?, Switch)
}

/// Changes the mode, the approval policy and both, and ends where it began.
fn switch_through(play: &Play, mut chat: Chat, row: Rule) -> Check {
    let first = chat.seen.tools.clone();
    for policy in [FULL_NEVER, READ_ONLY, WORKSPACE, WORKSPACE_NEVER, WORKSPACE] {
        chat.switch_to(policy)?;
        trial::make_one(&mut chat, "write", &json!({}), Place::Workspace)?;
        play.check(row, format!("after a switch to {policy}"), has_fields(play, &chat));
    }
    play.check(row, "back where it began", ensure(chat.seen.tools == first, || "the tools differ".into()));
    Ok(())
}

pub fn registry(play: &Play) -> Check {
    let before = registered(play)?;
    let mut chats = [play.open(READ_ONLY)?, play.open(FULL_NEVER)?, play.open(WORKSPACE)?];
    for chat in &mut chats {
        chat.next_turn()?;
        play.check(Registry, chat.setting, has_fields(play, chat));
    }
    let stock = play.contract.shown(Mode::ReadOnly.and(Approval::NoAgent));
    let (after, assembled) = (registered(play)?, play.dsh.ask::<Vec<Schema>>(json!({ "op": "assembleWithoutAgent" }))?);
    for tool in play.own_tools() {
        let [before, after, assembled] =
            [&before, &after, &assembled].map(|all| all.iter().find(|each| each.name == tool));
        let offered = after.map(Schema::offered).unwrap_or_default();
        play.check(
            Registry,
            tool,
            ensure(before == after && offered == stock, || format!("is registered with {offered:?}")),
        );
        play.check(
            Agentless,
            tool,
            ensure(assembled.is_some() && assembled == before, || "is not as registered".into()),
        );
    }
    Ok(())
}

/// It holds in any mix of patched and stock packages, so it goes by what is shown and not by the table.
pub fn accepted(play: &Play) -> Check {
    let mut chat = play.open(READ_ONLY)?;
    for tool in play.own_tools() {
        for value in chat.seen.tool(tool).map(Schema::offered).unwrap_or_default() {
            let observed = trial::make_one(&mut chat, tool, &fields(&value, SAY_NO), Place::Workspace)?;
            let is_accepted = !observed.is_refusal() || !observed.record.prompts.is_empty();
            play.check(Accepted, format!("{tool} {value}"), ensure(is_accepted, || observed.text));
        }
    }
    Ok(())
}

/// The fields, and the words that go with them.
pub fn offers_its_due(play: &Play, chat: &Chat) -> Check {
    has_fields(play, chat)?;
    teaches_only_what_is_shown(play, chat)?;
    if play.contract.has(NEUTRAL) { explains_neutral(play, chat) } else { Ok(()) }
}

pub fn has_fields(play: &Play, chat: &Chat) -> Check {
    let (seen, expected) = (&chat.seen, play.contract.shown(chat.setting.shown_as));
    let has_either = |tool: &&Schema| !tool.field(MODE).is_null() || !tool.field(REASON).is_null();
    let mut enums: Vec<_> = seen.tools.iter().filter(has_either).map(Schema::offered).collect();
    enums.extend(seen.offered_in_sdk());
    let is_presented = chat.setting.code_mode == seen.tool(RUN_CODE).is_some();
    ensure(is_presented, || format!("{RUN_CODE} is {}", if chat.setting.code_mode { "missing" } else { "shown" }))?;
    let (reasons, wrong) = (seen.declarations_of(REASON), enums.iter().find(|values| **values != expected));
    let is_complete = if expected.is_empty() { enums.is_empty() } else { enums.len() >= play.own_tools().len() };
    ensure(wrong.is_none() && is_complete && reasons == enums.len(), || {
        format!(
            "shows {:?} in {} tools, and {reasons} reasons, instead of {expected:?}",
            wrong.or(enums.first()),
            enums.len()
        )
    })
}

fn registered(play: &Play) -> Check<Vec<Schema>> {
    play.dsh.ask(json!({ "op": "registered" }))
}

fn pairs<'a>(chat: &'a Chat, registered: &'a [Schema]) -> impl Iterator<Item = (&'a Schema, &'a Schema)> {
    registered.iter().filter_map(|own| Some((chat.seen.tool(&own.name)?, own)))
}

fn keeps_other_fields(chat: &Chat, registered: &[Schema]) -> Check {
    let others = |tool: &Schema| {
        let mut parameters = tool.parameters.clone();
        if let Value::Object(properties) = &mut parameters["properties"] {
            properties.retain(|name, _| ![MODE, REASON].contains(&name.as_str()));
        }
        parameters
    };
    pairs(chat, registered).try_for_each(|(shown, own)| {
        ensure(others(shown) == others(own), || format!("the other fields of {} changed", own.name))
    })
}

fn teaches_only_what_is_shown(play: &Play, chat: &Chat) -> Check {
    let prefix = chat.seen.prefix().replace(RUNTIME_FACT, "");
    let lesson = TEACHING.iter().find_map(|word| prefix.find(word));
    let lesson = lesson.filter(|_| play.contract.shown(chat.setting.shown_as).is_empty());
    let around =
        |at: usize| &prefix[prefix.floor_char_boundary(at.saturating_sub(60))..prefix.ceil_char_boundary(at + 60)];
    lesson.map_or(Ok(()), |at| Err(format!("it still says \"…{}…\"", around(at)).into()))
}

/// Where the fields are shown every description is whole, and elsewhere it still tells of the denial marker.
fn keeps_prose(play: &Play, chat: &Chat, registered: &[Schema]) -> Check {
    let (has_fields, marker) = (!play.contract.shown(chat.setting.shown_as).is_empty(), "file access denied");
    pairs(chat, registered).try_for_each(|(shown, own)| match has_fields || own.offered().is_empty() {
        true => ensure(shown.description == own.description, || format!("the description of {} changed", own.name)),
        false => says(&shown.description, marker, own.description.contains(marker)),
    })
}

fn explains_neutral(play: &Play, chat: &Chat) -> Check {
    play.contract.needs(NEUTRAL)?;
    let (seen, is_offered) = (&chat.seen, play.contract.shows_neutral(chat.setting.shown_as));
    let with_fields = seen.tools.iter().filter(|tool| !tool.offered().is_empty());
    for description in with_fields.flat_map(|tool| [MODE, REASON].map(|name| &tool.field(name)["description"])) {
        says(description.as_str().unwrap_or_default(), USE_DEFAULT, is_offered)?;
    }
    // In the SDK: once in each enum, and once in each of the two comments.
    let (mentions, due) = (seen.system.matches(USE_DEFAULT).count(), 3 * seen.offered_in_sdk().len());
    ensure(if is_offered { mentions >= due } else { mentions == 0 }, || format!("the SDK names it {mentions} times"))
}

pub fn has_policy_sentence(play: &Play, chat: &Chat) -> Check {
    let should = play.contract.has(NARROW) && chat.setting.shown_as == WORKSPACE;
    let has = [&chat.seen.said, &chat.seen.system].iter().any(|text| text.contains(NO_NEED));
    ensure(has == should, || format!("the policy text {} \"{NO_NEED}\"", if should { "lacks" } else { "says" }))
}

/// Across a refusal, a denial, a grant and a turn.
fn is_stable(chat: &mut Chat) -> Check {
    let before = chat.seen.prefix();
    let unchanged = |chat: &Chat| ensure(chat.seen.prefix() == before, || "they changed".into());
    for fields in [fields("other", ""), json!({}), fields(Mode::DangerFullAccess, "It needs to.")] {
        trial::make_one(chat, "write", &fields, Place::Outside)?;
        unchanged(chat)?;
    }
    chat.next_turn()?;
    unchanged(chat)
}
