//! Deciding one call. Nothing is picked for the captain, so no stray Enter can answer.

use super::Progress;
use crate::tui::{
    editor::{Edit, Editor},
    keys::Command,
    memory::Draft,
    sent::Filled,
};
use fleet_model::board::{Board, Card};
use fleet_model::{
    reads::ReadError,
    rules,
    verbs::{About, Fields, Verb, answer},
    words,
};
use fleet_proto::{Chunk, DecisionCard};
use std::sync::Arc;

/// What a draft holds for the Reconcile row. No option has this value.
const RECONCILE: &str = "reconcile";

/// A row that the cursor can be on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Line {
    Option(usize),
    Reconcile,
    Note,
    Complete,
    Release,
    WaitForHost,
}

pub(crate) struct Decision {
    /// The call as it was when the dialog opened. That is the question being answered.
    pub(crate) call: Arc<Card>,
    pub(crate) card: DecisionCard,
    pub(crate) is_loading: bool,
    /// Why the decision card could not be fetched.
    pub(crate) why_unread: String,
    can_reconcile: bool,
    pub(crate) cursor: Line,
    picked: Option<String>,
    pub(in crate::tui) note: Editor,
    release: Option<bool>,
    waits_for_host: bool,
    /// It was opened with the key for a plain go-ahead.
    pub(crate) wants_go_ahead: bool,
    /// A key other than Enter has been pressed.
    is_touched: bool,
    pub(in crate::tui) progress: Progress,
    pub(crate) scroll: usize,
    pub(crate) follows_cursor: bool,
}

impl Decision {
    pub(in crate::tui) fn new(call: Arc<Card>, draft: Draft) -> Self {
        Self {
            call,
            card: DecisionCard::default(),
            is_loading: true,
            why_unread: String::new(),
            can_reconcile: false,
            cursor: Line::Note,
            picked: draft.option,
            note: Editor::many_lines(&draft.text),
            release: draft.release,
            waits_for_host: false,
            wants_go_ahead: false,
            is_touched: false,
            progress: Progress::Editing,
            scroll: 0,
            follows_cursor: false,
        }
    }

    pub(crate) fn load(&mut self, question: Result<Chunk, ReadError>) {
        self.is_loading = false;
        self.progress = Progress::Editing;
        // A card that comes late finds the captain typing, and a space must not pick an option.
        let is_being_filled_in = !self.why_unread.is_empty() && self.is_touched;
        match question {
            Ok(question) => {
                self.why_unread.clear();
                self.card = question.card.unwrap_or_default();
                self.can_reconcile = question.can_reconcile && rules::can_be_reconciled(&self.card);
            }
            Err(why) => self.why_unread = why.to_string(),
        }
        let is_plain = self.why_unread.is_empty() && rules::takes_a_go_ahead(&self.card);
        if self.wants_go_ahead && is_plain && self.note.is_empty() {
            (self.note, self.release) = (Editor::many_lines(words::GO_AHEAD), Some(true));
            self.touch();
        } else if self.wants_go_ahead && !self.card.options.is_empty() {
            self.progress = Progress::Refused("this call has options, so pick one".into());
        }
        if is_being_filled_in && self.card != DecisionCard::default() {
            // What was written without the card is a draft, which one Enter does not send.
            (self.cursor, self.is_touched) = (Line::Note, false);
        } else if !self.card.options.is_empty() {
            let place = |value: &str| self.card.options.iter().position(|it| it.value == value);
            let picked = self.picked.as_deref().and_then(place);
            self.cursor = Line::Option(picked.or(place(&self.card.recommend)).unwrap_or(0));
        }
    }

    pub(crate) fn draft_key(call: &Card) -> String {
        format!("answer {}/{}", call.home_id, call.id())
    }

    pub(super) fn draft(&self) -> Draft {
        Draft {
            text: self.note.text(),
            option: self.picked.clone(),
            release: self.release,
        }
    }

    pub(crate) fn lines(&self, board: &Board) -> Vec<Line> {
        if self.is_loading {
            return Vec::new();
        }
        let mut lines: Vec<Line> = (0..self.card.options.len()).map(Line::Option).collect();
        lines.extend(self.can_reconcile.then_some(Line::Reconcile));
        lines.push(Line::Note);
        if self.card.close.is_empty() && !self.is_picked(Line::Reconcile) {
            lines.extend([Line::Complete, Line::Release]);
        }
        // It stays under the cursor if the home returns, so that the next key picks no other row.
        if board.would_hold(Verb::Answer, &self.call.home_id) || self.cursor == Line::WaitForHost {
            lines.push(Line::WaitForHost);
        }
        lines
    }

