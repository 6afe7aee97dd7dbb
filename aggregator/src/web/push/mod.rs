//! Tells phones of what is due: by Web Push to each device that wants it, and by ntfy.

mod notice;
mod preferences;
mod recipient;
mod sender;

pub(super) use preferences::{Preferences, set_preferences};
pub(super) use sender::{Pusher, new_key};

use super::{guard::Problem, site::Site, visitor::Visitor};
use crate::database::history::MatterId;
use backon::{BackoffBuilder, ExponentialBuilder};
use fleet_model::{
    board::Board,
    events::{Change, Event, Matter, Tracker},
};
use fleet_proto::{HomeState, now};
use notice::Notice;
use recipient::Destination;
use sender::Undelivered;
use std::{collections::HashMap, sync::Arc, time::Duration};
use tokio::{
    sync::watch,
    time::{sleep, timeout},
};
use tokio_util::task::AbortOnDropHandle;

/// Needs that come within this time of each other are looked at together.
const GATHER: Duration = Duration::from_millis(300);
/// Needs also arise as time passes.
const LONGEST_GAP: Duration = Duration::from_secs(2);
/// These take about a quarter of an hour.
const TRIES_FOR_A_FAILED_ORDER: usize = 10;

/// A matter that has fallen due.
struct Due {
    /// Tells it from the same matter at another time.
    serial: u64,
    id: MatterId,
    home: Arc<HomeState>,
    matter: Matter,
}

/// What has fallen due, and has not ended.
type Standing = Vec<Arc<Due>>;

/// The waits after a notice could not be delivered.
fn retries() -> impl Iterator<Item = Duration> + Send {
    ExponentialBuilder::new()
        .with_min_delay(Duration::from_secs(2))
        .with_max_delay(Duration::from_secs(300))
        .without_max_times()
        .build()
}

/// Follows what is due. Each destination has a task of its own, so a slow one delays no other.
pub(super) async fn keep(site: Arc<Site>) {
    let mut boards = site.fleet.dispatcher.hub.ledger.subscribe();
    let (mut tracker, mut serials) = (Tracker::default(), 0..);
    let standing = watch::Sender::<Standing>::default();
    let mut recipients = HashMap::new();
    loop {
        let _ = timeout(LONGEST_GAP, boards.changed()).await;
        sleep(GATHER).await;
        let board = boards.borrow_and_update().clone();
        let events = tracker.advance(&board, now());
        standing.send_if_modified(|standing| apply(events, &board, standing, &mut serials));

        let destinations = destinations(&site);
        recipients.retain(|destination, _| destinations.contains(destination));
        for destination in destinations {
            recipients.entry(destination).or_insert_with_key(|it| {
                let keep = recipient::keep(site.clone(), it.clone(), standing.subscribe());
                AbortOnDropHandle::new(tokio::spawn(keep))
            });
        }
    }
}

/// True if something has fallen due.
fn apply(
    events: Vec<Event>,
    board: &Board,
    standing: &mut Standing,
    serials: &mut impl Iterator<Item = u64>,
) -> bool {
    let mut has_grown = false;
    for event in events {
        if matches!(event.change, Change::Began { .. } | Change::Found) {
            continue;
        }
        let id = MatterId::of(&event, board);
        standing.retain(|it| it.id.key != id.key || !id.homes.contains(&it.id.homes[0]));
        if let (Change::Due(matter), Some(serial)) = (event.change, serials.next()) {
            standing.push(Arc::new(Due {
                serial,
                id,
                home: event.home.state.clone(),
                matter,
            }));
            has_grown = true;
        }
    }
    has_grown
}

fn destinations(site: &Site) -> Vec<Destination> {
    let roll = site.roll.borrow();
    let devices = roll.iter().map(|member| &member.device);
    let ntfy = site.settings.web.ntfy.as_ref().map(|_| Destination::Ntfy);
    devices
        .filter(|device| device.push.subscription.is_some())
        .map(|device| Destination::Device(device.id.clone()))
        .chain(ntfy)
        .collect()
}

/// Pushes to one device, and notes on it how that went.
async fn push(site: &Site, device: &str, notice: &Notice) -> Result<(), Undelivered> {
    let member = site.member(|it| it.device.id == device);
    let preferences = &member.as_ref().ok_or(Undelivered::Off)?.device.push;
    let subscription = preferences.subscription.clone().ok_or(Undelivered::Off)?;
    let pushed = site.pusher.push(&subscription, notice).await;
    let (has_ended, problem) = match &pushed {
        Ok(()) => (false, String::new()),
        Err(why) => (matches!(why, Undelivered::Ended), why.to_string()),
    };
    if problem != preferences.problem {
        let noted = site.change_device(device, move |device| {
            device
                .push
                .subscription
                .take_if(|it| has_ended && *it == subscription);
            device.push.problem = problem;
        });
        let _ = noted.await;
    }
    pushed
}

/// Tells the device that gave an order that it went wrong, since its page may be closed by now.
pub(super) async fn report_failure(visitor: Visitor, subject: String, why: String, page: String) {
    let notice = Notice::new(&format!("Look again: {subject}"), &why, &page);
    for wait in retries().take(TRIES_FOR_A_FAILED_ORDER) {
        match push(&visitor.site, &visitor.member.device.id, &notice).await {
            Err(Undelivered::Failed(_)) => sleep(wait).await,
            _ => return,
        }
    }
}

pub(super) async fn test(visitor: Visitor) -> Result<(), Problem> {
    let notice = Notice::new("Fleet Deck", "Push works on this device.", "/settings");
    push(&visitor.site, &visitor.member.device.id, &notice)
        .await
        .map_err(Problem::refused)
}
