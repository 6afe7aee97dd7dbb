//! Keeps watch over the agents of one home, at almost no cost while they are idle.
//!
//! Each look only compares the stamps of their files. A screen is read when those give cause, and
//! the host's processes are listed only for an agent that has not been found.

mod from_afar;
mod watched;

pub use from_afar::look_from_afar;

use crate::{
    Stop, Target,
    find::{self, Search},
    transcript,
};
use firstmate::Home;
use fleet_os::files;
use fleet_proto::{Activity, FIRST_MATE};
use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    time::Duration,
};
use tokio::time::Instant;
use watched::Watched;

/// An agent is looked for this often in the first moments after its task's facts have changed, and
/// then after a quarter of the time that has passed.
const WHILE_LAUNCHING: Duration = Duration::from_millis(500);
/// A task's facts are written before its agent starts.
const LAUNCH_SECS: i64 = 20;
/// On a busy host a search is slow, and must not make it busier. So the rest after one is at least
/// this many times as long as it took, within [`LONGEST_REST`].
const REST_PER_SEARCH: u32 = 8;
const LONGEST_REST: Duration = Duration::from_secs(30);

#[derive(Clone, Copy)]
pub struct Pace {
    /// Between two looks at what gives no sign of a change.
    pub slow_check: Duration,
    /// Between two counts of an agent's tokens.
    pub counting: Duration,
}

pub struct Lookout {
    home: Home,
    dir: PathBuf,
    first_mate_pane: String,
    pace: Pace,
    /// By task, or `first-mate`.
    crew: BTreeMap<String, Watched>,
}

impl Lookout {
    pub fn new(home: Home, dir: &Path, first_mate_pane: &str, pace: Pace) -> Self {
        Self {
            home,
            dir: dir.into(),
            first_mate_pane: first_mate_pane.into(),
            pace,
            crew: BTreeMap::new(),
        }
    }

    /// What the first mate and these workers are doing, in the order of their names.
    pub async fn look(&mut self, workers: &[String]) -> Vec<Activity> {
        self.crew
            .retain(|name, _| name == FIRST_MATE || workers.contains(name));
        let names = workers.iter().map(String::as_str).chain([FIRST_MATE]);
        let new: Vec<&str> = names
            .filter(|name| !self.crew.contains_key(*name))
            .collect();
        if !new.is_empty() {
            let mut sessions = crate::roll::sessions(&self.home, |task| new.contains(&task));
            for name in new {
                let own = sessions.extract_if(.., |it| it.task == name).collect();
                self.crew.insert(name.into(), Watched::new(name, own));
            }
        }
        self.find_the_missing().await;
        let mut activities = Vec::new();
        for watched in self.crew.values_mut() {
            activities.extend(watched.look(&self.home, self.pace).await);
        }
        activities
    }

    async fn find_the_missing(&mut self) {
        let (now, mut due) = (Instant::now(), Vec::new());
        // Of the oldest listing that would do for all who are due.
        let mut greatest_age = Duration::MAX;
        for (name, watched) in &mut self.crew {
            let record = Target::named(name, "").record_in(&self.dir);
            if watched.has_changed_hands(files::stamp(&record)) {
                greatest_age = Duration::ZERO;
            } else if watched.search_at.is_none_or(|at| at > now) {
                continue;
            }
            let age = fleet_proto::now() - transcript::written_at(&record);
            let rest = rest_after_search(age, self.pace);
            greatest_age = greatest_age.min(rest / 2);
            due.push((watched, rest, age < LAUNCH_SECS));
        }
        if due.is_empty() {
            return;
        }
        let search = Search::since(&self.home, now.checked_sub(greatest_age).unwrap_or(now)).await;
        let searched = Instant::now();
        let least_rest = (REST_PER_SEARCH * (searched - now)).min(LONGEST_REST);
        for (watched, rest, is_launching) in due {
            watched.search_at = Some(searched + rest.max(least_rest));
            let Some(search) = &search else { continue };
            let name = watched.name().to_owned();
            match search
                .agent(Target::named(&name, &self.first_mate_pane))
                .await
            {
                Ok(agent) => watched.found(agent),
                Err(missing) => {
                    let is_sure = watched.has_been_seen()
                        || (!is_launching && was_launched(&self.home, search, &name).await);
                    watched.not_found(missing.stop.filter(|_| is_sure));
                }
            }
        }
    }

    /// Whether some agent's screen has only been seen blank so far, and will soon be read again.
    pub fn awaits_a_screen(&self) -> bool {
        self.crew.values().any(Watched::awaits_its_screen)
    }

    /// Where a write is a cue to look again.
    pub fn folders(&self) -> BTreeSet<PathBuf> {
        self.crew.values().flat_map(Watched::folders).collect()
    }

    /// When to look again if no cue comes.
    pub fn next_look(&self) -> Instant {
        let soonest = self.crew.values().filter_map(Watched::next_look).min();
        soonest.unwrap_or_else(|| Instant::now() + self.pace.slow_check)
    }
}

/// Before the next search for an agent whose task's facts were written `age` seconds ago.
fn rest_after_search(age: i64, pace: Pace) -> Duration {
    if age >= LAUNCH_SECS {
        return pace.slow_check;
    }
    let passed = Duration::from_secs(age.max(0) as u64);
    (passed / 4).max(WHILE_LAUNCHING).min(pace.slow_check)
}

/// Whether a task whose agent has never been seen surely had one on this host. Its panes may also
/// be somewhere that is out of sight from here.
async fn was_launched(home: &Home, search: &Search<'_>, task: &str) -> bool {
    match find::endpoint(home, task).await {
        Ok(it) => {
            let has_its_folders = [&it.folder, &it.scratch]
                .iter()
                .all(|it| Path::new(it).is_dir());
            has_its_folders || search.has_session_of(&it.place).await
        }
        Err(_) => false,
    }
}

impl From<Stop> for fleet_proto::Halt {
    fn from(stop: Stop) -> Self {
        use fleet_proto::Cause;
        let (cause, until) = match stop {
            Stop::Limit(until) => (Cause::Limit, until),
            Stop::Login => (Cause::Login, None),
            Stop::Context => (Cause::Context, None),
            Stop::Overloaded => (Cause::Overloaded, None),
            Stop::Exited => (Cause::Exited, None),
            Stop::Gone => (Cause::Gone, None),
        };
        Self {
            cause: cause.into(),
            until: until.unwrap_or(0),
            ..Self::default()
        }
    }
}
