//! The addresses of the pages. Each can be shared: it holds all that its page shows.

use crate::{guard::Problem, site::View};
use axum::{
    extract::Query,
    http::{StatusCode, Uri},
};
use fleet_model::{
    board::{Board, Card},
    needs::Need,
    reads::Target,
    words,
};
use serde::Deserialize;
use url::form_urlencoded::Serializer;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Page {
    Needs,
    Need,
    Board,
    Task,
    History,
    Receipts,
    Receipt,
    Thread,
    Usage,
    Search,
    Hosts,
    Wall,
    Settings,
}

const PATHS: [(Page, &str); 13] = [
    (Page::Needs, "/"),
    (Page::Need, "/need"),
    (Page::Board, "/board"),
    (Page::Task, "/task"),
    (Page::History, "/history"),
    (Page::Receipts, "/receipts"),
    (Page::Receipt, "/receipt"),
    (Page::Thread, "/thread"),
    (Page::Usage, "/usage"),
    (Page::Search, "/search"),
    (Page::Hosts, "/hosts"),
    (Page::Wall, "/wall"),
    (Page::Settings, "/settings"),
];

/// A path with those of the fields that are not empty.
pub(super) fn with_query(path: &str, fields: &[(&str, &str)]) -> String {
    let given = fields.iter().filter(|(_, value)| !value.is_empty());
    words::join(
        [
            path,
            &Serializer::new(String::new()).extend_pairs(given).finish(),
        ],
        "?",
    )
}

impl Page {
    pub(super) fn address(self, fields: &[(&str, &str)]) -> String {
        let path = PATHS.iter().find(|(page, _)| *page == self);
        with_query(path.map_or("/", |(_, path)| path), fields)
    }
}

pub(super) fn task_address(card: &Card, show: &str) -> String {
    Page::Task.address(&[("home", &card.source.id), ("id", card.id()), ("show", show)])
}

pub(crate) fn chat_address(home: &str) -> String {
    Page::Thread.address(&[("home", home)])
}

/// Every field that any address has.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Fields {
    /// A home's id, or its label.
    pub(super) home: String,
    /// A task's id, or a receipt's.
    pub(super) id: String,
    pub(super) which: String,
    /// A tab of the page.
    pub(super) show: String,
    pub(super) filter: String,
    /// Lifts the limit on the length of a list.
    pub(super) all: String,
    /// Where the last page of a long list or text ended.
    pub(super) after: String,
    /// What the page that asks for a part has shown of its need.
    pub(super) shown: String,
}

pub(crate) struct Place {
    pub(super) page: Page,
    pub(super) fields: Fields,
    pub(super) address: String,
}

impl Place {
    pub(crate) fn parse(address: &str) -> Result<Self, Problem> {
        let unknown = || Problem(StatusCode::NOT_FOUND, "The board has no such page.".into());
        let uri: Uri = address.parse().map_err(|_| unknown())?;
        let (page, _) = PATHS
            .iter()
            .find(|(_, path)| *path == uri.path())
            .ok_or_else(unknown)?;
        let Query(fields) = Query::try_from_uri(&uri).map_err(|_| unknown())?;
        Ok(Self {
            page: *page,
            fields,
            address: address.into(),
        })
    }

    /// An address that a person has typed names its home by the label.
    pub(crate) fn on(mut self, board: &Board) -> Self {
        let label = self.fields.home.trim().to_lowercase();
        let mut homes = board.homes.iter().map(|it| &it.state);
        let home = board.home(&self.fields.home).map(|it| &it.state);
        if let Some(home) = home.or_else(|| homes.find(|it| it.label.to_lowercase() == label)) {
            self.fields.home = home.id.clone();
        }
        self
    }

    pub(crate) fn tells_of_an_absence(&self) -> bool {
        self.page == Page::History
    }

    /// The home and the agent whose conversation it shows.
    pub(crate) fn conversation(&self) -> Option<(&str, Target)> {
        let Fields {
            home,
            id,
            show,
            filter,
            ..
        } = &self.fields;
        match self.page {
            _ if home.is_empty() || !filter.is_empty() => None,
            Page::Thread if show.is_empty() => Some((home, Target::FirstMate)),
            Page::Task if show == "chat" => Some((home, Target::Task(id.as_str().into()))),
            _ => None,
        }
    }

    /// Nobody need be in front of a wall.
    pub(crate) fn counts_as_a_look(&self) -> bool {
        self.page != Page::Wall
    }

    pub(crate) fn reads_the_history(&self) -> bool {
        self.page == Page::History || (self.page == Page::Task && self.fields.show.is_empty())
    }

    /// Its content depends on nothing but the view.
    pub(super) fn is_alike_for_all(&self) -> bool {
        matches!(
            self.page,
            Page::Board | Page::Hosts | Page::Wall | Page::Needs
        )
    }
}

/// Names a need for as long as it waits, even if its words change.
#[derive(PartialEq)]
pub(crate) struct NeedName {
    pub(crate) home: String,
    pub(crate) id: String,
    pub(crate) which: String,
}

impl NeedName {
    pub(crate) fn of(need: &Need) -> Self {
        let owner = need.card().map_or("", |card| &card.row().owner);
        let receipt = need.receipt().map_or("", |receipt| receipt.id());
        Self {
            home: need.home.id.clone(),
            id: need.id().into(),
            which: words::join([need.kind.word(), owner, need.status_key(), receipt], "."),
        }
    }

    pub(super) fn in_address(fields: &Fields) -> Self {
        Self {
            home: fields.home.clone(),
            id: fields.id.clone(),
            which: fields.which.clone(),
        }
    }

    pub(crate) fn find<'a>(&self, view: &'a View) -> Option<&'a Need> {
        view.needs
            .iter()
            .find(|need| need.id() == self.id && Self::of(need) == *self)
    }

    pub(super) fn fields(&self) -> [(&'static str, &str); 3] {
        [
            ("home", &self.home),
            ("id", &self.id),
            ("which", &self.which),
        ]
    }

    pub(crate) fn address(&self) -> String {
        Page::Need.address(&self.fields())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn any_name_comes_back_from_its_address(home in ".*", id in ".*", which in ".*") {
            let name = NeedName { home, id, which };
            let place = Place::parse(&name.address()).unwrap();
            prop_assert!(place.page == Page::Need && NeedName::in_address(&place.fields) == name);
        }
    }
}
