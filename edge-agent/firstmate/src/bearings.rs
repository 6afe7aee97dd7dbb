//! Reads the output of `fm-bearings-snapshot.sh --json`, in the shape of any known revision.

use crate::{Error, pattern};
use fleet_proto::{Bearings, Cut, Mirrored, Row};
use serde_json::Value;
use std::collections::HashMap;

const SCHEMA: &str = "fm-bearings.v1";

/// Each section that is read, with the fields that every revision gives its rows.
pub(crate) const SECTIONS: [(&str, &[&str]); 4] = [
    ("in_flight", &["id", "kind", "state", "doing"]),
    ("decisions_open", &["id", "key", "summary", "owner"]),
    ("gates", &["id", "title", "blocked_by", "reason", "owner"]),
    ("landed", &["id", "what", "artifact", "owner"]),
];

pub(crate) fn json(text: &str) -> Result<Value, Error> {
    // Half a surrogate pair is not JSON to serde, and would cost every row instead of one
    // character.
    let whole = pattern!(r"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)");
    let mend = |found: &regex_lite::Captures| {
        found
            .get(1)
            .map_or(found[0].to_owned(), |_| "\u{fffd}".into())
    };
    serde_json::from_str(text)
        .or_else(|error| match text.contains("\\u") {
            true => serde_json::from_str(&whole.replace_all(text, mend)),
            // The search takes seconds in a flood of output.
            false => Err(error),
        })
        .map_err(|error| {
            Error::Failed(format!(
                "the snapshot is not whole JSON ({error}); run `deck doctor`"
            ))
        })
}

/// A row that cannot be read is left out, with a warning.
pub fn parse(text: &str) -> Result<Bearings, Error> {
    let snapshot = json(text)?;
    if snapshot["schema"] != SCHEMA {
        let schema = &snapshot["schema"];
        return Err(Error::Failed(format!(
            "the snapshot's schema is {schema}, not {SCHEMA}; upgrade Fleet Deck"
        )));
    }
    let list = |name: &str| snapshot[name].as_array().into_iter().flatten();
    let worktrees: HashMap<String, String> = list("paths")
        .map(|row| (field(row, &["id"]), field(row, &["worktree"])))
        .collect();
    let mut bearings = Bearings::default();
    let mut warnings = Vec::new();
    let mut cuts: Vec<Cut> = list("omitted")
        .filter_map(|omitted| cut(&field(omitted, &["surface"])))
        .collect();
    for ((name, _), rows) in SECTIONS.iter().zip(bearings.sections_mut()) {
        if !snapshot[name].is_array() {
            // Taking this for an empty list would say that nothing needs the captain.
            return Err(Error::Failed(format!(
                "the snapshot has no {name} list; run `deck doctor`"
            )));
        }
        for (index, value) in list(name).enumerate() {
            match row(value) {
                None => warnings.push(format!(
                    "row {} of {name} has no id and is not shown",
                    index + 1
                )),
                Some(row) if row.id.starts_with('(') => {
                    warnings.push(format!("{} {}", row.id, row.title))
                }
                Some(mut row) => {
                    if row.owner.is_empty() {
                        row.worktree = worktrees.get(&row.id).cloned().unwrap_or_default();
                        let recorded = list("recorded_prs").find(|it| it["id"] == *row.id);
                        row.recorded_pull =
                            recorded.map(|it| field(it, &["url"])).unwrap_or_default();
                    }
                    rows.push(row);
                }
            }
        }
        let unread = list(name).filter(|value| row(value).is_none()).count();
        if unread > 0 {
            cuts.push(Cut {
                section: (*name).into(),
                shown: rows.len() as u32,
                total: (rows.len() + unread) as u32,
            });
        }
    }
    bearings.warnings = warnings;
    bearings.mates = list("secondmates")
        .map(|mate| field(mate, &["id"]))
        .filter(|id| crate::is_safe_id(id))
        .collect();
    let omitted: Vec<String> = list("omitted").map(|it| field(it, &["surface"])).collect();
    let mirrors = list("secondmates").filter_map(|mate| mirrored(mate, &omitted));
    bearings.mirrored = mirrors.collect();
    // One with a hold is a call already.
    let waiting = snapshot["contributions"]["captain"].as_array();
    let pulls = waiting
        .into_iter()
        .flatten()
        .filter(|it| it["hold"].is_null());
    bearings.pulls = pulls.filter_map(pull).collect();
    for cut in cuts {
        if !bearings
            .cuts
            .iter()
            .any(|known| known.section == cut.section)
        {
            bearings.cuts.push(cut);
        }
    }
    Ok(bearings)
}

/// The first of these fields that says something, as text. `-` is Firstmate's way to say nothing.
pub(crate) fn field(row: &Value, names: &[&str]) -> String {
    fn text(value: &Value) -> String {
        match value {
            Value::String(text) => text.clone(),
            Value::Number(number) => number.to_string(),
            Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(","),
            _ => String::new(),
        }
    }
    names
        .iter()
        .map(|name| text(&row[name]))
        .find(|text| !text.is_empty() && text != "-")
        .unwrap_or_default()
}

fn row(value: &Value) -> Option<Row> {
    let get = |names: &[&str]| field(value, names);
    let (full_id, kind) = (get(&["id", "key"]), get(&["kind"]));
    let (prefix, id) = full_id.split_once('/').unwrap_or(("", &full_id));
    let owner = match get(&["owner"]) {
        _ if kind == "secondmate" => id.to_owned(),
        owner if owner.is_empty() || owner == "(main)" => prefix.to_owned(),
        owner => owner,
    };
    (!id.is_empty()).then(|| Row {
        id: id.to_owned(),
        owner,
        title: get(&["title", "name", "what", "summary"]),
        detail: get(&["doing", "reason"]),
        state: if value.get("doing").is_some() || value.get("state").is_some() {
            Some(get(&["state"]))
                .filter(|state| !state.is_empty())
                .unwrap_or_else(|| "unknown".into())
        } else {
            String::new()
        },
        kind,
        blocked_by: get(&["blocked_by"]),
        artifact: get(&["artifact"]),
        repo: get(&["repo"]),
        ..Row::default()
    })
}

