//! Sends an action, and prints its receipt.

use crate::{
    exit::{Exit, say, say_json, warn},
    session::Session,
};
use anyhow::{Context, Result};
use fleet_engine::{Error, json, new_order};
use fleet_model::{
    Refusal,
    board::Board,
    receipts::{Order, Receipt, Stage},
    verbs::{About, Action, Fields, Offered, Verb},
    words,
};
use fleet_proto::now;
use serde_json::json;

pub(super) fn build(
    session: &Session,
    verb: Verb,
    about: &About,
    given: &Fields,
) -> Result<Action> {
    // Any other obstacle is met when the order is admitted, and leaves a receipt.
    let offered = session
        .board()
        .check_offered(Offered::Verb(verb), about, now());
    if let Err(refusal @ Refusal::NoAgent(_)) = offered {
        return Err(refusal.into());
    }
    fleet_engine::calendar::build(verb, about, given, &jiff::tz::TimeZone::system(), now())
        .context("nothing was sent")
}

/// `hold` lets it wait for a host that is offline.
pub(super) async fn submit(
    session: &Session,
    home: &str,
    action: Action,
    hold: bool,
) -> Result<Receipt> {
    // A mate may be told, and written to, through its parent.
    let has_parent_reported = |board: &Board| {
        let parent = board
            .home(home)
            .and_then(|home| board.home(&home.state.parent));
        parent.is_none_or(|parent| parent.state.live || parent.is_settled())
    };
    session.until(has_parent_reported).await;
    let order = Order {
        may_wait_for_host: hold,
        ..new_order(home, action)
    };
    session
        .fleet
        .submit(order)
        .await
        .map_err(|error| match error {
            Error::OutcomeUnstored(_) => Exit::Unsure.because(error),
            error => error.into(),
        })
}

/// Submits the action, prints its receipt, and gives the exit code that that earns.
pub(super) async fn send(
    session: &Session,
    about: &About,
    action: Action,
    hold: bool,
    json: bool,
) -> Result<Exit> {
    let receipt = submit(session, &about.home().id, action, hold).await?;
    let exit = match receipt.stage {
        Stage::Refused | Stage::Withdrawn => Exit::Failed,
        Stage::Unknown | Stage::Sending => Exit::Unsure,
        Stage::Waiting(_) | Stage::Recorded | Stage::OwnerNotified => Exit::Done,
    };
    report(&receipt, exit, json)
}

pub(super) fn report(receipt: &Receipt, exit: Exit, json: bool) -> Result<Exit> {
    let (subject, outcome) = (words::subject(receipt), words::outcome(receipt));
    let line = format!("{subject}: {outcome} (receipt {})", receipt.id());
    if json {
        say_json(json!({"receipt": json::receipt(receipt)}))?;
    }
    if exit != Exit::Done {
        warn(line);
    } else if !json {
        say(line)?;
    }
    Ok(exit)
}
