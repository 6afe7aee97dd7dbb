//! Codex: a composer between two rules or on a shaded band, and transcripts that are held open.

use super::View;
use crate::{
    Agent, Record, Stop,
    composer::Layout,
    processes::Process,
    screen::{Row, last_rows},
    transcript::{self, is_transcript, text_of},
};
use firstmate::Home;
use serde_json::Value;
use std::path::{Path, PathBuf};

const PROMPT: &str = "›";
const HINTS: [&str; 1] = ["Ask Codex to do anything"];

pub(super) fn read_screen(rows: &[Row]) -> Option<View> {
    let layout = match Layout::between_rules(rows).filter(Layout::has_indented_footer) {
        Some(layout) => layout,
        None => on_a_band(rows).filter(Layout::has_indented_footer)?,
    };
    let mut near = last_rows(layout.footer, 4).chain(last_rows(layout.above, 6));
    Some(View {
        composer: layout.read(PROMPT, &HINTS)?,
        dialog: None,
        is_busy: near.any(|row| row.contains("esc to interrupt")),
    })
}

/// Where Codex knows the terminal's colours it draws no rules, and an empty row parts the composer
/// from the footer.
fn on_a_band(rows: &[Row]) -> Option<Layout<'_>> {
    let top = rows.iter().rposition(Row::is_flush)?;
    let start = rows[top].text.strip_prefix(PROMPT)?.trim_start();
    let is_an_option = start
        .split_once(". ")
        .is_some_and(|(number, _)| number.parse::<u8>().is_ok());
    let bottom = top
        + rows[top..]
            .iter()
            .rposition(Row::is_empty)
            .unwrap_or(rows.len() - top);
    // The same mark stands before an earlier message, which a dialog may follow.
    let has_dialog = rows[top + 1..bottom]
        .iter()
        .any(|row| row.text.starts_with("  › "));
    (!is_an_option && !has_dialog).then(|| Layout {
        above: &rows[..top],
        composer: &rows[top..bottom],
        footer: &rows[bottom..],
        is_scrolled: false,
    })
}

/// A Codex that was started without `-c` leaves its transcript to a daemon, which serves every
/// folder.
pub(super) async fn transcripts(home: &Home, agent: &Agent) -> Vec<PathBuf> {
    let own = held_by(home, &agent.processes).await;
    if !own.is_empty() {
        return own;
    }
    let is_of_its_folder = |file: &PathBuf| {
        let opening = transcript::lines(file, 0).next().unwrap_or_default();
        let folder = Path::new(opening["payload"]["cwd"].as_str().unwrap_or_default());
        folder.canonicalize().is_ok_and(|it| it == agent.folder)
    };
    let mut shared = held_by(home, &agent.daemons).await;
    shared.retain(is_of_its_folder);
    shared
}

async fn held_by(home: &Home, processes: &[Process]) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for process in processes {
        files.extend(process.open_files(home).await);
    }
    files.retain(|file| is_transcript(file) && file.to_string_lossy().contains("/rollout-"));
    files
}

/// Each message is written twice. Only its event tells the user's words from added context.
pub(super) fn record(line: &Value) -> Option<Record> {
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
