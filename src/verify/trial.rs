//! One call with escalation fields: making it, and judging what came of it.

use std::fs;

use serde_json::{Value, json};

use super::contract::{Contract, EXPLAIN, Expected, Mode, Policy, Request, USE_DEFAULT};
use super::model::ToolCall;
use super::session::{Notes, Presentation, Session};
use super::table::{Check, Fault, ensure};

pub const BEFORE: &str = "before";
const AFTER: &str = "after";
const ADVICE: &str = "without sandbox_permissions and justification";
pub const DENIAL: &str = "[sandbox: file access denied under read-only mode]";
pub const HINT: &str = "escalation available";

/// A call that changes its own file from [`BEFORE`] to [`AFTER`], so that "it ran" is read from the disk.
#[derive(Clone)]
pub struct Trial {
    pub id: String,
    pub tool: &'static str,
    pub fields: Value,
}

impl Trial {
    pub fn file(&self) -> String {
        format!("{}.txt", self.id)
    }

    pub fn call(&self) -> ToolCall {
        let file = self.file();
        let mut arguments = match self.tool {
            "write" => json!({ "file_path": file, "content": AFTER }),
            "edit" => json!({ "file_path": file, "old_string": BEFORE, "new_string": AFTER }),
            "pwsh" => json!({ "command": format!("Set-Content {file} {AFTER}"), "description": "Change a file" }),
            _ => json!({ "command": format!("echo {AFTER} > {file}"), "description": "Change a file" }),
        };
        self.fields.as_object().into_iter().flatten().for_each(|(key, value)| arguments[key] = value.clone());
        ToolCall { id: self.id.clone(), tool: self.tool, arguments }
    }

    pub fn observe<'a>(&self, session: &'a Session, presentation: Presentation) -> Result<Observed<'a>, Fault> {
        let sent = self.call().arguments;
        let is_own = |notes: &&Notes| {
            ["file_path", "command"].iter().any(|key| !sent[key].is_null() && notes.arguments[key] == sent[key])
        };
        let (text, notes) = result_of(session, &self.id, presentation)
            .zip(session.notes.iter().find(is_own))
            .ok_or("the call got no result")?;
        let changed = fs::read_to_string(session.workspace().join(self.file())).is_ok_and(|text| text.contains(AFTER));
        Ok(Observed { text: unless_no_backend(text)?, changed, notes, sent })
    }
}

/// `calls` as a model makes them: directly, or each from a program of its own.
pub fn presented(calls: Vec<ToolCall>, presentation: Presentation) -> Vec<ToolCall> {
    let in_program = |ToolCall { id, tool, arguments }| {
        let code = format!(
            "try {{ return JSON.stringify(await tools.{tool}({arguments})) }} catch (error) {{ return 'Error: ' + error.message }}"
        );
        ToolCall { id, tool: "run_code", arguments: json!({ "code": code, "description": "Make one call" }) }
    };
    if presentation == Presentation::Native { calls } else { calls.into_iter().map(in_program).collect() }
}

/// A program gets a shell's denial as data, which is read here as the marker.
fn result_of(session: &Session, id: &str, presentation: Presentation) -> Option<String> {
    let text = session.result_of(id)?;
    let sandbox = serde_json::from_str::<Value>(&text).map(|value| value["sandbox"].clone()).unwrap_or_default();
    Some(if presentation == Presentation::Code && sandbox["denied"] == true && sandbox["mode"] == "read-only" {
        DENIAL.into()
    } else {
        text
    })
}

pub fn unless_no_backend(text: String) -> Result<String, Fault> {
    if text.contains("no sandbox backend is usable") || text.contains("the sandbox runner itself failed") {
        Err(Fault::NoBackend(text))
    } else {
        Ok(text)
    }
}

pub struct Observed<'a> {
    pub text: String,
    changed: bool,
    notes: &'a Notes,
    sent: Value,
}

impl Observed<'_> {
    pub fn meets(&self, contract: &Contract, policy: Policy, request: Request) -> Check {
        let (text, prompts, expected) = (&self.text, &self.notes.prompts, contract.expect(policy, request));
        let expected_prompts = usize::from(matches!(expected, Expected::Granted(_) | Expected::RejectedByUser));
        ensure(prompts.len() == expected_prompts, || {
            format!("{} prompts instead of {expected_prompts}: {text}", prompts.len())
        })?;
        match expected {
            // A denial shows that the call ran, and ran no wider.
            Expected::Runs if policy.0 == Mode::ReadOnly => {
                ensure(!self.changed && text.contains(DENIAL), || format!("did not run under read-only: {text}"))
            }
            Expected::Runs => ensure(self.changed, || format!("did not run: {text}")),
            Expected::Granted(words) => ensure(self.changed && prompts[0].contains(words), || {
                format!("after the prompt {}: {text}", prompts[0])
            }),
            Expected::RejectedByUser => {
                ensure(!self.changed && text.contains("the user rejected") && !text.contains(ADVICE), || {
                    format!("the no was not final: {text}")
                })
            }
            Expected::Refused(words) => {
                ensure(!self.changed && text.starts_with("Error: ") && !text.contains(DENIAL), || {
                    format!("was not refused: {text}")
                })?;
                ensure(self.notes.audited == words.contains(&"approvals are off"), || {
                    format!("the audit log is wrong after: {text}")
                })?;
                if contract.has(EXPLAIN) { self.explains(contract, policy, words) } else { Ok(()) }
            }
        }
    }

    fn explains(&self, contract: &Contract, policy: Policy, words: &[&str]) -> Check {
        let text = &self.text;
        words
            .iter()
            .chain([&ADVICE])
            .try_for_each(|words| ensure(text.contains(words), || format!("lacks \"{words}\": {text}")))?;
        ensure(!text.contains("user rejected"), || format!("blames the user: {text}"))?;
        let is_echo = |value: &str| self.sent["sandbox_permissions"] == value;
        let is_neutral_shown = contract.shown(policy).iter().any(|value| value == USE_DEFAULT);
        ensure(is_echo(USE_DEFAULT) || text.contains(USE_DEFAULT) == is_neutral_shown, || {
            format!("is wrong about {USE_DEFAULT}: {text}")
        })?;
        let out_of_reach = [Mode::WorkspaceWrite, Mode::DangerFullAccess]
            .into_iter()
            .filter(|mode| *mode > policy.0 && !policy.grantable().contains(mode));
        out_of_reach
            .map(|mode| mode.to_string())
            .try_for_each(|mode| ensure(is_echo(&mode) || !text.contains(&mode), || format!("names {mode}: {text}")))
    }

    pub fn has_card(&self) -> Check {
        ensure(
            self.notes.has_card && (self.notes.logged.is_none() || self.notes.has_result_card != Some(false)),
            || "has no card".into(),
        )
    }

    pub fn is_logged_as_sent(&self) -> Check {
        let logged = self.notes.logged.as_ref().unwrap_or(&self.notes.arguments);
        ensure(*logged == self.sent, || format!("was logged as {logged}"))
    }
}

/// Whether a denial has its marker, and the hint exactly when it should.
pub fn is_denial(text: &str, with_hint: bool) -> Check {
    ensure(text.contains(DENIAL), || format!("was not denied: {text}"))?;
    ensure(text.contains(HINT) == with_hint, || format!("{} the hint: {text}", if with_hint { "lacks" } else { "has" }))
}
