//! Types to an agent on this host: look, paste, look again, submit, and read the transcript.
//!
//! A paste never acts as keys. The one key that follows is pressed only while the composer is seen
//! to hold the paste, and the agents let no dialog take the keyboard from that: Claude Code for as
//! long as there is a draft, and Codex for a second after it changed.

use crate::{
    Agent, Delivery, Dialog, Harness, State, agent::Glance, attempts::Attempt, field, find,
    panes::Key, wording,
};
use firstmate::{ComposerState, Home};
use std::{io, path::Path, time::Duration};
use tokio::time::{Instant, sleep};

const BETWEEN_LOOKS: Duration = Duration::from_millis(30);
/// How long an agent has to show a paste, and then to record it.
const PATIENCE: Duration = Duration::from_secs(15);
/// How long it takes an agent to show where a paste went, or to record one that it has taken.
const SETTLING: Duration = Duration::from_millis(1500);
/// Well within the second for which Codex holds a dialog back.
const CODEX_GRACE: Duration = Duration::from_millis(500);

pub(crate) struct Typist<'a> {
    home: &'a Home,
    agent: &'a Agent,
    /// What is looked for in the transcript.
    words: &'a str,
    /// The words as they are pasted.
    text: String,
}

fn unrecorded(error: &io::Error) -> Delivery {
    Delivery::Failed(format!(
        "nothing was typed, as no note of it can be kept ({error})"
    ))
}

/// Each look starts several programs, so they grow rarer once the agent has had time to settle.
fn rest_since(start: Instant, least: Duration) -> Duration {
    least.max(start.elapsed().saturating_sub(SETTLING) / 4)
}

impl<'a> Typist<'a> {
    pub(crate) fn new(home: &'a Home, agent: &'a Agent, words: &'a str) -> Self {
        // A first mate may work in a checkout that serves another folder as its home.
        let is_in_root = agent.folder == find::resolved(home.root());
        let named_home = agent.variable("FM_HOME").filter(|_| is_in_root);
        let is_away = home.finds_away(named_home.map_or(&agent.folder, Path::new));
        let text = wording::for_composer(words, is_away);
        Self {
            home,
            agent,
            words,
            text,
        }
    }

    /// `name` is the same for each try of the same words.
    pub(crate) async fn deliver(&self, name: &str) -> Delivery {
        let earlier = Attempt::load(name);
        if let Some(attempt) = &earlier
            && let Some(delivery) = self.what_became_of(attempt).await
        {
            return delivery;
        }
        let (harness, process) = (&self.agent.harness, self.agent.processes[0].id);
        let transcripts = self.agent.transcripts(self.home).await;
        let mut attempt = match Attempt::begin(name, harness, process, transcripts) {
            Ok(attempt) => attempt,
            Err(error) => return unrecorded(&error),
        };
        let filled = match earlier.is_some() && self.finds_own_draft().await {
            true => Ok(self.submit_key(Duration::MAX)),
            false => self.fill_composer(&attempt).await,
        };
        let key = match filled {
            Ok(key) => key,
            Err(delivery) => return delivery,
        };
        self.agent.pane.press(self.home, key, 1).await;
        attempt.is_submitted = true;
        // Without this note, a later try still finds the words in the transcript.
        let _ = attempt.save();
        self.confirm(&attempt, key).await
    }

    /// `None` if the agent neither has the words nor will get them from that attempt.
    pub(crate) async fn what_became_of(&self, attempt: &Attempt) -> Option<Delivery> {
        if self.is_heard(attempt).await {
            return Some(self.heard());
        }
        if !attempt.is_submitted || attempt.process != self.agent.processes[0].id {
            return None;
        }
        if !self.may_have_queue().await {
            // It may be between one turn and the next, which these words begin.
            sleep(SETTLING).await;
            if !self.may_have_queue().await {
                return self.is_heard(attempt).await.then(|| self.heard());
            }
        }
        Some(self.unread())
    }

    async fn may_have_queue(&self) -> bool {
        match self.agent.state(self.home).await {
            State::Busy | State::Asking(_) | State::Unknown(_) => true,
            State::Drafting => self.agent.is_in_a_turn(self.home).await,
            State::Ready | State::Stopped(_) => false,
        }
    }

    /// Whether an earlier try has left the text in the composer, behind a dialog that has gone.
    pub(crate) async fn finds_own_draft(&self) -> bool {
        let glance = self.agent.glance(self.home).await;
        glance.is_ok_and(|it| it.view.is_some_and(|view| view.composer.spells(&self.text)))
    }

