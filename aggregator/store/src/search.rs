//! The index of the words in the history, the receipts and the reports.

use crate::{Fault, history, receipt_row};
use fleet_model::{
    events::Happening,
    receipts::Receipt,
    search::{self, MOST_HITS, Phrases},
    words,
};
use fleet_proto::short_hash;
use rusqlite::{Row, Transaction, params};

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Events,
    Receipts,
    Reports,
}

impl Source {
    fn table(self) -> &'static str {
        match self {
            Self::Events => "events",
            Self::Receipts => "receipts",
            Self::Reports => "copies",
        }
    }

    /// Those that [`Self::parse`] reads, and then the rowid.
    fn columns(self) -> &'static str {
        match self {
            Self::Events => "body, events.home, task, noticed_at, events.rowid",
            Self::Receipts => "body, receipts.rowid",
            Self::Reports => "body, copies.home, task, at, label, copies.rowid",
        }
    }

    fn parse(self, row: &Row) -> rusqlite::Result<Option<Happening>> {
        Ok(match self {
            Self::Events => history::event(row)?,
            Self::Receipts => {
                let receipt = receipt_row::decode(row.get_ref(0)?.as_bytes()?);
                receipt.ok().as_ref().and_then(of_receipt)
            }
            Self::Reports => Some(Happening {
                title: row.get(0)?,
                home: row.get(1)?,
                task: row.get(2)?,
                at: row.get(3)?,
                label: row.get(4)?,
                kind: "report".into(),
                ..Happening::default()
            }),
        })
    }
}

/// All that was said in it, unless it was never sent.
pub(crate) fn of_receipt(receipt: &Receipt) -> Option<Happening> {
    (!receipt.stage.is_void()).then(|| Happening {
        home: receipt.home().into(),
        label: receipt.label.clone(),
        task: receipt.action().task.clone(),
        kind: receipt.action().word().into(),
        title: words::given(receipt),
        detail: words::reply(receipt).into(),
        who: receipt.who.clone(),
        at: receipt.created_at,
        is_foreign: receipt.is_for_a_mate,
        ..Happening::default()
    })
}

pub(crate) fn index(
    transaction: &Transaction,
    source: Source,
    rowid: i64,
    it: &Happening,
) -> rusqlite::Result<()> {
    let sql = format!(
        "INSERT INTO {}_words (rowid, home, words) VALUES (?, ?, ?)",
        source.table()
    );
    let values = params![
        rowid,
        short_hash(&[&it.home]),
        search::fold(&search::text_of(it))
    ];
    transaction.prepare_cached(&sql)?.execute(values).map(drop)
}

/// Indexes what an earlier release has stored.
pub(crate) fn index_all(transaction: &Transaction) -> rusqlite::Result<()> {
    for source in [Source::Events, Source::Receipts] {
        let sql = format!("SELECT {} FROM {}", source.columns(), source.table());
        let mut select = transaction.prepare(&sql)?;
        let rowid = select.column_count() - 1;
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            if let Ok(Some(found)) = source.parse(row) {
                index(transaction, source, row.get(rowid)?, &found)?;
            }
        }
    }
    Ok(())
}

/// A folded phrase has only letters, digits and spaces, so nothing in it is an operator.
fn query(phrases: &Phrases, homes: Option<&[String]>) -> String {
    // One letter starts so many words that to gather them takes a second.
    let star = |phrase: &str| if phrase.len() > 1 { "*" } else { "" };
    let words = words::join(
        phrases.iter().map(|it| format!("\"{it}\"{}", star(it))),
        " ",
    );
    let homes = homes.map(|ids| words::join(ids.iter().map(|id| short_hash(&[id])), " OR "));
    match homes {
        Some(homes) => format!("words: ({words}) AND home: ({homes})"),
        None => format!("words: ({words})"),
    }
}

/// The newest hits, in these homes or else in all. `view` gives each as its reader may see it.
pub fn find(
    transaction: &Transaction,
    source: Source,
    phrases: &Phrases,
    homes: Option<&[String]>,
    view: impl Fn(Happening) -> Option<Happening>,
) -> Result<Vec<Happening>, Fault> {
    if phrases.is_empty() || homes.is_some_and(<[_]>::is_empty) {
        return Ok(Vec::new());
    }
    let (table, columns) = (source.table(), source.columns());
    let mut select = transaction.prepare_cached(&format!(
        "SELECT {columns} FROM {table}_words CROSS JOIN {table} ON {table}.rowid = {table}_words.rowid
         WHERE {table}_words MATCH ? ORDER BY {table}_words.rowid DESC"
    ))?;
    // What its reader may not see must not make it a hit either.
    let hit = |row: &Row| {
        Ok(source
            .parse(row)?
            .and_then(&view)
            .and_then(|it| phrases.hit(it)))
    };
    let hits = select
        .query_map([query(phrases, homes)], hit)?
        .filter_map(Result::transpose);
    Ok(hits.take(MOST_HITS).collect::<Result<_, _>>()?)
}
