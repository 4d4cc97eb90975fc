//! What the fixes must not loosen, and the one check that lives in the browser.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Play, calls};
use crate::verify::contract::{Expected, SAY_YES};
use crate::verify::policy::{Mode, Policy, WORKSPACE};
use crate::verify::rules::Rule::{Guard, OtherNull, UnknownStanding, WebCard};
use crate::verify::table::{Check, ensure, not_applicable, says};
use crate::verify::trial::{self, Place, Trial, fields};

pub fn web_card(play: &Play) -> Check {
    let runs = |fields: &Value| {
        let expected = |policy| play.contract.expect(policy, play.contract.classify(policy, fields));
        Policy::all().any(|policy| matches!(expected(policy), Expected::Runs(_)))
    };
    let calls: Vec<_> = calls::every_kind().into_iter().filter(runs).collect();
    let Some(cards) = play.dsh.ask::<Option<Vec<bool>>>(json!({ "op": "webCards", "calls": calls }))? else {
        return not_applicable("this release has no web client that checks the fields");
    };
    for (fields, has_card) in calls.iter().zip(cards) {
        play.check(WebCard, fields, ensure(has_card, || "validEscalationFields refuses it".into()));
    }
    Ok(())
}

pub fn other_null(play: &Play) -> Check {
    let (mut chat, shell) = (play.open(WORKSPACE)?, play.dsh.composition.shell());
    for (tool, field) in [(shell, "workdir"), (shell, "timeoutMs"), ("edit", "replace_all")] {
        // Where the two nulls are refused themselves, that is the refusal.
        for mut fields in [json!({})].into_iter().chain(play.contract.has("accept-redundant").then(|| fields((), ()))) {
            fields[field] = Value::Null;
            let observed = trial::make_one(&mut chat, tool, &fields, Place::Workspace)?;
            let code = observed.record.code.as_deref().unwrap_or("no code");
            let check =
                observed.was_refused().and(says(code, "INVALID_ARGS", true)).and(says(&observed.text, field, true));
            play.check(OtherNull, format!("{tool} {fields}"), check);
        }
    }
    Ok(())
}

/// DSH can assemble no request under such a mode, so a plugin makes the calls in the middle of a turn.
pub fn unknown_standing_mode(play: &Play) -> Check {
    let chat = play.open(WORKSPACE)?;
    chat.set_mode("some-later-mode")?;
    for word in ["require_escalated", "workspace-write", "danger-full-access"] {
        let trial = Trial::new(play.dsh, "write", &fields(word, SAY_YES), &[Place::Workspace])?;
        let observed = trial::make_directly(play.dsh, Some(&chat), trial)?;
        play.check(UnknownStanding, word, observed.was_refused().and(says(&observed.text, "is unnecessary", false)));
    }
    chat.set_mode(&WORKSPACE.mode.to_string())
}

/// Other packages call it directly, with nothing in front of it.
pub fn strictly_wider(play: &Play) -> Check {
    #[derive(Deserialize)]
    struct Approved {
        mode: Option<String>,
        asked: bool,
    }
    let words = ["read-only", "workspace-write", "danger-full-access", "some-later-mode"];
    for (standing, requested) in words.into_iter().flat_map(|standing| words.map(|requested| (standing, requested))) {
        let Approved { mode, asked } =
            play.dsh.ask(json!({ "op": "approve", "standing": standing, "requested": requested }))?;
        let is_wider = matches!((standing.parse::<Mode>(), requested.parse()), (Ok(from), Ok(to)) if from < to);
        let is_right = match is_wider {
            true => asked && mode.as_deref() == Some(requested),
            false => !asked && mode.as_deref().is_none_or(|mode| mode == standing),
        };
        let detail = || format!("it gave {mode:?} {} a prompt", if asked { "after" } else { "without" });
        play.check(Guard, format!("from {standing} to {requested}"), ensure(is_right, detail));
    }
    Ok(())
}
