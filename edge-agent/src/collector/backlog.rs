//! Follows a home's backlog: which text of it to believe, and since when each hold has stood.

use firstmate::backlog::{Archive, Backlog, Rules};
use fleet_proto::Row;
use std::{collections::HashMap, sync::Arc, time::Duration};
use tokio::time::Instant;

/// A text that looks cut short is believed once it has stood for this long.
pub(super) const HALF_WRITTEN_FOR: Duration = Duration::from_secs(2);

/// One whole text of the backlog.
#[derive(Clone, Default)]
pub(super) struct Reading {
    pub(super) text: Arc<str>,
    pub(super) backlog: Arc<Backlog>,
    /// A row for each captain hold, in the order of the file.
    pub(super) holds: Arc<[Row]>,
}

impl Reading {
    /// Firstmate's snapshot takes many seconds over such a backlog, or fails.
    pub(super) fn is_long(&self) -> bool {
        self.text.len() > 128 << 10
    }
}

/// What is known of the moment at which a text was written.
#[derive(Clone, Copy)]
pub(super) enum Written {
    /// The file is in sight, so a hold that was not in the last text was made at this time.
    At(i64),
    /// It is read now and then from afar.
    Unknown,
}

#[derive(Default)]
pub(super) struct Follower {
    reading: Option<Reading>,
    /// A text that may be half written, and since when it has stood.
    doubted: Option<(String, Instant)>,
    /// The next text is read with it.
    pub(super) archive: Arc<Archive>,
}

impl Follower {
    pub(super) fn reading(&self) -> Option<&Reading> {
        self.reading.as_ref()
    }

    /// When to offer the file again, if its last text was not believed.
    pub(super) fn look_again_at(&self) -> Option<Instant> {
        let (_, since) = self.doubted.as_ref()?;
        Some(*since + HALF_WRITTEN_FOR)
    }

    pub(super) fn forget_doubt(&mut self) {
        self.doubted = None;
    }

    /// Whether `text` is whole. A writer that does not rename its file leaves it cut short for a
    /// moment, which would close calls and raise them again, or raise one without its date.
    pub(super) fn believes(&mut self, text: &str, written: Written) -> bool {
        let has_stood = match (&self.doubted, &self.reading, written) {
            (Some((doubted, since)), ..) if doubted == text => since.elapsed() >= HALF_WRITTEN_FOR,
            (_, None, Written::At(time)) => {
                fleet_proto::now() - time > HALF_WRITTEN_FOR.as_secs() as i64
            }
            _ => false,
        };
        let last = self.reading.as_ref().map_or("", |reading| &reading.text);
        if has_stood || !looks_cut_short(text, last) {
            self.doubted = None;
            return true;
        }
        if self.doubted.as_ref().is_none_or(|(known, _)| known != text) {
            self.doubted = Some((text.to_owned(), Instant::now()));
        }
        false
    }

    /// `annotate` adds what the home's other files say of a hold.
    pub(super) fn adopt(
        &mut self,
        text: &str,
        written: Written,
        rules: Rules,
        annotate: impl Fn(&mut Row),
    ) {
        let last = self.reading.take();
        let (text, backlog) = match &last {
            Some(last) if *last.text == *text && last.backlog.has_archive(&self.archive) => {
                (last.text.clone(), last.backlog.clone())
            }
            _ => (
                text.into(),
                Arc::new(Backlog::parse(text).with_archive(self.archive.clone())),
            ),
        };
        let earlier = last.iter().flat_map(|last| last.holds.iter());
        let earlier: HashMap<&str, &Row> = earlier.map(|row| (&*row.id, row)).collect();
        let now = fleet_proto::now();
        let holds = backlog.holds().map(|item| {
            let mut row = backlog.hold_row(item, rules, now);
            let (opened_at, exact) = match (
                earlier.get(&*row.id).filter(|it| asks_the_same(it, &row)),
                written,
            ) {
                _ if is_exact(&row) => (row.opened_at, true),
                (Some(earlier), _) => (earlier.opened_at, is_exact(earlier)),
                (None, Written::At(time)) if last.is_some() => (time, true),
                _ if row.opened_at > 0 => (row.opened_at, false),
                (None, Written::At(time)) => (time, false),
                (None, Written::Unknown) => (now, false),
            };
            row.opened_at = opened_at.min(now);
            row.hold.get_or_insert_default().since_exact = exact;
            annotate(&mut row);
            row
        });
        let holds = holds.collect();
        self.reading = Some(Reading {
            text,
            backlog,
            holds,
        });
    }
}

