//! Small pieces that several pages use.

use super::place::NeedName;
use crate::page::Item;
use fleet_model::{
    board::Badge,
    needs::{Kind, Need},
    words,
};
use fleet_proto::text;
use maud::{Markup, html};

/// The class that gives a badge its colour.
pub(super) fn tone(badge: Badge) -> &'static str {
    match badge {
        Badge::Shipping | Badge::Done | Badge::Landed => "green",
        Badge::Validating | Badge::Parked | Badge::Paused => "blue",
        Badge::Blocked | Badge::Failed | Badge::Stopped => "red",
        Badge::Decision | Badge::Captain => "amber",
        Badge::AwaitsMerge => "violet",
        _ => "grey",
    }
}

pub(super) fn need_tone(kind: Kind) -> &'static str {
    tone(kind.look())
}

/// A home's words with their line breaks. Nothing if there are none.
pub(super) fn words_of(text: &str) -> Markup {
    html! {
        @if !text.is_empty() {
            p.words { (text) }
        }
    }
}

pub(super) fn problem(why: &str) -> Markup {
    html! {
        @if !why.is_empty() {
            p.problem { (words::sentence_case(why)) }
        }
    }
}

pub(super) fn empty(heading: &str, why: &str) -> Markup {
    html! {
        .empty {
            h2 { (words::sentence_case(heading)) }
            p { (why) }
        }
    }
}

pub(super) struct Tab {
    pub(super) label: String,
    pub(super) count: Option<usize>,
    pub(super) address: String,
    pub(super) is_current: bool,
}

pub(super) fn tabs(name: &str, tabs: impl IntoIterator<Item = Tab>) -> Markup {
    html! {
        nav.tabs aria-label=(name) {
            @for tab in tabs {
                a href=(tab.address) aria-current=[tab.is_current.then_some("page")] {
                    (tab.label)
                    @if let Some(count) = tab.count {
                        " "
                        span.count { (count) }
                    }
                }
            }
        }
    }
}

/// Those that are known.
pub(super) fn facts<'a>(facts: impl IntoIterator<Item = (&'a str, String)>) -> Markup {
    html! {
        dl.facts {
            @for (name, fact) in facts.into_iter().filter(|(_, fact)| !fact.is_empty()) {
                dt { (name) }
                dd { (fact) }
            }
        }
    }
}

/// A row of a list. All have one height, so that no change of one moves another.
pub(super) struct Row<'a> {
    pub(super) address: String,
    pub(super) tone: &'a str,
    pub(super) badge: &'a str,
    pub(super) name: &'a str,
    pub(super) age: &'a str,
    pub(super) title: &'a str,
    pub(super) detail: &'a str,
}

impl Row<'_> {
    pub(super) fn item(self) -> Item {
        let markup = html! {
            a class={ "row " (self.tone) } href=(self.address) {
                span.top {
                    span.badge { (self.badge) }
                    " "
                    span.name { (self.name) }
                    " "
                    span.age { (self.age) }
                }
                " "
                strong { (text::brief(self.title, 160)) }
                " "
                span.detail { (text::brief(self.detail, 240)) }
            }
        };
        Item::new(&self.address, markup)
    }
}

pub(super) fn need_row(need: &Need, now: i64) -> Item {
    let detail = Some(need.detail()).filter(|detail| detail != need.title());
    let standing = words::need_standing(need, now);
    Row {
        address: NeedName::of(need).address(),
        tone: need_tone(need.kind),
        badge: &words::need_badge(need),
        name: &need.name(),
        age: &words::need_waited(need, now),
        title: need.title(),
        detail: &words::join([standing, detail.unwrap_or_default()], " · "),
    }
    .item()
}

/// Stands for a part that the browser fetches, as a slow home may take long over it.
pub(super) fn awaited(address: &str, what: &str, repeats: bool) -> Markup {
    html! {
        .part data-part=(address) data-repeat[repeats] aria-busy="true" {
            p.loading { "Fetching " (what) "…" }
        }
    }
}

pub(super) fn screen(text: &str) -> Markup {
    html! { .screen tabindex="0" role="group" aria-label="The agent's screen" { pre { (text.trim_end()) } } }
}

/// The field of a form that narrows a page to one home.
pub(super) fn home_picker(scene: super::Scene) -> Markup {
    let (board, wanted) = (&scene.view.board, &scene.fields.home);
    html! {
        select name="home" aria-label="Home" {
            option value="" { "All homes" }
            @for home in board.homes.iter().map(|it| &it.state) {
                option value=(home.id) selected[home.id == *wanted] { (home.label) }
            }
        }
    }
}

/// Nothing unless the page's address names a home that is not on this board.
pub(super) fn unknown_home(scene: super::Scene) -> Markup {
    let (board, wanted) = (&scene.view.board, &scene.fields.home);
    html! {
        @if !wanted.is_empty() && board.home(wanted).is_none() && board.has_roster() {
            p.problem.spaced {
                "This address names a home that is not on your board. "
                a href="/hosts" { "See which are" }
            }
        }
    }
}
