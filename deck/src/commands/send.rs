//! Sends an action, and prints its receipt.

use crate::{
    courier,
    exit::{Exit, say, say_json, warn},
    session::Session,
};
use aggregator::{Board, json};
use anyhow::{Error, Result};
use fleet_model::words;
use fleet_proto::{Action, Receipt, Stage};
use serde_json::json;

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
    let receipt = session.fleet.submit(home, action, hold).await;
    courier::leave_behind(&session.board());
    receipt.map_err(Error::msg)
}

/// Prints the receipt, and gives the exit code that it earns.
pub(super) fn report(receipt: &Receipt, json: bool) -> Result<Exit> {
    let exit = match receipt.stage() {
        Stage::Refused => Exit::Failed,
        Stage::Unknown | Stage::Sending => Exit::Unsure,
        Stage::Held | Stage::Recorded | Stage::OwnerNotified => Exit::Done,
    };
    report_as(receipt, exit, json)
}

pub(super) fn report_as(receipt: &Receipt, exit: Exit, json: bool) -> Result<Exit> {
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
