//! Checks the narrow passes against a full walk, on whatever Firstmate revision the home has.

use super::{
    picture,
    source::{Source, State},
};
use firstmate::{Priority, scan::Scan};
use fleet_proto::{Bearings, Row, Task};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Debug, PartialEq)]
pub(super) enum Finding {
    Agrees,
    /// The home changed meanwhile, so nothing can be told.
    Unsure,
    /// A task read the same before and after the walk, which said otherwise. It may have flickered.
    StateDiffers(String),
    /// A narrow pass fails, or lists other rows.
    Broken(String),
}

/// `scan` is the home as the walk began. `believed` holds the states that were last asked for.
pub(super) async fn audit(
    source: &impl Source,
    walked: &Bearings,
    scan: &Scan,
    believed: &BTreeMap<String, String>,
) -> Finding {
    let listed = match source.backlog_pass().await {
        Ok(listed) => listed,
        Err(error) => return Finding::Broken(error.to_string()),
    };
    let states: BTreeMap<&str, State> = own(&walked.in_flight)
        .map(|row| (&*row.id, (row.state.clone(), String::new())))
        .collect();
    let mut differing = Vec::new();
    for (id, (state, _)) in states.iter().filter(|(id, (state, _))| {
        believed.get(**id) != Some(state) && scan.tasks.contains_key(**id)
    }) {
        match source.ask(id, Priority::Background).await {
            Err(error) => return Finding::Broken(error.to_string()),
            Ok((asked, _))
                if asked != *state && believed.get(*id).is_none_or(|before| *before == asked) =>
            {
                differing.push(*id)
            }
            Ok(_) => {}
        }
    }
    let tasks: Vec<Task> = scan.tasks.keys().map(|id| source.task(id)).collect();
    let Some(now) = source.scan().ok().filter(|now| same_rows(now, scan)) else {
        return Finding::Unsure;
    };
    let narrow = picture::compose(
        &listed,
        tasks.iter().map(|task| (task, states.get(&*task.id))),
    );
    // A walk shares its bound on landed rows with the home's mates, so it may list fewer.
    let sections = [
        ("calls", ids(&narrow.calls) == ids(&walked.calls)),
        ("gates", ids(&narrow.gates) == ids(&walked.gates)),
        (
            "tasks in flight",
            ids(&narrow.in_flight) == ids(&walked.in_flight),
        ),
        (
            "landed rows",
            ids(&narrow.landed).is_superset(&ids(&walked.landed)),
        ),
    ];
    if let Some((name, _)) = sections.iter().find(|(_, same)| !same) {
        return Finding::Broken(format!(
            "its narrow passes list other {name} than its full walk"
        ));
    }
    match differing
        .iter()
        .find(|id| now.tasks.get(**id) == scan.tasks.get(**id))
    {
        Some(id) => Finding::StateDiffers(format!(
            "fm-crew-state.sh and the full walk disagree about {id}"
        )),
        None => Finding::Agrees,
    }
}

/// Whether the two scans would give the same rows, states apart.
pub(super) fn same_rows(one: &Scan, other: &Scan) -> bool {
    one.backlog == other.backlog && one.tasks.keys().eq(other.tasks.keys())
}

pub(super) fn own(rows: &[Row]) -> impl Iterator<Item = &Row> {
    rows.iter().filter(|row| row.owner.is_empty())
}

fn ids(rows: &[Row]) -> BTreeSet<&str> {
    own(rows).map(|row| &*row.id).collect()
}
