//! One device, or ntfy, and what it has still to be told.
//!
//! A matter is owed until it has been delivered or has ended. So it goes after quiet hours, and after
//! an outage of the push service however long that was.

use super::{Due, Standing, notice::Notice, push, retries};
use crate::{
    database::{Mode, history},
    web::site::{Site, View},
};
use fleet_model::{
    access::{Grant, Role},
    events::{Matter, Topic},
};
use fleet_proto::now;
use std::{collections::HashSet, sync::Arc, time::Duration};
use tokio::{sync::watch, time::timeout};

/// Quiet hours end, and preferences change, with no change of what is due.
const TICK: Duration = Duration::from_secs(2);

#[derive(Clone, Eq, Hash, PartialEq)]
pub(super) enum Destination {
    /// By its id.
    Device(String),
    Ntfy,
}

impl Destination {
    /// Its name among the stored notices.
    fn channel(&self) -> String {
        match self {
            Self::Device(id) => format!("push {id}"),
            Self::Ntfy => "ntfy".into(),
        }
    }

    /// What it may see, and what it wants to hear of. `None` while it wants nothing.
    fn wishes(&self, site: &Site) -> Option<(Grant, Vec<Topic>)> {
        let Self::Device(id) = self else {
            let everything = Grant {
                name: String::new(),
                role: Role::Captain,
                homes: Vec::new(),
            };
            return Some((everything, site.settings.notify.topics()));
        };
        let member = site.member(|it| it.device.id == *id)?;
        let preferences = &member.device.push;
        preferences
            .is_listening(now())
            .then(|| (member.grant.clone(), preferences.wanted().collect()))
    }

    /// False if it may not have arrived. The board then says why.
    async fn deliver(&self, site: &Site, notice: &Notice) -> bool {
        let Self::Device(id) = self else {
            let failure = site.pusher.publish_to_ntfy(notice).await.err();
            let problem = failure
                .as_ref()
                .map(|why| format!("ntfy was not told ({why}); check [web] in config.toml"));
            let ledger = &site.fleet.dispatcher.hub.ledger;
            ledger.set_notices("ntfy", Vec::from_iter(problem));
            return failure.is_none();
        };
        push(site, id, notice).await.is_ok()
    }
}

struct Recipient {
    site: Arc<Site>,
    destination: Destination,
    /// The serials of the standing matters that it has been told of.
    told: HashSet<u64>,
}

pub(super) async fn keep(
    site: Arc<Site>,
    destination: Destination,
    mut standing: watch::Receiver<Standing>,
) {
    let mut recipient = Recipient {
        site,
        destination,
        told: HashSet::new(),
    };
    let mut waits = retries();
    loop {
        let due = standing.borrow_and_update().clone();
        let wait = if recipient.tell_of(due).await {
            waits = retries();
            TICK
        } else {
            waits.next().unwrap_or(TICK)
        };
        if let Ok(Err(_stopped)) = timeout(wait, standing.changed()).await {
            return;
        }
    }
}

impl Recipient {
    /// False if something could not be delivered.
    async fn tell_of(&mut self, mut owed: Standing) -> bool {
        let serials: HashSet<u64> = owed.iter().map(|it| it.serial).collect();
        self.told.retain(|serial| serials.contains(serial));
        let Some((grant, topics)) = self.destination.wishes(&self.site) else {
            return true;
        };
        owed.retain(|it| {
            !self.told.contains(&it.serial)
                && topics.contains(&it.matter.topic())
                && grant.sees(&it.home)
        });
        if !owed.is_empty() {
            self.drop_those_told_earlier(&mut owed).await;
        }
        if owed.is_empty() {
            return true;
        }
        let view = self.site.view(&grant);
        let (mut owed, matters): (Standing, Vec<Matter>) = owed
            .into_iter()
            .filter_map(|due| as_seen(&due, &view).map(|matter| (due, matter)))
            .unzip();
        for (notice, count) in Notice::for_all(&matters, &view) {
            if !self.destination.deliver(&self.site, &notice).await {
                return false;
            }
            self.note_as_told(owed.drain(..count).collect()).await;
        }
        true
    }

    /// Those of which an earlier run has told. Without the database, they are told again.
    async fn drop_those_told_earlier(&mut self, owed: &mut Standing) {
        let (asked, channel) = (owed.clone(), self.destination.channel());
        let database = &self.site.fleet.dispatcher.records.database;
        let told = database.run(Mode::Read, move |transaction| {
            let mut told = Vec::new();
            for due in &asked {
                if history::has_told(transaction, &due.id, &channel)? {
                    told.push(due.serial);
                }
            }
            Ok(told)
        });
        self.told.extend(told.await.unwrap_or_default());
        owed.retain(|it| !self.told.contains(&it.serial));
    }

    async fn note_as_told(&mut self, told: Standing) {
        self.told.extend(told.iter().map(|it| it.serial));
        let channel = self.destination.channel();
        let database = &self.site.fleet.dispatcher.records.database;
        let noted = database.run(Mode::Write, move |transaction| {
            told.iter()
                .try_for_each(|due| history::note_told(transaction, &due.id, &channel))
        });
        if let Err(error) = noted.await {
            tracing::warn!(%error, "a push may repeat after a restart");
        }
    }
}

/// The matter as this person's board has it now, if it is still their business.
fn as_seen(due: &Due, view: &View) -> Option<Matter> {
    let home = view.board.home(&due.home.id)?;
    let matter = match &due.matter {
        Matter::Need(_) => {
            let mut needs = view.needs.waiting.iter();
            let need = needs.find(|it| it.home.id == home.state.id && it.key() == due.id.key.0);
            Matter::Need(need?.clone())
        }
        Matter::Lost(_) => Matter::Lost(home.clone()),
        Matter::Landed(_) => due.matter.clone(),
    };
    matter.is_due(&view.board).then_some(matter)
}
