//! An agent's conversation, followed live, with its earlier pages and a search in it.

use super::{
    Scene, pieces,
    place::{Fields, Place, task_address, with_query},
};
use crate::{
    guard::Problem,
    markdown,
    page::{Item, Manner, Regions},
    site::View,
    visitor::Visitor,
};
use fleet_model::{
    chat::{self, Part, Transcript},
    reads::{Read, ReadError, ReadKind, Target},
    words,
};
use fleet_proto::{Chunk, Entry, Role};
use futures_util::future::BoxFuture;
use maud::{Markup, html};
use std::time::Duration;

const RETRY: Duration = Duration::from_secs(2);
/// An open page that has more starts again from the last page.
const MOST_ENTRIES: usize = 600;
const SEARCHED_PAGES: usize = 200;
const MOST_MATCHES: usize = 100;

#[derive(Default)]
pub(crate) struct Followed {
    /// `None` until it has come.
    transcript: Option<Transcript>,
}

impl Followed {
    /// `None` if the page has no conversation.
    pub(crate) fn next_read(
        &self,
        visitor: &Visitor,
        place: &Place,
    ) -> Option<BoxFuture<'static, Result<Chunk, ReadError>>> {
        let (home, target) = place.conversation()?;
        let read = match self
            .transcript
            .as_ref()
            .filter(|it| it.entries.len() < MOST_ENTRIES)
        {
            Some(transcript) => transcript.read_on(target),
            None => Read::new(ReadKind::Chat, target),
        };
        let (fleet, home) = (visitor.fleet(), home.to_owned());
        let has_failed = self
            .transcript
            .as_ref()
            .is_some_and(|it| !it.problem.is_empty());
        Some(Box::pin(async move {
            if has_failed {
                tokio::time::sleep(RETRY).await;
            }
            fleet.read(&home, read).await
        }))
    }

    pub(crate) fn take(&mut self, read: Result<Chunk, ReadError>) {
        self.transcript.get_or_insert_default().take(read);
    }

    /// A page has a stream only while it is in sight.
    pub(crate) async fn note_as_read(&self, visitor: &Visitor, place: &Place) {
        if let (Some((home, Target::FirstMate)), Some(_)) = (place.conversation(), &self.transcript)
        {
            visitor.fleet().note_replies_read(home, i64::MAX).await;
        }
    }
}

/// Markdown in which the tasks that it names are links.
pub(super) fn words_of(entry: &Entry, view: &View, home: &str) -> Markup {
    let links = |text: &str| {
        let mentions = view.board.mentions(home, text).into_iter();
        mentions
            .map(|(range, card)| (range, task_address(card, "")))
            .collect()
    };
    markdown::render_with_links(&chat::with_its_line_breaks(&entry.text), links)
}

fn said(entry: &Entry, view: &View, home: &str, target: &Target) -> Markup {
    let age = (entry.at > 0).then(|| {
        format!(
            "{} ago",
            words::since(entry.at.min(view.now - 60), view.now)
        )
    });
    let age = age.map(|age| {
        if view.now - entry.at < 60 {
            "just now".into()
        } else {
            age
        }
    });
    html! {
        div class={ "entry-of " (entry.role().word()) } {
            small { (words::join([chat::speaker(entry, target), age.unwrap_or_default()], " · ")) }
            @match entry.role() {
                Role::Captain | Role::Agent => .prose { (words_of(entry, view, home)) },
                _ => pre { (entry.text) },
            }
        }
    }
}

fn parts(entries: &[Entry], view: &View, home: &str, target: &Target) -> Vec<Item> {
    let item = |part| match part {
        Part::Said(place) => Item::new(
            (place, entries[place].role),
            said(&entries[place], view, home, target),
        ),
        Part::Folded(stretch) => Item::new(
            stretch.start,
            html! {
                details.folded {
                    summary { (chat::summary(&entries[stretch.clone()])) }
                    div { @for entry in &entries[stretch] { small { (entry.label) } pre { (entry.text) } } }
                }
            },
        ),
    };
    chat::parts(entries).into_iter().map(item).collect()
}

