//! `state/home-summary.json`, which a later Firstmate refreshes every few minutes, in away mode too.

use crate::{Home, Priority, bearings::field};
use fleet_proto::Row;
use serde_json::Value;

pub struct Summary {
    /// By the home's own clock.
    pub written_at: i64,
    /// The state of each task that it lists, which is at most 20.
    pub tasks: Vec<Row>,
}

impl Summary {
    pub fn parse(text: &str) -> Option<Self> {
        let summary: Value = serde_json::from_str(text).ok()?;
        if summary["schema"] != "fm-secondmate-home-summary.v1" {
            return None;
        }
        let list = |name: &str| summary[name].as_array().into_iter().flatten();
        let task = |endpoint: &Value| {
            let at_work = list("active_children").find(|it| it["id"] == endpoint["id"]);
            Row {
                id: field(endpoint, &["id"]),
                state: field(endpoint, &["state"]),
                detail: at_work.map(|it| field(it, &["doing"])).unwrap_or_default(),
                ..Row::default()
            }
        };
        Some(Self {
            written_at: summary["generated_epoch"].as_i64()?,
            tasks: list("endpoints").map(task).collect(),
        })
    }
}

impl Home {
    /// `None` if the home has none that can be read.
    pub async fn summary(&self) -> Option<Summary> {
        let text = self.read("state/home-summary.json", Priority::Prompt).await;
        Summary::parse(&text.ok()??)
    }
}
