//! A change to review: its size, its files, and the forms that approve it or send it back.

use super::{
    chat, diff, forms, pieces,
    place::{Fields, Page, with_query},
};
use crate::{guard::Problem, visitor::Visitor};
use axum::Form;
use fleet_model::{
    needs::Kind,
    review::{self, Comment, Review},
    rules,
    verbs::{About, Offered, Verb},
    words,
};
use fleet_proto::{Change, ChangedFile, Listing};
use maud::{Markup, html};

/// Files are open from the start until they come to this many, or this many lines.
const OPEN_FILES: usize = 20;
const OPEN_LINES: u32 = 1500;
const FILES_ON_A_PAGE: usize = 300;
const MOST_FOUND: usize = 20;

pub(super) fn awaited(about: &About, fields: &Fields) -> Markup {
    let named = [
        ("home", &*about.home().id),
        ("id", about.task()),
        ("all", &fields.all),
        ("filter", &fields.filter),
    ];
    pieces::awaited(&with_query("/parts/diff", &named), "its diff", false)
}

/// Names a listing in an address.
fn range(change: &Change) -> String {
    format!("{}..{}", change.base, change.head)
}

pub(super) async fn listing(visitor: &Visitor, fields: &Fields) -> Result<Markup, Problem> {
    let (listing, review) = visitor
        .fleet()
        .open_review(&fields.home, &fields.id, !fields.all.is_empty())
        .await?;
    let change = listing.change.clone().unwrap_or_default();
    let files = match fields.filter.as_str() {
        "" => files(&listing, &review, fields),
        _ => found(visitor, &listing, &review, fields).await?,
    };
    if !fields.after.is_empty() {
        return Ok(files);
    }
    let page = |all| {
        Page::Task.address(&[
            ("home", &fields.home),
            ("id", &fields.id),
            ("show", "diff"),
            ("all", all),
        ])
    };
    let verdict = with_query(
        "/parts/verdict",
        &[
            ("home", &fields.home),
            ("id", &fields.id),
            ("shown", &change.head),
        ],
    );
    let hidden = [
        ("home", &*fields.home),
        ("id", &fields.id),
        ("show", "diff"),
        ("all", &fields.all),
    ];
    Ok(html! {
        .review.stack data-home=(fields.home) data-task=(fields.id) {
            p.note.blue[listing.is_since] {
                (words::compared(&listing)) ": " (words::size(&change)) ". "
                @for doubt in words::doubts_of(&change) { strong { (doubt) ". " } }
                @if listing.is_since { a href=(page("1")) { "Show the whole change" } }
                @else if !review.since(&change.head).is_empty() { a href=(page("")) { "Show only what is new" } }
            }
            details {
                summary { (words::count(change.commits as usize, "commit")) }
                ul.lines { @for commit in &listing.commits { li { (words::short(&commit.id)) " " (commit.subject) } } }
            }
            (chat::search_box("/task", &hidden, &fields.filter, "Search the change"))
            p.hint { "Press a line's number to comment on it." }
            (files)
            .verdict.stack data-part=(verdict) data-keeps-content aria-busy="true" {}
        }
    })
}

fn file(file: &ChangedFile, review: &Review, is_open: bool, content: Markup) -> Markup {
    let (path, mark) = (review::path(file), review::file_mark(file));
    html! {
        details.file.red[file.status == "D"] open[is_open] data-path=(path) {
            summary {
                span.path { (path) " " small { (words::file_fate(file)) } }
                small.counts { "+" (file.added) " −" (file.removed) }
                }
            (content)
            label.tick {
                input type="checkbox" data-mark=(mark) checked[review.read_files.contains(&mark)];
                "I have read this file"
            }
        }
    }
}

fn files(listing: &Listing, review: &Review, fields: &Fields) -> Markup {
    let (first, range) = (
        fields.after.parse().unwrap_or(0),
        listing.change.as_ref().map(range).unwrap_or_default(),
    );
    let (mut open_files, mut open_lines) = (first, 0);
    let mut starts_open = |it: &ChangedFile| {
        let is_unread = !review.read_files.contains(&review::file_mark(it));
        let is_open = is_unread
            && !review::is_generated(it)
            && open_files < OPEN_FILES
            && open_lines < OPEN_LINES;
        (open_files, open_lines) = (
            open_files + usize::from(is_open),
            open_lines + u32::from(is_open) * (it.added + it.removed),
        );
        is_open
    };
    let (next, home_and_task) = (
        first + FILES_ON_A_PAGE,
        [("home", &*fields.home), ("id", &*fields.id)],
    );
    let address =
        |part: &str, more: &[(&str, &str)]| with_query(part, &[&home_and_task[..], more].concat());
    html! {
        @for (place, it) in listing.files.iter().enumerate().take(next).skip(first) {
            @let part = address("/parts/file", &[("shown", &range), ("after", &place.to_string()), ("which", &review::path(it))]);
            (file(it, review, starts_open(it), pieces::awaited(&part, "it", false)))
        }
        @if next < listing.files.len() {
            button data-more=(address("/parts/diff", &[("all", &fields.all), ("after", &next.to_string())])) {
                "Show " (listing.files.len() - next) " more files"
            }
        }
    }
}