fn earlier(home: &str, target: &Target, cursor: &str) -> Markup {
    let address = with_query(
        "/parts/chat",
        &[("home", home), ("id", target.id()), ("after", cursor)],
    );
    html! { @if !cursor.is_empty() { button data-more=(address) { "Earlier" } } }
}

/// Its live regions. With a filter in the address, what that finds in place of them.
pub(super) fn conversation(scene: Scene, target: &Target, regions: &mut Regions) -> Markup {
    let Scene {
        view,
        fields,
        followed,
        ..
    } = scene;
    if !fields.filter.is_empty() {
        let address = with_query(
            "/parts/chat",
            &[
                ("home", &fields.home),
                ("id", target.id()),
                ("filter", &fields.filter),
            ],
        );
        return pieces::awaited(&address, "what matches", false);
    }
    let unread = Transcript::default();
    let transcript = followed.transcript.as_ref().unwrap_or(&unread);
    let entries = match target {
        Target::FirstMate => &transcript.with_receipts(&view.board, &fields.home),
        _ => &transcript.entries,
    };
    let top = html! {
        (earlier(&fields.home, target, &transcript.earlier))
        @if !transcript.why_screen.is_empty() { p.note { (words::no_transcript(transcript)) } }
        @if !transcript.screen.trim().is_empty() { (pieces::screen(&transcript.screen)) }
    };
    let doing = view
        .board
        .home(&fields.home)
        .map(|home| words::doing(home, target.id()));
    let end = html! {
        div.out-of-reach[!view.board.reaches(&fields.home)] {
            (pieces::problem(&transcript.problem))
            p.hint.doing {
                @if followed.transcript.is_none() { "Fetching the conversation… " }
                @else if entries.is_empty() && transcript.earlier.is_empty() { "Nothing has been said yet. " }
                (words::sentence_case(&doing.unwrap_or_default()))
            }
        }
    };
    html! {
        (regions.one("earlier", Manner::Plain, top))
        (regions.add("chat", Manner::Plain, parts(entries, view, &fields.home, target)))
        (regions.one("end", Manner::Spoken, end))
    }
}

/// `hidden` are the other fields of the page's address.
pub(super) fn search_box(path: &str, hidden: &[(&str, &str)], typed: &str, label: &str) -> Markup {
    html! {
        form.narrowing action=(path) role="search" {
            @for (name, value) in hidden { input type="hidden" name=(name) value=(value); }
            input type="search" name="filter" value=(typed) placeholder=(label) aria-label=(label);
            button { "Search" }
        }
    }
}

/// An earlier page, or what a filter finds.
pub(super) async fn part(visitor: &Visitor, fields: &Fields) -> Result<Markup, Problem> {
    let (fleet, view, target) = (visitor.fleet(), visitor.view(), Target::named(&fields.id));
    let read = |after: &str| {
        fleet.read(
            &fields.home,
            Read {
                after: after.into(),
                ..Read::new(ReadKind::Chat, target.clone())
            },
        )
    };
    let mut page = read(&fields.after).await?;
    if fields.filter.is_empty() {
        return Ok(html! {
            (earlier(&fields.home, &target, &page.earlier))
            .chat { @for item in parts(&page.entries, &view, &fields.home, &target) { div { (maud::PreEscaped(item.html)) } } }
        });
    }
    let (wanted, mut found) = (fields.filter.to_lowercase(), Vec::new());
    for _ in 0..SEARCHED_PAGES {
        found.extend(
            page.entries
                .drain(..)
                .rev()
                .filter(|it| it.text.to_lowercase().contains(&wanted)),
        );
        if page.earlier.is_empty() || found.len() >= MOST_MATCHES {
            break;
        }
        page = read(&page.earlier).await?;
    }
    Ok(html! {
        p.hint {
            (words::count(found.len(), "part")) " of it, newest first."
            @if !page.earlier.is_empty() { " Older ones were not searched." }
            " " (page.why_screen)
        }
        .chat { @for entry in &found { div { (said(entry, &view, &fields.home, &target)) } } }
    })
}
