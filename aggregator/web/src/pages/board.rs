//! The cards in their columns: side by side on a wide screen, and one column at a time on a phone.

use super::{
    Content, Scene,
    pieces::{self, Tab},
    place::{NeedName, Page, task_address},
};
use crate::{
    page::{Item, Manner, Regions},
    site::View,
};
use fleet_model::{
    board::{Card, Column},
    face::{Face, Viewpoint},
    filter::Filter,
    needs::NeedsByCard,
    words,
};
use fleet_proto::text;
use maud::{Markup, html};
use std::sync::Arc;

const MOST_CARDS: usize = 25;

/// In each column, what is the captain's turn comes first, and then what is in trouble.
fn columns<'a>(scene: Scene<'a>, needs: &NeedsByCard, filter: &Filter) -> [Vec<&'a Arc<Card>>; 5] {
    let board = &scene.view.board;
    let landed = board
        .homes
        .iter()
        .flat_map(|home| &home.cards)
        .filter(|card| card.column == Column::Landed);
    let mut cards: Vec<&Arc<Card>> = match scene.fields.home.as_str() {
        "" => board.all.iter().chain(landed).collect(),
        id => board
            .home(id)
            .into_iter()
            .flat_map(|home| &home.cards)
            .collect(),
    };
    cards.retain(|card| filter.finds_card(card, needs.get(card).map_or(&[], |it| &it.kinds)));
    cards.sort_by_cached_key(|card| match needs.get(card) {
        Some(needs) if !card.is_later() => (!needs.is_captains_turn, false, needs.rank),
        _ => (true, pieces::tone(card.badge) != "red", usize::MAX),
    });
    Column::ALL.map(|column| {
        cards
            .iter()
            .copied()
            .filter(|card| card.column == column)
            .collect()
    })
}

pub(super) fn page(scene: Scene, regions: &mut Regions) -> Content {
    let Scene { view, fields, .. } = scene;
    let (needs, filter) = (view.needs.by_card(), Filter::parse(&fields.filter));
    let mut cards = columns(scene, &needs, &filter);
    if cards.iter().all(Vec::is_empty) {
        cards = columns(scene, &needs, &filter.loosened());
    }
    let current = Column::ALL
        .into_iter()
        .find(|it| it.word() == fields.show)
        .unwrap_or(Column::Underway);
    // A narrow page shows one column, which must not hide what the filter has found in another.
    let mut with_matches = Column::ALL
        .into_iter()
        .zip(&cards)
        .filter(|(_, it)| !it.is_empty())
        .map(|(it, _)| it);
    let current = match with_matches.clone().any(|it| it == current) || filter.is_empty() {
        true => current,
        false => with_matches.next().unwrap_or(current),
    };
    let address = |column: Column, all: &str| {
        Page::Board.address(&[
            ("home", &fields.home),
            ("filter", &fields.filter),
            ("show", column.word()),
            ("all", all),
        ])
    };
    let tabs = Column::ALL
        .into_iter()
        .zip(&cards)
        .map(|(column, cards)| Tab {
            label: column.heading().into(),
            count: Some(cards.len()),
            address: address(column, ""),
            is_current: column == current,
        });
    let markup = html! {
        h1.unseen { "The board" }
        (narrowing(scene, current))
        (regions.one("column-tabs", Manner::Plain, pieces::tabs("Columns", tabs)))
        .columns {
            @for (column, cards) in Column::ALL.into_iter().zip(&cards) {
                @let limit = if column == current && !fields.all.is_empty() {
                    usize::MAX
                } else {
                    MOST_CARDS
                };
                @let id = |part: &str| format!("{}-{part}", column.word());
                section {
                    // The heading says which column is on show, as that changes with the matches.
                    @let heading = html! {
                        h2.current[column == current] { (column.heading()) " " span.count { (cards.len()) } }
                    };
                    @let shown = cards.iter().take(limit).enumerate()
                        .map(|(place, it)| card(scene, it, limit > place + 1 && place + 1 == MOST_CARDS));
                    @let end = html! {
                        @if cards.len() > limit {
                            a.more href={ (address(column, "1")) "#more" } {
                                "Show " (cards.len() - limit) " more"
                            }
                        }
                        @if cards.is_empty() {
                            p.none { @if filter.is_empty() { "No cards" } @else { "None matches" } }
                        }
                    };
                    (regions.one(&id("heading"), Manner::Plain, heading))
                    (regions.add(&id("cards"), Manner::Steady, shown))
                    (regions.one(&id("end"), Manner::Plain, end))
                }
            }
        }
        (regions.one("others", Manner::Plain, other_agents(scene, &filter)))
    };
    Content::new("Board", markup)
}

fn narrowing(scene: Scene, current: Column) -> Markup {
    let fields = scene.fields;
    html! {
        form.narrowing action="/board" role="search" {
            input type="hidden" name="show" value=(current.word());
            (pieces::home_picker(scene))
            input
                type="search"
                name="filter"
                value=(fields.filter)
                aria-label="Filter"
                placeholder="words, kind:, home:";
            button { "Show" }
        }
    }
}

/// A card that needs something leads to that.
fn destination(view: &View, card: &Arc<Card>) -> String {
    let need = view.needs.of_card(card).next();
    need.map_or_else(
        || task_address(card, ""),
        |need| NeedName::of(need).address(),
    )
}

/// "Show more" leads to the last card that was shown before.
fn card(scene: Scene, card: &Arc<Card>, was_last: bool) -> Item {
    let view = scene.view;
    let viewpoint = Viewpoint {
        now: view.now,
        is_new: false,
        is_being_decided: false,
        shows_many_homes: scene.fields.home.is_empty(),
    };
    let face = Face::of_card(card, &view.board, viewpoint);
    let tone = pieces::tone(face.tone);
    let markup = html! {
        a.card.(tone).stale[face.stale] id=[was_last.then_some("more")] href=(destination(view, card)) {
            (face_of(&face, &card.home))
        }
    };
    Item::new((&card.home_id, card.id(), card.is_call()), markup)
}

fn face_of(face: &Face, place: &str) -> Markup {
    html! {
        span.top {
            span.badge { (face.badge) }
            " "
            span.name { (face.id) }
            " "
            span.age { (face.flag) }
        }
        " "
        strong { (text::brief(&face.title, 100)) }
        " "
        span.detail { (text::brief(&face.detail, 100)) }
        " "
        small { (words::join([place, &face.agent], " · ")) }
    }
}

fn other_agents(scene: Scene, filter: &Filter) -> Markup {
    let others = scene
        .view
        .board
        .others
        .iter()
        .filter(|it| filter.finds_other(it));
    let faces: Vec<(Face, &String)> = others
        .map(|it| (Face::of_other_agent(it, scene.view.now), &it.seen_from.host))
        .collect();
    html! {
        @if !faces.is_empty() && scene.fields.home.is_empty() {
            h2 { "Other agents" }
            .tiles {
                @for (face, host) in &faces {
                    .card.(pieces::tone(face.tone)) { (face_of(face, host)) }
                }
            }
        }
    }
}
