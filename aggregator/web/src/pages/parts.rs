//! The parts of pages that must be fetched from a home.

use super::{
    call, chat, context, pieces,
    place::{Fields, NeedName, with_query},
    review, search, usage,
};
use crate::{guard::Problem, markdown, visitor::Visitor};
use axum::{
    extract::{Path, Query},
    http::StatusCode,
};
use fleet_model::{
    Refusal,
    reads::{FIRST_MATE, Read, ReadError, ReadKind, Target},
    rules,
    verbs::About,
};
use maud::{Markup, html};

/// Stands for a read of any kind that is offered.
pub(super) fn read(kind: ReadKind, about: &About) -> Markup {
    let (name, target): (&str, _) = (kind.into(), about.target());
    let session = match &target {
        Target::Pane { session, .. } => session,
        _ => "",
    };
    let fields = [
        ("home", &*about.home().id),
        ("id", target.id()),
        ("which", session),
    ];
    let address = with_query(&format!("/parts/{name}"), &fields);
    pieces::awaited(&address, &format!("its {name}"), kind.reaches_an_agent())
}

/// Stands for the report of a task that has no card.
pub(super) fn report(home: &str, task: &str) -> Markup {
    let address = with_query("/parts/report", &[("home", home), ("id", task)]);
    pieces::awaited(&address, "its report", false)
}

pub(super) fn decision(name: &NeedName, shown: &str) -> Markup {
    let fields = [&name.fields()[..], &[("shown", shown)]].concat();
    pieces::awaited(
        &with_query("/parts/decision", &fields),
        "its decision card",
        false,
    )
}

pub(crate) async fn part(
    visitor: Visitor,
    Path(part): Path<String>,
    Query(fields): Query<Fields>,
) -> Result<Markup, Problem> {
    match part.as_str() {
        "decision" => decision_form(&visitor, &fields).await,
        "context" => Ok(context::part(&visitor, &fields).await),
        "chat" => chat::part(&visitor, &fields).await,
        "usage" => Ok(usage::part(&visitor).await),
        "hits" => Ok(search::hits(&visitor, &fields).await),
        "diff" => review::listing(&visitor, &fields).await,
        "file" => review::one_file(&visitor, &fields).await,
        "verdict" => Ok(review::verdict(&visitor, &fields).await),
        _ => text(&visitor, &part, &fields).await,
    }
}

/// A brief, a report or a screen.
async fn text(visitor: &Visitor, part: &str, fields: &Fields) -> Result<Markup, Problem> {
    let kind = part
        .parse::<ReadKind>()
        .ok()
        .filter(|it| it.title().is_some());
    let kind = kind.ok_or(Problem(
        StatusCode::NOT_FOUND,
        "there is no such part".into(),
    ))?;
    let target = match (fields.id.as_str(), fields.which.as_str()) {
        (FIRST_MATE, _) => Target::FirstMate,
        (id, session) if !session.is_empty() && !fleet_proto::is_safe_id(id) => Target::Pane {
            session: session.into(),
            id: id.into(),
        },
        (id, _) => Target::Task(id.into()),
    };
    let (fleet, read) = (visitor.fleet(), Read::new(kind, target));
    if kind.reaches_an_agent() {
        let text = fleet.read_all(&fields.home, read).await?.text;
        return Ok(pieces::screen(&text));
    }
    let page = fleet
        .read(
            &fields.home,
            Read {
                after: fields.after.clone(),
                ..read
            },
        )
        .await?;
    if kind == ReadKind::Report {
        fleet.note_report_read(&fields.home, &fields.id).await;
    }
    let next = [
        ("home", &*fields.home),
        ("id", &fields.id),
        ("after", &page.cursor),
    ];
    Ok(html! {
        @if page.is_start && !fields.after.is_empty() {
            p.note { "It has changed, and starts again here." }
        }
        .document { (markdown::render(&page.text)) }
        @if page.has_more {
            button data-more=(with_query(&format!("/parts/{part}"), &next)) { "Read on" }
        }
    })
}

async fn decision_form(visitor: &Visitor, fields: &Fields) -> Result<Markup, Problem> {
    let read = Read::of_task(ReadKind::Question, &fields.id);
    let question = match visitor.fleet().read(&fields.home, read).await {
        Err(denial @ (ReadError::Denied(_) | ReadError::Missing(_))) => return Err(denial.into()),
        question => question,
    };
    let view = visitor.view();
    let need = NeedName::in_address(fields).find(&view);
    let need = need.ok_or(Problem::refused(Refusal::Over))?;
    let call = need
        .card()
        .filter(|_| rules::as_shown(need) == fields.shown);
    let call = call.ok_or(Problem::refused(Refusal::Changed))?;
    Ok(call::answer(
        &need.into(),
        call,
        question,
        &view,
        &visitor.member.device.time_zone(),
    ))
}
