//! Answering an agent's dialog. The cursor starts on no option, so no stray Enter can answer.

use super::Progress;
use crate::tui::{
    editor::{self, Edit, Editor},
    memory::Draft,
    sent::Filled,
};
use fleet_model::{
    Refusal,
    needs::Need,
    verbs::{About, Fields, Verb},
    words,
};
use fleet_proto::Dialog;
use std::collections::BTreeSet;

pub(crate) struct Choose {
    /// As it was when this opened. That is the dialog being answered.
    pub(crate) need: Need,
    verb: Verb,
    pub(crate) dialog: Dialog,
    /// The place of an option, or one past them for the text.
    pub(crate) cursor: Option<usize>,
    pub(crate) ticked: BTreeSet<usize>,
    pub(in crate::tui) text: Editor,
    /// What was picked allows more than one step, and has been asked about once.
    pub(crate) asks_again: bool,
    pub(in crate::tui) progress: Progress,
    pub(crate) scroll: usize,
}

impl Choose {
    pub(crate) fn new(verb: Verb, need: Need, typed: &str) -> Self {
        let dialog = need.dialog().cloned().unwrap_or_default();
        Self {
            text: Editor::one_line(if dialog.takes_text { typed } else { "" }),
            dialog,
            need,
            verb,
            cursor: None,
            ticked: BTreeSet::new(),
            asks_again: false,
            progress: Progress::Editing,
            scroll: 0,
        }
    }

    pub(crate) fn draft_key(need: &Need) -> String {
        format!("choose {}/{}", need.home.id, need.id())
    }

    pub(super) fn draft(&self) -> Draft {
        Draft {
            text: self.text.text(),
            ..Draft::default()
        }
    }

    pub(crate) fn is_on_text(&self) -> bool {
        self.cursor == Some(self.dialog.options.len())
    }

    pub(crate) fn point_at(&mut self, row: usize) {
        let rows = self.dialog.options.len() + usize::from(self.dialog.takes_text);
        self.cursor = Some(row.min(rows.saturating_sub(1)));
        (self.asks_again, self.progress) = (false, Progress::Editing);
    }

    pub(super) fn step(&mut self, is_down: bool) {
        self.point_at(self.cursor.map_or(0, |it| {
            if is_down {
                it + 1
            } else {
                it.saturating_sub(1)
            }
        }));
    }

    pub(crate) fn tick(&mut self) {
        if let Some(place) = self.cursor.filter(|_| !self.is_on_text())
            && !self.ticked.remove(&place)
        {
            self.ticked.insert(place);
        }
    }

    /// A digit goes to its option, and any other typing to the text.
    pub(super) fn edit(&mut self, edit: &Edit) {
        let digit = match edit {
            Edit::Key(key) if !self.is_on_text() => {
                editor::letter(key).and_then(|it| it.to_digit(10))
            }
            _ => None,
        };
        match digit {
            Some(number) if (1..=self.dialog.options.len()).contains(&(number as usize)) => {
                self.point_at(number as usize - 1)
            }
            None if self.dialog.takes_text && (edit.inserts() || self.is_on_text()) => {
                self.point_at(usize::MAX);
                self.text.apply(edit);
            }
            _ => {}
        }
    }

    pub(super) fn fill(&mut self, now: i64) -> Result<Filled, String> {
        let is_picked = |place: &usize| match self.dialog.is_multiple {
            true => self.ticked.contains(place),
            false => self.cursor == Some(*place),
        };
        let options = &self.dialog.options;
        let labels = (0..options.len())
            .filter(is_picked)
            .map(|it| &options[it].label);
        let has_text = self.dialog.is_multiple || self.is_on_text();
        let given = Fields::from_iter([
            ("option", words::join(labels, "\n")),
            (
                "text",
                if has_text {
                    self.text.text()
                } else {
                    String::new()
                },
            ),
            ("confirmed", if self.asks_again { "yes" } else { "" }.into()),
        ]);
        let built = self.verb.build(&About::from(&self.need), &given, now);
        let action = built.map_err(|refusal| match refusal {
            Refusal::AsksTwice(option) => {
                self.asks_again = true;
                format!("“{option}” allows more than this one step. Press y if you mean it.")
            }
            refusal => words::sentence_case(&refusal.to_string()),
        })?;
        Ok(Filled {
            home: self.need.home.id.clone(),
            action,
            may_wait_for_host: false,
            draft_key: Self::draft_key(&self.need),
        })
    }
}
