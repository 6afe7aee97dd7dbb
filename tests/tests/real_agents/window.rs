//! A pane as the person in front of it has it.

use crate::programs::Program;
use fleet_tests::{PATIENCE, RealHerdr, Tmux, within};
use serde_json::json;
use std::{path::PathBuf, time::Duration};

pub(crate) const ESCAPE: &str = "\x1b";
const SHIFT_TAB: &str = "\x1b[Z";
/// Clears a composer's line.
pub(crate) const CONTROL_U: &str = "\x15";
/// A dialog that still stands this long after a key has not taken it.
pub(crate) const KEY_PATIENCE: Duration = Duration::from_secs(5);

#[derive(Clone, Copy)]
pub(crate) enum Backend<'a> {
    Tmux(&'a Tmux),
    Herdr(&'a RealHerdr),
}

pub(crate) struct Window<'a> {
    pub(crate) backend: Backend<'a>,
    pub(crate) id: String,
    pub(crate) folder: PathBuf,
}

/// How far from the screen's end these words last stand.
fn rows_under(words: &str, screen: &str) -> Option<usize> {
    let mut rows = screen.trim_end().lines().rev();
    rows.position(|row| row.contains(words))
}

impl Window<'_> {
    pub(crate) fn screen(&self) -> String {
        match self.backend {
            Backend::Tmux(tmux) => tmux.run(&["capture-pane", "-p", "-t", &self.id]),
            Backend::Herdr(herdr) => {
                let read = herdr.ask(
                    "pane.read",
                    json!({"pane_id": self.id, "source": "visible"}),
                );
                read["read"]["text"].as_str().unwrap().into()
            }
        }
    }

    pub(crate) fn press(&self, keys: &str) -> &Self {
        match self.backend {
            Backend::Tmux(tmux) => drop(tmux.run(&["send-keys", "-t", &self.id, "-l", "--", keys])),
            Backend::Herdr(herdr) => {
                drop(herdr.ask("pane.send_text", json!({"pane_id": self.id, "text": keys})))
            }
        }
        self
    }

    /// Starts the program in its shell.
    pub(crate) fn start(&self, program: Program) -> &Self {
        self.press(&format!("{}\r", program.command()))
            .see(program.when_ready())
    }

    /// Leaves its shell on an empty screen.
    pub(crate) fn quit(&self, program: Program) -> &Self {
        self.say(if program == Program::Claude {
            "/exit"
        } else {
            "/quit"
        });
        // The shell's prompt is one in tmux, and another in Herdr.
        let is_a_prompt = |text: &str| matches!(text.trim(), "❯" | "$");
        self.until("its shell", |it| {
            it.trim_end().lines().last().is_some_and(is_a_prompt)
        });
        self.press("clear\r").until("an empty screen", is_a_prompt)
    }

    pub(crate) fn switch_to_plan_mode(&self) {
        let is_on = || self.screen().to_lowercase().contains("plan mode");
        self.until("plan mode", |_| {
            self.press(SHIFT_TAB);
            within(KEY_PATIENCE, is_on)
        });
    }

    /// Leaves the words in its composer.
    #[track_caller]
    pub(crate) fn draft(&self, words: &str) -> &Self {
        // The same words may stand further up, from an earlier message.
        let earlier = rows_under(words, &self.screen()).unwrap_or(usize::MAX);
        self.press(&format!("\x1b[200~{words} \x1b[201~"));
        self.until(words, |screen| {
            rows_under(words, screen).is_some_and(|rows| rows < earlier)
        })
    }

    /// Sends these drafted words, and waits for them to leave the composer. Until they have, the
    /// board rightly finds a draft there.
    #[track_caller]
    pub(crate) fn submit(&self, words: &str) -> &Self {
        let drafted = rows_under(words, &self.screen());
        self.press("\r").until("an empty composer", |screen| {
            rows_under(words, screen) != drafted
        })
    }

    #[track_caller]
    pub(crate) fn say(&self, words: &str) -> &Self {
        self.draft(words).submit(words)
    }

    #[track_caller]
    pub(crate) fn until(&self, what: &str, is_true: impl Fn(&str) -> bool) -> &Self {
        let came_true = within(PATIENCE, || is_true(&self.screen()));
        assert!(came_true, "never saw {what:?} on:\n{}", self.screen());
        self
    }

    #[track_caller]
    pub(crate) fn see(&self, words: &str) -> &Self {
        self.until(words, |screen| screen.contains(words))
    }

    /// Presses the keys until the words have gone, as a dialog takes none in its first moment.
    #[track_caller]
    pub(crate) fn close(&self, words: &str, keys: &str) -> &Self {
        self.until(&format!("the end of {words}"), |_| {
            self.press(keys);
            within(KEY_PATIENCE, || !self.screen().contains(words))
        })
    }
}