/// A mate's is left to that mate's own report.
fn pull(value: &Value) -> Option<Row> {
    let id = field(value, &["task"]);
    let is_own = ["", "(main)"].contains(&field(value, &["owner"]).as_str());
    (is_own && !id.is_empty()).then(|| Row {
        id,
        detail: field(value, &["reason"]),
        artifact: field(value, &["url"]),
        ..Row::default()
    })
}

/// `None` if the mate's rows are whole and were read just now.
fn mirrored(mate: &Value, omitted: &[String]) -> Option<Mirrored> {
    let id = field(mate, &["id"]);
    let cut = format!("secondmate {id} active children omitted by snapshot bound: ");
    let tasks_left_out = omitted
        .iter()
        .find_map(|it| it.strip_prefix(&cut)?.parse().ok());
    // The age of a mate that could not be read is that of its last event.
    let was_read = mate["freshness"] != "historical-event";
    let age = mate["age_seconds"]
        .as_i64()
        .filter(|age| was_read && *age > 0);
    (tasks_left_out.is_some() || age.is_some()).then(|| Mirrored {
        mate: id,
        as_of: age.map_or(0, |age| fleet_proto::now().saturating_sub(age)),
        tasks_left_out: tasks_left_out.unwrap_or(0),
    })
}

fn cut(surface: &str) -> Option<Cut> {
    let found = pattern!(
        r"^(in_flight|decisions_open|gates|landed) (?:showing (\d+) of (\d+)|per-home capped at (\d+))"
    )
    .captures(surface)?;
    let number = |group: usize| {
        found
            .get(group)
            .and_then(|digits| digits.as_str().parse().ok())
    };
    Some(Cut {
        section: found[1].to_owned(),
        shown: number(2).or(number(4))?,
        total: number(3).unwrap_or(0),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use serde_json::json;

    fn with(section: &str, rows: Value) -> String {
        let mut snapshot = json!({
            "schema": SCHEMA, "in_flight": [], "decisions_open": [], "gates": [], "landed": [],
        });
        snapshot[section] = rows;
        snapshot.to_string()
    }

    #[test]
    fn a_mirrors_age_and_the_rows_that_it_lacks_are_kept() {
        let mate = json!({"id": "reef", "freshness": "cached", "age_seconds": 240});
        let omitted = ["secondmate reef active children omitted by snapshot bound: 7".into()];
        let mirror = mirrored(&mate, &omitted).unwrap();
        let minutes = (fleet_proto::now() - mirror.as_of) / 60;
        assert_eq!((minutes, mirror.tasks_left_out), (4, 7));
        assert_eq!(
            mirrored(&json!({"id": "a", "age_seconds": 0}), &omitted),
            None
        );
    }

    #[test]
    fn one_bad_row_costs_one_card() {
        let rows = json!([
            null,
            {"id": 7, "title": 8, "blocked_by": ["a", "b"]},
            {"id": "(main-inventory)", "title": "odd"},
        ]);
        let bearings = parse(&with("gates", rows)).unwrap();
        assert_eq!(
            bearings.gates,
            [Row {
                id: "7".into(),
                title: "8".into(),
                blocked_by: "a,b".into(),
                ..Row::default()
            }]
        );
        assert_eq!(
            bearings.warnings,
            [
                "row 1 of gates has no id and is not shown",
                "(main-inventory) odd"
            ]
        );
    }

    #[test]
    fn half_a_surrogate_costs_one_character() {
        let text = with("gates", json!([{"id": "a", "title": "X"}]))
            .replace('X', r"\ud83d \ud83d\ude80 \\ud83d");
        assert_eq!(parse(&text).unwrap().gates[0].title, "\u{fffd} 🚀 \\ud83d");
    }

    #[test]
    fn mirrors_name_their_owner() {
        let rows = json!([
            {"id": "reef/map", "state": "working"},
            {"id": "reef", "kind": "secondmate"},
            {"id": "own", "owner": "(main)"},
        ]);
        let rows = parse(&with("in_flight", rows)).unwrap().in_flight;
        let named: Vec<_> = rows
            .iter()
            .map(|row| (row.owner.as_str(), row.id.as_str()))
            .collect();
        assert_eq!(named, [("reef", "map"), ("reef", "reef"), ("", "own")]);
    }

    #[test]
    fn what_is_not_a_snapshot_is_never_an_empty_board() {
        for text in [
            "",
            "{\"schema\":\"fm-bear",
            "[]",
            r#"{"schema":"fm-bearings.v2"}"#,
            &with("decisions_open", json!(null)),
        ] {
            assert!(parse(text).is_err(), "{text}");
        }
    }

    fn any_json() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![
            Just(json!(null)),
            any::<i32>().prop_map(Value::from),
            "[a-c/(-]{0,4}".prop_map(Value::from)
        ];
        leaf.prop_recursive(2, 12, 4, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
                prop::collection::vec(("id|key|owner|title|kind|state", inner), 0..4)
                    .prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn every_row_is_a_card_or_a_warning(rows in prop::collection::vec(any_json(), 0..8)) {
            let bearings = parse(&with("gates", rows.clone().into())).unwrap();
            prop_assert_eq!(bearings.gates.len() + bearings.warnings.len(), rows.len());
        }
    }
}
