//! Follows the panes of a session. Events are only cues to take another snapshot.

use crate::{Session, Snapshot};
use fleet_proto::Pane;
use serde_json::{Value, json};
use std::{
    collections::BTreeMap,
    path::PathBuf,
    sync::{Mutex, PoisonError},
    time::Duration,
};
use tokio::{
    io::{AsyncReadExt, BufReader},
    net::UnixStream,
    sync::watch,
};

/// `pane.updated` is left out: an agent's spinner sends it many times a second.
const LIFECYCLE: [&str; 9] = [
    "pane.created",
    "pane.closed",
    "pane.exited",
    "pane.moved",
    "pane.agent_detected",
    "tab.closed",
    "tab.renamed",
    "workspace.closed",
    "workspace.renamed",
];

/// A session's panes. `None` until it has been asked, and empty while it is not running.
pub type Panes = watch::Receiver<Option<Vec<Pane>>>;

/// Herdr does not timestamp its states, so they are timed here. `was_watched` says that `known` is
/// of a moment ago.
pub(crate) fn keep_times(mut panes: Vec<Pane>, known: &[Pane], was_watched: bool) -> Vec<Pane> {
    for pane in &mut panes {
        let same = known
            .iter()
            .find(|old| old.terminal == pane.terminal && old.status == pane.status);
        let just_now = (fleet_proto::now(), was_watched);
        (pane.since, pane.since_exact) = same.map_or(just_now, |old| (old.since, old.since_exact));
    }
    panes
}

/// One follower serves every caller in this process, and stops when the last has gone. Besides
/// events, a snapshot is taken every `poll`.
pub fn watch(session: &Session, poll: Duration) -> Panes {
    static FOLLOWED: Mutex<BTreeMap<PathBuf, watch::Sender<Option<Vec<Pane>>>>> =
        Mutex::new(BTreeMap::new());
    let followed = || FOLLOWED.lock().unwrap_or_else(PoisonError::into_inner);
    let mut all = followed();
    if let Some(sender) = all.get(&session.socket) {
        return sender.subscribe();
    }
    let (sender, receiver) = watch::channel(None);
    all.insert(session.socket.clone(), sender.clone());
    let mut follower = Follower {
        session: session.clone(),
        poll,
        sender,

        watched: false,
    };
    tokio::spawn(async move {
        let mut events = None;

        loop {
            follower.turn(&mut events).await;
            let mut all = followed();
            if follower.sender.is_closed() {
                all.remove(&follower.session.socket);
                return;
            }
        }
    });
    receiver
}

struct Follower {
    session: Session,
    poll: Duration,
    sender: watch::Sender<Option<Vec<Pane>>>,

    /// The last snapshot succeeded, so a status that differs from it has just begun.
    watched: bool,
}

/// An event stream, and the agent panes whose status it covers.
type Events = Option<(BufReader<UnixStream>, Vec<String>)>;

impl Follower {
    async fn turn(&mut self, events: &mut Events) {
        let snapshot = self.session.snapshot().await;
        let running = snapshot.is_ok();
        let snapshot = snapshot.unwrap_or_default();
        self.publish(&snapshot);
        self.watched = running;
        let agents: Vec<String> = snapshot
            .panes
            .iter()
            .filter(|pane| pane.agent.is_some())
            .map(|pane| pane.pane_id.clone())
            .collect();
        // No subscription covers all panes, and one cannot be changed.
        if running
            && events
                .as_ref()
                .is_none_or(|(_, covered)| *covered != agents)
        {
            let status = agents
                .iter()
                .map(|pane| json!({"type": "pane.agent_status_changed", "pane_id": pane}));
            let subscriptions: Vec<Value> = LIFECYCLE
                .iter()
                .map(|kind| json!({"type": kind}))
                .chain(status)
                .collect();
            let opened = self
                .session
                .open("events.subscribe", json!({"subscriptions": subscriptions}))
                .await;
            *events = opened.ok().map(|(_, stream)| (stream, agents));
            if events.is_some() {
                // Something may have changed before the subscription began.
                return;
            }
        }
        let (poll, mut heard) = (self.poll, [0; 8192]);
        let cue = async {
            match events {
                Some((stream, _)) => stream.read(&mut heard).await.unwrap_or(0),
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            read = cue => if read == 0 {
                *events = None;
                tokio::time::sleep(Duration::from_millis(100)).await;
            },
            () = tokio::time::sleep(poll) => {}
        }
    }

    fn publish(&self, snapshot: &Snapshot) {
        self.sender.send_if_modified(|known| {
            let panes = snapshot.describe(&self.session.name);
            let panes = keep_times(panes, known.as_deref().unwrap_or_default(), self.watched);
            known.replace(panes) != *known
        });
    }
}
