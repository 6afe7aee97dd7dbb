//! Runs the rules of a decision through seeded schedules, and checks the promises after every step.
//!
//! Two front ends and a team server reach one home by two routes. Decisions wait for an undo, their
//! host, their turn and the first mate, and are withdrawn from any front end. Requests and replies
//! are lost or late, programs die between any two steps, and calls are released and raised again.
//! A branch moves, a database takes no write, and the first mate goes away in mid-send.
//! `SCHEDULES=1000000 cargo test --release -p fleet-model simulation` is the long run.

mod delivery;
mod home;
mod people;
mod world;

use crate::{
    needs::Kind,
    receipts::{Receipt, Stage, Told},
};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use world::{Meant, World};

const STEPS: usize = 200;
const HEALTHY_ROUNDS: usize = 8;

/// A safeguard that is taken out, to show that the schedules would miss it.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Flaw {
    None,
    /// A command answers whatever now has the key that it names.
    ShownNotChecked,
    /// A second answer is taken while the outcome of the first is unknown.
    OnlyHeldRivalsRefused,
    /// A call is hidden as answered by the rows of a route that is down.
    AnsweredJudgedByFirstRoute,
    /// An order for a team server exists only on its way there.
    TeamOrderNotStored,
    /// A replay is judged as if it were a first try.
    OwnRecordNotSought,
    /// The wait for an undo is a timer in the process that took the decision.
    UndoWaitDiesWithItsProcess,
    /// An undo goes by the receipt as it was drawn, and not as it is stored.
    UndoJudgedByTheScreen,
    /// An approval goes by the board alone, which may not know yet that the branch has moved.
    HeadNotChecked,
    /// A step is carried out although the database has refused it.
    SentThoughNotStored,
    /// Words that may have arrived are taken for words that did not.
    UnsureWordsTypedAgain,
}

#[derive(Debug, PartialEq)]
enum Breach {
    WrongQuestion,
    UnseenCommitApproved,
    TwoPending,
    CallHidden,
    NoReceipt,
    /// A receipt says refused of what was recorded, or the other way round.
    FalseReceipt,
    RecordedTwice,
    ToldTwice,
    SentWhileItCouldBeUndone,
    SentThoughTakenBack,
    ConfirmedButDropped,
    NeverSettled,
    NeitherToldNorListed,
}

fn unless(holds: bool, breach: Breach) -> Result<(), Breach> {
    if holds { Ok(()) } else { Err(breach) }
}

fn are_distinct<T: Ord>(items: impl Iterator<Item = T>) -> bool {
    let mut items = Vec::from_iter(items);
    items.sort_unstable();
    items.windows(2).all(|pair| pair[0] != pair[1])
}

/// Its answer is in the backlog, or its words have been typed.
fn has_happened(world: &World, id: &str) -> bool {
    let mut records = world.home.records.iter();
    records.any(|it| it.receipt == id) || world.told.iter().any(|it| it == id)
}

fn check_waits(world: &World) -> Result<(), Breach> {
    let people = &world.people;
    let mut undoable = people
        .undo_until
        .iter()
        .filter(|(_, until)| world.now < **until);
    unless(
        !undoable.any(|(id, _)| has_happened(world, id)),
        Breach::SentWhileItCouldBeUndone,
    )?;
    unless(
        !people.taken_back.iter().any(|id| has_happened(world, id)),
        Breach::SentThoughTakenBack,
    )
}

fn check(world: &World) -> Result<(), Breach> {
    let (records, meant) = (&world.home.records, &world.people.meant);
    unless(
        records
            .iter()
            .all(|it| meant[&it.receipt] == Meant::Call(it.question)),
        Breach::WrongQuestion,
    )?;
    unless(
        are_distinct(records.iter().map(|it| &it.receipt)),
        Breach::RecordedTwice,
    )?;
    unless(
        are_distinct(records.iter().map(|it| it.question)),
        Breach::RecordedTwice,
    )?;
    let mut approved = world.approved.iter();
    unless(
        approved.all(|(id, head)| matches!(&meant[id], Meant::Commit(shown) if shown == head)),
        Breach::UnseenCommitApproved,
    )?;
    unless(are_distinct(world.told.iter()), Breach::ToldTwice)?;
    check_waits(world)?;

    let stores = || world.databases.iter().chain([&world.unconfirmed]);
    for store in stores() {
        let pending = store.iter().filter(|it| it.is_pending(world.now));
        unless(
            are_distinct(pending.map(|it| (&it.action().task, it.action().field("head")))),
            Breach::TwoPending,
        )?;
    }
    let has_receipt = |id: &String| stores().flatten().any(|it| it.id() == id);
    unless(meant.keys().all(has_receipt), Breach::NoReceipt)?;
    for receipt in stores().flatten() {
        let is_true = match receipt.stage {
            Stage::Recorded | Stage::OwnerNotified => has_happened(world, receipt.id()),
            Stage::Refused | Stage::Withdrawn | Stage::Waiting(_) => {
                !has_happened(world, receipt.id())
            }
            Stage::Sending | Stage::Unknown => true,
        };
        unless(is_true, Breach::FalseReceipt)?;
    }
    for process in 0..world.processes.len() {
        let board = world.board(process);
        let mut hidden = board.all.iter().filter(|call| call.answered);
        unless(
            hidden.all(|call| world.home.is_answered(home::serial(call))),
            Breach::CallHidden,
        )?;
    }
    Ok(())
}

