//! A stand-in for Claude Code. It draws a composer and dialogs, takes keys as that does, and writes
//! a state file and a transcript. A word in a message, such as `do:ask`, picks what it does next.

mod drawing;
mod records;

pub(crate) use records::heard;

use records::Records;
use std::{
    env, fs,
    io::{self, IsTerminal, Read, Write},
    path::PathBuf,
    process::{self, Command},
    thread,
    time::Duration,
};

/// Names the folder in which to keep the screen, where there is no terminal to draw it on.
pub(crate) const PANE_VARIABLE: &str = "SAMPLE_PANE";
const PASTE_START: &str = "\x1b[200~";
const PASTE_END: &str = "\x1b[201~";

#[derive(Clone, Copy, PartialEq)]
enum Doing {
    Nothing,
    /// Until Esc.
    Working,
    AskingLeave,
    AskingQuestion,
}

struct Agent {
    doing: Doing,
    draft: String,
    /// The free text of a question.
    answer: String,
    hint: &'static str,
    /// The conversation so far, as it is drawn.
    lines: Vec<String>,
    records: Records,
}

pub fn run() -> io::Result<()> {
    let pane = env::var_os(PANE_VARIABLE).map(PathBuf::from);
    if io::stdin().is_terminal() {
        Command::new("stty")
            .args(["raw", "-echo"])
            .stdin(process::Stdio::inherit())
            .status()?;
        print!("\x1b[?2004h");
    }
    thread::spawn(exit_with_parent);
    let mut agent = Agent {
        doing: Doing::Nothing,
        draft: String::new(),
        answer: String::new(),
        hint: "",
        lines: vec!["A sample agent. It takes any message, and does nothing.".into()],
        records: Records::open()?,
    };
    let (mut unread, mut chunk) = (Vec::new(), [0; 4096]);
    loop {
        agent.records.set_status(agent.doing)?;
        show(&agent.draw(), pane.as_ref())?;
        match io::stdin().read(&mut chunk)? {
            0 => return Ok(()),
            length => unread.extend(&chunk[..length]),
        }
        // A paste, or a character, may come in several reads.
        let is_whole = |it: &&str| it.rfind(PASTE_START) <= it.rfind(PASTE_END);
        if let Some(input) = str::from_utf8(&unread).ok().filter(is_whole) {
            agent.take(input)?;
            unread.clear();
        }
    }
}

fn exit_with_parent() {
    let parent = std::os::unix::process::parent_id();
    while std::os::unix::process::parent_id() == parent {
        thread::sleep(Duration::from_secs(1));
    }
    process::exit(0);
}

fn show(screen: &str, pane: Option<&PathBuf>) -> io::Result<()> {
    let Some(pane) = pane else {
        print!("\x1b[H\x1b[2J{}", screen.replace('\n', "\r\n"));
        return io::stdout().flush();
    };
    crate::write(&pane.join("text"), &fleet_proto::text::lines(screen), 0o644)?;
    crate::write(&pane.join("screen"), screen, 0o644)
}

impl Agent {
    fn take(&mut self, mut input: &str) -> io::Result<()> {
        while let Some(key) = input.chars().next() {
            let paste = input
                .strip_prefix(PASTE_START)
                .and_then(|it| it.split_once(PASTE_END));
            if let Some((text, rest)) = paste {
                self.field().push_str(&text.replace('\u{2063}', ""));
                input = rest;
            } else {
                self.press(key)?;
                input = &input[key.len_utf8()..];
            }
        }
        Ok(())
    }

    fn field(&mut self) -> &mut String {
        match self.doing {
            Doing::AskingQuestion if self.draft.is_empty() => &mut self.answer,
            _ => &mut self.draft,
        }
    }

    fn press(&mut self, key: char) -> io::Result<()> {
        let has_dialog_keys = self.draft.is_empty();
        match (key, self.doing) {
            ('\x1b', _) => self.end_turn("Interrupted")?,
            ('\r' | '1', Doing::AskingLeave) if has_dialog_keys => {
                fs::write("ran.txt", "")?;
                self.end_turn("Ran it.")?;
            }
            ('\r', Doing::AskingQuestion) if has_dialog_keys => {
                let answer = format!("Answered: {}", std::mem::take(&mut self.answer));
                self.end_turn(&answer)?;
            }
            (_, Doing::AskingLeave) if has_dialog_keys => {}
            ('\r', _) if self.draft.ends_with('\\') => {
                self.draft.pop();
                self.draft.push('\n');
            }
            ('\r', _) => self.submit()?,
            ('\x15', _) => self.field().clear(),
            ('\x7f', _) => drop(self.field().pop()),
            _ => self.field().push(key),
        }
        Ok(())
    }

    fn submit(&mut self) -> io::Result<()> {
        let draft = std::mem::take(&mut self.draft);
        let text = draft.trim_end();
        if text.is_empty() || text.starts_with(['!', '/']) || text == "exit" {
            self.lines.push(format!("  (taken for a command: {text})"));
            return Ok(());
        }
        self.lines.push(format!("❯ {}", text.replace('\n', "\n  ")));
        self.hint = "";
        if self.doing != Doing::Nothing {
            return self.records.queued(text);
        }
        self.records.prompted(text)?;
        match text.rsplit_once("do:").map(|(_, word)| word) {
            Some("hold") => self.doing = Doing::Working,
            Some("run") => self.doing = Doing::AskingLeave,
            Some("ask") => self.doing = Doing::AskingQuestion,
            Some("full") => {
                self.hint = "Once fixed, send a message";
                self.records.context_is_full()?;
            }
            _ => self.end_turn("Aye, noted.")?,
        }
        Ok(())
    }

    fn end_turn(&mut self, reply: &str) -> io::Result<()> {
        self.doing = Doing::Nothing;
        self.lines.push(format!("● {reply}"));
        self.records.replied(reply)
    }
}
