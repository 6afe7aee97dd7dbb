//! Breaks a running fleet in seeded ways, while its homes change and its calls are answered.
//!
//! By default each kind of fault is tried once. `FAULTS` asks for more, drawn by `FAULT_SEED`, and
//! `FAULT_FLEETS` says how many fleets share them. Only such a run keeps the programs' usual pace,
//! so only its times, which are printed and never asserted, are figures to go by.
//! `FAULT_KINDS` keeps only the kinds whose names hold one of its words.
//! With `FAULT_DISKS=1`, as root, a full disk is a real one, and not only the audit log's.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, clippy::panic)]

mod checks;
mod crew;
mod decisions;
mod disk;
mod faults;
mod history;
mod rig;
mod steers;

use faults::Fault;
use rig::{Rig, Setup};
use std::{sync::Mutex, time::Duration};

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|text| text.parse().unwrap())
}

#[test]
fn the_board_tells_the_truth_and_recovers_from_every_fault() {
    let (seed, mut kinds) = (setting("FAULT_SEED").unwrap_or(1), Fault::all());
    if let Ok(names) = std::env::var("FAULT_KINDS") {
        let is_named = |kind: &Fault| names.split(' ').any(|it| format!("{kind:?}").contains(it));
        kinds.retain(is_named);
    }
    let mut random = fastrand::Rng::with_seed(seed);
    let mut plan: Vec<Fault> = kinds
        .iter()
        .copied()
        .cycle()
        .take(setting("FAULTS").map_or(kinds.len(), |count| count as usize))
        .collect();
    random.shuffle(&mut plan);
    if let Some(naps) = setting("FAULT_NAPS") {
        plan.insert(0, Fault::Naps(naps));
    }
    let (fleets, recoveries) = (
        setting("FAULT_FLEETS").unwrap_or(6) as usize,
        Mutex::new(Vec::new()),
    );
    let is_hurried = setting("FAULTS").is_none();
    let falsely_current = &Mutex::<[(Duration, String); 2]>::default();
    std::thread::scope(|scope| {
        for number in 0..fleets {
            let (share, random, recoveries) = (
                plan.iter().skip(number).step_by(fleets),
                random.fork(),
                &recoveries,
            );
            scope.spawn(move || {
                let setup = Setup {
                    is_late: number % 2 == 1,
                    has_disks: setting("FAULT_DISKS") == Some(1),
                    is_hurried,
                };
                let mut rig = Rig::start(random, setup);
                for (round, fault) in share.clone().enumerate() {
                    rig.context = format!("seed {seed}, fleet {number}, round {round}, {fault:?}");
                    let took = rig.suffer(*fault, round);
                    println!("{}: true again after {took:.1?}", rig.context);
                    recoveries.lock().unwrap().push((took, *fault));
                    for (longest, of_rig) in falsely_current
                        .lock()
                        .unwrap()
                        .iter_mut()
                        .zip(rig.take_longest_falsehoods())
                    {
                        *longest = longest.clone().max((of_rig, rig.context.clone()));
                    }
                }
                rig.check_log(&Vec::from_iter(share.copied()));
                rig.stop();
            });
        }
    });
    let mut recoveries = recoveries.into_inner().unwrap();
    assert_eq!(recoveries.len(), plan.len());
    let routes = [("with a collector beside it", 30), ("through fm-on.sh", 60)];
    for (index, (route, seconds)) in routes.into_iter().enumerate() {
        let limit = Duration::from_secs(seconds);
        recoveries.sort_by_key(|(took, _)| std::cmp::Reverse(took[index]));
        let late = recoveries
            .iter()
            .filter(|(took, _)| took[index] > limit)
            .count();
        let (median, (slowest, fault)) = (recoveries[recoveries.len() / 2].0[index], recoveries[0]);
        let (falsehood, context) = &falsely_current.lock().unwrap()[index];
        println!(
            "{} faults, a home {route}: recovery took {median:.1?} at the median, over {limit:?} \
             {late} times, and at most {:.1?} ({fault:?}). It was falsely current for at most \
             {falsehood:.1?} ({context})",
            recoveries.len(),
            slowest[index]
        );
    }
}
