//! Deciding one call. Nothing is picked for the captain, so no stray Enter can answer.

use super::{Dialog, Progress};
use crate::{
    tui::{app::App, effects::Effect, keys::Command, memory::Draft},
    words,
};
use aggregator::{Board, Card};
use fleet_proto::{Action, Answer, DecisionCard, Link, Reconcile, Sight, action::What, look};
use std::{sync::Arc, time::Duration};
use tui_input::Input;

/// What a draft holds for the Reconcile row. No option has this value.
const RECONCILE: &str = "reconcile";

/// A row that the cursor can be on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Line {
    Option(usize),
    Reconcile,
    Note,
    /// Whether it releases the hold, as against completing the task.
    Close(bool),
    Hold,
}

pub(crate) struct Decision {
    /// The call as it was when the dialog opened. That is the question being answered.
    pub(crate) call: Arc<Card>,
    pub(crate) card: DecisionCard,
    pub(crate) loading: bool,
    /// Why the decision card could not be fetched.
    pub(crate) unread: String,
    can_reconcile: bool,
    pub(crate) cursor: Line,
    picked: Option<String>,
    pub(crate) note: Input,
    release: Option<bool>,
    hold: bool,
    /// A key other than Enter has been pressed.
    touched: bool,
    /// The next call opens when this one is answered.
    pub(super) stepping: bool,
    pub(crate) progress: Progress,
    pub(super) sent: Option<Action>,
    pub(crate) scroll: usize,
    pub(crate) follow: bool,
}

impl App {
    pub(crate) fn decide(&mut self, call: Arc<Card>, stepping: bool) -> Result<(), String> {
        if call.answered {
            return Err(format!(
                "{} has been answered; R shows the receipt",
                call.id()
            ));
        }
        self.memory.see(&call);
        self.last_call = stepping.then(|| call.clone());
        let (home, what) = (call.home_id.clone(), look::What::Question(call.id().into()));
        let Draft {
            text,
            option,
            release,
        } = self.memory.draft(&draft_key(&call));
        self.open(Dialog::Decision(Box::new(Decision {
            call,
            card: DecisionCard::default(),
            loading: true,
            unread: String::new(),
            can_reconcile: false,
            cursor: Line::Note,
            picked: option,
            note: Input::new(text),
            release,
            hold: false,
            touched: false,
            stepping,
            progress: Progress::Editing,
            sent: None,
            scroll: 0,
            follow: false,
        })));
        self.effects.push(Effect::Look {
            ticket: self.ticket,
            home,
            what,
            after: Duration::ZERO,
        });
        Ok(())
    }
}

fn draft_key(call: &Card) -> String {
    format!("answer {}/{}", call.home_id, call.id())
}

fn has_lost_server(board: &Board) -> bool {
    board
        .server
        .as_ref()
        .is_some_and(|server| server.link != Link::Online)
}

impl Decision {
    pub(super) fn load(&mut self, sight: Result<Sight, String>) {
        (self.loading, self.progress) = (false, Progress::Editing);
        match sight {
            Ok(sight) => {
                self.card = sight.card.unwrap_or_default();
                self.can_reconcile =
                    sight.can_reconcile && ["", "decision"].contains(&self.card.kind.as_str());
            }
            Err(why) => self.unread = why,
        }
        let place = |value: &str| {
            self.card
                .options
                .iter()
                .position(|option| option.value == value)
        };
        let first = self
            .picked
            .as_deref()
            .and_then(place)
            .or(place(&self.card.recommend))
            .unwrap_or(0);
        if !self.card.options.is_empty() && (!self.touched || self.note.value().trim().is_empty()) {
            self.cursor = Line::Option(first);
        }
    }

    pub(super) fn draft_key(&self) -> String {
        draft_key(&self.call)
    }

    pub(super) fn draft(&self) -> Draft {
        Draft {
            text: self.note.value().into(),
            option: self.picked.clone(),
            release: self.release,
        }
    }

    fn is_offline(&self, board: &Board) -> bool {
        board
            .home(&self.call.home_id)
            .is_none_or(|home| home.state.link() != Link::Online)
    }

    pub(crate) fn lines(&self, board: &Board) -> Vec<Line> {
        let mut lines: Vec<Line> = (0..self.card.options.len()).map(Line::Option).collect();
        lines.extend(self.can_reconcile.then_some(Line::Reconcile));
        lines.push(Line::Note);
        if self.card.close.is_empty() && !self.is_picked(Line::Reconcile) && !self.loading {
            lines.extend([Line::Close(false), Line::Close(true)]);
        }
        lines.extend((self.is_offline(board) && !has_lost_server(board)).then_some(Line::Hold));
        lines
    }

    /// A draft's option may be one that the card no longer has. It then counts as none.
    pub(crate) fn is_picked(&self, line: Line) -> bool {
        match line {
            Line::Option(index) => self.picked.as_ref() == Some(&self.card.options[index].value),
            Line::Reconcile => self.can_reconcile && self.picked.as_deref() == Some(RECONCILE),
            Line::Close(release) => self.release == Some(release),
            Line::Hold => self.hold,
            Line::Note => false,
        }
    }

    pub(super) fn is_on_note(&self) -> bool {
        self.cursor == Line::Note
    }

