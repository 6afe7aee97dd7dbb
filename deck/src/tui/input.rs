//! Turns keys, pastes and the mouse into commands and typing.

use super::{
    app::{App, Hit},
    keys::{self, Command},
};
use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use tui_input::{Input, InputRequest, backend::crossterm::to_input_request};

/// More than any intake takes, so that too long a text is refused with its size, not cut.
const FIELD_BYTES: usize = 8000;

impl App {
    pub(super) fn handle(&mut self, event: Event) {
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => self.key(key),
            Event::Mouse(mouse) => self.mouse(mouse),
            Event::Paste(text) if text.len() > FIELD_BYTES => self.say(format!(
                "nothing was pasted: that is over {FIELD_BYTES} bytes"
            )),
            Event::Paste(text) => self.edit(true, |field| {
                for letter in fleet_proto::text::line(&text).chars() {
                    field.handle(InputRequest::InsertChar(letter));
                }
            }),
            Event::Resize(..) => self.grid.follow = true,
            _ => {}
        }
    }

    fn key(&mut self, key: KeyEvent) {
        let plain = !key
            .modifiers
            .intersects(KeyModifiers::CONTROL | KeyModifiers::ALT);
        let letter = if let KeyCode::Char(letter) = key.code {
            Some(letter).filter(|_| plain)
        } else {
            None
        };
        let typing = self.filtering
            || self
                .dialog
                .as_ref()
                .is_some_and(|dialog| dialog.is_typing());
        match keys::command(self.scope(), key).filter(|_| !(typing && letter.is_some())) {
            Some(Command::TabNumber) => self.show_tab_number(
                letter.and_then(|digit| digit.to_digit(10)).unwrap_or(1) as usize - 1,
            ),
            Some(command) => self.run(command),
            None => {
                if let Some(request) = to_input_request(&Event::Key(key)) {
                    self.edit(letter.is_some(), |field| {
                        field.handle(request);
                    });
                }
            }
        }
    }

    fn edit(&mut self, inserts: bool, edit: impl FnOnce(&mut Input)) {
        let field = match &mut self.dialog {
            Some(dialog) => dialog.field(inserts),
            None => Some(&mut self.filter).filter(|_| self.filtering),
        };
        if let Some(field) = field.filter(|field| !inserts || field.value().len() < FIELD_BYTES) {
            edit(field);
            if self.dialog.is_some() {
                self.keep_draft()
            } else {
                self.refill()
            }
        }
    }

    fn mouse(&mut self, mouse: MouseEvent) {
        let under = |wanted: fn(&Hit) -> bool| {
            let here = self
                .hits
                .iter()
                .rev()
                .filter(|(area, _)| area.contains((mouse.column, mouse.row).into()));
            here.map(|(_, hit)| hit.clone()).find(wanted)
        };
        let notch = self.settings.wheel_rows as isize
            * if mouse.kind == MouseEventKind::ScrollUp {
                -1
            } else {
                1
            };
        match mouse.kind {
            MouseEventKind::Down(MouseButton::Left) => self.click(under(|_| true)),
            MouseEventKind::ScrollUp | MouseEventKind::ScrollDown => {
                match &mut self.dialog {
                    Some(dialog) => dialog.scroll(notch),
                    None => {
                        let (hovered, together) = (
                            under(|hit| matches!(hit, Hit::Lane(_))),
                            mouse.modifiers.contains(KeyModifiers::SHIFT),
                        );
                        let lanes =
                            self.grid.lanes.iter_mut().enumerate().filter(|(index, _)| {
                                together || hovered == Some(Hit::Lane(*index))
                            });
                        for scroll in lanes
                            .map(|(_, lane)| &mut lane.scroll)
                            .chain([&mut self.grid.scroll])
                        {
                            *scroll = scroll.saturating_add_signed(notch);
                        }
                    }
                }
            }
            _ => {}
        }
    }

    fn click(&mut self, hit: Option<Hit>) {
        tracing::debug!(?hit, "click");
        match hit {
            Some(Hit::Command(command)) => self.run(command),
            Some(Hit::Row(row)) => self.click_row(row),
            Some(Hit::Dialog) => {}
            _ if self.dialog.is_some() => self.close(),
            Some(Hit::Tab(tab)) => self.show_tab(tab),
            Some(Hit::Crumb(lane)) => self.grid.select(lane, 0),
            Some(Hit::Item(lane, index)) => {
                self.filtering = false;
                self.grid.select(lane, index);
                self.run(Command::Open);
            }
            Some(Hit::Lane(_)) | None => {}
        }
    }
}
