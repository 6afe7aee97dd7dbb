//! The entries of a conversation, from the shapes that the agents' transcripts share.

use crate::{transcript::text_of, wording::as_said};
use fleet_proto::{Entry, Role, text};
use serde_json::Value;

pub(crate) const RESULT: &str = "result";
pub(crate) const FAILURE: &str = "failed";
pub(crate) const INTERRUPTION: &str = "interrupted";
/// How Firstmate starts what it types to an agent, each with our label for that.
const FIRSTMATE_MARKS: [(&str, &str); 6] = [
    ("FIRSTMATE_OP: v1 launch-brief", "brief"),
    ("FIRSTMATE_OP: v1 session-start", "session start"),
    ("FIRSTMATE_OP: ", "wake"),
    ("FIRSTMATE WATCHER WAKE", "wake"),
    ("Supervisor escalate (", "wake"),
    ("[fm-from-firstmate]", "message"),
];
/// The argument that best says what a call does, by the names that tools give it.
const GISTS: [&str; 8] = [
    "command",
    "cmd",
    "file_path",
    "path",
    "pattern",
    "query",
    "url",
    "description",
];

/// Empty if it is no string.
pub(crate) fn text_in(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// What came through the composer, where the captain and Firstmate both type.
pub(crate) fn heard(typed: &str) -> Entry {
    let is_a_pastes_tag = |line: &&str| {
        line.trim_start_matches(['<', '/'])
            .starts_with("pasted_content")
    };
    let lines: Vec<&str> = typed
        .lines()
        .filter(|line| !is_a_pastes_tag(line))
        .collect();
    let whole = lines.join("\n");
    let said = as_said(&whole);
    match FIRSTMATE_MARKS
        .iter()
        .find(|(mark, _)| said.starts_with(mark))
    {
        Some((_, label)) => Entry::new(Role::Firstmate, label, said),
        None => Entry::new(Role::Captain, "", said),
    }
}

/// One block of a model's response. `None` if it is of a kind that is not known.
pub(crate) fn of_block(block: &Value) -> Option<Entry> {
    let name = text_in(&block["name"]);
    Some(match block["type"].as_str()? {
        "text" => Entry::new(Role::Agent, "", block["text"].as_str()?),
        "thinking" | "redacted_thinking" => {
            Entry::new(Role::Thinking, "thinking", text_in(&block["thinking"]))
        }
        "tool_use" | "server_tool_use" => call(name, &block["input"]),
        "toolCall" => call(name, &block["arguments"]),
        _ => return None,
    })
}

/// Its first line is its gist.
pub(crate) fn call(tool: &str, arguments: &Value) -> Entry {
    let show = |value: &Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), String::from)
    };
    let Some(named) = arguments.as_object() else {
        return Entry::new(Role::Tool, tool, &show(arguments));
    };
    let gist = GISTS.into_iter().find(|name| named.contains_key(*name));
    let others = named.iter().filter(|(name, _)| Some(name.as_str()) != gist);
    let mut lines = Vec::from_iter(gist.map(|name| show(&arguments[name])));
    lines.extend(others.map(|(name, value)| format!("{name}: {}", show(value))));
    Entry::new(
        Role::Tool,
        tool,
        &if lines.is_empty() {
            tool.into()
        } else {
            lines.join("\n")
        },
    )
}

pub(crate) fn result(content: &Value, has_failed: bool) -> Entry {
    let said = text_of(content).filter(|text| !text.trim().is_empty());
    let label = if has_failed { FAILURE } else { RESULT };
    Entry::new(Role::Tool, label, said.as_deref().unwrap_or("(no text)"))
}

pub(crate) fn interruption() -> Entry {
    Entry::new(Role::Error, INTERRUPTION, "Interrupted.")
}

pub(crate) fn compaction(summary: &Value) -> Entry {
    let text = format!(
        "Its context was compacted.\n{}",
        text_of(summary).unwrap_or_default()
    );
    Entry::new(Role::Tool, "compaction", &text)
}

/// As it may leave the host: with its secrets masked, and cut if it is very long.
pub(crate) fn for_a_reader(mut entry: Entry, at: i64) -> Entry {
    let most = match entry.role() {
        Role::Captain | Role::Agent => 128 << 10,
        Role::Firstmate => 32 << 10,
        Role::Tool | Role::Thinking | Role::Error => 4 << 10,
    };
    let mut shown = crate::mask_secrets(&text::lines(entry.text.trim()));
    if shown.len() > most {
        let left_out = shown.len() - most;
        shown.truncate(shown.floor_char_boundary(most));
        shown += &format!("\n[{left_out} more bytes]");
        shown.shrink_to_fit();
    }
    (entry.text, entry.at) = (shown, at);
    entry
}
