//! The state of the screen. Nothing here does I/O: it asks for [`Effect`]s.

use super::{
    away::Away,
    dialogs::Dialog,
    editor::{Edit, Editor},
    effects::{Effect, Ticket},
    grid::{Choices, Grid},
    keys::{Command, Scope},
    layout::{Layout, Plan},
    memory::{Memory, chosen},
    needs_list::NeedsList,
    overview::Overview,
    sent::Sent,
};
use fleet_engine::Settings;
use fleet_model::board::{Board, HomeView};
use fleet_model::{
    CallId,
    chat::{Context, Reply},
    filter::Filter,
    needs::{Need, Needs},
    rules,
};
use jiff::tz::TimeZone;
use ratatui::layout::Rect;
use std::{borrow::Cow, collections::HashMap, sync::Arc};

const NOTICE_SECS: i64 = 6;
/// A board that is killed is taken to have been looked at until at most this long before.
const LOOK_SECS: i64 = 30;

/// What a click or the wheel finds at a place on the screen.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Hit {
    Command(Command),
    Tab(Option<String>),
    Lane(usize),
    /// A lane's name in the breadcrumb.
    Crumb(usize),
    Item(usize, usize),
    /// A row of the list of needs.
    Need(usize),
    /// What is shown of the selected need.
    Context,
    Dialog,
    /// A row of the open dialog.
    Row(usize),
    /// A task that a text names.
    Card(CallId),
}

#[derive(Default)]
pub(super) struct Fetched {
    /// The `Board::context_stamp` for which it was last asked.
    pub(super) stamp: String,
    /// With its need's full key.
    pub(super) latest: Option<(String, Context)>,
}

/// Input that has come while its dialog was loading.
pub(super) enum Early {
    Key(crossterm::event::KeyEvent),
    Edit(Edit),
}

pub(super) struct App {
    pub(super) settings: Settings,
    pub(super) board: Arc<Board>,
    /// The board's needs, less those that a decision on this board is about to settle.
    pub(super) needs: Needs,
    /// Of all homes.
    overview: Overview,
    /// The count on the All tab.
    pub(super) open_cards: usize,
    pub(super) memory: Memory,
    pub(super) away: Away,
    pub(super) grid: Grid,
    /// Counts the layouts that have been shown.
    layouts: u64,
    /// While it is open, it takes the place of the cards.
    pub(super) needs_list: Option<NeedsList>,
    pub(super) filter: Editor,
    /// Keys go to the filter.
    pub(super) filtering: bool,
    pub(super) dialog: Option<Dialog>,
    /// The ticket of the open dialog.
    pub(super) ticket: Ticket,
    pub(super) early_input: Vec<Early>,
    pub(super) sent: Sent,
    /// Oldest first.
    pub(super) unread_replies: Vec<Reply>,
    /// What has been fetched for the need in sight.
    pub(super) context: Fetched,
    /// The path of a file to attach, while it is being typed.
    pub(super) attaching: Option<Editor>,
    /// The dialog's text is to be opened in the user's editor.
    pub(super) wants_editor: bool,
    /// With the time at which it was given.
    pub(super) notice: Option<(String, i64)>,
    pub(super) effects: Vec<Effect>,
    /// From the last frame. A later one lies over an earlier one.
    pub(super) hits: Vec<(Rect, Hit)>,
    /// How many rows the last frame had for cards or a dialog's text.
    pub(super) page: usize,
    /// The question that was last drawn for each call.
    drawn_questions: HashMap<CallId, String>,
    pub(super) now: i64,
    pub(super) zone: TimeZone,
    pub(super) sample: bool,
    pub(super) colour: bool,
    pub(super) quit: bool,
}

impl App {
    pub(super) fn new(settings: &Settings, memory: Memory, now: i64) -> Self {
        Self {
            settings: settings.clone(),
            board: Arc::default(),
            needs: Needs::default(),
            overview: Overview::default(),
            open_cards: 0,
            away: Away::new(memory.looked_at(), now),
            memory,
            grid: Grid::default(),
            layouts: 0,
            needs_list: None,
            filter: Editor::default(),
            filtering: false,
            dialog: None,
            ticket: 0,
            early_input: Vec::new(),
            sent: Sent::default(),
            unread_replies: Vec::new(),
            context: Fetched::default(),
            attaching: None,
            wants_editor: false,
            notice: None,
            effects: Vec::new(),
            hits: Vec::new(),
            page: 1,
            drawn_questions: HashMap::new(),
            now,
            zone: TimeZone::UTC,
            sample: false,
            colour: true,
            quit: false,
        }
    }

