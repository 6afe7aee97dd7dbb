//! A model server that speaks the Messages and the Responses API, and keeps what it is told.
//!
//! `do:WORD` in the newest message picks its reply: see [`Reply::to`]. Each counts 10 tokens of input,
//! 40 from the cache and 1 of output.

use crate::failures::Failure;
use axum::{
    Json, Router,
    extract::{DefaultBodyLimit, State},
    http::{StatusCode, Uri},
    response::{IntoResponse, Response},
};
use fleet_tests::runtime;
use serde_json::{Value, json};
use std::{
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};
use tokio::{net::TcpListener, task::JoinHandle, time::sleep};

/// The file that its command makes, so that a test can see whether that was allowed.
pub(crate) const RAN: &str = "ran.txt";

/// What tells a dialog that opens by itself from those that were answered before it.
pub(crate) fn dialog_tag(answered: usize) -> String {
    format!("boat-{answered:04}")
}

#[derive(Default)]
pub(crate) struct Memory {
    /// For each request, all that was said to the model in it.
    conversations: Vec<String>,
    /// What came of each tool call of the latest conversation, in order.
    pub(crate) results: Vec<String>,
    /// The first `do:hold` is not answered until this is cleared.
    pub(crate) is_holding: bool,
    has_held: bool,
    /// While this is set, every reply opens a dialog, after a random part of this time. Each has
    /// its [`dialog_tag`].
    pub(crate) dialogs_within: Option<Duration>,
    /// While this is set, every request ends in it.
    pub(crate) failure: Option<Failure>,
    /// The reply to `do:say`.
    pub(crate) words: String,
}

pub(crate) struct Model {
    pub(crate) address: String,
    memory: Arc<Mutex<Memory>>,
    server: JoinHandle<()>,
}

impl Model {
    pub(crate) fn start() -> Self {
        let listener = runtime()
            .block_on(TcpListener::bind("127.0.0.1:0"))
            .unwrap();
        let memory = Arc::<Mutex<Memory>>::default();
        let routes = Router::new()
            .fallback(serve)
            .layer(DefaultBodyLimit::disable());
        let routes = routes.with_state(memory.clone());
        Self {
            address: format!("http://{}", listener.local_addr().unwrap()),
            server: runtime().spawn(async { axum::serve(listener, routes).await.unwrap() }),
            memory,
        }
    }

