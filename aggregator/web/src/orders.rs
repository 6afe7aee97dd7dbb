//! Turns what a page's form says into an order. The verb says what its fields mean.

use crate::{
    guard::Problem,
    pages::{self, NeedName},
    push,
    site::View,
    visitor::Visitor,
};
use axum::{
    Form,
    body::Bytes,
    extract::{Query, rejection::FormRejection},
    http::StatusCode,
};
use fleet_engine::calendar;
use fleet_model::{
    ReceiptId, Refusal,
    board::Board,
    reads::{Read, ReadError, ReadKind, Target},
    receipts::{self, Order, Receipt, Stage},
    rules,
    verbs::{About, Action, Delivery, Fields, Verb},
    words,
};

type Posted = Form<Vec<(String, String)>>;

/// Of two fields with one name, the later that is not empty counts. Options are each kept.
fn fields(Form(mut posted): Posted) -> Fields {
    posted.retain(|(_, it)| !it.is_empty());
    let options = posted
        .extract_if(.., |(name, _)| name == "option")
        .map(|(_, it)| it);
    let options = words::join(options, "\n");
    Fields::from_iter(posted).with("option", options)
}

/// What the form is about, if that is still as the page showed it.
fn about(given: &Fields, view: &View) -> Result<About, Refusal> {
    let [home, id, which, receipt] = ["home", "id", "which", "receipt"].map(|it| given.get(it));
    let state = &view.board.home(home).ok_or(Refusal::NoSuchHome)?.state;
    if !receipt.is_empty() {
        let found = view
            .board
            .receipt(receipt)
            .ok_or(Refusal::NoReceipt(receipt.into()))?;
        return Ok(About::Receipt(state.clone(), found.clone()));
    }
    if which.is_empty() {
        let card = view.board.find(home, &Target::Task(id.into()), view.now);
        let is_of_no_task = ["", fleet_proto::FIRST_MATE].contains(&id);
        return card
            .or(is_of_no_task.then(|| About::FirstMate(state.clone())))
            .ok_or(Refusal::Over);
    }
    let why_over = view
        .board
        .answered_first(home, id)
        .filter(|_| which == "call");
    let [home, id, which] = [home, id, which].map(String::from);
    let need = NeedName { home, id, which }
        .find(view)
        .ok_or(why_over.unwrap_or(Refusal::Over))?;
    match rules::as_shown(need) == given.get("shown") {
        true => Ok(need.into()),
        false => Err(Refusal::Changed),
    }
}

/// Gives what to say of it, unless the toast of its receipt will.
pub(crate) async fn give(
    visitor: Visitor,
    posted: Result<Posted, FormRejection>,
) -> Result<(StatusCode, String), Problem> {
    let posted = posted.map_err(|rejection| match rejection.status() {
        status @ StatusCode::PAYLOAD_TOO_LARGE => Problem(
            status,
            format!(
                "it is far over {} bytes; attach it as a file",
                rules::ANSWER_BYTES
            ),
        ),
        status => Problem(status, rejection.body_text()),
    })?;
    let (mut given, view, fleet) = (fields(posted), visitor.view(), visitor.fleet());
    let bad = |why: &str| Problem(StatusCode::BAD_REQUEST, why.into());
    // The page chooses it, so that sending the form twice acts once.
    let id = ReceiptId::parse(given.get("order")).ok_or(bad("an order's id is 16 hex digits"))?;
    let verb: Verb = given
        .get("verb")
        .parse()
        .map_err(|_| bad("there is no such verb"))?;
    if verb == Verb::Revise {
        let review = fleet.review(given.get("home"), given.get("id")).await;
        given = given.with("comments", review.quoted());
    }
    let action = about(&given, &view).and_then(|about| {
        let zone = visitor.member.device.time_zone();
        calendar::build(verb, &about, &given, &zone, view.now)
    });
    let as_named = || Action::new(verb, given.get("id")).with("receipt", given.get("receipt"));
    let order = Order {
        id,
        home: given.get("home").into(),
        action: action.clone().unwrap_or_else(|_| as_named()),
        may_wait_for_host: !given.get("hold").is_empty(),
        undo_secs: Some(visitor.site.settings.undo_secs),
    };
    let earlier = view.board.receipt(&order.id);
    if let Some(earlier) = earlier.filter(|it| fleet.grant().gave(it)) {
        return check_is_retry(earlier, action.ok(), &given)
            .map(|()| (StatusCode::ACCEPTED, String::new()));
    }
    fleet.check(&order).await?;
    action.map_err(Problem::refused)?;
    let makes_a_receipt = !matches!(verb.spec().delivery, Delivery::ReceiptStep(_));
    if makes_a_receipt {
        // What can be known to fail is refused while the form is still on screen.
        let checked = receipts::check_order(&order, view.board.situation(view.now));
        checked.map_err(|refusal| Problem::refused(words::on_a_form(&refusal)))?;
    }
    let receipt = fleet.hand_in(order).await?;
    if receipt.stage == Stage::Refused && makes_a_receipt {
        return Err(Problem::refused(receipt.text));
    }
    if verb == Verb::TellAgain {
        return Ok((
            StatusCode::ACCEPTED,
            "it is told once more; its receipt says how that goes".into(),
        ));
    }
    if makes_a_receipt {
        visitor.site.orders.spawn(follow(visitor.clone(), receipt));
    }
    Ok((StatusCode::ACCEPTED, String::new()))
}

