//! One look at an agent's screen, judged together with what its files say.

use crate::{
    Agent, Dialog, Harness, State,
    agent::merge,
    harness::{self, claude::Status},
    panes::{Capture, Obstacle},
    progress::{Progress, Turn},
    screen::{Row, last_rows},
};
use firstmate::{ComposerState, Home};
use fleet_proto::DialogKind;
use std::time::{Duration, UNIX_EPOCH};

const DRAWING: Duration = Duration::from_secs(1);
/// It may take longer where it says that a dialog is on its way.
const ANNOUNCED_DRAWING: Duration = Duration::from_secs(5);

pub(crate) const BLANK: Obstacle = "shows a blank screen";

pub(crate) struct Seen {
    pub(crate) state: State,
    /// Changes between two dialogs in the same words.
    pub(crate) moment: String,
    /// It says that it will go on by itself when its limit resets.
    pub(crate) goes_on: bool,
    /// Why no key may be pressed in its pane.
    pub(crate) obstacle: Option<Obstacle>,
}

impl Seen {
    /// What is known without a look at its screen.
    pub(crate) fn off_screen(state: State, moment: String) -> Self {
        Self {
            state,
            moment,
            goes_on: false,
            obstacle: None,
        }
    }

    pub(crate) fn dialog(&self) -> Option<&Dialog> {
        match &self.state {
            State::Asking(dialog) => Some(dialog),
            _ => None,
        }
    }
}

/// Claude Code writes its transcript a moment late, so its own status tells better.
pub(crate) fn moment(agent: &Agent, progress: Option<Progress>) -> String {
    let step = agent.status_since().or(progress.map(|it| it.last_input));
    format!("{} {}", agent.processes[0].id, step.unwrap_or(0))
}

/// Claude Code says that it waits just before it has drawn its dialog.
fn is_still_drawing(agent: &Agent, rows: &[Row]) -> bool {
    let is_announced = last_rows(rows, 8).any(|row| row.contains("Waiting for permission…"));
    let longest = if is_announced {
        ANNOUNCED_DRAWING
    } else {
        DRAWING
    };
    let since = agent
        .status_since()
        .map(|it| UNIX_EPOCH + Duration::from_millis(it));
    since.is_some_and(|it| it.elapsed().is_ok_and(|age| age < longest))
}

/// `progress` is that of its transcript, if one is proven.
pub(crate) async fn at_screen(
    home: &Home,
    agent: &Agent,
    progress: Option<Progress>,
) -> Result<Seen, Obstacle> {
    let (status, turn) = (agent.status(), progress.unwrap_or_default().turn);
    let Capture { screen, obstacle } = agent.pane.capture(home).await?;
    if screen.is_blank() {
        return Err(BLANK);
    }
    let view = agent.harness.read_screen(&screen.rows);
    let on_screen = match harness::state_on(view.as_ref(), &screen) {
        // What it has printed may look like a dialog, wherever its composer is out of sight.
        State::Asking(_) if status == Some(Status::Busy) => State::Busy,
        State::Asking(_)
            if matches!(agent.harness, Harness::Other(_))
                && agent.pane.composer_by_firstmate(home).await == ComposerState::Empty =>
        {
            State::Ready
        }
        State::Drafting if view.is_some_and(|it| it.is_busy) => State::Busy,
        State::Drafting => State::Ready,
        state => state,
    };
    let state = match (merge(on_screen, None, status, turn), turn) {
        (State::Asking(dialog), _)
            if dialog.kind == DialogKind::Unknown && is_still_drawing(agent, &screen.rows) =>
        {
            State::Busy
        }
        (State::Asking(dialog), _) if dialog.kind == DialogKind::Unknown => State::Asking(Dialog {
            question: dialog.question,
            ..Dialog::of_screen(&screen.rows)
        }),
        (State::Unknown(_), Turn::Ended(Some(stop))) => State::Stopped(stop),
        (state, _) => state,
    };
    Ok(Seen {
        state,
        moment: moment(agent, progress),
        goes_on: last_rows(&screen.rows, 6).any(|row| row.contains("Continuing automatically")),
        obstacle,
    })
}
