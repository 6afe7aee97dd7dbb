//! The notices over every page that say how a person's last orders stand.

use super::{
    forms::Form,
    place::{NeedName, Page},
    receipts::{address, tone},
};
use crate::{page::Item, site::View};
use fleet_model::{
    access::Grant,
    receipts::Receipt,
    verbs::{About, Verb},
    words,
};
use maud::{Markup, html};
use std::sync::Arc;

/// How long the last order stays in sight after it moved on.
const NEWS_SECS: i64 = 12;
/// How long bad news stays, unless it is closed.
const BAD_NEWS_SECS: i64 = 3600;
const MOST_BAD_NEWS: usize = 3;

/// Oldest first: each order that can be undone, the last to move on, and those that went wrong and
/// have not been given again.
pub(super) fn of(person: &Grant, view: &View) -> Vec<Item> {
    let is_recent = |it: &&Arc<Receipt>| {
        person.gave(it) && (view.now - it.updated_at < BAD_NEWS_SECS || it.awaits_undo())
    };
    let recent: Vec<_> = view.board.receipts.iter().filter(is_recent).collect();
    let last = recent.iter().rev().max_by_key(|it| it.updated_at);
    let last = last.filter(|it| view.now - it.updated_at < NEWS_SECS || it.is_about_to_end());
    let (mut shown, mut bad_news) = (Vec::new(), 0);
    for (place, receipt) in recent.iter().enumerate() {
        let is_given_again = || {
            let mut later = recent[..place].iter();
            later.any(|it| words::subject(it) == words::subject(receipt))
        };
        let is_bad_news = receipt.order.undo_secs.is_some()
            && receipt.has_gone_wrong()
            && bad_news < MOST_BAD_NEWS
            && !is_given_again();
        bad_news += usize::from(is_bad_news);
        if is_bad_news || receipt.awaits_undo() || last.is_some_and(|it| it.id() == receipt.id()) {
            shown.push(Item::new(receipt.id(), toast(receipt, view)));
        }
    }
    shown.reverse();
    shown
}

/// The page on which an order that came to nothing can be given anew.
pub(crate) fn address_to_try_again(receipt: &Receipt, view: &View) -> String {
    let (home, action) = (receipt.home(), receipt.action());
    match view.needs.iter().find(|it| it.is_decided_by(home, action)) {
        Some(need) => NeedName::of(need).address(),
        None if action.task.is_empty() => Page::Thread.address(&[("home", home)]),
        None => Page::Task.address(&[("home", home), ("id", &action.task)]),
    }
}

fn toast(receipt: &Arc<Receipt>, view: &View) -> Markup {
    let (id, tone) = (receipt.id(), tone(receipt));
    let home = view.board.home(receipt.home());
    let about = home.map(|home| About::Receipt(home.state.clone(), receipt.clone()));
    html! {
        div class={ "toast " (tone) } data-toast={ (id) " " (tone) } {
            p {
                strong { (words::sentence_case(&words::subject(receipt))) }
                " "
                span { (words::outcome(receipt)) }
            }
            @match about {
                Some(about) if receipt.awaits_undo() => (Form::order(Verb::Withdraw, &about).button("Undo")),
                _ if receipt.stage.is_void() => a href=(address_to_try_again(receipt, view)) { "Edit" },
                _ => a href=(address(id)) { "Receipt" },
            }
            button.close type="button" aria-label="Close" { "×" }
        }
    }
}
