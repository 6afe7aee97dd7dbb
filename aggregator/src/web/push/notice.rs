//! What a phone is told.

use crate::web::{pages::NeedName, site::View};
use fleet_model::{events::Matter, words};
use fleet_proto::{short_hash, text};

/// From this many at once, a phone gets one notice for them all.
const BURST: usize = 3;
const BODY_CHARS: usize = 240;

#[derive(Clone, serde::Serialize)]
pub(super) struct Notice {
    pub(super) title: String,
    /// A home's own words. They are left out where others could read them.
    pub(super) body: String,
    /// The page that a tap opens.
    pub(super) path: String,
    /// A notice replaces an earlier one with its tag, so one that arrives twice shows once.
    tag: String,
}

impl Notice {
    pub(super) fn new(title: &str, body: &str, path: &str) -> Self {
        Self {
            title: title.into(),
            body: text::brief(body, BODY_CHARS),
            path: path.into(),
            tag: short_hash(&[title, body, path]),
        }
    }

    /// Each notice, with how many of the matters it tells of, in their order.
    pub(super) fn for_all(matters: &[Matter], view: &View) -> Vec<(Self, usize)> {
        if matters.len() < BURST {
            return matters.iter().map(|it| (Self::of(it, view), 1)).collect();
        }
        let tally = words::tally(matters.iter().map(Matter::topic));
        let title = format!("{} need you: {tally}", matters.len());
        vec![(Self::new(&title, "", "/"), matters.len())]
    }

    fn of(matter: &Matter, view: &View) -> Self {
        let (subject, path) = match matter {
            Matter::Need(need) => (need.name(), NeedName::of(need).address()),
            Matter::Landed(card) => (format!("{}/{}", card.home, card.id()), "/history".into()),
            Matter::Lost(home) => (view.board.host_of(&home.state).into(), "/hosts".into()),
        };
        let heading = words::notice_heading(matter.topic());
        let (title, detail) = matter.words();
        let body = words::join([&title, &detail], " · ");
        Self::new(&format!("{heading}: {subject}"), &body, &path)
    }
}
