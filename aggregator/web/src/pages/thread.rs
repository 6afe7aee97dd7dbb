//! The chat with each first mate.

use super::{
    Content, Scene, chat, forms, parts,
    pieces::{self, Row, Tab},
    place::{Page, chat_address},
};
use crate::page::{Item, Manner, Regions};
use fleet_model::{
    board::HomeView,
    reads::{FIRST_MATE, ReadKind, Target},
    verbs::{About, Offered, Verb},
    words,
};
use maud::{Markup, html};

pub(super) fn page(scene: Scene, regions: &mut Regions) -> Content {
    let Scene { view, fields, .. } = scene;
    let Some(home) = view.board.home(&fields.home) else {
        let rows = view.board.homes.iter().map(|home| row(scene, home));
        return Content::new(
            "Chat",
            html! {
                h1.spaced { "Chat with a first mate" }
                (regions.add("threads", Manner::Steady, rows))
            },
        );
    };
    let first_mate = About::FirstMate(home.state.clone());
    let tabs =
        [("", "Chat"), ("search", "Search"), ("screen", "Screen")].map(|(show, label)| Tab {
            label: label.into(),
            count: None,
            address: Page::Thread.address(&[("home", &fields.home), ("show", show)]),
            is_current: show == fields.show,
        });
    let title = format!("The first mate of {}", home.state.label);
    let its_need = view
        .needs
        .iter()
        .filter(|it| it.home.id == home.state.id && it.id() == FIRST_MATE);
    let markup = html! {
        article.stack {
            h1 { (title) }
            (pieces::tabs("Parts of the chat", tabs))
            @match fields.show.as_str() {
                "screen" => (parts::read(ReadKind::Screen, &first_mate)),
                "search" => {
                    (chat::search_box("/thread", &[("home", &fields.home), ("show", "search")], &fields.filter, "Search the conversation"))
                    @if !fields.filter.is_empty() { (chat::conversation(scene, &Target::FirstMate, regions)) }
                }
                _ => {
                    (chat::conversation(scene, &Target::FirstMate, regions))
                    (regions.add("needs", Manner::Plain, its_need.map(|need| pieces::need_row(need, view.now))))
                    (composer(scene, first_mate))
                }
            }
        }
    };
    Content::new(title, markup)
}

/// With a task in the address, what is written is about that.
fn composer(scene: Scene, first_mate: About) -> Markup {
    let Scene { view, fields, .. } = scene;
    let offers = view.board.offers(&first_mate, view.now);
    if let Some(offer) = offers
        .iter()
        .find(|it| it.what == Offered::Verb(Verb::Message) && it.obstacle.is_some())
    {
        return forms::obstacle(offer);
    }
    let card = view.board.find(
        &fields.home,
        &Target::Task(fields.id.as_str().into()),
        view.now,
    );
    let about = card
        .and_then(|it| it.card().cloned())
        .map_or(first_mate, About::Card);
    let label = match about.task() {
        "" => "Message the first mate".into(),
        task => format!("About {task}. It decides nothing"),
    };
    html! {
        .composer {
            (forms::Form::order(Verb::Message, &about).around(html! {
                textarea name="text" rows="2" required placeholder=(label) aria-label="Message" {}
                (forms::hold(Verb::Message, &about))
                .buttons { (forms::attach(&about)) button.primary { "Send" } }
            }))
        }
    }
}

fn row(scene: Scene, home: &HomeView) -> Item {
    let Scene { view, .. } = scene;
    let last = view.board.thread(&home.state.id).pop();
    let reply = view
        .unread_replies
        .iter()
        .rfind(|it| it.home.id == home.state.id);
    let doing = words::doing(home, FIRST_MATE);
    let at = reply.map(|it| it.at).or(last.map(|it| it.created_at));
    Row {
        address: chat_address(&home.state.id),
        tone: if reply.is_some() { "amber" } else { "blue" },
        badge: &home.state.label,
        name: view.board.host_of(&home.state),
        age: &at.map(|at| words::since(at, view.now)).unwrap_or_default(),
        title: &match reply {
            Some(_) => "The first mate has replied".into(),
            None if doing.is_empty() => "Its first mate".into(),
            None => words::sentence_case(&doing),
        },
        detail: &last
            .map(|it| format!("{}: {}", it.who, words::said(it)))
            .unwrap_or_default(),
    }
    .item()
}
