//! One task: its facts and its history, its documents, its agent's screen, and the crew controls.

use super::{
    Content, Scene,
    forms::{self, Form},
    history, parts,
    pieces::{self, Tab},
    place::{Page, task_address},
};
use crate::web::page::{Manner, Regions};
use fleet_model::{
    board::Card,
    words::{self, Purpose},
};
use fleet_proto::HistoryRequest;
use maud::{Markup, html};
use std::sync::Arc;

const TABS: [(&str, &str); 5] = [
    ("", "Overview"),
    ("brief", "Brief"),
    ("report", "Report"),
    ("screen", "Screen"),
    ("controls", "Controls"),
];

pub(super) async fn page(scene: Scene<'_>, regions: &mut Regions) -> Content {
    let Scene {
        view,
        fields,
        visitor,
    } = scene;
    let cards = view
        .board
        .home(&fields.home)
        .into_iter()
        .flat_map(|home| &home.cards);
    let cards: Vec<&Arc<Card>> = cards.filter(|card| card.id() == fields.id).collect();
    let state = html! {
        p.top {
            @for card in &cards {
                span class={ "badge " (pieces::tone(card.badge)) } { (words::badge(card)) }
                " "
            }
            span.name {
                @if let Some(card) = cards.first() { (card.home) "/" (card.id()) } @else {
                    "No longer on the board"
                }
            }
        }
    };
    let may_look = visitor.is_captain() && cards.first().is_some_and(|card| !card.is_mirror());
    let body = match (fields.show.as_str(), cards.first().filter(|_| may_look)) {
        ("brief", Some(card)) => parts::brief(card),
        ("report", Some(card)) => parts::report(card),
        ("screen", Some(card)) => parts::screen(card),
        ("controls", Some(card)) => controls(scene, card),
        _ => overview(scene, &cards, regions).await,
    };
    let title = cards
        .first()
        .map_or(fields.id.as_str(), |card| card.title());
    let markup = html! {
        article.stack {
            (regions.one("state", Manner::Plain, state))
            h1 { (title) }
            @if may_look {
                (pieces::tabs("Parts of the task", TABS.map(|(show, label)| Tab {
                    label: label.into(),
                    count: None,
                    address: task_address(cards[0], show),
                    is_current: show == fields.show,
                })))
            }
            (body)
        }
    };
    Content::new(title, markup)
}

async fn overview(scene: Scene<'_>, cards: &[&Arc<Card>], regions: &mut Regions) -> Markup {
    let Scene {
        view,
        fields,
        visitor,
    } = scene;
    let wanted = HistoryRequest {
        since: 0,
        home: fields.home.clone(),
        task: fields.id.clone(),
    };
    let timeline = match visitor.access().history(wanted).await {
        Ok(happenings) => {
            history::timeline(happenings.iter().rev(), view.now, history::Naming::OneTask)
        }
        Err(why) => pieces::problem(&why.to_string()),
    };
    let needs = cards.iter().flat_map(|card| view.needs.of_card(card));
    let link = cards.iter().find_map(|card| card.link());
    let facts = html! {
        .stack {
            @if let Some(card) = cards.first() {
                (pieces::words_of(card.reason()))
                (pieces::facts(words::card_facts(card, &view.board, view.now)))
                @if let Some(task) = card.task().filter(|task| !task.events.is_empty()) {
                    h2 { "Recent status lines" }
                    ul.lines {
                        @for line in &task.events {
                            li { (words::status_line(line)) }
                        }
                    }
                }
            }
            h2 { "History" }
            (timeline)
        }
    };
    let links = html! {
        p.links {
            @if visitor.is_captain() {
                a href=(Page::Thread.address(&[("home", &fields.home), ("id", &fields.id)])) {
                    "Message the first mate"
                }
            }
            @if let Some(link) = link {
                a href=(link) { "Open the pull request" }
            }
        }
    };
    html! {
        (regions.one("links", Manner::Plain, links))
        (regions.add("needs", Manner::Steady, needs.map(|need| pieces::need_row(need, view.now))))
        (regions.one("facts", Manner::Plain, facts))
    }
}

fn controls(scene: Scene, card: &Card) -> Markup {
    let controls = [
        ("steer", Purpose::Steer),
        ("interrupt", Purpose::Interrupt),
        ("relaunch", Purpose::Relaunch),
        ("end", Purpose::End),
    ];
    html! {
        @if let Some(why) = forms::why_read_only(scene, &card.source) {
            p.note { (why) }
        } @else if !card.source.controls {
            p.note {
                (pieces::sentence_case(&fleet_model::rules::Refusal::ControlsOff.to_string()))
                "."
            }
        } @else {
            @for (verb, purpose) in controls {
                @let form = Form::order(verb)
                    .with("home", &card.home_id)
                    .with("id", card.id());
                details {
                    summary { (purpose.title()) }
                    (form.for_purpose(purpose, scene.view, &card.source, card.id()))
                }
            }
        }
    }
}
