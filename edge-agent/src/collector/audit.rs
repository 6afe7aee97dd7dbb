//! Checks what the narrow passes put on show against a full walk, on whatever revision the home
//! has.

use super::{
    backlog::Reading,
    rows::{self, CrewState, Listing, own},
    source::Source,
};
use firstmate::{Error, Priority, scan::Scan};
use fleet_proto::{Bearings, Row, Task};
use std::collections::{BTreeMap, BTreeSet};

pub(super) enum Finding {
    /// With the backlog pass that was checked, which is the one to show from now on.
    Agrees(Box<Listing>),
    /// The home changed meanwhile, so nothing can be told.
    Unsure,
    /// It may have been chance: a pass ran out of time on a busy host, or a task read the same before
    /// and after a walk that said otherwise.
    Suspect(String),
    /// A narrow pass fails, or gives other rows.
    Broken(String),
}

/// A full walk, and the home as it was when that began.
#[derive(Clone)]
pub(super) struct Walked {
    pub(super) listing: Listing,
    pub(super) reading: Reading,
    pub(super) scan: Scan,
}

/// `believed` holds the state words that were last asked for.
pub(super) async fn audit(
    source: &impl Source,
    walk: &Walked,
    believed: &BTreeMap<String, String>,
) -> Finding {
    match compare(source, walk, believed).await {
        Ok(finding) => finding,
        Err(error) if error.is_timeout() => Finding::Suspect(error.to_string()),
        Err(error) => Finding::Broken(error.to_string()),
    }
}

async fn compare(
    source: &impl Source,
    walk: &Walked,
    believed: &BTreeMap<String, String>,
) -> Result<Finding, Error> {
    let Walked { reading, scan, .. } = walk;
    let pass = Listing::new(source.backlog_pass(&reading.text).await?, reading);
    let walked = rows::from_listing(&walk.listing, reading);
    let differing = differing_states(source, walk, believed).await?;
    let tasks: Vec<Task> = scan.tasks.keys().map(|id| source.task(id).0).collect();
    let Some(now) = source.scan().ok().filter(|now| same_rows(now, scan)) else {
        return Ok(Finding::Unsure);
    };
    let state_in_walk = |task: &Task| {
        let row = own(&walked.in_flight).find(|row| row.id == task.id);
        row.map(CrewState::of_row).unwrap_or_default()
    };
    let mut narrow = rows::from_listing(&pass, reading);
    let states = tasks.iter().map(|task| (task, state_in_walk(task)));
    rows::add_tasks(&mut narrow, &reading.backlog, states);
    if let Some(section) = differing_section(&narrow, &walked) {
        return Ok(Finding::Broken(format!(
            "its narrow passes give other {section} than its full walk"
        )));
    }
    let is_unchanged = |id: &&str| now.tasks.get(*id) == scan.tasks.get(*id);
    Ok(match differing.into_iter().find(is_unchanged) {
        Some(id) => Finding::Suspect(format!(
            "fm-crew-state.sh and the full walk disagree about {id}"
        )),
        None => Finding::Agrees(Box::new(pass)),
    })
}

/// The tasks of which `fm-crew-state.sh` says the same as before the walk, and not what the walk
/// said.
async fn differing_states<'a>(
    source: &impl Source,
    walk: &'a Walked,
    believed: &BTreeMap<String, String>,
) -> Result<Vec<&'a str>, Error> {
    let mut differing = Vec::new();
    for row in own(&walk.listing.rows.in_flight) {
        let before = believed.get(&row.id);
        if before == Some(&row.state) || !walk.scan.tasks.contains_key(&row.id) {
            continue;
        }
        let asked = source.ask(&row.id, Priority::Background).await?.state.word;
        // A walk gives up on a slow task, and then says this.
        let walk_gave_up = row.state == "unknown";
        if asked != row.state && !walk_gave_up && before.is_none_or(|before| *before == asked) {
            differing.push(&*row.id);
        }
    }
    Ok(differing)
}

fn differing_section(narrow: &Bearings, walked: &Bearings) -> Option<&'static str> {
    let ids = |rows| own(rows).map(|row| &row.id).collect::<BTreeSet<_>>();
    if wording(&narrow.calls) != wording(&walked.calls) {
        Some("calls")
    } else if wording(&narrow.gates) != wording(&walked.gates) {
        Some("gates")
    } else if ids(&narrow.in_flight) != ids(&walked.in_flight) {
        Some("tasks in flight")
    } else if !wording(&narrow.landed).is_superset(&wording(&walked.landed)) {
        // A walk shares its bound on landed rows with the home's mates, so it may list fewer.
        Some("landed rows")
    } else {
        None
    }
}

/// What the home's own cards say.
fn wording(rows: &[Row]) -> BTreeSet<[&str; 5]> {
    let fields = own(rows).map(|row| {
        [
            &row.id,
            &row.title,
            &row.detail,
            &row.blocked_by,
            &row.artifact,
        ]
    });
    fields.map(|fields| fields.map(String::as_str)).collect()
}

/// Whether the two scans would give the same rows, states apart.
pub(super) fn same_rows(one: &Scan, other: &Scan) -> bool {
    one.backlog == other.backlog && one.tasks.keys().eq(other.tasks.keys())
}
