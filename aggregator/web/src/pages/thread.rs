//! What has been said to each first mate, and its replies.

use super::{Content, Scene, forms, history, parts, pieces::Row, place::Page};
use crate::page::{Item, Manner, Regions};
use fleet_model::{
    board::HomeView,
    reads::{ReadKind, Target},
    receipts::Receipt,
    verbs::{About, Offered, Verb},
    words,
};
use maud::html;

/// `deck thread` has the rest.
const LENGTH: usize = 50;

pub(super) fn page(scene: Scene, regions: &mut Regions) -> Content {
    let Scene { view, fields, .. } = scene;
    let Some(home) = view.board.home(&fields.home) else {
        let rows = view.board.homes.iter().map(|home| row(scene, home));
        let markup = html! {
            (history::tabs(scene, Page::Thread))
            (regions.add("threads", Manner::Steady, rows))
        };
        return Content::new("Threads", markup);
    };
    let first_mate = About::FirstMate(home.state.clone());
    let card = view.board.find(
        &fields.home,
        &Target::Task(fields.id.as_str().into()),
        view.now,
    );
    let card = card.and_then(|it| it.card().cloned()).map(About::Card);
    let about = card.as_ref().unwrap_or(&first_mate);
    let offers = view.board.offers(&first_mate, view.now);
    let offer = |what| offers.iter().find(|offer| offer.what == what);
    let thread = view.board.thread(&home.state.id);
    let newest_first = thread
        .iter()
        .rev()
        .take(LENGTH)
        .map(|it| exchange(it, view.now));
    let title = format!("The first mate of {}", home.state.label);
    let markup = html! {
        article.stack {
            h1 { (title) }
            @match offer(Offered::Verb(Verb::Message)) {
                Some(message) if message.obstacle.is_some() => (forms::obstacle(message)),
                _ => (forms::of_verb(Verb::Message, about, view, html! {})),
            }
            @if offer(Offered::Read(ReadKind::Screen)).is_some_and(|it| it.obstacle.is_none()) {
                @if fields.show == "screen" { (parts::read(ReadKind::Screen, &first_mate)) } @else {
                    p.links {
                        a href=(Page::Thread.address(&[("home", &fields.home), ("show", "screen")])) { "Show its screen" }
                    }
                }
            }
            h2 { "Newest first" }
            (regions.add("thread", Manner::Plain, newest_first))
            @let end = html! {
                div.out-of-reach[!view.board.reaches(&fields.home)] {
                    @if thread.is_empty() { p.hint { "Nothing has been said yet." } }
                }
            };
            (regions.one("end", Manner::Plain, end))
        }
    };
    Content::new(title, markup)
}

fn row(scene: Scene, home: &HomeView) -> Item {
    let Scene { view, .. } = scene;
    let last = view.board.thread(&home.state.id).pop();
    Row {
        address: Page::Thread.address(&[("home", &home.state.id)]),
        tone: "blue",
        badge: &home.state.label,
        name: view.board.host_of(&home.state),
        age: &last
            .map(|it| words::since(it.created_at, view.now))
            .unwrap_or_default(),
        title: &last.map_or_else(|| "Nothing has been said yet".into(), words::said),
        detail: &last.map(words::told).unwrap_or_default(),
    }
    .item()
}

fn exchange(receipt: &Receipt, now: i64) -> Item {
    let markup = html! {
        .said {
            small { (receipt.who) " · " (words::since(receipt.created_at, now)) " ago" }
            p.words { (words::said(receipt)) }
        }
        @match words::reply(receipt) {
            "" => p.told { (words::told(receipt)) },
            reply => .replied {
                small { "first mate" }
                p.words { (reply) }
            },
        }
    };
    Item::new(receipt.id(), markup)
}
