use super::{outline::GRACE_SECS, *};
use crate::{
    board::{
        BoardBuilder, Facts,
        tests::{home, row},
    },
    needs::tests::{NOW, add_task, call},
};
use fleet_proto::{Bearings, HomeState, Link};

#[derive(Default)]
pub(super) struct Watcher {
    builder: BoardBuilder,
    tracker: Tracker,
}

impl Watcher {
    /// Each event, as `CHANGE TOPIC TASK`, with `?` after one whose time is not known.
    pub(super) fn sees(&mut self, homes: &[&HomeState], now: i64) -> Vec<String> {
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
                Change::Renamed(..) => "renamed",
                Change::Faded => "faded",
                Change::Due { .. } => "due",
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

pub(super) const NOTHING: [&str; 0] = [];

fn asking(digest: &str) -> HomeState {
    home(
        "h",
        Bearings {
            calls: vec![fleet_proto::Row {
                title: digest.into(),
                ..call("ask", digest, NOW - 5)
            }],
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
        ["faded call ask", "began call ask", "due call ask"]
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
        ["ended? call ask", "began? landed new", "due landed new"]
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

#[test]
fn what_the_last_release_stored_is_not_news_again() {
    let mut home = asking("a");
    add_task(&mut home, "red", "failed", 0);
    let needs = Board::of([home.clone()]).needs(NOW).waiting;
    let stored = needs.iter().map(|need| MatterKey(need.key_by_digest()));
    let mut watcher = Watcher {
        tracker: Tracker::resume([("h".into(), stored.collect())]),
        ..Watcher::default()
    };
    let seen = watcher.sees(&[&home], NOW);
    assert_eq!(
        seen,
        [
            "renamed failed red",
            "due failed red",
            "renamed call ask",
            "due call ask"
        ]
    );
}

#[test]
fn a_mirrored_call_goes_on_as_its_owners() {
    let mirror = fleet_proto::Row {
        owner: "reef".into(),
        ..row("ask")
    };
    let parent = home(
        "p",
        Bearings {
            calls: vec![mirror],
            ..Bearings::default()
        },
    );
    let mate = HomeState {
        parent: "p".into(),
        mate: "reef".into(),
        ..asking("a")
    };
    let unheard = HomeState {
        report: None,
        ..offline(mate.clone())
    };
    let mut watcher = Watcher::default();
    assert_eq!(
        watcher.sees(&[&parent, &unheard], NOW),
        ["began? call ask", "due call ask"]
    );
    assert_eq!(
        watcher.sees(&[&parent, &mate], NOW + 1),
        ["renamed call ask"; 2]
    );
}

#[test]
fn a_home_that_stays_blind_for_a_minute_is_a_need_until_it_is_back() {
    let sound = HomeState {
        sighted_at: NOW,
        asked_since: NOW - 900,
        ..landed(&[])
    };
    let faults: [fn(&mut HomeState); 4] = [
        |home| home.report.as_mut().unwrap().failure = "the backlog cannot be read".into(),
        |home| home.report.as_mut().unwrap().behind = "a script hangs".into(),
        |home| home.unread_mates.push("line 3 is no mate".into()),
        |home| home.live = false,
    ];
    for fault in faults {
        let (mut watcher, mut blind) = (Watcher::default(), sound.clone());
        fault(&mut blind);
        assert_eq!(watcher.sees(&[&blind], NOW + 49), NOTHING);
        assert_eq!(
            watcher.sees(&[&blind], NOW + 60),
            ["began blind", "due blind"]
        );
        assert_eq!(
            watcher.sees(&[&sound], NOW + 61).split_off(1),
            ["found back", "due back"]
        );
    }
}

#[test]
fn the_homes_of_a_lost_host_are_one_need_and_a_sleeping_one_is_for_later() {
    let lost = |id: &str, host: &str| HomeState {
        id: id.into(),
        host: host.into(),
        may_sleep: host == "laptop",
        sighted_at: NOW - 60,
        ..offline(landed(&[]))
    };
    let needs = Board::of([lost("a", "box"), lost("b", "box"), lost("c", "laptop")]).needs(NOW);
    let titles = |needs: &[Need]| Vec::from_iter(needs.iter().map(|it| it.title().to_owned()));
    assert_eq!(titles(&needs.waiting), ["Nothing is heard from box"]);
    assert_eq!(titles(&needs.later), ["Nothing is heard from laptop"]);
}

#[test]
fn a_call_returns_when_the_captains_day_begins() {
    let midnight = fleet_proto::dates::parse("2027-01-15").unwrap();
    let (auckland, los_angeles) = (13 * 3600, -8 * 3600);
    for offset in [auckland, los_angeles] {
        let waiting_at = |now| {
            let mut state = asking("a");
            let rows = state.report.as_mut().unwrap().bearings.as_mut().unwrap();
            rows.calls[0].hold.as_mut().unwrap().until = "2027-01-15".into();
            if now < midnight {
                rows.calls[0]
                    .hold
                    .as_mut()
                    .unwrap()
                    .set_standing(fleet_proto::Standing::Dated);
                rows.gates.append(&mut rows.calls);
            }
            let facts = Facts {
                homes: vec![state.into()],
                utc_offset: Some(offset),
                ..Facts::default()
            };
            let board = BoardBuilder::default().build(facts, now);
            (board.needs(now).waiting.len(), board.expires_at())
        };
        let day = midnight - offset;
        assert_eq!(
            [waiting_at(day - 1), waiting_at(day)],
            [(0, Some(day)), (1, None)]
        );
    }
}

#[test]
fn a_reply_is_not_new_again_when_its_home_comes_back() {
    let mut home = landed(&[]);
    home.report.as_mut().unwrap().agents = vec![fleet_proto::Activity {
        task: fleet_proto::FIRST_MATE.into(),
        reply_mark: "a".into(),
        replied_at: NOW - 1,
        ..Default::default()
    }];
    let cached = HomeState {
        live: false,
        ..home.clone()
    };
    let mut watcher = Watcher::default();
    assert_eq!(
        watcher.sees(&[&home], NOW),
        ["began chat first-mate", "due chat first-mate"]
    );
    assert_eq!(watcher.sees(&[&cached], NOW + 1), NOTHING);
    assert_eq!(watcher.sees(&[&home], NOW + 2), NOTHING);
}
