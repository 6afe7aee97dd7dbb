//! What each command does on the board. One that cannot be done says why.

use super::{
    app::App,
    dialogs::{Dialog, Errand, List, ListKind, Reader, Topic},
    draw::CARD_ROWS,
    effects::Effect,
    grid::Item,
    keys::Command,
};
use crate::panes::{self, Target};
use aggregator::Card;
use fleet_proto::look;
use std::sync::Arc;

impl App {
    pub(super) fn run(&mut self, command: Command) {
        self.notice = None;
        let done = match command {
            Command::Quit => {
                self.quit = true;
                Ok(())
            }
            _ if self.dialog.is_some() => self.run_in_dialog(command),
            _ => self.run_on_board(command),
        };
        if let Err(why) = done {
            self.say(why);
        }
    }

    pub(super) fn show_tab_number(&mut self, index: usize) {
        match index
            .checked_sub(1)
            .map(|index| self.board.homes.get(index))
        {
            Some(None) => self.say(format!("there is no tab {}", index + 1)),
            home => self.show_tab(home.flatten().map(|home| home.state.id.clone())),
        }
    }

    fn run_on_board(&mut self, command: Command) -> Result<(), String> {
        let rows = self.memory.view().rows;
        let page = (self.page / if rows { 1 } else { CARD_ROWS }).max(1) as isize;
        let left = self.grid.selected().cloned();
        match command {
            Command::Left | Command::Right => self.grid.step_lane(command == Command::Right),
            Command::Up => self.grid.step(-1, rows),
            Command::Down => self.grid.step(1, rows),
            Command::PageUp => self.grid.step(-page, rows),
            Command::PageDown => self.grid.step(page, rows),
            Command::First => self.grid.step(isize::MIN, false),
            Command::Last => self.grid.step(isize::MAX, false),
            _ => return self.run_on_view(command),
        }
        // A card has been seen once the selection has been on it.
        [left, self.grid.selected().cloned()]
            .iter()
            .flatten()
            .filter_map(Item::card)
            .for_each(|card| self.memory.see(card));
        Ok(())
    }

    fn run_on_view(&mut self, command: Command) -> Result<(), String> {
        let tabs = self.board.homes.len() + 1;
        match command {
            Command::NextTab => self.show_tab_number((self.tab_index() + 1) % tabs),
            Command::PreviousTab => self.show_tab_number((self.tab_index() + tabs - 1) % tabs),
            Command::Open if self.filtering => self.filtering = false,
            Command::Filter => self.filtering = true,
            Command::Close => {
                (self.filter, self.filtering) = Default::default();
                self.refill();
            }
            Command::Landed => {
                let choice = (self.settings.show_landed, !self.shows_landed());
                self.memory.change_view(|view| view.landed = Some(choice));
                self.say(format!(
                    "Landed is {} on each home's tab",
                    if choice.1 { "shown" } else { "hidden" }
                ));
                self.refill();
            }
            Command::Answered => {
                let choice = (!self.settings.hide_answered_calls, !self.shows_answered());
                self.memory.change_view(|view| view.answered = Some(choice));
                self.say(format!(
                    "answered calls are {}",
                    if choice.1 { "shown" } else { "hidden" }
                ));
                self.refill();
            }
            Command::Rows => {
                self.memory.change_view(|view| view.rows = !view.rows);
                self.grid.follow = true;
            }
            Command::MarkSeen => self.memory.see_all(&self.board),
            Command::Refresh => {
                let homes = self
                    .home()
                    .map_or(&self.board.homes[..], std::slice::from_ref);
                self.effects.push(Effect::Refresh(
                    homes.iter().map(|home| home.state.id.clone()).collect(),
                ));
            }
            Command::Help => self.open(Dialog::Reader(Reader::new(Topic::Help))),
            Command::Tabs => self.open(Dialog::List(List::new(ListKind::Tabs))),
            Command::Inbox => self.open(Dialog::List(List::new(ListKind::Inbox))),
            Command::Hosts => self.open(Dialog::List(List::new(ListKind::Hosts))),
            Command::Receipts => self.open(Dialog::List(List::new(ListKind::Receipts))),
            Command::NextCall => self.next_call()?,
            Command::Message => {
                let home = self
                    .home()
                    .or(self.board.homes.first())
                    .ok_or("there is no home to message")?;
                self.compose(home.state.clone(), Errand::Message, None)?;
            }
            _ => {
                self.grid.hold();
                match self
                    .grid
                    .selected()
                    .cloned()
                    .ok_or("there is no card here")?
                {
                    Item::Card(card) => self.run_on_card(command, card)?,
                    Item::Other(other) if matches!(command, Command::Open | Command::Pane) => {
                        self.effects.push(Effect::Focus(Box::new(Target {
                            pane: other.pane.clone(),
                            home: other.seen_from.clone(),
                        })));
                    }
                    Item::Other(_) => {
                        return Err("that agent is not Firstmate's; enter opens its pane".into());
                    }
                }
            }
        }
        Ok(())
    }

