//! Answers the dialog that is open in an agent's pane: look, move, look, confirm, and see it go.
//!
//! Each key is pressed just after a look that has found the very dialog that the captain read.

use crate::{
    Agent, Dialog, Target,
    dialog::Purpose,
    field, find, look,
    panes::{Key, MISSED},
    proof::Proof,
    redraw, roll,
    screen::Row,
    speaker::take_turn,
};
use firstmate::Home;
use fleet_proto::{Choose, DialogKind, Outcome};
use std::{path::PathBuf, time::Duration};
use tokio::time::{Instant, sleep};

const BETWEEN_LOOKS: Duration = Duration::from_millis(50);
/// A dialog takes no key in its first moments.
const OPENING: Duration = Duration::from_millis(700);
/// How long an agent has to show what a key has done.
const PATIENCE: Duration = Duration::from_secs(5);
const KEY_PAD: [(&str, Key); 8] = [
    ("up", Key::Up),
    ("down", Key::Down),
    ("left", Key::Left),
    ("right", Key::Right),
    ("tab", Key::Tab),
    ("space", Key::Space),
    ("enter", Key::Enter),
    ("esc", Key::Escape),
];

struct Chooser<'a> {
    home: &'a Home,
    agent: Agent,
    transcript: Option<PathBuf>,
    digest: &'a str,
}

/// How a text stands in a dialog's field.
#[derive(Clone, Copy, PartialEq)]
enum Fit {
    InSight,
    HidesTheDialog,
}

fn refused(why: impl std::fmt::Display) -> Outcome {
    Outcome::refused(format!("nothing was chosen: {why}"))
}

pub async fn choose(home: &Home, target: Target<'_>, wanted: &Choose) -> Outcome {
    if home.dir().is_none() {
        return refused("a dialog cannot be answered through fm-on.sh; run `deck agent install`");
    }
    let agent = match find::agent(home, target).await {
        Ok(agent) => agent,
        Err(missing) => return refused(missing),
    };
    let _turn = match take_turn(&agent.folder.to_string_lossy()).await {
        Ok(turn) => turn,
        Err(why) => return refused(why),
    };
    let mut sessions = roll::sessions(home, |it| it == target.name());
    let transcript = match agent
        .prove_transcript(home, target.name(), &mut sessions)
        .await
    {
        Proof::Of(file) => Some(file),
        Proof::NothingSaid | Proof::Lacking(_) => None,
    };
    let chooser = Chooser {
        home,
        agent,
        transcript,
        digest: &wanted.digest,
    };
    let is_first_mate = matches!(target, Target::FirstMate(_));
    chooser
        .answer(wanted, is_first_mate)
        .await
        .unwrap_or_else(|refusal| refusal)
}

