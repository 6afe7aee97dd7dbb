//! A new collector reports before it has looked at the agents. What was last seen of them stays on
//! the board meanwhile, and is no news.

use super::tests::{NOTHING, Watcher};
use crate::{
    board::{carry_over, tests::home},
    needs::tests::{NOW, add_asking, add_stopped, add_task, board_with},
    verbs::choose,
};
use fleet_proto::{Activity, Bearings, Cause, DialogKind, FIRST_MATE, HomeState, Pane, Report};

/// One agent has stopped, one asks, and Herdr alone knows that a third is at a prompt.
fn troubled_home() -> HomeState {
    let mut home = home("h", Bearings::default());
    add_stopped(&mut home, "full", Cause::Context, 0);
    add_asking(&mut home, "asks", DialogKind::Permission);
    add_task(&mut home, "other", "working", 60);
    home.report.as_mut().unwrap().tasks[2].pane = Some(Box::new(Pane {
        status: "blocked".into(),
        ..Pane::default()
    }));
    home
}

/// The home after its next report, which is `whole` as `change` leaves it.
fn after(home: &HomeState, whole: &HomeState, change: impl Fn(&mut Report)) -> HomeState {
    let (mut home, mut report) = (home.clone(), whole.report.clone().unwrap());
    change(&mut report);
    carry_over(home.report.take().unwrap(), &mut report, NOW);
    home.report = Some(report);
    home
}

fn with_all_gone(report: &mut Report) {
    report.agents.clear();
    report.tasks.iter_mut().for_each(|task| task.pane = None);
}

fn before_a_look(report: &mut Report) {
    with_all_gone(report);
    report.has_unseen_agents = true;
    report.has_unlisted_panes = true;
    report.has_unread_logs = true;
}

fn needs(home: &HomeState) -> Vec<String> {
    let needs = board_with(home, Vec::new()).needs(NOW).waiting;
    let mut ids: Vec<String> = needs.iter().map(|it| it.id().into()).collect();
    ids.sort();
    ids
}

#[test]
fn needs_stay_until_the_first_look_and_no_longer() {
    let whole = troubled_home();
    let loading = after(&whole, &whole, before_a_look);
    assert_eq!(needs(&loading), ["asks", "full", "other"]);
    assert_eq!(needs(&after(&loading, &whole, with_all_gone)), NOTHING);
}

#[test]
fn a_dialog_is_no_younger_for_a_new_collector() {
    let whole = troubled_home();
    let loading = after(&whole, &whole, before_a_look);
    let seen = after(&loading, &whole, |report| report.agents[0].since = NOW);
    assert_eq!(seen.report.unwrap().agents[0].since, NOW - 30);
}

#[test]
fn what_is_kept_becomes_news_only_once_it_is_seen() {
    let whole = troubled_home();
    let loading = after(&whole, &whole, before_a_look);
    let mut watcher = Watcher::default();
    assert_eq!(watcher.sees(&[&loading], NOW), NOTHING);

    // A Herdr that is slow to answer holds back only what rests on it.
    let without_herdr = after(&loading, &whole, |report| {
        report.tasks[2].pane = None;
        (report.has_unlisted_panes, report.has_unread_logs) = (true, true);
    });
    let began = |events: Vec<String>| -> Vec<String> {
        let beginnings = events.iter().filter(|it| it.starts_with("began"));
        beginnings
            .map(|it| it.split_once(' ').unwrap().1.into())
            .collect()
    };
    assert_eq!(
        began(watcher.sees(&[&without_herdr], NOW + 1)),
        ["prompt asks", "stopped full"]
    );
    assert_eq!(began(watcher.sees(&[&whole], NOW + 2)), ["prompt other"]);
}

#[test]
fn a_home_that_has_not_looked_holds_back_no_other_homes_stop() {
    let at_the_limit = |label| {
        let mut home = home(label, Bearings::default());
        add_stopped(&mut home, "work", Cause::Limit, NOW + 900);
        home
    };
    let loading = after(&at_the_limit("a"), &at_the_limit("a"), before_a_look);
    let events = Watcher::default().sees(&[&loading, &at_the_limit("b")], NOW);
    assert!(events.contains(&"due stopped".into()), "{events:?}");
}

#[test]
fn a_cache_that_is_behind_the_history_repeats_no_reply() {
    let with_reply = |mark: &str| {
        let mut home = home("h", Bearings::default());
        home.report.as_mut().unwrap().agents = vec![Activity {
            task: FIRST_MATE.into(),
            reply_mark: mark.into(),
            replied_at: NOW - 1,
            ..Activity::default()
        }];
        home
    };
    let (cached, latest) = (with_reply("earlier"), with_reply("later"));
    let mut watcher = Watcher::default();
    watcher.sees(&[&latest], NOW);
    let loading = after(&cached, &latest, before_a_look);
    assert_eq!(watcher.sees(&[&loading], NOW + 1), NOTHING);
    assert_eq!(watcher.sees(&[&latest], NOW + 2), NOTHING);
}

#[test]
fn a_cached_dialog_is_not_said_to_be_kept_from_the_captain() {
    let whole = troubled_home();
    let mut cached = whole.clone();
    cached.report.as_mut().unwrap().agents[0].withhold_dialog();
    let loading = after(&cached, &whole, before_a_look);
    cached.live = false;
    for home in [cached, loading] {
        let needs = board_with(&home, Vec::new()).needs(NOW).waiting;
        let need = needs.iter().find(|it| it.id() == "asks").unwrap();
        let why = choose::why_not(need).to_string();
        assert!(why.contains("has yet to show it again"), "{why}");
    }
}
