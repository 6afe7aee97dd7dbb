use super::{tracker::GRACE_SECS, *};
use crate::{
    board::{
        BoardBuilder, Facts,
        tests::{home, row},
    },
    needs::tests::{NOW, add_task, call},
};
use fleet_proto::{Bearings, HomeState, Link};

#[derive(Default)]
struct Watcher {
    builder: BoardBuilder,
    tracker: Tracker,
}

impl Watcher {
    /// Each event, as `CHANGE TOPIC TASK`, with `?` after one whose time is not known.
    fn sees(&mut self, homes: &[&HomeState], now: i64) -> Vec<String> {
        let homes = homes.iter().map(|home| Arc::new((*home).clone())).collect();
        let board = self.builder.build(
            Facts {
                homes,
                ..Facts::default()
            },
            now,
        );
        let line = |event: Event| {
            let change = match event.change {
                Change::Began { at: Some(_), .. } => "began",
                Change::Began { at: None, .. } => "began?",
                Change::Found => "found",
                Change::Due(_) => "due",
                Change::Ended { at: Some(_) } => "ended",
                Change::Ended { at: None } => "ended?",
            };
            format!(
                "{change} {} {}",
                event.key.topic().unwrap().word(),
                event.key.task()
            )
            .trim()
            .to_owned()
        };
        self.tracker
            .advance(&board, now)
            .into_iter()
            .map(line)
            .collect()
    }
}

const NOTHING: [&str; 0] = [];

fn asking(digest: &str) -> HomeState {
    home(
        "h",
        Bearings {
            calls: vec![call("ask", digest, NOW - 5)],
            ..Bearings::default()
        },
    )
}

fn landed(ids: &[&str]) -> HomeState {
    home(
        "h",
        Bearings {
            landed: ids.iter().map(|id| row(id)).collect(),
            ..Bearings::default()
        },
    )
}

fn offline(home: HomeState) -> HomeState {
    HomeState {
        link: Link::Offline.into(),
        live: false,
        ..home
    }
}

#[test]
fn a_call_is_news_once_and_again_when_it_is_another_question() {
    let mut watcher = Watcher::default();
    assert_eq!(
        watcher.sees(&[&asking("a")], NOW),
        ["began call ask", "due call ask"]
    );
    assert_eq!(watcher.sees(&[&offline(asking("a"))], NOW + 1), NOTHING);
    assert_eq!(watcher.sees(&[&asking("a")], NOW + 2), NOTHING);
    assert_eq!(
        watcher.sees(&[&asking("b")], NOW + 3),
        ["began call ask", "due call ask", "ended call ask"]
    );
}

#[test]
fn a_home_that_cannot_be_read_ends_nothing() {
    let (mut watcher, mut failing) = (Watcher::default(), landed(&[]));
    failing.report.as_mut().unwrap().failure = "the snapshot fails".into();
    watcher.sees(&[&asking("a")], NOW);
    assert_eq!(watcher.sees(&[&failing], NOW + 1), NOTHING);
    assert_eq!(watcher.sees(&[&landed(&[])], NOW + 2), ["ended? call ask"]);
}

#[test]
fn what_changed_while_nothing_ran_has_no_time() {
    let mut first = Watcher::default();
    assert_eq!(first.sees(&[&landed(&["old"])], NOW), ["found landed old"]);
    assert_eq!(
        first.sees(&[&landed(&["old", "new"])], NOW),
        ["began landed new", "due landed new"]
    );

    let stored = vec![
        MatterKey("landed /old".into()),
        MatterKey("call /ask a".into()),
    ];
    let mut later = Watcher {
        tracker: Tracker::resume([("h".into(), stored)]),
        ..Watcher::default()
    };
    assert_eq!(
        later.sees(&[&landed(&["old", "new"])], NOW),
        ["began? landed new", "due landed new", "ended? call ask"]
    );
}

#[test]
fn a_question_falls_due_when_it_becomes_the_captains_turn() {
    let (mut watcher, mut home) = (Watcher::default(), landed(&[]));
    add_task(&mut home, "work", "needs-decision", 0);
    assert_eq!(watcher.sees(&[&home], NOW), ["began question work"]);
    assert_eq!(watcher.sees(&[&home], NOW + 600), ["due question work"]);
}

#[test]
fn a_dismissed_need_has_not_ended() {
    let (mut watcher, mut home) = (Watcher::default(), landed(&[]));
    add_task(&mut home, "red", "failed", 0);
    assert_eq!(
        watcher.sees(&[&home], NOW),
        ["began failed red", "due failed red"]
    );
    let mut board = Board::of([home]);
    board.dismissed = Arc::new([board.needs(NOW).waiting[0].full_key()].into());
    assert!(board.needs(NOW).waiting.is_empty());
    assert!(watcher.tracker.advance(&board, NOW + 60).is_empty());
}

#[test]
fn a_host_is_lost_after_half_a_minute_unless_it_may_sleep() {
    let sleeper = HomeState {
        id: "s".into(),
        host: "laptop".into(),
        may_sleep: true,
        ..offline(landed(&[]))
    };
    let (mut watcher, down) = (Watcher::default(), offline(landed(&[])));
    assert_eq!(watcher.sees(&[&down, &sleeper], NOW), NOTHING);
    assert_eq!(
        watcher.sees(&[&down, &sleeper], NOW + GRACE_SECS),
        ["began? lost", "due lost"]
    );
}

#[test]
fn two_routes_to_one_home_raise_a_call_once() {
    let [ssh, dial_in] = ["ssh", "dial-in"].map(|id| {
        let mut route = HomeState {
            id: id.into(),
            machine: "one".into(),
            ..asking("a")
        };
        route.report.as_mut().unwrap().real_path = "/home".into();
        route
    });
    let connecting = HomeState {
        id: "ssh".into(),
        ..HomeState::default()
    };
    let mut watcher = Watcher::default();
    assert_eq!(
        watcher.sees(&[&connecting, &dial_in], NOW),
        ["began call ask", "due call ask"]
    );
    assert_eq!(watcher.sees(&[&ssh, &dial_in], NOW), NOTHING);
}
