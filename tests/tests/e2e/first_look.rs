//! A process that has just started, or has taken over from another, has yet to look at the agents.
//! Meanwhile it drops no need, and vouches for nothing.

use crate::{
    direct_routes,
    hidden_screens::{before_each_look, show_at_first, worker},
    need_of,
};
use fleet_tests::*;
use sample::{Home, Pane};
use std::sync::Arc;

/// In each home, a worker that has stopped.
fn stopped_workers(world: &World, homes: &[(&str, Home); 2]) -> [Arc<Pane>; 2] {
    homes.each_ref().map(|(label, home)| {
        let worker = worker(world, home);
        worker.cue("full").unwrap();
        need_of(world, label, "stopped");
        worker
    })
}

/// Makes a call in each home, which shows once that has reported again.
fn see_stops_beside_new_calls(terminal: &mut Terminal, homes: &[(&str, Home); 2]) {
    let titles = homes.each_ref().map(|(label, home)| {
        let title = format!("New in {label}");
        home.call("ask", &title, "Which?").unwrap();
        title
    });
    terminal.press("c").until("calls and stops", |screen| {
        titles.iter().all(|it| screen.contains(it)) && screen.contains("4 need you")
    });
}

#[test]
fn a_stop_stays_listed_while_a_new_board_waits_for_its_screen() {
    let world = World::default();
    let homes = direct_routes(&world);
    let _workers = stopped_workers(&world, &homes);
    before_each_look(&world, "exec sleep 60");
    see_stops_beside_new_calls(&mut Terminal::open(&world, &[], 120, 40), &homes);
}

#[test]
fn a_stop_stays_listed_when_its_board_takes_over_from_another() {
    let world = World::default();
    let homes = direct_routes(&world);
    let _workers = stopped_workers(&world, &homes);
    let [first, mut second] = [(); 2].map(|()| {
        let terminal = Terminal::open(&world, &[], 120, 40);
        terminal.until("the stops, and no longer from the cache", |screen| {
            let is_loading = screen.contains("loading") || screen.contains("connecting");
            !is_loading && screen.contains("2 need you")
        });
        terminal
    });
    before_each_look(&world, "exec sleep 60");
    drop(first);
    see_stops_beside_new_calls(&mut second, &homes);
}

#[test]
fn a_cached_stop_is_not_printed_as_current() {
    for command in ["status", "--once"] {
        let world = World::default();
        let worker = worker(&world, &world.captain);
        worker.cue("full").unwrap();
        need_of(&world, "captain", "stopped");
        world.deck(&[command]).ends(0, "stopped");
        worker.press("Go on\r").unwrap();
        eventually("it has gone on", || worker.heard().len() == 1);

        before_each_look(&world, "sleep 2");
        let printed = world.deck(&[command]).ends(0, "work").stdout.clone();
        assert!(!printed.contains("stopped"), "{printed}");
    }
}

#[test]
fn a_screen_that_is_blank_at_the_first_look_gives_no_all_clear() {
    let world = World::default();
    let worker = worker(&world, &world.captain);
    worker.cue("run").unwrap();
    before_each_look(&world, &show_at_first("", 3));
    world.deck(&["needs"]).ends(0, "Do you want to proceed?");
}
