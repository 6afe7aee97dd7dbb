use super::*;
use fleet_proto::{Bearings, Cut, Event, Link, Report, Row, Task};
use proptest::prelude::*;

pub(crate) fn row(id: &str) -> Row {
    Row {
        id: id.into(),
        ..Row::default()
    }
}

pub(crate) fn home(label: &str, rows: Bearings) -> HomeState {
    HomeState {
        id: label.into(),
        label: label.into(),
        link: Link::Online.into(),
        live: true,
        report: Some(Report {
            bearings: Some(rows),
            ..Report::default()
        }),
        ..HomeState::default()
    }
}

fn names(cards: &AllCards) -> Vec<String> {
    cards
        .iter()
        .map(|card| format!("{}/{}", card.home, card.id()))
        .collect()
}

fn one_task(state: &str, doing: &str, pane: &str, open: &str) -> Arc<Card> {
    let mut home = home(
        "h",
        Bearings {
            in_flight: vec![Row {
                state: state.into(),
                detail: doing.into(),
                ..row("t")
            }],
            ..Bearings::default()
        },
    );
    home.report.as_mut().unwrap().tasks = vec![Task {
        id: "t".into(),
        event_at: 1,
        pane: (!pane.is_empty()).then(|| {
            Box::new(Pane {
                status: pane.into(),
                ..Pane::default()
            })
        }),
        open: (!open.is_empty())
            .then(|| Event {
                verb: "needs-decision".into(),
                note: open.into(),
                ..Event::default()
            })
            .into_iter()
            .collect(),
        ..Task::default()
    }];
    Board::of([home]).homes[0].cards[0].clone()
}

#[test]
fn a_task_whose_agent_firstmate_cannot_judge_goes_by_its_agent_and_its_last_line() {
    use fleet_proto::{Activity, Doing};
    for (verb, doing, badge) in [
        ("done", Doing::Idle, "awaits merge"),
        ("done", Doing::Unknown, "awaits merge"),
        ("done", Doing::Working, "shipping"),
        ("failed", Doing::Idle, "failed"),
        ("blocked", Doing::Idle, "blocked"),
        ("paused", Doing::Idle, "paused"),
        ("needs-decision", Doing::Idle, "parked"),
        ("working", Doing::Idle, "shipping"),
        ("resolved", Doing::Idle, "unknown"),
    ] {
        let unjudged = "harness state unavailable (unknown codex-unverified)";
        let mut home = (*one_task("unknown", unjudged, "", "").source).clone();
        let report = home.report.as_mut().unwrap();
        report.tasks[0].events = vec![Event {
            verb: verb.into(),
            note: "its words".into(),
            ..Event::default()
        }];
        report.agents = vec![Activity {
            task: "t".into(),
            doing: doing.into(),
            ..Activity::default()
        }];
        let card = Board::of([home]).homes[0].cards[0].clone();
        assert_eq!(
            (card.badge.word(), &*card.detail),
            (badge, "its words"),
            "{verb} {doing:?}"
        );
    }
}

#[test]
fn badges_trust_the_state_and_keep_the_reason() {
    for (state, doing, pane, open, badge, detail) in [
        ("working", "harness busy (claude)", "", "", "shipping", ""),
        (
            "working",
            "invalidating the cache",
            "",
            "",
            "shipping",
            "invalidating the cache",
        ),
        (
            "working",
            "validating (review)",
            "idle",
            "",
            "validating",
            "review",
        ),
        (
            "working",
            "tests",
            "",
            "which port?",
            "decision",
            "which port?",
        ),
        ("working", "tests", "blocked", "", "blocked", "tests"),
        ("blocked", "[key=db] no key", "", "", "blocked", "no key"),
        (
            "paused",
            "paused: rate limit",
            "",
            "",
            "paused",
            "rate limit",
        ),
        (
            "done",
            "checks green",
            "working",
            "",
            "awaits merge",
            "checks green",
        ),
        ("failed", "", "idle", "old", "failed", ""),
        ("unknown", "", "", "", "unknown", ""),
        ("unknown", "", "idle", "", "idle", ""),
        ("", "", "", "", "checking", ""),
    ] {
        let card = one_task(state, doing, pane, open);
        assert_eq!(
            (card.badge.word(), card.detail.as_str()),
            (badge, detail),
            "{state} {doing}"
        );
    }
}

#[test]
fn silence_is_flagged_and_a_pause_is_not() {
    assert_eq!(one_task("working", "", "", "").silence(3601), Some(3600));
    assert_eq!(one_task("working", "", "", "").silence(60), None);
    assert_eq!(one_task("paused", "", "working", "").silence(3601), None);
}

#[test]
fn a_mirror_shows_only_until_its_owner_has_reported() {
    let mirrored = Row {
        owner: "reef".into(),
        ..row("old")
    };
    let captain = home(
        "captain",
        Bearings {
            calls: vec![mirrored.clone()],
            gates: vec![mirrored],
            ..Bearings::default()
        },
    );
    let reef = HomeState {
        mate: "reef".into(),
        parent: "captain".into(),
        ..home(
            "far",
            Bearings {
                calls: vec![row("new")],
                ..Bearings::default()
            },
        )
    };
    let unseen = HomeState {
        report: None,
        ..reef.clone()
    };
    assert_eq!(
        names(&Board::of([captain.clone(), unseen]).all),
        ["far/old", "far/old"]
    );
    assert_eq!(
        names(
            &Board::of([
                captain,
                HomeState {
                    live: false,
                    ..reef
                }
            ])
            .all
        ),
        ["far/new"]
    );
}

