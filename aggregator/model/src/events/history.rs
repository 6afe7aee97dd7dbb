//! Merges what was seen to happen with what the captain did.

use fleet_proto::Happening;
use std::collections::HashMap;

/// The events with the actions that were taken, oldest first. An end that an action explains is
/// left out.
pub fn history(events: Vec<Happening>, receipts: &[fleet_proto::Receipt]) -> Vec<Happening> {
    /// A call may be seen to close this long before its intake has said so.
    const INTAKE_SECS: i64 = 90;
    let actions: Vec<Happening> = receipts
        .iter()
        .filter_map(crate::receipts::happening)
        .collect();
    let mut began_at: HashMap<(String, String), i64> = HashMap::new();
    let mut history = Vec::new();
    for event in events {
        let name = (event.home.clone(), event.task.clone());
        let span = began_at.get(&name).copied().unwrap_or(0)..=event.noticed_at + INTAKE_SECS;
        let explains = |it: &Happening| {
            (&it.home, &it.task) == (&name.0, &name.1)
                && it.kind == "answer"
                && span.contains(&it.at)
        };
        if !event.ended {
            began_at.insert(name, if event.at > 0 { event.at } else { 0 });
        } else if actions.iter().any(explains) {
            continue;
        }
        history.push(event);
    }
    history.extend(actions);
    history.sort_by_key(|it| if it.at > 0 { it.at } else { it.noticed_at });
    history
}
