//! The one way to speak to an agent, whichever way it is reached.

use crate::{
    Agent, Harness, Missing, State, Target,
    attempts::Attempt,
    find::{self, endpoint},
    relay::Relay,
    typing::Typist,
};
use firstmate::{Endpoint, Home, Place};
use fleet_os::files;
use std::{fs::File, time::Duration};

/// Longer than the slowest send through `fm-on.sh`.
const TURN_PATIENCE: Duration = Duration::from_secs(150);

pub struct Message<'a> {
    /// The same for each try of these words, and for nothing else.
    pub id: &'a str,
    pub words: &'a str,
    /// The key of the task's question that the words answer, or nothing.
    pub closes_key: &'a str,
}

/// What came of a message, each with the words for that.
#[derive(Debug, PartialEq)]
pub enum Delivery {
    /// Its transcript has it, or it has taken it and there is no transcript to read.
    Heard(String),
    /// It is in the queue of a busy agent, which records it only when it comes to it.
    Unread(String),
    /// Nothing was typed, and a later try may work.
    NotReady(String),
    /// Nothing was typed, as no agent is proven to be the target's.
    NotFound(String),
    /// The agent does not have it.
    Failed(String),
    Unsure(String),
}

impl Delivery {
    pub(crate) fn not_ready(harness: &Harness, state: &State) -> Self {
        Self::NotReady(format!("{harness} {state}; {}", state.remedy()))
    }
}

impl From<Missing> for Delivery {
    fn from(missing: Missing) -> Self {
        Self::NotFound(missing.to_string())
    }
}

/// Who is there, and what it is doing.
pub struct Presence {
    /// Such as `Codex in tmux pane %3 (main:fm-api)`.
    pub who: String,
    pub state: State,
    /// Its process was seen, and not only its screen.
    pub is_in_sight: bool,
}

enum Reach<'a> {
    OnThisHost(Box<Agent>),
    ThroughScripts(Relay<'a>),
}

async fn reach<'a>(home: &'a Home, target: Target<'a>) -> Result<Reach<'a>, Missing> {
    let relay = |task, endpoint| {
        Ok(Reach::ThroughScripts(Relay {
            home,
            task,
            endpoint,
        }))
    };
    match (target, home.dir()) {
        (Target::FirstMate(_), Some(_)) => {}
        (Target::FirstMate(pane), None) => {
            let unnamed = || {
                Missing::new(
                    "its pane cannot be found through fm-on.sh",
                    "run `deck agent install`",
                )
            };
            return relay("", Endpoint::of_tmux_pane(pane).ok_or_else(unnamed)?);
        }
        (Target::Task(task), dir) => {
            let endpoint = endpoint(home, task).await?;
            if dir.is_none() || !endpoint.place.is_in_sight() {
                return relay(task, endpoint);
            }
        }
    }
    Ok(Reach::OnThisHost(find::agent(home, target).await?.into()))
}

pub async fn presence(home: &Home, target: Target<'_>) -> Result<Presence, Missing> {
    let reach = reach(home, target).await?;
    let is_in_sight = matches!(reach, Reach::OnThisHost(_));
    let (who, state) = match reach {
        Reach::OnThisHost(agent) => (agent.to_string(), agent.state(home).await),
        Reach::ThroughScripts(relay) => {
            let (harness, state) = relay.look().await?;
            (harness.to_string(), state)
        }
    };
    Ok(Presence {
        who,
        state,
        is_in_sight,
    })
}

/// The screen of the target's pane. That of a task is shown even if its agent has exited.
pub async fn peek(home: &Home, target: Target<'_>) -> Result<String, Missing> {
    let shown = match reach(home, target).await {
        Ok(Reach::ThroughScripts(relay)) => return relay.text_with_scrollback().await,
        Ok(Reach::OnThisHost(agent)) => {
            let unread =
                || Missing::new(format!("the screen of {agent} cannot be read"), "try again");
            agent.pane.text(home).await.ok_or_else(unread)
        }
        Err(missing) => Err(missing),
    };
    let (Err(_), Target::Task(task)) = (&shown, target) else {
        return shown;
    };
    let endpoint = endpoint(home, task).await?;
    match &endpoint.place {
        // Firstmate would read `recent`, which scrolls a full-screen agent with mouse input.
        Place::Herdr { session, id } => {
            let shown = herdr::Session::named(session).screen(id).await;
            shown.map_err(|error| Missing::new(error, "run `deck doctor`"))
        }
        _ => {
            Relay {
                home,
                task,
                endpoint,
            }
            .text_with_scrollback()
            .await
        }
    }
}

