//! What has become of each order.

use super::{
    Content, Scene, forms, history,
    pieces::{self, Row},
    place::Page,
};
use crate::page::{Manner, Regions};
use fleet_model::{
    receipts::{Receipt, Stage, Told},
    verbs::{About, Verb},
    words,
};
use maud::html;
use std::sync::Arc;

const PAGE_SIZE: usize = 100;

pub(super) fn address(id: &str) -> String {
    Page::Receipt.address(&[("id", id)])
}

pub(super) fn tone(receipt: &Receipt) -> &'static str {
    match (receipt.stage, receipt.told()) {
        _ if receipt.has_gone_wrong() => "red",
        _ if receipt.awaits_undo() => "amber",
        (Stage::Withdrawn, _) => "grey",
        (Stage::Waiting(_) | Stage::Sending, _) | (_, Some(Told::Waiting)) => "blue",
        _ => "green",
    }
}

pub(super) async fn list(scene: Scene<'_>, regions: &mut Regions) -> Content {
    let (view, after) = (scene.view, &scene.fields.after);
    // An open page is made every second, and the newest are on the board already.
    let (receipts, problem): (Vec<Arc<Receipt>>, _) = match after.as_str() {
        "" => (
            view.board
                .receipts
                .iter()
                .take(PAGE_SIZE)
                .cloned()
                .collect(),
            String::new(),
        ),
        _ => match scene
            .visitor
            .fleet()
            .stored_receipts(after, PAGE_SIZE)
            .await
        {
            Ok(stored) => (stored.into_iter().map(Arc::new).collect(), String::new()),
            Err(error) => (Vec::new(), error.to_string()),
        },
    };
    // A limited token's share of the board's receipts may be short of a page, and yet not all.
    let may_go_on = receipts.len() == PAGE_SIZE
        || (after.is_empty() && scene.visitor.member.grant.is_limited());
    let older = receipts
        .last()
        .filter(|_| may_go_on)
        .map(|it| Page::Receipts.address(&[("after", it.id())]));
    let row = |receipt: &Arc<Receipt>| {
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
        (pieces::problem(&problem))
        @if let Some(older) = older {
            a.more href=(older) { "Older" }
        } @else if receipts.is_empty() && !after.is_empty() {
            p.hint { "There are no older ones." }
        } @else if receipts.is_empty() {
            (pieces::empty("No receipts", "Each answer, reply and message leaves one."))
        }
    };
    let markup = html! {
        (history::tabs(scene, Page::Receipts))
        @let rows = receipts.iter().map(row);
        (regions.add("receipts", Manner::Steady, rows))
        (regions.one("end", Manner::Plain, none))
    };
    Content::new("Receipts", markup)
}

pub(super) async fn page(scene: Scene<'_>, regions: &mut Regions) -> Content {
    let (view, id) = (scene.view, &scene.fields.id);
    let found = match view.board.receipt(id) {
        Some(receipt) => Some(receipt.clone()),
        None => scene.visitor.fleet().stored_receipt(id).await.map(Arc::new),
    };
    let Some(receipt) = &found else {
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
    let home = view.board.home(receipt.home());
    let about = home.map(|home| About::Receipt(home.state.clone(), receipt.clone()));
    let offers = about
        .as_ref()
        .map(|it| view.board.offers(it, view.now))
        .unwrap_or_default();
    // Only a form with nothing to type can come and go as the receipt moves on.
    let (bare, typed): (Vec<Verb>, Vec<Verb>) =
        forms::open_verbs(&offers).partition(|verb| verb.spec().inputs.is_empty());
    // `live.js` loads the page anew when other forms are wanted.
    let forms_wanted = format!("{typed:?}");
    let standing = html! {
        div.stack.out-of-reach[!view.board.reaches(receipt.home())] data-now-shown=(forms_wanted) {
            p class={ "note " (tone(receipt)) } { (words::sentence_case(&words::outcome(receipt))) }
            @if let Some(about) = &about {
                @for verb in bare { (forms::of_verb(verb, about, view, html! {})) }
            }
        }
    };
    let title = words::sentence_case(&words::subject(receipt));
    let markup = html! {
        article.stack data-shown=(forms_wanted) data-follows {
            p.top {
                span.name { (receipt.who) " · receipt " (receipt.id()) }
                " "
                span.age { (words::since(receipt.created_at, view.now)) }
            }
            h1 { (title) }
            (pieces::words_of(&words::given(receipt)))
            @if let Some(about) = &about {
                @for verb in typed { (forms::folded(verb, about, view)) }
            }
            (regions.one("standing", Manner::Spoken, standing))
        }
    };
    Content::new(title, markup)
}
