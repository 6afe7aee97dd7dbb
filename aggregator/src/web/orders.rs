//! Turns what a page's form says into an order, by the model's rules.

use super::{
    guard::Problem,
    outbox::Progress,
    pages::{NeedName, Place},
    site::View,
    visitor::Visitor,
};
use crate::access;
use axum::{Form, extract::Path, http::StatusCode};
use fleet_model::{
    ReceiptId,
    access::Denial,
    needs::Need,
    receipts::telling,
    rules::{self, Refusal},
    words,
};
use fleet_proto::{
    Action, DecisionCard, Look, Order, Reconcile, Relaunch, action::What, look, text,
};
use serde::Deserialize;

#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
enum Verb {
    Answer,
    Reconcile,
    Defer,
    Reply,
    Approve,
    TellAgain,
    #[default]
    Message,
    Steer,
    Interrupt,
    Relaunch,
    End,
}

/// Every field that any form has.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Given {
    /// Chosen by the page, so that sending the form twice acts once.
    order: String,
    verb: Verb,
    page: String,
    home: String,
    id: String,
    which: String,
    /// What the page showed, as [`rules::as_shown`] has it.
    shown: String,
    card: String,
    option: String,
    text: String,
    /// `done` or `release`.
    close: String,
    until: String,
    /// The receipt that a message corrects, or that is told again.
    receipt: String,
    hold: Option<String>,
    direct: Option<String>,
}

impl Given {
    /// The need, if it is still what the page showed.
    fn need<'a>(&self, view: &'a View) -> Result<&'a Need, Refusal> {
        let name = NeedName {
            home: self.home.clone(),
            id: self.id.clone(),
            which: self.which.clone(),
        };
        let need = name.find(view).ok_or(Refusal::Over)?;
        if rules::as_shown(need) != self.shown {
            return Err(Refusal::Changed);
        }
        Ok(need)
    }

    fn answer(&self, need: &Need, text: &str) -> Result<Action, Refusal> {
        let call = need.card().ok_or(Refusal::Closed)?;
        // Whoever delivers the answer checks it against the card that has this digest.
        let card = DecisionCard {
            digest: self.card.clone(),
            ..DecisionCard::default()
        };
        let releases = match self.close.as_str() {
            "release" => true,
            "done" => false,
            _ => return Err(Refusal::NoClose),
        };
        let answer = rules::answer_to(
            call,
            &card,
            &rules::answer_text(&self.option, text),
            releases,
        );
        Ok(Action::new(call.id(), What::Answer(answer)))
    }

    fn message(&self, view: &View, line: &str) -> Action {
        let corrected = view
            .board
            .receipts
            .iter()
            .find(|it| it.id() == self.receipt);
        let words = match corrected {
            _ if line.is_empty() => String::new(),
            Some(receipt) => words::correction(receipt, line),
            None => words::about_task(&self.id, line),
        };
        Action::new("", What::Message(words))
    }

    fn action(&self, view: &View) -> Result<Action, Refusal> {
        let (lines, line) = (text::lines(self.text.trim()), text::line(self.text.trim()));
        let of_task = |what| Action::new(&self.id, what);
        let call = || {
            self.need(view)?
                .card()
                .filter(|card| card.is_call())
                .ok_or(Refusal::Closed)
        };
        Ok(match self.verb {
            Verb::Answer => self.answer(self.need(view)?, &lines)?,
            Verb::Reconcile => of_task(What::Reconcile(Reconcile {
                note: line,
                digest: call()?.row().digest.clone(),
            })),
            Verb::Defer => rules::deferral(call()?, rules::day_to_return(&self.until, view.now)?)?,
            Verb::Reply => self.need(view)?.reply(&lines, self.direct.is_some()),
            Verb::Approve => self.need(view)?.approval(),
            Verb::TellAgain => Action::new("", What::TellAgain(self.receipt.clone())),
            Verb::Message => self.message(view, &lines),
            Verb::Steer => of_task(What::Steer(lines)),
            Verb::Interrupt => of_task(What::Interrupt(true)),
            Verb::End => of_task(What::End(true)),
            Verb::Relaunch => of_task(What::Relaunch(Relaunch {
                note: line,
                ..Relaunch::default()
            })),
        })
    }
}

