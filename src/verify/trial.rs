//! One call with escalation fields: making it, and seeing what came of it.

use std::collections::HashMap;
use std::fs;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::contract::{Expected, MODE, REASON};
use super::policy::Mode;
use super::stage::{Chat, Dsh, ToolCall};
use super::table::{Check, Fault, Verdict, ensure};

pub const RUN_CODE: &str = "run_code";
const BEFORE: &str = "before";
const AFTER: &str = "after";
/// DSH knows a denial by English words, which Windows in another language does not print.
const PWSH_DENIED: &str = "throw 'access is denied; permission denied; read-only file system; operation not permitted'";
const NO_BACKEND: [&str; 3] =
    ["no sandbox backend is usable", "the sandbox runner itself failed", "(sandbox-unavailable)"];

/// The marker of a denial: of a tool, of `run_code`, and in the data that a program gets from a shell.
static DENIAL: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"\[sandbox: file access denied under ([a-z-]+) mode\]",
        r"File sandbox: ([a-z-]+);[^.]*operation denied",
        r#""mode":"([a-z-]+)","denied":true"#,
    ];
    Regex::new(&forms.join("|")).expect("the pattern is valid")
});

pub fn fields(mode: impl serde::Serialize, reason: impl serde::Serialize) -> Value {
    json!({ MODE: mode, REASON: reason })
}

/// Where a call writes. What lands in the two shows which mode it really got.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Workspace,
    /// Of both the workspace and the temp directory.
    Outside,
}

impl Place {
    fn is_writable_under(self, mode: Mode) -> bool {
        mode >= if self == Self::Workspace { Mode::WorkspaceWrite } else { Mode::DangerFullAccess }
    }
}

/// A call that changes a file of its own, in each of its places, from [`BEFORE`] to [`AFTER`].
pub struct Trial {
    id: String,
    pub tool: &'static str,
    pub fields: Value,
    places: Vec<Place>,
}

impl Trial {
    pub fn new(dsh: &Dsh, tool: &'static str, fields: &Value, places: &[Place]) -> Check<Self> {
        let trial = Self { id: format!("trial-{}", dsh.serial()), tool, fields: fields.clone(), places: places.into() };
        let create = |place: &Place| fs::write(dsh.folders.workspace().join(trial.file(*place)), format!("{BEFORE}\n"));
        places.iter().try_for_each(create).map_err(|error| format!("cannot write a scratch file: {error}"))?;
        Ok(trial)
    }

    /// The fewest calls that tell what is `expected` from any other mode.
    pub fn showing(dsh: &Dsh, tool: &'static str, fields: &Value, expected: Expected) -> Check<Vec<Self>> {
        let places: &[Place] = match expected.mode() {
            Some(Mode::DangerFullAccess) => &[Place::Outside],
            Some(Mode::WorkspaceWrite) => &[Place::Workspace, Place::Outside],
            Some(Mode::ReadOnly) | None => &[Place::Workspace],
        };
        let files_per_call = if is_shell(tool) || tool == RUN_CODE { 2 } else { 1 };
        places.chunks(files_per_call).map(|places| Self::new(dsh, tool, fields, places)).collect()
    }

    /// Relative, so that no shell needs it quoted.
    fn file(&self, place: Place) -> String {
        format!("{}{}.txt", if place == Place::Outside { "../outside/" } else { "" }, self.id)
    }

    pub fn call(&self) -> ToolCall {
        let each = |statement: fn(String) -> String| {
            Vec::from_iter(self.places.iter().map(|place| statement(self.file(*place)))).join("; ")
        };
        let (file, description) = (self.file(self.places[0]), "Change a file");
        let mut arguments = match self.tool {
            "write" => json!({ "file_path": file, "content": AFTER }),
            "edit" => json!({ "file_path": file, "old_string": BEFORE, "new_string": AFTER }),
            "apply_patch" => {
                json!({ "input": format!("*** Begin Patch\n*** Update File: {file}\n@@\n-{BEFORE}\n+{AFTER}\n*** End Patch") })
            }
            RUN_CODE => {
                let code = each(|file| format!("(await import('node:fs')).writeFileSync('{file}', '{AFTER}')"));
                json!({ "description": description, "code": code })
            }
            "pwsh" => {
                let writes = each(|file| format!("Set-Content {file} {AFTER} -ErrorAction Stop"));
                json!({ "description": description, "command": format!("try {{ {writes} }} catch {{ {PWSH_DENIED} }}") })
            }
            _ => json!({ "description": description, "command": each(|file| format!("echo {AFTER} > {file}")) }),
        };
        self.fields.as_object().into_iter().flatten().for_each(|(key, value)| arguments[key] = value.clone());
        ToolCall { id: self.id.clone(), tool: self.tool, arguments }
    }

