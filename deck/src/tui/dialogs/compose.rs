//! The form of any verb that needs no dialog of its own: its inputs, and what it will do.

use super::Progress;
use crate::tui::{
    editor::{Edit, Editor},
    memory::Draft,
    sent::Filled,
};
use fleet_model::{
    board::Board,
    verbs::{About, Input, Offered, Verb},
    words,
};

pub(crate) struct Compose {
    pub(crate) verb: Verb,
    pub(crate) about: About,
    pub(in crate::tui) fields: Vec<(&'static Input, Editor)>,
    /// The comments on a diff that go with it. `None` while they are being fetched.
    pub(crate) comments: Option<String>,
    pub(crate) focus: usize,
    /// It is a reply, and may go straight to the worker.
    pub(crate) can_be_direct: bool,
    /// Its text is a saved draft, perhaps for an earlier question, and no key has touched it yet.
    is_untouched_draft: bool,
    pub(in crate::tui) progress: Progress,
    pub(crate) scroll: usize,
    pub(crate) follows_cursor: bool,
}

impl Compose {
    pub(crate) fn new(verb: Verb, about: About, board: &Board, now: i64) -> Self {
        let field = |input: &'static Input| match input.takes_lines() {
            true => (input, Editor::many_lines("")),
            false => (input, Editor::default()),
        };
        let direct = board.check_offered(Offered::Verb(Verb::DirectReply), &about, now);
        Self {
            verb,
            about,
            fields: verb
                .spec()
                .inputs
                .iter()
                .filter(|it| it.name != "comments")
                .map(field)
                .collect(),
            comments: (verb != Verb::Revise).then(String::new),
            focus: 0,
            can_be_direct: verb == Verb::Reply && direct.is_ok(),
            is_untouched_draft: false,
            progress: Progress::Editing,
            scroll: 0,
            follows_cursor: true,
        }
    }

    pub(in crate::tui) fn restore(&mut self, draft: &Draft) {
        if let Some((_, first)) = self.fields.first_mut() {
            first.apply(&Edit::Paste(draft.text.clone()));
            self.is_untouched_draft = self.verb.is_decision() && !first.is_empty();
        }
    }

    /// Empties its first field, and gives what was in it.
    pub(crate) fn take_text(&mut self) -> String {
        let text = self.text(0);
        self.edit(&Edit::Replace(String::new()));
        text
    }

    /// Sending it now would leave it waiting for its host.
    pub(crate) fn would_be_held(&self, board: &Board) -> bool {
        board.would_hold(self.verb, &self.about.home().id)
    }

    pub(super) fn text(&self, field: usize) -> String {
        let text = self.fields.get(field).map(|(_, field)| field.text());
        text.unwrap_or_default().trim().to_owned()
    }

    pub(crate) fn draft_key(&self) -> String {
        let (word, detail) = match &self.about {
            _ if self.fields.is_empty() => return String::new(),
            About::Receipt(_, receipt) => ("correction", receipt.id()),
            About::Need(need) if self.verb.is_decision() => {
                (self.verb.spec().word, need.status_key())
            }
            _ => (self.verb.spec().word, ""),
        };
        let name = format!("{}/{}", self.about.home().id, self.about.task());
        words::join([word, &name, detail], " ").to_lowercase()
    }

    pub(super) fn draft(&self) -> Draft {
        Draft {
            text: self.text(0),
            ..Draft::default()
        }
    }

    pub(in crate::tui) fn edit(&mut self, edit: &Edit) {
        if let Some((_, field)) = self.fields.get_mut(self.focus) {
            field.apply(edit);
            self.is_untouched_draft = false;
            self.follows_cursor = true;
            self.progress = Progress::Editing;
        }
    }

    pub(super) fn step(&mut self, is_down: bool) {
        self.follows_cursor = true;
        self.is_untouched_draft = false;
        let count = self.fields.len();
        if self
            .fields
            .get_mut(self.focus)
            .is_some_and(|(_, field)| !field.step(is_down))
        {
            self.focus = (self.focus + if is_down { 1 } else { count - 1 }) % count;
        }
    }

    /// In a reply, the other field is where it goes.
    pub(crate) fn next_field(&mut self) {
        self.verb = match self.verb {
            Verb::Reply if self.can_be_direct => Verb::DirectReply,
            Verb::DirectReply => Verb::Reply,
            verb => verb,
        };
        self.focus = (self.focus + 1) % self.fields.len().max(1);
    }

    pub(super) fn fill(&self, board: &Board, now: i64) -> Result<Filled, String> {
        let given = self
            .fields
            .iter()
            .map(|(input, it)| (input.name, it.text()));
        let comments = self
            .comments
            .clone()
            .ok_or("Wait for your comments to load.")?;
        let action = self.verb.build(
            &self.about,
            &given.chain([("comments", comments)]).collect(),
            now,
        );
        let action = action.map_err(|refusal| refusal.to_string())?;
        if self.is_untouched_draft {
            return Err(super::SAVED_DRAFT.into());
        }
        Ok(Filled {
            home: self.about.home().id.clone(),
            action,
            may_wait_for_host: self.would_be_held(board),
            draft_key: self.draft_key(),
        })
    }
}
