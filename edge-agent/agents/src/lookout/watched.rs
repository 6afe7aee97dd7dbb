//! One agent under watch: what its files last said, and when its screen is next read.

use super::Pace;
use crate::{
    Agent, Harness, State, Stop,
    harness::claude::{self, Status},
    look::{self, Seen},
    progress::{Progress, Turn},
    proof::Proof,
    roll::Session,
    tally,
};
use firstmate::Home;
use fleet_os::files;
use fleet_proto::{Activity, Doing, FIRST_MATE, Halt, Spending, short_hash};
use std::{path::PathBuf, time::Duration};
use tokio::time::Instant;

/// Nothing says that a process has ended, or that a file which is held open has grown on macOS.
const PULSE: Duration = Duration::from_secs(1);
/// A screen is drawn a moment after the write that foretells it. It is read again after this long,
/// and then after each of a few rests that are twice the last.
const FIRST_REST: Duration = Duration::from_millis(150);
const LAST_REST: Duration = Duration::from_millis(2400);
/// While an agent starts or asks, its files may say nothing of a change.
const WHILE_UNSETTLED: Duration = Duration::from_millis(700);
const UNSETTLED_SECS: i64 = 30;
/// A screen that is still blank after this many looks, or about two seconds, is not being redrawn.
const LOOKS_AT_A_REDRAW: u32 = 4;

pub(super) struct Watched {
    agent: Option<Agent>,
    /// `None` while its agent is known.
    pub(super) search_at: Option<Instant>,
    /// Of the file that changes when it is launched. `None` until that is first looked at.
    record: Option<Option<u64>>,
    sessions: Vec<Session>,
    transcript: Option<PathBuf>,
    has_been_found: bool,
    /// Of its transcript and its cue files.
    stamps: Vec<Option<u64>>,
    prove_at: Instant,
    /// With the rest that came before it.
    screen_at: Option<(Instant, Duration)>,
    /// How many of the latest looks in a row have found its screen blank.
    blank_looks: u32,
    count_at: Option<Instant>,
    counted_at: Option<Instant>,
    activity: Activity,
    /// What it was doing has been seen before, so a change has only just happened.
    is_watched: bool,
}

impl Watched {
    pub(super) fn new(name: &str, sessions: Vec<Session>) -> Self {
        Self {
            agent: None,
            search_at: Some(Instant::now()),
            record: None,
            sessions,
            transcript: None,
            has_been_found: false,
            stamps: Vec::new(),
            prove_at: Instant::now(),
            screen_at: None,
            blank_looks: 0,
            count_at: Some(Instant::now()),
            counted_at: None,
            activity: Activity {
                task: name.into(),
                ..Activity::default()
            },
            is_watched: false,
        }
    }

    pub(super) fn name(&self) -> &str {
        &self.activity.task
    }

    pub(super) fn has_been_seen(&self) -> bool {
        self.has_been_found || (self.name() == FIRST_MATE && !self.sessions.is_empty())
    }

    /// Whether every look so far may have fallen between two frames.
    pub(super) fn awaits_its_screen(&self) -> bool {
        self.activity.since == 0 && (1..=LOOKS_AT_A_REDRAW).contains(&self.blank_looks)
    }

    /// Whether it has been launched again or has ended, and so must be looked for now.
    pub(super) fn has_changed_hands(&mut self, record: Option<u64>) -> bool {
        let is_relaunched = self
            .record
            .replace(record)
            .is_some_and(|last| last != record);
        self.has_been_found &= !is_relaunched;
        is_relaunched || self.agent.as_ref().is_some_and(|it| !it.is_alive())
    }

    pub(super) fn found(&mut self, agent: Agent) {
        self.activity.harness = agent.harness.to_string();
        self.activity.says_when_it_waits = agent.harness == Harness::Claude;
        (self.agent, self.search_at, self.has_been_found) = (Some(agent), None, true);
        self.stamps.clear();
    }

