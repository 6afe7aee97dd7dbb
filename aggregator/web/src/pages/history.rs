//! What has happened, and what of that came while this browser was away.

use super::{
    Content, Scene,
    pieces::{self, Tab},
    place::{Fields, Page},
};
use crate::page::{Item, Manner, Regions};
use fleet_model::{
    events::{Class, Happening, HistoryQuery},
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
    let tone = match happening.class() {
        Some(Class::BadNews) => "red",
        Some(Class::Questions) => "amber",
        Some(Class::Finished) => "green",
        Some(Class::Decisions) => "blue",
        None => "grey",
    };
    // An action's title is what was said.
    let said = if happening.who.is_empty() {
        ""
    } else {
        &happening.title
    };
    let address = match happening.task.as_str() {
        fleet_proto::FIRST_MATE => super::chat_address(&happening.home),
        task => Page::Task.address(&[("home", &happening.home), ("id", task)]),
    };
    html! {
        .entry.(tone) {
            span.age { (words::when(happening, now)) }
            " "
            @if naming == Naming::OneTask {
                p {
                    strong { (what) }
                    " "
                    (text::brief(&words::join([said, &happening.detail], " · "), 400))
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
        (
            "show",
            if page == Page::History {
                &fields.show
            } else {
                ""
            },
        ),
        ("after", &older.to_string()),
    ]);
    html! { @if older > 0 { a.more href=(address) { "Older" } } }
}

fn narrowing(scene: Scene) -> Markup {
    html! {
        form.narrowing action="/history" {
            (pieces::home_picker(scene))
            select name="show" aria-label="Kind" {
                option value="" { "Everything" }
                @for class in Class::all() {
                    option value=(class.name()) selected[class.name() == scene.fields.show] {
                        (class.heading())
                    }
                }
            }
            button { "Show" }
        }
    }
}

pub(super) async fn page(scene: Scene<'_>, regions: &mut Regions) -> Content {
    let wanted = HistoryQuery {
        home: scene.fields.home.clone(),
        only: scene.fields.show.clone(),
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
    let (now, fleet) = (scene.view.now, scene.visitor.fleet());
    // It is asked for apart, so that a page of good news cannot push it out.
    let bad_news = match away_since > 0 && wanted.only.is_empty() {
        true => {
            fleet
                .history(HistoryQuery {
                    since: away_since,
                    only: Class::BadNews.name().into(),
                    ..wanted.clone()
                })
                .await
                .happenings
        }
        false => Default::default(),
    };
    let history = fleet.history(wanted).await;
    let happenings = &history.happenings;
    let newest = happenings.iter().rev().filter(|it| !bad_news.contains(it));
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
    let section = |heading: &str, happenings: Vec<&Happening>| {
        let heading = happenings
            .first()
            .map(|_| Item::new(heading, html! { h2 { (heading) } }));
        Vec::from_iter(heading.into_iter().chain(happenings.iter().map(item)))
    };
    let last_heading = if is_newest && away_since == 0 {
        "Latest"
    } else {
        "Earlier"
    };
    let end = match happenings {
        _ if !history.problem.is_empty() => pieces::problem(&history.problem),
        all if all.is_empty() => pieces::empty(
            "Nothing yet",
            "Nothing like that is known to have happened.",
        ),
        _ => older(Page::History, scene.fields, history.older),
    };
    let markup = html! {
        (tabs(scene, Page::History))
        (narrowing(scene))
        (regions.add("bad-news", Manner::Plain, section("Bad news while you were away", bad_news.iter().rev().collect())))
        (regions.add("recent", Manner::Plain, section("While you were away, and since", recent)))
        (regions.add("earlier", Manner::Plain, section(last_heading, earlier)))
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