    /// Typing anywhere in the dialog goes to the note.
    pub(super) fn field(&mut self, inserts: bool) -> Option<&mut Input> {
        if !self.progress.is_open() || !(inserts || self.is_on_note()) {
            return None;
        }
        (self.cursor, self.touched, self.follow, self.progress) =
            (Line::Note, true, true, Progress::Editing);
        Some(&mut self.note)
    }

    pub(super) fn point_at(&mut self, row: usize, board: &Board) {
        self.cursor = self.lines(board).get(row).copied().unwrap_or(self.cursor);
    }

    pub(super) fn run(&mut self, command: Command, board: &Board) {
        if !self.progress.is_open() {
            return;
        }
        let lines = self.lines(board);
        let at = lines
            .iter()
            .position(|line| *line == self.cursor)
            .unwrap_or(0);
        (self.touched, self.follow, self.progress) = (true, true, Progress::Editing);
        let toggle = |value: &str, was: bool| Some(value.to_owned()).filter(|_| !was);
        match (command, self.cursor) {
            (Command::Up, _) => self.cursor = lines[at.saturating_sub(1)],
            (Command::Down, _) => self.cursor = lines[(at + 1).min(lines.len() - 1)],
            (Command::NextField, Line::Note) => self.cursor = lines[(at + 1) % lines.len()],
            (Command::NextField, Line::Close(_) | Line::Hold) => self.cursor = lines[0],
            (Command::NextField, _) => self.cursor = Line::Note,
            (Command::Pick, line @ Line::Option(index)) => {
                self.picked = toggle(&self.card.options[index].value, self.is_picked(line))
            }
            (Command::Pick, line @ Line::Reconcile) => {
                self.picked = toggle(RECONCILE, self.is_picked(line))
            }
            (Command::Pick, Line::Close(release)) => self.release = Some(release),
            (Command::Pick, Line::Hold) => self.hold = !self.hold,
            _ => {}
        }
    }

    /// Whether the answer releases the hold. `None` while nobody has said.
    pub(crate) fn releases(&self) -> Option<bool> {
        if self.card.close.is_empty() {
            self.release
        } else {
            Some(self.card.close == "release")
        }
    }

    pub(crate) fn takes_free_text(&self) -> bool {
        self.card.allow_freeform || self.card.options.is_empty()
    }

    fn option(&self) -> &str {
        let picked = self
            .card
            .options
            .iter()
            .find(|option| self.picked.as_ref() == Some(&option.value));
        picked.map_or("", |option| &option.value)
    }

    pub(crate) fn text(&self) -> String {
        words::join([self.option(), self.note.value().trim()], " - ")
    }

    /// Why nothing can be sent, whatever the captain picks.
    pub(crate) fn obstacle(&self, board: &Board) -> Option<String> {
        let home = board.home(&self.call.home_id);
        Some(
            match home.and_then(|home| home.report().hold(self.call.id())) {
                None => "This call has closed. Your draft is kept.".into(),
                Some(now)
                    if (&now.digest, &now.card_stamp)
                        != (&self.call.row().digest, &self.call.row().card_stamp) =>
                {
                    "The question has changed. Close this and open it again: your draft is kept."
                        .into()
                }
                _ if has_lost_server(board) => {
                    "No answer can be sent or held without the team server. Your draft is kept."
                        .into()
                }
                _ if board.holds_answer_to(&self.call) => {
                    "An answer to this call is being held. R lists it, and x there cancels it."
                        .into()
                }
                _ => format!(
                    "It cannot be answered here: {}.",
                    home.map(|home| &home.state.read_only)
                        .filter(|why| !why.is_empty())?
                ),
            },
        )
    }

    fn action(&self, board: &Board) -> Result<Action, String> {
        let digest = self.call.row().digest.clone();
        let what = match self.obstacle(board) {
            Some(why) => return Err(why),
            None if self.loading => return Err("Wait for the decision card.".into()),
            None if self.is_picked(Line::Reconcile) => What::Reconcile(Reconcile {
                note: self.note.value().trim().into(),
                digest,
            }),
            None if self.option().is_empty() && !self.takes_free_text() => {
                return Err("Pick an option with space.".into());
            }
            None if self.text().is_empty() && self.card.options.is_empty() => {
                return Err("Type an answer.".into());
            }
            None if self.text().is_empty() => {
                return Err("Pick an option with space, or type an answer.".into());
            }
            None => {
                let release = self.releases().ok_or(
                    "Say what the answer does: go to Complete or Release with ↓, and pick with space.",
                )?;
                What::Answer(Answer {
                    text: self.text(),
                    release,
                    digest,
                    card_digest: self.card.digest.clone(),
                })
            }
        };
        let action = Action::new(self.call.id(), what);
        firstmate::intake::validate(&action)?;
        match () {
            () if !self.touched => Err(
                "This is your saved draft. Move with ↑ or ↓ to take it up, then press enter."
                    .into(),
            ),
            () if self.is_offline(board) && !self.hold => Err(format!(
                "{} cannot be reached. Pick Hold to send this when it returns.",
                self.call.home
            )),
            () => Ok(action),
        }
    }

    /// What to send, and whether to hold it. `None` leaves the reason in the dialog.
    pub(super) fn order(&mut self, board: &Board) -> Option<(Action, bool)> {
        if !self.progress.is_open() {
            return None;
        }
        let action = self.action(board);
        self.progress = action
            .as_ref()
            .map_or_else(|why| Progress::Refused(why.clone()), |_| Progress::Sending);
        self.sent = action.ok();
        Some((self.sent.clone()?, self.hold))
    }
}
