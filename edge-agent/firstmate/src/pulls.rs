//! Reads what Firstmate last saw of a task's pull request, from `data/<id>/contributions.json`.

use crate::{bearings::field, files};
use fleet_proto::Pull;
use serde_json::Value;
use std::path::{Path, PathBuf};

pub(crate) fn file(home: &Path, task: &str) -> PathBuf {
    home.join(format!("data/{task}/contributions.json"))
}

pub(crate) fn read(home: &Path, task: &str) -> Option<Pull> {
    parse(&files::read(&file(home, task)).ok()?)
}

fn parse(text: &str) -> Option<Pull> {
    let stored: Value = serde_json::from_str(text).ok()?;
    let records = stored["records"].as_array()?;
    let record = records.iter().rfind(|record| record["kind"] == "pr")?;
    let seen = &record["observation"];
    let mut pull = Pull {
        url: field(record, &["url"]),
        head: field(seen, &["head"]),
        state: field(seen, &["state"]),
        review: field(seen, &["review_decision"]),
        ..Pull::default()
    };
    for check in seen["checks"].as_array().into_iter().flatten() {
        match field(check, &["conclusion"]).as_str() {
            "" => pull.checks_pending += 1,
            "success" | "neutral" | "skipped" => pull.checks_passed += 1,
            _ => pull.checks_failed += 1,
        }
    }
    Some(pull)
}
