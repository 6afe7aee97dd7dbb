//! Each home's health, now and over the last day.

use super::{Content, Scene, forms::Form, pieces, place::Page};
use crate::{
    page::{Item, Manner, Regions},
    uptime::Health,
};
use fleet_model::{board::HomeView, words};
use maud::{Markup, html};

const LEGEND: [(Option<Health>, &str, &str); 4] = [
    (Some(Health::Well), "green", "well"),
    (Some(Health::Troubled), "amber", "troubled"),
    (Some(Health::Down), "red", "down"),
    (None, "grey", "not watched"),
];

pub(super) fn tone(home: &HomeView) -> &'static str {
    match words::trouble(home) {
        _ if !home.is_settled() => "blue",
        Some(_) => "red",
        None if home.problems().is_empty() => "green",
        None => "amber",
    }
}

pub(super) fn page(scene: Scene, regions: &mut Regions) -> Content {
    let board = &scene.view.board;
    let notices = html! {
        @for notice in &board.notices {
            p.problem { (notice) }
        }
        @if board.homes.is_empty() {
            (pieces::empty("No homes", "`deck doctor` says where homes are looked for."))
        }
    };
    let markup = html! {
        h1 { "Hosts" }
        p.legend {
            "The last 24 hours: "
            @for (_, tone, word) in LEGEND {
                span class=(tone) { (word) }
                " "
            }
        }
        (regions.add("hosts", Manner::Steady, board.homes.iter().map(|home| host(scene, home))))
        (regions.one("notices", Manner::Plain, notices))
    };
    Content::new("Hosts", markup)
}

fn host(scene: Scene, home: &HomeView) -> Item {
    let (view, state) = (scene.view, &home.state);
    let version = |name: &str, version: &str| {
        if version.is_empty() {
            String::new()
        } else {
            format!("{name} {version}")
        }
    };
    let facts = [
        state.route.as_str(),
        &version("agent", &state.agent_version),
        &version("Firstmate", &home.report().revision),
    ];
    let markup = html! {
        section class={ "host stack " (tone(home)) } {
            .top {
                h2 {
                    a href=(Page::Board.address(&[("home", &state.id)])) { (state.label) }
                }
                " "
                span.name { (view.board.host_of(state)) }
            }
            p {
                span.badge { (words::health(home, view.now)) }
            }
            (strip(&scene.visitor.site.uptime.day(&state.id, view.now)))
            p.hint { (words::join(facts, " · ")) }
            p.hint { (words::sentence_case(&words::vitals(home))) }
            @for problem in home.problems() {
                p.problem { (problem) }
            }
            @if home.is_settled() && !state.live && scene.visitor.is_captain() {
                (Form::to("/reconnect").with("home", &state.id).button("Try again"))
            }
        }
    };
    Item::new(&state.id, markup)
}

/// Trouble is told by height as well as by colour.
fn strip(day: &[Option<Health>]) -> Markup {
    let share = |(health, _, word): (Option<Health>, &str, &str)| match day
        .iter()
        .filter(|it| **it == health)
        .count()
    {
        0 => String::new(),
        slots => format!("{word} {}%", slots * 100 / day.len()),
    };
    let runs = day.chunk_by(|one, next| one == next).scan(0, |start, run| {
        *start += run.len();
        Some((*start - run.len(), run))
    });
    html! {
        svg .strip
            viewBox={ "0 0 " (day.len()) " 6" }
            preserveAspectRatio="none"
            role="img"
            aria-label=(words::join(LEGEND.map(share), ", "))
        {
            @for (start, run) in runs {
                @let tone = LEGEND
                    .iter()
                    .find(|(health, ..)| *health == run[0])
                    .map_or("", |(_, tone, _)| tone);
                @let height = match run[0] {
                    None => 1,
                    Some(Health::Well) => 3,
                    Some(_) => 6,
                };
                rect class=(tone) x=(start) y=(6 - height) width=(run.len()) height=(height) {}
            }
        }
    }
}
