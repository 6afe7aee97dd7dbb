//! Counts what an agent has used, from its transcripts.

use crate::{Harness, following::Following, roll::Session, transcript};
use fleet_proto::{Quota, Spending, TaskUsage};
use std::{
    collections::{BTreeMap, VecDeque},
    path::Path,
};

/// Every time zone's day begins with one of these.
const QUARTER_SECS: i64 = 900;
/// So much is read at a time, so that a long transcript holds up nothing else in its home.
const STEP_BYTES: u64 = 8 << 20;
/// The lines of one response come close together.
const RECENT_RESPONSES: usize = 16;
/// What one line says of use.
#[derive(Default)]
pub(crate) struct Count {
    /// Several lines may repeat the count of one.
    pub(crate) response: String,
    pub(crate) spent: Spending,
    /// That of the whole session, where the agent keeps such a total.
    pub(crate) spent_so_far: Option<Spending>,
    /// `spent` has its cost.
    pub(crate) has_cost: bool,
    /// In dollars, of the whole session and its subagents.
    pub(crate) cost_so_far: Option<f64>,
    pub(crate) is_of_a_helper: bool,
    pub(crate) context_window: Option<u64>,
    pub(crate) quotas: Vec<Quota>,
}

pub(crate) fn millionths(dollars: f64) -> u64 {
    (dollars * 1e6).round() as u64
}

#[derive(Default)]
struct Tally {
    quarters: BTreeMap<i64, Spending>,
    recent: VecDeque<(String, Spending)>,
    last_at: i64,
    spent_so_far: Spending,
    cost_so_far: u64,
    lacks_a_cost: bool,
    context_tokens: u64,
    context_window: u64,
    quotas: Vec<Quota>,
}

impl Tally {
    fn take(&mut self, count: Count, at: i64) {
        self.last_at = if at > 0 { at } else { self.last_at };
        self.context_window = count.context_window.unwrap_or(self.context_window);
        if !count.quotas.is_empty() {
            self.quotas = count.quotas;
            self.quotas.iter_mut().for_each(|it| it.noted_at = at);
        }
        if let Some(cost) = count.cost_so_far.map(millionths) {
            let more = cost.saturating_sub(std::mem::replace(&mut self.cost_so_far, cost));
            self.quarter().cost += more;
            self.lacks_a_cost = false;
        }
        if count.spent.tokens() == 0 {
            return;
        }
        self.lacks_a_cost |= !count.has_cost;
        if !count.is_of_a_helper {
            self.context_tokens = count.spent.tokens();
        }
        let earlier = self.spent_so_far;
        self.spent_so_far = count.spent_so_far.unwrap_or_default();
        let new = match count.spent_so_far {
            Some(total) if total.tokens() >= earlier.tokens() => Spending {
                input: total.input.saturating_sub(earlier.input),
                cached: total.cached.saturating_sub(earlier.cached),
                output: total.output.saturating_sub(earlier.output),
                ..Spending::default()
            },
            _ => self.not_yet_counted(count.response, count.spent),
        };
        *self.quarter() += new;
    }

    /// A later line of a response may count more of its output.
    fn not_yet_counted(&mut self, response: String, spent: Spending) -> Spending {
        let mut recent = self.recent.iter_mut();
        if let Some((_, counted)) = recent.find(|(id, _)| !id.is_empty() && *id == response) {
            let output = spent.output.saturating_sub(counted.output);
            counted.output += output;
            return Spending {
                output,
                ..Spending::default()
            };
        }
        self.recent.truncate(RECENT_RESPONSES);
        self.recent.push_front((response, spent));
        spent
    }

    fn quarter(&mut self) -> &mut Spending {
        self.quarters
            .entry(self.last_at - self.last_at % QUARTER_SECS)
            .or_default()
    }
}

/// What one agent's sessions come to.
#[derive(Default)]
pub struct Usage {
    pub of_task: TaskUsage,
    pub quotas: Vec<Quota>,
}

/// False while there is more of the file to count.
fn count_on(harness: &Harness, file: &Path, use_it: impl FnOnce(&Tally)) -> bool {
    static ALL: Following<Tally> = Following::new();
    ALL.with(file, |followed, size| {
        let starts = followed.place..size.min(followed.place + STEP_BYTES);
        if !starts.is_empty() {
            for line in transcript::lines(file, starts.clone(), harness.words_of_a_count()) {
                followed.known.take(harness.count(&line.json), line.at());
                followed.place = line.end;
            }
        }
        // A step ends early at a line that is not whole yet, however long that is.
        let is_last_step = starts.end == size || followed.place < starts.end;
        if is_last_step {
            use_it(&followed.known);
        }
        is_last_step
    })
}

/// `sessions` are oldest first. `None` while a long one is still being counted: ask again.
pub(crate) fn usage(sessions: &[Session]) -> Option<Usage> {
    let (mut usage, mut quarters) = (Usage::default(), BTreeMap::<i64, Spending>::new());
    let mut add = |tally: &Tally| {
        for (at, spent) in &tally.quarters {
            *quarters.entry(*at).or_default() += *spent;
        }
    };
    usage.of_task.is_costed = !sessions.is_empty();
    for Session {
        harness,
        file,
        context_window,
        ..
    } in sessions
    {
        let is_counted = count_on(harness, file, |tally| {
            add(tally);
            let total = &mut usage.of_task;
            total.is_costed &= !tally.lacks_a_cost;
            (total.context_tokens, total.context_window) = (
                tally.context_tokens,
                tally.context_window.max(*context_window),
            );
            let named = |it: &Quota| Quota {
                harness: harness.to_string(),
                ..it.clone()
            };
            usage.quotas.extend(tally.quotas.iter().map(named));
        });
        let mut helpers = harness.helpers_of(file).into_iter();
        if !is_counted || !helpers.all(|helper| count_on(harness, &helper, &mut add)) {
            return None;
        }
    }
    usage.of_task.quarters = quarters
        .into_iter()
        .map(|(at, spent)| Spending { at, ..spent })
        .collect();
    Some(usage)
}
