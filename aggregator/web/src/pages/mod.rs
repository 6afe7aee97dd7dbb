//! The pages. Each is made whole when it is opened, and again for its live regions as the board
//! changes. What is typed in stands outside those regions, so that it stays put.

mod board;
mod call;
mod chat;
mod context;
mod dialog;
mod diff;
mod forms;
mod frame;
mod history;
mod hosts;
mod need;
mod needs;
mod parts;
mod pieces;
mod place;
mod receipts;
mod review;
mod search;
mod settings;
mod task;
mod thread;
mod toasts;
mod usage;
mod wall;

pub(super) use chat::Followed;
pub(super) use parts::part;
pub(super) use place::{NeedName, Place, chat_address};
pub(super) use review::change_review;
pub(super) use toasts::address_to_try_again;

use super::{
    guard::Problem,
    page::{self, Regions},
    pairing,
    site::{Site, View},
    visitor::{KEY_WANTED, Visitor},
};
use axum::{
    extract::State,
    http::{HeaderMap, StatusCode, Uri, header},
    response::{IntoResponse, Response},
};
use axum_extra::extract::CookieJar;
use fleet_engine::locked;
use maud::{Markup, html};
use place::{Fields, Page};
use std::sync::Arc;

/// A conversation that takes longer comes by the page's stream.
const FIRST_READ: std::time::Duration = std::time::Duration::from_millis(400);

/// What a page is made from.
#[derive(Clone, Copy)]
struct Scene<'a> {
    visitor: &'a Visitor,
    view: &'a View,
    fields: &'a Fields,
    /// What has been read of the page's conversation, if it has one.
    followed: &'a Followed,
}

struct Content {
    title: String,
    markup: Markup,
}

impl Content {
    fn new(title: impl ToString, markup: Markup) -> Self {
        Self {
            title: title.to_string(),
            markup,
        }
    }
}

async fn content(page: Page, scene: Scene<'_>, regions: &mut Regions) -> Content {
    match page {
        Page::Needs => needs::page(scene, regions),
        Page::Need => need::page(scene, regions),
        Page::Board => board::page(scene, regions),
        Page::Task => task::page(scene, regions).await,
        Page::History => history::page(scene, regions).await,
        Page::Receipts => receipts::list(scene, regions).await,
        Page::Receipt => receipts::page(scene, regions).await,
        Page::Thread => thread::page(scene, regions),
        Page::Usage => usage::page(scene),
        Page::Search => search::page(scene),
        Page::Hosts => hosts::page(scene, regions),
        Page::Wall => wall::page(scene, regions),
        Page::Settings => settings::page(scene, regions),
    }
}

pub(super) async fn show(
    State(site): State<Arc<Site>>,
    visitor: Result<Visitor, Problem>,
    uri: Uri,
    headers: HeaderMap,
) -> Response {
    let address = uri.path_and_query().map_or("/", |it| it.as_str());
    let asked = match (visitor, Place::parse(address)) {
        (Err(Problem(KEY_WANTED, _)), Ok(_)) => return pairing::entrance(),
        (Err(Problem(KEY_WANTED, _)), Err(unknown)) => Err(unknown),
        (visitor, place) => visitor.and_then(|visitor| Ok((visitor, place?))),
    };
    match asked {
        Ok((visitor, place)) => {
            let place = place.on(&visitor.view().board);
            (
                pairing::renewed_cookie(&site, &headers),
                whole(visitor, &place).await,
            )
                .into_response()
        }
        Err(Problem(StatusCode::UNAUTHORIZED, _)) => {
            pairing::unpaired(&site, &CookieJar::from_headers(&headers), address)
        }
        Err(Problem(status, why)) => {
            let way_out = html! {
                p { (why) }
                p {
                    a href="/" { "See what needs you" }
                }
            };
            let passes = status == StatusCode::SERVICE_UNAVAILABLE;
            let retry = passes.then_some([(header::REFRESH, "3")]);
            (status, retry, page::bare("That did not work", way_out)).into_response()
        }
    }
}

async fn whole(mut visitor: Visitor, place: &Place) -> Markup {
    if place.counts_as_a_look() {
        visitor.note_opening().await;
    }
    let mut followed = Followed::default();
    if let Some(read) = followed.next_read(&visitor, place)
        && let Ok(chunk) = tokio::time::timeout(FIRST_READ, read).await
    {
        followed.take(chunk);
    }
    let (view, mut regions) = (visitor.view(), Regions::default());
    let scene = Scene {
        visitor: &visitor,
        view: &view,
        fields: &place.fields,
        followed: &followed,
    };
    let mut content = content(place.page, scene, &mut regions).await;
    if place.page == Page::Needs {
        content.markup = html! {
            (settings::push_trouble(scene))
            (history::away_banner(scene).await)
            (content.markup)
        }
    }
    frame::around(content, place.page, scene, &mut regions)
}

/// The live regions of a page, as they are now.
pub(super) async fn regions(visitor: &Visitor, place: &Place, followed: &Followed) -> Regions {
    let view = visitor.view();
    let scene = Scene {
        visitor,
        view: &view,
        fields: &place.fields,
        followed,
    };
    let shared = locked(&view.pages).get(&place.address).cloned();
    let mut regions = shared.unwrap_or_default();
    if regions.0.is_empty() {
        content(place.page, scene, &mut regions).await;
        if place.is_alike_for_all() {
            locked(&view.pages).insert(place.address.clone(), regions.clone());
        }
    }
    frame::Live::of(scene, &mut regions);
    regions
}
