//! The one table of bindings. It drives dispatch, the help, the footer and the footer's clicks.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Command {
    Left,
    Right,
    Up,
    Down,
    PageUp,
    PageDown,
    First,
    Last,
    NextTab,
    PreviousTab,
    /// The digit that was pressed says which.
    TabNumber,
    Tabs,
    Open,
    Pane,
    Detail,
    Inbox,
    NextCall,
    Receipts,
    Hosts,
    Message,
    Ask,
    Peek,
    Steer,
    Interrupt,
    Relaunch,
    End,
    Brief,
    Report,
    OpenLink,
    CopyLink,
    Filter,
    Landed,
    Answered,
    Rows,
    MarkSeen,
    Refresh,
    Help,
    Close,
    Quit,
    Pick,
    NextField,
    Send,
    Withdraw,
}

/// Where a key is pressed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Scope {
    Board,
    Detail,
    Reader,
    List,
    Receipts,
    /// A list that typing narrows, or the filter.
    Search,
    Decision,
    Compose,
    Confirm,
}

pub(super) struct Binding {
    /// Separated by spaces. The first is the one that the footer shows.
    pub(super) keys: &'static str,
    pub(super) command: Command,
    pub(super) scopes: &'static [Scope],
    /// Empty if the footer leaves it out.
    pub(super) hint: &'static str,
    pub(super) help: &'static str,
}

macro_rules! bindings {
    ($($keys:literal $command:ident [$($scope:ident)*] $hint:literal $help:literal)*) => {
        &[$(Binding { keys: $keys, command: Command::$command, scopes: &[$(Scope::$scope),*], hint: $hint, help: $help }),*]
    };
}

/// In the order of the footer.
pub(super) const BINDINGS: &[Binding] = bindings! {
    "?" Help [Board] "help" "Show this help"
    "enter" Open [Board] "open" "Decide a call, or open a card's pane"
    "c" Inbox [Board] "calls" "List every open call, oldest first"
    "L ctrl+l" Landed [Board] "landed" "Show or hide Landed"
    "A" Answered [Board] "answered" "Show or hide answered calls"
    "v" Rows [Board] "rows" "Switch between columns and rows"
    "r" Refresh [Board] "refresh" "Ask this tab's homes again, now"
    "/" Filter [Board] "filter" "Filter by id, title, home, repo or badge"
    "d space" Detail [Board] "detail" "Show everything about the card"
    "H" Hosts [Board] "hosts" "Show each home's route and health"
    "m" Message [Board] "message" "Message the first mate of this tab"
    "n" NextCall [Board] "next call" "Step through the calls, oldest first"
    "R" Receipts [Board] "receipts" "List what was sent, and what came of it"
    "q ctrl+c ctrl+d" Quit [Board] "quit" "Quit"
    "← h" Left [Board] "" "Previous column"
    "→ l" Right [Board] "" "Next column"
    "↑ k" Up [Board Detail Reader List Receipts Decision] "" "Up"
    "↓ j" Down [Board Detail Reader List Receipts Decision] "" "Down"
    "pgup" PageUp [Board Detail Reader List Receipts Search Decision] "" "A page up"
    "pgdn" PageDown [Board Detail Reader List Receipts Search Decision] "" "A page down"
    "g home" First [Board Detail Reader List Receipts] "" "To the top"
    "G end" Last [Board Detail Reader List Receipts] "" "To the bottom"
    "tab ]" NextTab [Board] "" "Next tab"
    "shift+tab [" PreviousTab [Board] "" "Previous tab"
    "1 2 3 4 5 6 7 8 9" TabNumber [Board] "" "That tab; 1 is All"
    "t" Tabs [Board] "" "Pick a tab by name"
    "u" MarkSeen [Board] "" "Mark everything as seen"
    "esc" Close [Board] "" "Clear the filter"
    "enter" Open [Detail List Search] "open" "Open what is selected"
    "o" Pane [Board Detail] "" "Open the agent's Herdr pane"
    "w" Peek [Board Detail] "" "Watch the agent's screen"
    "a" Ask [Board Detail] "" "Message the first mate about this card"
    "m" Ask [Detail] "message" "Message the first mate about this card"
    "b" Brief [Board Detail] "" "Read the task's brief"
    "B" Report [Board Detail] "" "Read the task's report"
    "p" OpenLink [Board Detail] "" "Open the pull request"
    "y" CopyLink [Board Detail] "" "Copy the pull request's link"
    "s" Steer [Board Detail] "" "Steer: type a line to the agent"
    "i" Interrupt [Board Detail] "" "Interrupt the agent"
    "e" Relaunch [Board Detail] "" "Relaunch the agent with a note"
    "X" End [Board Detail] "" "End the agent; its worktree stays"
    "x" Withdraw [Receipts] "cancel a held answer" "Cancel the selected held answer"
    "↑" Up [Search Compose] "" "Up"
    "↓" Down [Search Compose] "" "Down"
    "space" Pick [Decision] "pick" "Pick or clear the option"
    "tab" NextField [Compose] "" "Next field"
    "enter" Send [Decision Compose] "send" "Send it"
    "tab shift+tab" NextField [Decision] "note" "Move between the options and the note"
    "y" Send [Confirm] "yes, do it" "Do it"
    "ctrl+n" NextCall [Decision] "skip" "Go to the next call, and keep the draft"
    "ctrl+t" Ask [Decision] "ask back" "Message the first mate about this call"
    "esc q ? h space" Close [Detail Reader] "close" "Close"
    "esc q" Close [List Receipts] "close" "Close"
    "esc n" Close [Confirm] "no" "Close"
    "esc" Close [Search Decision Compose] "close" "Close, and keep any draft"
    "ctrl+c" Quit [Detail Reader List Receipts Search Decision Compose Confirm] "" "Quit"
};

