//! Breaks a running fleet in seeded ways, while its homes change and its calls are answered.
//!
//! By default each kind of fault is tried once. `FAULTS` asks for more, drawn by `FAULT_SEED`, and
//! `FAULT_FLEETS` says how many fleets share them.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, clippy::panic)]

mod checks;
mod faults;
mod rig;

use faults::Fault;
use rig::Rig;
use std::{sync::Mutex, time::Duration};

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|text| text.parse().unwrap())
}

#[test]
fn the_board_tells_the_truth_and_recovers_from_every_fault() {
    let (seed, kinds) = (setting("FAULT_SEED").unwrap_or(1), Fault::all());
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
    let (fleets, slowest) =
        (setting("FAULT_FLEETS").unwrap_or(6) as usize, Mutex::new((Duration::ZERO, plan[0])));
    std::thread::scope(|scope| {
        for number in 0..fleets {
            let (share, random, slowest) =
                (plan.iter().skip(number).step_by(fleets), random.fork(), &slowest);
            scope.spawn(move || {
                let mut rig = Rig::start(random);
                for (round, fault) in share.enumerate() {
                    rig.context = format!("seed {seed}, fleet {number}, round {round}, {fault:?}");
                    let took = rig.suffer(*fault, round);
                    let mut slowest = slowest.lock().unwrap();
                    if took > slowest.0 {
                        *slowest = (took, *fault);
                    }
                }
                rig.stop();
            });
        }
    });
    let (took, fault) = *slowest.lock().unwrap();
    println!("{} faults; the slowest recovery took {took:.1?}, after {fault:?}", plan.len());
}
