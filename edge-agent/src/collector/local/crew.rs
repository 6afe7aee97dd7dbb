//! The home's tasks: what their files say, and when `fm-crew-state.sh` is next asked about each.

use super::{RETRY, slot::Slot};
use crate::collector::{pane_marks::PaneMarks, rows::CrewState, source::Asked};
use firstmate::{Error, Priority};
use fleet_proto::{Row, Task};
use std::{collections::BTreeMap, time::Duration};
use tokio::time::Instant;

/// A validation that ends touches no file, and nor does an agent whose pane has no mark.
const POLL: Duration = Duration::from_secs(26);
/// A validation also begins with no sign, usually soon after some other change of its task.
const FOLLOW_UP_FOR: Duration = Duration::from_secs(900);
const LOOK_AT_PANES: Duration = Duration::from_secs(15);
const PROMPT_ASKS: usize = 4;
const ROUTINE_ASKS: usize = 2;
/// What an older `fm-crew-state.sh` says of a live agent whose last line it cannot read.
const LAST_LINE_UNREAD: &str = "no current-state source available";

#[derive(Default)]
struct Member {
    facts: Task,
    /// About its files.
    warnings: Vec<String>,
    state: Option<CrewState>,
    failure: Option<Error>,
    ask: Slot,
    /// Its files have changed since it was last asked about, so someone may be waiting.
    changed: bool,
    /// It has written a status line since it was last asked about.
    has_new_line: bool,
    /// It was there when the collector started.
    is_from_the_start: bool,
    is_in_validation: bool,
    pane_mark: Option<String>,
    changed_at: Option<Instant>,
    last_ask: LastAsk,
}

#[derive(Clone, Copy, Default)]
enum LastAsk {
    #[default]
    NoResult,
    RunningSince(Instant),
    AnsweredAt(Instant),
}

impl Member {
    /// A mate's state is no card of this home, and asking for it could mean SSH.
    fn is_asked_about(&self) -> bool {
        self.facts.kind != "secondmate"
    }

    fn is_unasked(&self) -> bool {
        self.is_asked_about() && self.state.is_none() && self.failure.is_none()
    }

    /// When to ask again although nothing has been seen to change.
    fn next_poll(&self) -> Option<Instant> {
        let (LastAsk::AnsweredAt(answered), Some(state)) = (self.last_ask, &self.state) else {
            return None;
        };
        let run_goes_on = self.is_in_validation && (state.is_working() || state.word == "parked");
        if run_goes_on || (state.is_working() && self.pane_mark.is_none()) {
            return Some(answered + POLL);
        }
        // Each wait is as long as all the earlier ones.
        let since_change = answered.duration_since(self.changed_at?);
        let may_validate = state.is_working() && self.facts.kind == "ship";
        (may_validate && since_change < FOLLOW_UP_FOR).then(|| answered + since_change.max(POLL))
    }

    /// The last state, brought up to date with what the status log says.
    fn shown_state(&self) -> CrewState {
        let mut state = self.state.clone().unwrap_or_default();
        let Some(last) = self.facts.events.last() else {
            return state;
        };
        let verb_is_a_state = ["paused", "blocked", "failed", "done"].contains(&&*last.verb);
        let was_unread = state.doing == LAST_LINE_UNREAD && verb_is_a_state;
        if was_unread {
            state.word.clone_from(&last.verb);
        }
        // Firstmate gives only the first line of a note.
        let is_its_start = !state.doing.is_empty() && last.note.starts_with(&state.doing);
        if was_unread || is_its_start || self.has_new_line {
            state.doing.clone_from(&last.note);
        }
        state
    }
}

#[derive(Default)]
pub(super) struct Crew {
    members: BTreeMap<String, Member>,
    prompt_asks: usize,
    routine_asks: usize,
    pub(super) pane_look: Slot,
}

impl Crew {
    pub(super) fn retain(&mut self, is_there: impl Fn(&str) -> bool) {
        self.members.retain(|id, _| is_there(id));
    }

    /// Takes the facts of a task whose files have changed. True if its pull request has.
    pub(super) fn update(&mut self, facts: Task, warnings: Vec<String>, is_start: bool) -> bool {
        let member = self.members.entry(facts.id.clone()).or_default();
        member.is_from_the_start |= is_start;
        let pull_changed = member.facts.pull != facts.pull;
        member.has_new_line |= !is_start && member.facts.events != facts.events;
        (member.facts, member.warnings, member.changed) = (facts, warnings, !is_start);
        let now = Instant::now();
        member.changed_at = (!is_start).then_some(now);
        member.ask.want(now);
        self.pane_look.want(now + LOOK_AT_PANES);
        pull_changed
    }

    /// Asks about each task whose pane has died, come back, or changed its status.
    pub(super) fn finish_pane_look(&mut self, mut marks: PaneMarks) {
        let now = Instant::now();
        for (id, member) in &mut self.members {
            let before = std::mem::replace(&mut member.pane_mark, marks.remove(id));
            // A first mark ends the polling, so what happened before it must be asked for.
            let has_answer = matches!(member.last_ask, LastAsk::AnsweredAt(_));
            let may_be_outdated = |it: &CrewState| it.word == "unknown" || it.is_working();
            let is_first_in_doubt =
                has_answer && member.state.as_ref().is_some_and(may_be_outdated);
            if before != member.pane_mark && (before.is_some() || is_first_in_doubt) {
                member.ask.want(now);
            }
        }
        self.pane_look.finish();
        if self.has_workers() {
            self.pane_look.want(now + LOOK_AT_PANES);
        }
    }

