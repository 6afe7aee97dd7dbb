//! Orders and receipts.

use super::line;
use crate::{
    Refusal,
    receipts::{Order, Receipt, Stage, Telling, Told, Wait},
    verbs::Action,
};
use fleet_proto::{self as wire, text};

const TOLD: [(Told, wire::Told); 9] = [
    (Told::Due, wire::Told::Due),
    (Told::UnderWay, wire::Told::UnderWay),
    (Told::Waiting, wire::Told::Waiting),
    (Told::Typed, wire::Told::Typed),
    (Told::Queued, wire::Told::Queued),
    (Told::Acknowledged, wire::Told::Acknowledged),
    (Told::Replied, wire::Told::Replied),
    (Told::Failed, wire::Told::Failed),
    (Told::Unsure, wire::Told::Unsure),
];

impl From<&Order> for wire::Order {
    fn from(order: &Order) -> Self {
        Self {
            id: order.id.to_string(),
            home: order.home.to_string(),
            action: Some((&order.action).into()),
            hold: order.may_wait_for_host,
            undo_secs: order.undo_secs,
        }
    }
}

impl TryFrom<wire::Order> for Order {
    type Error = Refusal;

    fn try_from(order: wire::Order) -> Result<Self, Refusal> {
        Ok(Self {
            id: line(order.id).as_str().into(),
            home: line(order.home).as_str().into(),
            action: Action::as_sent(order.action.unwrap_or_default())?.cleaned(),
            may_wait_for_host: order.hold,
            undo_secs: order.undo_secs,
        })
    }
}

impl From<&Receipt> for wire::Receipt {
    fn from(receipt: &Receipt) -> Self {
        let stage = match receipt.stage {
            Stage::Waiting(_) => wire::Stage::Held,
            Stage::Sending => wire::Stage::Sending,
            Stage::Recorded => wire::Stage::Recorded,
            Stage::OwnerNotified => wire::Stage::OwnerNotified,
            Stage::Refused | Stage::Withdrawn => wire::Stage::Refused,
            Stage::Unknown => wire::Stage::Unknown,
        };
        let (waits_for, undo_until) = match receipt.stage.wait() {
            None => (wire::Wait::None, 0),
            Some(Wait::Undo { until }) => (wire::Wait::Undo, until),
            Some(Wait::Reset { until }) => (wire::Wait::Reset, until),
            Some(Wait::Host) => (wire::Wait::Host, 0),
            Some(Wait::Turn) => (wire::Wait::Turn, 0),
            Some(Wait::Agent) => (wire::Wait::Agent, 0),
        };
        Self {
            order: Some((&receipt.order).into()),
            label: receipt.label.clone(),
            stage: stage.into(),
            text: receipt.text.clone(),
            wake_problem: receipt.wake_problem.clone(),
            who: receipt.who.clone(),
            created_at: receipt.created_at,
            updated_at: receipt.updated_at,
            card_stamp: receipt.card_stamp.clone(),
            labelled: receipt.labelled.clone(),
            tries: receipt.tries,
            recorded_at: receipt.recorded_at,
            telling: receipt.telling.as_ref().map(Into::into),
            waits_for: waits_for.into(),
            undo_until,
            withdrawn: receipt.stage == Stage::Withdrawn,
        }
    }
}

impl TryFrom<wire::Receipt> for Receipt {
    type Error = Refusal;

    fn try_from(receipt: wire::Receipt) -> Result<Self, Refusal> {
        let until = receipt.undo_until;
        let stage = match receipt.stage() {
            wire::Stage::Held => Stage::Waiting(match receipt.waits_for() {
                wire::Wait::Undo => Wait::Undo { until },
                wire::Wait::Host | wire::Wait::None => Wait::Host,
                wire::Wait::Turn => Wait::Turn,
                wire::Wait::Reset => Wait::Reset { until },
                wire::Wait::Agent => Wait::Agent,
            }),
            wire::Stage::Sending => Stage::Sending,
            wire::Stage::Recorded => Stage::Recorded,
            wire::Stage::OwnerNotified => Stage::OwnerNotified,
            wire::Stage::Refused if receipt.withdrawn => Stage::Withdrawn,
            wire::Stage::Refused => Stage::Refused,
            wire::Stage::Unknown => Stage::Unknown,
        };
        Ok(Self {
            order: receipt.order.unwrap_or_default().try_into()?,
            label: line(receipt.label),
            who: line(receipt.who),
            stage,
            text: line(receipt.text),
            wake_problem: line(receipt.wake_problem),
            card_stamp: line(receipt.card_stamp),
            labelled: fleet_proto::text::lines(&receipt.labelled),
            // The server has judged who may see it.
            is_for_a_mate: false,
            tries: receipt.tries,
            created_at: receipt.created_at,
            updated_at: receipt.updated_at,
            recorded_at: receipt.recorded_at,
            telling: receipt.telling.map(Into::into),
        })
    }
}

impl From<&Telling> for wire::Telling {
    fn from(telling: &Telling) -> Self {
        let state = TOLD.iter().find(|(ours, _)| *ours == telling.state);
        Self {
            state: state.map_or(wire::Told::Unsure, |it| it.1).into(),
            at: telling.at,
            detail: telling.detail.clone(),
            through_parent: telling.through_parent,
            reply: telling.reply.clone(),
            in_inbox: telling.in_inbox,
            typing: wire::Typing::from(telling.awaits).into(),
        }
    }
}

impl From<wire::Telling> for Telling {
    fn from(telling: wire::Telling) -> Self {
        let state = TOLD.iter().find(|(_, theirs)| *theirs == telling.state());
        Self {
            state: state.map_or(Told::Unsure, |it| it.0),
            awaits: telling.typing().into(),
            at: telling.at,
            detail: line(telling.detail),
            through_parent: telling.through_parent,
            reply: text::lines(&telling.reply),
            in_inbox: telling.in_inbox,
        }
    }
}
