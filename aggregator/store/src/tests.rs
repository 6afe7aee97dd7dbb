use super::*;
use fleet_model::{
    events::{Happening, HistoryQuery},
    receipts::{Order, Receipt, Stage, Telling, Told, Wait},
    verbs::{Action, Verb},
};
use fleet_proto::{dates::DAY, now};
use rusqlite::Connection;
use std::{fs, sync::Arc};

const HELD: Stage = Stage::Waiting(Wait::Host);

fn database() -> (tempfile::TempDir, Arc<Database>) {
    let dir = tempfile::tempdir().unwrap();
    let database = Database::in_folder(dir.path());
    (dir, database)
}

fn receipt(id: usize, stage: Stage, age: i64) -> Receipt {
    let order = Order {
        id: format!("{id:016x}").as_str().into(),
        home: "reef".into(),
        action: Action::new(Verb::Answer, "ask").with("text", "yes"),
        may_wait_for_host: true,
        undo_secs: Some(5),
    };
    Receipt {
        stage,
        ..Receipt::of(order, "dana", now() - age)
    }
}

fn put(database: &Database, receipt: &Receipt) -> Result<(), Error> {
    database.run_here(Mode::Commit, |it| receipts::put(it, receipt, ""))
}

fn stored(database: &Database) -> Vec<Result<Arc<Receipt>, String>> {
    let rows = database.run_here(Mode::Read, |it| receipts::saved_after(it, 0));
    rows.unwrap().into_iter().map(|row| row.receipt).collect()
}

fn stages(database: &Database) -> Vec<Stage> {
    stored(database)
        .iter()
        .flatten()
        .map(|it| it.stage)
        .collect()
}

fn execute(database: &Database, sql: &str) {
    let changed = database.run_here(Mode::Write, |it| Ok(it.execute(sql, [])?));
    assert_ne!(changed.unwrap(), 0);
}

#[test]
fn every_verb_and_stage_is_read_as_it_was_stored() {
    let waits = [Wait::Undo { until: 7 }, Wait::Host, Wait::Turn, Wait::Agent].map(Stage::Waiting);
    let others = [
        Stage::Sending,
        Stage::Recorded,
        Stage::OwnerNotified,
        Stage::Refused,
        Stage::Withdrawn,
        Stage::Unknown,
    ];
    let (_dir, database) = database();
    for (verb, stage) in Verb::all().zip(waits.into_iter().chain(others).cycle()) {
        let mut receipt = receipt(1, stage, 0);
        receipt.order.action.verb = verb;
        put(&database, &receipt).unwrap();
        assert_eq!(stored(&database), [Ok(receipt.into())]);
    }
}

#[test]
fn a_receipt_that_cannot_be_read_is_reported_and_kept_and_costs_no_other() {
    let (_dir, database) = database();
    (1..=3).for_each(|id| put(&database, &receipt(id, HELD, 0)).unwrap());
    execute(
        &database,
        "UPDATE receipts SET body = json_set(body, '$.verb', 'scuttle') WHERE sequence = 1",
    );
    execute(
        &database,
        "UPDATE receipts SET body = x'ff00' WHERE sequence = 2",
    );
    database
        .run_here(Mode::Write, |it| history::prune(it, now() + DAY))
        .unwrap();

    let rows = stored(&database);
    assert!(
        rows[0]
            .as_ref()
            .unwrap_err()
            .contains("0000000000000001 cannot be read")
    );
    assert!(rows[1].is_err());
    assert_eq!(
        (stages(&database), database.notices().len()),
        (vec![HELD], 0)
    );
}

