//! The history's lines, and questions about it.

use super::line;
use crate::{
    events::{Happening, HistoryQuery},
    search::Search,
};
use fleet_proto as wire;

/// Both directions of a conversion between two structs whose fields are the same.
macro_rules! alike {
    ($ours:ty, $theirs:ty; texts: $($text:ident)*; others: $($other:ident)*) => {
        impl From<$ours> for $theirs {
            fn from(it: $ours) -> Self {
                Self { $($text: it.$text,)* $($other: it.$other,)* }
            }
        }

        impl From<$theirs> for $ours {
            fn from(it: $theirs) -> Self {
                Self { $($text: line(it.$text),)* $($other: it.$other,)* }
            }
        }
    };
}

alike!(Happening, wire::Happening;
    texts: home label task kind title detail who;
    others: ended at noticed_at is_foreign);
alike!(HistoryQuery, wire::HistoryRequest; texts: home task only; others: since before most);
alike!(Search, wire::SearchRequest; texts: typed home; others:);
