//! The lines of a Claude Code transcript.

use crate::{
    Record, Stop,
    speech::{self, text_in},
    tally::Count,
    transcript::text_of,
};
use fleet_proto::{Entry, Role, Spending};
use serde_json::Value;

/// The types, or the starts of types, that hold nothing of the conversation.
const BOOKKEEPING: [&str; 17] = [
    "agent-",
    "ai-title",
    "api-request",
    "atis-latch",
    "attachment",
    "call-started",
    "cost-state",
    "custom-title",
    "file-history",
    "last-prompt",
    "mode",
    "permission-mode",
    "progress",
    "queue-operation",
    "summary",
    "system",
    "tools-used",
];

pub(crate) fn record(line: &Value) -> Option<Record> {
    let is_set = |name: &str| line[name] == true;
    if is_set("isSidechain") || is_set("isMeta") || is_set("isCompactSummary") {
        return None;
    }
    match line["type"].as_str()? {
        "user" if line["origin"].is_null() || line["origin"]["kind"] == "human" => {
            let text = text_of(&line["message"]["content"])?;
            // A shell or slash command is recorded between tags, and the model does not answer it.
            let is_a_command = ["<bash-", "<command-", "<local-command-"];
            match text {
                _ if text.starts_with("[Request interrupted") => Some(Record::TurnEnded(None)),
                _ if is_a_command.iter().any(|tag| text.starts_with(tag)) => None,
                text => Some(Record::Heard(text)),
            }
        }
        "queue-operation" if line["operation"] == "enqueue" => {
            text_of(&line["content"]).map(Record::Heard)
        }
        "assistant" if is_set("isApiErrorMessage") => Some(Record::TurnEnded(stop(line))),
        "assistant" => Some(Record::Worked),
        "system" if line["subtype"] == "turn_duration" => Some(Record::TurnEnded(None)),
        _ => None,
    }
}

fn stop(error: &Value) -> Option<Stop> {
    match error["error"].as_str()? {
        _ if error["apiError"] == "prompt_too_long" => Some(Stop::Context),
        "rate_limit" | "billing_error" => {
            Some(Stop::Limit(error["quotaLimits"]["resetsAt"].as_i64()))
        }
        "authentication_failed" => Some(Stop::Login),
        "server_error" => Some(Stop::Overloaded),
        _ => None,
    }
}

pub(crate) fn entries(line: &Value) -> Option<Vec<Entry>> {
    let (kind, content) = (line["type"].as_str()?, &line["message"]["content"]);
    let attachment = &line["attachment"];
    let entry = match (kind, text_in(&attachment["type"])) {
        _ if line["isSidechain"] == true || line["isMeta"] == true => None,
        ("user", _) if line["isCompactSummary"] == true => Some(speech::compaction(content)),
        ("user", _) => return of_user(line, content),
        ("assistant", _) if line["isApiErrorMessage"] == true => {
            Some(Entry::new(Role::Error, "", &text_of(content)?))
        }
        ("assistant", _) => return content.as_array()?.iter().map(speech::of_block).collect(),
        ("attachment", "queued_command") => {
            Some(prompt(attachment, &text_of(&attachment["prompt"])?))
        }
        ("attachment", "hook_success") => Some(text_in(&attachment["content"]))
            .filter(|said| !said.is_empty())
            .map(|said| Entry::new(Role::Firstmate, "hook", said)),
        _ if BOOKKEEPING.iter().any(|it| kind.starts_with(it)) => None,
        _ => return None,
    };
    Some(Vec::from_iter(entry))
}

fn of_user(line: &Value, content: &Value) -> Option<Vec<Entry>> {
    let blocks = content.as_array().into_iter().flatten();
    let results = blocks.filter(|block| block["type"] == "tool_result");
    let result = |it: &Value| speech::result(&it["content"], it["is_error"] == true);
    let said = text_of(content).map(|text| prompt(line, &text));
    let entries: Vec<Entry> = results.map(result).chain(said).collect();
    (!entries.is_empty()).then_some(entries)
}

/// Claude Code gives much that nobody has typed the role of the user.
fn prompt(record: &Value, text: &str) -> Entry {
    let is_typed = record["origin"]["kind"] == "human";
    match text {
        _ if text.starts_with("[Request interrupted") => speech::interruption(),
        _ if is_typed || (record["origin"].is_null() && !text.starts_with('<')) => {
            speech::heard(text)
        }
        _ if text.contains("hook") && text.starts_with("<task-notification>") => {
            Entry::new(Role::Firstmate, "wake", text)
        }
        _ if text.starts_with("<task-notification>") => {
            Entry::new(Role::Tool, "notification", text)
        }
        _ => Entry::new(Role::Tool, "command", text),
    }
}

pub(crate) fn count(line: &Value) -> Count {
    let usage = &line["message"]["usage"];
    let number = |name: &str| usage[name].as_u64().unwrap_or(0);
    let spent = Spending {
        input: number("input_tokens").saturating_add(number("cache_creation_input_tokens")),
        cached: number("cache_read_input_tokens"),
        output: number("output_tokens"),
        ..Spending::default()
    };
    Count {
        response: text_in(&line["message"]["id"]).into(),
        spent,
        is_of_a_helper: line["isSidechain"] == true,
        cost_so_far: line["totalCostUSD"].as_f64(),
        ..Count::default()
    }
}
