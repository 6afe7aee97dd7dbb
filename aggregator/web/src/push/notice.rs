//! What a phone is told.

use crate::pages::NeedName;
use fleet_model::{board::Board, events::Matter, words};
use fleet_proto::{short_hash, text};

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

    pub(super) fn of(matters: &[Matter], board: &Board) -> Self {
        let [matter] = matters else {
            let tally = words::tally(matters.iter().map(Matter::topic));
            return Self::new(&format!("{} need you: {tally}", matters.len()), "", "/");
        };
        let path = match matter {
            Matter::Need(need) => NeedName::of(need).address(),
            Matter::Reply(reply) => crate::pages::chat_address(&reply.home.id),
            Matter::Landed(_) => "/history".into(),
            Matter::Lost(_) | Matter::Back(_) => "/hosts".into(),
        };
        Self::new(
            &words::notice_title(matter, board),
            &words::notice_body(matter),
            &path,
        )
    }
}
