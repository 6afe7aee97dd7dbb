//! What has been said to each first mate, and its replies.

use super::{
    Content, Scene,
    forms::{self, Form},
    history,
    pieces::Row,
    place::Page,
};
use crate::web::page::{Item, Manner, Regions};
use fleet_model::{
    board::HomeView,
    words::{self, Purpose},
};
use fleet_proto::Receipt;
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
    let form = Form::order("message")
        .with("home", &home.state.id)
        .with("id", &fields.id);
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
            @match forms::why_read_only(scene, &home.state) {
                Some(why) => p.note { (why) },
                None => (form.for_purpose(Purpose::Message, view, &home.state, &fields.id)),
            }
            h2 { "Newest first" }
            (regions.add("thread", Manner::Plain, newest_first))
            @let end = html! { @if thread.is_empty() { p.hint { "Nothing has been said yet." } } };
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
