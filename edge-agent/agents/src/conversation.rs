//! An agent's conversation in pages: the last, those before it, and what is added.
//!
//! A cursor is `FILE:BYTE` for what follows that byte, and `<FILE:BYTE` for what comes before it.

use crate::{
    Agent, Harness, State, Target,
    agent::Glance,
    find,
    proof::Proof,
    roll::{self, Session},
    speech,
    tally::{self, Usage},
    transcript::{self, Line},
};
use firstmate::Home;
use fleet_os::{files, locked};
use fleet_proto::{Chunk, Entry, Role};
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

const PAGE_ENTRIES: usize = 80;
const WINDOW_BYTES: u64 = 128 << 10;
/// A page is looked for in no more than this, once it has anything on it.
const PAGE_BYTES: u64 = 2 << 20;
/// Nor in more than this with nothing on it: the reader asks for the page before.
const EMPTY_PAGE_BYTES: u64 = 16 << 20;
const DRIFT_BYTES: u64 = 2 << 20;
/// An agent that has been found is not looked for again for this long, while it lives.
const FOUND_FOR: Duration = Duration::from_secs(60);
/// The cursor of a conversation in which nothing has been said.
const EMPTY: &str = "empty";

pub struct Conversation {
    /// Oldest first.
    sessions: Vec<Session>,
    /// False if its agent has begun afresh, and has said nothing since.
    is_last_current: bool,
    /// Where a change of it would show.
    pub folders: Vec<PathBuf>,
}

/// Following a conversation asks this at each change, and a search takes too long for that.
async fn living_agent(home: &Home, target: Target<'_>) -> Result<Arc<Agent>, find::Missing> {
    type Found = (Instant, Option<u64>, Arc<Agent>);
    static FOUND: Mutex<BTreeMap<String, Found>> = Mutex::new(BTreeMap::new());
    let key = format!("{} {target:?}", home.key());
    let stamp = home
        .dir()
        .and_then(|dir| files::stamp(&target.record_in(dir)));
    locked(&FOUND).retain(|_, (at, ..)| at.elapsed() < FOUND_FOR);
    let known = locked(&FOUND).get(&key).cloned();
    if let Some((.., agent)) = known.filter(|(_, it, agent)| *it == stamp && agent.is_alive()) {
        return Ok(agent);
    }
    let agent = Arc::new(find::agent(home, target).await?);
    locked(&FOUND).insert(key, (Instant::now(), stamp, agent.clone()));
    Ok(agent)
}

impl Conversation {
    /// `Err` is why only its screen can be had.
    pub async fn of(home: &Home, target: Target<'_>) -> Result<Self, String> {
        if home.dir().is_none() {
            return Err(
                "transcripts cannot be read through fm-on.sh; `deck agent install` brings them"
                    .into(),
            );
        }
        let task = target.name();
        let mut sessions = roll::sessions(home, |it| it == task);
        let agent = match living_agent(home, target).await {
            Ok(agent) => agent,
            Err(missing)
                if missing.stop.is_some() && is_of_this_launch(home, target, &sessions) =>
            {
                return Ok(Self {
                    sessions,
                    is_last_current: true,
                    folders: Vec::new(),
                });
            }
            Err(missing) => return Err(missing.cause),
        };
        let proof = agent.prove_transcript(home, task, &mut sessions).await;
        let mut folders = agent.cue_folders();
        match &proof {
            Proof::Lacking(why) => return Err(format!("{} {why}", agent.harness)),
            Proof::Of(file) => folders.extend(file.parent().map(PathBuf::from)),
            Proof::NothingSaid => {}
        }
        if seems_silent_but_is_not_understood(home, &agent, &proof).await {
            return Err(format!(
                "{} has no transcript that can be read",
                agent.harness
            ));
        }
        Ok(Self {
            sessions,
            is_last_current: proof != Proof::NothingSaid,
            folders,
        })
    }

