//! The model's end of the wire, on loopback. It holds each request until a scene answers it.

use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

use super::seen::Seen;
use crate::verify::Error;

#[derive(Clone, Serialize)]
pub struct ToolCall {
    pub id: String,
    pub tool: &'static str,
    pub arguments: Value,
}

/// A request that waits for its reply.
pub struct Turn {
    pub seen: Seen,
    protocol: Protocol,
    request: tiny_http::Request,
}

#[derive(Clone, Copy)]
enum Protocol {
    ChatCompletions,
    Messages,
}

pub struct Model(Arc<Server>);

impl Model {
    /// Hands over each request to a model, and refuses any other.
    pub fn listen(on_turn: impl Fn(Turn) + Send + 'static) -> Result<Self, Error> {
        let server = Server::http("127.0.0.1:0").map_err(|error| Error::NoLoopback { cause: error.to_string() })?;
        let model = Self(Arc::new(server));
        let server = Arc::clone(&model.0);
        std::thread::spawn(move || server.incoming_requests().filter_map(Turn::read).for_each(on_turn));
        Ok(model)
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.0.server_addr())
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.0.unblock();
    }
}

impl Turn {
    /// A request that is dropped gets an error status.
    fn read(mut request: tiny_http::Request) -> Option<Self> {
        let protocol = match request.url().split('?').next()?.rsplit('/').next()? {
            "completions" => Protocol::ChatCompletions,
            "messages" => Protocol::Messages,
            _ => return None,
        };
        let body = serde_json::from_reader(std::io::BufReader::new(request.as_reader())).ok()?;
        Some(Self { seen: Seen::read(&body), protocol, request })
    }

    /// With no calls, the model ends its turn.
    pub fn reply(self, calls: &[ToolCall]) {
        let stream = match self.protocol {
            Protocol::ChatCompletions => chat_completions(calls),
            Protocol::Messages => messages(calls),
        };
        let header = Header::from_bytes("Content-Type", "text/event-stream").expect("the header is ASCII");
        // If DSH has hung up, the missing result fails its row.
        let _ = self.request.respond(Response::from_string(stream).with_header(header));
    }
}

fn chat_completions(calls: &[ToolCall]) -> String {
    let call = |(call, index): (&ToolCall, usize)| {
        let function = json!({ "name": call.tool, "arguments": call.arguments.to_string() });
        json!({ "index": index, "id": call.id, "type": "function", "function": function })
    };
    let (delta, reason) = match calls {
        [] => (json!({ "content": "Done." }), "stop"),
        _ => (json!({ "tool_calls": Value::from_iter(calls.iter().zip(0..).map(call)) }), "tool_calls"),
    };
    let usage = json!({ "prompt_tokens": 1, "completion_tokens": 1 });
    let chunk = json!({ "choices": [{ "index": 0, "delta": delta, "finish_reason": reason }], "usage": usage });
    format!("data: {chunk}\n\ndata: [DONE]\n\n")
}

fn messages(calls: &[ToolCall]) -> String {
    let call =
        |call: &ToolCall| json!({ "type": "tool_use", "id": call.id, "name": call.tool, "input": call.arguments });
    let (blocks, reason) = match calls {
        [] => (vec![json!({ "type": "text", "text": "Done." })], "end_turn"),
        _ => (calls.iter().map(call).collect(), "tool_use"),
    };
    let mut events = vec![json!({ "type": "message_start", "message": { "usage": { "input_tokens": 1 } } })];
    for (index, block) in blocks.into_iter().enumerate() {
        events.push(json!({ "type": "content_block_start", "index": index, "content_block": block }));
        events.push(json!({ "type": "content_block_stop", "index": index }));
    }
    events
        .push(json!({ "type": "message_delta", "delta": { "stop_reason": reason }, "usage": { "output_tokens": 1 } }));
    events.push(json!({ "type": "message_stop" }));
    let frame = |event: &Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap_or_default());
    events.iter().map(frame).collect()
}
