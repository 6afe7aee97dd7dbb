//! Runs the rules of an answer through seeded schedules, and checks the promises after every step.
//!
//! Two decks and a team server reach one home by two routes. Requests and replies are lost or late,
//! programs die between any two steps, and calls are released and raised again.
//! `SCHEDULES=100000 cargo test --release -p fleet-model simulation` is the long run.

mod home;
mod world;

use crate::{needs::Kind, receipts};
use fleet_proto::{Receipt, Stage, Told};
use std::collections::HashSet;
use world::World;

const STEPS: usize = 200;
const HEALTHY_ROUNDS: usize = 4;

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
}

#[derive(Debug, PartialEq)]
enum Breach {
    WrongQuestion,
    TwoPending,
    CallHidden,
    NoReceipt,
    /// A receipt says refused of what was recorded, or the other way round.
    FalseReceipt,
    RecordedTwice,
    ToldTwice,
    NeverSettled,
    NeitherToldNorListed,
}

fn unless(holds: bool, breach: Breach) -> Result<(), Breach> {
    if holds { Ok(()) } else { Err(breach) }
}

fn are_distinct<T: Eq + std::hash::Hash>(mut items: impl Iterator<Item = T>) -> bool {
    let mut seen = HashSet::new();
    items.all(|item| seen.insert(item))
}

fn check(world: &World) -> Result<(), Breach> {
    let records = &world.home.records;
    unless(
        records
            .iter()
            .all(|it| world.meant[&it.receipt] == it.question),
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
    unless(are_distinct(world.told.iter()), Breach::ToldTwice)?;

    let stores = || world.databases.iter().chain([&world.team_outbox]);
    for store in stores() {
        let pending = store
            .iter()
            .filter(|it| receipts::is_pending(it, world.now));
        unless(
            are_distinct(pending.map(|it| &it.action().task)),
            Breach::TwoPending,
        )?;
    }
    let known: HashSet<&str> = stores().flatten().map(Receipt::id).collect();
    unless(
        world.meant.keys().all(|id| known.contains(&**id)),
        Breach::NoReceipt,
    )?;
    for receipt in stores().flatten() {
        let is_recorded = records.iter().any(|it| it.receipt == receipt.id());
        let is_true = match receipt.stage() {
            Stage::Recorded | Stage::OwnerNotified => is_recorded,
            Stage::Refused | Stage::Held => !is_recorded,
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

fn check_at_rest(world: &World) -> Result<(), Breach> {
    unless(world.team_outbox.is_empty(), Breach::NeverSettled)?;
    for process in 0..world.processes.len() {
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
            unless(
                !receipts::is_pending(receipt, world.now),
                Breach::NeverSettled,
            )?;
            let was_heard = receipt.told() == Some(Told::Typed)
                && world.told.iter().any(|id| id == receipt.id());
            let is_accounted_for =
                !receipt.stage().is_done() || was_heard || listed.contains(receipt.id());
            unless(is_accounted_for, Breach::NeitherToldNorListed)?;
        }
    }
    Ok(())
}

/// Gives the number of answers that were recorded.
fn run(seed: u64, flaw: Flaw) -> Result<usize, Breach> {
    let mut world = World::new(seed, flaw);
    for _ in 0..STEPS {
        world.take_any_step();
        check(&world)?;
    }
    for _ in 0..HEALTHY_ROUNDS {
        world.take_healthy_round();
        check(&world)?;
    }
    check_at_rest(&world).map(|()| world.home.records.len())
}

#[test]
fn no_schedule_loses_doubles_or_misplaces_an_answer() {
    let schedules = std::env::var("SCHEDULES").map_or(300, |number| number.parse().unwrap());
    let mut recorded = 0;
    for seed in 0..schedules {
        let result = run(seed, Flaw::None);
        assert!(result.is_ok(), "seed {seed}: {result:?}");
        recorded += result.unwrap();
    }
    println!("{schedules} schedules recorded {recorded} answers");
    assert!(
        recorded as u64 > schedules,
        "the schedules hardly answer anything"
    );
}

#[test]
fn each_safeguard_is_missed_when_it_is_taken_out() {
    for (flaw, expected) in [
        (Flaw::ShownNotChecked, Breach::WrongQuestion),
        (Flaw::OnlyHeldRivalsRefused, Breach::TwoPending),
        (Flaw::AnsweredJudgedByFirstRoute, Breach::CallHidden),
        (Flaw::TeamOrderNotStored, Breach::NoReceipt),
        (Flaw::OwnRecordNotSought, Breach::FalseReceipt),
    ] {
        let first = (0..5000).find_map(|seed| Some((seed, run(seed, flaw).err()?)));
        println!("{flaw:?}: {first:?}");
        assert_eq!(first.map(|(_, breach)| breach), Some(expected), "{flaw:?}");
    }
}
