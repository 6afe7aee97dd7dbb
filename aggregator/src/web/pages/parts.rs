//! The parts of pages that must be fetched from a home.

use super::{
    call, pieces,
    place::{Fields, NeedName, with_query},
};
use crate::web::{guard::Problem, markdown, visitor::Visitor};
use axum::extract::{Path, Query};
use fleet_model::{
    board::Card,
    rules::{self, Refusal},
};
use fleet_proto::{Look, look::What};
use maud::{Markup, html};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(in crate::web) enum Part {
    Decision,
    Brief,
    Report,
    Screen,
}

fn of_card(part: &str, card: &Card) -> String {
    with_query(
        &format!("/parts/{part}"),
        &[("home", &card.home_id), ("id", card.id())],
    )
}

pub(super) fn brief(card: &Card) -> Markup {
    pieces::awaited(&of_card("brief", card), "its brief", false)
}

pub(super) fn report(card: &Card) -> Markup {
    pieces::awaited(&of_card("report", card), "its report", false)
}

pub(super) fn screen(card: &Card) -> Markup {
    pieces::awaited(&of_card("screen", card), "its agent's screen", true)
}

pub(super) fn decision(name: &NeedName, shown: &str) -> Markup {
    let fields = [&name.fields()[..], &[("shown", shown)]].concat();
    pieces::awaited(
        &with_query("/parts/decision", &fields),
        "its decision card",
        false,
    )
}

pub(in crate::web) async fn part(
    visitor: Visitor,
    Path(part): Path<Part>,
    Query(fields): Query<Fields>,
) -> Result<Markup, Problem> {
    let (access, task) = (visitor.access(), fields.id.clone());
    let look = async |what| access.look(&fields.home, Look::at(what)).await;
    let document = |text: &str| {
        html! {
            .document { (markdown::render(text)) }
        }
    };
    Ok(match part {
        Part::Brief => document(&look(What::Brief(task)).await?.text),
        Part::Report => document(&look(What::Report(task)).await?.text),
        Part::Screen => {
            let screen = look(What::Peek(task)).await?.text;
            html! {
                pre.screen tabindex="0" role="group" aria-label="The agent's screen" {
                    (screen.trim_end())
                }
            }
        }
        Part::Decision => {
            let sight = match look(What::Question(task)).await {
                Err(crate::access::Error::Denied(denial)) => return Err(denial.into()),
                sight => sight.map_err(|why| why.to_string()),
            };
            let view = visitor.view();
            let need = NeedName::in_address(&fields).find(&view);
            let need = need.ok_or(Refusal::Over).map_err(Problem::refused)?;
            let call = need
                .card()
                .filter(|_| rules::as_shown(need) == fields.shown);
            call::answer(
                need,
                call.ok_or(Refusal::Changed).map_err(Problem::refused)?,
                sight,
                &view,
            )
        }
    })
}
