//! Living beside other plugins.

use serde_json::{Value, json};

use super::{Play, calls, denials, shown};
use crate::verify::contract::{MODE, REASON, SAY_NOTHING, USE_DEFAULT};
use crate::verify::policy::{FULL_NEVER, Mode, READ_ONLY, READ_ONLY_NEVER, WORKSPACE};
use crate::verify::rules::Rule::{Foreign, Lookalike, Scopes, SdkEdit, Wrapper};
use crate::verify::stage::Chat;
use crate::verify::table::{Check, ensure, says};
use crate::verify::trial::fields;

pub fn registered_wrappers(play: &Play) -> Check {
    wrapped(play, "registers-wrappers")
}

pub fn reassigned_execute(play: &Play) -> Check {
    wrapped(play, "reassigns-execute")
}

fn wrapped(play: &Play, neighbour: &str) -> Check {
    for policy in [READ_ONLY, READ_ONLY_NEVER] {
        let (mut chat, case) = (play.open_beside(neighbour, policy)?, format!("a plugin that {neighbour} ({policy})"));
        play.check(Wrapper, &case, shown::offers_its_due(play, &chat));
        play.try_fields(&mut chat, &play.own_tools(), &calls::some_kinds(), Some(Wrapper))?;
        play.check(Wrapper, &case, denials::job_hints_if_it_should(play, &mut chat));
    }
    Ok(())
}

pub fn sdk_edits(play: &Play) -> Check {
    let has = |chat: &Chat, words| ensure(chat.seen.system.contains(words), || format!("\"{words}\" is gone"));
    for policy in [WORKSPACE, FULL_NEVER] {
        let edited = play.open_beside("edits-sdk", policy.in_code_mode())?;
        play.check(SdkEdit, policy, has(&edited, "Edited by a plugin.").and(shown::has_fields(play, &edited)));
        let replaced = play.open_beside("replaces-sdk", policy.in_code_mode())?;
        let is_alone = ensure(replaced.seen.declarations_of("file_path") == 0, || "the SDK is back".into());
        play.check(SdkEdit, policy, has(&replaced, "Replaced by a plugin.").and(is_alone));
        let native = play.open_beside("edits-sdk", policy)?;
        play.check(SdkEdit, format!("the four keys ({policy})"), shown::has_fields(play, &native));
    }
    Ok(())
}

pub fn scopes(play: &Play) -> Check {
    let other = play.open(FULL_NEVER)?;
    for chat in [play.open(WORKSPACE)?, play.open(WORKSPACE.in_code_mode())?] {
        let strays: Vec<String> = play.dsh.ask(json!({ "op": "strayHooks", "chat": chat.id, "other": other.id }))?;
        play.check(Scopes, chat.setting, ensure(strays.is_empty(), || format!("{strays:?} reached another agent")));
    }
    Ok(())
}

pub fn third_party_tools(play: &Play) -> Check {
    for policy in [READ_ONLY, WORKSPACE, FULL_NEVER] {
        let mut chat = play.open_beside("third-party-tools", policy)?;
        play.check(Foreign, policy, keeps_its_own(&mut chat));
        play.check(Lookalike, policy, is_offered_what_it_accepts(&mut chat));
    }
    Ok(())
}

fn keeps_its_own(chat: &mut Chat) -> Check {
    let schema = chat.seen.tool("foreign").ok_or("it is not shown")?.parameters["properties"].clone();
    let own = json!({ MODE: { "type": "string", "enum": ["mine", "theirs"] }, REASON: { "type": "string" } });
    ensure(schema == own, || format!("its fields became {schema}"))?;
    [fields(chat.setting.policy.mode, ()), fields(USE_DEFAULT, ""), fields("mine", "")].into_iter().try_for_each(
        |sent| {
            let received = chat.call_one("foreign", sent.clone())?;
            let is_same = serde_json::from_str::<Value>(&received).is_ok_and(|received| received == sent);
            ensure(is_same, || format!("{sent} became {received}"))
        },
    )
}

fn is_offered_what_it_accepts(chat: &mut Chat) -> Check {
    let offered = chat.seen.tool("lookalike").ok_or("it is not shown")?.offered();
    let is_accepted = |value: &String| Mode::TARGETS.iter().any(|mode| mode.to_string() == *value);
    ensure(offered.iter().all(is_accepted), || format!("it is shown {offered:?}"))?;
    Mode::TARGETS
        .iter()
        .try_for_each(|mode| says(&chat.call_one("lookalike", fields(mode, SAY_NOTHING))?, USE_DEFAULT, false))
}
