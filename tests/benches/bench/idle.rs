//! What an open page costs while nothing changes, with an empty store and with a full one.

use crate::report;
use fleet_tests::*;
use std::{
    thread::{self, sleep},
    time::Duration,
};

const WATCHED: Duration = Duration::from_secs(15);

/// Copies of the one event and the one receipt. A tenth of the receipts were never told.
const FILL: &str = "
    CREATE TEMP TABLE numbers AS
        WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < 200000)
        SELECT n FROM up;
    INSERT INTO events
        SELECT NULL, noticed_at - n, home, 'work', body FROM (SELECT * FROM events LIMIT 1), numbers;
    INSERT INTO receipts (id, home, task, created_at, updated_at, recorded_at, is_open, sender, body)
        SELECT printf('%016x', n), home, 'work', created_at - n, updated_at - n, recorded_at - n,
            n % 10 = 0, '',
            json_set(body, '$.id', printf('%016x', n), '$.task', 'work',
                '$.telling.state', iif(n % 10 = 0, 'failed', 'typed'))
        FROM (SELECT * FROM receipts LIMIT 1), numbers WHERE n <= 20000;";

pub(crate) fn run() {
    for is_full in [false, true] {
        let world = crate::world();
        world.captain.start("work", "Work", "working: on").unwrap();
        world.captain.call("ask", "Which?", "why").unwrap();
        world.deck(&["log"]).ends(0, "");
        world
            .deck(&["answer", "ask", "--text", "yes", "--done"])
            .ends(0, "recorded");
        world.deck(&["log"]).ends(0, "");
        if is_full {
            let database =
                rusqlite::Connection::open(world.path(".local/state/fleet-deck/deck.db"));
            database.unwrap().execute_batch(FILL).unwrap();
        }
        let home = world.home("captain")["id"].take();
        let task = format!("/task?home={}&id=work", home.as_str().unwrap());
        for (name, page) in [
            ("a task", &*task),
            ("the history", "/history"),
            ("the needs", "/"),
        ] {
            let store = if is_full {
                "a full store"
            } else {
                "an empty store"
            };
            report(
                &format!("an idle page of {name}, with {store}"),
                cost(&world, page),
            );
        }
    }
}

fn cost(world: &World, page: &str) -> String {
    let web = Web::start(world);
    let (updates, server) = (
        WebClient::pair(&web.link).follow(page),
        web.running.process(),
    );
    thread::spawn(|| updates.count());
    sleep(Duration::from_secs(5));
    let before = server.cpu_seconds().0;
    sleep(WATCHED);
    let share = (server.cpu_seconds().0 - before) / WATCHED.as_secs_f64();
    format!(
        "{:.1}% of a core, {:.0} MB",
        100.0 * share,
        server.megabytes("VmRSS")
    )
}
