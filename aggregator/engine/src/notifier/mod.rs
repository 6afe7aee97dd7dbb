//! Tells each channel of what has fallen due: a toast, the bell, a command, a phone or ntfy.
//!
//! A matter is owed to a channel until it has been delivered or has ended. So it goes after quiet
//! hours, and after an outage however long that was. The database sees to it that, of several
//! processes, one tells.

mod local;

pub(crate) use local::keep_own_channels;

use crate::{Fleet, journal::Due};
use backon::{BackoffBuilder, ExponentialBuilder};
use fleet_model::{
    board::Board,
    events::{Matter, Topic},
};
use fleet_proto::now;
use fleet_store::{
    Mode,
    notices::{self, Claim},
};
use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};
use tokio::time::{Instant, sleep, timeout};

/// Matters that fall due within this time of each other are looked at together.
const GATHER: Duration = Duration::from_millis(300);
/// Quiet hours end, and another process gives up, with no change of what is due.
const TICK: Duration = Duration::from_secs(2);
/// From this many at once, a person gets one notice for them all.
const BURST: usize = 3;
/// A claim outlasts the longest round, and a try that began at its end.
const CLAIM_SECS: i64 = 90;
const LONGEST_ROUND: Duration = Duration::from_secs(45);

pub trait Channel: Send + Sync + 'static {
    /// Its name among the stored notices.
    fn name(&self) -> String;

    /// What it wants to hear of now.
    fn topics(&self) -> Vec<Topic>;

    /// How many of the matters that it is owed go into its next notice.
    fn takes_at_once(&self, owed: usize) -> usize {
        if owed >= BURST { owed } else { 1 }
    }

    /// Gives one notice. False if that may not have arrived.
    fn tell(&self, matters: &[Matter], board: &Board) -> impl Future<Output = bool> + Send;
}

/// The waits after a notice could not be delivered.
fn retries() -> impl Iterator<Item = Duration> + Send {
    ExponentialBuilder::new()
        .with_min_delay(Duration::from_secs(2))
        .with_max_delay(Duration::from_secs(300))
        .without_max_times()
        .build()
}

struct Recipient<C> {
    fleet: Fleet,
    channel: C,
    /// The serials of the due matters that it has been told of.
    told: HashSet<u64>,
}

/// Each channel has a task of its own, so a slow one delays no other.
pub(crate) async fn keep_telling(fleet: Fleet, channel: impl Channel) {
    let mut due = fleet.shared.journal.due.subscribe();
    let mut recipient = Recipient {
        fleet,
        channel,
        told: HashSet::new(),
    };
    let mut waits = retries();
    loop {
        let mut owed = due.borrow_and_update().clone();
        let serials: HashSet<u64> = owed.iter().map(|it| it.serial).collect();
        recipient.told.retain(|serial| serials.contains(serial));
        owed.retain(|it| !recipient.told.contains(&it.serial));
        let wait = match owed.is_empty() {
            true => Duration::MAX,
            false if recipient.tell_of(owed).await => {
                waits = retries();
                TICK
            }
            false => waits.next().unwrap_or(TICK),
        };
        if let Ok(Ok(())) = timeout(wait, due.changed()).await {
            sleep(GATHER).await;
        }
    }
}

impl<C: Channel> Recipient<C> {
    /// False if something could not be delivered.
    async fn tell_of(&mut self, mut owed: Vec<Arc<Due>>) -> bool {
        let (topics, board) = (self.channel.topics(), self.fleet.board());
        owed.retain(|it| {
            topics.contains(&it.matter.topic()) && board.home(&it.id.homes[0]).is_some()
        });
        let (mut owed, mut matters) = self.claim(as_seen(owed, &board)).await;
        let (started, mut is_delivered) = (Instant::now(), true);
        // One that fails holds up no other.
        while !owed.is_empty() && started.elapsed() < LONGEST_ROUND {
            let count = self.channel.takes_at_once(owed.len());
            let notice: Vec<Matter> = matters.drain(..count).collect();
            let is_told = self.channel.tell(&notice, &board).await;
            self.settle(owed.drain(..count).collect(), is_told).await;
            is_delivered &= is_told;
        }
        self.settle(owed, false).await;
        is_delivered
    }

    /// Those that are this process's to tell. Without the database, all are.
    async fn claim(&mut self, seen: Vec<(Arc<Due>, Matter)>) -> (Vec<Arc<Due>>, Vec<Matter>) {
        if seen.is_empty() {
            return Default::default();
        }
        let asked: Vec<_> = seen.iter().map(|(due, _)| due.clone()).collect();
        let (channel, until) = (self.channel.name(), now() + CLAIM_SECS);
        let claims = self
            .fleet
            .shared
            .records
            .database
            .run(Mode::Write, move |transaction| {
                let claim = |due: &Arc<Due>| notices::claim(transaction, &due.id, &channel, until);
                asked.iter().map(claim).collect()
            });
        let claims = claims
            .await
            .unwrap_or_else(|_| vec![Claim::Granted; seen.len()]);
        let mut granted = Vec::new();
        for ((due, matter), claim) in seen.into_iter().zip(claims) {
            match claim {
                Claim::Granted => granted.push((due, matter)),
                Claim::Told => drop(self.told.insert(due.serial)),
                Claim::Taken => {}
            }
        }
        granted.into_iter().unzip()
    }

    async fn settle(&mut self, claimed: Vec<Arc<Due>>, is_told: bool) {
        if claimed.is_empty() {
            return;
        }
        self.told
            .extend(claimed.iter().filter(|_| is_told).map(|it| it.serial));
        let channel = self.channel.name();
        let noted = self
            .fleet
            .shared
            .records
            .database
            .run(Mode::Write, move |transaction| {
                let mut claimed = claimed.iter();
                claimed.try_for_each(|due| notices::settle(transaction, &due.id, &channel, is_told))
            });
        if let Err(error) = noted.await {
            tracing::warn!(%error, "a notice may repeat after a restart");
        }
    }
}

/// The matters as this member's board has them now, if they are still their business.
fn as_seen(owed: Vec<Arc<Due>>, board: &Board) -> Vec<(Arc<Due>, Matter)> {
    if owed.is_empty() {
        return Vec::new();
    }
    let needs = board.needs(now()).waiting.into_iter();
    let mut needs: HashMap<_, _> = needs
        .map(|it| ((it.home.id.clone(), it.key()), it))
        .collect();
    let see = |due: Arc<Due>| {
        let home = board.home(&due.id.homes[0])?;
        let matter = match &due.matter {
            Matter::Need(_) => {
                Matter::Need(needs.remove(&(home.state.id.clone(), due.id.key.0.clone()))?)
            }
            Matter::Lost(_) => Matter::Lost(home.clone()),
            Matter::Landed(_) => due.matter.clone(),
        };
        matter.is_due(board).then_some((due, matter))
    };
    owed.into_iter().filter_map(see).collect()
}
