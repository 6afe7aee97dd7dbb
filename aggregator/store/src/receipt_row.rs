//! A receipt as it is stored. A field is only ever added, with a default.

use fleet_model::{
    receipts::{Awaits, Order, Receipt, Stage, Telling, Told, Wait},
    verbs::Action,
};
use fleet_proto::text::{line, lines};
use serde::{Deserialize, Serialize, de::Error};
use std::collections::BTreeMap;

#[derive(Deserialize, Serialize)]
struct ReceiptRow {
    id: String,
    home: String,
    verb: String,
    task: String,
    fields: BTreeMap<String, String>,
    may_wait_for_host: bool,
    undo_secs: Option<u32>,
    label: String,
    who: String,
    stage: StageRow,
    text: String,
    wake_problem: String,
    card_stamp: String,
    #[serde(default)]
    labelled: String,
    #[serde(default)]
    is_for_a_mate: bool,
    tries: u32,
    created_at: i64,
    updated_at: i64,
    #[serde(default)]
    recorded_at: i64,
    telling: Option<TellingRow>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum StageRow {
    WaitsForUndoUntil(i64),
    WaitsForResetUntil(i64),
    WaitsForHost,
    WaitsForTurn,
    WaitsForAgent,
    Sending,
    Recorded,
    OwnerNotified,
    Refused,
    Withdrawn,
    Unknown,
}

#[derive(Deserialize, Serialize)]
struct TellingRow {
    #[serde(with = "ToldRow")]
    state: Told,
    at: i64,
    detail: String,
    #[serde(default)]
    through_parent: bool,
    reply: String,
    #[serde(default)]
    in_inbox: bool,
    #[serde(with = "AwaitsRow")]
    awaits: Awaits,
}

#[derive(Deserialize, Serialize)]
#[serde(remote = "Told", rename_all = "snake_case")]
enum ToldRow {
    Due,
    UnderWay,
    Waiting,
    Typed,
    Queued,
    Acknowledged,
    Replied,
    Failed,
    Unsure,
}

#[derive(Deserialize, Serialize)]
#[serde(remote = "Awaits", rename_all = "snake_case")]
enum AwaitsRow {
    Nothing,
    Readiness,
    Reading,
}

pub(crate) fn encode(receipt: &Receipt) -> serde_json::Result<String> {
    let receipt = receipt.clone();
    let (order, fields) = (&receipt.order, receipt.order.action.fields.iter());
    serde_json::to_string(&ReceiptRow {
        id: order.id.to_string(),
        home: order.home.to_string(),
        verb: order.action.verb.name().into(),
        task: order.action.task.clone(),
        fields: fields.map(|(name, it)| (name.into(), it.into())).collect(),
        may_wait_for_host: order.may_wait_for_host,
        undo_secs: order.undo_secs,
        label: receipt.label,
        who: receipt.who,
        stage: match receipt.stage {
            Stage::Waiting(Wait::Undo { until }) => StageRow::WaitsForUndoUntil(until),
            Stage::Waiting(Wait::Reset { until }) => StageRow::WaitsForResetUntil(until),
            Stage::Waiting(Wait::Host) => StageRow::WaitsForHost,
            Stage::Waiting(Wait::Turn) => StageRow::WaitsForTurn,
            Stage::Waiting(Wait::Agent) => StageRow::WaitsForAgent,
            Stage::Sending => StageRow::Sending,
            Stage::Recorded => StageRow::Recorded,
            Stage::OwnerNotified => StageRow::OwnerNotified,
            Stage::Refused => StageRow::Refused,
            Stage::Withdrawn => StageRow::Withdrawn,
            Stage::Unknown => StageRow::Unknown,
        },
        text: receipt.text,
        wake_problem: receipt.wake_problem,
        card_stamp: receipt.card_stamp,
        labelled: receipt.labelled,
        is_for_a_mate: receipt.is_for_a_mate,
        tries: receipt.tries,
        created_at: receipt.created_at,
        updated_at: receipt.updated_at,
        recorded_at: receipt.recorded_at,
        telling: receipt.telling.map(|it| TellingRow {
            state: it.state,
            at: it.at,
            detail: it.detail,
            through_parent: it.through_parent,
            reply: it.reply,
            in_inbox: it.in_inbox,
            awaits: it.awaits,
        }),
    })
}

pub(crate) fn decode(body: &[u8]) -> serde_json::Result<Receipt> {
    let row: ReceiptRow = serde_json::from_slice(body)?;
    let unknown = |_| Error::custom(format!("this version does not know {:?}", row.verb));
    let action = Action {
        verb: row.verb.parse().map_err(unknown)?,
        task: row.task,
        fields: row.fields.into_iter().collect(),
    };
    Ok(Receipt {
        order: Order {
            id: line(&row.id).as_str().into(),
            home: line(&row.home).as_str().into(),
            action: action.cleaned(),
            may_wait_for_host: row.may_wait_for_host,
            undo_secs: row.undo_secs,
        },
        label: line(&row.label),
        who: line(&row.who),
        stage: match row.stage {
            StageRow::WaitsForUndoUntil(until) => Stage::Waiting(Wait::Undo { until }),
            StageRow::WaitsForResetUntil(until) => Stage::Waiting(Wait::Reset { until }),
            StageRow::WaitsForHost => Stage::Waiting(Wait::Host),
            StageRow::WaitsForTurn => Stage::Waiting(Wait::Turn),
            StageRow::WaitsForAgent => Stage::Waiting(Wait::Agent),
            StageRow::Sending => Stage::Sending,
            StageRow::Recorded => Stage::Recorded,
            StageRow::OwnerNotified => Stage::OwnerNotified,
            StageRow::Refused => Stage::Refused,
            StageRow::Withdrawn => Stage::Withdrawn,
            StageRow::Unknown => Stage::Unknown,
        },
        text: line(&row.text),
        wake_problem: line(&row.wake_problem),
        card_stamp: line(&row.card_stamp),
        labelled: fleet_proto::text::lines(&row.labelled),
        is_for_a_mate: row.is_for_a_mate,
        tries: row.tries,
        created_at: row.created_at,
        updated_at: row.updated_at,
        recorded_at: row.recorded_at,
        telling: row.telling.map(|it| Telling {
            state: it.state,
            at: it.at,
            detail: line(&it.detail),
            through_parent: it.through_parent,
            reply: lines(&it.reply),
            in_inbox: it.in_inbox,
            awaits: it.awaits,
        }),
    })
}
