//! Keeps an open page up to date, by server-sent events.
//!
//! The page is made again when the board changes, and only the items that differ are sent. Each
//! stream is made as fast as its browser reads, so a stalled one skips versions and delays nobody.

use crate::{
    assets,
    guard::Problem,
    page::{Region, Regions},
    pages::{self, Followed, Place},
    visitor::Visitor,
};
use axum::{
    extract::Query,
    response::{
        IntoResponse,
        sse::{Event, Sse},
    },
};
use fleet_engine::Boards;
use fleet_model::reads::ReadError;
use fleet_proto::Chunk;
use futures_util::{
    StreamExt,
    future::{BoxFuture, OptionFuture},
    stream,
};
use serde::Deserialize;
use serde_json::{Value, json};
use std::{collections::HashMap, convert::Infallible, sync::Arc, time::Duration};
use tokio::time::{Instant, sleep, sleep_until};

/// Ages move on, and a device may have been revoked, with no change of the board.
const TICK: Duration = Duration::from_secs(1);
const LEAST_GAP: Duration = Duration::from_millis(20);
/// With many pages open, each takes several changes at once.
const GAP_FOR_EACH_PAGE: Duration = Duration::from_millis(1);
/// A browser that hears nothing for a few of these says that the connection is lost.
const BEAT: Duration = Duration::from_secs(3);

#[derive(Deserialize)]
pub(crate) struct Wanted {
    /// The page's own address.
    page: String,
    /// Of the regions as the browser has them.
    #[serde(default)]
    version: String,
}

struct Follower {
    visitor: Visitor,
    place: Place,
    boards: Boards,
    followed: Followed,
    /// The read of what is said next in the page's conversation.
    reading: Option<BoxFuture<'static, Result<Chunk, ReadError>>>,
    /// The regions as the browser has them.
    sent: HashMap<String, Arc<Region>>,
    sent_at: Instant,
    rests_until: Instant,
    open_pages: Arc<()>,
}

pub(crate) async fn follow(
    visitor: Visitor,
    Query(wanted): Query<Wanted>,
) -> Result<impl IntoResponse, Problem> {
    let mut follower = Follower {
        boards: visitor.fleet().boards(),
        place: Place::parse(&wanted.page)?.on(&visitor.view().board),
        followed: Followed::default(),
        reading: None,
        sent: HashMap::new(),
        sent_at: Instant::now(),
        rests_until: Instant::now(),
        open_pages: visitor.site.open_pages.clone(),
        visitor,
    };
    follower.note_look().await;
    follower.read_on();
    if let Some(read) = &mut follower.reading
        && let Ok(chunk) = tokio::time::timeout(BEAT, read).await
    {
        follower.take(chunk);
    }
    let regions = pages::regions(&follower.visitor, &follower.place, &follower.followed).await;
    let is_up_to_date = regions.version() == wanted.version;
    let changes = follower.changes(regions);
    let first = update(if is_up_to_date { Vec::new() } else { changes });
    let rest = stream::unfold(follower, async |mut it| Some((it.next().await?, it)));
    let events = stream::iter([first]).chain(rest).map(Ok::<_, Infallible>);
    // nginx would otherwise hold the events back.
    Ok(([("x-accel-buffering", "no")], Sse::new(events)))
}

fn update(regions: Vec<Value>) -> Event {
    Event::default().data(json!({"assets": *assets::VERSION, "regions": regions}).to_string())
}

impl Follower {
    /// A page has a stream only while it is in sight.
    async fn note_look(&mut self) {
        if self.place.counts_as_a_look() {
            self.visitor.note_look().await;
        }
        if self.place.tells_of_an_absence() && !self.visitor.member.device.has_read_away {
            self.visitor
                .change_device(|it| it.has_read_away = true)
                .await;
        }
    }

    fn read_on(&mut self) {
        self.reading = self.followed.next_read(&self.visitor, &self.place);
    }

    fn take(&mut self, chunk: Result<Chunk, ReadError>) {
        self.followed.take(chunk);
        self.read_on();
    }

    /// `None` ends the stream.
    async fn next(&mut self) -> Option<Event> {
        loop {
            sleep_until(self.rests_until).await;
            tokio::select! {
                () = self.boards.changed() => {}
                () = sleep(TICK) => {}
                Some(chunk) = OptionFuture::from(self.reading.as_mut()) => self.take(chunk),
            }
            self.visitor = self.visitor.renewed()?;
            self.note_look().await;
            let started = Instant::now();
            let regions = pages::regions(&self.visitor, &self.place, &self.followed).await;
            self.followed.note_as_read(&self.visitor, &self.place).await;
            self.rests_until = started
                + if self.place.reads_the_history() {
                    TICK
                } else {
                    LEAST_GAP.max(GAP_FOR_EACH_PAGE * Arc::strong_count(&self.open_pages) as u32)
                };
            let changes = self.changes(regions);
            if !changes.is_empty() || self.sent_at.elapsed() >= BEAT {
                self.sent_at = Instant::now();
                return Some(update(changes));
            }
        }
    }

    fn changes(&mut self, regions: Regions) -> Vec<Value> {
        regions
            .0
            .into_iter()
            .filter_map(|region| self.change(region))
            .collect()
    }

    /// The region's items in order, with markup for those that the browser lacks.
    fn change(&mut self, region: Arc<Region>) -> Option<Value> {
        let before = self.sent.insert(region.id.clone(), region.clone());
        if before
            .as_ref()
            .is_some_and(|it| it.version == region.version)
        {
            return None;
        }
        let known = before
            .iter()
            .flat_map(|it| &it.items)
            .map(|it| (&it.key, &it.version));
        let known: HashMap<&String, &String> = known.collect();
        let items = region.items.iter().map(|item| match known.get(&item.key) {
            Some(version) if **version == item.version => json!({"key": item.key}),
            _ => json!({"key": item.key, "html": item.html}),
        });
        Some(json!({"id": region.id, "items": items.collect::<Value>()}))
    }
}