#[test]
fn an_event_or_a_draft_that_cannot_be_read_costs_no_other() {
    let (_dir, database) = database();
    for _ in 0..2 {
        database
            .run_here(Mode::Write, |it| history::add(it, &event("reef")))
            .unwrap();
    }
    let shelves = Shelves(database.clone());
    shelves
        .save(
            Shelf::Drafts,
            ["a", "b"].map(|key| (key.into(), Some("words"))),
        )
        .unwrap();
    execute(&database, "UPDATE events SET body = '?' WHERE id = 1");
    execute(&database, "UPDATE shelves SET value = '?' WHERE key = 'a'");

    let history = database.run_here(Mode::Read, |it| {
        history::read(it, &HistoryQuery::default(), Some)
    });
    let kinds: Vec<String> = history
        .unwrap()
        .happenings
        .iter()
        .map(|it| it.kind.clone())
        .collect();
    assert_eq!(kinds, ["unreadable", "call"]);
    let mut problems = Vec::new();
    let drafts = shelves.load::<String>(Shelf::Drafts, &mut problems);
    assert_eq!((drafts.len(), problems.len()), (1, 1));
}

fn event(home: &str) -> Happening {
    Happening {
        home: home.into(),
        kind: "call".into(),
        noticed_at: now(),
        ..Happening::default()
    }
}

#[test]
fn only_events_that_their_reader_may_see_count_towards_the_limit() {
    let (_dir, database) = database();
    let seen = database.run_here(Mode::Write, |it| {
        history::add(it, &event("reef"))?;
        (0..history::MOST_EVENTS).try_for_each(|_| history::add(it, &event("busy")))?;
        history::read(it, &HistoryQuery::default(), |it| {
            (it.home == "reef").then_some(it)
        })
    });
    assert_eq!(seen.unwrap().happenings.len(), 1);
}

#[test]
fn pages_add_up_to_the_history_whatever_shares_a_second() {
    let (_dir, database) = database();
    let times = [1, 2, 2, 2, 2, 3, 4, 5, 5, 6];
    let read = database.run_here(Mode::Write, |it| {
        for noticed_at in times {
            history::add(
                it,
                &Happening {
                    noticed_at,
                    ..event("reef")
                },
            )?;
        }
        let (mut wanted, mut pages) = (
            HistoryQuery {
                most: 2,
                ..HistoryQuery::default()
            },
            Vec::new(),
        );
        while pages.is_empty() || wanted.before > 0 {
            let page = history::read(it, &wanted, Some)?;
            pages.insert(
                0,
                Vec::from_iter(page.happenings.iter().map(|it| it.noticed_at)),
            );
            wanted.before = page.older;
        }
        Ok(pages)
    });
    assert_eq!(
        read.unwrap(),
        [&[1][..], &[2, 2, 2, 2], &[3, 4], &[5, 5, 6]]
    );
}

#[test]
fn a_commit_is_flushed_to_the_drive_and_a_network_folder_gets_no_write_ahead_log() {
    let (_dir, database) = database();
    let pragmas = database.run_here(Mode::Commit, |it| {
        let value = |name| it.pragma_query_value(None, name, |row| row.get::<_, u8>(0));
        Ok((value("fullfsync")?, value("synchronous")?))
    });
    assert_eq!(pragmas.unwrap(), (1, 2));
    assert_eq!([true, false].map(database::journal_mode), ["delete", "wal"]);
}

#[test]
fn a_damaged_file_is_set_aside_whole_and_named() {
    let dir = tempfile::tempdir().unwrap();
    let (path, junk) = (dir.path().join("deck.db"), "not a database ".repeat(100));
    fs::write(&path, &junk).unwrap();
    let database = Database::in_folder(dir.path());
    put(&database, &receipt(1, HELD, 0)).unwrap();
    let notices = database.notices();
    let kept = notices[0]
        .split([' ', ','])
        .find(|word| word.contains("damaged") && word.contains('/'));
    assert_eq!(
        (notices.len(), fs::read_to_string(kept.unwrap()).unwrap()),
        (1, junk)
    );
    assert_eq!(stages(&database), [HELD]);
}

