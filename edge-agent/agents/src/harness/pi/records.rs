//! The lines of a Pi transcript.

use crate::{
    Record, Stop,
    speech::{self, text_in},
    tally::{Count, millionths},
    transcript::text_of,
};
use fleet_proto::{Entry, Role, Spending};
use serde_json::Value;

/// The types that hold nothing of the conversation.
const BOOKKEEPING: [&str; 7] = [
    "branch_summary",
    "custom",
    "label",
    "model_change",
    "session",
    "session_info",
    "thinking_level_change",
];

pub(crate) fn record(line: &Value) -> Option<Record> {
    let message = Some(&line["message"]).filter(|_| line["type"] == "message")?;
    match (message["role"].as_str()?, message["stopReason"].as_str()) {
        ("user", _) => text_of(&message["content"]).map(Record::Heard),
        ("assistant", Some("toolUse")) => Some(Record::Worked),
        ("assistant", _) => Some(Record::TurnEnded(
            message["errorMessage"].as_str().and_then(stop),
        )),
        _ => None,
    }
}

/// An error starts with its HTTP status.
fn stop(error: &str) -> Option<Stop> {
    match error.split(' ').next()? {
        "401" => Some(Stop::Login),
        "429" => Some(Stop::Limit(None)),
        "529" => Some(Stop::Overloaded),
        "400" if error.contains("too long") => Some(Stop::Context),
        _ => None,
    }
}

pub(crate) fn entries(line: &Value) -> Option<Vec<Entry>> {
    let (kind, message) = (line["type"].as_str()?, &line["message"]);
    Some(match (kind, text_in(&message["role"])) {
        ("message", "user") => vec![speech::heard(&text_of(&message["content"])?)],
        ("message", "assistant") => {
            let blocks = message["content"].as_array().into_iter().flatten();
            let ending = match text_in(&message["stopReason"]) {
                "aborted" => Some(speech::interruption()),
                "error" => Some(Entry::new(
                    Role::Error,
                    "",
                    text_in(&message["errorMessage"]),
                )),
                _ => None,
            };
            blocks
                .map(speech::of_block)
                .chain(ending.map(Some))
                .collect::<Option<_>>()?
        }
        ("message", "toolResult") => {
            vec![speech::result(
                &message["content"],
                message["isError"] == true,
            )]
        }
        ("message", "bashExecution") => {
            vec![
                speech::call("command", &message["command"]),
                speech::result(&message["output"], false),
            ]
        }
        ("custom_message", _) => vec![Entry::new(
            Role::Firstmate,
            "hook",
            &text_of(&line["content"])?,
        )],
        ("compaction", _) => vec![speech::compaction(&line["summary"])],
        _ if BOOKKEEPING.contains(&kind) => Vec::new(),
        _ => return None,
    })
}

pub(crate) fn count(line: &Value) -> Count {
    let usage = &line["message"]["usage"];
    let number = |name: &str| usage[name].as_u64().unwrap_or(0);
    let cost = usage["cost"]["total"].as_f64();
    Count {
        response: text_in(&line["id"]).into(),
        spent: Spending {
            input: number("input").saturating_add(number("cacheWrite")),
            cached: number("cacheRead"),
            output: number("output"),
            cost: millionths(cost.unwrap_or(0.0)),
            at: 0,
        },
        has_cost: cost.is_some(),
        ..Count::default()
    }
}
