//! One need: all that is known of it, and what can be done.
//!
//! The question and its forms stay as they were first shown. Only what is said below them is live.

use super::{
    Content, Scene, context, dialog,
    forms::{self, Form, choice},
    parts, pieces,
    place::{NeedName, Page, task_address},
    receipts, review,
};
use crate::{
    page::{Manner, Regions},
    site::View,
};
use fleet_model::{
    Refusal,
    needs::{Kind, Need},
    reads::ReadKind,
    rules,
    verbs::{About, Offered, Verb, choose},
    words,
};
use maud::{Markup, html};

const STATUS_LINES: usize = 4;

pub(super) fn page(scene: Scene, regions: &mut Regions) -> Content {
    let name = NeedName::in_address(scene.fields);
    let need = name.find(scene.view);
    let standing = regions.one("standing", Manner::Spoken, standing(scene, &name, need));
    let Some(need) = need else {
        let markup = html! {
            article.stack data-shown="" {
                h1 { (name.id) }
                (standing)
                (stray_draft(&name))
                @if !name.id.is_empty() && scene.view.board.home(&name.home).is_some() {
                    p.links { a href=(what_became_of(&name)) { "See what became of it" } }
                }
            }
        };
        return Content::new(&name.id, markup);
    };
    let markup = html! {
        article.stack.(pieces::need_tone(need.kind)) data-shown=(rules::as_shown(need)) data-follows[choose::verb_for(need) == Some(Verb::Press)] {
            (question(need, scene.view))
            @if scene.visitor.is_captain() { (regions.one("context", Manner::Plain, context::awaited(need, scene.view))) }
            .actions.stack { (actions(scene, need)) }
            (stray_draft(&name))
            (links(scene, need))
            .standing {
                (standing)
                p.problem.if-changed {
                    "This has changed since you opened it. "
                    a href=(name.address()) { "Read it again" }
                    ". Your draft is kept."
                }
            }
        }
    };
    Content::new(need.title(), markup)
}

fn what_became_of(name: &NeedName) -> String {
    match name.id.as_str() {
        fleet_proto::FIRST_MATE => super::chat_address(&name.home),
        id => Page::Task.address(&[("home", &name.home), ("id", id)]),
    }
}

/// `drafts.js` shows it if it has words for this task that no form here takes.
fn stray_draft(name: &NeedName) -> Markup {
    html! {
        label hidden data-drafts={ (name.home) " " (name.id) } {
            "Your draft, which has not been sent"
            textarea readonly rows="3" {}
        }
    }
}

fn question(need: &Need, view: &View) -> Markup {
    let (card, detail) = (need.card(), need.detail());
    let has_warnings =
        need.kind == Kind::Merge && card.is_some_and(|it| !words::merge_warnings(it).is_empty());
    let lines = card
        .and_then(|card| card.task())
        .map_or(&[][..], |task| &task.events);
    let lines = &lines[lines.len().saturating_sub(STATUS_LINES)..];
    html! {
        p.top {
            span.badge { (words::need_badge(need)) }
            " "
            span.name { (need.name()) " on " (view.board.host_of(&need.home)) }
            " "
            span.age { (words::need_waited(need, view.now)) }
        }
        h1 { (need.title()) }
        @if detail != need.title() && !detail.is_empty() {
            p.words.lead.warning[has_warnings] { (detail) }
        }
        @match need.dialog() {
            Some(dialog) => (dialog::about(dialog)),
            None => (pieces::words_of(need.body())),
        }
        (pieces::words_of(&words::merge_facts(need)))
        @if let Some(link) = card.and_then(|card| card.link()) {
            p {
                a href=(link) { (words::pull_request(need)) }
            }
        }
        @for note in card.map(|card| words::call_notes(card)).unwrap_or_default() {
            p.note { (note) }
        }
        @if !lines.is_empty() {
            ul.lines aria-label="Its last status lines" {
                @for line in lines {
                    li { (words::status_line(line)) }
                }
            }
        }
    }
}