/// Types the message to the target's agent if that is ready for it, and never a second time while
/// the first may still arrive.
pub async fn say(home: &Home, target: Target<'_>, message: &Message<'_>) -> Delivery {
    let reach = match reach(home, target).await {
        Ok(reach) => reach,
        Err(missing) => return missing.into(),
    };
    let listener = match &reach {
        Reach::OnThisHost(agent) => agent.folder.to_string_lossy().into(),
        Reach::ThroughScripts(relay) => format!("{} {}", home.key(), relay.task),
    };
    let _turn = match take_turn(&listener).await {
        Ok(turn) => turn,
        Err(why) => return Delivery::NotReady(why),
    };
    let answered = match target {
        Target::Task(task) if !message.closes_key.is_empty() => Some(task),
        _ => None,
    };
    if let Some(task) = answered
        && let Err(why) = home.check_key(task, message.closes_key).await
    {
        return Delivery::Failed(why);
    }
    let agent = match &reach {
        Reach::OnThisHost(agent) => agent,
        Reach::ThroughScripts(relay) => return relay.deliver(message).await,
    };
    let typist = Typist::new(home, agent, message.words);
    let delivery = typist.deliver(&attempt_name(target, message)).await;
    match (delivery, answered) {
        (Delivery::Heard(how) | Delivery::Unread(how), Some(task)) => {
            match home.close_key(task, message.closes_key, message.words) {
                Ok(()) => Delivery::Heard(how),
                Err(error) => Delivery::Unsure(format!(
                    "{how}, but its key is still open ({error}); do not send it again"
                )),
            }
        }
        (delivery, _) => delivery,
    }
}

/// As [`say`], but it types nothing. `None` means that [`say`] would type now.
pub async fn check(home: &Home, target: Target<'_>, message: &Message<'_>) -> Option<Delivery> {
    let earlier = Attempt::load(&attempt_name(target, message));
    let reach = match reach(home, target).await {
        Ok(reach) => reach,
        Err(_) if earlier.is_some_and(|it| it.is_heard(message.words, &[])) => {
            return Some(Delivery::Heard("sent, and its agent has gone since".into()));
        }
        Err(missing) => return Some(missing.into()),
    };
    let agent = match &reach {
        Reach::OnThisHost(agent) => agent,
        Reach::ThroughScripts(relay) => return relay.check_ready().await.err(),
    };
    if let Some(attempt) = earlier {
        let typist = Typist::new(home, agent, message.words);
        let delivery = typist.what_became_of(&attempt).await;
        if delivery.is_some() || typist.finds_own_draft().await {
            return delivery;
        }
    }
    let state = agent.state(home).await;
    (!state.takes_words(fleet_proto::now())).then(|| Delivery::not_ready(&agent.harness, &state))
}

/// A direct reply has one id for its worker and for the first mate who is then told.
fn attempt_name(target: Target, message: &Message) -> String {
    let task = match target {
        Target::Task(task) => task,
        Target::FirstMate(_) => "",
    };
    fleet_proto::short_hash(&[message.id, task, message.words])
}

/// Waits until no other process of this account is typing to that listener, as two texts would run
/// together. The turn ends when the file is dropped.
pub(crate) async fn take_turn(listener: &str) -> Result<File, String> {
    let name = format!("{}.typing", fleet_proto::short_hash(&[listener]));
    let lock = async { files::lock(&files::runtime_dir()?.join(name)).await };
    match tokio::time::timeout(TURN_PATIENCE, lock).await {
        Ok(lock) => lock.map_err(|error| format!("the lock for typing cannot be taken: {error}")),
        Err(_) => Err("an earlier text to that agent is still being typed".into()),
    }
}