    /// That of one file, whoever wrote it.
    pub fn in_file(harness: Harness, file: &Path) -> Self {
        let session = Session {
            task: String::new(),
            harness,
            process: 0,
            file: file.into(),
            context_window: 0,
        };
        Self {
            sessions: vec![session],
            is_last_current: true,
            folders: Vec::new(),
        }
    }

    fn name_of(&self, index: usize) -> String {
        let file = &self.sessions[index].file;
        fleet_proto::short_hash(&[
            &file.to_string_lossy(),
            &transcript::identity(file).to_string(),
        ])
    }

    fn locate(&self, cursor: &str) -> Option<(usize, u64)> {
        let (name, byte) = cursor.split_once(':')?;
        let index = (0..self.sessions.len()).rfind(|it| self.name_of(*it) == name)?;
        let byte = byte.parse().ok()?;
        (byte <= transcript::size(&self.sessions[index].file)).then_some((index, byte))
    }

    /// The cursor of what comes before this byte of this session. Empty if nothing does.
    fn cursor_before(&self, index: usize, byte: u64) -> String {
        match (byte, index.checked_sub(1)) {
            (1.., _) => format!("<{}:{byte}", self.name_of(index)),
            (0, Some(earlier)) => {
                self.cursor_before(earlier, transcript::size(&self.sessions[earlier].file))
            }
            (0, None) => String::new(),
        }
    }

    pub fn page(&self, cursor: &str) -> Chunk {
        if let Some(before) = cursor.strip_prefix('<') {
            let page = self
                .locate(before)
                .map(|(index, byte)| self.page_before(index, byte));
            return page.unwrap_or_default();
        }
        let count = self.sessions.len();
        let Some(last) = count.checked_sub(1).filter(|_| self.is_last_current) else {
            let earlier = self.cursor_before(count, 0);
            return Chunk {
                cursor: EMPTY.into(),
                is_start: cursor != EMPTY,
                earlier,
                ..Chunk::default()
            };
        };
        let size = transcript::size(&self.sessions[last].file);
        match self.locate(cursor) {
            Some((index, byte)) if index == last && size - byte <= PAGE_BYTES => {
                let (entries, end) = self.read(last, byte..size);
                let cursor = format!("{}:{}", self.name_of(last), end.unwrap_or(byte));
                Chunk {
                    entries,
                    cursor,
                    ..Chunk::default()
                }
            }
            _ => Chunk {
                is_start: true,
                ..self.page_before(last, size)
            },
        }
    }

    fn page_before(&self, index: usize, end: u64) -> Chunk {
        let (mut entries, mut start, mut last_end) = (Vec::new(), end, None);
        while start > 0 && entries.len() < PAGE_ENTRIES {
            let most_bytes = if entries.is_empty() {
                EMPTY_PAGE_BYTES
            } else {
                PAGE_BYTES
            };
            if last_end.is_some() && end - start >= most_bytes {
                break;
            }
            let from = start.saturating_sub(WINDOW_BYTES);
            let (earlier, its_end) = self.read(index, from..start);
            entries.splice(..0, earlier);
            (start, last_end) = (from, last_end.or(its_end));
        }
        Chunk {
            entries,
            cursor: format!("{}:{}", self.name_of(index), last_end.unwrap_or(0)),
            earlier: self.cursor_before(index, start),
            ..Chunk::default()
        }
    }

    /// Also gives where the last line that was read ends.
    fn read(&self, index: usize, starts: std::ops::Range<u64>) -> (Vec<Entry>, Option<u64>) {
        let Session { harness, file, .. } = &self.sessions[index];
        let (mut entries, mut end) = (Vec::new(), None);
        for line in transcript::lines(file, starts, &[]) {
            let found = match line.is_too_long {
                true => vec![Entry::new(
                    Role::Tool,
                    "left out",
                    "A record of over 2 MiB, such as a picture.",
                )],
                false => harness.entries(&line.json).unwrap_or_default(),
            };
            entries.extend(
                found
                    .into_iter()
                    .map(|it| speech::for_a_reader(it, line.at())),
            );
            end = Some(line.end);
        }
        (entries, end)
    }