    /// The home of the tab on screen, or `None` for All.
    pub(super) fn home(&self) -> Option<&Arc<HomeView>> {
        self.board.home(self.memory.view().tab.as_ref()?)
    }

    /// The homes whose cards or needs are on screen.
    pub(super) fn homes_in_view(&self) -> &[Arc<HomeView>] {
        match self.home() {
            Some(home) if self.needs_list.is_none() => std::slice::from_ref(home),
            _ => &self.board.homes,
        }
    }

    /// Of [`Self::homes_in_view`].
    pub(super) fn overview(&self) -> Cow<'_, Overview> {
        match self.homes_in_view() {
            one @ [_] => Cow::Owned(Overview::of(&self.board, one, self.now)),
            _ => Cow::Borrowed(&self.overview),
        }
    }

    /// 0 is All.
    pub(super) fn tab_index(&self) -> usize {
        let Some(home) = self.home() else { return 0 };
        let index = self.board.homes.iter().position(|it| Arc::ptr_eq(it, home));
        index.map_or(0, |index| index + 1)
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
        match &self.dialog {
            _ if self.attaching.is_some() => Scope::Search,
            Some(dialog) => dialog.scope(),
            None if self.filtering => Scope::Search,
            None if self.needs_list.is_some() => Scope::Needs,
            None => Scope::Board,
        }
    }

    pub(super) fn set_board(&mut self, board: Arc<Board>) {
        let mut layout = self.plan(board).lay_out();
        self.swap_layout(&mut layout);
    }

    /// Lays the cards and the needs out anew.
    pub(super) fn refill(&mut self) {
        let mut layout = self.plan_without_marks(self.board.clone()).lay_out();
        self.swap_layout(&mut layout);
    }

    /// Its layout must be given to [`Self::swap_layout`], as it has the marks' tracker.
    pub(super) fn plan(&mut self, board: Arc<Board>) -> Plan {
        Plan {
            tracker: self.memory.marks.lend_tracker(),
            ..self.plan_without_marks(board)
        }
    }

    fn plan_without_marks(&self, board: Arc<Board>) -> Plan {
        let choices = Choices {
            landed: self.shows_landed(),
            landed_limit: if self.settings.all_rows {
                0
            } else {
                self.settings.landed_limit
            },
            answered: self.shows_answered(),
            filter: Filter::parse(&self.filter.text()),
            just_landed: self.memory.marks.just_landed(&board),
        };
        Plan {
            board,
            tab: self.memory.view().tab.clone(),
            choices,
            decided: self.sent.decisions().cloned().collect(),
            now: self.now,
            tracker: None,
            follows: self.layouts,
        }
    }

    /// Shows this layout, and leaves the last one in its place. It does neither, and returns false,
    /// if another has been shown since it was planned: the tab or the filter may have changed.
    pub(super) fn swap_layout(&mut self, layout: &mut Layout) -> bool {
        let findings = layout.findings.take();
        let has_landings = findings.is_some_and(|it| self.memory.marks.take_in(it));
        if layout.follows != self.layouts {
            return false;
        }
        self.layouts += 1;
        // The plan could not know what is new on its board.
        if has_landings {
            *layout = self.plan_without_marks(layout.board.clone()).lay_out();
        }
        std::mem::swap(&mut self.overview, &mut layout.overview);
        self.open_cards = layout.open_cards;
        std::mem::swap(&mut self.board, &mut layout.board);
        std::mem::swap(&mut self.needs, &mut layout.needs);
        let home = self.home().cloned();
        let homes = home
            .as_ref()
            .map_or(&*self.board.homes, std::slice::from_ref);
        self.grid.swap_lanes(&mut layout.lanes, homes);
        if let Some(list) = &mut self.needs_list {
            list.fill(&self.needs, &Filter::parse(&self.filter.text()));
        }
        if let Some(Dialog::List(list)) = &mut self.dialog {
            list.fill(&self.board);
        }
        let before = &layout.board;
        self.follow_link(before);
        if self.board.bells > before.bells {
            self.effects.push(Effect::Bell);
        }
        self.unread_replies = std::mem::take(&mut layout.unread_replies);
        if self.follow_receipts() {
            self.refill();
        }
        true
    }

    pub(super) fn context_of(&self, need: &Need) -> Option<&Context> {
        let (key, context) = self.context.latest.as_ref()?;
        (*key == need.full_key()).then_some(context)
    }

    /// The need that the open dialog decides, or else the selected one.
    pub(super) fn need_in_sight(&self) -> Option<&Need> {
        match &self.dialog {
            Some(Dialog::Compose(compose)) => compose.about.need(),
            Some(Dialog::Decision(decision)) => self.need_of_call(&decision.call),
            Some(_) => None,
            None => self.needs_list.as_ref()?.selected(),
        }
    }

    pub(super) fn need_of_call(&self, call: &fleet_model::board::Card) -> Option<&Need> {
        self.needs.iter().find(|need| {
            need.card()
                .is_some_and(|it| it.is_call() && it.call_id() == call.call_id())
        })
    }

    /// Asks for the context of the need in sight or for the hits of a search, and notes the replies in
    /// sight as read.
    pub(super) fn follow_what_is_in_sight(&mut self) {
        if let Some(need) = self.need_in_sight().cloned()
            && std::mem::replace(&mut self.context.stamp, self.board.context_stamp(&need))
                != self.context.stamp
        {
            self.effects
                .push(Effect::Context(self.context.stamp.clone(), need.into()));
        }
        if let Some(Dialog::Search(search)) = &mut self.dialog {
            self.effects.extend(
                search
                    .next_question()
                    .map(|it| Effect::Search(self.ticket, it)),
            );
        }
        if let Some(Dialog::Chat(chat)) = &self.dialog
            && chat.compose.is_some()
            && chat.transcript.is_some()
            && chat.follows_end
            && self
                .unread_replies
                .extract_if(.., |it| it.home.id == chat.home.id)
                .count()
                > 0
        {
            self.effects
                .push(Effect::NoteRepliesRead(chat.home.id.clone()));
        }
    }

    pub(super) fn show_tab(&mut self, tab: Option<String>) {
        self.memory.change_view(|view| view.tab = tab);
        self.needs_list = None;
        self.grid = Grid::default();
        self.refill();
    }

    pub(super) fn say(&mut self, notice: impl AsRef<str>) {
        self.notice = Some((fleet_proto::text::line(notice.as_ref()), self.now));
    }

    pub(super) fn open(&mut self, dialog: Dialog) {
        self.close();
        self.dialog = Some(dialog);
        self.filtering = false;
    }

    pub(super) fn close(&mut self) -> Option<Dialog> {
        self.ticket += 1;
        self.early_input.clear();
        self.attaching = None;
        self.dialog.take()
    }

    pub(super) fn tick(&mut self) {
        self.notice
            .take_if(|(_, given)| self.now - *given >= NOTICE_SECS);
        if let Some(problem) = self.memory.problem.take() {
            self.say(problem);
        }

        self.effects.extend(
            self.away
                .next_question(&self.board, self.now)
                .map(Effect::Away),
        );
        if self.now - self.memory.looked_at() >= LOOK_SECS {
            self.note_look();
        }
    }

    pub(super) fn note_look(&mut self) {
        if self.away.is_told() {
            self.memory.set_looked_at(self.now);
        }
    }

    /// A later `deck answer` or `deck reply` means the questions that the last frame showed.
    pub(super) fn note_drawn_calls(&mut self) {
        let drawn = self.hits.iter().filter_map(|(_, hit)| match hit {
            Hit::Item(lane, index) => self.grid.lanes.get(*lane)?.items.get(*index)?.card(),
            Hit::Need(row) => self.needs_list.as_ref()?.rows.get(*row)?.card(),
            _ => None,
        });
        let mut calls: Vec<_> = drawn.cloned().collect();
        calls.dedup_by(|one, other| Arc::ptr_eq(one, other));
        calls.retain(|card| {
            let Some((name, question)) = rules::asked_by(card) else {
                return false;
            };
            self.drawn_questions.insert(name, question.clone()) != Some(question)
        });
        if !calls.is_empty() {
            self.effects.push(Effect::NoteShown(calls));
        }
    }
}
