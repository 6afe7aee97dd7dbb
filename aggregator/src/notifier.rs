//! Tells the captain of events: by a Herdr toast, the terminal's bell, or a command.

use crate::{Settings, json, ledger::Ledger};
use fleet_model::{
    events::{Change, Event, Matter, Topic},
    words,
};
use fleet_os::process::{self, Priority};
use serde_json::json;
use std::{sync::Arc, time::Duration};
use tokio::{process::Command, sync::mpsc, task::JoinSet, time::sleep};

const QUEUE: usize = 1000;
/// Notices that come within this time of the first are looked at together.
const GATHER: Duration = Duration::from_millis(300);
/// From this many at once, a person gets one notice for them all.
const BURST: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Channel {
    Herdr,
    Bell,
    Command,
}

impl Channel {
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Herdr => "herdr",
            Self::Bell => "bell",
            Self::Command => "command",
        }
    }
}

struct Notice {
    topic: Topic,
    title: String,
    body: String,
    /// What a command is given.
    json: String,
}

type Queue = mpsc::Receiver<Arc<Notice>>;

/// Each channel has a task of its own, so a slow one delays no other.
#[derive(Default)]
pub(crate) struct Notifier {
    topics: Vec<Topic>,
    queues: Vec<(Channel, mpsc::Sender<Arc<Notice>>)>,
    workers: JoinSet<()>,
}

impl Notifier {
    pub(crate) fn silent() -> Self {
        Self::default()
    }

    /// A channel that this process lacks is left for a deck that has it.
    pub(crate) async fn start(settings: Settings, ledger: Arc<Ledger>, has_bell: bool) -> Self {
        let wanted = settings.notify;
        let in_herdr = settings
            .surroundings
            .variables
            .contains_key("HERDR_SOCKET_PATH");
        let mut notifier = Self {
            topics: wanted.topics(),
            ..Self::default()
        };
        if wanted.herdr && (in_herdr || herdr::Session::own().snapshot().await.is_ok()) {
            notifier.add(Channel::Herdr, toast);
        }
        if wanted.bell && has_bell {
            notifier.add(Channel::Bell, |queue| ring(queue, ledger.clone()));
        }
        if !wanted.command.is_empty() {
            notifier.add(Channel::Command, |queue| {
                run_command(queue, wanted.command, ledger)
            });
        }
        notifier
    }

    fn add<F: Future<Output = ()> + Send + 'static>(
        &mut self,
        channel: Channel,
        work: impl FnOnce(Queue) -> F,
    ) {
        let (sender, queue) = mpsc::channel(QUEUE);
        self.queues.push((channel, sender));
        self.workers.spawn(work(queue));
    }

    pub(crate) fn channels_for(&self, event: &Event) -> Vec<Channel> {
        match &event.change {
            Change::Due(matter) if self.topics.contains(&matter.topic()) => {
                self.queues.iter().map(|(channel, _)| *channel).collect()
            }
            _ => Vec::new(),
        }
    }

    pub(crate) fn tell(&self, event: &Event, channels: &[Channel]) {
        let (Change::Due(matter), false) = (&event.change, channels.is_empty()) else {
            return;
        };
        let notice = Arc::new(Notice::of(event, matter));
        for (_, queue) in self.queues.iter().filter(|(it, _)| channels.contains(it)) {
            let _ = queue.try_send(notice.clone());
        }
    }
}

impl Notice {
    fn of(event: &Event, matter: &Matter) -> Self {
        let (topic, state) = (matter.topic(), &event.home.state);
        let home = matter.card().map_or(&state.label, |card| &card.home);
        let (subject, need) = match matter {
            Matter::Need(need) => (need.name(), Some(json::need(need))),
            Matter::Landed(card) => (format!("{home}/{}", card.id()), None),
            Matter::Lost(_) => (state.host.clone(), None),
        };
        let (title, (body, _)) = (
            format!("{}: {subject}", words::notice_heading(topic)),
            matter.words(),
        );
        let json = json!({
            "schema": json::SCHEMA,
            "event": topic.word(),
            "home": home,
            "title": title,
            "body": body,
            "card": matter.card().map(|card| json::card(card)),
            "need": need,
        });
        Self {
            topic,
            title,
            body,
            json: json.to_string(),
        }
    }
}

/// The next notice and those that follow it closely. Empty when no more can come.
async fn gather(queue: &mut Queue) -> Vec<Arc<Notice>> {
    let mut notices = Vec::from_iter(queue.recv().await);
    sleep(GATHER).await;
    notices.extend(std::iter::from_fn(|| queue.try_recv().ok()));
    notices
}

async fn ring(mut queue: Queue, ledger: Arc<Ledger>) {
    while queue.recv().await.is_some() {
        ledger.ring_bell();
        sleep(3 * GATHER).await;
        while queue.try_recv().is_ok() {}
    }
}

async fn toast(mut queue: Queue) {
    loop {
        match &gather(&mut queue).await[..] {
            [] => return,
            burst if burst.len() >= BURST => {
                let title = format!("Fleet Deck: {} need you", burst.len());
                show_toast(&title, &words::tally(burst.iter().map(|it| it.topic))).await;
            }
            few => {
                for notice in few {
                    show_toast(&notice.title, &notice.body).await;
                }
            }
        }
    }
}

/// Herdr shows one toast at a time, and one a second.
async fn show_toast(title: &str, body: &str) {
    for _ in 0..10 {
        match herdr::Session::own().toast(title, body).await {
            Ok(Some(refusal)) if ["busy", "rate_limited"].contains(&&*refusal) => {}
            // It may be restarting.
            Err(herdr::Error::Absent(_)) => {}
            _ => return,
        }
        sleep(Duration::from_secs(2)).await;
    }
}

/// A command gets every notice by itself, since a script may act on each.
async fn run_command(mut queue: Queue, command: String, ledger: Arc<Ledger>) {
    while let Some(notice) = queue.recv().await {
        let (mut shell, input) = (Command::new("/bin/sh"), format!("{}\n", notice.json));
        let run = process::run(
            shell.args(["-c", &command]),
            &input,
            Duration::from_secs(10),
            Priority::Write,
        );
        let problem = match run.await {
            Ok(output) if output.code == Some(0) => None,
            Ok(output) => Some(output.cause()),
            Err(error) => Some(error.to_string()),
        };
        let notice = problem
            .map(|why| format!("the notify command failed ({why}); check it in config.toml"));
        ledger.set_notices("notify", Vec::from_iter(notice));
    }
}
