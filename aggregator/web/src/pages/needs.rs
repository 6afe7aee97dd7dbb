//! The list of everything that waits.

use super::{
    Content, Scene,
    pieces::{self, Tab},
    place::Page,
};
use crate::page::{Manner, Regions};
use fleet_model::{
    access::Role,
    needs::{Need, Turn},
    words,
};
use maud::{Markup, html};

const MOST_ROWS: usize = 200;

pub(super) fn page(scene: Scene, regions: &mut Regions) -> Content {
    let Scene { view, fields, .. } = scene;
    let (yours, in_hand) = view.needs.waiting.split_at(view.needs.count(Turn::Captain));
    let lists = [
        ("", "Yours", yours),
        ("in-hand", "In hand", in_hand),
        ("later", "Later", &view.needs.later),
    ];
    let (show, _, needs) = lists
        .into_iter()
        .find(|(show, ..)| *show == fields.show)
        .unwrap_or(lists[0]);
    let tabs = lists.map(|(name, label, needs)| Tab {
        label: label.into(),
        count: Some(needs.len()),
        address: Page::Needs.address(&[("show", name)]),
        is_current: name == show,
    });
    let limit = if fields.all.is_empty() {
        MOST_ROWS
    } else {
        usize::MAX
    };
    let rows = needs
        .iter()
        .take(limit)
        .map(|need| pieces::need_row(need, view.now));
    let heading = words::sentence_case(&words::needs_you(&view.needs, &view.board));
    let markup = html! {
        (regions.one("heading", Manner::Spoken, html! { h1 { (heading) } }))
        (regions.one("tabs", Manner::Plain, pieces::tabs("Lists", tabs)))
        (regions.add("needs", Manner::Steady, rows))
        (regions.one("end", Manner::Plain, end(scene, show, needs, limit)))
    };
    Content::new("Needs you", markup)
}

fn end(scene: Scene, show: &str, needs: &[Need], limit: usize) -> Markup {
    let board = &scene.view.board;
    if needs.len() > limit {
        let address = Page::Needs.address(&[("show", show), ("all", "1")]);
        return html! {
            a.more href=(address) { "Show " (needs.len() - limit) " more" }
        };
    }
    match show {
        _ if !needs.is_empty() => html! {},
        _ if board.homes.is_empty() && board.role != Role::Captain => pieces::empty(
            "No homes",
            "None of the homes that you may see is on the board.",
        ),
        _ if board.homes.is_empty() => {
            pieces::empty("No homes", "`deck doctor` says where homes are looked for.")
        }
        _ if !board.knows_every_need() => pieces::empty(
            "None is known",
            "A home is loading or out of date, so there may be some. Hosts says which.",
        ),
        "in-hand" => pieces::empty(
            "Nothing in hand",
            "What a first mate is seeing to is listed here.",
        ),
        "later" => pieces::empty(
            "Nothing for later",
            "Calls that are dated, blocked or set aside are kept here.",
        ),
        _ => pieces::empty(
            "All clear",
            "A new call shows here at once. Settings can have it pushed to you.",
        ),
    }
}
