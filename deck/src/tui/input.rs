//! Turns keys, pastes and the mouse into commands and typing.

use super::{
    app::{App, Early, Hit},
    dialogs::Dialog,
    editor::{self, Edit, FIELD_BYTES},
    keys::{self, Command},
};
use crossterm::event::{
    Event, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};

impl App {
    pub(super) fn handle(&mut self, event: Event) {
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => self.key(key),
            Event::Mouse(mouse) => self.mouse(mouse),
            Event::Paste(text) if text.len() > FIELD_BYTES => {
                self.say(format!(
                    "nothing was pasted: that is over {FIELD_BYTES} bytes"
                ));
            }
            Event::Paste(text) => self.edit(Edit::Paste(text)),
            Event::Resize(..) => self.grid.follow = true,
            _ => {}
        }
    }

    fn is_loading(&self) -> bool {
        self.dialog.as_ref().is_some_and(Dialog::is_loading)
    }

    /// What a key means depends on the decision card, so it is taken as if it had been pressed now.
    pub(super) fn take_early_input(&mut self) {
        for early in std::mem::take(&mut self.early_input) {
            match early {
                Early::Key(key) => self.key(key),
                Early::Edit(edit) => self.edit(edit),
            }
        }
    }

    fn key(&mut self, key: KeyEvent) {
        let letter = editor::letter(&key);
        let is_typing = self.filtering
            || self.attaching.is_some()
            || self.dialog.as_ref().is_some_and(Dialog::is_typing);
        let command = match letter {
            Some(_) if is_typing => None,
            _ => keys::command(self.scope(), key),
        };
        match command {
            // An Enter that came early is refused, and never kept for a card that nobody has seen.
            Some(command @ (Command::Close | Command::Quit | Command::Send | Command::Undo)) => {
                self.run(command)
            }
            _ if self.is_loading() => self.early_input.push(Early::Key(key)),
            Some(Command::TabNumber) => {
                let number = letter.and_then(|digit| digit.to_digit(10)).unwrap_or(1);
                self.show_tab_number(number as usize - 1);
            }
            Some(Command::LineBreak) => self.edit(Edit::LineBreak),
            Some(command) => self.run(command),
            None => self.edit(Edit::Key(key)),
        }
    }

    pub(super) fn edit(&mut self, edit: Edit) {
        if let Some(path) = &mut self.attaching {
            path.apply(&edit);
        } else if self.is_loading() {
            self.early_input.push(Early::Edit(edit));
        } else if let Some(dialog) = &mut self.dialog {
            dialog.edit(&edit, &self.board);
            self.keep_draft();
        } else if self.filtering {
            self.filter.apply(&edit);
            self.refill();
        }
    }

    fn mouse(&mut self, mouse: MouseEvent) {
        let place = (mouse.column, mouse.row).into();
        let hits = self
            .hits
            .iter()
            .rev()
            .filter(|(area, _)| area.contains(place));
        let under: Vec<Hit> = hits.map(|(_, hit)| hit.clone()).collect();
        let notch = self.settings.wheel_rows as isize;
        let moves_all_lanes = mouse.modifiers.contains(KeyModifiers::SHIFT);
        match mouse.kind {
            MouseEventKind::Down(MouseButton::Left) => self.click(under.into_iter().next()),
            MouseEventKind::ScrollUp => self.wheel(-notch, &under, moves_all_lanes),
            MouseEventKind::ScrollDown => self.wheel(notch, &under, moves_all_lanes),
            _ => {}
        }
    }

    fn wheel(&mut self, rows: isize, under: &[Hit], moves_all_lanes: bool) {
        let turn = |scroll: &mut usize| *scroll = scroll.saturating_add_signed(rows);
        match (&mut self.dialog, &mut self.needs_list) {
            (Some(dialog), _) => dialog.scroll(rows),
            (None, Some(list)) if under.contains(&Hit::Context) => turn(&mut list.context_scroll),
            (None, Some(_)) => self.run(if rows > 0 { Command::Down } else { Command::Up }),
            (None, None) => {
                turn(&mut self.grid.scroll);
                for (index, lane) in self.grid.lanes.iter_mut().enumerate() {
                    if moves_all_lanes || under.contains(&Hit::Lane(index)) {
                        turn(&mut lane.scroll);
                    }
                }
            }
        }
    }

    fn click(&mut self, hit: Option<Hit>) {
        tracing::debug!(?hit, "click");
        match hit {
            Some(Hit::Command(Command::LineBreak)) => self.edit(Edit::LineBreak),
            Some(Hit::Command(command)) => self.run(command),
            Some(Hit::Row(row)) => self.click_row(row),
            Some(Hit::Card(named)) => {
                let home = self.board.home(&named.home).cloned();
                if let Some(card) = home
                    .iter()
                    .flat_map(|it| &it.cards)
                    .find(|it| it.call_id() == named)
                {
                    self.open_detail(card.clone());
                }
            }
            Some(Hit::Dialog) => {}
            _ if self.dialog.is_some() => drop(self.close()),
            Some(Hit::Tab(tab)) => self.show_tab(tab),
            Some(Hit::Crumb(lane)) => self.grid.select(lane, 0),
            Some(Hit::Item(lane, index)) => {
                self.filtering = false;
                self.grid.select(lane, index);
                self.run(Command::Open);
            }
            Some(Hit::Need(row)) => self.click_need(row),
            Some(Hit::Lane(_) | Hit::Context) | None => {}
        }
    }
}
