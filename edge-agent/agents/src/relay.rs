//! Speaks to an agent whose pane only Firstmate's scripts can reach: one behind `fm-on.sh`, or on a
//! backend other than tmux and Herdr.
//!
//! Seconds can pass between the look and `fm-send.sh`, which presses Enter blind. So an agent is
//! typed to this way only between its turns, when it opens no dialog.

use crate::{
    Delivery, Harness, Message, Missing, State, Stop, find, harness, redraw,
    screen::Screen,
    wording::{for_composer, skeleton},
};
use firstmate::{ComposerState, Endpoint, Home, Place, Priority};
use fleet_proto::{Outcome, Verdict};

pub(crate) struct Relay<'a> {
    pub(crate) home: &'a Home,
    /// The task's id. Empty for a first mate in a pane that the settings name.
    pub(crate) task: &'a str,
    pub(crate) endpoint: Endpoint,
}

impl Relay<'_> {
    /// The name by which the scripts reach this pane and no other.
    fn address(&self) -> String {
        self.endpoint
            .place
            .exact_name()
            .unwrap_or_else(|| self.task.into())
    }

    /// For a person to read.
    pub(crate) async fn text_with_scrollback(&self) -> Result<String, Missing> {
        self.capture("2000", Priority::Prompt).await
    }

    async fn text(&self) -> Result<String, Missing> {
        self.capture("60", Priority::Prompt).await
    }

    /// As [`Self::look`], but only once, and behind everything else in the host's queue.
    pub(crate) async fn look_in_passing(&self) -> Result<(Harness, State), Missing> {
        self.judge(&self.capture("60", Priority::Background).await?)
            .await
    }

    async fn capture(&self, lines: &str, priority: Priority) -> Result<String, Missing> {
        self.home
            .peek(&self.address(), lines, priority)
            .await
            .map_err(|error| match error.to_string() {
                cause if !cause.contains("can't find") && !cause.contains("no server running") => {
                    Missing::new(
                        format!("its screen cannot be read ({cause})"),
                        "run `deck doctor`",
                    )
                }
                _ if self.task.is_empty() => {
                    Missing::new("first_mate_pane names no pane", "correct that setting")
                }
                _ => Missing::gone(self.task),
            })
    }

    /// Who is there, as far as the screen tells, and in what state.
    pub(crate) async fn look(&self) -> Result<(Harness, State), Missing> {
        Ok(self.look_with_text().await?.0)
    }

    async fn look_with_text(&self) -> Result<((Harness, State), String), Missing> {
        let look = || async {
            let shown = self.text().await?;
            Ok((self.judge(&shown).await?, shown))
        };
        redraw::wait_out(
            redraw::THROUGH_SCRIPTS,
            look,
            |seen| matches!(seen, Ok(((_, state), _)) if state.may_be_undrawn()),
        )
        .await
    }

    async fn judge(&self, shown: &str) -> Result<(Harness, State), Missing> {
        let (harness, state) = self.read(&Screen::parse(shown));
        let Place::Other { backend, target } = &self.endpoint.place else {
            return Ok((harness, state));
        };
        let state = match state {
            _ if self.home.dir().is_none() => state,
            _ if !find::has_live_agent(self.home, &self.endpoint).await? => {
                State::Stopped(Stop::Exited)
            }
            State::Unknown(_) if matches!(harness, Harness::Other(_)) => {
                match self.home.composer_state(backend, target, None).await {
                    ComposerState::Empty => State::Ready,
                    ComposerState::Filled => State::Drafting,
                    ComposerState::Unknown => state,
                }
            }
            state => state,
        };
        Ok((harness, state))
    }

    fn read(&self, screen: &Screen) -> (Harness, State) {
        let mut known = Harness::KNOWN_IN_FULL.into_iter();
        let found = known.find_map(|harness| Some((harness.read_screen(&screen.rows)?, harness)));
        match found {
            // Pi's footer is not indented, so only its being last shows that no shell has followed.
            Some((_, Harness::Pi)) if !screen.rows.iter().rev().take(3).any(|it| it.is_rule()) => {
                (Harness::Pi, harness::state_on(None, screen))
            }
            Some((view, harness)) => (harness, harness::state_on(Some(&view), screen)),
            None => {
                let name = Some(&*self.endpoint.harness).filter(|name| !name.is_empty());
                (
                    Harness::named(name.unwrap_or("its agent")),
                    harness::state_on(None, screen),
                )
            }
        }
    }

    /// Gives who is there and what the screen shows. `Err` is why nothing may be typed now.
    pub(crate) async fn check_ready(&self) -> Result<(Harness, String), Delivery> {
        let (seen, shown) = self.look_with_text().await?;
        match seen {
            (harness, State::Ready) => Ok((harness, shown)),
            (harness, State::Busy) => Err(Delivery::NotReady(format!(
                "{harness} is busy, and through Firstmate's scripts it is typed to only between turns"
            ))),
            (harness, state) => Err(Delivery::not_ready(&harness, &state)),
        }
    }

    /// Whether the listener is a first mate whose home is in away mode.
    async fn is_away(&self) -> Result<bool, firstmate::Error> {
        match (&self.endpoint.place, self.home.dir()) {
            (Place::RemoteMate, Some(_)) => {
                self.home
                    .remote_mate(self.task, Default::default())
                    .ask_if_away()
                    .await
            }
            (_, Some(_)) => Ok(self.home.finds_away(self.endpoint.folder.as_ref())),
            (_, None) if self.task.is_empty() => self.home.ask_if_away().await,
            (_, None) => Ok(false),
        }
    }

    pub(crate) async fn deliver(&self, message: &Message<'_>) -> Delivery {
        let text = &match self.is_away().await {
            Ok(is_away) => for_composer(message.words, is_away),
            Err(error) => return Delivery::NotFound(format!("its home cannot be read ({error})")),
        };
        let (harness, before) = match self.check_ready().await {
            Ok(ready) => ready,
            Err(delivery) => return delivery,
        };
        let outcome = self.send(message, text, &harness).await;
        match outcome.verdict() {
            Verdict::Done => Delivery::Heard(outcome.text),
            Verdict::Refused => Delivery::Failed(outcome.text),
            // The script takes a hint in the composer for text that was not submitted.
            Verdict::Unknown
                if message.closes_key.is_empty() && self.has_taken(text, &before).await =>
            {
                Delivery::Heard(format!("sent to {harness}"))
            }
            Verdict::Unknown => Delivery::Unsure(outcome.text),
        }
    }

    async fn send(&self, message: &Message<'_>, text: &str, harness: &Harness) -> Outcome {
        let exact = self.endpoint.place.exact_name();
        match (message.closes_key, exact) {
            ("", Some(pane)) if !matches!(harness, Harness::Other(_)) => {
                self.home
                    .send(&pane, &format!("\x1b[200~{text}\x1b[201~"))
                    .await
            }
            ("", _) if self.endpoint.is_a_mate => {
                self.home.send_once(self.task, text, message.id).await
            }
            ("", _) => self.home.send(self.task, text).await,
            // tmux would take what follows the dot for a pane of another window.
            (_, Some(_)) if self.task.contains('.') => Outcome::refused(
                "fm-send.sh cannot name a window with a dot in it; reply through the first mate",
            ),
            (key, _) => self.home.send_and_resolve(self.task, key, text).await,
        }
    }

    /// Whether the text stands above an empty composer once more than it did before.
    async fn has_taken(&self, text: &str, before: &str) -> bool {
        let after = self.text().await.unwrap_or_default();
        let is_empty = matches!(
            self.read(&Screen::parse(&after)).1,
            State::Ready | State::Busy
        );
        let times_in = |shown: &str| skeleton(shown).matches(&skeleton(text)).count();
        is_empty && times_in(&after) > times_in(before)
    }
}
