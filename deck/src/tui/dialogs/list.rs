//! The dialogs that list something to pick from: tabs, calls, hosts or receipts.

use crate::tui::{app::App, effects::Effect, keys::Command};
use tui_input::Input;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ListKind {
    Tabs,
    Inbox,
    Hosts,
    Receipts,
}

pub(crate) struct List {
    pub(crate) kind: ListKind,
    pub(crate) search: Input,
    /// What names each row of the last frame.
    keys: Vec<String>,
    pub(crate) cursor: usize,
    pub(crate) scroll: usize,
}

impl List {
    pub(crate) fn new(kind: ListKind) -> Self {
        Self {
            kind,
            search: Input::default(),
            keys: Vec::new(),
            cursor: 0,
            scroll: 0,
        }
    }

    /// The cursor stays on its row, wherever that has moved.
    pub(crate) fn set_keys(&mut self, keys: Vec<String>) {
        let moved = self
            .chosen()
            .and_then(|chosen| keys.iter().position(|key| *key == chosen));
        self.keys = keys;
        self.select(moved.unwrap_or(if self.kind == ListKind::Tabs {
            0
        } else {
            self.cursor
        }));
    }

    pub(super) fn chosen(&self) -> Option<String> {
        self.keys.get(self.cursor).cloned()
    }

    pub(super) fn select(&mut self, row: usize) {
        self.cursor = row.min(self.keys.len().saturating_sub(1));
    }

    pub(super) fn step(&mut self, by: isize) {
        self.select(self.cursor.saturating_add_signed(by));
    }
}

impl App {
    pub(super) fn run_in_list(
        &mut self,
        command: Command,
        kind: ListKind,
        key: String,
    ) -> Result<(), String> {
        match (command, kind) {
            (Command::Open, ListKind::Tabs | ListKind::Hosts) => {
                self.close();
                self.show_tab(Some(key).filter(|id| !id.is_empty()));
            }
            (Command::Open, ListKind::Inbox) => {
                let call = self
                    .board
                    .calls()
                    .into_iter()
                    .chain(self.board.later())
                    .find(|card| key.split_once('/') == Some((&card.home_id, card.id())))
                    .cloned();
                self.run_on_card(command, call.ok_or("that call has closed")?)?;
            }
            (Command::Withdraw, ListKind::Receipts) => self.effects.push(Effect::Cancel(key)),
            _ => {}
        }
        Ok(())
    }
}
