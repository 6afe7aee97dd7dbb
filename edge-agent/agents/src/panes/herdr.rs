//! Herdr. Its own `agent.prompt` is not used: that presses Enter without looking.

use crate::processes::Process;
use herdr::Session;
use serde_json::json;

#[derive(Clone, Debug)]
pub(crate) struct Pane {
    pub(crate) session: Session,
    pub(crate) id: String,
}

impl Pane {
    pub(super) async fn on_terminal(
        session: Session,
        terminal: &str,
        all: &[Process],
    ) -> Option<Self> {
        for pane in session.snapshot().await.ok()?.panes {
            let id = pane.pane_id;
            let about = session
                .request("pane.process_info", json!({"pane_id": id}))
                .await;
            let shell = &about.unwrap_or_default()["process_info"]["shell_pid"];
            if all
                .iter()
                .any(|it| *shell == it.id && it.terminal == terminal)
            {
                return Some(Self { session, id });
            }
        }
        None
    }

    pub(super) async fn capture(&self) -> Option<String> {
        self.session.styled_screen(&self.id).await.ok()
    }

    pub(super) async fn text(&self) -> Option<String> {
        self.session.screen(&self.id).await.ok()
    }

    /// Herdr puts the text in the brackets of a paste.
    pub(super) async fn send(&self, text: &str, keys: &[&str]) -> bool {
        let input = json!({"pane_id": self.id, "text": text, "keys": keys});
        self.session.request("pane.send_input", input).await.is_ok()
    }
}
