//! A read has a target, pages and follows, over every route.

use crate::every_route;
use fleet_tests::*;
use std::io::{BufRead, BufReader};

#[test]
fn a_first_mate_is_peeked_at_over_every_route() {
    let world = World::default();
    for (route, home) in every_route(&world) {
        let name = format!("{route}/first-mate");
        world.deck(&["peek", &name]).ends(1, "");
        world
            .first_mate(&home)
            .press(&format!("words at {route}"))
            .unwrap();
        let shows_them = || {
            world
                .deck(&["peek", &name])
                .stdout
                .contains(&format!("words at {route}"))
        };
        eventually(&format!("{name} is shown"), shows_them);
    }
}

#[test]
fn a_screen_is_followed_through_an_agent() {
    let world = World::default();
    let first_mate = world.first_mate(&world.agent_mate("reef"));
    let mut peek = world.start("deck", &["peek", "reef/first-mate", "--follow", "--json"]);
    let mut screens = BufReader::new(peek.take_stdout())
        .lines()
        .map(Result::unwrap);
    assert!(!screens.next().unwrap().contains("later words"));
    first_mate.press("later words").unwrap();
    assert!(screens.any(|screen| screen.contains("later words")));
}