#[test]
fn a_worktree_folds_only_on_its_own_host() {
    let working = |label: &str, host: &str, state: &str| HomeState {
        host: host.into(),
        ..home(
            label,
            Bearings {
                in_flight: vec![Row {
                    worktree: "/w".into(),
                    state: state.into(),
                    ..row("t")
                }],
                ..Bearings::default()
            },
        )
    };
    let board = Board::of([
        working("a", "", "working"),
        working("b", "", "done"),
        working("c", "far", "working"),
    ]);
    assert_eq!(names(&board.all), ["b/t", "c/t"]);
}

#[test]
fn a_home_by_two_routes_is_one_tab_that_shows_the_live_one() {
    let route = |label: &str, live: bool, call: &str| {
        let mut home = HomeState {
            live,
            machine: "m".into(),
            ..home(
                label,
                Bearings {
                    calls: vec![row(call)],
                    ..Bearings::default()
                },
            )
        };
        home.report.as_mut().unwrap().real_path = "/home".into();
        home
    };
    let board = Board::of([route("ssh", false, "old"), route("dial", true, "new")]);
    assert_eq!(
        (
            board.homes.len(),
            names(&board.all),
            &*board.stand_ins["ssh"]
        ),
        (1, vec!["ssh/new".to_owned()], "dial")
    );
}

#[test]
fn kinds_of_trouble_are_told_apart() {
    let data = |change: fn(&mut HomeState, &mut Report)| {
        let mut state = home("h", Bearings::default());
        let mut report = state.report.take().unwrap();
        change(&mut state, &mut report);
        let board = Board::of([HomeState {
            report: Some(report),
            ..state
        }]);
        (board.homes[0].data().word(), board.is_current())
    };
    assert_eq!(data(|_, _| {}), ("fresh", true));
    assert_eq!(data(|_, report| report.lapsed = true), ("fresh", true));
    assert_eq!(data(|_, report| report.away = true), ("away", true));
    assert_eq!(
        data(|_, report| (report.away, report.behind) = (true, "no walk".into())),
        ("away", false)
    );
    assert_eq!(
        data(|_, report| report.failure = "no jq".into()),
        ("failing", false)
    );
    assert_eq!(data(|state, _| state.live = false), ("stale", false));
    assert_eq!(
        data(|state, report| (state.live, report.bearings) = (false, None)),
        ("none", false)
    );
    assert_eq!(
        data(
            |_, report| report.bearings.as_mut().unwrap().cuts.push(Cut {
                section: "gates".into(),
                shown: 20,
                total: 74
            })
        ),
        ("partial", false)
    );
}

proptest! {
    #![proptest_config(crate::seeded())]
    #[test]
    fn a_builder_that_has_seen_other_boards_folds_as_a_new_one(
        boards in prop::collection::vec(prop::collection::btree_map("[a-c]", "[tu]", 0..4), 1..8),
    ) {
        let mut builder = BoardBuilder::default();
        for tasks in boards {
            let state = |(label, id): (&String, &String)| {
                let in_flight = vec![Row { worktree: "/same".into(), ..row(id) }];
                Arc::new(home(label, Bearings { in_flight, ..Bearings::default() }))
            };
            let facts = Facts { homes: tasks.iter().map(state).collect(), ..Facts::default() };
            let shown = names(&builder.build(facts.clone(), 0).all);
            prop_assert_eq!(shown.len(), HashSet::<_>::from_iter(tasks.values()).len());
            prop_assert_eq!(shown, names(&BoardBuilder::default().build(facts, 0).all));
        }
    }

    #[test]
    fn every_task_and_call_of_every_home_is_exactly_one_card(
        homes in prop::collection::vec(prop::collection::vec((0..4usize, "[a-c]"), 0..8), 1..4),
    ) {
        let (mut states, mut captain) = (Vec::new(), Bearings::default());
        let mut expected = std::collections::BTreeSet::new();
        for (number, rows) in homes.iter().enumerate() {
            let (label, mut own) = (format!("m{number}"), Bearings::default());
            for (section, id) in rows {
                own.sections_mut()[*section].push(Row { worktree: "/same".into(), ..row(id) });
                captain.sections_mut()[*section].push(Row { owner: label.clone(), ..row(id) });
                if *section < 3 {
                    expected.insert((label.clone(), id.clone(), *section == 1));
                }
            }
            let state = HomeState {
                host: label.clone(),
                mate: label.clone(),
                parent: "captain".into(),
                ..home(&label, own)
            };
            states.push(if number == 0 { HomeState { report: None, ..state } } else { state });
        }
        states.push(home("captain", captain));
        let name = |card: &Arc<Card>| (card.home.clone(), card.id().to_owned(), card.is_call());
        let mut shown: Vec<_> = Board::of(states).all.iter().map(name).collect();
        shown.sort();
        prop_assert_eq!(shown, expected.into_iter().collect::<Vec<_>>());
    }
}
