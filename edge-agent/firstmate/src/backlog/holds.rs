//! Turns backlog items into the rows of a board.

use super::{Backlog, Item, Section, archive::MOST_LANDED};
use fleet_proto::dates::{self, DAY};
use fleet_proto::{Bearings, Hold, Row, Standing, text};
use std::{cmp::Reverse, collections::HashMap};

/// The words for which an older snapshot hides a hold, wherever they stand in it.
const SET_ASIDE_WORDS: [&str; 4] = ["DEFERRED", "SUPERSEDED", "NOT REQUIRED", "NOT-REQUIRED"];
const USUAL_AGE_DAYS: i64 = 14;
/// Firstmate's `done_keep`.
const USUAL_ROWS_KEPT: usize = 10;

/// Which undated, unblocked holds a home's Firstmate sets aside.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Rules {
    /// Those that are marked deferred, superseded or not required.
    #[default]
    ByWording,
    /// Those that have waited for this many days.
    ByAge { days: i64 },
}

impl Rules {
    /// From the source or the help of `fm-fleet-snapshot.sh`.
    pub(crate) fn of(script: &str, age_setting: Option<&str>) -> Self {
        if !script.contains("hold_bucket") {
            return Self::ByWording;
        }
        let days = age_setting.and_then(|days| days.parse().ok());
        Self::ByAge {
            days: days.unwrap_or(USUAL_AGE_DAYS),
        }
    }
}

impl Backlog {
    /// Whether any hold would stand differently under the two kinds of [`Rules`].
    pub fn depends_on_rules(&self, now: i64) -> bool {
        let by_age = Rules::ByAge {
            days: USUAL_AGE_DAYS,
        };
        self.holds().any(|item| {
            self.standing(item, by_age, now) != self.standing(item, Rules::ByWording, now)
        })
    }

    pub fn holds(&self) -> impl Iterator<Item = &Item> {
        self.items().filter(|item| item.is_captain_hold())
    }

    /// The row of a captain hold. Its `opened_at` is 0 where the backlog does not tell.
    pub fn hold_row(&self, item: &Item, rules: Rules, now: i64) -> Row {
        let (standing, why) = self.standing(item, rules, now);
        let held_at = item.body.held_at.as_deref();
        let exact_time = held_at.filter(|time| time.contains('T'));
        let exact_time = exact_time.and_then(dates::parse);
        // A date says only that the hold was there by the end of that day.
        let end_of_day = held_at.and_then(dates::parse).map(|start| start + DAY);
        let reason = text::brief(&item.hold, usize::MAX);
        Row {
            detail: match standing {
                Standing::Live => reason,
                _ => format!("{why}: {reason}"),
            },
            kind: item.kind.clone(),
            digest: item.digest.clone(),
            opened_at: exact_time
                .or(end_of_day.filter(|end| *end <= now))
                .unwrap_or(0),
            hold: Some(Box::new(Hold {
                reason: item.hold.clone(),
                body: item.body.text.clone(),
                standing: standing.into(),
                why,
                since_exact: exact_time.is_some(),
                fault: item.fault().unwrap_or_default(),
                receipts: item.body.receipts.clone(),
                round: item.round(),
                until: item.until().unwrap_or_default().into(),
                ..Hold::default()
            })),
            ..self.plain_row(item)
        }
    }

    /// What the row says by itself, for while the snapshot has not listed it.
    pub fn plain_row(&self, item: &Item) -> Row {
        let is_done = item.section == Section::Done;
        Row {
            id: item.id.clone(),
            title: item.title.clone(),
            repo: item.repo.clone(),
            detail: text::brief(if is_done { "" } else { &item.hold }, 40),
            blocked_by: if is_done {
                String::new()
            } else {
                self.open_blockers(item)
            },
            artifact: item.artifact.clone(),
            kind: if is_done { item.landed_kind() } else { "" }.into(),
            ..Row::default()
        }
    }

    pub(super) fn sort_landed(&mut self) {
        let landed = self
            .first_with_id
            .values()
            .filter(|at| self.items[**at].has_landed());
        let mut landed: Vec<usize> = landed.copied().collect();
        landed.sort_by_key(|at| Reverse((&self.items[*at].date, &self.items[*at].id)));
        self.landed = landed;
    }

    /// The finished work that is still in the backlog, newest first.
    pub fn landed(&self) -> impl Iterator<Item = &Item> {
        self.landed.iter().map(|at| &self.items[*at])
    }

