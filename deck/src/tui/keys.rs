//! The one table of bindings. It drives dispatch, the help, the footer and the footer's clicks.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use fleet_model::{
    reads::ReadKind,
    verbs::{Offered, Verb},
};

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
    Needs,
    NextNeed,
    Later,
    /// Gives a call the go-ahead, replies to a question, or approves a merge.
    Settle,
    PutOff,
    Dismiss,
    Undo,
    History,
    Search,
    ReadReply,
    Receipts,
    Hosts,
    Message,
    Ask,
    Peek,
    PeekFirstMate,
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
    InstallAgent,
    Help,
    Close,
    Quit,
    Pick,
    NextField,
    Send,
    LineBreak,
    Withdraw,
    Correct,
    TellAgain,
    NextMatch,
    PreviousMatch,
    Chat,
    Unfold,
    Attach,
    Editor,
    Diff,
    Revise,
    Comment,
    /// A page down, and from a file's end to the next.
    ReadOn,
    Whole,
    /// Goes to an agent, by this name.
    PadKey(&'static str),
}

impl Command {
    /// What it takes up, of all that the model may offer for whatever is selected.
    pub(super) fn offer(self) -> Option<Offered> {
        Some(match self {
            Self::PutOff => Offered::Verb(Verb::Defer),
            Self::Ask | Self::Correct => Offered::Verb(Verb::Message),
            Self::TellAgain => Offered::Verb(Verb::TellAgain),
            Self::Steer => Offered::Verb(Verb::Steer),
            Self::Interrupt => Offered::Verb(Verb::Interrupt),
            Self::Relaunch => Offered::Verb(Verb::Relaunch),
            Self::End => Offered::Verb(Verb::End),
            Self::Brief => Offered::Read(ReadKind::Brief),
            Self::Report => Offered::Read(ReadKind::Report),
            Self::Peek => Offered::Read(ReadKind::Screen),
            Self::Chat => Offered::Read(ReadKind::Chat),
            Self::Diff => Offered::Read(ReadKind::Diff),
            Self::Revise => Offered::Verb(Verb::Revise),
            Self::Dismiss => Offered::Dismiss,
            _ => return None,
        })
    }
}

/// Where a key is pressed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Scope {
    Board,
    Needs,
    Detail,
    Reader,
    History,
    Pager,
    List,
    Receipts,
    /// A list that typing narrows, or the filter.
    Search,
    Decision,
    PutOff,
    Reply,
    Compose,
    Confirm,
    /// With a first mate.
    Chat,
    /// A worker's.
    Transcript,
    Choose,
    Pad,
    /// The list of a change's files.
    Files,
    Diff,
    Comment,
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
    ($($keys:literal $command:ident $(($key:literal))? [$($scope:ident)*] $hint:literal $help:literal)*) => {
        &[$(Binding {
            keys: $keys,
            command: Command::$command $(($key))?,
            scopes: &[$(Scope::$scope),*],
            hint: $hint,
            help: $help,
        }),*]
    };
}

