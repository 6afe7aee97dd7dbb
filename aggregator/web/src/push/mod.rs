//! Tells phones of what is due: by Web Push to each device that wants it, and by ntfy.

mod notice;
mod preferences;
mod sender;
mod withdrawing;

pub(super) use preferences::{Preferences, note_lost, set_preferences, set_subscription};
pub(super) use sender::{Pusher, new_key};

use crate::{devices::Member, guard::Problem, site::Site, visitor::Visitor};
use backon::{BackoffBuilder, ExponentialBuilder};
use fleet_engine::{Channel, Fleet};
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
use withdrawing::Standing;

/// These take about a quarter of an hour.
const TRIES_FOR_A_FAILED_ORDER: usize = 10;

const WITHDRAWING_TICK: Duration = Duration::from_secs(2);
const WITHDRAWING_RETRY: Duration = Duration::from_secs(60);

#[derive(Clone)]
enum Way {
    /// To the device with this id.
    WebPush(String),
    Ntfy,
}

#[derive(Clone)]
struct Phone {
    site: Arc<Site>,
    way: Way,
    standing: Arc<Standing>,
}

impl Way {
    fn name(&self) -> String {
        match self {
            Self::WebPush(device) => format!("push {device}"),
            Self::Ntfy => "ntfy".into(),
        }
    }
}

impl Channel for Phone {
    fn name(&self) -> String {
        self.way.name()
    }

    fn is_a_phone(&self) -> bool {
        true
    }

    fn topics(&self) -> Vec<Topic> {
        let site = &self.site;
        match &self.way {
            // A team's topic is no one person's, and its browsers all have tokens.
            Way::Ntfy if site.is_attended_by("") => Vec::new(),
            Way::Ntfy => site.settings.notify.topics(),
            Way::WebPush(id) => match self.listening(id) {
                Some(member) if !site.is_attended_by(&member.device.token) => {
                    member.device.push.wanted().collect()
                }
                _ => Vec::new(),
            },
        }
    }

    async fn tell(&self, matters: &[Matter], board: &Board) -> bool {
        let (site, notice) = (&self.site, Notice::of(matters, board));
        let told = match &self.way {
            Way::WebPush(device) => push(site, device, &notice).await,
            Way::Ntfy => {
                let told = site.pusher.publish_to_ntfy(&notice).await;
                let problem =
                    |why| format!("ntfy was not told ({why}); check [web] in config.toml");
                site.door
                    .set_problem("ntfy", told.as_ref().err().map(problem));
                told
            }
        };
        if told.is_ok() {
            self.standing.add(&notice.tag, matters).await;
        }
        told.is_ok()
    }
}

impl Phone {
    fn start(site: Arc<Site>, way: Way, fleet: Fleet) -> AbortOnDropHandle<()> {
        AbortOnDropHandle::new(tokio::spawn(async move {
            let standing = Standing::load(site.door.shelves(), way.name()).await.into();
            let phone = Self {
                site,
                way,
                standing,
            };
            tokio::join!(
                fleet.clone().notify(phone.clone()),
                phone.keep_withdrawing(&fleet)
            );
        }))
    }

    /// `None` in its quiet hours.
    fn listening(&self, device: &str) -> Option<Arc<Member>> {
        let member = self.site.member(|it| it.device.id == device);
        member.filter(|it| it.device.push.is_listening(&it.device.time_zone(), now()))
    }

    async fn keep_withdrawing(&self, fleet: &Fleet) {
        loop {
            sleep(WITHDRAWING_TICK).await;
            if self.withdraw(fleet).await.is_err() {
                sleep(WITHDRAWING_RETRY).await;
            }
        }
    }

    async fn withdraw(&self, fleet: &Fleet) -> Result<(), Undelivered> {
        let mut tags = self.standing.tags();
        if tags.is_empty() {
            return Ok(());
        }
        match &self.way {
            // A page clears its own device's notices.
            Way::WebPush(device) if self.site.presence.is_at(device) => {}
            Way::WebPush(device) if self.listening(device).is_none() => return Ok(()),
            Way::WebPush(device) => {
                let board = fleet.board();
                tags = self.standing.ended(&board);
                // A push replaces only one that the service still has, so each gets its own.
                for tag in &tags {
                    push(&self.site, device, &Notice::withdrawing(tag, &board)).await?;
                }
            }
            Way::Ntfy => {
                tags = self.standing.ended(&fleet.board());
                for tag in &tags {
                    self.site.pusher.withdraw_from_ntfy(tag).await?;
                }
            }
        }
        if !tags.is_empty() {
            self.standing.remove(&tags).await;
        }
        Ok(())
    }
}

/// Keeps a channel for ntfy, and one for each device that has push on.
pub(crate) async fn keep(site: Arc<Site>) {
    let _ntfy = site
        .settings
        .web
        .ntfy
        .is_some()
        .then(|| Phone::start(site.clone(), Way::Ntfy, site.door.own_fleet()));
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
                    let (way, fleet) = (Way::WebPush(id.clone()), site.fleet_of(&member.grant));
                    (member.grant.clone(), Phone::start(site.clone(), way, fleet))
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
        // Its page shows it.
        if visitor.site.presence.is_at(&visitor.member.device.id) {
            return;
        }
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