    /// Gives the key that submits the text, once the composer holds that and nothing else.
    async fn fill_composer(&self, attempt: &Attempt) -> Result<Key, Delivery> {
        let state = self.agent.state(self.home).await;
        if !state.takes_words(fleet_proto::now()) {
            return Err(Delivery::not_ready(&self.agent.harness, &state));
        }
        attempt.save().map_err(|error| unrecorded(&error))?;
        // A paste may take a while. Codex's grace can begin at its start, and the drawing at its end.
        let begun_at = Instant::now();
        if !self.agent.pane.paste(self.home, &self.text).await {
            return Err(self.unsure("its pane did not confirm the paste"));
        }
        let pasted_at = Instant::now();
        loop {
            sleep(rest_since(pasted_at, BETWEEN_LOOKS)).await;
            let glance = self.agent.glance(self.home).await;
            let waited = pasted_at.elapsed();
            match glance {
                Ok(glance) if self.is_pasted(&glance).await => {
                    return Ok(self.submit_key(begun_at.elapsed()));
                }
                Ok(glance) if waited > SETTLING => {
                    if let Some(delivery) = self.withdraw_from_dialog(&glance, attempt).await {
                        return Err(delivery);
                    }
                }
                Err(state @ State::Stopped(_)) => {
                    return Err(Delivery::Failed(format!("{} {state}", self.agent.harness)));
                }
                Ok(_) | Err(_) => {}
            }
            if waited > PATIENCE {
                return Err(
                    self.unsure("it was not submitted, as the composer did not show it alone")
                );
            }
        }
    }

    async fn is_pasted(&self, glance: &Glance) -> bool {
        match (&self.agent.harness, &glance.view) {
            (_, Some(view)) => view.composer.holds_paste_of(&self.text),
            (Harness::Other(_), None) => {
                Dialog::find(&glance.screen.rows).is_none()
                    && self.agent.pane.composer_by_firstmate(self.home).await
                        == ComposerState::Filled
            }
            (_, None) => false,
        }
    }

    /// Past its grace, Codex gets Tab, which also submits and which no dialog takes for an answer.
    fn submit_key(&self, since_paste: Duration) -> Key {
        match self.agent.harness {
            Harness::Codex if since_paste > CODEX_GRACE => Key::Tab,
            Harness::Codex | Harness::Claude | Harness::Pi | Harness::Other(_) => Key::Enter,
        }
    }

    /// A dialog that opened between the look and the paste has dropped the text, or has put it in
    /// a field of its own. There it must not stay to become part of someone's answer.
    async fn withdraw_from_dialog(&self, glance: &Glance, attempt: &Attempt) -> Option<Delivery> {
        if glance.view.is_some() {
            return None;
        }
        let dialog = if field::has_caught(&glance.screen.rows, &self.text) {
            let Some(dialog) = field::erase(self.home, self.agent, &self.text).await else {
                return Some(self.unsure("a dialog has caught it, and still shows it"));
            };
            attempt.forget();
            dialog
        } else {
            Dialog::find(&glance.screen.rows)?.0
        };
        Some(Delivery::not_ready(
            &self.agent.harness,
            &State::Asking(dialog),
        ))
    }

    async fn confirm(&self, attempt: &Attempt, key: Key) -> Delivery {
        let submitted_at = Instant::now();
        loop {
            sleep(rest_since(submitted_at, 3 * BETWEEN_LOOKS)).await;
            if self.is_heard(attempt).await {
                return self.heard();
            }
            let waited = submitted_at.elapsed();
            if waited < SETTLING {
                continue;
            }
            match self.agent.state(self.home).await {
                // Claude Code records even what it only queues. A dialog may have swallowed a Tab.
                State::Busy if self.agent.harness != Harness::Claude => return self.unread(),
                State::Asking(_) if self.agent.harness == Harness::Codex && key == Key::Enter => {
                    return self.unread();
                }
                State::Ready | State::Busy
                    if self.agent.transcripts(self.home).await.is_empty() =>
                {
                    return Delivery::Heard(format!(
                        "typed to {}, which has no transcript to confirm it",
                        self.agent
                    ));
                }
                _ if waited > PATIENCE => return self.unsure("its transcript does not have it"),
                _ => {}
            }
        }
    }

    async fn is_heard(&self, attempt: &Attempt) -> bool {
        attempt.is_heard(self.words, &self.agent.transcripts(self.home).await)
    }

    fn heard(&self) -> Delivery {
        Delivery::Heard(format!("sent to {}", self.agent))
    }

    fn unread(&self) -> Delivery {
        Delivery::Unread(format!(
            "typed to {}, which is busy and reads it at its next step",
            self.agent
        ))
    }

    fn unsure(&self, why: &str) -> Delivery {
        Delivery::Unsure(format!(
            "typed to {}, but {why}; look at its pane",
            self.agent
        ))
    }
}
