//! Tells the captain, once, of each new call, failed task or lost host.

use crate::{
    Badge, Board, Column, Settings, json,
    ledger::Ledger,
    settings::{Happening, NotifySettings},
    store,
};
use fleet_proto::{Link, now};
use serde_json::{Value, json};
use std::{
    collections::{BTreeMap, HashMap, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};
use tokio::{sync::mpsc, time::Instant};

/// A host is lost when it has been down for this long. A restart or a short sleep is no news.
const GRACE: Duration = Duration::from_secs(30);
const QUEUE: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Channel {
    Herdr,
    Bell,
    Command,
}

struct Event {
    /// The home's id comes first, so that it can be told when an event is over.
    key: String,
    title: String,
    body: String,
    json: Value,
}

struct Notifier {
    on: Vec<Happening>,
    file: PathBuf,
    /// The events of the last round.
    known: HashSet<String>,
    down_since: HashMap<String, Instant>,
}

pub(crate) async fn keep(settings: Settings, dir: PathBuf, ledger: Arc<Ledger>, has_bell: bool) {
    let NotifySettings {
        on,
        herdr,
        bell,
        command,
    } = settings.notify;
    // A channel that this process lacks is left for a deck that has it.
    let in_herdr = settings
        .surroundings
        .variables
        .contains_key("HERDR_SOCKET_PATH")
        || herdr::Session::own().snapshot().await.is_ok();
    let wanted = [
        (Channel::Herdr, herdr && in_herdr),
        (Channel::Bell, bell && has_bell),
        (Channel::Command, !command.is_empty()),
    ];
    let mut workers = tokio::task::JoinSet::new();
    let start = |(channel, _)| {
        let (queue, events) = mpsc::channel(QUEUE);
        workers.spawn(deliver(channel, command.clone(), events, ledger.clone()));
        (channel, queue)
    };
    let channels: Vec<_> = wanted
        .into_iter()
        .filter(|(_, wanted)| *wanted)
        .map(start)
        .collect();
    let mut notifier = Notifier {
        on,
        file: dir.join("notified.json"),
        known: HashSet::new(),
        down_since: HashMap::new(),
    };
    let mut boards = ledger.subscribe();
    while !channels.is_empty() {
        let board = boards.borrow_and_update().clone();
        notifier.round(&board, &channels).await;
        // Held through the wait, it would keep an old copy of every changed home alive.
        drop(board);
        tokio::time::sleep(Duration::from_millis(250)).await;
        let _ = tokio::time::timeout(Duration::from_secs(5), boards.changed()).await;
    }
}

impl Notifier {
    fn events(&mut self, board: &Board) -> Vec<(String, Happening, Subject)> {
        let mut events = Vec::new();
        for card in board
            .all
            .iter()
            .filter(|card| card.source.live && !card.answered)
        {
            let happening = match (card.column, card.badge) {
                (Column::CaptainsCall, _) => Happening::Call,
                (_, Badge::Failed) => Happening::Failed,
                _ => continue,
            };
            events.push((
                format!(
                    "{} {happening:?} {} {}",
                    card.home_id,
                    card.id(),
                    card.row().digest
                ),
                happening,
                Subject::Card(card.clone()),
            ));
        }
        let server_is_up = board
            .server
            .as_ref()
            .is_none_or(|server| server.link == Link::Online);
        let (before, mut hosts) = (std::mem::take(&mut self.down_since), HashSet::new());
        for home in board.homes.iter().filter(|home| {
            server_is_up && !matches!(home.state.link(), Link::Online | Link::Connecting)
        }) {
            let since = before
                .get(&home.state.id)
                .copied()
                .unwrap_or_else(Instant::now);
            self.down_since.insert(home.state.id.clone(), since);
            let sleeps = || {
                board
                    .homes
                    .iter()
                    .any(|other| other.state.host == home.state.host && other.state.may_sleep)
            };
            if since.elapsed() >= GRACE && hosts.insert(&home.state.host) && !sleeps() {
                events.push((
                    format!("{} Lost", home.state.id),
                    Happening::Lost,
                    Subject::Home(home.clone()),
                ));
            }
        }
        events.retain(|(_, happening, _)| self.on.contains(happening));
        events
    }

    async fn round(&mut self, board: &Board, channels: &[(Channel, mpsc::Sender<Arc<Event>>)]) {
        let events = self.events(board);
        let current: HashSet<&str> = board
            .homes
            .iter()
            .filter(|home| home.lists_every_call())
            .map(|home| home.state.id.as_str())
            .collect();
        let mut keys: HashSet<String> = events.iter().map(|(key, ..)| key.clone()).collect();
        // An event is over only when its home, being current, no longer shows it.
        let is_current = |key: &str| {
            key.split(' ')
                .next()
                .is_some_and(|home| current.contains(home))
        };
        keys.extend(self.known.iter().filter(|key| !is_current(key)).cloned());
        if keys == self.known {
            return;
        }
        // Without the file, a repeat after a restart is better than silence.
        let _lock = tokio::time::timeout(Duration::from_secs(2), store::lock(&self.file)).await;
        let mut told: BTreeMap<String, i64> =
            store::read(&self.file).ok().flatten().unwrap_or_default();
        told.retain(|entry, at| {
            let key = entry.split_once(' ').map_or("", |(_, key)| key);
            // Another deck may be a moment ahead of this one.
            keys.contains(key)
                || !is_current(key)
                || (!self.known.contains(key) && now() - *at < 60)
        });
        for (key, happening, subject) in events
            .into_iter()
            .filter(|(key, ..)| !self.known.contains(key))
        {
            let event = Arc::new(subject.event(key, happening));
            for (channel, queue) in channels {
                if told
                    .insert(format!("{channel:?} {}", event.key), now())
                    .is_none()
                {
                    let _ = queue.try_send(event.clone());
                }
            }
        }
        save(&self.file, &told);
        self.known = keys;
    }
}

fn save(file: &Path, told: &BTreeMap<String, i64>) {
    if let Err(error) = store::write_lazily(file, told) {
        tracing::warn!(%error, "notifications may repeat");
    }
}

enum Subject {
    Card(Arc<crate::Card>),
    Home(Arc<crate::HomeView>),
}

impl Subject {
    fn event(&self, key: String, happening: Happening) -> Event {
        let (home, title, body, card) = match self {
            Self::Card(card) => {
                let what = if happening == Happening::Call {
                    "Captain's Call"
                } else {
                    "Task failed"
                };
                (
                    &card.home,
                    format!("{what}: {}/{}", card.home, card.id()),
                    card.title(),
                    json::card(card),
                )
            }
            Self::Home(home) => (
                &home.state.label,
                format!("Host lost: {}", home.state.host),
                &*home.state.problem,
                Value::Null,
            ),
        };
        let json = json!({"schema": json::SCHEMA, "event": happening, "home": home, "title": title, "body": body, "card": card});
        Event {
            key,
            title,
            body: body.into(),
            json,
        }
    }
}

async fn deliver(
    channel: Channel,
    command: String,
    mut events: mpsc::Receiver<Arc<Event>>,
    ledger: Arc<Ledger>,
) {
    while let Some(event) = events.recv().await {
        match channel {
            Channel::Bell => ledger.change(|facts| facts.bells += 1),
            Channel::Herdr => {
                // Herdr shows one toast at a time, and one a second.
                for _ in 0..10 {
                    let reason = herdr::Session::own()
                        .toast(&event.title, &event.body)
                        .await
                        .ok()
                        .flatten();
                    if !matches!(reason.as_deref(), Some("busy" | "rate_limited")) {
                        break;
                    }
                    tokio::time::sleep(Duration::from_secs(2)).await;
                }
            }
            Channel::Command => {
                let mut shell = tokio::process::Command::new("/bin/sh");
                let input = format!("{}\n", event.json);
                let run = firstmate::process::run(
                    shell.args(["-c", &command]),
                    &input,
                    Duration::from_secs(10),
                    firstmate::Priority::Write,
                );
                let problem = run.await.map_or_else(
                    |error| Some(error.to_string()),
                    |output| (output.code != Some(0)).then(|| output.cause()),
                );
                ledger.set_notices(
                    "notify",
                    problem
                        .iter()
                        .map(|why| {
                            format!("the notify command failed ({why}); check it in config.toml")
                        })
                        .collect(),
                );
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::board::tests::{home, row};
    use fleet_proto::{Bearings, HomeState};

    async fn told(dir: &Path, rounds: &[HomeState]) -> Vec<String> {
        let on = vec![Happening::Call, Happening::Lost];
        let mut notifier = Notifier {
            on,
            file: dir.join("n.json"),
            known: HashSet::new(),
            down_since: HashMap::new(),
        };
        let (queue, mut events) = mpsc::channel(QUEUE);
        for state in rounds {
            notifier
                .round(
                    &Board::of([state.clone()]),
                    &[(Channel::Bell, queue.clone())],
                )
                .await;
            tokio::time::sleep(GRACE).await;
        }
        std::iter::from_fn(|| Some(events.try_recv().ok()?.title.clone())).collect()
    }

    #[tokio::test(start_paused = true)]
    async fn each_event_is_told_once_across_restarts_and_reconnects() {
        let dir = tempfile::tempdir().unwrap();
        let asking = HomeState {
            host: "box".into(),
            ..home(
                "h",
                Bearings {
                    calls: vec![row("q")],
                    ..Bearings::default()
                },
            )
        };
        let offline = HomeState {
            live: false,
            link: Link::Offline.into(),
            ..asking.clone()
        };
        let asleep = HomeState {
            may_sleep: true,
            ..offline.clone()
        };
        let quiet = home("h", Bearings::default());
        assert_eq!(
            told(
                dir.path(),
                &[asking.clone(), offline.clone(), asking.clone()]
            )
            .await,
            ["Captain's Call: h/q"]
        );
        assert_eq!(
            told(dir.path(), &[asleep.clone(), asleep, asking.clone()]).await,
            [""; 0]
        );
        assert_eq!(
            told(dir.path(), &[offline.clone(), offline.clone(), offline]).await,
            ["Host lost: box"]
        );
        assert_eq!(
            told(dir.path(), &[asking.clone(), quiet, asking]).await,
            ["Captain's Call: h/q"]
        );
    }
}