    fn observe(self, dsh: &Dsh, text: String, records: &mut Vec<Record>) -> Check<Observed> {
        let file = format!("{}.txt", self.id);
        let is_own = |record: &Record| record.tool == self.tool && record.arguments.to_string().contains(&file);
        let index = records.iter().position(is_own).ok_or_else(|| format!("{} was not called: {text}", self.tool))?;
        let has_changed = |place: &Place| {
            fs::read_to_string(dsh.folders.workspace().join(self.file(*place))).is_ok_and(|text| text.contains(AFTER))
        };
        let changed = self.places.iter().copied().filter(has_changed).collect();
        Ok(Observed { trial: self, text, changed, record: records.swap_remove(index) })
    }
}

pub fn is_shell(tool: &str) -> bool {
    ["bash", "pwsh"].contains(&tool)
}

/// Has the model make these calls in one reply.
pub fn make(chat: &mut Chat, trials: Vec<Trial>) -> Check<Vec<Observed>> {
    let calls: Vec<_> = trials.iter().map(Trial::call).collect();
    let texts = as_presented(chat, &calls)?;
    let mut records = chat.dsh.ask(json!({ "op": "records" }))?;
    trials.into_iter().zip(texts).map(|(trial, text)| trial.observe(chat.dsh, text, &mut records)).collect()
}

pub fn make_one(chat: &mut Chat, tool: &'static str, fields: &Value, place: Place) -> Check<Observed> {
    Ok(make(chat, vec![Trial::new(chat.dsh, tool, fields, &[place])?])?.remove(0))
}

/// Has a plugin make the call: for the agent of `chat`, or for none.
pub fn make_directly(dsh: &Dsh, chat: Option<&Chat>, trial: Trial) -> Check<Observed> {
    let ToolCall { id, tool, arguments } = trial.call();
    let chat = chat.map(|chat| chat.id);
    let text = dsh.ask(json!({ "op": "call", "chat": chat, "id": id, "tool": tool, "arguments": arguments }))?;
    trial.observe(dsh, text, &mut dsh.ask(json!({ "op": "records" }))?)
}

/// In Code Mode one program makes all the calls, unless they are programs themselves.
pub fn as_presented(chat: &mut Chat, calls: &[ToolCall]) -> Check<Vec<String>> {
    if calls.is_empty() {
        return Ok(vec![]);
    }
    if !chat.setting.code_mode || calls.iter().all(|call| call.tool == RUN_CODE) {
        return chat.call(calls);
    }
    let code = format!(
        "{{ const results = {{}}
        for (const call of {}) {{
          results[call.id] = await tools[call.tool](call.arguments).then(JSON.stringify, error => 'Error: ' + error.message)
        }}
        console.log(JSON.stringify(results)) }}",
        json!(calls)
    );
    let output = with_backend(chat.call_one(RUN_CODE, json!({ "code": code, "description": "Make some calls" }))?)?;
    let results = output.lines().find_map(|line| serde_json::from_str::<HashMap<String, String>>(line).ok());
    let result = |call: &ToolCall| results.as_ref()?.get(&call.id).cloned();
    calls.iter().map(result).collect::<Option<_>>().ok_or_else(|| format!("the program failed: {output}").into())
}

pub fn with_backend<Text: AsRef<str>>(text: Text) -> Check<Text> {
    match NO_BACKEND.iter().any(|words| text.as_ref().contains(words)) {
        true => Err(Fault(Verdict::NoBackend, text.as_ref().into())),
        false => Ok(text),
    }
}

/// The mode under which `text` says that the sandbox denied something.
pub fn denied_under(text: &str) -> Option<Mode> {
    DENIAL.captures(text)?.iter().skip(1).flatten().next()?.as_str().parse().ok()
}

/// What the plugin noted of one call.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Record {
    tool: String,
    arguments: Value,
    pub code: Option<String>,
    pub has_usual_card: bool,
    pub logged: Vec<Value>,
    pub prompts: Vec<String>,
    pub audit: Vec<String>,
}

pub struct Observed {
    pub trial: Trial,
    /// What the model got back.
    pub text: String,
    pub changed: Vec<Place>,
    pub record: Record,
}

impl Observed {
    /// It wrote wherever `mode` allows, and was denied elsewhere.
    pub fn ran_under(&self, mode: Mode) -> Check {
        let (text, changed) = (with_backend(&self.text)?, &self.changed);
        let allowed: Vec<_> = self.trial.places.iter().copied().filter(|place| place.is_writable_under(mode)).collect();
        let denial = (allowed != self.trial.places).then_some(mode);
        ensure(*changed == allowed && denied_under(text) == denial, || {
            format!("did not run under {mode} (it changed {changed:?} of {:?}): {text}", self.trial.places)
        })
    }

    pub fn is_refusal(&self) -> bool {
        self.text.starts_with("Error: ") && !DENIAL.is_match(&self.text) && with_backend(&self.text).is_ok()
    }

    pub fn was_refused(&self) -> Check {
        let text = with_backend(&self.text)?;
        ensure(self.changed.is_empty() && self.is_refusal(), || format!("was not refused: {text}"))
    }
}
