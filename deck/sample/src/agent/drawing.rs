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
        match &self.doing {
            Doing::Nothing => format!("{above}\n\n{composer}"),
            Doing::Working => format!("{above}\n✻ Working…\n{composer} · esc to interrupt"),
            Doing::Asking(dialog) if self.draft.is_empty() => {
                let keys = " enter to select · esc to cancel";
                format!("{above}\n{rule}\n{}\n\n{keys}", dialog.draw(true))
            }
            Doing::Asking(dialog) => {
                let below = format!("  Send or clear your message to answer\n{composer}");
                format!("{above}\n{rule}\n{}\n\n{below}", dialog.draw(false))
            }
        }
    }
}