    /// Of the last lines of its latest transcript, how many are not understood, and how many there
    /// are.
    pub fn drift(&self) -> (usize, usize) {
        let Some(Session { harness, file, .. }) = self.sessions.last() else {
            return (0, 0);
        };
        let is_strange = |line: &Line| !line.is_too_long && harness.entries(&line.json).is_none();
        let start = transcript::size(file).saturating_sub(DRIFT_BYTES);
        let lines = transcript::lines(file, start..u64::MAX, &[]);
        lines.fold((0, 0), |(strange, all), line| {
            (strange + usize::from(is_strange(&line)), all + 1)
        })
    }

    pub async fn usage(&self) -> Usage {
        usage_of(&self.sessions).await
    }
}

/// A version that is not known here may keep its words elsewhere, or in another form. So that nothing
/// has been said is believed only of an agent whose records and screen are understood.
async fn seems_silent_but_is_not_understood(home: &Home, agent: &Agent, proof: &Proof) -> bool {
    let mut has_a_strange_line = false;
    if let Proof::Of(file) = proof {
        for line in transcript::lines(file, 0..DRIFT_BYTES, &[]) {
            match agent.harness.entries(&line.json) {
                _ if line.is_too_long => return false,
                Some(entries) if !entries.is_empty() => return false,
                Some(_) => {}
                None => has_a_strange_line = true,
            }
        }
    }
    let is_unknown = |it: Glance| !it.screen.is_blank() && it.state() == State::NO_COMPOSER;
    has_a_strange_line || agent.glance(home).await.is_ok_and(is_unknown)
}

/// A task's id may be used again, and the agent of its last launch may never have been seen.
fn is_of_this_launch(home: &Home, target: Target<'_>, sessions: &[Session]) -> bool {
    let launched_at = match (target, home.dir()) {
        (Target::Task(task), Some(dir)) => firstmate::scan::meta(dir, task).started_at,
        _ => 0,
    };
    sessions
        .last()
        .is_some_and(|it| transcript::written_at(&it.file) >= launched_at)
}

async fn usage_of(sessions: &[Session]) -> Usage {
    loop {
        if let Some(usage) = tally::usage(sessions) {
            return usage;
        }
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
}

/// What each agent of the home has used, with those whose tasks have ended.
pub async fn usage_in(home: &Home, first_mate_pane: &str) -> Vec<Usage> {
    let (mut sessions, mut living) = (roll::sessions(home, |_| true), Vec::new());
    for (task, agent) in find::everyone(home, first_mate_pane).await {
        let mut own: Vec<Session> = sessions.extract_if(.., |it| it.task == task).collect();
        if let Proof::Of(_) = agent.prove_transcript(home, &task, &mut own).await {
            living.push(task);
        }
        sessions.extend(own);
    }
    let mut by_task: BTreeMap<String, Vec<Session>> = BTreeMap::new();
    for session in sessions {
        by_task
            .entry(session.task.clone())
            .or_default()
            .push(session);
    }
    let mut all = Vec::new();
    for (task, sessions) in by_task {
        let mut usage = usage_of(&sessions).await;
        if !living.contains(&task) {
            (usage.of_task.context_tokens, usage.of_task.context_window) = (0, 0);
        }
        usage.of_task.task = task;
        all.push(usage);
    }
    all
}

/// For each agent of the home whose transcript is known, its name and [`Conversation::drift`].
pub async fn drift_in(home: &Home, first_mate_pane: &str) -> Vec<(String, (usize, usize))> {
    let mut all = Vec::new();
    for (task, agent) in find::everyone(home, first_mate_pane).await {
        let mut sessions = roll::sessions(home, |it| it == task);
        if let Proof::Of(file) = agent.prove_transcript(home, &task, &mut sessions).await {
            all.push((task, Conversation::in_file(agent.harness, &file).drift()));
        }
    }
    all
}
