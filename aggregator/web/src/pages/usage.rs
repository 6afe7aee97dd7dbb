//! What the agents have used: a chart by day, each task's total, and each allowance.

use super::{
    Content, Scene, history, pieces,
    place::{Page, chat_address},
};
use crate::visitor::Visitor;
use fleet_engine::calendar;
use fleet_model::{reads::FIRST_MATE, usage::Usage, words};
use fleet_proto::{Spending, dates};
use maud::{Markup, html};

const DAYS: i64 = 14;
const MOST_TASKS: usize = 100;
const TONES: [&str; 5] = ["blue", "green", "amber", "violet", "red"];

pub(super) fn page(scene: Scene) -> Content {
    Content::new(
        "Usage",
        html! {
            (history::tabs(scene, Page::Usage))
            (pieces::awaited("/parts/usage", "what the agents have used", false))
        },
    )
}

pub(super) async fn part(visitor: &Visitor) -> Markup {
    let (view, zone) = (visitor.view(), visitor.member.device.time_zone());
    let offset = calendar::utc_offset(&zone, view.now);
    let first_day = ((view.now + offset) / dates::DAY + 1 - DAYS) * dates::DAY;
    let mut usage = visitor
        .fleet()
        .usage(&view.board.homes, first_day - offset, &zone)
        .await;
    usage
        .tasks
        .sort_by_key(|task| std::cmp::Reverse(task.spent.tokens()));
    html! {
        h2 { "Tokens on each of the last " (DAYS) " days" }
        (chart(&usage, first_day))
        @for (host, quota) in &usage.limits {
            label {
                (words::join([&quota.harness, host], " on ")) ": " (words::quota(quota, view.now))
                meter max="100" high="80" optimum="0" value=(quota.used_percent) {}
            }
        }
        @for problem in &usage.problems { p.note { (problem) } }
        table.usage {
            thead { tr { th { "Task" } th { "In" } th { "Cached" } th { "Out" } } }
            @for task in usage.tasks.iter().take(MOST_TASKS) {
                @let address = match task.id.as_str() {
                    FIRST_MATE => chat_address(&task.home_id),
                    id => Page::Task.address(&[("home", &task.home_id), ("id", id)]),
                };
                @let cost = task.is_costed.then(|| words::dollars(task.spent.cost));
                tr {
                    td {
                        a href=(address) { (task.home) "/" (task.id) } " "
                        small { (words::join([cost.unwrap_or_default(), words::context(task.context_tokens, task.context_window)], " · ")) }
                    }
                    @for count in [task.spent.input, task.spent.cached, task.spent.output] { td { (words::amount(count)) } }
                }
            }
        }
        @if usage.tasks.len() > MOST_TASKS { p.hint { "`deck usage` has the smaller ones." } }
    }
}

/// A bar for each day, with a part for each home.
fn chart(usage: &Usage, first_day: i64) -> Markup {
    let by_day = usage.by_day();
    let homes: std::collections::BTreeSet<&str> = usage.tasks.iter().map(|it| &*it.home).collect();
    let tone =
        |home: &str| TONES[homes.iter().position(|it| *it == home).unwrap_or(0) % TONES.len()];
    let highest = by_day
        .values()
        .map(|it| Spending::total(it.values()).tokens())
        .max()
        .unwrap_or(0);
    let day = |index: i64| dates::day(first_day + index * dates::DAY);
    html! {
        p.hint { "The highest is " (words::amount(highest)) "." }
        svg.chart viewBox={ "0 0 " (DAYS * 10) " 100" } preserveAspectRatio="none" role="img" aria-label="Tokens by day and home" {
            @for index in 0..DAYS {
                @let parts = by_day.get(&*day(index)).into_iter().flatten().scan(100.0, |top, (home, spent)| {
                    let height = 100.0 * spent.tokens() as f64 / highest.max(1) as f64;
                    *top -= height;
                    Some((home, spent.tokens(), *top, height))
                });
                @for (home, tokens, top, height) in parts {
                    rect class=(tone(home)) x=(index * 10 + 1) width="8" y=(format!("{top:.1}")) height=(format!("{height:.1}")) {
                        title { (day(index)) " " (home) ": " (words::amount(tokens)) }
                    }
                }
            }
        }
        p.top { span.name { (day(0)) } span.age { "today" } }
        p.legend { @for home in &homes { span class=(tone(home)) { (home) } " " } }
    }
}
