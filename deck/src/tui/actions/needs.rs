//! The commands in the list of needs.

use super::Done;
use crate::{
    panes::Target,
    tui::{app::App, effects::Effect, keys::Command, needs_list::NeedsList},
};
use fleet_model::{
    needs::{Kind, Need, Subject},
    reads::ReadKind,
    verbs::{About, Offer, Offered, Verb, choose},
};

fn is_open_verb(offer: &Offer) -> bool {
    matches!(offer.what, Offered::Verb(_)) && offer.obstacle.is_none()
}

impl App {
    pub(super) fn open_needs(&mut self, shows_later: bool) {
        // With nothing else to show, it opens on the calls for later.
        let has_only_later = self.needs.waiting.is_empty() && !self.needs.later.is_empty();
        self.needs_list = Some(NeedsList {
            shows_later: shows_later || (has_only_later && self.needs_list.is_none()),
            ..NeedsList::default()
        });
        self.refill();
    }

    pub(super) fn selected_need(&self) -> Option<Need> {
        self.needs_list.as_ref()?.selected().cloned()
    }

    pub(super) fn run_in_needs(&mut self, command: Command) -> Done {
        let page = self.page.saturating_sub(1).max(1);
        let shows_later = self
            .needs_list
            .as_ref()
            .is_some_and(|list| list.shows_later);
        match command {
            Command::Up => self.move_in_needs(|list| list.step(-1)),
            Command::Down => self.move_in_needs(|list| list.step(1)),
            Command::First => self.move_in_needs(|list| list.step(isize::MIN)),
            Command::Last => self.move_in_needs(|list| list.step(isize::MAX)),
            Command::NextNeed => self.move_in_needs(NeedsList::step_round),
            Command::PageUp => {
                self.move_in_needs(|it| it.context_scroll = it.context_scroll.saturating_sub(page))
            }
            Command::PageDown => self.move_in_needs(|it| it.context_scroll += page),
            Command::Later => self.open_needs(!shows_later),
            Command::Needs => self.open_needs(false),
            Command::Close if self.filter.is_empty() && !self.filtering => self.needs_list = None,
            // The message is for the home of what is selected.
            Command::Message if let Some(need) = self.selected_need() => {
                self.take_up(Offered::Verb(Verb::Message), About::FirstMate(need.home))?
            }
            _ if let Some(done) = self.run_on_fleet(command) => done?,
            _ => self.run_on_need(
                command,
                self.selected_need().ok_or("there is nothing here")?,
            )?,
        }
        Ok(())
    }

    /// A need has been seen once the cursor has been on it.
    pub(super) fn move_in_needs(&mut self, step: impl FnOnce(&mut NeedsList)) {
        let Some(list) = &mut self.needs_list else {
            return;
        };
        let left = list.selected().cloned();
        step(list);
        for need in left.iter().chain(list.selected()) {
            self.memory.marks.see_need(need);
        }
    }

    /// The first click shows a need, and the second acts on it.
    pub(crate) fn click_need(&mut self, row: usize) {
        self.filtering = false;
        if self
            .needs_list
            .as_ref()
            .is_some_and(|list| list.cursor == row)
        {
            self.run(Command::Open);
        } else {
            self.move_in_needs(|list| list.select(row));
        }
    }

    fn run_on_need(&mut self, command: Command, need: Need) -> Done {
        self.memory.marks.see_need(&need);
        match (command, &need.subject) {
            (Command::Open, _) => self.act_on(need),
            (Command::Dismiss, _) => self.dismiss(need),
            (_, Subject::Card(card) | Subject::Key(card, _)) => {
                self.run_on_card(command, card.clone())
            }
            (_, Subject::Stopped(_)) if let Some(card) = need.card() => {
                self.run_on_card(command, card.clone())
            }
            (_, Subject::Other(other)) => self.run_on_other(command, other),
            (Command::Pane, _) => self.open_pane_of(&need),
            (Command::Ask | Command::Peek | Command::Chat, _)
                if let Some(what) = command.offer() =>
            {
                self.take_up(what, About::FirstMate(need.home))
            }
            _ => Err("that key is for a task, and this is about a first mate".into()),
        }
    }

    /// Does what the captain would most likely do about it.
    pub(super) fn act_on(&mut self, need: Need) -> Done {
        let about = About::from(&need);
        match self.board.offers(&about, self.now).first() {
            _ if need.kind == Kind::Blind => self.run_on_fleet(Command::Hosts).unwrap_or(Ok(())),
            Some(likeliest) if need.kind == Kind::Prompt && !is_open_verb(likeliest) => {
                let why = likeliest
                    .obstacle
                    .clone()
                    .unwrap_or_else(|| choose::why_not(&need));
                match need.pane() {
                    Some(_) => self.open_pane_of(&need),
                    None => self
                        .take_up(Offered::Read(ReadKind::Screen), about)
                        .and(Err(why.to_string())),
                }
            }
            Some(likeliest) => self.take_up(likeliest.what, about),
            None => Err("nothing can be done about it from here".into()),
        }
    }

    fn open_pane_of(&mut self, need: &Need) -> Done {
        let pane = need
            .pane()
            .ok_or("it is in no Herdr pane; a sends it a message")?
            .clone();
        let home = need.home.clone();
        self.effects
            .push(Effect::Focus(Target { pane, home }.into()));
        Ok(())
    }

    pub(super) fn dismiss(&mut self, need: Need) -> Done {
        self.take_up(Offered::Dismiss, About::from(&need))
    }
}
