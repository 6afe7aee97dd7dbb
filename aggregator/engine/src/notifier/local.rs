//! The channels on this machine: a Herdr toast, the terminal's bell, and a command.

use super::Channel;
use crate::{Door, json};
use fleet_model::{
    board::Board,
    events::{Matter, Topic},
    words,
};
use fleet_os::process::{self, Priority};
use std::time::Duration;
use tokio::{process::Command, task::JoinSet, time::sleep};

const COMMAND_PATIENCE: Duration = Duration::from_secs(10);
const REST_AFTER_BELL: Duration = Duration::from_millis(600);

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Toast,
    Bell,
    Command,
}

struct Local(Kind, Door);

/// A channel that this process lacks is left for a deck that has it.
pub(crate) async fn keep_own_channels(door: Door, has_bell: bool) {
    let settings = &door.0.settings;
    let in_herdr = settings
        .surroundings
        .variables
        .contains_key("HERDR_SOCKET_PATH");
    let start = |kind| door.own_fleet().notify(Local(kind, door.clone()));
    let mut channels = JoinSet::new();
    if settings.notify.bell && has_bell {
        channels.spawn(start(Kind::Bell));
    }
    if !settings.notify.command.is_empty() {
        channels.spawn(start(Kind::Command));
    }
    if settings.notify.herdr && (in_herdr || herdr::Session::own().snapshot().await.is_ok()) {
        channels.spawn(start(Kind::Toast));
    }
    channels.join_all().await;
}

impl Channel for Local {
    fn name(&self) -> String {
        let name = match self.0 {
            Kind::Toast => "herdr",
            Kind::Bell => "bell",
            Kind::Command => "command",
        };
        name.into()
    }

    fn topics(&self) -> Vec<Topic> {
        self.1.0.settings.notify.topics()
    }

    fn takes_at_once(&self, owed: usize) -> usize {
        match self.0 {
            Kind::Toast if owed < super::BURST => 1,
            Kind::Toast | Kind::Bell => owed,
            // A script may act on each.
            Kind::Command => 1,
        }
    }

    async fn tell(&self, matters: &[Matter], board: &Board) -> bool {
        match (self.0, matters) {
            (Kind::Bell, _) => {
                self.1.0.ledger.ring_bell();
                sleep(REST_AFTER_BELL).await;
                true
            }
            (Kind::Toast, [matter]) => {
                toast(
                    &words::notice_title(matter, board),
                    &words::notice_body(matter),
                )
                .await
            }
            (Kind::Toast, _) => {
                let title = format!("Fleet Deck: {} need you", matters.len());
                toast(&title, &words::tally(matters.iter().map(Matter::topic))).await
            }
            (Kind::Command, _) => self.run_command(&matters[0], board).await,
        }
    }
}

/// Herdr shows one toast at a time, and one a second. Any other refusal is the captain's setting.
async fn toast(title: &str, body: &str) -> bool {
    match herdr::Session::own().toast(title, body).await {
        Ok(Some(refusal)) => !["busy", "rate_limited"].contains(&&*refusal),
        // It may be restarting.
        Err(herdr::Error::Absent(_)) => false,
        _ => true,
    }
}

impl Local {
    async fn run_command(&self, matter: &Matter, board: &Board) -> bool {
        let input = format!("{}\n", serde_json::json!(json::notice(matter, board)));
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", &self.1.0.settings.notify.command]);
        let failure =
            match process::run(&mut shell, &input, COMMAND_PATIENCE, Priority::Write).await {
                Ok(output) if output.code == Some(0) => None,
                Ok(output) => Some(output.cause()),
                Err(error) => Some(error.to_string()),
            };
        let problem = failure
            .as_ref()
            .map(|why| format!("the notify command failed ({why}); check it in config.toml"));
        self.1.set_problem("notify", problem);
        failure.is_none()
    }
}