/// A board took it, nobody took it back, its question stands, and yet it ended as refused.
fn is_dropped(world: &World, receipt: &Receipt) -> bool {
    let still_stands = match &world.people.meant[receipt.id()] {
        Meant::Call(question) => world.home.still_asks(*question),
        // A board cannot tell a commit that is to come from one that has gone, and errs on the safe side.
        Meant::Commit(shown) => {
            *shown == world.home.head() && !world.refused_from_behind.contains(receipt.id())
        }
        Meant::WorkersQuestion => true,
    };
    receipt.stage == Stage::Refused
        && world.people.undo_until.contains_key(receipt.id())
        && still_stands
}

fn check_at_rest(world: &World) -> Result<(), Breach> {
    unless(world.unconfirmed.is_empty(), Breach::NeverSettled)?;
    for process in 1..world.processes.len() {
        let board = world.board(process);
        let needs = board.needs(world.now);
        let untold = needs
            .waiting
            .iter()
            .filter(|need| need.kind == Kind::Undelivered);
        let listed: HashSet<&str> = untold
            .filter_map(|need| Some(need.receipt()?.id()))
            .collect();
        for receipt in board.receipts.iter() {
            unless(!receipt.needs_a_courier(world.now), Breach::NeverSettled)?;
            unless(!is_dropped(world, receipt), Breach::ConfirmedButDropped)?;
            let was_heard = receipt.told() == Some(Told::Typed)
                && world.told.iter().any(|id| id == receipt.id());
            let is_accounted_for =
                !receipt.stage.is_done() || was_heard || listed.contains(receipt.id());
            unless(is_accounted_for, Breach::NeitherToldNorListed)?;
        }
    }
    Ok(())
}

/// For each thing that a schedule may get to, in how many it did.
type Coverage = BTreeMap<&'static str, u64>;

fn run(seed: u64, flaw: Flaw) -> Result<BTreeSet<&'static str>, Breach> {
    let (mut world, mut reached) = (World::new(seed, flaw), BTreeSet::new());
    for _ in 0..STEPS {
        world.take_any_step();
        check(&world)?;
        reached.extend((!world.approved.is_empty()).then_some("approved"));
        reached.extend(world.databases.iter().flatten().map(|it| match it.stage {
            Stage::Waiting(wait) => wait.into(),
            Stage::Withdrawn => "withdrawn",
            stage => stage.word(),
        }));
    }
    for _ in 0..HEALTHY_ROUNDS {
        world.take_healthy_round();
        check(&world)?;
    }
    check_at_rest(&world).map(|()| reached)
}

#[test]
fn no_schedule_loses_doubles_or_misplaces_a_decision() {
    let schedules = std::env::var("SCHEDULES").map_or(200, |number| number.parse().unwrap());
    let mut coverage = Coverage::new();
    for seed in 0..schedules {
        let result = run(seed, Flaw::None);
        assert!(result.is_ok(), "seed {seed}: {result:?}");
        for stage in result.unwrap() {
            *coverage.entry(stage).or_default() += 1;
        }
    }
    println!("of {schedules} schedules, so many reached each stage: {coverage:?}");
    for stage in [
        "approved",
        "undo",
        "host",
        "turn",
        "agent",
        "withdrawn",
        "outcome unknown",
        "owner notified",
    ] {
        let count = coverage.get(stage).copied().unwrap_or_default();
        assert!(count > schedules / 10, "{stage} is hardly reached");
    }
}

#[test]
fn each_safeguard_is_missed_when_it_is_taken_out() {
    for (flaw, expected) in [
        (Flaw::ShownNotChecked, Breach::WrongQuestion),
        (Flaw::OnlyHeldRivalsRefused, Breach::TwoPending),
        (Flaw::AnsweredJudgedByFirstRoute, Breach::CallHidden),
        (Flaw::TeamOrderNotStored, Breach::NoReceipt),
        (Flaw::OwnRecordNotSought, Breach::FalseReceipt),
        (
            Flaw::UndoWaitDiesWithItsProcess,
            Breach::ConfirmedButDropped,
        ),
        (Flaw::UndoJudgedByTheScreen, Breach::SentThoughTakenBack),
        (Flaw::HeadNotChecked, Breach::UnseenCommitApproved),
        (Flaw::SentThoughNotStored, Breach::FalseReceipt),
        (Flaw::UnsureWordsTypedAgain, Breach::FalseReceipt),
    ] {
        let is_missed = (0..5000).any(|seed| run(seed, flaw).err().as_ref() == Some(&expected));
        assert!(is_missed, "{flaw:?}");
    }
}