    pub(crate) fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap()
    }

    /// The most times that these words stood in one conversation.
    pub(crate) fn times_heard(&self, words: &str) -> usize {
        let memory = self.memory();
        let counts = memory
            .conversations
            .iter()
            .map(|it| it.matches(words).count());
        counts.max().unwrap_or(0)
    }

    #[track_caller]
    pub(crate) fn hears_once(&self, words: &str) {
        fleet_tests::eventually(&format!("the model hears {words:.80?}"), || {
            self.times_heard(words) > 0
        });
        assert_eq!(self.times_heard(words), 1, "{words:.80}");
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.server.abort();
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Api {
    Messages,
    Responses,
}

enum Reply {
    Words(String),
    Tool(&'static str, Value),
    Patch,
    Failure(Failure),
}

fn question(header: &str, is_multiple: bool) -> Value {
    let option = |label: &str| json!({"label": label, "description": format!("Paint it {label}")});
    json!({
        "id": header,
        "header": header,
        "question": format!("Which colour for the {header}?"),
        "multiSelect": is_multiple,
        "options": [option("Red"), option("Green")],
    })
}

impl Reply {
    fn run(command: &str, api: Api) -> Self {
        match api {
            Api::Messages => Self::Tool("Bash", json!({"command": command})),
            Api::Responses => Self::Tool(
                "exec_command",
                json!({"cmd": command, "sandbox_permissions": "require_escalated", "justification": "A test"}),
            ),
        }
    }

    fn ask(questions: &[Value], api: Api) -> Self {
        match api {
            Api::Messages => Self::Tool("AskUserQuestion", json!({"questions": questions})),
            Api::Responses => Self::Tool("request_user_input", json!({"questions": questions})),
        }
    }

    fn any_dialog(tag: &str, api: Api) -> Self {
        match fastrand::bool() {
            true => Self::run(&format!("touch {RAN} {tag}"), api),
            false => Self::ask(&[question(tag, false)], api),
        }
    }

    fn to(word: &str, api: Api) -> Self {
        let ask = |questions: &[Value]| Self::ask(questions, api);
        match (word, api) {
            ("run", _) => Self::run(&format!("touch {RAN}"), api),
            ("edit", Api::Messages) => {
                Self::Tool("Write", json!({"file_path": RAN, "content": "x"}))
            }
            ("edit", Api::Responses) => Self::Patch,
            ("ask", _) => ask(&[question("hull", false)]),
            ("multi", _) => ask(&[question("hull", true)]),
            ("several", _) => ask(&[question("hull", false), question("mast", false)]),
            ("plan", Api::Messages) => Self::Tool("ExitPlanMode", json!({})),
            ("plan", Api::Responses) => {
                Self::Words("<proposed_plan>\nPaint it.\n</proposed_plan>".into())
            }
            ("limit", _) => Self::Failure(Failure::Limit),
            ("fail", _) => Self::Failure(Failure::Other),
            _ => Self::Words("Aye, noted.".into()),
        }
    }
}

/// Every string under a key that holds what was said.
fn texts(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(texts).collect(),
        Value::Object(_) => ["content", "text", "output"]
            .iter()
            .map(|key| texts(&value[key]))
            .collect(),
        _ => String::new(),
    }
}

fn is_the_models(item: &Value) -> bool {
    item["role"] == "assistant"
        || item["type"]
            .as_str()
            .is_some_and(|it| it.ends_with("_call"))
}

fn results_in(item: &Value) -> Vec<String> {
    let blocks = item["content"]
        .as_array()
        .into_iter()
        .flatten()
        .chain([item]);
    let is_a_result = |it: &&Value| it["type"] == "tool_result" || !it["output"].is_null();
    blocks.filter(is_a_result).map(texts).collect()
}

async fn serve(
    State(memory): State<Arc<Mutex<Memory>>>,
    uri: Uri,
    Json(request): Json<Value>,
) -> Response {
    let (api, items) = match uri.path() {
        "/v1/messages" => (Api::Messages, &request["messages"]),
        "/v1/responses" => (Api::Responses, &request["input"]),
        _ => return StatusCode::NOT_FOUND.into_response(),
    };
    if let Some(failure) = memory.lock().unwrap().failure {
        return failure.response(api);
    }
    let items = items.as_array().unwrap();
    let newest = &items[items.iter().rposition(is_the_models).map_or(0, |it| it + 1)..];
    let news: String = newest.iter().map(texts).collect();
    // The agents also ask for titles, which are no part of the conversation.
    if request["tools"].as_array().is_none_or(Vec::is_empty) || news.contains("Generate a concise")
    {
        return respond(api, &Reply::Words(r#"{"title":"A test"}"#.into()));
    }
    let asked = news
        .rsplit_once("do:")
        .map_or("", |(_, rest)| rest.split_whitespace().next().unwrap());
    let (dialogs_within, answered) = {
        let mut memory = memory.lock().unwrap();
        memory.conversations.push(
            items
                .iter()
                .filter(|it| !is_the_models(it))
                .map(texts)
                .collect(),
        );
        memory.results = items.iter().flat_map(results_in).collect();
        // An agent may send the same again, when more is typed while it waits.
        memory.is_holding |= asked == "hold" && !memory.has_held;
        memory.has_held |= memory.is_holding;
        (memory.dialogs_within, memory.results.len())
    };
    while asked == "hold" && memory.lock().unwrap().is_holding {
        sleep(Duration::from_millis(20)).await;
    }
    if asked == "say" {
        return respond(api, &Reply::Words(memory.lock().unwrap().words.clone()));
    }
    let Some(longest) = dialogs_within else {
        return respond(api, &Reply::to(asked, api));
    };
    sleep(longest.mul_f64(fastrand::f64())).await;
    respond(api, &Reply::any_dialog(&dialog_tag(answered), api))
}

fn respond(api: Api, reply: &Reply) -> Response {
    let id = fleet_proto::random_hex(8);
    let events = match (reply, api) {
        (Reply::Failure(failure), _) => return failure.response(api),
        (_, Api::Messages) => message_events(reply, &id),
        (_, Api::Responses) => response_events(reply, &id),
    };
    stream_of(&events)
}

pub(crate) fn stream_of(events: &[Value]) -> Response {
    let frame = |event: &Value| {
        format!(
            "event: {}\ndata: {event}\n\n",
            event["type"].as_str().unwrap()
        )
    };
    (
        [("content-type", "text/event-stream")],
        events.iter().map(frame).collect::<String>(),
    )
        .into_response()
}

fn message_events(reply: &Reply, id: &str) -> Vec<Value> {
    let (block, delta, stop) = match reply {
        Reply::Tool(name, input) => (
            json!({"type": "tool_use", "id": format!("toolu_{id}"), "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
        Reply::Words(text) => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": text}),
            "end_turn",
        ),
        Reply::Patch | Reply::Failure(_) => unreachable!(),
    };
    let usage = json!({"input_tokens": 10, "cache_read_input_tokens": 40, "output_tokens": 1});
    let message = json!({"id": format!("msg_{id}"), "type": "message", "role": "assistant",
                         "model": "stand-in", "content": [], "usage": usage});
    vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]
}

fn response_events(reply: &Reply, id: &str) -> Vec<Value> {
    let item = match reply {
        Reply::Words(text) => {
            json!({"type": "message", "id": format!("msg_{id}"), "role": "assistant",
                                     "content": [{"type": "output_text", "text": text}]})
        }
        Reply::Tool(name, input) => {
            json!({"type": "function_call", "call_id": id, "name": name, "arguments": input.to_string()})
        }
        Reply::Patch => json!({"type": "custom_tool_call", "call_id": id, "name": "apply_patch",
                               "input": format!("*** Begin Patch\n*** Add File: {RAN}\n+x\n*** End Patch\n")}),
        Reply::Failure(_) => unreachable!(),
    };
    let usage = json!({"input_tokens": 50, "input_tokens_details": {"cached_tokens": 40},
        "output_tokens": 1, "total_tokens": 51});
    vec![
        json!({"type": "response.created", "response": {"id": id}}),
        json!({"type": "response.output_item.done", "output_index": 0, "item": item}),
        json!({"type": "response.completed", "response": {"id": id, "usage": usage}}),
    ]
}