/// The likeliest offer in full. The task's page and the thread have the others.
fn actions(scene: Scene, need: &Need) -> Markup {
    if need.kind == Kind::Blind {
        return html! { p.links { a href="/hosts" { "See the hosts" } } };
    }
    let (view, about) = (scene.view, About::from(need));
    let offers = view.board.offers(&about, view.now);
    let Some(likeliest) = offers.first() else {
        return html! {};
    };
    // The form stays as it is first shown, and a decision that is in its way may be undone.
    let passes = matches!(
        likeliest.obstacle,
        None | Some(
            Refusal::RivalAwaitsUndo { .. }
                | Refusal::RivalWaits { .. }
                | Refusal::RivalUnsettled { .. }
        )
    );
    let can_be_direct = forms::open_verbs(&offers).any(|verb| verb == Verb::DirectReply);
    html! {
        @match likeliest.what {
            _ if need.kind == Kind::Prompt => (dialog::ways_to_answer(need, likeliest, view)),
            _ if !passes => (forms::obstacle(likeliest)),
            Offered::Read(ReadKind::Diff) => (review::awaited(&about, scene.fields)),
            Offered::Read(ReadKind::Chat) => {
                @for verb in forms::open_verbs(&offers).filter(|it| *it == Verb::Relaunch) { (forms::folded(verb, &about, view)) }
            }
            Offered::Verb(Verb::Answer) => (parts::decision(&NeedName::of(need), &rules::as_shown(need))),
            Offered::Verb(verb) => {
                (forms::of_verb(verb, &about, view, html! { @if can_be_direct { (direct(&about, view)) } }))
            }
            Offered::Read(kind) => (parts::read(kind, &about)),
            Offered::Dismiss => {}
        }
        @if likeliest.what == Offered::Verb(Verb::Approve) && passes { (forms::folded(Verb::Revise, &about, view)) }
        @if offers.iter().any(|offer| offer.what == Offered::Dismiss) {
            (Form::to("/dismiss").about(need).around(html! {
                button { "Dismiss" }
                p.hint { "It leaves your own list, and nobody else's." }
            }))
        }
    }
}

/// It stands after the form's own verb, and so takes its place.
fn direct(about: &About, view: &View) -> Markup {
    let verb = Verb::DirectReply;
    let tick = html! { input type="checkbox" name="verb" value=(verb.name()); };
    let effect = (verb.spec().effect)(about, &view.board);
    choice(tick, html! { "Straight to the worker" }, &effect)
}

fn links(scene: Scene, need: &Need) -> Markup {
    let task = need.card().map_or("", |card| card.id());
    html! {
        p.links {
            @if scene.visitor.is_captain() {
                a href=(Page::Thread.address(&[("home", &need.home.id), ("id", task)])) {
                    "Message the first mate"
                }
            }
            @if let Some(card) = need.card() {
                a href=(task_address(card, "")) { "Open the task" }
                @if scene.visitor.is_captain() && card.task().is_some() { a href=(task_address(card, "chat")) { "Read its transcript" } }
            }
        }
    }
}

/// What has become of it since the page was opened. The script compares `data-now-shown` with what
/// the page shows.
fn standing(scene: Scene, name: &NeedName, need: Option<&Need>) -> Markup {
    let view = scene.view;
    let (board, home) = (&view.board, view.board.home(&name.home));
    let is_about_it = |home: &str, task: &str| home == name.home && task == name.id;
    let last_receipt = board
        .receipts
        .iter()
        .find(|it| is_about_it(it.home(), &it.action().task));
    let receipt = match need {
        Some(need) => need.handled_by.as_ref().or(need.refused.as_ref()),
        None => last_receipt,
    };
    let is_out_of_reach = !board.reaches(&name.home);
    html! {
        .stack
            .over[need.is_none()]
            .out-of-reach[is_out_of_reach]
            data-now-shown=(need.map(rules::as_shown).unwrap_or_default())
        {
            @if let Some(home) = home.filter(|home| home.is_outdated() || !home.is_settled()) {
                p.problem { (words::sentence(home, view.now)) }
            } @else if need.is_none() && home.is_some() {
                p.note {
                    "This no longer waits. "
                    a href="/" { "See what does" }
                }
            }
            @if let Some(receipt) = receipt {
                p.note {
                    (words::sentence_case(&words::outcome(receipt)))
                    ". "
                    a href=(receipts::address(receipt.id())) { "Its receipt" }
                }
            }
        }
    }
}
