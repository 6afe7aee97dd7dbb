//! What has become of each order.

use super::{
    Content, Scene,
    forms::Form,
    history,
    pieces::{self, Row},
    place::Page,
};
use crate::web::{
    outbox::{Entry, Progress},
    page::{Item, Manner, Regions},
    site::View,
};
use fleet_model::{
    receipts::telling,
    words::{self, Purpose},
};
use fleet_proto::{Receipt, Stage, Told};
use maud::{Markup, html};

const MOST_RECEIPTS: usize = 100;
/// How long the last order stays in sight after it moved on. Bad news stays until it is closed.
const TOAST_SECS: i64 = 12;
const MOST_EARLIER_TOASTS: usize = 2;

pub(super) fn address(id: &str) -> String {
    Page::Receipt.address(&[("id", id)])
}

fn tone(receipt: &Receipt) -> &'static str {
    match (receipt.stage(), receipt.told()) {
        (Stage::Refused | Stage::Unknown, _) | (_, Some(Told::Failed | Told::Unsure)) => "red",
        (Stage::Held | Stage::Sending, _) | (_, Some(Told::Waiting)) => "blue",
        _ => "green",
    }
}

fn find<'a>(view: &'a View, id: &str) -> Option<&'a Receipt> {
    view.board
        .receipts
        .iter()
        .find(|receipt| receipt.id() == id)
}

fn has_gone_wrong(entry: &Entry, view: &View) -> bool {
    matches!(entry.progress, Progress::Failed(_))
        || find(view, &entry.order.id).is_some_and(|it| tone(it) == "red")
}

/// The last order, under the earlier ones that went wrong and have not been given again.
pub(super) fn toasts(entries: &[Entry], view: &View) -> Vec<Item> {
    let Some((last, earlier)) = entries.split_last() else {
        return Vec::new();
    };
    let is_given_again = |place: usize, entry: &Entry| {
        let mut later = entries[place + 1..].iter();
        later.any(|it| it.subject(&view.board) == entry.subject(&view.board))
    };
    let wrong = earlier.iter().enumerate().rev();
    let mut shown: Vec<&Entry> = wrong
        .filter(|(place, entry)| has_gone_wrong(entry, view) && !is_given_again(*place, entry))
        .map(|(_, entry)| entry)
        .take(MOST_EARLIER_TOASTS)
        .collect();
    shown.reverse();
    shown.push(last);
    let item = |entry: &Entry| Some(Item::new(&entry.order.id, toast(entry, view)?));
    shown.into_iter().filter_map(item).collect()
}

pub(super) fn why_unsent(entry: &Entry) -> Option<String> {
    match &entry.progress {
        Progress::Failed(why) => Some(format!(
            "Not sent: {why}. It said: {}",
            entry.action().words()
        )),
        _ => None,
    }
}

/// How an order stands. `None` once that is no longer news.
fn toast(entry: &Entry, view: &View) -> Option<Markup> {
    let (id, receipt) = (&entry.order.id, find(view, &entry.order.id));
    let back = html! {
        a href=(entry.page) { "Edit" }
    };
    let (tone, standing, action) = match (&entry.progress, receipt) {
        (Progress::Waiting, _) => (
            "amber",
            "about to be sent".into(),
            Form::to(format!("/orders/{id}/undo")).button("Undo"),
        ),
        (Progress::Undone, _) => ("grey", "undone, and nothing was sent".into(), back),
        (Progress::Failed(_), _) => ("red", why_unsent(entry)?, back),
        (_, Some(receipt)) => (
            tone(receipt),
            words::outcome(receipt),
            html! {
                a href=(address(id)) { "Receipt" }
            },
        ),
        (Progress::Sending | Progress::Taken, None) => ("blue", "sending".into(), html! {}),
    };
    let moved_at = entry.changed_at.max(receipt.map_or(0, |it| it.updated_at));
    let is_news = entry.is_on_its_way() || tone == "red" || view.now - moved_at < TOAST_SECS;
    let subject = entry.subject(&view.board);
    is_news.then(|| {
        html! {
            div class={ "toast " (tone) } data-toast={ (id) " " (tone) } {
                p {
                    strong { (pieces::sentence_case(&subject)) }
                    " "
                    span { (standing) }
                }
                (action)
                button.close type="button" aria-label="Close" { "×" }
            }
        }
    })
}

pub(super) fn list(scene: Scene, regions: &mut Regions) -> Content {
    let view = scene.view;
    let row = |receipt: &Receipt| {
        Row {
            address: address(receipt.id()),
            tone: tone(receipt),
            badge: words::standing(receipt),
            name: &words::join([&receipt.label, &receipt.who], " · "),
            age: &words::since(receipt.created_at, view.now),
            title: &words::said(receipt),
            detail: &words::outcome(receipt),
        }
        .item()
    };
    let none = html! {
        @if view.board.receipts.is_empty() {
            (pieces::empty("No receipts", "Each answer, reply and message leaves one."))
        }
    };
    let markup = html! {
        (history::tabs(scene, Page::Receipts))
        @let rows = view.board.receipts.iter().take(MOST_RECEIPTS).map(row);
        (regions.add("receipts", Manner::Steady, rows))
        (regions.one("end", Manner::Plain, none))
    };
    Content::new("Receipts", markup)
}

pub(super) fn page(scene: Scene, regions: &mut Regions) -> Content {
    let view = scene.view;
    let Some(receipt) = find(view, &scene.fields.id) else {
        return Content::new(
            "Receipt",
            html! {
                h1 { "No such receipt" }
                p {
                    a href="/receipts" { "See the receipts" }
                }
            },
        );
    };
    let standing = html! {
        p class={ "note " (tone(receipt)) } { (pieces::sentence_case(&words::outcome(receipt))) }
    };
    let form = |verb: &str| {
        Form::order(verb)
            .with("home", receipt.home())
            .with("receipt", receipt.id())
    };
    let title = pieces::sentence_case(&words::subject(receipt));
    let markup = html! {
        article.stack {
            p.top {
                span.name { (receipt.who) " · receipt " (receipt.id()) }
                " "
                span.age { (words::since(receipt.created_at, view.now)) }
            }
            h1 { (title) }
            (pieces::words_of(receipt.action().words()))
            @if receipt.stage() == Stage::Held {
                @let cancel = Form::to(format!("/receipts/{}/cancel", receipt.id()));
                @let label = if receipt.told().is_some() { "Withdraw it" } else { "Cancel the held answer" };
                (cancel.then(&address(receipt.id())).button(label))
            }
            @if let Some(home) = view.board.home(receipt.home()) {
                @let again = telling::again(receipt, &view.board, view.now)
                    .is_ok()
                    .then_some(("tell-again", Purpose::TellAgain(receipt)));
                @let correct = receipt
                    .stage()
                    .is_done()
                    .then_some(("message", Purpose::Correction(receipt)));
                @for (verb, purpose) in again.into_iter().chain(correct) {
                    details {
                        summary { (purpose.title()) }
                        (form(verb).for_purpose(purpose, view, &home.state, ""))
                    }
                }
            }
            (regions.one("standing", Manner::Spoken, standing))
        }
    };
    Content::new(title, markup)
}
