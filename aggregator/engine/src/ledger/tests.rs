use super::*;
use fleet_model::{
    receipts::{Stage, Wait},
    verbs::{Action, Verb},
};
use fleet_proto::{Bearings, Row};

fn row(id: &str) -> Row {
    Row {
        id: id.into(),
        ..Row::default()
    }
}

fn after(reports: impl IntoIterator<Item = Report>) -> Arc<Board> {
    let ledger = Ledger::default();
    ledger.put(HomeState {
        id: "h".into(),
        ..HomeState::default()
    });
    ledger.set_order(vec!["h".into()]);
    reports
        .into_iter()
        .for_each(|report| ledger.report("h", report));
    ledger.publish();
    ledger.board()
}

fn listing(rows: Bearings) -> Report {
    Report {
        bearings: Some(rows),
        ..Report::default()
    }
}

#[test]
fn an_open_receipt_outlasts_any_number_of_newer_ones_and_is_seen_to_settle() {
    let receipt = |number: i64, stage: Stage, updated_at| {
        let mut order = crate::new_order("h", Action::new(Verb::Answer, "ask"));
        order.id = number.to_string().as_str().into();
        Receipt::of(order, "dana", number).moved(stage, "", updated_at)
    };
    let ledger = Ledger::default();
    let stage_of_the_first = || {
        let board = ledger.current();
        let first = board.receipts.iter().find(|it| it.id() == "0");
        first.map(|it| it.stage)
    };
    let settled = || (1..=1100).map(|number| receipt(number, Stage::Refused, number).into());
    ledger.set_server_receipts(settled().collect());
    ledger.put_server_receipt(receipt(0, Stage::Waiting(Wait::Host), 0));
    assert_eq!(stage_of_the_first(), Some(Stage::Waiting(Wait::Host)));
    assert_eq!(ledger.current().receipts.len(), SERVER_RECEIPTS + 1);

    ledger.put_server_receipt(receipt(0, Stage::Recorded, 2000));
    assert_eq!(stage_of_the_first(), Some(Stage::Recorded));

    ledger.put_server_receipt(receipt(0, Stage::Waiting(Wait::Host), 0));
    ledger.set_server_receipts(settled().collect());
    assert_eq!(stage_of_the_first(), None);
}

#[test]
fn neither_a_failure_nor_a_cold_start_changes_a_card() {
    let task = |state: &str| {
        listing(Bearings {
            in_flight: vec![Row {
                state: state.into(),
                ..row("t")
            }],
            ..Bearings::default()
        })
    };
    for next in [
        Report {
            failure: "no jq".into(),
            ..Report::default()
        },
        Report {
            away: true,
            ..Report::default()
        },
        Report {
            filling: true,
            ..task("")
        },
    ] {
        let board = after([task("done"), next]);
        assert_eq!(
            (board.homes[0].cards[0].badge.word(), board.is_current()),
            ("awaits merge", false)
        );
    }
}

#[test]
fn a_call_keeps_its_age_whatever_the_remote_clock_says() {
    let call = listing(Bearings {
        calls: vec![Row {
            title: "a\x1b[2Jb".into(),
            ..row("q")
        }],
        ..Bearings::default()
    });
    let tomorrow = now() + 86_400;
    let at = |age: i64| Report {
        sent_at: tomorrow,
        backlog_at: tomorrow - age,
        ..call.clone()
    };
    let board = after([at(7200), at(0)]);
    assert_eq!(
        (
            (now() - board.homes[0].cards[0].row().opened_at + 1800) / 3600,
            board.homes[0].cards[0].title()
        ),
        (2, "ab")
    );
}
