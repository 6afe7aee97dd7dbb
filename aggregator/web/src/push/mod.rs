//! Tells phones of what is due: by Web Push to each device that wants it, and by ntfy.

mod notice;
mod preferences;
mod sender;

pub(super) use preferences::{Preferences, set_preferences};
pub(super) use sender::{Pusher, new_key};

use crate::{guard::Problem, site::Site, visitor::Visitor};
use backon::{BackoffBuilder, ExponentialBuilder};
use fleet_engine::Channel;
use fleet_model::{
    board::Board,
    events::{Matter, Topic},
};
use fleet_proto::now;
use notice::Notice;
use sender::Undelivered;
use std::{collections::HashMap, sync::Arc, time::Duration};
use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;

/// These take about a quarter of an hour.
const TRIES_FOR_A_FAILED_ORDER: usize = 10;

/// One device, by its id.
struct WebPush(Arc<Site>, String);

impl Channel for WebPush {
    fn name(&self) -> String {
        format!("push {}", self.1)
    }

    fn topics(&self) -> Vec<Topic> {
        let member = self.0.member(|it| it.device.id == self.1);
        let listening =
            member.filter(|it| it.device.push.is_listening(&it.device.time_zone(), now()));
        listening.map_or_else(Vec::new, |it| it.device.push.wanted().collect())
    }

    async fn tell(&self, matters: &[Matter], board: &Board) -> bool {
        push(&self.0, &self.1, &Notice::of(matters, board))
            .await
            .is_ok()
    }
}

struct Ntfy(Arc<Site>);

impl Channel for Ntfy {
    fn name(&self) -> String {
        "ntfy".into()
    }

    fn topics(&self) -> Vec<Topic> {
        self.0.settings.notify.topics()
    }

    async fn tell(&self, matters: &[Matter], board: &Board) -> bool {
        let told = self
            .0
            .pusher
            .publish_to_ntfy(&Notice::of(matters, board))
            .await;
        let problem = |why| format!("ntfy was not told ({why}); check [web] in config.toml");
        self.0
            .door
            .set_problem("ntfy", told.as_ref().err().map(problem));
        told.is_ok()
    }
}

/// Keeps a channel for ntfy, and one for each device that has push on.
pub(crate) async fn keep(site: Arc<Site>) {
    let _ntfy = site.settings.web.ntfy.is_some().then(|| {
        AbortOnDropHandle::new(tokio::spawn(
            site.door.own_fleet().notify(Ntfy(site.clone())),
        ))
    });
    let (mut roll, mut channels) = (site.roll.subscribe(), HashMap::new());
    loop {
        let mut members = roll.borrow_and_update().clone();
        members.retain(|it| it.device.push.subscription.is_some());
        channels.retain(|id, (grant, _)| {
            members
                .iter()
                .any(|it| it.device.id == *id && it.grant == *grant)
        });
        for member in members {
            channels
                .entry(member.device.id.clone())
                .or_insert_with_key(|id| {
                    let (fleet, channel) = (
                        site.fleet_of(&member.grant),
                        WebPush(site.clone(), id.clone()),
                    );
                    (
                        member.grant.clone(),
                        AbortOnDropHandle::new(tokio::spawn(fleet.notify(channel))),
                    )
                });
        }
        if roll.changed().await.is_err() {
            return;
        }
    }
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
    let waits = ExponentialBuilder::new()
        .with_min_delay(Duration::from_secs(2))
        .with_max_delay(Duration::from_secs(300))
        .with_max_times(TRIES_FOR_A_FAILED_ORDER);
    for wait in waits.build() {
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
