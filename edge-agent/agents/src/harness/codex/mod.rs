//! Codex: a composer between two rules or on a shaded band, and transcripts that are held open.

pub(super) mod records;

use super::View;
use crate::{
    Agent,
    composer::Layout,
    processes::Process,
    screen::{Row, last_rows},
    transcript::{self, is_transcript},
};
use firstmate::Home;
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
        let opening = opening(file);
        let folder = Path::new(opening["cwd"].as_str().unwrap_or_default());
        folder.canonicalize().is_ok_and(|it| it == agent.folder)
    };
    let mut shared = held_by(home, &agent.daemons).await;
    shared.retain(is_of_its_folder);
    shared
}

fn opening(file: &Path) -> serde_json::Value {
    let first = transcript::lines(file, 0..1, &[]).next();
    first
        .and_then(|mut line| Some(line.json.get_mut("payload")?.take()))
        .unwrap_or_default()
}

/// A subagent's is held open beside that of the agent that started it.
pub(crate) fn is_of_a_helper(file: &Path) -> bool {
    opening(file)["source"].is_object()
}

pub(crate) async fn held_by(home: &Home, processes: &[Process]) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for process in processes {
        files.extend(process.open_files(home).await);
    }
    files.retain(|file| is_transcript(file) && file.to_string_lossy().contains("/rollout-"));
    files
}