    /// A draft's option may be one that the card no longer has. It then counts as none.
    pub(crate) fn is_picked(&self, line: Line) -> bool {
        match line {
            Line::Option(index) => self.picked.as_ref() == Some(&self.card.options[index].value),
            Line::Reconcile => self.can_reconcile && self.picked.as_deref() == Some(RECONCILE),
            Line::Complete => self.release == Some(false),
            Line::Release => self.release == Some(true),
            Line::WaitForHost => self.waits_for_host,
            Line::Note => false,
        }
    }

    pub(super) fn is_on_note(&self) -> bool {
        self.cursor == Line::Note
    }

    fn touch(&mut self) {
        self.is_touched = true;
        self.follows_cursor = true;
        self.progress = Progress::Editing;
    }

    /// Typing anywhere in the dialog goes to the note.
    pub(super) fn edit(&mut self, edit: &Edit) {
        if edit.inserts() || self.is_on_note() {
            self.touch();
            self.cursor = Line::Note;
            self.note.apply(edit);
        }
    }

    pub(crate) fn point_at(&mut self, row: usize, board: &Board) {
        self.cursor = self.lines(board).get(row).copied().unwrap_or(self.cursor);
    }

    pub(in crate::tui) fn run(&mut self, command: Command, board: &Board) {
        let lines = self.lines(board);
        let Some(last) = lines.len().checked_sub(1) else {
            return;
        };
        let at = lines
            .iter()
            .position(|line| *line == self.cursor)
            .unwrap_or(0);
        self.touch();
        if self.is_on_note()
            && matches!(command, Command::Up | Command::Down)
            && self.note.step(command == Command::Down)
        {
            return;
        }
        match (command, self.cursor) {
            (Command::Up, _) => self.cursor = lines[at.saturating_sub(1)],
            (Command::Down, _) => self.cursor = lines[last.min(at + 1)],
            (Command::NextField, Line::Note) => self.cursor = lines[(at + 1) % lines.len()],
            (Command::NextField, Line::Option(_) | Line::Reconcile) => self.cursor = Line::Note,
            (Command::NextField, _) => self.cursor = lines[0],
            (Command::Pick, line) => self.pick(line),
            _ => {}
        }
    }

    fn pick(&mut self, line: Line) {
        match line {
            Line::Option(_) | Line::Reconcile if self.is_picked(line) => self.picked = None,
            Line::Option(index) => self.picked = Some(self.card.options[index].value.clone()),
            Line::Reconcile => self.picked = Some(RECONCILE.into()),
            Line::Complete | Line::Release => self.release = Some(line == Line::Release),
            Line::WaitForHost => self.waits_for_host = !self.waits_for_host,
            Line::Note => {}
        }
    }

    /// Whether the answer releases the hold. `None` while nobody has said.
    pub(crate) fn releases(&self) -> Option<bool> {
        rules::card_releases(&self.card).or(self.release)
    }

    fn option(&self) -> &str {
        let mut values = self.card.options.iter().map(|option| &option.value);
        values
            .find(|value| self.picked.as_ref() == Some(value))
            .map_or("", String::as_str)
    }

    pub(crate) fn text(&self) -> String {
        answer::text_of(self.option(), &self.note.text())
    }

    fn given(&self) -> Result<(Verb, Fields), &'static str> {
        let note = Fields::from_iter([("text", self.note.text())]);
        if self.is_picked(Line::Reconcile) {
            return Ok((Verb::Reconcile, note));
        }
        if self.option().is_empty() && !rules::takes_free_text(&self.card) {
            return Err("Pick an option with space.");
        }
        if self.text().is_empty() {
            return Err(match self.card.options[..] {
                [] => "Type an answer.",
                _ => "Pick an option with space, or type an answer.",
            });
        }
        let undecided =
            "Say what the answer does: go to Complete or Release with ↓, and pick with space.";
        let release = self.releases().ok_or(undecided)?;
        let picks = [
            ("option", self.option()),
            ("close", answer::close(release)),
            ("card", &self.card.digest),
        ];
        Ok((
            Verb::Answer,
            picks
                .into_iter()
                .fold(note, |it, (name, pick)| it.with(name, pick)),
        ))
    }

    pub(super) fn fill(&self, board: &Board, now: i64) -> Result<Filled, String> {
        if let Some(why) = words::obstacle(&self.call, board, now) {
            return Err(why);
        }
        if self.is_loading {
            return Err("Wait for the decision card.".into());
        }
        if let Some(why) = words::unseen_options(&self.call).filter(|_| !self.why_unread.is_empty())
        {
            return Err(why.into());
        }
        let (verb, given) = self.given()?;
        let action = verb.build(&About::Card(self.call.clone()), &given, now);
        let action = action.map_err(|refusal| refusal.to_string())?;
        if !self.is_touched {
            return Err(super::SAVED_DRAFT.into());
        }
        Ok(Filled {
            home: self.call.home_id.clone(),
            action,
            may_wait_for_host: self.waits_for_host,
            draft_key: Self::draft_key(&self.call),
        })
    }
}
