//! The fleet that the screens and the README's picture show.

use fleet_proto::*;

pub(super) const NOW: i64 = 1_800_000_000;

fn row(id: &str, title: &str, state: &str, detail: &str) -> Row {
    Row {
        id: id.into(),
        title: title.into(),
        state: state.into(),
        detail: detail.into(),
        repo: "harbour-app".into(),
        ..Row::default()
    }
}

fn pane(id: &str, status: &str) -> Pane {
    Pane {
        id: id.into(),
        terminal: id.into(),
        status: status.into(),
        agent: "claude".into(),
        since: NOW - 75,
        ..Pane::default()
    }
}

pub(super) fn home(label: &str, host: &str, rows: Bearings) -> HomeState {
    let task = |row: &Row| Task {
        id: row.id.clone(),
        harness: "claude".into(),
        model: "opus".into(),
        effort: "high".into(),
        worktree: format!("/trees/2/{}", row.id),
        started_at: NOW - 599,
        event_at: NOW - 40,
        events: vec![Event {
            verb: "working".into(),
            key: "default".into(),
            note: "reading the brief".into(),
            ..Event::default()
        }],
        pane: (row.state == "working").then(|| pane(&row.id, "working").into()),
        ..Task::default()
    };
    HomeState {
        id: label.into(),
        label: label.into(),
        host: host.into(),
        path: format!("/srv/{label}"),
        via: if host.is_empty() {
            Via::Local
        } else {
            Via::Agent
        }
        .into(),
        link: Link::Online.into(),
        live: true,
        controls: true,
        round_trip_ms: 12,
        report: Some(Report {
            tasks: rows.in_flight.iter().map(task).collect(),
            bearings: Some(rows),
            revision: "3f03533".into(),
            ..Report::default()
        }),
        ..HomeState::default()
    }
}

pub(super) fn homes() -> Vec<HomeState> {
    let call = |id: &str, title: &str, why: &str, waited: i64| Row {
        opened_at: NOW - waited,
        ..row(id, title, "", why)
    };
    let mut captain = home(
        "captain",
        "",
        Bearings {
            gates: vec![Row {
                blocked_by: "dock-map".into(),
                ..row("launch-notes", "Write the launch notes", "", "")
            }],
            in_flight: vec![
                row("buoy-sync", "Sync buoy positions", "parked", ""),
                row(
                    "tide-retry",
                    "Retry the tide feed",
                    "working",
                    "harness busy (claude)",
                ),
                row("dock-map", "Draw the dock map", "done", "checks green"),
            ],
            landed: vec![Row {
                artifact: "https://example.com/app/pull/41".into(),
                ..row("sign-in", "Sign in by call sign", "", "")
            }],
            ..Bearings::default()
        },
    );
    let report = captain.report.as_mut().unwrap();
    report.tasks[0].open = vec![Event {
        verb: "needs-decision".into(),
        key: "units".into(),
        note: "metres or fathoms?".into(),
        at: NOW - 4000,
        ..Event::default()
    }];
    report.others = vec![Pane {
        workspace: "blog".into(),
        title: "Fix the feed".into(),
        tab: "1".into(),
        ..pane("w9:p1", "blocked")
    }];
    let reef = home(
        "reef",
        "reef-host",
        Bearings {
            calls: vec![call(
                "pick-region",
                "Which region hosts it?",
                "needed before launch",
                840,
            )],
            in_flight: vec![
                row(
                    "depth-cache",
                    "Cache depth soundings",
                    "working",
                    "validating (tests)",
                ),
                row(
                    "wide",
                    "浮标告警 👩‍🚀 नमस्ते น้ำ e\u{301} and more words after",
                    "paused",
                    "rate limit",
                ),
            ],
            ..Bearings::default()
        },
    );
    let skiff = HomeState {
        link: Link::Offline.into(),
        live: false,
        last_seen: NOW - 7500,
        current_at: NOW - 7500,
        problem: "skiff-laptop: it does not answer; check that `ssh skiff-laptop` works".into(),
        ..home(
            "skiff",
            "skiff-laptop",
            Bearings {
                calls: vec![call(
                    "keep-logs",
                    "How long to keep logs?",
                    "the disk is filling up",
                    9000,
                )],
                ..Bearings::default()
            },
        )
    };
    vec![captain, reef, skiff]
}

pub(super) fn question() -> Chunk {
    let option = |value: &str, label: &str, hint: &str| Choice {
        value: value.into(),
        label: label.into(),
        hint: hint.into(),
    };
    let card = DecisionCard {
        kind: "decision".into(),
        title: "Which region hosts the tide data?".into(),
        about: "The tide service needs a home before launch.".into(),
        decide: "Pick the region for the first release.".into(),
        options: vec![
            option("us-east", "United States", "a little cheaper"),
            option("eu-west", "Europe", "closest to most boats"),
        ],
        recommend: "eu-west".into(),
        close: "release".into(),
        ..DecisionCard::default()
    };
    Chunk {
        card: Some(card),
        can_reconcile: true,
        ..Chunk::default()
    }
}
