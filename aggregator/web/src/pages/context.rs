//! What is fetched from its home for a need: the agent's last words, the answer to a question about
//! it, and the report that it came from.

use super::{
    chat,
    place::{Fields, NeedName, Page, with_query},
};
use crate::{markdown, site::View, visitor::Visitor};
use fleet_model::{
    needs::{Kind, Need},
    words,
};
use maud::{Markup, html};

const REPORT_BYTES: usize = 4000;

/// Its address changes when it should be fetched again.
pub(super) fn awaited(need: &Need, view: &View) -> Markup {
    let (name, stamp) = (NeedName::of(need), view.board.context_stamp(need));
    let address = with_query(
        "/parts/context",
        &[&name.fields()[..], &[("shown", &stamp)]].concat(),
    );
    html! { .stack data-part=(address) data-keeps-content aria-busy="true" {} }
}

pub(super) async fn part(visitor: &Visitor, fields: &Fields) -> Markup {
    let view = visitor.view();
    let Some(need) = NeedName::in_address(fields).find(&view) else {
        return html! {};
    };
    let (context, home) = (visitor.fleet().context(need).await, &need.home.id);
    html! {
        @if let Some(revision) = view.board.last_revision(need) {
            section.entry-of.captain {
                small { "You asked for changes" }
                p.words { (words::given(revision)) }
            }
            @if let Some(change) = &context.since_revision { p.note { (words::since_revision(change)) } }
        }
        @if let Some((asked, answer)) = &context.asked_back {
            section.entry-of.captain { small { "You asked back" } p.words { (asked.text) } }
            @match answer {
                Some(answer) => section.entry-of.agent { small { "The first mate answered" } .prose { (chat::words_of(answer, &view, home)) } },
                None => p.hint { "The first mate has not answered yet." },
            }
        }
        @if let Some(said) = context.last_words.as_ref().filter(|_| need.kind != Kind::Report) {
            section.entry-of.agent {
                small { "Its agent's last words · " (words::since(said.at, view.now)) " ago" }
                .prose { (chat::words_of(said, &view, home)) }
            }
        }
        @if let Some((task, report)) = context.report.as_ref().filter(|_| need.kind != Kind::Report) {
            details {
                summary { "The report of " (task) }
                @match report {
                    Ok(text) => .prose {
                        (markdown::render(&text[..text.floor_char_boundary(REPORT_BYTES)]))
                        p { a href=(Page::Task.address(&[("home", home), ("id", task), ("show", "report")])) { "Open the report" } }
                    },
                    Err(why) => p.hint { (why) },
                }
            }
        }
    }
}
