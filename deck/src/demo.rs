//! Runs a second deck in an account of its own, where a sample fleet is at work.

use crate::exit::Exit;
use anyhow::Result;
use fleet_engine::{Shelf, Shelves};
use rustix::process::{Pid, Signal, kill_process};
use std::{env, ffi::OsString, time::Duration};

/// Set for that deck, so that it can say that it shows sample data.
pub(crate) const FLAG: &str = "DECK_SAMPLE_DATA";

/// The sample captain has been away for this long.
const NIGHT_SECS: i64 = 8 * 3600 + 600;

pub(crate) async fn run(arguments: Vec<OsString>) -> Result<Exit> {
    let mut stop = std::pin::pin!(edge_agent::stop_signal());
    let (dir, program) = (
        tempfile::Builder::new().prefix("deck-demo-").tempdir()?,
        env::current_exe()?,
    );
    let fleet = sample::Fleet::create(dir.path())?;
    let mut story = sample::Story::begin(&fleet, &program)?;
    let (state, looked_at) = (
        fleet.account().join(".local/state/fleet-deck"),
        fleet_proto::now() - NIGHT_SECS,
    );
    Shelves::in_folder(&state).save(Shelf::LastLook, [(String::new(), Some(looked_at))])?;
    let terminal = ["TERM", "COLORTERM", "NO_COLOR", "LANG", "LC_ALL"]
        .into_iter()
        .filter_map(|name| Some((name, env::var_os(name)?)));
    let mut command = tokio::process::Command::new(program);
    let mut deck = command
        .args(arguments)
        .env_clear()
        .envs(fleet.env())
        .envs(terminal)
        .env(FLAG, "1")
        .kill_on_drop(true)
        .spawn()?;
    let status = loop {
        tokio::select! {
            status = deck.wait() => break status?,
            () = tokio::time::sleep(Duration::from_secs(2)) => drop(story.step()),
            () = &mut stop => {
                // Asked, not killed, so that it leaves the terminal clean.
                if let Some(pid) = deck.id().and_then(|id| Pid::from_raw(id as i32)) {
                    let _ = kill_process(pid, Signal::TERM);
                }
                break deck.wait().await?;
            }
        }
    };
    let exits = [Exit::Done, Exit::Usage, Exit::NotCurrent, Exit::Unsure];
    Ok(exits
        .into_iter()
        .find(|exit| status.code() == Some(*exit as i32))
        .unwrap_or(Exit::Failed))
}
