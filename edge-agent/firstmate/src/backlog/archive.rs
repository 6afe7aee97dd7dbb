//! `data/done-archive.md`, to which tasks-axi moves all but the newest finished rows.

use super::{Body, Heading, Item, Section, row::Fields};
use fleet_proto::dates::{self, DAY};
use std::collections::HashSet;

pub const ARCHIVE: &str = "data/done-archive.md";
/// For this long, work that has landed is still listed, so that a deck that was closed finds it.
const LATELY_DAYS: i64 = 30;
pub(super) const MOST_LANDED: usize = 200;

#[derive(Debug, Default, PartialEq)]
pub struct Archive {
    ids: HashSet<String>,
    /// What has lately landed, newest first.
    pub(super) lately: Vec<Item>,
}

impl Archive {
    pub fn parse(text: &str, now: i64) -> Self {
        let heading = Heading {
            section: Section::Done,
            exact: true,
        };
        let (mut archive, since) = (Self::default(), dates::day(now - LATELY_DAYS * DAY));
        for fields in text.lines().rev().filter_map(Fields::parse) {
            let is_wanted = archive.ids.insert(fields.id.into())
                && archive.lately.len() < MOST_LANDED
                && fields.date(Section::Done).is_some_and(|day| *day >= *since);
            if is_wanted {
                archive
                    .lately
                    .push(Item::new(&fields, heading, Body::default(), 0));
            }
        }
        archive
    }

    pub(super) fn has(&self, id: &str) -> bool {
        self.ids.contains(id)
    }
}
