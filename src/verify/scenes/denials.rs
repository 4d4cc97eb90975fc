//! Denials that do not come back as the plain result of a call.

use std::fs;

use serde_json::{Value, json};

use super::Play;
use crate::verify::policy::{Mode, READ_ONLY, READ_ONLY_NEVER};
use crate::verify::rules::Rule::{Job, OwnOutput};
use crate::verify::stage::{Chat, ToolCall};
use crate::verify::table::{Check, ensure, says};
use crate::verify::trial::{self, Place, Trial, denied_under, with_backend};
use crate::verify::wording::HINT;

pub fn job(play: &Play) -> Check {
    for policy in [READ_ONLY, READ_ONLY_NEVER] {
        play.check(Job, policy, job_hints_if_it_should(play, &mut play.open(policy)?));
    }
    Ok(())
}

/// For a chat under `read-only`.
pub fn job_hints_if_it_should(play: &Play, chat: &mut Chat) -> Check {
    let shell = play.dsh.composition.shell();
    let started = trial::make_one(chat, shell, &json!({ "run_in_background": true }), Place::Workspace)?.text;
    // A program gets the job's id as data, and a native call as the last word of a sentence.
    let started = with_backend(started)?;
    let job =
        serde_json::from_str::<Value>(&started).map_or(json!(started.rsplit(' ').next()), |job| job["jobId"].clone());
    let read = ToolCall {
        id: format!("job-{}", chat.id),
        tool: "job_output",
        arguments: json!({ "job_id": job, "wait": true }),
    };
    let text = with_backend(trial::as_presented(chat, &[read])?.concat())?;
    ensure(denied_under(&text) == Some(Mode::ReadOnly), || format!("was not denied: {text}"))?;
    says(&text, HINT, play.contract.hints(chat.setting.policy))
}

/// A command that prints a denial with its hint, and then is denied itself where nothing can be granted.
pub fn own_output(play: &Play) -> Check {
    let shell = play.dsh.composition.shell();
    let denial = with_backend(trial::make_one(&mut play.open(READ_ONLY)?, shell, &json!({}), Place::Workspace)?.text)?;
    let printed = &denial[denial.find("[sandbox:").ok_or("a plain call was not denied")?..];
    fs::write(play.dsh.folders.workspace().join("printed.txt"), printed).map_err(|error| error.to_string())?;

    let mut call = Trial::new(play.dsh, shell, &json!({}), &[Place::Workspace])?.call();
    call.arguments["command"] =
        format!("cat printed.txt; {}", call.arguments["command"].as_str().unwrap_or_default()).into();
    let text = play.open(READ_ONLY_NEVER)?.call(&[call])?.concat();
    let (hints, due) = (text.matches(HINT).count(), 1 + usize::from(play.contract.hints(READ_ONLY_NEVER)));
    play.check(OwnOutput, shell, ensure(hints == due, || format!("has the hint {hints} times, not {due}: {text}")));
    Ok(())
}
