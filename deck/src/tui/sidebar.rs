//! Puts the count of what needs the captain on this workspace's row in Herdr's sidebar.

use std::time::Duration;
use tokio::{sync::watch, task::JoinHandle, time::timeout};

const TOKEN: &str = "needs";
/// A count outlives a board that was killed by no more than this.
const LIFETIME: Duration = Duration::from_secs(60);
const RENEWAL: Duration = Duration::from_secs(20);

pub(super) struct Sidebar {
    text: watch::Sender<Option<String>>,
    reporter: JoinHandle<()>,
}

impl Sidebar {
    /// `None` outside Herdr.
    pub(super) fn start() -> Option<Self> {
        let workspace = std::env::var("HERDR_WORKSPACE_ID").ok()?;
        let (text, texts) = watch::channel(None);
        let reporter = tokio::spawn(keep_reporting(workspace, texts));
        Some(Self { text, reporter })
    }

    pub(super) fn show(&self, count: usize) {
        let text = (count > 0).then(|| format!("⚑ {count}"));
        if *self.text.borrow() != text {
            self.text.send_replace(text);
        }
    }

    pub(super) async fn clear(self) {
        drop(self.text);
        let _ = timeout(Duration::from_secs(1), self.reporter).await;
    }
}

async fn keep_reporting(workspace: String, mut texts: watch::Receiver<Option<String>>) {
    let herdr = herdr::Session::own();
    while !matches!(timeout(RENEWAL, texts.changed()).await, Ok(Err(_))) {
        let text = texts.borrow_and_update().clone();
        let _ = herdr
            .set_sidebar_token(&workspace, TOKEN, text.as_deref(), LIFETIME)
            .await;
    }
    let _ = herdr
        .set_sidebar_token(&workspace, TOKEN, None, LIFETIME)
        .await;
}
