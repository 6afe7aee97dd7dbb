//! Reads `state/<id>.status`: a log of events, in which a later line does not hide an open
//! decision. Prose on the lines below an event goes on with its note.

mod file;
mod line;
#[cfg(test)]
mod tests;

pub use file::Reader;
pub(crate) use line::event;

use fleet_model::links;
use fleet_proto::{Event, Task, short_hash, text};
use std::collections::{HashMap, VecDeque};

const RECENT_EVENTS: usize = 6;
/// Past this many, the oldest are left out, and the home says so.
const OPEN_DECISIONS: usize = 200;
const RECENT_NOTE_CHARS: usize = 240;
const OPEN_NOTE_CHARS: usize = 2000;
/// A note stops growing here.
const NOTE_BYTES: usize = 16 << 10;
/// Firstmate raises and closes these keys itself, in notes that start the same way.
const RESERVED_KEYS: &str = "pending-reply-";

/// What the lines so far amount to. It does not grow with the log, but for a count for each key.
#[derive(Clone, Default)]
struct Log {
    /// The task's. A mate's log covers many pieces of work, so the end of one closes nothing.
    kind: String,
    /// Its note may go on, so it is not yet among the rest.
    last: Option<Event>,
    recent: VecDeque<Event>,
    open: Vec<Event>,
    has_dropped_some: bool,
    /// By key, how often it has been closed.
    closings: HashMap<String, u32>,
    /// The verb of the last line that gave a state.
    state: String,
    times_done: u32,
    times_failed: u32,
    /// The one that the task last handed in as its own.
    pull_request: String,
}

/// A task of this kind with what a whole log says of it.
pub(crate) fn parse(text: &str, kind: &str) -> Task {
    let (mut log, mut task) = (Log::new(kind), Task::default());
    text.lines().for_each(|line| log.take_line(line));
    log.describe(&mut task);
    task
}

impl Log {
    fn new(kind: &str) -> Self {
        Self {
            kind: kind.into(),
            ..Self::default()
        }
    }

    fn take_line(&mut self, line: &str) {
        if line.trim().is_empty() {
            return;
        }
        let mut event = event(line);
        if event.verb.is_empty() {
            event.verb = line::meant_to_ask(line).unwrap_or_default().into();
        }
        let is_prose = event.verb.is_empty() && !line::has_unknown_verb(line);
        match self
            .last
            .as_mut()
            .filter(|last| is_prose && !last.verb.is_empty())
        {
            Some(last) if last.note.len() < NOTE_BYTES => last.note.extend([" ", line.trim()]),
            Some(_) => {}
            None => {
                self.end_last();
                self.last = Some(self.marked(event));
            }
        }
    }

    /// A key that Firstmate would not take is dropped, and its question stands without one.
    fn marked(&self, mut event: Event) -> Event {
        if asks(&event) {
            if !may_move_its_key(&event) {
                event.key.clear();
            }
            let closings = self.closings.get(&event.key).copied().unwrap_or(0);
            event.mark = short_hash(&[&event.key, &event.note, &closings.to_string()]);
        }
        event
    }

    fn end_last(&mut self) {
        let Some(event) = self.last.take() else {
            return;
        };
        match event.verb.as_str() {
            "needs-decision" | "blocked" => self.raise(&event),
            "resolved" | "captain-held" if may_move_its_key(&event) => {
                self.close(|key| key == event.key || key.is_empty())
            }
            "done" | "failed" if ["ship", "scout"].contains(&&*self.kind) => self.close(|_| true),
            "working" | "done" | "failed" => self.close(str::is_empty),
            _ => {}
        }
        self.note_state(&event);
        if self.recent.len() == RECENT_EVENTS {
            self.recent.pop_front();
        }
        self.recent.push_back(event);
    }

    fn raise(&mut self, event: &Event) {
        // The same line again is the same question, which has waited since the first.
        if self.open.iter().any(|known| known.mark == event.mark) {
            return;
        }
        self.open.retain(|known| known.key != event.key);
        self.open.push(shortened(event, OPEN_NOTE_CHARS));
        if self.open.len() > OPEN_DECISIONS {
            self.open.remove(0);
            self.has_dropped_some = true;
        }
    }

    fn close(&mut self, is_closed: impl Fn(&str) -> bool) {
        for closed in self.open.extract_if(.., |event| is_closed(&event.key)) {
            *self.closings.entry(closed.key).or_default() += 1;
        }
        self.has_dropped_some &= !self.open.is_empty();
    }

    fn note_state(&mut self, event: &Event) {
        let verb = event.verb.as_str();
        // A scout has no pull request, and a mate's are those of its own tasks.
        let can_ship = !["scout", "secondmate"].contains(&&*self.kind);
        if verb == "done"
            && can_ship
            && let Some(link) = links::handed_in(&event.note)
        {
            self.pull_request = link.into();
        }
        if verb != self.state && !["", "note", "resolved", "captain-held"].contains(&verb) {
            self.times_done += u32::from(verb == "done");
            self.times_failed += u32::from(verb == "failed");
            self.state = verb.into();
        }
    }

    /// False if more questions are open than are listed.
    fn describe(mut self, task: &mut Task) -> bool {
        self.end_last();
        let recent = self.recent.iter().map(|it| Event {
            mark: String::new(),
            ..shortened(it, RECENT_NOTE_CHARS)
        });
        (task.events, task.open) = (recent.collect(), self.open);
        (task.times_done, task.times_failed) = (self.times_done, self.times_failed);
        if task.pr.is_empty() {
            task.pr = self.pull_request;
        }
        !self.has_dropped_some
    }
}

fn asks(event: &Event) -> bool {
    ["needs-decision", "blocked"].contains(&&*event.verb)
}

fn shortened(event: &Event, limit: usize) -> Event {
    Event {
        verb: event.verb.clone(),
        key: text::brief(&event.key, 128),
        note: text::brief(&event.note, limit),
        mark: event.mark.clone(),
        ..*event
    }
}

fn may_move_its_key(event: &Event) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
    let is_reserved = event.key.starts_with(RESERVED_KEYS);
    !event.key.is_empty()
        && event.key.bytes().all(is_plain)
        && (!is_reserved || event.note.starts_with(RESERVED_KEYS))
}
