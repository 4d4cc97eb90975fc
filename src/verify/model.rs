//! A scripted model behind a streamed `POST /chat/completions`, on loopback.

use std::collections::HashMap;

use anyhow::{Result, anyhow};
use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

/// A user's or a parent's message names the script that answers it: `[script:NAME]`.
const MARKER: &str = "[script:";

#[derive(Clone)]
pub struct ToolCall {
    pub id: String,
    pub tool: &'static str,
    pub arguments: Value,
}

/// The calls of one reply, chosen from the request that it answers.
pub type Reply = Box<dyn Fn(&Seen) -> Vec<ToolCall> + Sync>;
pub type Scripts = HashMap<&'static str, Vec<Reply>>;

pub fn cue(script: &str) -> String {
    format!("{MARKER}{script}]")
}

/// One request as the model saw it.
pub struct Seen {
    pub script: String,
    body: Value,
}

impl Seen {
    pub fn tools(&self) -> &[Value] {
        self.body["tools"].as_array().map_or(&[], Vec::as_slice)
    }

    pub fn tool(&self, name: &str) -> &Value {
        self.tools().iter().map(|tool| &tool["function"]).find(|tool| tool["name"] == name).unwrap_or(&Value::Null)
    }

    pub fn text_of(&self, role: &str) -> String {
        self.messages().iter().filter(|message| message["role"] == role).map(content).collect()
    }

    /// The part that a provider caches.
    pub fn prefix(&self) -> String {
        format!("{}{}", self.body["tools"], self.text_of("system"))
    }

    pub fn result_of(&self, call: &str) -> Option<String> {
        self.messages().iter().find(|message| message["tool_call_id"] == call).map(content)
    }

    /// Each `sandbox_permissions` enum, of native tools and in the SDK.
    pub fn enums(&self) -> Vec<Vec<String>> {
        let native = self.tools().iter().filter_map(|tool| enum_of(&tool["function"]));
        let system = self.text_of("system");
        let declarations = system.lines().filter(|line| line.trim_start().starts_with("sandbox_permissions"));
        native.chain(declarations.map(|line| line.split('"').skip(1).step_by(2).map(String::from).collect())).collect()
    }

    fn messages(&self) -> &[Value] {
        self.body["messages"].as_array().map_or(&[], Vec::as_slice)
    }
}

pub fn enum_of(tool: &Value) -> Option<Vec<String>> {
    serde_json::from_value(tool["parameters"]["properties"]["sandbox_permissions"]["enum"].clone()).ok()
}

fn content(message: &Value) -> String {
    match &message["content"] {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        text => text.as_str().unwrap_or_default().into(),
    }
}

pub struct Model(Server);

impl Model {
    pub fn listen() -> Result<Self> {
        Server::http("127.0.0.1:0").map(Self).map_err(|error| anyhow!("cannot listen on loopback: {error}"))
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.0.server_addr())
    }

    /// Answers until [`Model::stop`], and returns every request.
    pub fn serve(&self, scripts: &Scripts) -> Vec<Seen> {
        let mut requests = vec![];
        for mut request in self.0.incoming_requests() {
            let body = serde_json::from_reader(request.as_reader())
                .ok()
                .filter(|_| request.url().ends_with("/chat/completions"));
            let Some(body) = body else {
                let _ = request.respond(Response::empty(404));
                continue;
            };
            let (seen, turn) = place(body);
            let calls =
                scripts.get(seen.script.as_str()).and_then(|replies| replies.get(turn)).map(|reply| reply(&seen));
            let header = Header::from_bytes("Content-Type", "text/event-stream").expect("the header is ASCII");
            // If DSH hangs up, the missing result fails its row.
            let _ = request.respond(Response::from_string(stream(&calls.unwrap_or_default())).with_header(header));
            requests.push(seen);
        }
        requests
    }

    pub fn stop(&self) {
        self.0.unblock();
    }
}

/// The script that a request belongs to, and how many of its replies have been given.
fn place(body: Value) -> (Seen, usize) {
    let mut seen = Seen { script: String::new(), body };
    let name = |message: &Value| {
        Some(content(message).split_once(MARKER)?.1.split_once(']')?.0.to_string())
            .filter(|_| message["role"] == "user")
    };
    let (start, script) = seen
        .messages()
        .iter()
        .enumerate()
        .rev()
        .find_map(|(index, message)| Some((index, name(message)?)))
        .unwrap_or_default();
    let turn = seen.messages()[start..].iter().filter(|message| message["role"] == "assistant").count();
    seen.script = script;
    (seen, turn)
}

fn stream(calls: &[ToolCall]) -> String {
    let call = |(index, call): (usize, &ToolCall)| json!({ "index": index, "id": call.id, "type": "function", "function": { "name": call.tool, "arguments": call.arguments.to_string() } });
    let (delta, reason) = match calls {
        [] => (json!({ "role": "assistant", "content": "Done." }), "stop"),
        _ => (
            json!({ "role": "assistant", "tool_calls": Vec::from_iter(calls.iter().enumerate().map(call)) }),
            "tool_calls",
        ),
    };
    let first = json!({ "choices": [{ "index": 0, "delta": delta, "finish_reason": null }] });
    let last = json!({ "choices": [{ "index": 0, "delta": {}, "finish_reason": reason }], "usage": { "prompt_tokens": 1, "completion_tokens": 1 } });
    format!("data: {first}\n\ndata: {last}\n\ndata: [DONE]\n\n")
}