impl Chooser<'_> {
    /// `Ok(None)` once the dialog has gone, or another has taken its place.
    async fn look(&self) -> Result<Option<Dialog>, &'static str> {
        if !self.agent.is_alive() {
            return Ok(None);
        }
        let progress = self
            .transcript
            .as_ref()
            .map(|it| self.agent.progress_in(it));
        let seen = look::at_screen(self.home, &self.agent, progress).await?;
        if let Some(obstacle) = seen.obstacle {
            return Err(obstacle);
        }
        let is_it = |dialog: &Dialog| dialog.describe(&seen.moment).digest == self.digest;
        Ok(seen.dialog().filter(|it| is_it(it)).cloned())
    }

    async fn same_dialog(&self) -> Result<Dialog, Outcome> {
        let may_be_undrawn = |seen: &Result<_, _>| matches!(seen, Ok(None) | Err(look::BLANK));
        match redraw::wait_out(redraw::ON_THIS_HOST, || self.look(), may_be_undrawn).await {
            Ok(Some(dialog)) => Ok(dialog),
            Ok(None) => Err(refused("that dialog has changed or gone; read it again")),
            Err(why) => Err(refused(format!("{} {why}", self.agent.harness))),
        }
    }

    /// Empty if its pane cannot be read.
    async fn rows(&self) -> Vec<Row> {
        let screen = self.agent.pane.screen(self.home).await;
        screen.map(|it| it.rows).unwrap_or_default()
    }

    async fn answer(&self, wanted: &Choose, is_first_mate: bool) -> Result<Outcome, Outcome> {
        let dialog = self.same_dialog().await?;
        if dialog.kind == DialogKind::Login {
            return Err(refused("a login is answered only in its pane"));
        }
        if wanted.is_for_a_question && !(is_first_mate && dialog.kind == DialogKind::Question) {
            return Err(refused(
                "that is no question of a first mate, so it needs `controls = true`",
            ));
        }
        if !wanted.key.is_empty() {
            return self.press_on_pad(&dialog, &wanted.key).await;
        }
        let described = dialog.describe("");
        let place_of = |label: &String| {
            let mut places = described
                .options
                .iter()
                .enumerate()
                .filter(|(_, it)| it.label == *label);
            let only = places.next().filter(|_| places.next().is_none());
            only.map(|(place, _)| place)
                .ok_or_else(|| refused(format!("it has no one option “{label}”")))
        };
        let picks = wanted
            .options
            .iter()
            .map(place_of)
            .collect::<Result<Vec<_>, _>>()?;
        let text = wanted.text.split_whitespace().collect::<Vec<_>>().join(" ");
        if !text.is_empty() && !described.takes_text {
            return Err(refused("it takes no text"));
        }
        sleep(OPENING).await;
        let mut fit = Fit::InSight;
        match (&picks[..], dialog.place_of(Purpose::Submit)) {
            (_, Some(submit)) => {
                self.tick_only(&picks, described.options.len()).await?;
                if !text.is_empty() && self.write(&dialog, &text).await? == Fit::HidesTheDialog {
                    return Err(self.take_back(&text).await);
                }
                self.move_to(submit).await?;
            }
            ([], None) if !text.is_empty() => fit = self.write(&dialog, &text).await?,
            ([pick], None) if text.is_empty() => self.move_to(*pick).await?,
            _ => return Err(refused("it takes one option, or a text")),
        }
        self.agent.pane.press(self.home, Key::Enter, 1).await;
        Ok(self.see_it_change(&dialog, "answered", fit).await)
    }

    async fn press_on_pad(&self, dialog: &Dialog, name: &str) -> Result<Outcome, Outcome> {
        let key = KEY_PAD.iter().find(|(it, _)| *it == name);
        let (_, key) = key.ok_or_else(|| refused(format!("there is no key {name:?}")))?;
        if dialog.kind != DialogKind::Unknown && *key != Key::Escape {
            return Err(refused("that dialog is answered by its options"));
        }
        self.agent.pane.press(self.home, *key, 1).await;
        Ok(self
            .see_it_change(dialog, &format!("pressed {name} for"), Fit::InSight)
            .await)
    }

    async fn see_it_change(&self, dialog: &Dialog, done: &str, fit: Fit) -> Outcome {
        let started = Instant::now();
        while started.elapsed() < PATIENCE {
            sleep(BETWEEN_LOOKS).await;
            // A dialog that our text hides looks like another.
            if fit == Fit::HidesTheDialog && field::is_overflowing(&self.rows().await) {
                continue;
            }
            if let Ok(None) = self.look().await {
                self.wait_for_redraw(dialog).await;
                return Outcome::done(format!("{done} {}", self.agent));
            }
        }
        Outcome::unknown(format!(
            "a key was pressed for {}, and its dialog was not seen to go; read it again",
            self.agent
        ))
    }

    /// The agent's files can say that a dialog has gone while its screen still shows it, and the
    /// captain's next words would be refused for that.
    async fn wait_for_redraw(&self, gone: &Dialog) {
        let digest = |dialog: &Dialog| dialog.describe("").digest;
        let shows_it =
            |rows: &Vec<Row>| Dialog::find(rows).is_some_and(|(it, _)| digest(&it) == digest(gone));
        redraw::wait_out(redraw::ON_THIS_HOST, || self.rows(), shows_it).await;
    }

    /// Presses the key that `next_key` names, one at a time, until it names none.
    async fn steer(&self, next_key: impl Fn(&Dialog) -> Option<Key>) -> Result<(), Outcome> {
        let (mut last, mut moved_at, mut pressed_at) = (None, Instant::now(), Instant::now());
        for _ in 0..1000 {
            let dialog = self.same_dialog().await?;
            let Some(key) = next_key(&dialog) else {
                return Ok(());
            };
            if last.as_ref() != Some(&dialog) {
                moved_at = Instant::now();
            } else if moved_at.elapsed() > PATIENCE {
                break;
            } else if pressed_at.elapsed() < MISSED {
                sleep(BETWEEN_LOOKS).await;
                continue;
            }
            self.agent.pane.press(self.home, key, 1).await;
            (last, pressed_at) = (Some(dialog), Instant::now());
            sleep(BETWEEN_LOOKS).await;
        }
        Err(refused(
            "the dialog does not follow its keys; answer it in its pane",
        ))
    }

    async fn move_to(&self, place: usize) -> Result<(), Outcome> {
        self.steer(|dialog| match dialog.cursor {
            Some(cursor) if cursor == place => None,
            Some(cursor) if cursor > place => Some(Key::Up),
            _ => Some(Key::Down),
        })
        .await
    }

    async fn tick_only(&self, picks: &[usize], options: usize) -> Result<(), Outcome> {
        for place in 0..options {
            let is_right =
                |dialog: &Dialog| dialog.choices[place].is_ticked == Some(picks.contains(&place));
            if !is_right(&self.same_dialog().await?) {
                self.move_to(place).await?;
                self.steer(|dialog| (!is_right(dialog)).then_some(Key::Space))
                    .await?;
            }
        }
        Ok(())
    }

    /// Ends with the text in the dialog's field, and nothing else.
    async fn write(&self, dialog: &Dialog, text: &str) -> Result<Fit, Outcome> {
        let place = dialog
            .place_of(Purpose::Text)
            .or(dialog.place_of(Purpose::Note))
            .unwrap_or(0);
        let choice = &dialog.choices[place];
        let is_empty = ["Type something", "Tell Claude", "None of the above"]
            .iter()
            .any(|it| choice.label.starts_with(it));
        if !is_empty || dialog.has_note {
            return Err(refused("someone has begun to type an answer in its pane"));
        }
        self.move_to(place).await?;
        if choice.purpose == Purpose::Note {
            self.steer(|dialog| (!dialog.has_note).then_some(Key::Tab))
                .await?;
        }
        self.agent.pane.paste(self.home, text).await;
        let started = Instant::now();
        while started.elapsed() < PATIENCE {
            sleep(BETWEEN_LOOKS).await;
            let rows = self.rows().await;
            if !field::has_caught(&rows, text) {
                continue;
            }
            if field::is_overflowing(&rows) {
                return Ok(Fit::HidesTheDialog);
            }
            if matches!(self.look().await, Ok(Some(filled)) if filled != *dialog) {
                return Ok(Fit::InSight);
            }
        }
        Err(Outcome::unknown(
            "the text was pasted, and the dialog does not show it; look at its pane",
        ))
    }

    /// No key moves the pointer of a dialog that cannot be seen.
    async fn take_back(&self, text: &str) -> Outcome {
        match field::erase(self.home, &self.agent, text).await {
            Some(_) => {
                refused("that text is too long for its pane; shorten it, or enlarge the pane")
            }
            None => Outcome::unknown("the text was pasted, and not submitted; look at its pane"),
        }
    }
}
