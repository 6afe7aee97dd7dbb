//! What is around every page: the way to the others, the fleet's condition, and the last order.

use super::{Content, Scene, pieces, place::Page, toasts};
use crate::page::{self, Manner, Regions};
use fleet_model::{
    needs::Turn,
    words::{self, Condition},
};
use maud::{Markup, html};

const MOST_VOID: usize = 30;

/// Each with its label, and the outline of its icon on a grid of 24.
const SECTIONS: [(Page, &str, &str); 6] = [
    (Page::Needs, "Needs you", "M5 21V4h13l-3 4.5 3 4.5H5"),
    (Page::Thread, "Chat", "M4 5h16v11H10l-4 4v-4H4z"),
    (
        Page::Board,
        "Board",
        "M4 4h4v16H4zM10 4h4v9h-4zM16 4h4v13h-4z",
    ),
    (
        Page::History,
        "History",
        "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M12 7v5l3 2",
    ),
    (
        Page::Hosts,
        "Hosts",
        "M4 5h16v6H4zM4 13h16v6H4zM7 8h1M7 16h1",
    ),
    (Page::Settings, "Settings", "M4 7h16M4 17h16M9 4v6M15 14v6"),
];

fn section(page: Page) -> Page {
    match page {
        Page::Need => Page::Needs,
        Page::Task => Page::Board,
        Page::Receipts | Page::Receipt | Page::Usage => Page::History,
        page => page,
    }
}

/// The regions of the frame.
pub(super) struct Live {
    count: Markup,
    replies: Markup,
    condition: Markup,
    toast: Markup,
    unknown_home: Markup,
    /// What the scripts read.
    facts: Markup,
}

impl Live {
    pub(super) fn of(scene: Scene, regions: &mut Regions) -> Self {
        let Scene { view, visitor, .. } = scene;
        let waiting = view.needs.count(Turn::Captain);
        let (tone, condition) = match view.condition.clone() {
            Some(Condition::Trouble(words)) => ("red", words),
            Some(Condition::Loading(words)) => ("blue", words),
            None => (
                "green",
                format!("live · {}", words::count(view.board.homes.len(), "home")),
            ),
        };
        let condition = html! {
            a class={ "condition " (tone) } href="/hosts" {
                @if visitor.site.is_sample { "sample data · " }
                (condition)
            }
        };
        Self {
            count: regions.one(
                "waiting",
                Manner::Plain,
                html! {
                    @if waiting > 0 {
                        span.count { (waiting) }
                    }
                },
            ),
            replies: regions.one(
                "replies",
                Manner::Plain,
                html! { @if !view.unread_replies.is_empty() { span.count { (view.unread_replies.len()) } } },
            ),
            condition: regions.one("condition", Manner::Plain, condition),
            unknown_home: regions.one("unknown-home", Manner::Plain, pieces::unknown_home(scene)),
            facts: regions.one("for-scripts", Manner::Plain, for_scripts(scene)),
            toast: regions.add(
                "toast",
                Manner::Spoken,
                toasts::of(&visitor.member.grant, view),
            ),
        }
    }
}

/// This person's orders that came to nothing, whose words the browser has kept, and this device's push.
fn for_scripts(scene: Scene) -> Markup {
    let (site, member) = (&scene.visitor.site, &scene.visitor.member);
    let void = scene
        .view
        .board
        .receipts
        .iter()
        .filter(|it| it.stage.is_void() && member.grant.gave(it));
    html! {
        span hidden data-void=(words::join(void.take(MOST_VOID).map(|it| it.id()), " "))
            data-endpoint=(member.device.push.endpoint()) data-key=(site.pusher.public_key()) {}
    }
}

pub(super) fn around(content: Content, page: Page, scene: Scene, regions: &mut Regions) -> Markup {
    let live = Live::of(scene, regions);
    let name = page.address(&[]).replace('/', "page-");
    let body = html! {
        @let assets = &*crate::assets::VERSION;
        body class=(name) data-version=(regions.version()) data-assets=(assets) data-person=(scene.visitor.member.grant.id) {
            a.skip href="#main" { "Skip to the content" }
            aside #toasts aria-label="Results" {
                (live.toast)
                #result.toast role="status" hidden {
                    p {}
                    button.close type="button" aria-label="Close" { "×" }
                }
            }
            header {
                a.brand href="/" {
                    img src="/icon.svg" alt="" width="24" height="24";
                    span { "Fleet Deck" }
                }
                nav.sections aria-label="Sections" {
                    @for (target, label, icon) in SECTIONS.into_iter().filter(|it| it.0 != Page::Thread || scene.visitor.is_captain()) {
                        a   href=(target.address(&[]))
                            aria-current=[(target == section(page)).then_some("true")]
                        {
                            svg viewBox="0 0 24 24" aria-hidden="true" {
                                path d=(icon) {}
                            }
                            (label)
                            @if target == Page::Needs { " " (live.count) }
                            @if target == Page::Thread { " " (live.replies) }
                        }
                    }
                }
                (live.condition)
                p #lost role="alert" {}
                a.find href="/search" aria-label="Search" {
                    svg viewBox="0 0 24 24" aria-hidden="true" {
                        path d="M10 4a6 6 0 1 0 0 12 6 6 0 0 0 0-12M15 15l5 5" {}
                    }
                }
            }
            main #main {
                noscript {
                    p.problem { "Without scripts this page is not live, and sends nothing." }
                }
                (live.unknown_home)
                (content.markup)
                (live.facts)
            }
        }
    };
    page::document(&content.title, Some(script(page)), body)
}

fn script(page: Page) -> &'static str {
    match page {
        Page::Need | Page::Task | Page::Thread | Page::Receipt => "reading.js",
        Page::Settings => "settings.js",
        Page::Wall => "wall.js",
        _ => "lists.js",
    }
}
