//! One request as the model sees it, whichever protocol carried it.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use crate::verify::contract::MODE;

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Schema {
    pub name: String,
    #[serde(default)]
    pub description: String,
    #[serde(alias = "input_schema")]
    pub parameters: Value,
}

impl Schema {
    pub fn field(&self, name: &str) -> &Value {
        &self.parameters["properties"][name]
    }

    /// The `sandbox_permissions` enum, which is empty if there is no such field.
    pub fn offered(&self) -> Vec<String> {
        serde_json::from_value(self.field(MODE)["enum"].clone()).unwrap_or_default()
    }
}

#[derive(Clone, Default)]
pub struct Seen {
    pub tools: Vec<Schema>,
    /// The latest system prompt: later releases append a changed one to the history.
    pub system: String,
    /// What the user, and DSH in the user's role, has said.
    pub said: String,
    /// The text that each call got back, by its id.
    pub results: HashMap<String, String>,
}

impl Seen {
    /// Reads a body of Chat Completions or of Messages.
    pub fn read(body: &Value) -> Self {
        let schema = |tool: &Value| Schema::deserialize(tool.get("function").unwrap_or(tool)).ok();
        let tools = items(&body["tools"]).iter().filter_map(schema).collect();
        let mut seen = Self { tools, system: text_of(&body["system"]), ..Self::default() };
        for message in items(&body["messages"]) {
            let text = text_of(&message["content"]);
            match message["role"].as_str() {
                Some("system") if !text.is_empty() => seen.system = text,
                Some("user") => seen.said += &text,
                _ => {}
            }
            let result = |part: &Value| {
                let id = part.get("tool_call_id").or(part.get("tool_use_id"))?.as_str()?;
                Some((id.into(), text_of(&part["content"])))
            };
            seen.results.extend(items(&message["content"]).iter().chain([message]).filter_map(result));
        }
        seen
    }

    pub fn tool(&self, name: &str) -> Option<&Schema> {
        self.tools.iter().find(|tool| tool.name == name)
    }

    /// The part that a provider caches.
    pub fn prefix(&self) -> String {
        let tool = |Schema { name, description, parameters }: &Schema| format!("{name} {description} {parameters}\n");
        self.tools.iter().map(tool).chain([self.system.clone()]).collect()
    }

    /// Each `sandbox_permissions` enum that the SDK declares.
    pub fn offered_in_sdk(&self) -> Vec<Vec<String>> {
        self.sdk_lines(MODE).map(|line| line.split('"').skip(1).step_by(2).map(String::from).collect()).collect()
    }

    /// How many tools have this field, natively or in the SDK.
    pub fn declarations_of(&self, field: &str) -> usize {
        self.tools.iter().filter(|tool| !tool.field(field).is_null()).count() + self.sdk_lines(field).count()
    }

    fn sdk_lines(&self, field: &str) -> impl Iterator<Item = &str> {
        let declares = move |line: &&str| line.strip_prefix(field).is_some_and(|rest| rest.starts_with(['?', ':']));
        self.system.lines().map(str::trim_start).filter(declares)
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn text_of(content: &Value) -> String {
    content.as_str().into_iter().chain(items(content).iter().filter_map(|part| part["text"].as_str())).collect()
}