#[test]
fn a_newer_file_is_refused_and_left_alone() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("deck.db");
    Connection::open(&path)
        .unwrap()
        .pragma_update(None, "user_version", 999)
        .unwrap();
    let before = fs::read(&path).unwrap();
    let result = put(&Database::in_folder(dir.path()), &receipt(1, HELD, 0));
    assert!(matches!(result, Err(Error::Newer(_))));
    assert_eq!(fs::read(path).unwrap(), before);
}

#[test]
fn only_what_is_old_and_settled_is_forgotten() {
    let (_dir, database) = database();
    put(&database, &receipt(1, Stage::Refused, 91 * DAY)).unwrap();
    put(&database, &receipt(2, Stage::Recorded, 89 * DAY)).unwrap();
    put(&database, &receipt(3, HELD, 91 * DAY)).unwrap();
    database
        .run_here(Mode::Write, |it| history::prune(it, now() - 90 * DAY))
        .unwrap();
    assert_eq!(stages(&database), [Stage::Recorded, HELD]);
}

#[test]
fn an_untold_decision_is_forgotten_only_once_it_is_dismissed() {
    let (_dir, database) = database();
    let mut untold = receipt(1, Stage::Recorded, 91 * DAY);
    untold.telling = Some(Telling {
        state: Told::Failed,
        ..Telling::default()
    });
    put(&database, &untold).unwrap();
    let prune = |it: &Transaction| history::prune(it, now() - 90 * DAY);
    database.run_here(Mode::Write, prune).unwrap();
    assert_eq!(stages(&database), [Stage::Recorded]);

    let key = format!("reef undelivered /ask {}", untold.id());
    let dismiss = |it: &Transaction| person::dismiss(it, &key).and(prune(it));
    database.run_here(Mode::Write, dismiss).unwrap();
    assert_eq!(stages(&database), []);
}

#[test]
fn an_old_answer_that_has_just_been_refused_is_on_a_new_board() {
    let (_dir, database) = database();
    let refused = Receipt {
        updated_at: now(),
        ..receipt(0, Stage::Refused, DAY)
    };
    let shown = database.run_here(Mode::Write, |it| {
        receipts::put(it, &refused, "")?;
        for number in 1..=receipts::SHOWN {
            let newer = receipt(number, Stage::Recorded, 60);
            receipts::put(it, &newer, "")?;
        }
        receipts::for_board(it)
    });
    let mut shown = shown.unwrap().into_iter();
    assert!(shown.any(|it| it.id == refused.id()));
}

#[test]
fn a_dismissal_is_kept_for_as_long_as_its_need_stands() {
    let (_dir, database) = database();
    let standing = notices::MatterId {
        homes: vec!["reef".into()],
        key: fleet_model::events::MatterKey("untold".into()),
        round: String::new(),
    };
    let left = database.run_here(Mode::Write, |it| {
        notices::note_home(it, &standing.homes[0])?;
        notices::begin(it, &standing)?;
        for key in ["reef untold", "decider reef untold", "reef gone"] {
            person::dismiss(it, key)?;
        }
        history::prune(it, now() + DAY)?;
        person::dismissed(it)
    });
    let kept = ["reef untold", "decider reef untold"].map(String::from);
    assert_eq!(left.unwrap(), kept.into());
}

/// A scan would make each answer cost more as the receipts pile up.
#[test]
fn an_answer_reads_no_settled_receipt_but_the_newest() {
    let (_dir, database) = database();
    let fill = |transaction: &Transaction| {
        for number in 0..5000 {
            let settled = receipt(number, Stage::Refused, 9000 - number as i64);
            receipts::put(transaction, &settled, "")?;
        }
        Ok(())
    };
    database.run_here(Mode::Write, fill).unwrap();
    let read = |it: &Transaction| {
        Ok((
            receipts::for_a_courier(it)?.len(),
            receipts::for_board(it)?.len(),
        ))
    };
    assert_eq!(
        database.run_here(Mode::Read, read).unwrap(),
        (0, receipts::SHOWN)
    );
}
