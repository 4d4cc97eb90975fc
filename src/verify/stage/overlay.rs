//! The rows that turn the headless profile into each composition that is tried.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::verify::policy::{Approval, Mode, Policy};

/// The shell that DSH composes on this platform.
pub const USUAL_SHELL: &str = if cfg!(windows) { "pwsh" } else { "bash" };

/// Our plugin drives DSH in their place.
const RUNNER_ROWS: [&str; 2] = ["headless-runner", "headless-startup"];
/// They would call out.
const NETWORK_ROWS: [&str; 10] = [
    "llm-deepseek-account",
    "llm-pi-ai",
    "plugin-package-inventory-deepseek",
    "session-log-deepseek",
    "session-telemetry-otel",
    "session-title-llm",
    "tool-web",
    "web-deepseek-api",
    "web-fetch-http",
    "web-search-deepseek",
];
/// They would have `edit` insist on a `read`, or change the results that are judged, or only cost time.
const MEDDLING_ROWS: [&str; 9] = [
    "fs-observation-policy",
    "llm-retry",
    "repeat-tool-reminder",
    "session-checkpoint-policy",
    "session-projection-cache",
    "skill-filesystem",
    "spill-policy",
    "tool-result-pruner",
    "typert-loader",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Composition {
    Usual,
    /// As on Windows.
    Pwsh,
    /// With no `/permission`, so that `never` comes from the configuration and not from a session's log.
    NeverByDefault,
    NoApprovalService,
    /// The shell and the files have no sandbox.
    Unconfined,
}

impl Composition {
    pub fn shell(self) -> &'static str {
        if self == Self::Pwsh { "pwsh" } else { USUAL_SHELL }
    }

    /// That of a new session, and the mode of a call with no agent.
    pub fn default_policy(self) -> Policy {
        Mode::ReadOnly.and(match self {
            Self::NeverByDefault => Approval::Never,
            Self::NoApprovalService => Approval::NoService,
            _ => Approval::Ask,
        })
    }

    /// As JSON, which is YAML and needs no care with quoting.
    pub fn overlay(self, plugin: &url::Url) -> Vec<Value> {
        let disabled = RUNNER_ROWS.into_iter().chain(NETWORK_ROWS).chain(MEDDLING_ROWS).map(|id| switch(id, false));
        let shells = ["bash", "pwsh"].into_iter().flat_map(|shell| {
            let is_on = shell == self.shell();
            [
                switch(&format!("tool-{shell}"), is_on),
                switch(&format!("{shell}-sandbox"), is_on && self != Self::Unconfined),
            ]
        });
        let unconfined = (self == Self::Unconfined).then(|| [format!("{}-local", self.shell()), "fs-local".into()]);
        let config = json!({ "mount": unconfined.map_or(vec![], Vec::from) });
        let plugin = json!({ "insert": [{ "id": "verify", "name": plugin.as_str(), "config": config }] });
        disabled.chain(shells).chain(self.policy_rows()).chain([plugin]).collect()
    }

    fn policy_rows(self) -> [Value; 8] {
        let default = self.default_policy();
        let preset =
            |policy: Policy| json!({ "sandbox": policy.mode.to_string(), "approval": policy.approval.to_string() });
        let presets: HashMap<_, _> = Policy::all().map(|policy| (policy.preset(), preset(policy))).collect();
        [
            switch("approval", self != Self::NoApprovalService),
            configure("approval", json!({ "policy": default.approval.to_string() })),
            switch("permission", matches!(self, Self::Usual | Self::Pwsh)),
            configure("permission", json!({ "presets": presets, "defaultPreset": default.preset() })),
            // From 0.2.2 it would otherwise wait for one of the runner's rows.
            json!({ "id": "sandbox-policy", "inject": [], "config": { "mode": default.mode.to_string() } }),
            switch("fs-sandbox", self != Self::Unconfined),
            // Off in the headless profile, and on in others.
            configure("tool-fs", json!({ "applyPatch": true })),
            // Later releases allow no fork of a fork by default.
            configure("subagent", json!({ "maxDepth": 3 })),
        ]
    }
}

pub fn configure(id: &str, config: Value) -> Value {
    json!({ "id": id, "config": config })
}

fn switch(id: &str, is_on: bool) -> Value {
    json!({ "id": id, "disabled": !is_on })
}
