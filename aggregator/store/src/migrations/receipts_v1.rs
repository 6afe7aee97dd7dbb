//! Receipts of version 1, which were the JSON of the protocol's message.

use rusqlite::{Transaction, params};
use serde_json::{Map, Value, json};

const STAGES: [&str; 6] = [
    "unknown",
    "waits_for_host",
    "sending",
    "recorded",
    "owner_notified",
    "refused",
];
const TOLD: [&str; 9] = [
    "due",
    "under_way",
    "typed",
    "queued",
    "acknowledged",
    "replied",
    "failed",
    "unsure",
    "waiting",
];

fn word(words: &[&'static str], number: &Value) -> Option<&'static str> {
    words.get(number.as_u64().unwrap_or(0) as usize).copied()
}

/// Its verb and its fields.
fn action(what: &Value) -> Option<(&str, Map<String, Value>)> {
    let (verb, given) = what.as_object()?.iter().next()?;
    let mut fields = Map::new();
    if let Some(text) = given.as_str() {
        fields.insert("text".into(), text.into());
    }
    for (name, value) in given.as_object().into_iter().flatten() {
        let (name, value) = match (name.as_str(), value) {
            ("direct", _) => continue,
            ("release", Value::Bool(true)) => ("close", "release".into()),
            ("release", _) => ("close", "done".into()),
            ("note", _) => ("text", value.clone()),
            ("card_digest", _) => ("card", value.clone()),
            (name, Value::Number(number)) => (name, number.to_string().into()),
            (name, _) => (name, value.clone()),
        };
        fields.insert(name.into(), value);
    }
    let is_direct = given["direct"] == true;
    Some((if is_direct { "direct_reply" } else { verb }, fields))
}

/// The same receipt as a body of version 2. `None` if it is none.
pub(super) fn upgrade(old: &Value) -> Option<Value> {
    let (order, telling) = (&old["order"], &old["telling"]);
    let (verb, fields) = action(&order["action"]["what"])?;
    let stage = match word(&STAGES, &old["stage"])? {
        "waits_for_host" if telling.is_object() => "waits_for_agent",
        stage => stage,
    };
    let mut new = old.clone();
    let body = new.as_object_mut()?;
    body.remove("order");
    body.extend([
        ("id".into(), order["id"].clone()),
        ("home".into(), order["home"].clone()),
        ("task".into(), order["action"]["task"].clone()),
        ("may_wait_for_host".into(), (order["hold"] == true).into()),
        ("verb".into(), verb.into()),
        ("fields".into(), fields.into()),
        ("stage".into(), stage.into()),
    ]);
    if telling.is_object() {
        new["telling"]["state"] = word(&TOLD, &telling["state"])?.into();
        new["telling"]["awaits"] = word(
            &["nothing", "readiness", "readiness", "reading"],
            &telling["typing"],
        )?
        .into();
    }
    // Version 0.1 neither counted tries nor noted when a home took an action.
    let least_tries = u64::from(!["waits_for_host", "refused"].contains(&stage));
    new["tries"] = json!(old["tries"].as_u64().unwrap_or(0).max(least_tries));
    if ["recorded", "owner_notified"].contains(&stage) && old["recorded_at"].as_i64() <= Some(0) {
        new["recorded_at"] = old["updated_at"].clone();
    }
    Some(new)
}

/// A row that cannot be read stays as it is, and is reported when it is next asked for.
pub(super) fn rewrite_rows(transaction: &Transaction) -> rusqlite::Result<()> {
    let mut select = transaction.prepare("SELECT sequence, CAST(body AS BLOB) FROM receipts")?;
    let rows = select.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?;
    let rows: Vec<(i64, Vec<u8>)> = rows.collect::<Result<_, _>>()?;
    for (sequence, body) in rows {
        let old = serde_json::from_slice(&body).ok();
        if let Some(new) = old.as_ref().and_then(upgrade) {
            let sql = "UPDATE receipts SET body = ? WHERE sequence = ?";
            transaction.execute(sql, params![new.to_string(), sequence])?;
        }
    }
    transaction.execute_batch(
        "UPDATE receipts SET
             home = coalesce(body ->> 'home', ''),
             task = coalesce(body ->> 'task', ''),
             recorded_at = coalesce(body ->> 'recorded_at', 0),
             needs_a_courier = is_open
         WHERE json_valid(body)",
    )
}