/// A page that got no response uses the same id again, even if its text has been edited since.
fn check_is_retry(earlier: &Receipt, again: Option<Action>, given: &Fields) -> Result<(), Problem> {
    let is_same = match again {
        Some(action) => action == *earlier.action(),
        None => earlier.action().words().ends_with(given.get("text").trim()),
    };
    match earlier.stage {
        stage if stage.is_void() => Err(Problem::refused(
            "the first try arrived, and was undone or failed; press again to send it anew",
        )),
        _ if is_same => Ok(()),
        _ => Err(Problem::refused(format!(
            "the first try arrived, as “{}”; press again to send this as well",
            fleet_proto::text::brief(&words::given(earlier), 120)
        ))),
    }
}

fn has_come_to_rest(board: &Board, id: &str) -> bool {
    let receipt = board.receipt(id);
    receipt.is_none_or(|it| !it.is_about_to_end() && !it.awaits_undo())
}

/// Tells the device that gave an order if it goes wrong, since its page may be closed by then.
async fn follow(visitor: Visitor, receipt: Receipt) {
    let (fleet, id) = (visitor.fleet(), receipt.id());
    let mut boards = fleet.boards();
    let at_rest = boards.until(|board| has_come_to_rest(board, id));
    let Some(board) = visitor.site.stopping.run_until_cancelled(at_rest).await else {
        let send_now = Action::on_receipt(Verb::SendNow, id);
        let _ = fleet
            .submit(fleet_engine::new_order(receipt.home(), send_now))
            .await;
        boards.until(|board| has_come_to_rest(board, id)).await;
        return;
    };
    let ended = board
        .receipt(id)
        .filter(|it| matches!(it.stage, Stage::Refused | Stage::Unknown));
    if let Some(ended) = ended {
        let page = pages::address_to_try_again(ended, &visitor.view());
        let (subject, why) = (words::subject(ended), words::outcome(ended));
        tokio::spawn(push::report_failure(visitor, subject, why, page));
    }
}

/// Tries at once the hosts that are waiting to be tried again.
pub(crate) async fn reconnect(visitor: Visitor, posted: Posted) -> Result<&'static str, Problem> {
    let refresh = Read::of_home(ReadKind::Refresh);
    match visitor
        .fleet()
        .read(fields(posted).get("home"), refresh)
        .await
    {
        // The home itself cannot answer until it is back.
        Ok(_) | Err(ReadError::Unreachable(_)) => Ok("its host is being tried now"),
        Err(error) => Err(error.into()),
    }
}

pub(crate) async fn dismiss(visitor: Visitor, posted: Posted) -> Result<String, Problem> {
    let about = about(&fields(posted), &visitor.view()).map_err(Problem::refused)?;
    let need = about
        .need()
        .ok_or(Problem::refused(Refusal::NotDismissible))?;
    visitor.fleet().dismiss(&need.full_key()).await?;
    Ok(format!("dismissed {}", need.name()))
}

#[derive(serde::Deserialize)]
pub(crate) struct Attachment {
    home: String,
    name: String,
}

/// Gives the line by which a text names the file.
pub(crate) async fn attach(
    visitor: Visitor,
    Query(file): Query<Attachment>,
    content: Bytes,
) -> Result<String, Problem> {
    Ok(visitor
        .fleet()
        .attach(&file.home, &file.name, &content)
        .await?)
}
