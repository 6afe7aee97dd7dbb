//! Pi: a composer between two rules with no prompt, and transcripts filed by folder.

pub(super) mod records;

use super::View;
use crate::{
    Agent,
    composer::Layout,
    screen::{Row, last_rows},
    transcript::{files_in, is_transcript, unlinked},
};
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

/// It shows in the footer, as in `0.6%/200k`.
pub(crate) fn context_window(rows: &[Row]) -> Option<u64> {
    let size = last_rows(rows, 3).find_map(|row| row.split_once("%/"))?.1;
    let (number, unit) = size.split_at(size.find(['k', 'M'])?);
    let unit = if unit.starts_with('k') { 1e3 } else { 1e6 };
    Some((serde_json::from_str::<f64>(number).ok()? * unit) as u64)
}

pub(crate) fn own_folder(agent: &Agent) -> PathBuf {
    agent.settings_folder("PI_CODING_AGENT_DIR", ".pi/agent")
}

/// The folder of every session, and that of this agent's.
pub(crate) fn session_folders(agent: &Agent) -> [PathBuf; 2] {
    if let Some(named) = agent.variable("PI_CODING_AGENT_SESSION_DIR") {
        return [named.into(), named.into()];
    }
    let name = agent
        .folder
        .to_string_lossy()
        .replace(['/', '\\', ':'], "-");
    let all = own_folder(agent).join("sessions");
    [all.clone(), all.join(format!("-{name}--"))]
}

pub(super) fn transcripts(agent: &Agent) -> Vec<PathBuf> {
    let [all, own] = session_folders(agent);
    let files = files_in(&own).filter(|it| is_transcript(it));
    files.filter_map(|it| unlinked(&all, &it)).collect()
}
