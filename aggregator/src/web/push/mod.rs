//! Tells phones of needs: by Web Push to each device that wants it, and by ntfy.

mod preferences;
mod sender;

pub(super) use preferences::{Preferences, set_preferences};
pub(super) use sender::{Pusher, new_key};

use super::{devices::Member, guard::Problem, pages::NeedName, site::Site, visitor::Visitor};
use crate::database::{
    Mode,
    history::{self, MatterId},
};
use fleet_model::{
    board::Board,
    events::{Change, Event, Matter, Topic, Tracker},
    needs::Need,
    words,
};
use fleet_proto::{now, text};
use sender::Undelivered;
use std::{collections::HashSet, sync::Arc, time::Duration};
use tokio::time::{sleep, timeout};

/// Needs that come within this time of each other are looked at together.
const GATHER: Duration = Duration::from_millis(300);
/// Needs also arise as time passes.
const LONGEST_GAP: Duration = Duration::from_secs(2);
/// From this many at once, a phone gets one notice for them all.
const BURST: usize = 3;

#[derive(Clone, serde::Serialize)]
struct Notice {
    title: String,
    /// A home's own words. They are left out where others could read them.
    body: String,
    /// The page that a tap opens.
    path: String,
}

fn notices(needs: &[&Need]) -> Vec<Notice> {
    let topic = |need: &&Need| Topic::Need(need.kind);
    if needs.len() >= BURST {
        let title = format!(
            "{} need you: {}",
            needs.len(),
            words::tally(needs.iter().map(topic))
        );
        return vec![Notice {
            title,
            body: String::new(),
            path: "/".into(),
        }];
    }
    let notice = |need: &&Need| Notice {
        title: format!("{}: {}", words::notice_heading(topic(need)), need.name()),
        body: text::brief(&words::join([need.title(), &need.detail()], " · "), 240),
        path: NeedName::of(need).address(),
    };
    needs.iter().map(notice).collect()
}

pub(super) async fn keep(site: Arc<Site>) {
    let (mut boards, mut tracker) = (
        site.fleet.dispatcher.hub.ledger.subscribe(),
        Tracker::default(),
    );
    loop {
        let _ = timeout(LONGEST_GAP, boards.changed()).await;
        sleep(GATHER).await;
        let board = boards.borrow_and_update().clone();
        let due = claim(&site, &board, tracker.advance(&board, now())).await;
        if !due.is_empty() {
            tell_devices(&site, &due);
            tell_ntfy(&site, &due);
        }
    }
}

/// The needs that have fallen due and have not been pushed before, even by an earlier run.
async fn claim(site: &Site, board: &Board, events: Vec<Event>) -> Vec<Need> {
    let due = events.into_iter().filter_map(|event| match &event.change {
        Change::Due(Matter::Need(need)) => Some((MatterId::of(&event, board), need.clone())),
        _ => None,
    });
    let (matters, needs): (Vec<_>, Vec<_>) = due.unzip();
    if needs.is_empty() {
        return needs;
    }
    let claimed = site
        .fleet
        .dispatcher
        .records
        .database
        .run(Mode::Write, move |transaction| {
            matters
                .iter()
                .map(|it| history::claim_notice(transaction, it, "push"))
                .collect()
        });
    let is_first: Vec<bool> = claimed.await.unwrap_or_else(|_| vec![true; needs.len()]);
    needs
        .into_iter()
        .zip(is_first)
        .filter_map(|(need, is_first)| is_first.then_some(need))
        .collect()
}

fn tell_devices(site: &Arc<Site>, due: &[Need]) {
    let keys: HashSet<String> = due.iter().map(Need::full_key).collect();
    let members = site.roll.borrow().clone();
    for member in members
        .iter()
        .filter(|it| it.device.push.is_listening(now()))
    {
        // The person's own view has only the homes that they may see.
        let view = site.view(&member.grant);
        let is_wanted =
            |need: &&Need| member.device.push.wants(need.kind) && keys.contains(&need.full_key());
        for notice in notices(
            &view
                .needs
                .waiting
                .iter()
                .filter(is_wanted)
                .collect::<Vec<_>>(),
        ) {
            let (site, member) = (site.clone(), member.clone());
            tokio::spawn(async move { push(&site, &member, notice).await });
        }
    }
}

async fn push(site: &Site, member: &Member, notice: Notice) -> Result<(), String> {
    let device = &member.device;
    let subscription = device
        .push
        .subscription
        .clone()
        .ok_or("push is off on this browser")?;
    let pushed = site.pusher.push(&device.id, &subscription, &notice).await;
    let (has_ended, problem) = match &pushed {
        Ok(()) => (false, String::new()),
        Err(why) => (matches!(why, Undelivered::Ended), why.to_string()),
    };
    if problem != device.push.problem {
        let noted = site.change_device(&device.id, move |device| {
            device
                .push
                .subscription
                .take_if(|it| has_ended && *it == subscription);
            device.push.problem = problem;
        });
        let _ = noted.await;
    }
    pushed.map_err(|why| why.to_string())
}

fn tell_ntfy(site: &Arc<Site>, due: &[Need]) {
    let topics = site.settings.notify.topics();
    let wanted: Vec<&Need> = due
        .iter()
        .filter(|it| topics.contains(&Topic::Need(it.kind)))
        .collect();
    for notice in notices(&wanted) {
        let site = site.clone();
        tokio::spawn(async move {
            let failure = site.pusher.publish_to_ntfy(&notice).await.err();
            let problem =
                failure.map(|why| format!("ntfy was not told ({why}); check [web] in config.toml"));
            site.fleet
                .dispatcher
                .hub
                .ledger
                .set_notices("ntfy", Vec::from_iter(problem));
        });
    }
}

pub(super) async fn test(visitor: Visitor) -> Result<(), Problem> {
    let notice = Notice {
        title: "Fleet Deck".into(),
        body: "Push works on this device.".into(),
        path: "/settings".into(),
    };
    push(&visitor.site, &visitor.member, notice)
        .await
        .map_err(Problem::refused)
}