/// In the order of the footer.
pub(super) const BINDINGS: &[Binding] = bindings! {
    "?" Help [Board] "help" "Show this help"
    "c" Needs [Board] "needs you" "List everything that waits, oldest first"
    "enter" Open [Board] "open" "Decide a call, read a report, or open a card's pane or transcript"
    "L ctrl+l" Landed [Board] "landed" "Show or hide Landed"
    "A" Answered [Board] "answered" "Show or hide answered calls"
    "v" Rows [Board] "rows" "Switch between columns and rows"
    "r" Refresh [Board] "refresh" "Ask this tab's homes again, now"
    "enter" Open [Needs] "act" "Answer, reply, choose, review, read or tell again"
    "!" Settle [Needs] "approve" "Approve the merge, or fill in a go-ahead for a call with no options"
    "V" Revise [Needs] "send back" "Ask for changes"
    "n" NextNeed [Needs] "next" "Step to the next"
    "f" PutOff [Needs] "put off" "Put the call off, or bring it back"
    "x" Dismiss [Needs] "dismiss" "Dismiss a report, a failure, a stop, a silence or an untold decision"
    "p" OpenLink [Needs] "open link" "Open the pull request"
    "tab l" Later [Needs] "later" "Switch to the calls for later, and back"
    "a" Ask [Needs] "ask back" "Message the first mate about it"
    "pgup" PageUp [Needs] "" "Scroll its context up"
    "pgdn" PageDown [Needs] "" "Scroll its context down"
    "/" Filter [Board Needs] "filter" "Filter by words, kind:WORD or home:LABEL; !WORD leaves out"
    "C" Chat [Needs] "transcript" "Read the agent's transcript"
    "d space" Detail [Board Needs] "detail" "Show everything about the card, with its history"
    "H" Hosts [Board Needs] "hosts" "Show each home's route and health"
    "m" Message [Board Needs] "message" "Chat with this tab's first mate"
    "n" NextNeed [Board] "" "Step through what waits"
    "S"  Search  [Board Needs]  "search"  "Search the cards, the questions, what you have said, the reports and the history"
    "T" History [Board Needs] "history" "Show what has happened, and what did while you were away"
    "R" Receipts [Board Needs] "receipts" "List what was sent, and what came of it"
    "q ctrl+c ctrl+d" Quit [Board] "quit" "Quit, and send any decision that still waits"
    "I" InstallAgent [Board Needs] "" "Install the agent where this tab has none, or an old one"
    "z ctrl+z" Undo [Board Needs] "" "Undo the last decision, while it waits"
    "M" ReadReply [Board Needs] "" "Read the newest reply of a first mate"
    "← h" Left [Board] "" "Previous column"
    "→ l" Right [Board] "" "Next column"
    "↑ k" Up [Board Needs Detail Reader History Pager List Receipts Decision PutOff Transcript Files Diff] "" "Up"
    "↓ j" Down [Board Needs Detail Reader History Pager List Receipts Decision PutOff Transcript Files Diff] "" "Down"
    "pgup" PageUp [Board Detail Reader History Pager List Receipts Search Decision] "" "A page up"
    "pgdn" PageDown [Board Detail Reader History Pager List Receipts Search Decision] "" "A page down"
    "pgup" PageUp [Reply Compose Confirm Chat Transcript Choose Files Diff] "" "A page up"
    "pgdn" PageDown [Reply Compose Confirm Chat Transcript Choose Files Diff] "" "A page down"
    "g home" First [Board Needs Detail Reader History Pager List Receipts Transcript Files Diff] "" "To the top"
    "G end" Last [Board Needs Detail Reader History Pager List Receipts Transcript Files Diff] "" "To the bottom"
    "tab ]" NextTab [Board] "" "Next tab"
    "shift+tab [" PreviousTab [Board] "" "Previous tab"
    "1 2 3 4 5 6 7 8 9" TabNumber [Board Needs] "" "That tab; 1 is All"
    "t" Tabs [Board Needs] "" "Pick a tab by name"
    "u" MarkSeen [Board Needs] "" "Mark everything as seen"
    "esc" Close [Board] "" "Clear the filter"
    "enter" Open [Detail List Search] "open" "Open what is selected"
    "!" Settle [Board Detail] "" "Reply to the card's question, approve its merge, or fill in a go-ahead"
    "f" PutOff [Board Detail] "" "Put the call off, or bring it back"
    "o" Pane [Board Needs Detail] "" "Open the agent's Herdr pane"
    "w" Peek [Board Needs Detail] "" "Watch the agent's screen"
    "W" PeekFirstMate [Board Needs] "" "Watch the screen of this tab's first mate"
    "a" Ask [Board Detail] "" "Message the first mate about this card"
    "m" Ask [Detail] "message" "Message the first mate about this card"
    "C" Chat [Board Detail] "" "Read the agent's transcript"
    "D" Diff [Board Needs Detail] "" "Read what the task would merge"
    "V" Revise [Board Detail] "" "Ask for changes"
    "b" Brief [Board Needs Detail] "" "Read the task's brief"
    "B" Report [Board Needs Detail] "" "Read the task's report, or that of a call's origin"
    "p" OpenLink [Board Detail] "" "Open the pull request"
    "y" CopyLink [Board Needs Detail] "" "Copy the pull request's link"
    "s" Steer [Board Needs Detail] "" "Steer: type a line to the agent"
    "i" Interrupt [Board Needs Detail] "" "Interrupt the agent"
    "e" Relaunch [Board Needs Detail] "" "Relaunch the agent with a note"
    "X" End [Board Needs Detail] "" "End the agent; its worktree stays"
    "enter" Open [Files] "open" "Read the file"
    "space" ReadOn [Files] "read on" "Read on from this file, and pass over the generated ones"
    "space" ReadOn [Diff] "read on" "A page down, and then the next file"
    "c" Comment [Diff] "comment" "Comment on the line, or change that comment"
    "!" Settle [Files Diff] "approve" "Approve this commit"
    "V" Revise [Files Diff] "send back" "Ask for changes, with your comments"
    "w" Whole [Files] "whole or new" "Switch between the whole change and what is new since you last read it"
    "/" Filter [Files Diff] "search" "Search the change from here on"
    "n" NextMatch [Files Diff] "" "Next match"
    "u" MarkSeen [Files] "mark" "Mark the file as read, or as not"
    "→ l" Right [Diff] "" "Next file"
    "← h" Left [Diff] "" "Previous file"
    "o ctrl+o" Unfold [Transcript] "unfold" "Open or fold the tool calls, the thinking and the wakes"
    "↑" PadKey("up") [Pad] "" "Its up arrow"
    "↓" PadKey("down") [Pad] "" "Its down arrow"
    "←" PadKey("left") [Pad] "" "Its left arrow"
    "→" PadKey("right") [Pad] "" "Its right arrow"
    "tab" PadKey("tab") [Pad] "" "Its tab"
    "space" PadKey("space") [Pad] "" "Its space"
    "enter" PadKey("enter") [Pad] "its enter" "Its enter"
    "ctrl+x" PadKey("esc") [Pad] "its esc" "Its esc"
    "space" PageDown [Pager Transcript] "" "A page down"
    "/" Filter [Pager Transcript] "search" "Search"
    "n" NextMatch [Pager Transcript] "next" "Next match"
    "N" PreviousMatch [Pager Transcript] "" "Previous match"
    "x" Dismiss [Pager] "dismiss" "Take the report off your list"
    "a" Ask [Pager] "ask back" "Message the first mate about it"
    "tab"  NextField  [History]  "narrow"  "Show only bad news, questions, decisions or finished work"
    "c" Correct [Receipts] "correct" "Send the first mate a correction"
    "t" TellAgain [Receipts] "tell again" "Tell the first mate of it once more"
    "x" Withdraw [Receipts] "withdraw" "Withdraw it, if it still waits"
    "↑" Up [Search Reply Compose Chat Choose Comment] "" "Up"
    "↓" Down [Search Reply Compose Chat Choose Comment] "" "Down"
    "space" Pick [Decision Choose] "pick" "Pick or clear the option"
    "tab" NextField [Compose] "" "Next field"
    "enter" Send [Decision PutOff Reply Compose Chat] "send" "Send it"
    "tab shift+tab" NextField [Decision] "note" "Move between the options and the note"
    "tab" NextField [Reply] "" "With the crew controls on, send it straight to the worker"
    "enter" Send [Choose] "choose" "Answer the dialog with what is picked. A digit picks that option"
    "enter" Send [Comment] "done" "Keep the comment; an empty one is removed"
    "y" Send [Confirm] "yes, do it" "Do it"
    "ctrl+j alt+enter" LineBreak [Decision Reply Compose Chat Comment] "new line" "Start a new line"
    "ctrl+o" Unfold [Chat] "unfold" "Open or fold the tool calls, the thinking and the wakes"
    "tab" NextField [Chat Transcript] "tasks" "Step through the tasks that it names; enter opens one"
    "enter" Open [Transcript] "" "Open that task"
    "ctrl+p" Attach [Chat Reply Compose] "attach" "Attach a picture or a file"
    "ctrl+g" Editor [Chat Reply Compose Comment] "editor" "Write it in $VISUAL or $EDITOR"
    "ctrl+p" Attach [Decision] "" "Attach a picture or a file"
    "ctrl+g" Editor [Decision] "" "Write it in $VISUAL or $EDITOR"
    "ctrl+r" Filter [Chat] "" "Search the chat"
    "ctrl+n" NextMatch [Chat] "" "Next match"
    "ctrl+f" PutOff [Decision] "put off" "Put the call off, or bring it back"
    "ctrl+n" NextNeed [Decision Reply Choose] "skip" "Go to the next need, and keep the draft"
    "ctrl+t" Ask [Decision] "ask back" "Message the first mate about this call"
    "ctrl+z" Undo [Detail Reader History Pager Decision PutOff Reply Compose Confirm Chat Transcript Files Diff] "" "Undo"
    "?" Help [Needs] "" "Show this help"
    "esc q c" Close [Needs] "board" "Back to the board"
    "esc q ? h space" Close [Detail Reader History] "close" "Close"
    "esc q" Close [Pager List Receipts PutOff Transcript Files Diff] "close" "Close"
    "esc n" Close [Confirm] "no" "Close"
    "esc" Close [Search Decision Reply Compose Chat Choose Pad Comment] "close" "Close, and keep any draft"
    "ctrl+c" Quit [Needs Detail Reader History Pager List Receipts Search] "" "Quit"
    "ctrl+c" Quit [Chat Transcript Choose Pad Files Diff Comment] "" "Quit"
    "ctrl+c" Quit [Decision PutOff Reply Compose Confirm] "" "Quit"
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
pub(super) const SECTIONS: [(&str, Scope); 16] = [
    ("On the board", Scope::Board),
    ("In the list of needs", Scope::Needs),
    ("Deciding a call", Scope::Decision),
    ("Putting a call off", Scope::PutOff),
    ("Replying", Scope::Reply),
    ("Confirming", Scope::Confirm),
    ("In a chat", Scope::Chat),
    ("Reading a transcript", Scope::Transcript),
    ("Answering an agent's dialog", Scope::Choose),
    (
        "On the key pad of a dialog that is not recognised",
        Scope::Pad,
    ),
    ("In the files of a change", Scope::Files),
    ("Reading a diff", Scope::Diff),
    ("Reading a report", Scope::Pager),
    ("In the receipts", Scope::Receipts),
    ("Watching a screen, or in a card's detail", Scope::Detail),
    ("In the history", Scope::History),
];

/// The bindings of a section. Each later one leaves out what is the same as on the board.
pub(super) fn in_section(scope: Scope) -> impl Iterator<Item = &'static Binding> {
    let is_as_on_board = |binding: &Binding| {
        let is_common = matches!(
            binding.command,
            Command::Quit | Command::Undo | Command::Help
        );
        is_common || binding.scopes.contains(&Scope::Board)
    };
    in_scope(scope).filter(move |binding| scope == Scope::Board || !is_as_on_board(binding))
}

pub(super) const MOUSE: &str = "Click a tab, a card, a need, or a hint in the footer. The wheel \
                                scrolls a column, and with shift every column. A click outside a \
                                dialog closes it.";