/// A key as the table spells it.
fn name(key: KeyEvent) -> Option<String> {
    let base = match key.code {
        KeyCode::Char(' ') => "space",
        KeyCode::Char(letter) => &letter.to_string(),
        KeyCode::Left => "←",
        KeyCode::Right => "→",
        KeyCode::Up => "↑",
        KeyCode::Down => "↓",
        KeyCode::PageUp => "pgup",
        KeyCode::PageDown => "pgdn",
        KeyCode::Home => "home",
        KeyCode::End => "end",
        KeyCode::Tab => "tab",
        KeyCode::BackTab => "shift+tab",
        KeyCode::Enter => "enter",
        KeyCode::Esc => "esc",
        _ => return None,
    };
    let held = [
        (KeyModifiers::CONTROL, "ctrl+"),
        (KeyModifiers::ALT, "alt+"),
    ]
    .into_iter()
    .filter(|(held, _)| key.modifiers.contains(*held));
    Some(held.map(|(_, word)| word).chain([base]).collect())
}

pub(super) fn in_scope(scope: Scope) -> impl Iterator<Item = &'static Binding> {
    BINDINGS
        .iter()
        .filter(move |binding| binding.scopes.contains(&scope))
}

pub(super) fn command(scope: Scope, key: KeyEvent) -> Option<Command> {
    let name = name(key)?;
    in_scope(scope)
        .find(|binding| binding.keys.split(' ').any(|key| key == name))
        .map(|binding| binding.command)
}

impl Binding {
    pub(super) fn key(&self) -> &'static str {
        self.keys.split(' ').next().unwrap_or_default()
    }

    /// All its keys, for the help.
    pub(super) fn label(&self) -> &'static str {
        if self.command == Command::TabNumber {
            "1-9"
        } else {
            self.keys
        }
    }
}

/// The parts of the help, and of docs/keys.md.
pub(super) const SECTIONS: [(&str, Scope); 3] = [
    ("On the board", Scope::Board),
    ("Deciding a call", Scope::Decision),
    ("In the receipts", Scope::Receipts),
];

pub(super) const MOUSE: &str = "Click a tab, a card, or a hint in the footer. The wheel scrolls a column, and with \
    shift every column. A click outside a dialog closes it.";