    /// `stop` is set if it is surely not there.
    pub(super) fn not_found(&mut self, stop: Option<Stop>) {
        (self.agent, self.transcript, self.screen_at) = (None, None, None);
        (self.activity.context_tokens, self.activity.context_window) = (0, 0);
        let state = stop.map_or(State::Unknown(""), State::Stopped);
        self.show(&Seen::off_screen(state, String::new()), None);
    }

    pub(super) fn folders(&self) -> Vec<PathBuf> {
        let mut folders: Vec<PathBuf> = self.agent.iter().flat_map(Agent::cue_folders).collect();
        folders.extend(
            self.transcript
                .iter()
                .filter_map(|it| it.parent())
                .map(PathBuf::from),
        );
        folders
    }

    pub(super) fn next_look(&self) -> Option<Instant> {
        let pulse = self.agent.as_ref().map(|_| Instant::now() + PULSE);
        let times = [
            self.search_at,
            self.screen_at.map(|(at, _)| at),
            self.count_at,
            pulse,
        ];
        times.into_iter().flatten().min()
    }

    /// `None` if nothing is known of it.
    pub(super) async fn look(&mut self, home: &Home, pace: Pace) -> Option<Activity> {
        if let Some(agent) = self.agent.take() {
            self.look_at(&agent, home, pace).await;
            self.agent = Some(agent);
        }
        if self.count_at.is_some_and(|at| at <= Instant::now()) {
            self.count();
        }
        self.is_watched = true;
        let activity = &self.activity;
        let is_known = self.agent.is_some() || activity.halt.is_some() || activity.spent.is_some();
        is_known.then(|| activity.clone())
    }

    fn stamps_of(&self, agent: &Agent) -> Vec<Option<u64>> {
        let cues = match agent.harness {
            Harness::Claude => claude::state_files(agent),
            _ => agent.cue_folders(),
        };
        cues.iter()
            .chain(&self.transcript)
            .map(|it| files::stamp(it))
            .collect()
    }

    async fn look_at(&mut self, agent: &Agent, home: &Home, pace: Pace) {
        let now = Instant::now();
        let mut has_changed = self.stamps.is_empty() && self.screen_at.is_none();
        has_changed |= self.stamps != self.stamps_of(agent);
        if has_changed || now >= self.prove_at {
            has_changed |= self.prove(agent, home, pace).await;
        }
        if has_changed {
            self.stamps = self.stamps_of(agent);
            self.screen_at = Some((now, FIRST_REST / 2));
            let rested = self.counted_at.map_or(now, |at| at + pace.counting);
            self.count_at.get_or_insert(rested);
        }
        let Some((_, rest)) = self.screen_at.filter(|(at, _)| *at <= now) else {
            return;
        };
        let progress = self.transcript.as_ref().map(|it| agent.progress_in(it));
        self.note_reply(progress);
        if is_surely_working(agent, progress) {
            self.screen_at = None;
            let moment = look::moment(agent, progress);
            return self.show(&Seen::off_screen(State::Busy, moment), Some(agent));
        }
        let seen = look::at_screen(home, agent, progress).await;
        self.blank_looks = match seen {
            Err(look::BLANK) => self.blank_looks.saturating_add(1),
            _ => 0,
        };
        let Ok(seen) = seen else {
            // What was last seen stands, but its files will not say when its screen is back.
            let rest = (2 * rest).min(pace.slow_check);
            self.screen_at = Some((Instant::now() + rest, rest));
            return;
        };
        self.show(&seen, Some(agent));
        if let (State::Stopped(_), Some(progress)) = (&seen.state, progress) {
            (self.activity.since, self.activity.since_exact) = (progress.turn_ended_at, true);
        }
        let rest = self.rest_after(rest, agent, progress, pace);
        self.screen_at = rest.map(|rest| (Instant::now() + rest, rest));
    }

    /// True if its transcript is now another.
    async fn prove(&mut self, agent: &Agent, home: &Home, pace: Pace) -> bool {
        let proof = agent
            .prove_transcript(home, &self.activity.task, &mut self.sessions)
            .await;
        // Codex gives no other sign of a new transcript, and asking it is cheap only on Linux.
        let is_awaited = agent.harness == Harness::Codex
            && cfg!(target_os = "linux")
            && proof == Proof::NothingSaid;
        self.prove_at = Instant::now()
            + if is_awaited {
                PULSE / 2
            } else {
                pace.slow_check
            };
        let transcript = match proof {
            Proof::Of(file) => Some(file),
            Proof::NothingSaid | Proof::Lacking(_) => None,
        };
        std::mem::replace(&mut self.transcript, transcript) != self.transcript
    }

