//! A page as it is first sent, and the regions of it that are kept up to date.

use crate::assets;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
};

/// One child of a region. It is sent again only when its markup changes.
pub(crate) struct Item {
    pub(crate) key: String,
    pub(crate) version: String,
    pub(crate) html: String,
}

fn hash(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:x}", hasher.finish() >> 24)
}

impl Item {
    pub(crate) fn new(key: impl Hash, markup: Markup) -> Self {
        let html = markup.into_string();
        Self {
            key: hash(key),
            version: hash(&html),
            html,
        }
    }
}

/// How the browser brings a region up to date.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Manner {
    /// At once.
    Plain,
    /// At once, and a screen reader says what is new.
    Spoken,
    /// A list in which nothing moves while the page is in use. What is new goes last, and what has
    /// gone stays, greyed, until the page has been left alone for a while.
    Steady,
}

pub(crate) struct Region {
    pub(crate) id: String,
    pub(crate) version: String,
    pub(crate) items: Vec<Item>,
}

#[derive(Clone, Default)]
pub(crate) struct Regions(pub(crate) Vec<Arc<Region>>);

impl Regions {
    /// Adds a region, and gives its markup.
    pub(crate) fn add(
        &mut self,
        id: &str,
        manner: Manner,
        items: impl IntoIterator<Item = Item>,
    ) -> Markup {
        let items: Vec<Item> = items.into_iter().collect();
        let (word, role, item_role) = match manner {
            Manner::Plain => ("plain", None, None),
            Manner::Spoken => ("plain", Some("status"), None),
            Manner::Steady => ("steady", Some("list"), Some("listitem")),
        };
        let markup = html! {
            div id=(id) data-region=(word) role=[role] {
                @for item in &items {
                    div data-key=(item.key) role=[item_role] {
                        (PreEscaped(&item.html))
                    }
                }
            }
        };
        let version = hash(
            items
                .iter()
                .map(|item| (&item.key, &item.version))
                .collect::<Vec<_>>(),
        );
        self.0.push(
            Region {
                id: id.into(),
                version,
                items,
            }
            .into(),
        );
        markup
    }

    /// A region of one piece.
    pub(crate) fn one(&mut self, id: &str, manner: Manner, markup: Markup) -> Markup {
        self.add(id, manner, [Item::new(id, markup)])
    }

    /// Changes with anything in any region.
    pub(crate) fn version(&self) -> String {
        hash(
            self.0
                .iter()
                .map(|region| &region.version)
                .collect::<Vec<_>>(),
        )
    }
}

pub(crate) fn document(title: &str, script: Option<&str>, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta
                    name="viewport"
                    content="width=device-width, initial-scale=1, viewport-fit=cover";
                meta name="color-scheme" content="light dark";
                title { (title) " · Fleet Deck" }
                link rel="stylesheet" href=(assets::address("style.css"));
                link rel="icon" href=(assets::address("icon.svg"));
                link rel="apple-touch-icon" href="/icon-192.png";
                link rel="manifest" href="/manifest.json";
                @if let Some(script) = script {
                    script type="module" src=(assets::address(script)) {}
                }
            }
            (body)
        }
    }
}

/// A page with nothing of the fleet on it.
pub(crate) fn bare(title: &str, content: Markup) -> Markup {
    let body = html! {
        body.bare {
            main.panel.stack {
                p.brand {
                    img src="/icon.svg" alt="" width="28" height="28";
                    "Fleet Deck"
                }
                h1 { (title) }
                (content)
            }
        }
    };
    document(title, None, body)
}
