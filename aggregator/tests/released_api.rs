//! The released `pub` items that now live in another crate, used by their released paths.
//!
//! cargo-semver-checks does not follow a re-export into another crate, so this stands in for it.

#![allow(clippy::unwrap_used)]

use aggregator::{Badge, Board, Card, Column, Data, HomeView, OtherAgent, ServerLink};
use firstmate::{
    Priority, files,
    process::{self, Leash, Output, RunError},
};
use fleet_proto::{Bearings, HomeState, Link, Pane, Receipt, Report, Row, Task};
use std::{fs::File, io, path::Path, path::PathBuf, sync::Arc, time::Duration};

fn board() -> Board {
    let call = Row {
        id: "ask".into(),
        ..Row::default()
    };
    let bearings = Some(Bearings {
        calls: vec![call],
        ..Bearings::default()
    });
    Board::of([HomeState {
        id: "home".into(),
        live: true,
        link: Link::Online.into(),
        report: Some(Report {
            bearings,
            ..Report::default()
        }),
        ..HomeState::default()
    }])
}

#[test]
fn a_board_and_its_homes() {
    let board = board();
    let _: (&Vec<Arc<HomeView>>, &Vec<Arc<Card>>, &Vec<OtherAgent>) =
        (&board.homes, &board.all, &board.others);
    let _: (&Arc<Vec<Receipt>>, &Vec<String>, u64) = (&board.receipts, &board.notices, board.bells);
    let _ = |it: OtherAgent| -> (Pane, Arc<HomeState>) { (it.pane, it.seen_from) };
    let ServerLink {
        address,
        link,
        problem,
        last_seen,
        ..
    } = board.server.clone().unwrap_or_default();
    let _: (String, Link, String, i64) = (address, link, problem, last_seen);
    assert!(board.has_roster() && board.is_current() && !board.holds_answer_to(board.calls()[0]));

    let home: &Arc<HomeView> = board.home("home").unwrap();
    let _: (&Arc<HomeState>, &Vec<Arc<Card>>, u64) = (&home.state, &home.cards, home.revision);
    let _: (&Report, Option<i64>, Vec<String>) = (home.report(), home.last_seen(), home.problems());
    assert!(home.is_current() && home.is_settled() && !home.is_outdated());
    assert_eq!((home.data(), home.data().word()), (Data::Fresh, "fresh"));
}

#[test]
fn a_card() {
    let card = board().all.remove(0);
    let _: [&String; 3] = [&card.home, &card.home_id, &card.detail];
    let _: (&Row, Option<&Task>, Option<&Pane>, &Arc<HomeState>) =
        (card.row(), card.task(), card.pane(), &card.source);
    assert_eq!(
        [card.id(), card.title(), card.worktree()],
        ["ask", "ask", ""]
    );
    assert_eq!(
        (
            card.answered,
            card.is_mirror(),
            card.link(),
            card.silence(0)
        ),
        (false, false, None, None)
    );
    assert_eq!((card.column, card.badge), (Column::ALL[2], Badge::Captain));
    let words = [card.column.word(), card.column.heading(), card.badge.word()];
    assert_eq!(words, ["captains_call", "Captain's Call", "captain"]);
}

#[tokio::test]
async fn files_and_processes() {
    let _: fn(&Path) -> io::Result<String> = files::read;
    let _: fn() -> io::Result<PathBuf> = files::runtime_dir;
    let _: fn(&Path) -> io::Result<File> = files::lock_file;
    let _ = async |path: &Path| -> io::Result<File> { files::lock(path).await };
    let _: fn(&Path) -> Option<u64> = firstmate::scan::stamp;
    let _: fn(&mut tokio::process::Command) -> io::Result<(tokio::process::Child, Leash)> =
        Leash::spawn;
    assert!(firstmate::is_safe_id("ask"));

    let mut cat = tokio::process::Command::new("cat");
    let run = process::run(&mut cat, "hello", Duration::from_secs(90), Priority::Prompt);
    let ran: Result<Output, RunError> = run.await;
    let Output {
        code,
        stdout,
        stderr,
    } = ran.unwrap();
    assert_eq!((code, &*stdout), (Some(0), "hello"));
    let _: (String, process::Priority) = (
        Output {
            code,
            stdout,
            stderr,
        }
        .cause(),
        Priority::Write,
    );
}
