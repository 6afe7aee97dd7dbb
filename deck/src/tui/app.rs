//! The state of the screen. Nothing here does I/O: it asks for [`Effect`]s.

use super::{
    dialogs::Dialog,
    effects::{Effect, Reply, Ticket},
    grid::{Choices, Grid},
    keys::{Command, Scope},
    memory::{Draft, Memory, chosen},
};
use crate::words;
use aggregator::{Board, Card, HomeView, Settings};
use fleet_proto::Stage;
use ratatui::layout::Rect;
use std::{collections::HashMap, sync::Arc};
use tui_input::Input;

const NOTICE_SECS: i64 = 6;

/// What a click or the wheel finds at a place on the screen.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Hit {
    Command(Command),
    Tab(Option<String>),
    Lane(usize),
    /// A lane's name in the breadcrumb.
    Crumb(usize),
    Item(usize, usize),
    Dialog,
    /// A row of the open dialog.
    Row(usize),
}

pub(super) struct App {
    pub(super) settings: Settings,
    pub(super) board: Arc<Board>,
    pub(super) memory: Memory,
    pub(super) grid: Grid,
    pub(super) filter: Input,
    /// Keys go to the filter.
    pub(super) filtering: bool,
    pub(super) dialog: Option<Dialog>,
    /// The ticket of the open dialog.
    pub(super) ticket: Ticket,
    /// For each send that is under way, the draft that its success clears.
    pub(super) sending: HashMap<Ticket, String>,
    /// With the time at which it was given.
    pub(super) notice: Option<(String, i64)>,
    pub(super) effects: Vec<Effect>,
    /// From the last frame. A later one lies over an earlier one.
    pub(super) hits: Vec<(Rect, Hit)>,
    /// How many rows the last frame had for cards or a dialog's text.
    pub(super) page: usize,
    pub(super) open_calls: usize,
    pub(super) later_calls: usize,
    /// Where stepping through the calls has got to.
    pub(super) last_call: Option<Arc<Card>>,
    pub(super) now: i64,
    pub(super) sample: bool,
    pub(super) colour: bool,
    pub(super) quit: bool,
}

impl App {
    pub(super) fn new(settings: &Settings, memory: Memory, now: i64) -> Self {
        Self {
            settings: settings.clone(),
            board: Arc::default(),
            memory,
            grid: Grid::default(),
            filter: Input::default(),
            filtering: false,
            dialog: None,
            ticket: 0,
            sending: HashMap::new(),
            notice: None,
            effects: Vec::new(),
            hits: Vec::new(),
            page: 1,
            open_calls: 0,
            later_calls: 0,
            last_call: None,
            now,
            sample: false,
            colour: true,
            quit: false,
        }
    }

    /// The home of the tab on screen, or `None` for All.
    pub(super) fn home(&self) -> Option<&Arc<HomeView>> {
        self.board.home(self.memory.view().tab.as_ref()?)
    }

    /// 0 is All.
    pub(super) fn tab_index(&self) -> usize {
        let tab = self.memory.view().tab.as_ref();
        self.board
            .homes
            .iter()
            .position(|home| Some(&home.state.id) == tab)
            .map_or(0, |index| index + 1)
    }

    pub(super) fn shows_landed(&self) -> bool {
        chosen(self.memory.view().landed, self.settings.show_landed)
    }

    pub(super) fn shows_answered(&self) -> bool {
        chosen(
            self.memory.view().answered,
            !self.settings.hide_answered_calls,
        )
    }

    pub(super) fn scope(&self) -> Scope {
        self.dialog.as_ref().map_or(
            if self.filtering {
                Scope::Search
            } else {
                Scope::Board
            },
            Dialog::scope,
        )
    }

    pub(super) fn set_board(&mut self, board: Arc<Board>) {
        if board.bells > self.board.bells {
            self.effects.push(Effect::Bell);
        }
        (self.open_calls, self.later_calls) = (board.calls().len(), board.later().len());
        self.memory.notice(&board);
        let before = std::mem::replace(&mut self.board, board);
        self.refill();
        self.close_if_recorded(&before);
    }

    pub(super) fn refill(&mut self) {
        let landed_limit = if self.settings.all_rows {
            0
        } else {
            self.settings.landed_limit
        };
        let choices = Choices {
            landed: self.shows_landed(),
            landed_limit,
            answered: self.shows_answered(),
            filter: self.filter.value(),
        };
        let home = self.home().cloned();
        self.grid.fill(&self.board, home.as_deref(), &choices);
    }

    pub(super) fn show_tab(&mut self, tab: Option<String>) {
        self.memory.change_view(|view| view.tab = tab);
        self.grid = Grid::default();
        self.refill();
    }

    pub(super) fn say(&mut self, notice: impl AsRef<str>) {
        self.notice = Some((fleet_proto::text::line(notice.as_ref()), self.now));
    }

    pub(super) fn open(&mut self, dialog: Dialog) {
        (self.dialog, self.filtering) = (Some(dialog), false);
        self.ticket += 1;
    }

    pub(super) fn close(&mut self) {
        self.dialog = None;
        self.ticket += 1;
    }

    pub(super) fn tick(&mut self) {
        self.notice
            .take_if(|(_, given)| self.now - *given >= NOTICE_SECS);
        if let Some(problem) = self.memory.problem.take() {
            self.say(problem);
        }
    }

    pub(super) fn take_reply(&mut self, reply: Reply) {
        match reply {
            Reply::Notice(notice) => self.say(notice),
            Reply::Sight(ticket, sight, took) if ticket == self.ticket => {
                self.take_sight(sight, took)
            }
            Reply::Sight(..) => {}
            Reply::Receipt(ticket, result) => {
                let taken = result.as_ref().is_ok_and(|receipt| {
                    receipt.stage().is_done() || receipt.stage() == Stage::Held
                });
                if let Some(draft) = self.sending.remove(&ticket).filter(|_| taken) {
                    self.memory.set_draft(&draft, Draft::default());
                }
                let subject = result.as_ref().map(words::subject).unwrap_or_default();
                let flawless = taken
                    && result.as_ref().is_ok_and(|receipt| {
                        receipt.wake_problem.is_empty() && receipt.stage() != Stage::Held
                    });
                let refused = result
                    .as_ref()
                    .ok()
                    .is_none_or(|receipt| receipt.stage() == Stage::Refused);
                let outcome = result.map_or_else(|why| why, |receipt| words::outcome(&receipt));
                if ticket != self.ticket || flawless {
                    self.say(words::join([subject, outcome.clone()], ": "));
                }
                if ticket == self.ticket {
                    self.take_outcome(outcome, flawless, refused);
                }
            }
        }
    }
}
