//! A stand-in for Claude Code. It draws a composer and dialogs, takes keys as that does, and writes
//! a state file and a transcript. A word in a message, such as `do:ask`, picks what it does next.

mod dialog;
mod drawing;
mod records;

pub use records::Said;
pub(crate) use records::{heard, make_up, transcript};

use dialog::Dialog;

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

/// A word between two of these is acted on as if a message had ended in it.
pub(crate) const CUE: char = '\0';
/// With a file's path after it, this cue has the file removed once all before it is on the screen.
pub(crate) const CONFIRM: &str = "confirm";
const ARROWS: [(&str, isize); 2] = [("\x1b[A", -1), ("\x1b[B", 1)];

enum Doing {
    Nothing,
    /// Until Esc.
    Working,
    Asking(Dialog),
}

struct Agent {
    doing: Doing,
    draft: String,
    hint: &'static str,
    /// The conversation so far, as it is drawn.
    lines: Vec<String>,
    records: Records,
    /// The files of each [`CONFIRM`] since it last drew.
    to_confirm: Vec<PathBuf>,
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
        hint: "",
        lines: vec!["A sample agent. It takes any message, and does nothing.".into()],
        records: Records::open()?,
        to_confirm: Vec::new(),
    };
    let (mut unread, mut chunk) = (Vec::new(), [0; 4096]);
    loop {
        agent.records.set_status(&agent.doing)?;
        show(&agent.draw(), pane.as_ref())?;
        agent.to_confirm.drain(..).try_for_each(fs::remove_file)?;
        match io::stdin().read(&mut chunk)? {
            0 => return Ok(()),
            length => unread.extend(&chunk[..length]),
        }
        // A paste, a cue or a character may come in several reads.
        let is_whole = |it: &&str| {
            it.rfind(PASTE_START) <= it.rfind(PASTE_END)
                && it.matches(CUE).count().is_multiple_of(2)
        };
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
            let cue = input.strip_prefix(CUE).and_then(|it| it.split_once(CUE));
            let arrow = ARROWS
                .iter()
                .find_map(|(keys, by)| Some((*by, input.strip_prefix(keys)?)));
            input = if let Some((text, rest)) = paste {
                self.field().push_str(&text.replace('\u{2063}', ""));
                rest
            } else if let Some((word, rest)) = cue {
                match word.split_once(' ') {
                    Some((CONFIRM, file)) => self.to_confirm.push(file.into()),
                    _ => self.act_on(word)?,
                }
                rest
            } else if let Some((by, rest)) = arrow {
                if let Doing::Asking(dialog) = &mut self.doing {
                    dialog.step(by);
                }
                rest
            } else {
                self.press(key)?;
                &input[key.len_utf8()..]
            };
        }
        Ok(())
    }

    /// Typing at a question moves its pointer to the last row.
    fn field(&mut self) -> &mut String {
        match &mut self.doing {
            Doing::Asking(dialog) if self.draft.is_empty() && dialog.own_words.is_some() => {
                dialog.step(isize::MAX);
                dialog.own_words.get_or_insert_default()
            }
            _ => &mut self.draft,
        }
    }

    fn press(&mut self, key: char) -> io::Result<()> {
        let dialog = match &self.doing {
            Doing::Asking(dialog) if self.draft.is_empty() => Some(dialog),
            _ => None,
        };
        match (key, dialog) {
            ('\x1b', _) => self.end_turn("Interrupted")?,
            ('\r', Some(dialog)) => self.go_on_after(dialog.label(dialog.cursor).into())?,
            (
                '1',
                Some(Dialog {
                    own_words: None, ..
                }),
            ) => self.go_on_after("Yes".into())?,
            (
                _,
                Some(Dialog {
                    own_words: None, ..
                }),
            ) => {}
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

    fn go_on_after(&mut self, answer: String) -> io::Result<()> {
        self.records.got_a_result(&answer)?;
        if answer.starts_with("Yes") {
            fs::write("ran.txt", "")?;
            return self.end_turn("Ran it.");
        }
        self.end_turn(&format!("Answered: {answer}"))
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
        if !matches!(self.doing, Doing::Nothing) {
            return self.records.queued(text);
        }
        self.records.prompted(text)?;
        self.act_on(text.rsplit_once("do:").map_or("", |(_, word)| word))
    }

    fn act_on(&mut self, word: &str) -> io::Result<()> {
        match word.split_once(' ').unwrap_or((word, "")) {
            ("hold", "") => self.doing = Doing::Working,
            ("run", "") => self.doing = Doing::Asking(Dialog::asking_leave()),
            ("ask", "") => self.doing = Doing::Asking(Dialog::asking_a_question()),
            ("new", "") => self.doing = Doing::Asking(Dialog::of_a_new_kind()),
            ("say", reply) => self.end_turn(reply)?,
            (error @ ("full" | "auth" | "over" | "limit"), resets_at) => {
                (self.doing, self.hint) = (Doing::Nothing, "Once fixed, send a message");
                self.records.failed(error, resets_at.parse().ok())?;
            }
            _ => self.end_turn("Aye, noted.")?,
        }
        Ok(())
    }

    fn end_turn(&mut self, reply: &str) -> io::Result<()> {
        self.doing = Doing::Nothing;
        self.lines
            .push(format!("● {}", reply.replace('\n', "\n  ")));
        self.records.replied(reply)
    }
}