    /// Lists what has lately landed besides the landed rows, and marks what did so today or yesterday.
    pub fn add_earlier_landed(&self, rows: &mut Bearings, now: i64) {
        let yesterday = dates::day(now - DAY);
        let seen_at = |item: &Item| {
            let day = item.date.as_deref().filter(|day| **day >= *yesterday);
            day.map_or(0, |_| now - now % DAY)
        };
        let is_archived = |item: &&Item| item.has_landed() && self.get(&item.id).is_none();
        let archived = self.archive.lately.iter().filter(is_archived);
        let own = rows.landed.iter_mut().filter(|row| row.owner.is_empty());
        let mut listed: HashMap<String, &mut Row> = own.map(|row| (row.id.clone(), row)).collect();
        rows.earlier_landed.clear();
        for item in self.landed().take(MOST_LANDED).chain(archived) {
            match listed.get_mut(&item.id) {
                Some(row) => row.opened_at = seen_at(item),
                None => rows.earlier_landed.push(Row {
                    opened_at: seen_at(item),
                    ..self.plain_row(item)
                }),
            }
        }
        rows.lists_all_landed = true;
    }

    /// Whether the archive could say anything of it: it may have been pruned, or names a stranger.
    pub fn may_have_an_archive(&self) -> bool {
        let mut blockers = self.holds().flat_map(|item| &item.blockers);
        let finished = self
            .items
            .iter()
            .filter(|item| item.section == Section::Done);
        finished.count() >= USUAL_ROWS_KEPT || blockers.any(|id| self.get(id).is_none())
    }

    /// Their ids, separated by commas. A blocker that is nowhere to be found still blocks.
    fn open_blockers(&self, item: &Item) -> String {
        let mut open: Vec<&str> = Vec::new();
        for id in &item.blockers {
            let is_done = self
                .get(id)
                .map_or(self.archive.has(id), |it| it.section == Section::Done);
            if !is_done && !open.contains(&id.as_str()) {
                open.push(id);
            }
        }
        open.join(",")
    }

    /// With the reason for any standing but live.
    fn standing(&self, item: &Item, rules: Rules, now: i64) -> (Standing, String) {
        let blockers = self.open_blockers(item);
        if !blockers.is_empty() {
            return (Standing::Blocked, format!("after {blockers}"));
        }
        // Firstmate compares the dates as text, so one that does not exist still counts.
        if let Some(until) = item.until().filter(|until| **until > *dates::day(now)) {
            return (Standing::Dated, format!("until {until}"));
        }
        let set_aside = match rules {
            // Its day has come, which is what its wording was about.
            Rules::ByWording if item.until.is_some() => None,
            Rules::ByWording => item.set_aside_mark(),
            Rules::ByAge { days } => item
                .undated_age_in_days(now)
                .filter(|age| *age >= days)
                .map(|age| format!("set aside after {age} days")),
        };
        match set_aside {
            Some(why) => (Standing::SetAside, why),
            None => (Standing::Live, String::new()),
        }
    }
}

impl Item {
    /// Whether Firstmate's snapshot passes over the section that it is in.
    pub fn is_unlisted(&self) -> bool {
        self.unlisted
    }

    /// A row that names a report is a scout's, even if it has lost its tag.
    pub(super) fn landed_kind(&self) -> &str {
        match self.artifact.starts_with("data/") {
            true => "scout",
            false => &self.kind,
        }
    }

    /// A call that was answered is no landing.
    fn has_landed(&self) -> bool {
        self.section == Section::Done && self.hold_kind != "captain"
    }

    fn undated_age_in_days(&self, now: i64) -> Option<i64> {
        if self.until.is_some() {
            return None;
        }
        let since = self.body.held_at.as_ref().or(self.date.as_ref())?;
        Some((now - dates::parse(since)?).div_euclid(DAY))
    }

    /// A mark is in capitals, or leads the reason. The same word inside a question, as in "eager or
    /// deferred loading?", hides it from the snapshot by accident, and such a call is live.
    fn set_aside_mark(&self) -> Option<String> {
        let capitals = self.hold.to_uppercase();
        let is_mark = |word: &&&str| {
            let leads = capitals.starts_with(**word) && !self.hold.contains('?');
            leads || self.hold.contains(**word) || self.body.text.starts_with(**word)
        };
        let word = SET_ASIDE_WORDS.iter().find(is_mark)?;
        Some(format!("set aside as {}", word.to_lowercase()))
    }
}
