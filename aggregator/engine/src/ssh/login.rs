//! How far a login has got, and so how long it is waited for. A dead host is given up on quickly,
//! and a person is given time.

use super::{Fault, Host};
use fleet_proto::Link;
use std::time::Duration;
use tokio::{sync::watch, time::sleep};

/// Just under the time that sshd allows by default.
const FOR_A_PERSON: Duration = Duration::from_secs(110);
/// A step that takes this long is waiting for someone.
pub(super) const NOTICEABLE: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Step {
    /// Only machines are at work, and they get this long.
    Machines(Duration),
    /// A key is being tried, and its holder may have to approve the signature.
    Approving,
    /// The server has printed this link.
    SigningIn(String),
}

impl Step {
    /// What a line that the server shows before the login amounts to.
    pub(super) fn of_banner(text: &str) -> Option<Self> {
        let link = text
            .split_whitespace()
            .find(|it| it.starts_with("https://"))?;
        Some(Self::SigningIn(fleet_proto::text::brief(link, 500)))
    }
}

pub(super) type Progress = watch::Sender<Step>;

impl Host {
    /// Gives `work` the time that each step of the login deserves.
    pub(crate) async fn patiently<T>(&self, work: impl Future<Output = T>) -> Result<T, Fault> {
        let (mut work, mut steps) = (std::pin::pin!(work), self.progress.subscribe());
        loop {
            let step = steps.borrow_and_update().clone();
            let limit = match step {
                Step::Machines(limit) => limit,
                Step::Approving | Step::SigningIn(_) => FOR_A_PERSON,
            };
            tokio::select! {
                output = &mut work => return Ok(output),
                _ = steps.changed() => {}
                () = sleep(limit) => return Err(match step {
                    Step::Machines(_) => self.silent(),
                    Step::Approving => self.not_approved(),
                    Step::SigningIn(_) => self.fault(Link::NeedsLogin, "nobody signed in"),
                }),
            }
        }
    }

    /// Tells of each wait for a person, and of its end. It never returns.
    pub(crate) async fn report_waits<T>(&self, tell: impl Fn(Link, &str)) -> T {
        let (mut steps, alias, mut has_told) = (self.progress.subscribe(), &self.alias, false);
        loop {
            let step = steps.borrow_and_update().clone();
            let (link, words) = match step {
                Step::Machines(_) if has_told => (Link::Connecting, String::new()),
                Step::Machines(_) => {
                    let _ = steps.changed().await;
                    continue;
                }
                Step::Approving => (Link::Connecting, format!("{alias}: approve its SSH key")),
                Step::SigningIn(link) => (Link::NeedsLogin, format!("{alias}: sign in at {link}")),
            };
            if has_told
                || tokio::time::timeout(NOTICEABLE, steps.changed())
                    .await
                    .is_err()
            {
                tell(link, &words);
                has_told = !words.is_empty();
                let _ = steps.changed().await;
            }
        }
    }

    pub(super) fn not_approved(&self) -> Fault {
        let alias = &self.alias;
        Fault::for_a_person(format!(
            "{alias}: its SSH key was not approved; press r or Try again to be asked again"
        ))
    }

    pub(super) fn asks_for_typing(&self, prompt: &str) -> Fault {
        let (alias, login) = (&self.alias, self.login_command());
        Fault::for_a_person(format!(
            "{alias}: its jump host asks \"{prompt}\", and nothing was sent; give that host a key, \
             or share a connection (ControlMaster) opened with `{login}`, then press r or Try again"
        ))
    }
}
