//! What the agents have used, summed as a person asks for it.

use fleet_proto::{Chunk, HomeState, Quota, Spending, dates};
use std::collections::BTreeMap;

pub struct TaskTotal {
    pub home: String,
    pub home_id: String,
    /// A task's id, or `first-mate`.
    pub id: String,
    pub spent: Spending,
    /// Its agent has put a cost on all of it.
    pub is_costed: bool,
    pub context_tokens: u64,
    pub context_window: u64,
    /// By `YYYY-MM-DD`.
    pub days: BTreeMap<String, Spending>,
}

#[derive(Default)]
pub struct Usage {
    pub tasks: Vec<TaskTotal>,
    /// Each with its host, and only while it has not reset.
    pub limits: Vec<(String, Quota)>,
    /// For each home that could not be asked, why.
    pub problems: Vec<String>,
}

/// `None` if either is not known.
pub fn percent(tokens: u64, window: u64) -> Option<u64> {
    let percent = tokens.saturating_mul(100).checked_div(window)?;
    (tokens > 0).then_some(percent.min(100))
}

impl Usage {
    /// `utc_offset` gives how far the reader's clock is ahead of UTC at a time.
    pub fn add(
        &mut self,
        home: &HomeState,
        read: Chunk,
        since: i64,
        utc_offset: impl Fn(i64) -> i64,
    ) {
        for task in read.usage {
            let mut days = BTreeMap::<String, Spending>::new();
            for quarter in task.quarters.iter().filter(|it| it.at + 900 > since) {
                *days
                    .entry(dates::day(quarter.at + utc_offset(quarter.at)))
                    .or_default() += *quarter;
            }
            if !days.is_empty() || task.context_tokens > 0 {
                self.tasks.push(TaskTotal {
                    home: home.label.clone(),
                    home_id: home.id.clone(),
                    id: task.task,
                    spent: Spending::total(days.values()),
                    is_costed: task.is_costed,
                    context_tokens: task.context_tokens,
                    context_window: task.context_window,
                    days,
                });
            }
        }
        self.limits
            .extend(read.quotas.into_iter().map(|it| (home.host.clone(), it)));
    }

    /// Keeps the latest word on each window.
    pub fn settle_limits(&mut self, now: i64) {
        let window =
            |(host, it): &(String, Quota)| (host.clone(), it.harness.clone(), it.window_minutes);
        self.limits.sort_by_key(|it| (window(it), -it.1.noted_at));
        self.limits.dedup_by_key(|it| window(it));
        self.limits
            .retain(|(_, it)| it.resets_at == 0 || it.resets_at > now);
    }

    /// What each home has used on each day, by the day and then by the home's label.
    pub fn by_day(&self) -> BTreeMap<&str, BTreeMap<&str, Spending>> {
        let mut days = BTreeMap::<&str, BTreeMap<&str, Spending>>::new();
        for task in &self.tasks {
            for (day, spent) in &task.days {
                *days.entry(day).or_default().entry(&task.home).or_default() += *spent;
            }
        }
        days
    }
}
