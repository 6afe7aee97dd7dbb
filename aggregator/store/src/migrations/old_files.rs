//! Takes in, once each, the JSON files in which earlier releases kept state. They stay in place.

use super::receipts_v1;
use crate::{
    Fault, Mode, Shelf,
    database::transact,
    json_file::{self, Error},
    receipt_row, receipts, shelves,
};
use rusqlite::{Connection, Transaction};
use serde_json::Value;
use std::{collections::HashSet, fs, path::Path};

const RECEIPTS: &str = "receipts";
const FILES: [&str; 5] = [
    "notified.json",
    "board.json",
    "drafts.json",
    "uptime.json",
    "hosts.json",
];

pub(crate) fn are_in(dir: &Path) -> bool {
    FILES
        .iter()
        .chain([&RECEIPTS])
        .any(|it| dir.join(it).exists())
}

/// Each with the name under which `marks` notes that it has been taken in.
fn files(dir: &Path) -> Vec<(String, String)> {
    let entries = fs::read_dir(dir.join(RECEIPTS))
        .into_iter()
        .flatten()
        .flatten();
    let receipts = entries.filter_map(|entry| {
        let file = format!("{RECEIPTS}/{}", entry.file_name().to_str()?);
        Some((file.strip_suffix(".json")?.to_owned(), file))
    });
    let others = FILES.into_iter().filter(|file| dir.join(file).exists());
    receipts
        .chain(others.map(|it| (it.into(), it.into())))
        .collect()
}

fn not_taken_in(connection: &Connection, dir: &Path) -> Result<Vec<(String, String)>, Fault> {
    let mut files = files(dir);
    if !files.is_empty() {
        let mut select = connection.prepare("SELECT name FROM marks")?;
        let marks = select.query_map([], |row| row.get(0))?;
        let marks: HashSet<String> = marks.collect::<Result<_, _>>()?;
        files.retain(|(mark, _)| !marks.contains(mark));
    }
    Ok(files)
}

/// Gives a complaint for each file that cannot be read. That one is tried again the next time.
pub(crate) fn take_in(connection: &mut Connection, dir: &Path) -> Result<Vec<String>, Fault> {
    if not_taken_in(connection, dir)?.is_empty() {
        return Ok(Vec::new());
    }
    transact(connection, Mode::Commit, |transaction| {
        let mut problems = Vec::new();
        for (mark, file) in not_taken_in(transaction, dir)? {
            match take_in_one(transaction, dir, &file) {
                Ok(()) => drop(transaction.execute("REPLACE INTO marks VALUES (?, '')", [mark])?),
                Err(Fault::File(problem)) => problems.push(problem.to_string()),
                Err(fault) => return Err(fault),
            }
        }
        problems.sort();
        Ok(problems)
    })
}

fn take_in_one(transaction: &Transaction, dir: &Path, file: &str) -> Result<(), Fault> {
    let path = dir.join(file);
    let Some(data) = json_file::read::<Value>(&path)? else {
        return Ok(());
    };
    let fill = |shelf: Shelf, map: &Value| {
        let mut entries = map.as_object().into_iter().flatten();
        entries.try_for_each(|(key, value)| shelves::put(transaction, shelf, key, Some(value)))
    };
    match file {
        "notified.json" => take_in_notices(transaction, &data),
        "drafts.json" => fill(Shelf::Drafts, &data),
        "uptime.json" => fill(Shelf::Uptime, &data),
        "hosts.json" => fill(Shelf::Hosts, &data),
        "board.json" => {
            for (shelf, name) in [(Shelf::View, "view"), (Shelf::LastLook, "looked_at")] {
                shelves::put(transaction, shelf, "", data.get(name))?;
            }
            fill(Shelf::Seen, &data["seen"])
        }
        _ => {
            let body = receipts_v1::upgrade(&data).unwrap_or_default().to_string();
            let receipt = receipt_row::decode(body.as_bytes());
            let receipt = receipt.map_err(|why| Error::Damaged(path, why.to_string()))?;
            receipts::put(transaction, &receipt, "")
        }
    }
}

/// Its keys are such as `Bell HOME Call ID DIGEST`.
fn take_in_notices(transaction: &Transaction, told: &Value) -> Result<(), Fault> {
    for entry in told.as_object().into_iter().flat_map(|it| it.keys()) {
        if let [channel, home, "Call", task, digest] = entry.split(' ').collect::<Vec<_>>()[..] {
            transaction.execute(
                "INSERT OR IGNORE INTO notices (home, key, channel) VALUES (?, ?, ?)",
                [
                    home,
                    &format!("call /{task} {digest}"),
                    &channel.to_lowercase(),
                ],
            )?;
        }
    }
    Ok(())
}
