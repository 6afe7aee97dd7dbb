//! What has happened, and what of that came while this browser was away.

use super::{
    Content, Scene,
    pieces::{self, Tab},
    place::{Fields, Page},
};
use crate::{
    page::{Item, Manner, Regions},
    visitor::Visitor,
};
use fleet_model::{
    events::{Happening, HistoryQuery},
    words,
};
use fleet_proto::text;
use maud::{Markup, html};

pub(super) const PAGE_SIZE: u32 = 200;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Naming {
    EachTask,
    OneTask,
}

pub(super) fn tabs(scene: Scene, current: Page) -> Markup {
    let pages = [
        (Page::History, "Events"),
        (Page::Receipts, "Receipts"),
        (Page::Usage, "Usage"),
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
    let address = match happening.task.as_str() {
        fleet_proto::FIRST_MATE => super::chat_address(&happening.home),
        task => Page::Task.address(&[("home", &happening.home), ("id", task)]),
    };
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
            @for happening in happenings { (entry(happening, now, naming)) }
        }
    }
}

/// The way to the page before this one. Nothing if there is none.
pub(super) fn older(page: Page, fields: &Fields, older: i64) -> Markup {
    let address = page.address(&[
        ("home", &fields.home),
        ("id", &fields.id),
        ("after", &older.to_string()),
    ]);
    html! { @if older > 0 { a.more href=(address) { "Older" } } }
}

pub(super) async fn page(scene: Scene<'_>, regions: &mut Regions) -> Content {
    let wanted = HistoryQuery {
        before: scene.fields.after.parse().unwrap_or(0),
        most: PAGE_SIZE,
        ..HistoryQuery::default()
    };
    let is_newest = wanted.before == 0;
    let away_since = if is_newest {
        scene.visitor.member.device.away_since
    } else {
        0
    };
    let (now, history) = (scene.view.now, scene.visitor.fleet().history(wanted).await);
    let happenings = &history.happenings;
    let newest = happenings.iter().rev();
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
        all if all.is_empty() => pieces::empty("Nothing yet", "Nothing is known to have happened."),
        _ => older(Page::History, scene.fields, history.older),
    };
    let markup = html! {
        (tabs(scene, Page::History))
        @if away_since > 0 {
            h2 { "While you were away, and since" }
            .timeline { (regions.add("recent", Manner::Steady, recent.iter().map(item))) }
        }
        h2 { @if is_newest && away_since == 0 { "Latest" } @else { "Earlier" } }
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
    let wanted = HistoryQuery {
        since: device.away_since,
        ..HistoryQuery::default()
    };
    let summary = words::summary(&scene.visitor.fleet().whole_history(wanted).await.happenings);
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
