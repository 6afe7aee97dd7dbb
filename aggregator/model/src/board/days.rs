//! A call that was put off returns when its day begins for the captain. Firstmate goes by UTC.

use super::health;
use crate::{receipts::Receipt, verbs::Verb};
use fleet_proto::{HomeState, Row, Standing, dates};
use std::sync::Arc;

/// The clocks by which days begin.
pub(super) struct Calendar<'a> {
    /// Newest first. Whoever put a call off did so by their own clock.
    pub(super) receipts: &'a [Arc<Receipt>],
    /// For a call that was put off in some other way: the seconds that this machine is ahead of UTC.
    pub(super) utc_offset: i64,
}

impl Calendar<'_> {
    /// `None` for a row that has no day, or that waits for something else.
    fn returns_at(&self, home: &str, row: &Row) -> Option<i64> {
        let hold = row.hold.as_ref().filter(|it| !it.until.is_empty())?;
        if !matches!(hold.standing(), Standing::Live | Standing::Dated) {
            return None;
        }
        let actions = self.receipts.iter().filter(|it| it.home() == home);
        let put_off = actions.map(|it| it.action()).find(|action| {
            action.verb == Verb::Defer
                && action.task == row.id
                && action.field("until") == hold.until
        });
        let offset = put_off.and_then(|action| action.field("utc_offset").parse().ok());
        Some(dates::parse(&hold.until)? - offset.unwrap_or(self.utc_offset))
    }

    /// Moves each such call to where it belongs now. Gives the next time at which one returns.
    pub(super) fn restand(&self, state: &mut Arc<HomeState>, now: i64) -> Option<i64> {
        let rows = health::report(state).bearings.as_ref()?;
        let (mut next, mut misplaced) = (None::<i64>, Vec::new());
        for row in rows.holds() {
            let Some(time) = self.returns_at(&state.id, row) else {
                continue;
            };
            if time > now {
                next = Some(next.map_or(time, |next| next.min(time)));
            }
            if is_dated(row) != (time > now) {
                misplaced.push(row.id.clone());
            }
        }
        if !misplaced.is_empty() {
            let rows = Arc::make_mut(state).report.as_mut()?.bearings.as_mut()?;
            let is_misplaced = |row: &mut Row| row.hold.is_some() && misplaced.contains(&row.id);
            let early: Vec<Row> = rows.calls.extract_if(.., is_misplaced).collect();
            let late = rows.gates.extract_if(.., is_misplaced);
            rows.calls.extend(late.map(turned_over));
            rows.gates.extend(early.into_iter().map(turned_over));
        }
        next
    }
}

fn is_dated(row: &Row) -> bool {
    row.hold
        .as_ref()
        .is_some_and(|it| it.standing() == Standing::Dated)
}

/// A dated call as a live one, or a live one as dated.
fn turned_over(mut row: Row) -> Row {
    let was_dated = is_dated(&row);
    let hold = row.hold.get_or_insert_default();
    (hold.standing, hold.why) = match was_dated {
        true => (Standing::Live.into(), String::new()),
        false => (Standing::Dated.into(), format!("until {}", hold.until)),
    };
    let reason = fleet_proto::text::brief(&hold.reason, usize::MAX);
    row.detail = crate::words::join([&hold.why, &reason], ": ");
    row
}
