//! One box that searches the whole fleet.

use super::{
    Content, Scene, pieces,
    place::{Fields, Page, chat_address, with_query},
};
use crate::visitor::Visitor;
use fleet_model::{
    events::Happening,
    reads::FIRST_MATE,
    search::{MOST_HITS, Search},
    words,
};
use maud::{Markup, html};

pub(super) fn page(scene: Scene) -> Content {
    let fields = scene.fields;
    let hits = with_query(
        "/parts/hits",
        &[("home", &fields.home), ("filter", &fields.filter)],
    );
    let markup = html! {
        h1.spaced { "Search" }
        form.narrowing.spaced action="/search" role="search" {
            (pieces::home_picker(scene))
            input type="search" name="filter" value=(fields.filter) aria-label="Words"
                autofocus[fields.filter.is_empty()];
            button { "Search" }
        }
        @if fields.filter.trim().is_empty() {
            p.hint { "Cards, questions, what you have said, reports and the history." }
        } @else {
            (pieces::awaited(&hits, "what matches", false))
        }
    };
    Content::new("Search", markup)
}

fn address(hit: &Happening, visitor: &Visitor) -> String {
    let is_readable = visitor.is_captain() && !visitor.view().board.is_cut_off_from(&hit.home);
    let show = if hit.kind == "report" && is_readable {
        "report"
    } else {
        ""
    };
    match hit.task.as_str() {
        "" if hit.who.is_empty() => Page::History.address(&[("home", &hit.home)]),
        "" | FIRST_MATE => chat_address(&hit.home),
        task => Page::Task.address(&[("home", &hit.home), ("id", task), ("show", show)]),
    }
}

pub(super) async fn hits(visitor: &Visitor, fields: &Fields) -> Markup {
    let wanted = Search {
        typed: fields.filter.clone(),
        home: fields.home.clone(),
    };
    let (found, now) = (visitor.fleet().search(wanted).await, fleet_proto::now());
    html! {
        (pieces::problem(&found.problem))
        @if found.happenings.is_empty() {
            (pieces::empty("Nothing was found", "Each word must start a word of what you look for."))
        }
        div {
            @for hit in found.happenings.iter() {
                a.row.hit.blue href=(address(hit, visitor)) {
                    span.top {
                        span.badge { (words::kind_of_hit(hit)) } " "
                        span.name { (words::join([&hit.label, &hit.task], "/")) } " "
                        span.age { (words::age_of_hit(hit, now)) }
                    } " "
                    span.detail { (hit.title) }
                }
            }
        }
        @if found.happenings.len() >= MOST_HITS { p.hint { "There may be more. Add a word." } }
    }
}
