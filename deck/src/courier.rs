//! A process with no screen that carries on words which wait for a first mate, after the command or
//! the board that took them has ended. It exits when nothing waits.

use crate::{
    exit::{Exit, say, warn},
    session::Session,
};
use aggregator::{Board, Duty, Settings};
use anyhow::Result;
use fleet_model::receipts::{is_in_hand, waiting};
use fleet_os::files;
use std::{
    env,
    io::Read,
    process::{Command, Stdio},
    time::Duration,
};

const BETWEEN_LOOKS: Duration = Duration::from_millis(500);

/// Starts a courier if anything on this board waits. On a team board the server is the courier.
pub(crate) fn leave_behind(board: &Board) {
    if board.server.is_some() || !board.receipts.iter().any(waiting::is_waiting) {
        return;
    }
    let started = env::current_exe().and_then(|program| {
        let mut courier = Command::new(program)
            .arg("courier")
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        // Until it has left this terminal's session, the closing of the pane would end it too.
        courier
            .stdout
            .take()
            .map_or(Ok(()), |mut said| said.read_exact(&mut [0]))
    });
    if let Err(error) = started {
        warn(format!(
            "what waits for a first mate goes only once a board is open ({error})"
        ));
    }
}

pub(crate) async fn run(mut settings: Settings) -> Result<Exit> {
    let _ = rustix::process::setsid();
    say("")?;
    settings.server = None;
    let [running, next] =
        ["courier.lock", "next-courier.lock"].map(|it| settings.state_dir().join(it));
    // The one that runs may be about to exit, so one more stands by, and no more than that.
    let standing_by = files::lock_file(&next)?;
    if standing_by.try_lock().is_err() {
        return Ok(Exit::Done);
    }
    let _running = files::lock(&running).await?;
    drop(standing_by);
    if !running.exists() {
        return Ok(Exit::Done);
    }

    let session = Session::open(settings, Duty::Deliver).await?;
    let has_work = |board: &Board| {
        let mut receipts = board.receipts.iter();
        receipts.any(|it| waiting::is_waiting(it) || is_in_hand(it))
    };
    while has_work(&session.board()) {
        tokio::time::sleep(BETWEEN_LOOKS).await;
        if !running.exists() {
            // Its state has been removed, which saving the cache would partly undo.
            std::process::exit(Exit::Done as i32);
        }
    }
    Ok(Exit::Done)
}
