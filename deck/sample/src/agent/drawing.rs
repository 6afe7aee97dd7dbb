//! The stand-in agent's screen.

use super::{Agent, Doing};

const WIDTH: usize = 60;
const CONVERSATION_ROWS: usize = 10;
/// A longer draft is shown as a token.
const LONGEST_DRAFT: usize = 800;

impl Agent {
    pub(super) fn draw(&self) -> String {
        let rule = "─".repeat(WIDTH);
        let conversation = self.lines.join("\n");
        let rows: Vec<&str> = conversation.lines().collect();
        let above = rows[rows.len().saturating_sub(CONVERSATION_ROWS)..].join("\n");
        let shown = match self.draft.as_str() {
            "" => format!("\x1b[2m{}\x1b[0m", self.hint),
            long if long.len() > LONGEST_DRAFT => "[Pasted text #1]".into(),
            draft => draft.replace('\n', "\n  "),
        };
        let composer = format!("{rule}\n❯\u{a0}{shown}\n{rule}\n  sample mode on");
        let (question, last_option) = match self.doing {
            Doing::Nothing => return format!("{above}\n\n{composer}"),
            Doing::Working => return format!("{above}\n✻ Working…\n{composer} · esc to interrupt"),
            Doing::AskingLeave => ("Do you want to proceed?", "No"),
            Doing::AskingQuestion if self.answer.is_empty() => {
                ("Which depth?", "Type something else")
            }
            Doing::AskingQuestion => ("Which depth?", &*self.answer),
        };
        let (pointer, below) = match self.draft.as_str() {
            "" => ('❯', " enter to select · esc to cancel".into()),
            _ => (
                ' ',
                format!("  Send or clear your message to answer\n{composer}"),
            ),
        };
        format!("{above}\n{rule}\n {question}\n {pointer} 1. Yes\n   2. {last_option}\n\n{below}")
    }
}
