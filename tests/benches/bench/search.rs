//! How long a search takes in a long history.

use crate::{report, spread};
use fleet_model::events::Happening;
use fleet_store::{Database, Mode, history};
use fleet_tests::*;
use std::time::Instant;

const EVENTS: i64 = 200_000;

pub(crate) fn run() {
    let (world, mut random) = (crate::world(), fastrand::Rng::with_seed(1));
    world.deck(&["log"]).ends(0, "");
    let home = world.home("captain")["id"].as_str().unwrap().to_owned();
    // A few words are in most lines, and most words are in a few.
    let mut word = move || format!("word{}x", (random.f64().powi(6) * 20_000.0) as u32);
    let mut event = |number: i64| Happening {
        home: if number % 1000 == 0 {
            home.clone()
        } else {
            format!("home-{}", number % 50)
        },
        label: "reef".into(),
        task: format!("task-{}", number / 5),
        kind: "call".into(),
        title: (0..8).map(|_| word()).collect::<Vec<_>>().join(" "),
        detail: (0..15).map(|_| word()).collect::<Vec<_>>().join(" "),
        noticed_at: fleet_proto::now() - EVENTS + number,
        ..Happening::default()
    };
    let database = Database::in_folder(&world.path(".local/state/fleet-deck"));
    let filled = database.run_here(Mode::Write, |it| {
        (0..EVENTS).try_for_each(|number| history::add(it, &event(number)))
    });
    filled.unwrap();
    let web = Web::start(&world);
    let client = WebClient::pair(&web.link);
    for (name, query) in [
        ("a rare word", "word19000x"),
        ("a word of nearly every line", "word0x"),
        ("three words", "word0x+word1x+word50x"),
        ("a task's name", "reef/task-1234"),
        ("a common word, in one home", &format!("word0x&home={home}")),
        ("a start that all 20,000 words share", "wo"),
    ] {
        let time = |_| {
            let started = Instant::now();
            client
                .get(&format!("/parts/hits?filter={query}"))
                .is(200, "row hit");
            started.elapsed()
        };
        report(
            &format!("200,000 events: {name}"),
            spread((0..20).map(time).collect()),
        );
    }
}