/// What can be known to fail is refused now, while the form is still on screen.
fn check_ahead(order: &Order, action: &Action, view: &View) -> Result<(), Problem> {
    let home = view.board.home(&order.home).ok_or(Denial::NotFound)?;
    rules::check_action(action).map_err(Problem::refused)?;
    rules::check_home(action, &home.state).map_err(Problem::refused)?;
    let call = action.call_digest().and_then(|_| home.call(&action.task));
    if let Some(why) = call.and_then(|call| words::obstacle(call, &view.board, view.now)) {
        return Err(Problem::refused(why));
    }
    if telling::is_decision(action) && !order.hold && !view.board.reaches(&order.home) {
        return Err(Problem::refused(words::out_of_reach(&home.state.label)));
    }
    Ok(())
}

pub(super) async fn give(
    visitor: Visitor,
    Form(given): Form<Given>,
) -> Result<StatusCode, Problem> {
    let (site, view, who) = (&visitor.site, visitor.view(), &visitor.member.grant.name);
    let bad_id = || {
        Problem(
            StatusCode::BAD_REQUEST,
            "an order's id is 16 hex digits".into(),
        )
    };
    let id = ReceiptId::parse(&given.order).ok_or_else(bad_id)?;
    let has_receipt = view
        .board
        .receipts
        .iter()
        .any(|it| it.id() == &*id && it.who == *who);
    match site.outbox.progress(&id, who) {
        Some(Progress::Undone | Progress::Failed(_)) => {
            return Err(Problem::refused(
                "the first try arrived, and was undone or failed; press again to send it anew",
            ));
        }
        Some(_) => return Ok(StatusCode::ACCEPTED),
        None if has_receipt => return Ok(StatusCode::ACCEPTED),
        None => {}
    }
    let action = given.action(&view);
    let order = Order {
        id: id.to_string(),
        home: given.home.clone(),
        action: action.clone().ok(),
        hold: given.hold.is_some() && given.verb == Verb::Answer,
    };
    visitor.access().check(&order).await?;
    let action = action.map_err(Problem::refused)?;
    check_ahead(&order, &action, &view)?;
    if site
        .outbox
        .entries_of(who)
        .iter()
        .any(|entry| entry.rivals(&order))
    {
        return Err(Problem::refused(
            "a decision of this is on its way; undo that first",
        ));
    }
    let wait_secs = if telling::is_decision(&action) {
        site.settings.undo_secs
    } else {
        0
    };
    // It is followed as a link, so it must be one of ours.
    let is_own_page = given.page.starts_with('/')
        && !given.page.starts_with("//")
        && Place::parse(&given.page).is_ok();
    let page = if is_own_page { given.page } else { "/".into() };
    site.outbox.add(&visitor, order, page, wait_secs);
    Ok(StatusCode::ACCEPTED)
}

pub(super) async fn undo(visitor: Visitor, Path(id): Path<String>) -> Result<(), Problem> {
    if !visitor.site.outbox.undo(&id, &visitor.member.grant.name) {
        return Err(Problem::refused(
            "it has gone already; its receipt takes a correction",
        ));
    }
    Ok(())
}

pub(super) async fn cancel(visitor: Visitor, Path(id): Path<String>) -> Result<(), Problem> {
    Ok(visitor.access().cancel(&id).await.map(drop)?)
}

/// Tries at once the hosts that are waiting to be tried again.
pub(super) async fn reconnect(visitor: Visitor, Form(given): Form<Given>) -> Result<(), Problem> {
    let refresh = Look::at(look::What::Refresh(true));
    match visitor.access().look(&given.home, refresh).await {
        Err(access::Error::Denied(denial)) => Err(denial.into()),
        // The home itself cannot answer until it is back.
        _ => Ok(()),
    }
}

pub(super) async fn dismiss(visitor: Visitor, Form(given): Form<Given>) -> Result<(), Problem> {
    let (view, prefix) = (
        visitor.view(),
        visitor.site.dismissal_prefix(&visitor.member.grant),
    );
    let need = given.need(&view).map_err(Problem::refused)?;
    if !need.can_be_dismissed() {
        return Err(Problem::refused(Refusal::NotDismissible));
    }
    visitor.access().dismiss(need, &prefix).await?;
    // The page that comes next must not list it.
    visitor.site.fleet.dispatcher.hub.ledger.current();
    Ok(())
}
