//! Which landed work is new since a home was first seen. A backlog gives only days, so this goes by
//! what the last report had.

use fleet_proto::Bearings;
use std::collections::HashMap;

/// `old` is `None` at first sight, when the collector's own guess stands.
pub(super) fn date_landings(old: Option<&Bearings>, new: &mut Bearings, now: i64) {
    let Some(old) = old else { return };
    let known = old.landed.iter().chain(&old.earlier_landed);
    let known: HashMap<_, _> = known
        .map(|it| ((&it.owner, &it.id), it.opened_at))
        .collect();
    // After a list that was cut, an earlier row may only have come into sight.
    let if_earlier = if old.lists_all_landed { now } else { 0 };
    for (rows, if_new) in [
        (&mut new.landed, now),
        (&mut new.earlier_landed, if_earlier),
    ] {
        for row in rows {
            row.opened_at = known.get(&(&row.owner, &row.id)).copied().unwrap_or(if_new);
        }
    }
}
