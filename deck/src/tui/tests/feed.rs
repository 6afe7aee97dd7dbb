//! Boards that are large enough to be laid out on another thread.

use super::{app, fleet, screen};
use crate::tui::{app::App, feed::Feed};
use fleet_model::board::Board;
use fleet_proto::{Bearings, Row};
use std::sync::Arc;
use tokio::sync::watch;

fn large_board(calls: &[&str]) -> Arc<Board> {
    let row = |id: &str| Row {
        id: id.into(),
        title: format!("About {id}"),
        ..Row::default()
    };
    let rows = Bearings {
        gates: (0..5000).map(|it| row(&format!("gate-{it}"))).collect(),
        calls: calls.iter().copied().map(row).collect(),
        ..Bearings::default()
    };
    Arc::new(Board::of(vec![fleet::home("captain", "", rows)]))
}

async fn take_next(feed: &mut Feed, app: &mut App) {
    let news = feed.next().await;
    feed.take(news, app);
}

#[tokio::test]
async fn a_call_that_comes_while_a_filter_is_typed_is_shown_and_marked() {
    let (boards, receiver) = watch::channel(large_board(&[]));
    let (mut feed, mut app) = (Feed::new(receiver.into()), app(Vec::new()));
    feed.catch_up(&mut app);

    boards.send_replace(large_board(&["pick-region"]));
    take_next(&mut feed, &mut app).await;
    let meanwhile = screen(&mut app, "/region", 120, 24);
    assert!(!meanwhile.contains("pick-region"), "{meanwhile}");

    take_next(&mut feed, &mut app).await;
    let after = screen(&mut app, "", 120, 24);
    assert!(after.contains("pick-region"), "{after}");
    assert!(!after.contains("gate-0"), "{after}");
    assert!(app.memory.marks.has_news("captain"));

    // The marks go on after a layout that was overtaken.
    boards.send_replace(large_board(&[]));
    take_next(&mut feed, &mut app).await;
    take_next(&mut feed, &mut app).await;
    assert!(!app.memory.marks.has_news("captain"));
}