    /// `None` if its files will say when there is cause to read its screen again.
    fn rest_after(
        &self,
        last: Duration,
        agent: &Agent,
        progress: Option<Progress>,
        pace: Pace,
    ) -> Option<Duration> {
        let is_young = |since: i64| fleet_proto::now() - since < UNSETTLED_SECS;
        let has_files = agent.status().is_some() || progress.is_some();
        let doing = self.activity.doing();
        let is_told_by_status = agent.status().is_some() && doing == Doing::Idle;
        match doing {
            _ if is_told_by_status => None,
            _ if !has_files && is_young(agent.processes[0].started_after) => {
                Some((2 * last).min(WHILE_UNSETTLED))
            }
            _ if last < LAST_REST => Some(2 * last),
            Doing::Asking => Some(LAST_REST.min(pace.slow_check)),
            Doing::Idle if has_files => None,
            _ => Some(pace.slow_check),
        }
    }

    fn note_reply(&mut self, progress: Option<Progress>) {
        let reply = progress
            .and_then(|it| it.reply)
            .filter(|_| self.name() == FIRST_MATE);
        if let (Some((end, at)), Some(file)) = (reply, &self.transcript) {
            self.activity.reply_mark = short_hash(&[&file.to_string_lossy(), &end.to_string()]);
            self.activity.replied_at = at;
        }
    }

    fn show(&mut self, seen: &Seen, agent: Option<&Agent>) {
        let halt = |stop: Stop| {
            let folder = agent
                .map(|it| it.harness.own_folder(it))
                .unwrap_or_default();
            Box::new(Halt {
                goes_on: seen.goes_on && matches!(stop, Stop::Limit(Some(_))),
                account: short_hash(&[&folder.to_string_lossy()]),
                ..stop.into()
            })
        };
        let (doing, halt) = match seen.state {
            State::Ready | State::Drafting => (Doing::Idle, None),
            State::Busy => (Doing::Working, None),
            State::Asking(_) => (Doing::Asking, None),
            State::Stopped(stop) => (Doing::Stopped, Some(halt(stop))),
            State::Unknown(_) => (Doing::Unknown, None),
        };
        let dialog = seen.dialog().map(|it| Box::new(it.describe(&seen.moment)));
        let activity = &mut self.activity;
        let is_same_dialog =
            activity.dialog.as_ref().map(|it| &it.mark) == dialog.as_ref().map(|it| &it.mark);
        if activity.doing() != doing || !is_same_dialog || activity.since == 0 {
            (activity.since, activity.since_exact) = (fleet_proto::now(), self.is_watched);
        }
        activity.set_doing(doing);
        (activity.dialog, activity.halt) = (dialog, halt);
    }

    fn count(&mut self) {
        let Some(tally::Usage { of_task, .. }) = tally::usage(&self.sessions) else {
            return self.count_at = Some(Instant::now() + FIRST_REST);
        };
        (self.count_at, self.counted_at) = (None, Some(Instant::now()));
        let mut spent = Spending::total(&of_task.quarters);
        spent.cost *= u64::from(of_task.is_costed);
        self.activity.spent = (spent.tokens() > 0).then_some(spent);
        (self.activity.context_tokens, self.activity.context_window) = match self.transcript {
            Some(_) => (of_task.context_tokens, of_task.context_window),
            None => (0, 0),
        };
    }
}

/// Whether its files show that no dialog can be open.
fn is_surely_working(agent: &Agent, progress: Option<Progress>) -> bool {
    match (agent.status(), progress) {
        (Some(status), _) => status == Status::Busy,
        (None, Some(progress)) => progress.turn == Turn::UnderWay && !progress.has_called,
        (None, None) => false,
    }
}