fn asks_the_same(one: &Row, other: &Row) -> bool {
    one.hold.as_ref().map(|it| &it.reason) == other.hold.as_ref().map(|it| &it.reason)
}

fn is_exact(row: &Row) -> bool {
    row.hold.as_ref().is_some_and(|hold| hold.since_exact)
}

fn looks_cut_short(text: &str, last: &str) -> bool {
    let headings = |text: &str| text.lines().filter(|it| it.starts_with("## ")).count();
    let is_start_of_last = text.len() < last.trim_end().len() && last.starts_with(text);
    // Some editors never end the last line, so only one that has changed tells anything.
    let ends_in_a_new_line_part =
        !text.ends_with('\n') && text.lines().next_back() != last.lines().next_back();
    is_start_of_last || ends_in_a_new_line_part || headings(text) < headings(last)
}

#[cfg(test)]
mod tests {
    use super::*;

    const DATED: &str = "## Queued\n- [ ] a - T (hold: why) (hold-kind: captain) (hold-until: \
                         2999-01-01)\n  an option\n## Done\n";

    fn take(follower: &mut Follower, text: &str, time: i64) -> bool {
        let believed = follower.believes(text, Written::At(time));
        if believed {
            follower.adopt(text, Written::At(time), Rules::default(), |_| {});
        }
        believed
    }

    #[tokio::test(start_paused = true)]
    async fn no_part_of_a_file_is_believed_until_it_has_stood() {
        for last in [DATED, "## Queued\n## Done\n"] {
            let mut follower = Follower::default();
            assert!(take(&mut follower, last, 1));
            for end in 0..DATED.len() - 1 {
                assert!(!take(&mut follower, &DATED[..end], 2), "{end}");
            }
            assert!(!take(&mut follower, "## Queued", 2));
            tokio::time::sleep_until(follower.look_again_at().unwrap()).await;
            assert!(take(&mut follower, "## Queued", 2));
        }
    }

    #[tokio::test]
    async fn a_file_that_never_ends_its_last_line_is_believed_at_once() {
        let mut follower = Follower::default();
        assert!(take(&mut follower, "## Queued\n## Done", 1));
        assert!(take(&mut follower, DATED.trim_end(), 2));
    }

    #[tokio::test]
    async fn each_hold_has_its_own_age() {
        let hold = |id: &str, tags: &str| {
            format!("- [ ] {id} - T {tags} (hold: x) (hold-kind: captain)\n")
        };
        let first = [
            "## Queued\n".to_owned(),
            hold("stamped", ""),
            "  Captain hold set: 2001-09-09T01:46:40Z\n".into(),
            hold("filed", "(since 1970-01-02)"),
            hold("work", "(kind: ship) (since 1970-01-02)"),
        ]
        .concat();
        let mut follower = Follower::default();
        take(&mut follower, &first, 500_000);
        take(
            &mut follower,
            &(first + &hold("seen", "(since 1970-01-02)")),
            600_000,
        );
        let holds = follower.reading().unwrap().holds.iter();
        assert_eq!(
            holds
                .map(|row| (row.opened_at, is_exact(row)))
                .collect::<Vec<_>>(),
            [
                (1_000_000_000, true),
                (500_000, false),
                (500_000, false),
                (600_000, true)
            ]
        );
    }
}
