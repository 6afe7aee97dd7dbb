//! The lines of a Codex transcript.

use crate::{
    Record, Stop,
    speech::{self, text_in},
    tally::Count,
    transcript::text_of,
};
use fleet_proto::{Entry, Quota, Role, Spending};
use serde_json::Value;

/// The types that hold nothing of the conversation, or only what an event has too.
const BOOKKEEPING: [&str; 8] = [
    "compacted",
    "event_msg",
    "response_item",
    "retained_context",
    "session_meta",
    "token_usage_record",
    "turn_context",
    "world_state",
];

/// Each message is written twice. Only its event tells the user's words from added context.
pub(crate) fn record(line: &Value) -> Option<Record> {
    let event = Some(&line["payload"]).filter(|_| line["type"] == "event_msg")?;
    match event["type"].as_str()? {
        "item_completed" if event["item"]["type"] == "UserMessage" => {
            text_of(&event["item"]["content"]).map(Record::Heard)
        }
        "task_started" => Some(Record::Worked),
        "task_complete" => Some(Record::TurnEnded(stop(&event["error"]["codex_error_info"]))),
        "turn_aborted" => Some(Record::TurnEnded(None)),
        "token_count" => {
            let windows = ["primary", "secondary"].map(|name| &event["rate_limits"][name]);
            let spent = windows
                .iter()
                .filter(|it| it["used_percent"].as_f64() >= Some(100.0));
            spent
                .filter_map(|it| it["resets_at"].as_i64())
                .max()
                .map(Record::SpentUntil)
        }
        _ => None,
    }
}

fn stop(error: &Value) -> Option<Stop> {
    match error.as_str() {
        Some("usage_limit_exceeded") => Some(Stop::Limit(None)),
        Some("context_window_exceeded") => Some(Stop::Context),
        Some("server_overloaded") => Some(Stop::Overloaded),
        _ => (error["http_connection_failed"]["http_status_code"] == 401).then_some(Stop::Login),
    }
}

pub(crate) fn entries(line: &Value) -> Option<Vec<Entry>> {
    let (kind, payload) = (line["type"].as_str()?, &line["payload"]);
    let name = text_in(&payload["name"]);
    let entry = match (kind, text_in(&payload["type"])) {
        ("event_msg", "item_completed") => return of_item(&payload["item"]),
        ("event_msg", "task_complete") => payload["error"]["message"]
            .as_str()
            .map(|message| Entry::new(Role::Error, "", message)),
        ("event_msg", "turn_aborted") => Some(speech::interruption()),
        // An older Codex has these in place of items.
        ("event_msg", "user_message" | "agent_message") => return None,
        ("response_item", "function_call") => {
            let arguments = serde_json::from_str(text_in(&payload["arguments"]));
            Some(speech::call(name, &arguments.unwrap_or_default()))
        }
        ("response_item", "custom_tool_call") => Some(speech::call(name, &payload["input"])),
        ("response_item", "function_call_output" | "custom_tool_call_output") => {
            Some(speech::result(&payload["output"], false))
        }
        _ if BOOKKEEPING.contains(&kind) => None,
        _ => return None,
    };
    Some(Vec::from_iter(entry))
}

fn of_item(item: &Value) -> Option<Vec<Entry>> {
    Some(vec![match item["type"].as_str()? {
        "UserMessage" => speech::heard(&text_of(&item["content"])?),
        "AgentMessage" => Entry::new(Role::Agent, "", &text_of(&item["content"])?),
        "Plan" => Entry::new(Role::Agent, "", item["text"].as_str()?),
        "Reasoning" => {
            let parts: Vec<&str> = item["summary_text"]
                .as_array()?
                .iter()
                .map(text_in)
                .collect();
            Entry::new(Role::Thinking, "thinking", &parts.join("\n"))
        }
        "HookPrompt" => Entry::new(Role::Firstmate, "hook", &text_of(&item["fragments"])?),
        "ContextCompaction" => speech::compaction(&Value::Null),
        // Their calls and their results are there too.
        "CommandExecution" | "FileChange" | "McpToolCall" | "WebSearch" | "ImageView" => {
            return Some(Vec::new());
        }
        _ => return None,
    }])
}

pub(crate) fn count(line: &Value) -> Count {
    let payload = &line["payload"];
    let spending = |usage: &Value| {
        let number = |name: &str| usage[name].as_u64().unwrap_or(0);
        usage.is_object().then(|| Spending {
            input: number("input_tokens").saturating_sub(number("cached_input_tokens")),
            cached: number("cached_input_tokens"),
            output: number("output_tokens"),
            ..Spending::default()
        })
    };
    let quota = |name: &str| {
        let window = &payload["rate_limits"][name];
        Some(Quota {
            window_minutes: window["window_minutes"].as_u64()? as u32,
            used_percent: window["used_percent"].as_f64()? as u32,
            resets_at: window["resets_at"].as_i64().unwrap_or(0),
            ..Quota::default()
        })
    };
    let windows = [payload, &payload["info"]].map(|it| it["model_context_window"].as_u64());
    Count {
        response: text_in(&payload["response_id"]).into(),
        spent: spending(&payload["usage"]).unwrap_or_default(),
        spent_so_far: spending(&payload["thread_token_usage"]),
        context_window: windows[0].or(windows[1]),
        quotas: ["primary", "secondary"]
            .into_iter()
            .filter_map(quota)
            .collect(),
        ..Count::default()
    }
}
