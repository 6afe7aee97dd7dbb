//! What a phone is told.

use crate::pages::NeedName;
use fleet_model::{board::Board, events::Matter, needs::Turn, words};
use fleet_proto::{now, short_hash, text};

const BODY_CHARS: usize = 240;

#[derive(Clone, serde::Serialize)]
pub(super) struct Notice {
    pub(super) title: String,
    /// A home's own words. They are left out where others could read them.
    pub(super) body: String,
    /// The page that a tap opens.
    pub(super) path: String,
    /// A notice replaces an earlier one with its tag, so one that arrives twice shows once.
    pub(super) tag: String,
    /// Of the needs that wait, for the badge of the app.
    #[serde(skip_serializing_if = "Option::is_none")]
    count: Option<usize>,
    /// The notice with its tag is over.
    pub(super) is_a_withdrawal: bool,
}

impl Notice {
    pub(super) fn new(title: &str, body: &str, path: &str) -> Self {
        Self {
            title: title.into(),
            body: text::brief(body, BODY_CHARS),
            path: path.into(),
            tag: short_hash(&[title, path]),
            count: None,
            is_a_withdrawal: false,
        }
    }

    /// It has the tag of the notice that it withdraws, so that it replaces that at the push service.
    pub(super) fn withdrawing(tag: &str, board: &Board) -> Self {
        let needs = board.needs(now());
        let title = words::sentence_case(&words::needs_you(&needs, board));
        let notice = Self::new(&title, "What you were told of has been seen to.", "/");

        Self {
            count: Some(needs.count(Turn::Captain)),
            tag: tag.into(),
            is_a_withdrawal: true,
            ..notice
        }
    }

    pub(super) fn of(matters: &[Matter], board: &Board) -> Self {
        let mut notice = Self::about(matters, board);
        if let Some(keys) = super::withdrawing::keys_of(matters) {
            notice.tag = short_hash(&[&format!("{keys:?}")]);
        }
        Self {
            count: Some(board.needs(now()).count(Turn::Captain)),
            ..notice
        }
    }

    fn about(matters: &[Matter], board: &Board) -> Self {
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
