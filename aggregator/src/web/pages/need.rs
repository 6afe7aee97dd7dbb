//! One need: all that is known of it, and what can be done.
//!
//! The question and its forms stay as they were first shown. Only what is said below them is live.

use super::{
    Content, Scene,
    forms::{self, Form, choice},
    parts, pieces,
    place::{NeedName, Page, task_address},
    receipts,
};
use crate::web::{
    page::{Manner, Regions},
    site::View,
};
use fleet_model::{
    needs::{Kind, Need},
    rules,
    words::{self, Purpose},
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
            }
        };
        return Content::new(&name.id, markup);
    };
    let markup = html! {
        article.stack.(pieces::need_tone(need.kind)) data-shown=(rules::as_shown(need)) {
            (question(need, scene.view))
            .actions.stack { (actions(scene, need)) }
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

fn question(need: &Need, view: &View) -> Markup {
    let (card, detail) = (need.card(), need.detail());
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
            p.words.lead { (detail) }
        }
        (pieces::words_of(need.body()))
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

fn actions(scene: Scene, need: &Need) -> Markup {
    let (view, name) = (scene.view, NeedName::of(need));
    let form = |form: Form, purpose| {
        form.about(need)
            .for_purpose(purpose, view, &need.home, need.id())
    };
    let reading = match (need.kind, need.card()) {
        (_, Some(card)) if card.is_mirror() => {
            return html! {
                p.note { (words::only_a_mirror(card)) }
            };
        }
        _ if !scene.visitor.is_captain() => html! {},
        (Kind::Report, Some(card)) => parts::report(card),
        (Kind::Prompt | Kind::Failed | Kind::Silent, Some(card)) => parts::screen(card),
        _ => html! {},
    };
    html! {
        @if let Some(why) = forms::why_read_only(scene, &need.home) {
            p.note { (why) }
        } @else {
            @match (need.kind, need.receipt()) {
                (Kind::Call, _) => (parts::decision(&name, &rules::as_shown(need))),
                (Kind::Question | Kind::Blocked, _) => (reply(need, view)),
                (Kind::Merge, _) => (form(Form::order("approve"), Purpose::Approve)),
                (_, Some(receipt)) => {
                    @let again = Form::order("tell-again").with("receipt", receipt.id());
                    (form(again, Purpose::TellAgain(receipt)))
                }
                _ => {}
            }
        }
        (reading)
        @if need.can_be_dismissed() { (Form::to("/dismiss").about(need).button("Dismiss")) }
    }
}

fn reply(need: &Need, view: &View) -> Markup {
    let effect = |purpose: Purpose| purpose.effect(&view.board, &need.home, need.id());
    Form::order("reply").about(need).around(html! {
        label {
            "Reply"
            textarea name="text" rows="3" required {}
        }
        p.hint { (effect(Purpose::Reply)) }
        @if need.takes_a_direct_reply() {
            @let tick = html! { input type="checkbox" name="direct"; };
            (choice(tick, html! { "Straight to the worker" }, &effect(Purpose::DirectReply)))
        }
        button.primary { "Send reply" }
    })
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
            }
        }
    }
}

/// What has become of it since the page was opened. The script compares `data-now-shown` with what
/// the page shows.
fn standing(scene: Scene, name: &NeedName, need: Option<&Need>) -> Markup {
    let Scene { view, visitor, .. } = scene;
    let (board, home) = (&view.board, view.board.home(&name.home));
    let is_about_it = |home: &str, task: &str| home == name.home && task == name.id;
    let mut orders = visitor
        .site
        .outbox
        .entries_of(&visitor.member.grant.name)
        .into_iter();
    let last_order = orders.rfind(|it| is_about_it(&it.order.home, &it.action().task));
    let last_receipt = board
        .receipts
        .iter()
        .find(|it| is_about_it(it.home(), &it.action().task));
    let receipt = match need {
        Some(need) => need.handled_by.as_deref().or(need.refused.as_deref()),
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
            } @else if need.is_none() {
                p.note {
                    "This no longer waits. "
                    a href="/" { "See what does" }
                }
            }
            @if let Some(why) = last_order.as_ref().and_then(receipts::why_unsent) {
                p.problem { (why) }
            }
            @if let Some(receipt) = receipt {
                p.note {
                    (pieces::sentence_case(&words::outcome(receipt)))
                    ". "
                    a href=(receipts::address(receipt.id())) { "Its receipt" }
                }
            }
        }
    }
}
