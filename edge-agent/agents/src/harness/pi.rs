//! Pi: a composer between two rules with no prompt, and transcripts filed by folder.

use super::View;
use crate::{
    Agent, Record, Stop,
    composer::Layout,
    screen::{Row, last_rows},
    transcript::{files_in, is_transcript, text_of},
};
use serde_json::Value;
use std::path::PathBuf;

pub(super) fn read_screen(rows: &[Row]) -> Option<View> {
    let layout = Layout::between_rules(rows)?;
    // The footer is the folder, then the counts, then perhaps one row from its extensions.
    let [folder, _counts, ..] = layout.footer else {
        return None;
    };
    let is_spinner = |row: &str| row.trim_start().starts_with(|it| matches!(it, '⠁'..='⣿'));
    folder.text.starts_with(['~', '/']).then_some(View {
        composer: layout.read("", &[])?,
        dialog: None,
        is_busy: last_rows(layout.above, 3).any(is_spinner),
    })
}

pub(super) fn transcripts(agent: &Agent) -> Vec<PathBuf> {
    let folder = agent.variable("PI_CODING_AGENT_SESSION_DIR").map_or_else(
        || {
            let name = agent
                .folder
                .to_string_lossy()
                .replace(['/', '\\', ':'], "-");
            let own = agent.settings_folder("PI_CODING_AGENT_DIR", ".pi/agent");
            own.join(format!("sessions/-{name}--"))
        },
        PathBuf::from,
    );
    files_in(&folder).filter(|it| is_transcript(it)).collect()
}

pub(super) fn record(line: &Value) -> Option<Record> {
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
