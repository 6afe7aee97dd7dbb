//! The fleet on one screen, to be read across a room.

use super::{Content, Scene, hosts, pieces};
use crate::page::{Manner, Regions};
use fleet_model::{board::Column, needs::Turn, words};
use maud::html;

/// `wall.js` hides those for which there is no room.
const MOST_NEEDS: usize = 30;
const MOST_HOMES: usize = 8;

pub(super) fn page(scene: Scene, regions: &mut Regions) -> Content {
    let (view, board) = (scene.view, &scene.view.board);
    let yours = &view.needs.waiting[..view.needs.count(Turn::Captain)];
    let tone = match yours {
        [] if board.knows_every_need() => "green",
        [] => "red",
        _ => "amber",
    };
    let summary = html! {
        h1 class=(tone) data-total=(yours.len()) { (words::sentence_case(&words::needs_you(&view.needs, board))) }
        dl.totals {
            @for column in [Column::Charted, Column::Underway, Column::AwaitingMerge] {
                div {
                    dt { (column.heading()) }
                    dd { (board.all.iter().filter(|it| it.column == column).count()) }
                }
            }
        }
    };
    let rows = yours
        .iter()
        .take(MOST_NEEDS)
        .map(|need| pieces::need_row(need, view.now));
    let mut homes: Vec<_> = board.homes.iter().collect();
    homes.sort_by_key(|home| hosts::tone(home) == "green");
    let homes = html! {
        @for home in homes.iter().take(MOST_HOMES) {
            p class={ "home " (hosts::tone(home)) } {
                strong { (home.state.label) }
                " "
                span { (words::health(home, view.now)) }
            }
        }
        @if homes.len() > MOST_HOMES {
            p.hint { "and " (homes.len() - MOST_HOMES) " more" }
        }
    };
    let markup = html! {
        (regions.one("summary", Manner::Plain, summary))
        div { (regions.add("oldest", Manner::Plain, rows)) p #rest.hint {} }
        (regions.one("homes", Manner::Plain, homes))
    };
    Content::new("Wall", markup)
}
