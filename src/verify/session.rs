//! One run of the real `dsh`, in a scratch home, with every address on loopback.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;
use wait_timeout::ChildExt;

use super::Error;
use super::contract::{Approval, Policy};
use super::model::{Model, Scripts, Seen, cue};

const TIME_LIMIT: Duration = Duration::from_secs(180);
/// All that DSH gets of our environment: no key, no proxy.
const INHERITED: [&str; 8] = ["PATH", "PATHEXT", "SystemRoot", "ComSpec", "ProgramFiles", "TMPDIR", "TEMP", "TMP"];
const ADDRESSES: [&str; 3] = ["DEEPSEEK_BASE_URL", "DEEPSEEK_SEARCH_BASE_URL", "DSH_TELEMETRY_OTLP_URL"];
/// Rows that would call out, or that would have `edit` insist on a `read` first.
const DISABLED_ROWS: [&str; 4] = ["session-title-llm", "web-search-deepseek", "tool-web", "fs-observation-policy"];

/// Off Windows, pwsh crashes under `read-only` if it has to create these.
const POWERSHELL_DIRS: [&str; 3] =
    ["home/.cache/powershell", "home/.config/powershell", "home/.local/share/powershell/Modules"];

/// The name of the script that answers the task.
pub const MAIN: &str = "main";

#[derive(Clone, Copy, PartialEq, strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Shell {
    Bash,
    Pwsh,
}

#[derive(Clone, Copy, PartialEq, strum::Display)]
pub enum Presentation {
    #[strum(to_string = "native")]
    Native,
    #[strum(to_string = "Code Mode")]
    Code,
    #[strum(to_string = "Python SDK")]
    Python,
}

#[derive(Clone, Copy)]
pub struct Setup {
    pub policy: Policy,
    pub shell: Shell,
    pub presentation: Presentation,
    pub foreign_tools: bool,
}

impl Shell {
    /// The one that DSH composes on this platform.
    pub fn usual() -> Self {
        if cfg!(windows) { Self::Pwsh } else { Self::Bash }
    }
}

impl std::fmt::Display for Setup {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}, {}", self.policy, self.presentation)
    }
}

pub struct Dsh<'a> {
    pub script: &'a Path,
    /// What this release calls Code Mode in its settings.
    pub code_mode: &'a str,
}

/// What the plugin noted of one call.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Notes {
    pub arguments: Value,
    pub logged: Option<Value>,
    pub has_card: bool,
    pub has_result_card: Option<bool>,
    pub audited: bool,
    #[serde(skip)]
    pub prompts: Vec<String>,
}

pub struct Session {
    scratch: TempDir,
    pub requests: Vec<Seen>,
    pub notes: Vec<Notes>,
}

impl Dsh<'_> {
    /// `files` are put in the workspace first.
    pub fn run(&self, setup: Setup, scripts: &Scripts, files: &[(String, &str)]) -> Result<Session> {
        let scratch =
            tempfile::Builder::new().prefix("dsh-verify-").tempdir().context("cannot create a scratch folder")?;
        let dir = scratch.path();
        prepare(dir, setup, files).with_context(|| format!("cannot write to {}", dir.display()))?;
        let model = Model::listen()?;
        let (requests, ended) = std::thread::scope(|threads| {
            let serving = threads.spawn(|| model.serve(scripts));
            let ended = self.wait_for(dir, setup, &model.url());
            model.stop();
            (serving.join().expect("the model does not panic"), ended)
        });
        let ending = ended.unwrap_or_else(|error| format!("cannot start node: {error}"));
        if requests.is_empty() {
            let output = fs::read_to_string(dir.join("output")).unwrap_or_default();
            let lines: Vec<_> = output
                .lines()
                .filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with("at "))
                .take(12)
                .collect();
            return Err(Error::DoesNotBoot { output: format!("{ending}\n{}", lines.join("\n")) }.into());
        }
        Ok(Session { notes: read_notes(&dir.join("notes"))?, requests, scratch })
    }

    fn wait_for(&self, dir: &Path, setup: Setup, url: &str) -> std::io::Result<String> {
        let output = File::create(dir.join("output"))?;
        let mut child = Command::new("node")
            .arg(self.script)
            .args(["--profile", "headless", "--patch"])
            .arg(dir.join("overlay.yml"))
            .arg(cue(MAIN))
            .current_dir(dir.join("workspace"))
            .env_clear()
            .envs(INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?))))
            .envs(["HOME", "USERPROFILE", "DSH_HOME"].map(|name| (name, dir.join("home"))))
            .envs(ADDRESSES.map(|name| (name, url)))
            .envs([
                ("DSH_TELEMETRY_DISABLED", "1"),
                ("POWERSHELL_TELEMETRY_OPTOUT", "1"),
                ("DEEPSEEK_API_KEY", "scripted"),
            ])
            .env("DSH_PERMISSION_MODE", setup.policy.0.to_string())
            .env("DSH_TOOLS_MODE", if setup.presentation == Presentation::Native { "native" } else { self.code_mode })
            .stdin(Stdio::null())
            .stdout(output.try_clone()?)
            .stderr(output)
            .spawn()?;
        match child.wait_timeout(TIME_LIMIT)? {
            Some(status) => Ok(format!("it ended with {status}:")),
            None => child.kill().and_then(|()| child.wait()).map(|_| format!("it was stopped after {TIME_LIMIT:?}:")),
        }
    }
}

