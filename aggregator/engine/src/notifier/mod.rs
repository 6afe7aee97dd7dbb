//! Tells each channel of what has fallen due: a toast, the bell, a command, a phone or ntfy.
//!
//! A matter is owed to a channel until it has been delivered or has ended. So it goes after quiet
//! hours, and after an outage however long that was. Of several processes, one tells.

mod claims;
mod local;

pub(crate) use local::keep_own_channels;

use crate::{Fleet, journal::Due};
use backon::{BackoffBuilder, ExponentialBuilder};
use claims::Claims;
use fleet_model::{
    HomeId,
    board::Board,
    events::{Matter, Topic},
    needs::Kind,
};
use fleet_proto::now;
use fleet_store::notices::Claim;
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
const LONGEST_ROUND: Duration = Duration::from_secs(45);

pub trait Channel: Send + Sync + 'static {
    /// Its name among the stored notices.
    fn name(&self) -> String;

    /// What it wants to hear of now.
    fn topics(&self) -> Vec<Topic>;

    /// Whether it calls its member away from elsewhere, and so waits while they are at a board.
    fn is_a_phone(&self) -> bool {
        false
    }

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
    /// The homes of whose loss it has been told, and not yet of their return.
    missed: HashSet<HomeId>,
    claims: Claims,
}

/// Each channel has a task of its own, so a slow one delays no other.
pub(crate) async fn keep_telling(fleet: Fleet, channel: impl Channel) {
    let mut due = fleet.shared.journal.due.subscribe();
    let mut recipient = Recipient {
        claims: Claims::new(fleet.shared.journal.database.clone(), channel.name()),
        fleet,
        channel,
        told: HashSet::new(),
        missed: HashSet::new(),
    };
    let mut waits = retries();
    loop {
        let mut owed = due.borrow_and_update().clone();
        let serials: HashSet<u64> = owed.iter().map(|it| it.serial).collect();
        recipient.told.retain(|serial| serials.contains(serial));
        recipient
            .claims
            .keep_only(|serial| serials.contains(&serial));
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
        owed.retain(|it| self.wants(it, &topics, &board) && board.home(&it.id.homes[0]).is_some());
        if !owed.is_empty() && self.channel.is_a_phone() && self.fleet.is_at_a_terminal().await {
            return true;
        }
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

    fn wants(&self, due: &Due, topics: &[Topic], board: &Board) -> bool {
        match due.topic {
            Topic::Back => !topics.is_empty() && self.missed.contains(&due.id.homes[0]),
            // It has heard of that already.
            topic if due.is_a_lost_host && topics.contains(&Topic::Lost) => {
                board.has_lost_server() && topics.contains(&topic)
            }
            topic => topics.contains(&topic),
        }
    }

    /// Those that are this process's to tell.
    async fn claim(&mut self, seen: Vec<(Arc<Due>, Matter)>) -> (Vec<Arc<Due>>, Vec<Matter>) {
        if seen.is_empty() {
            return Default::default();
        }
        let asked: Vec<_> = seen.iter().map(|(due, _)| due.clone()).collect();
        let mut granted = Vec::new();
        for ((due, matter), claim) in seen.into_iter().zip(self.claims.make(&asked).await) {
            match claim {
                Claim::Granted => granted.push((due, matter)),
                Claim::Told => self.note_told(&due),
                Claim::Taken | Claim::Unrecorded => {}
            }
        }
        granted.into_iter().unzip()
    }

    fn note_told(&mut self, due: &Due) {
        self.told.insert(due.serial);
        match due.topic {
            Topic::Lost | Topic::Need(Kind::Blind) => self.missed.insert(due.id.homes[0].clone()),
            Topic::Back => self.missed.remove(&due.id.homes[0]),
            Topic::Need(_) | Topic::Chat | Topic::Landed => false,
        };
    }

    async fn settle(&mut self, claimed: Vec<Arc<Due>>, is_told: bool) {
        claimed
            .iter()
            .filter(|_| is_told)
            .for_each(|due| self.note_told(due));
        self.claims.settle(claimed, is_told).await;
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
        let (home_id, key) = (&home.state.id, &due.id.key.0);
        let matter = match due.topic {
            Topic::Need(_) => Matter::Need(needs.remove(&(home_id.clone(), key.clone()))?),
            Topic::Chat => {
                let mut unread = board.unread_replies(now()).into_iter();
                Matter::Reply(unread.find(|it| it.home.id == *home_id && it.key() == *key)?)
            }
            Topic::Lost => Matter::Lost(home.clone()),
            Topic::Back => Matter::Back(home.clone()),
            Topic::Landed => {
                let mut landings = home.landed().cloned().map(Matter::Landed);
                landings.find(|it| it.key() == due.id.key)?
            }
        };
        matter.is_due(board).then_some((due, matter))
    };
    owed.into_iter().filter_map(see).collect()
}
