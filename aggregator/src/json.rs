//! The JSON that scripts read. Fields are only ever added.

use crate::{Card, HomeView, OtherAgent};
use fleet_model::{needs::Need, words};
use fleet_proto::{Happening, Receipt, Recheck, now};
use serde_json::{Value, json};

pub const SCHEMA: &str = "fleet-deck.v1";

/// RFC 3339, or null for 0.
pub fn time(seconds: i64) -> Value {
    match jiff::Timestamp::from_second(seconds) {
        Ok(time) if seconds > 0 => time.to_string().into(),
        _ => Value::Null,
    }
}

fn text(text: &str) -> Value {
    json!(Some(text).filter(|text| !text.is_empty()))
}

pub fn home(home: &HomeView) -> Value {
    let (state, problems) = (&home.state, home.problems());
    json!({
        "id": state.id,
        "label": state.label,
        "host": text(&state.host),
        "path": state.path,
        "via": state.via().word(),
        "link": state.link().word(),
        "data": home.data().word(),
        "current": home.is_current(),
        "last_seen": time(home.last_seen_by(now()).unwrap_or(0)),
        "problem": text(&problems.join("; ")),
        "supervisor_lapsed": home.report().lapsed,
        "route": text(&state.route),
        "agent_version": text(&state.agent_version),
        "firstmate_revision": text(&home.report().revision),
        "read_only": !state.read_only.is_empty(),
        "cards": home.cards.iter().map(|it| card(it)).collect::<Vec<_>>(),
    })
}

pub fn card(card: &Card) -> Value {
    let task = card.task().cloned().unwrap_or_default();
    json!({
        "home": card.home,
        "id": card.id(),
        "column": card.column.word(),
        "badge": card.badge.word(),
        "title": card.title(),
        "detail": card.detail,
        "state": text(&card.row().state),
        "repo": text(&card.row().repo),
        "blocked_by": text(&card.row().blocked_by),
        "harness": text(&task.harness),
        "model": text(&task.model),
        "effort": text(&task.effort),
        "worktree": text(card.worktree()),
        "link": card.link(),
        "pane": card.pane().map(|pane| &pane.id),
        "opened_at": time(if card.is_call() { card.row().opened_at } else { 0 }),
        "hold": hold(card),
        "answered": card.answered,
        "mirror": card.is_mirror(),
        "silent_since": time(card.silence(now()).map_or(0, |quiet| now() - quiet)),
    })
}

/// Null for a card that is no call.
fn hold(card: &Card) -> Value {
    if !card.is_call() {
        return Value::Null;
    }
    let hold = card.hold().cloned().unwrap_or_default();
    json!({
        "standing": hold.standing().word(),
        "why": text(&hold.why),
        "reason": card.reason(),
        "body": text(&hold.body),
        "since_exact": hold.since_exact,
        "digest": text(&fleet_model::rules::call_digest(card)),
        "fault": text(&hold.fault),
        "reconcile_pending": hold.recheck() == Recheck::Pending,
    })
}

pub fn need(need: &Need) -> Value {
    let (card, handled_by) = (need.card(), need.handled_by.as_deref());
    let pull = card.and_then(|card| card.task()?.pull.as_deref());
    json!({
        "home": need.label(),
        "id": need.id(),
        "kind": need.kind.word(),
        "turn": need.turn.word(),
        "title": need.title(),
        "detail": need.detail(),
        "body": need.body(),
        "since": time(need.since.unwrap_or(0)),
        "since_exact": need.since_exact,
        "digest": need.digest(),
        "key": text(need.status_key()),
        "why": card.and_then(|card| card.hold()).map(|hold| text(&hold.why)),
        "link": card.and_then(|card| card.link()),
        "checks": pull.map(words::checks),
        "receipt": need.receipt().or(handled_by).or(need.refused.as_deref()).map(receipt),
    })
}

pub fn happening(happening: &Happening) -> Value {
    json!({
        "home": happening.label,
        "id": text(&happening.task),
        "kind": happening.kind,
        "ended": happening.ended,
        "title": text(&happening.title),
        "detail": text(&happening.detail),
        "who": text(&happening.who),
        "at": time(happening.at),
        "noticed_at": time(happening.noticed_at),
    })
}

pub fn other_agent(other: &OtherAgent) -> Value {
    let pane = &other.pane;
    json!({
        "host": text(&other.seen_from.host),
        "session": pane.session,
        "pane": pane.id,
        "agent": pane.agent,
        "status": pane.status,
        "workspace": pane.workspace,
        "title": pane.title,
    })
}

pub fn receipt(receipt: &Receipt) -> Value {
    json!({
        "id": receipt.id(),
        "home": receipt.label,
        "task": text(&receipt.action().task),
        "action": receipt.action().verb(),
        "text": receipt.action().words(),
        "state": receipt.stage().word(),
        "verdict": text(&receipt.text),
        "wake_problem": text(&receipt.wake_problem),
        "first_mate": receipt.told().map(|told| told.word()),
        "reply": text(words::reply(receipt)),
        "who": receipt.who,
        "created_at": time(receipt.created_at),
        "updated_at": time(receipt.updated_at),
    })
}