    pub(super) fn ask_about_all(&mut self, now: Instant) {
        self.members.values_mut().for_each(|it| it.ask.want(now));
    }

    /// The tasks to ask about now. Each must be given to [`Crew::finish_ask`].
    pub(super) fn start_asks(&mut self, now: Instant) -> Vec<(String, Priority)> {
        let members = self.members.values_mut();
        let mut waiting: Vec<&mut Member> = members.filter(|it| it.is_asked_about()).collect();
        for member in &mut waiting {
            if let Some(due) = member.next_poll().filter(|due| *due <= now) {
                member.ask.want(due);
            }
        }
        waiting.sort_by_key(|member| member.ask.next());
        let mut started = Vec::new();
        for member in waiting {
            let (priority, running, most) = if member.changed {
                (Priority::Prompt, &mut self.prompt_asks, PROMPT_ASKS)
            } else {
                (Priority::Background, &mut self.routine_asks, ROUTINE_ASKS)
            };
            if *running < most && member.ask.start_if_due(now) {
                *running += 1;
                (member.changed, member.last_ask) = (false, LastAsk::RunningSince(now));
                started.push((member.facts.id.clone(), priority));
            }
        }
        started
    }

    pub(super) fn finish_ask(
        &mut self,
        id: &str,
        priority: Priority,
        result: Result<Asked, Error>,
    ) {
        match priority {
            Priority::Background => self.routine_asks -= 1,
            Priority::Prompt | Priority::Write => self.prompt_asks -= 1,
        }
        let Some(member) = self.members.get_mut(id) else {
            return;
        };
        let now = Instant::now();
        member.ask.finish();
        match result {
            Ok(Asked { state, is_of_a_run }) => {
                (member.is_in_validation, member.last_ask) =
                    (is_of_a_run, LastAsk::AnsweredAt(now));
                // A line that came during the ask is newer than its result.
                member.has_new_line &= member.changed;
                (member.state, member.failure) = (Some(state), None);
            }
            Err(error) => {
                (member.failure, member.last_ask) = (Some(error), LastAsk::NoResult);
                member.ask.want(now + RETRY);
            }
        }
    }

    pub(super) fn next_asks(&self) -> impl Iterator<Item = Instant> {
        let members = self.members.values();
        members
            .flat_map(|it| [it.ask.next(), it.next_poll()])
            .flatten()
    }

    /// When the ask that has run longest began, and its task.
    pub(super) fn oldest_ask(&self) -> Option<(Instant, &str)> {
        let running = self
            .members
            .iter()
            .filter_map(|(id, it)| match it.last_ask {
                LastAsk::RunningSince(since) => Some((since, id.as_str())),
                _ => None,
            });
        running.min()
    }

    /// Asks again about a task of which a walk says something else.
    pub(super) fn compare_with(&mut self, walked: &Row, now: Instant) {
        if let Some(member) = self.members.get_mut(&walked.id)
            && member.state != Some(CrewState::of_row(walked))
        {
            member.ask.want(now);
        }
    }

    /// Starts again from what a walk said, so that no card jumps back when the narrow passes
    /// resume.
    pub(super) fn resume_from(&mut self, walked: &Row, now: Instant) {
        if let Some(member) = self.members.get_mut(&walked.id) {
            (member.state, member.failure) = (Some(CrewState::of_row(walked)), None);
            member.ask.want(now);
        }
    }

    /// The state word of each task whose last ask succeeded.
    pub(super) fn believed(&self) -> BTreeMap<String, String> {
        let sound = self.members.iter().filter(|(_, it)| it.failure.is_none());
        sound
            .filter_map(|(id, member)| Some((id.clone(), member.state.clone()?.word)))
            .collect()
    }

    pub(super) fn is_filling(&self) -> bool {
        self.members
            .values()
            .any(|it| it.is_from_the_start && it.is_unasked())
    }

    pub(super) fn has_unasked(&self) -> bool {
        self.members.values().any(Member::is_unasked)
    }

    pub(super) fn has_workers(&self) -> bool {
        self.members.values().any(Member::is_asked_about)
    }

    pub(super) fn failure(&self) -> Option<&Error> {
        self.members.values().find_map(|it| it.failure.as_ref())
    }

    pub(super) fn warnings(&self) -> impl Iterator<Item = &String> {
        self.members.values().flat_map(|member| &member.warnings)
    }

    pub(super) fn facts(&self) -> Vec<Task> {
        self.members.values().map(|it| it.facts.clone()).collect()
    }

    /// In the order of their ids.
    pub(super) fn states(&self) -> impl Iterator<Item = (&Task, CrewState)> {
        self.members
            .values()
            .map(|it| (&it.facts, it.shown_state()))
    }
}
