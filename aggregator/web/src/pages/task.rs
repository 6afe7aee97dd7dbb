//! One task: its facts and its history, its documents, its agent's screen, and the crew controls.

use super::{
    Content, Scene, chat, forms, history, parts,
    pieces::{self, Tab},
    place::{Page, task_address},
    review,
};
use crate::page::{Manner, Regions};
use fleet_model::{
    board::{Card, Column},
    events::HistoryQuery,
    reads::ReadKind,
    verbs::{About, Offer, Offered, Permission},
    words,
};
use maud::{Markup, html};
use std::sync::Arc;

const CONTROLS: &str = "controls";

fn is_a_control(offer: &&Offer) -> bool {
    matches!(offer.what, Offered::Verb(verb) if verb.spec().permission == Permission::Controls)
}

/// Each with its name in the page's address, and its label.
fn tabs(offers: &[Offer], has_landed: bool) -> Vec<(&'static str, &'static str)> {
    let is_open_read = |it: &&Offer| matches!(it.what, Offered::Read(_)) && it.obstacle.is_none();
    let mut tabs = vec![("", "Overview")];
    tabs.extend(
        offers
            .iter()
            .filter(is_open_read)
            .map(|it| (it.what.name(), it.title)),
    );
    if tabs.len() > 1
        && !has_landed
        && offers.iter().any(|it| {
            is_a_control(&it) && !matches!(it.obstacle, Some(fleet_model::Refusal::NoAgent(_)))
        })
    {
        tabs.push((CONTROLS, "Controls"));
    }
    tabs
}

pub(super) async fn page(scene: Scene<'_>, regions: &mut Regions) -> Content {
    let Scene { view, fields, .. } = scene;
    let cards = view
        .board
        .home(&fields.home)
        .into_iter()
        .flat_map(|home| home.cards.iter().chain(&home.earlier));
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
    let about = cards.first().map(|card| About::Card(Arc::clone(card)));
    let offers = about
        .as_ref()
        .map(|it| view.board.offers(it, view.now))
        .unwrap_or_default();
    let tabs = tabs(&offers, cards.iter().all(|it| it.column == Column::Landed));
    let shown = tabs
        .iter()
        .find(|(show, _)| *show == fields.show)
        .zip(about.as_ref());
    let body = match shown {
        Some(((CONTROLS, _), about)) => controls(scene, about, &offers),
        Some((("chat", _), about)) => html! {
        (chat::search_box("/task", &[("home", &fields.home), ("id", &fields.id), ("show", "chat")], &fields.filter, "Search the transcript"))
        (chat::conversation(scene, &about.target(), regions))
        },
        Some((("diff", _), about)) => review::awaited(about, fields),
        Some(((show, _), about)) if let Ok(kind) = show.parse::<ReadKind>() => {
            parts::read(kind, about)
        }
        _ if fields.show == "report" && cards.is_empty() => html! {
            p.links {
                a href=(Page::Task.address(&[("home", &fields.home), ("id", &fields.id)])) { "Its history" }
            }
            (parts::report(&fields.home, &fields.id))
        },
        _ => overview(scene, &cards, regions).await,
    };
    let title = cards
        .first()
        .map_or(fields.id.as_str(), |card| card.title());
    let markup = html! {
        article.stack {
            (regions.one("state", Manner::Plain, state))
            h1 { (title) }
            @if tabs.len() > 1 {
                (pieces::tabs("Parts of the task", tabs.into_iter().map(|(show, label)| Tab {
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
        ..
    } = scene;
    let wanted = HistoryQuery {
        home: fields.home.clone(),
        task: fields.id.clone(),
        before: fields.after.parse().unwrap_or(0),
        most: history::PAGE_SIZE,
        ..HistoryQuery::default()
    };
    let past = visitor.fleet().history(wanted).await;
    let timeline = html! {
        (pieces::problem(&past.problem))
        (history::timeline(past.happenings.iter().rev(), view.now, history::Naming::OneTask))
        (history::older(Page::Task, fields, past.older))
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
            @if visitor.is_captain() && cards.is_empty() {
                a href=(Page::Task.address(&[("home", &fields.home), ("id", &fields.id), ("show", "report")])) {
                    "Open its report"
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

fn controls(scene: Scene, about: &About, offers: &[Offer]) -> Markup {
    let controls: Vec<Offer> = offers.iter().filter(is_a_control).cloned().collect();
    html! {
        @if let Some(first) = controls.first() { (forms::obstacle(first)) }
        @for verb in forms::open_verbs(&controls) { (forms::folded(verb, about, scene.view)) }
    }
}
