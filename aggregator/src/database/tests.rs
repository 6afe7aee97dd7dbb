use super::*;
use fleet_proto::{Action, Order, Receipt, Stage, action::What, dates::DAY, now};

fn receipt(id: u8, stage: Stage, age: i64) -> Receipt {
    let order = Order {
        id: format!("{id:016x}"),
        action: Some(Action::new("ask", What::Answer(Default::default()))),
        ..Order::default()
    };
    Receipt {
        order: Some(order),
        stage: stage.into(),
        created_at: now() - age,
        updated_at: now() - age,
        ..Receipt::default()
    }
}

fn put(database: &Database, receipt: &Receipt) -> Result<(), Error> {
    database.run_here(Mode::Commit, |it| receipts::put(it, receipt, "", false))
}

fn stages(database: &Database) -> Vec<Stage> {
    let stored = database.run_here(Mode::Read, |it| receipts::saved_after(it, 0));
    stored
        .unwrap()
        .iter()
        .map(|it| it.receipt.stage())
        .collect()
}

#[test]
fn a_damaged_file_is_set_aside_whole_and_named() {
    let dir = tempfile::tempdir().unwrap();
    let (path, junk) = (dir.path().join("deck.db"), "not a database ".repeat(100));
    fs::write(&path, &junk).unwrap();
    let database = Database::at(path);
    put(&database, &receipt(1, Stage::Held, 0)).unwrap();
    let notices = database.damage_notices();
    let kept = notices[0]
        .split([' ', ','])
        .find(|word| word.contains(DAMAGED) && word.contains('/'));
    assert_eq!(
        (notices.len(), fs::read_to_string(kept.unwrap()).unwrap()),
        (1, junk)
    );
    assert_eq!(stages(&database), [Stage::Held]);
}

#[test]
fn a_newer_file_is_refused_and_left_alone() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("deck.db");
    Connection::open(&path)
        .unwrap()
        .pragma_update(None, "user_version", VERSION + 1)
        .unwrap();
    let before = fs::read(&path).unwrap();
    let result = put(&Database::at(path.clone()), &receipt(1, Stage::Held, 0));
    assert!(matches!(result, Err(Error::Newer(_))));
    assert_eq!(fs::read(path).unwrap(), before);
}

#[test]
fn only_what_is_old_and_settled_is_forgotten() {
    let dir = tempfile::tempdir().unwrap();
    let database = Database::at(dir.path().join("deck.db"));
    put(&database, &receipt(1, Stage::Refused, 91 * DAY)).unwrap();
    put(&database, &receipt(2, Stage::Recorded, 89 * DAY)).unwrap();
    put(&database, &receipt(3, Stage::Held, 91 * DAY)).unwrap();
    database
        .run_here(Mode::Write, |it| history::prune(it, now() - 90 * DAY))
        .unwrap();
    assert_eq!(stages(&database), [Stage::Recorded, Stage::Held]);
}

#[test]
fn an_untold_decision_is_forgotten_only_once_it_is_dismissed() {
    let dir = tempfile::tempdir().unwrap();
    let database = Database::at(dir.path().join("deck.db"));
    let mut untold = receipt(1, Stage::Recorded, 91 * DAY);
    untold.telling.get_or_insert_default().state = fleet_proto::Told::Failed.into();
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
    let dir = tempfile::tempdir().unwrap();
    let database = Database::at(dir.path().join("deck.db"));
    let refused = Receipt {
        updated_at: now(),
        ..receipt(0, Stage::Refused, DAY)
    };
    let shown = database.run_here(Mode::Write, |it| {
        receipts::put(it, &refused, "", false)?;
        for number in 1..=receipts::SHOWN {
            let mut newer = receipt(0, Stage::Recorded, 60);
            newer.order.as_mut().unwrap().id = format!("{number:016x}");
            receipts::put(it, &newer, "", false)?;
        }
        receipts::for_board(it)
    });
    let mut shown = shown.unwrap().into_iter();
    assert!(shown.any(|it| it.receipt.id() == refused.id()));
}

#[test]
fn a_dismissal_is_kept_for_as_long_as_its_need_stands() {
    let dir = tempfile::tempdir().unwrap();
    let database = Database::at(dir.path().join("deck.db"));
    let standing = history::MatterId {
        homes: vec!["reef".into()],
        key: fleet_model::events::MatterKey("untold".into()),
        round: String::new(),
    };
    let left = database.run_here(Mode::Write, |it| {
        history::note_home(it, &standing.homes[0])?;
        history::begin(it, &standing)?;
        for key in ["reef untold", "decider reef untold", "reef gone"] {
            person::dismiss(it, key)?;
        }
        history::prune(it, now() + DAY)?;
        person::dismissed(it)
    });
    let kept = ["reef untold", "decider reef untold"].map(String::from);
    assert_eq!(left.unwrap(), kept.into());
}

#[test]
fn a_file_of_version_0_1_is_taken_in_again_when_an_old_deck_changes_it() {
    let dir = tempfile::tempdir().unwrap();
    let database = Database::at(dir.path().join("deck.db"));
    let old = old_receipts::OldReceipts {
        dir: dir.path().join("receipts"),
    };
    for stage in [Stage::Held, Stage::OwnerNotified] {
        store::write(
            &old.dir.join("0000000000000001.json"),
            &receipt(1, stage, 0),
        )
        .unwrap();
        database
            .run_here(Mode::Write, |it| old.take_in(it))
            .unwrap();
        assert_eq!(stages(&database), [stage]);
    }
}

/// A scan would make each answer cost more as the receipts pile up.
#[test]
fn an_answer_reads_no_settled_receipt_but_the_newest() {
    let dir = tempfile::tempdir().unwrap();
    let database = Database::at(dir.path().join("deck.db"));
    let fill = |transaction: &Transaction| {
        for number in 0..5000 {
            let mut settled = receipt(0, Stage::Refused, 9000 - number);
            settled.order.as_mut().unwrap().id = format!("{number:016x}");
            receipts::put(transaction, &settled, "", false)?;
        }
        // Reading this row would be taken for damage.
        Ok(transaction.execute("UPDATE receipts SET body = '?' WHERE sequence = 1", [])?)
    };
    assert_eq!(database.run_here(Mode::Write, fill).unwrap(), 1);
    let read = |it: &Transaction| Ok((receipts::open(it)?.len(), receipts::for_board(it)?.len()));
    assert_eq!(
        database.run_here(Mode::Read, read).unwrap(),
        (0, receipts::SHOWN)
    );
}