    pub(super) fn run_on_card(&mut self, command: Command, card: Arc<Card>) -> Result<(), String> {
        self.memory.see(&card);
        let (id, link) = (
            card.id().to_owned(),
            card.link()
                .map(String::from)
                .ok_or_else(|| format!("{} has no pull request", card.id())),
        );
        match command {
            Command::Detail => self.open(Dialog::Reader(Reader::new(Topic::Detail(card)))),
            Command::OpenLink => self.effects.push(Effect::OpenLink(link?)),
            Command::CopyLink => {
                self.say(format!("copied {}", link.as_ref()?));
                self.effects.push(Effect::Copy(link?));
            }
            _ if card.is_mirror() => {
                return Err(format!(
                    "{} has not reported, and this is only its parent's copy; H shows why",
                    card.home
                ));
            }
            Command::Open if card.is_call() => self.decide(card, false)?,
            Command::Open | Command::Pane => self
                .effects
                .push(Effect::Focus(Box::new(Target::of(&card)?))),
            Command::Peek
            | Command::Steer
            | Command::Interrupt
            | Command::Relaunch
            | Command::End
                if let Err(why) = panes::needs_agent(&card) =>
            {
                return Err(why);
            }
            Command::Peek => self.read(Topic::Screen(card), look::What::Peek(id)),
            Command::Brief => self.read(Topic::Document(card, "Brief"), look::What::Brief(id)),
            Command::Report => self.read(Topic::Document(card, "Report"), look::What::Report(id)),
            Command::Ask => self.compose(card.source.clone(), Errand::Message, Some(card))?,
            Command::Steer => self.compose(card.source.clone(), Errand::Steer, Some(card))?,
            Command::Interrupt => {
                self.compose(card.source.clone(), Errand::Interrupt, Some(card))?
            }
            Command::Relaunch => self.compose(card.source.clone(), Errand::Relaunch, Some(card))?,
            Command::End => self.compose(card.source.clone(), Errand::End, Some(card))?,
            _ => {}
        }
        Ok(())
    }

    /// Opens the call after the one that was last stepped to, or else the one that has waited longest.
    pub(super) fn next_call(&mut self) -> Result<(), String> {
        let (board, in_dialog) = (self.board.clone(), self.dialog.is_some());
        let order = |card: &Card| {
            (
                card.row().opened_at,
                card.home.clone(),
                card.id().to_owned(),
            )
        };
        let last = self.last_call.as_deref().map(order);
        let mut calls = board.calls();
        calls.retain(|card| !card.is_mirror() && (!in_dialog || Some(order(card)) != last));
        match calls
            .iter()
            .find(|card| Some(order(card)) > last)
            .or(calls.first())
        {
            Some(card) => self.decide(Arc::clone(card), true),
            None if !board.is_current() => {
                Err("no other call is known, but some home is not current; H shows which".into())
            }
            None => Err(format!(
                "there is no {} call",
                if in_dialog { "other" } else { "open" }
            )),
        }
    }
}
