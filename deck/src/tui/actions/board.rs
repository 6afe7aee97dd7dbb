//! The commands that move about the board, and those that open something of the whole fleet.

use super::Done;
use crate::tui::{
    app::App,
    dialogs::{Dialog, List, ListKind, Reader, Topic},
    editor::Editor,
    effects::Effect,
    grid::{CARD_ROWS, Item},
    keys::Command,
};
use fleet_model::board::Column;
use fleet_model::{
    events::HistoryQuery,
    reads::ReadKind,
    verbs::{About, Offered, Verb},
};
use fleet_proto::dates::DAY;

/// How far back the board's history goes. `deck log` has the rest.
const HISTORY_SECS: i64 = 7 * DAY;

fn shown_or_hidden(is_shown: bool) -> &'static str {
    if is_shown { "shown" } else { "hidden" }
}

impl App {
    pub(crate) fn show_tab_number(&mut self, number: usize) {
        match number
            .checked_sub(1)
            .map(|index| self.board.homes.get(index))
        {
            None => self.show_tab(None),
            Some(Some(home)) => self.show_tab(Some(home.state.id.clone())),
            Some(None) => self.say(format!("there is no tab {}", number + 1)),
        }
    }

    pub(super) fn run_on_board(&mut self, command: Command) -> Done {
        let is_rows = self.memory.view().rows;
        let page = (self.page / if is_rows { 1 } else { CARD_ROWS }).max(1) as isize;
        let left = self.grid.selected().cloned();
        match command {
            Command::Left | Command::Right => self.grid.step_lane(command == Command::Right),
            Command::Up => self.grid.step(-1, is_rows),
            Command::Down => self.grid.step(1, is_rows),
            Command::PageUp => self.grid.step(-page, is_rows),
            Command::PageDown => self.grid.step(page, is_rows),
            Command::First => self.grid.step(isize::MIN, false),
            Command::Last => self.grid.step(isize::MAX, false),
            _ if self.run_on_view(command) => return Ok(()),
            _ => {
                return self
                    .run_on_fleet(command)
                    .unwrap_or_else(|| self.run_on_selection(command));
            }
        }
        // A card has been seen once the selection has been on it.
        for item in [left, self.grid.selected().cloned()].iter().flatten() {
            if let Some(card) = item.card() {
                self.see(card);
            }
        }
        Ok(())
    }

    pub(super) fn see(&mut self, card: &fleet_model::board::Card) {
        // On All, landed work is there only while it is new, and would go from under the selection.
        if card.column != Column::Landed || self.home().is_some() {
            self.memory.marks.see(card);
        }
    }

    /// False if the command is not about what the board shows.
    fn run_on_view(&mut self, command: Command) -> bool {
        let tabs = self.board.homes.len() + 1;
        match command {
            Command::NextTab => self.show_tab_number((self.tab_index() + 1) % tabs),
            Command::PreviousTab => self.show_tab_number((self.tab_index() + tabs - 1) % tabs),
            Command::Needs | Command::NextNeed => self.open_needs(false),
            Command::Later => self.open_needs(true),
            Command::Landed => {
                let (setting, is_shown) = (self.settings.show_landed, !self.shows_landed());
                self.memory
                    .change_view(|view| view.landed = Some((setting, is_shown)));
                self.say(format!(
                    "Landed is {} on each home's tab",
                    shown_or_hidden(is_shown)
                ));
                self.refill();
            }
            Command::Answered => {
                let (setting, is_shown) =
                    (!self.settings.hide_answered_calls, !self.shows_answered());
                self.memory
                    .change_view(|view| view.answered = Some((setting, is_shown)));
                self.say(format!("answered calls are {}", shown_or_hidden(is_shown)));
                self.refill();
            }
            Command::Rows => {
                self.memory.change_view(|view| view.rows = !view.rows);
                self.grid.follow = true;
            }
            _ => return false,
        }
        true
    }

    /// `None` if the command is about whatever is selected.
    pub(super) fn run_on_fleet(&mut self, command: Command) -> Option<Done> {
        match command {
            Command::Open if self.filtering => self.filtering = false,
            Command::Filter => self.filtering = true,
            Command::Close => {
                (self.filter, self.filtering) = (Editor::default(), false);
                self.refill();
            }
            Command::MarkSeen => {
                self.memory.marks.see_all(&self.board);
                self.away.mark_read();
                self.refill();
            }
            Command::Refresh => {
                let homes = self
                    .homes_in_view()
                    .iter()
                    .map(|home| home.state.id.clone());
                self.effects.push(Effect::Refresh(homes.collect()));
            }
            Command::InstallAgent => return Some(self.install_agents()),
            Command::Help => self.open(Dialog::Reader(Reader::new(Topic::Help))),
            Command::History => self.open_history(),
            Command::Search => self.open(Dialog::Search(Default::default())),
            Command::Tabs => self.open_list(ListKind::Tabs),
            Command::Hosts => self.open_list(ListKind::Hosts),
            Command::Receipts => {
                let now = self.now;
                self.memory.change_view(|view| view.read_receipts_at = now);
                self.open_list(ListKind::Receipts)
            }
            Command::PeekFirstMate => {
                let home = self.selected_need().map(|need| need.home);
                let home = home.or(self.homes_in_view().first().map(|it| it.state.clone()))?;
                return Some(self.take_up(Offered::Read(ReadKind::Screen), About::FirstMate(home)));
            }
            Command::Message => {
                return Some(
                    self.open_thread(self.homes_in_view().first().map(|it| it.id().to_string())),
                );
            }
            Command::ReadReply if self.unread_replies.is_empty() => {
                return Some(Err("no reply is unread; m opens this tab's chat".into()));
            }
            Command::ReadReply => {
                return Some(
                    self.open_thread(self.unread_replies.last().map(|it| it.home.id.clone())),
                );
            }
            _ => return None,
        }
        Some(Ok(()))
    }

    fn run_on_selection(&mut self, command: Command) -> Done {
        self.grid.pin_selection();
        match self
            .grid
            .selected()
            .cloned()
            .ok_or("there is no card here")?
        {
            Item::Card(card) => self.run_on_card(command, card),
            Item::Other(other) => self.run_on_other(command, &other),
        }
    }

    fn install_agents(&mut self) -> Done {
        let hosts = Vec::from_iter(self.overview().hosts_without_agent.clone());
        if hosts.is_empty() {
            return Err("no home here can be given an agent; H shows each home's route".into());
        }
        self.say(format!(
            "installing ~/.local/bin/edge-agent on {}",
            hosts.join(", ")
        ));
        self.effects
            .extend(hosts.into_iter().map(Effect::InstallAgent));
        Ok(())
    }

    fn open_list(&mut self, kind: ListKind) {
        self.open(Dialog::List(List::new(kind, &self.board)));
    }

    fn open_thread(&mut self, home: Option<String>) -> Done {
        let home = home
            .and_then(|id| self.board.home(&id))
            .ok_or("there is no home to message")?;
        self.take_up(
            Offered::Verb(Verb::Message),
            About::FirstMate(home.state.clone()),
        )
    }

    fn open_history(&mut self) {
        self.open(Dialog::Reader(Reader::new(Topic::History)));
        let wanted = HistoryQuery {
            since: (self.now - HISTORY_SECS).min(self.away.since.unwrap_or(i64::MAX)),
            ..HistoryQuery::default()
        };
        self.effects.push(Effect::History(self.ticket, wanted));
        self.away.mark_read();
        self.memory.marks.see_landed(&self.board);
        self.refill();
    }
}