async fn found(
    visitor: &Visitor,
    listing: &Listing,
    review: &Review,
    fields: &Fields,
) -> Result<Markup, Problem> {
    let (wanted, change) = (
        fields.filter.to_lowercase(),
        listing.change.clone().unwrap_or_default(),
    );
    let (mut found, mut next) = (Vec::new(), 0);
    while next < listing.files.len() && found.len() < MOST_FOUND {
        let patches = visitor
            .fleet()
            .patches(&fields.home, &change, next, usize::MAX)
            .await?;
        for (it, patch) in listing.files[next..].iter().zip(patches) {
            let (path, has_it) = (review::path(it), |text: &str| {
                text.to_lowercase().contains(&wanted)
            });
            if has_it(&path)
                || fleet_diffs::parse(&patch.content)
                    .iter()
                    .any(|line| has_it(&line.text))
            {
                found.push(file(
                    it,
                    review,
                    true,
                    diff::of_file(&path, &patch.content, review, &wanted),
                ));
            }
            next += 1;
        }
    }
    Ok(html! {
        p.hint { "It is in " (found.len()) " of the first " (words::count(next, "file")) "." }
        @for file in found { (file) }
    })
}

pub(super) async fn one_file(visitor: &Visitor, fields: &Fields) -> Result<Markup, Problem> {
    let (fleet, (base, head)) = (
        visitor.fleet(),
        fields.shown.split_once("..").unwrap_or_default(),
    );
    let change = Change {
        task: fields.id.clone(),
        base: base.into(),
        head: head.into(),
        ..Change::default()
    };
    let patch = fleet
        .patches(&fields.home, &change, fields.after.parse().unwrap_or(0), 1)
        .await?
        .remove(0);
    let (review, path) = (
        fleet.review(&fields.home, &fields.id).await,
        fields.which.clone(),
    );
    let drawn =
        tokio::task::spawn_blocking(move || diff::of_file(&path, &patch.content, &review, ""));
    Ok(drawn.await.map_err(anyhow::Error::from)?)
}

/// The forms are offered only for the commit that the page shows.
pub(super) async fn verdict(visitor: &Visitor, fields: &Fields) -> Markup {
    let (review, view) = (
        visitor.fleet().review(&fields.home, &fields.id).await,
        visitor.view(),
    );
    let is_it = |need: &&fleet_model::needs::Need| {
        (need.kind, &need.home.id, need.id()) == (Kind::Merge, &fields.home, &fields.id)
    };
    let Some(need) = view.needs.iter().find(is_it) else {
        return html! { p.hint { "It does not wait to be merged. Comments are kept until it does." } };
    };
    let (about, head) = (
        About::from(need),
        need.card()
            .and_then(|it| it.change())
            .map_or("", |it| &it.head),
    );
    let offers = view.board.offers(&about, view.now);
    let obstacle = |verb| {
        offers
            .iter()
            .find(|it| it.what == Offered::Verb(verb) && it.obstacle.is_some())
    };
    let comments = html! { @if !review.comments.is_empty() { pre.lines { (review.quoted()) } } };
    html! {
        @if let Some(offer) = obstacle(Verb::Revise) { (forms::obstacle(offer)) } @else {
            details open[!review.comments.is_empty()] {
                summary { "Ask for changes" @if !review.comments.is_empty() { ", with " (words::count(review.comments.len(), "comment")) } }
                (forms::of_verb(Verb::Revise, &about, &view, comments))
            }
            @match (rules::check_head(&fields.shown, head), obstacle(Verb::Approve)) {
                (Err(moved), _) => p.problem { (words::sentence_case(&moved.to_string())) ". " a href="" { "Read it" } },
                (_, Some(offer)) => (forms::obstacle(offer)),
                _ => (forms::of_verb(Verb::Approve, &about, &view, html! {})),
            }
        }
    }
}

#[derive(Default, serde::Deserialize)]
#[serde(default)]
pub(crate) struct Posted {
    home: String,
    id: String,
    /// Set to mark a file as read, or as not. Otherwise it is a comment.
    mark: String,
    is_read: bool,
    path: String,
    line: u32,
    is_removed: bool,
    quote: String,
    text: String,
}

pub(crate) async fn change_review(
    visitor: Visitor,
    Form(posted): Form<Posted>,
) -> Result<(), Problem> {
    let Posted {
        home,
        id,
        mark,
        is_read,
        path,
        line,
        is_removed,
        quote,
        text,
    } = posted;
    let [path, quote, text] = [path, quote, text].map(|it| fleet_proto::text::lines(&it));
    let change = move |review: &mut Review| match mark.as_str() {
        "" => review.put(Comment {
            path,
            line,
            is_removed,
            quote,
            text,
            written_at: fleet_proto::now(),
        }),
        mark => review.set_read(mark, is_read),
    };
    Ok(visitor
        .fleet()
        .change_review(&home, &id, change)
        .await
        .map(drop)?)
}
