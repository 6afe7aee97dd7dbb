//! What has happened, and what of that came while this browser was away.

use super::{
    Content, Scene,
    pieces::{self, Tab},
    place::Page,
};
use crate::{
    page::{Item, Manner, Regions},
    visitor::Visitor,
};
use fleet_engine::History;
use fleet_model::{
    events::{Happening, HistoryQuery},
    words,
};
use fleet_proto::{dates::DAY, text};
use maud::{Markup, html};

/// `deck log` has the rest.
const MOST_HAPPENINGS: usize = 200;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Naming {
    EachTask,
    OneTask,
}

pub(super) fn tabs(scene: Scene, current: Page) -> Markup {
    let pages = [
        (Page::History, "Events"),
        (Page::Receipts, "Receipts"),
        (Page::Thread, "Threads"),
    ];
    let tabs = pages.map(|(page, label)| Tab {
        label: label.into(),
        count: None,
        address: page.address(&[]),
        is_current: page == current,
    });
    html! {
        h1 { "History" }
        @if scene.visitor.is_captain() { (pieces::tabs("Kinds of history", tabs)) }
    }
}

fn entry(happening: &Happening, now: i64, naming: Naming) -> Markup {
    let what = words::what_happened(happening);
    let address = Page::Task.address(&[("home", &happening.home), ("id", &happening.task)]);
    html! {
        .entry {
            span.age { (words::when(happening, now)) }
            " "
            @if naming == Naming::OneTask {
                p {
                    strong { (what) }
                    " "
                    (text::brief(&happening.detail, 240))
                }
            } @else if happening.task.is_empty() {
                p {
                    strong { (what) }
                    " "
                    (text::brief(&words::about(happening), 240))
                }
            } @else {
                a href=(address) {
                    strong { (what) }
                    " "
                    (text::brief(&words::about(happening), 240))
                }
            }
        }
    }
}

pub(super) fn timeline<'a>(
    happenings: impl ExactSizeIterator<Item = &'a Happening>,
    now: i64,
    naming: Naming,
) -> Markup {
    html! {
        @if happenings.len() == 0 {
            p.hint { "Nothing is on record." }
        }
        .timeline {
            @for happening in happenings.take(MOST_HAPPENINGS) { (entry(happening, now, naming)) }
        }
    }
}

async fn since(visitor: &Visitor, since: i64) -> History {
    let wanted = HistoryQuery {
        since,
        ..HistoryQuery::default()
    };
    visitor.fleet().history(wanted).await
}

pub(super) async fn page(scene: Scene<'_>, regions: &mut Regions) -> Content {
    let (now, away_since) = (scene.view.now, scene.visitor.member.device.away_since);
    // To the hour, so that an open page asks the same again, which costs nothing.
    let history = since(scene.visitor, now - now % 3600 - 7 * DAY).await;
    let happenings = &history.happenings;
    let newest = happenings.iter().rev().take(MOST_HAPPENINGS);
    let (recent, earlier): (Vec<_>, Vec<_>) =
        newest.partition(|it| away_since > 0 && it.noticed_at >= away_since);
    let item = |it: &&Happening| {
        Item::new(
            (
                &it.home,
                &it.task,
                &it.kind,
                &it.detail,
                it.ended,
                it.noticed_at,
            ),
            entry(it, now, Naming::EachTask),
        )
    };
    let end = match happenings {
        _ if !history.problem.is_empty() => pieces::problem(&history.problem),
        all if all.is_empty() => pieces::empty(
            "Nothing yet",
            "Nothing is known to have happened in the last week.",
        ),
        all => {
            html! {
                @if all.len() > MOST_HAPPENINGS {
                    p.hint {
                        code { "deck log" }
                        " has the rest."
                    }
                }
            }
        }
    };
    let markup = html! {
        (tabs(scene, Page::History))
        @if away_since > 0 {
            h2 { "While you were away, and since" }
            .timeline { (regions.add("recent", Manner::Steady, recent.iter().map(item))) }
        }
        h2 { "The last week" }
        .timeline { (regions.add("earlier", Manner::Steady, earlier.iter().map(item))) }
        (regions.one("end", Manner::Plain, end))
    };
    Content::new("History", markup)
}

/// It is not live, so that it does not move the list under it.
pub(super) async fn away_banner(scene: Scene<'_>) -> Markup {
    let device = &scene.visitor.member.device;
    if device.away_since == 0 || device.has_read_away {
        return html! {};
    }
    let summary = words::summary(&since(scene.visitor, device.away_since).await.happenings);
    html! {
        @if !summary.is_empty() {
            a.away href="/history" {
                (words::while_away(device.away_since, scene.view.now, &summary))
            }
        }
    }
}

pub(super) async fn note_as_read(visitor: &Visitor) {
    // If this fails, the banner only shows once more.
    let _ = visitor
        .site
        .change_device(&visitor.member.device.id, |it| it.has_read_away = true)
        .await;
}