impl Session {
    pub fn workspace(&self) -> PathBuf {
        self.scratch.path().join("workspace")
    }

    pub fn first_of(&self, script: &str) -> Option<&Seen> {
        self.requests.iter().find(|seen| seen.script == script)
    }

    /// The text that the model got back for a call.
    pub fn result_of(&self, call: &str) -> Option<String> {
        self.requests.iter().find_map(|seen| seen.result_of(call))
    }
}

fn prepare(dir: &Path, setup: Setup, files: &[(String, &str)]) -> std::io::Result<()> {
    POWERSHELL_DIRS.iter().chain(&["workspace"]).try_for_each(|name| fs::create_dir_all(dir.join(name)))?;
    files.iter().try_for_each(|(name, text)| fs::write(dir.join("workspace").join(name), text))?;
    fs::write(dir.join("notes"), "")?;
    fs::write(dir.join("plugin.mjs"), include_str!("plugin.mjs"))?;
    // JSON is YAML, and needs no care with quoting.
    fs::write(dir.join("overlay.yml"), overlay(dir, setup).to_string())
}

fn overlay(dir: &Path, Setup { policy, shell, presentation, foreign_tools }: Setup) -> Value {
    let python = presentation == Presentation::Python;
    let shell_rows = [Shell::Bash, Shell::Pwsh]
        .into_iter()
        .flat_map(|each| [format!("{each}-sandbox"), format!("tool-{each}")].map(|id| (id, each != shell)));
    let other_rows = [
        ("approval", policy.1 == Approval::Absent),
        ("permission", policy.1 == Approval::Absent),
        ("code-runtime", python),
    ];
    let switches = DISABLED_ROWS
        .map(|id| (id, true))
        .into_iter()
        .chain(other_rows)
        .map(|(id, disabled)| (id.to_string(), disabled))
        .chain(shell_rows);
    let presets: HashMap<_, _> = Policy::all()
        .map(|each| (each.preset(), json!({ "sandbox": each.0.to_string(), "approval": each.1.to_string() })))
        .collect();
    let config = json!({ "log": dir.join("notes"), "foreignTools": foreign_tools, "python": python });
    let plugin = url::Url::from_file_path(dir.join("plugin.mjs")).expect("a scratch folder has an absolute path");
    let rest = [
        json!({ "id": "permission", "config": { "presets": presets, "defaultPreset": policy.preset() } }),
        json!({ "insert": [{ "id": "verify", "name": plugin.as_str(), "config": config }] }),
    ];
    switches.map(|(id, disabled)| json!({ "id": id, "disabled": disabled })).chain(rest).collect()
}

/// The plugin writes a line per fact; this gathers them by call.
fn read_notes(path: &Path) -> Result<Vec<Notes>> {
    let mut calls = HashMap::<String, (serde_json::Map<String, Value>, Vec<String>)>::new();
    for line in fs::read_to_string(path)?.lines() {
        let fact: serde_json::Map<String, Value> = serde_json::from_str(line)?;
        let (facts, prompts) = calls.entry(fact.get("call").map(Value::to_string).unwrap_or_default()).or_default();
        prompts.extend(fact.get("prompt").map(Value::to_string));
        facts.extend(fact);
    }
    calls.into_values().map(|(facts, prompts)| Ok(Notes { prompts, ..serde_json::from_value(facts.into())? })).collect()
}
