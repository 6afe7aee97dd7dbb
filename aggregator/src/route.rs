//! The way to one home while it is connected: every read and every write goes along one.

use crate::rpc::{cause, within};
use fleet_model::rules;
use fleet_proto::{
    ActRequest, Action, DecisionCard, Hello, HomeRef, Look, LookRequest, Outcome, Scrub, Sight,
    action::What, agent_client::AgentClient, look, text,
};
use std::{sync::Arc, time::Duration};
use tonic::{Code, Status, transport::Channel};

/// Longer than the longest of Firstmate's commands, which is a relaunch or a checkup's walk.
const LONGEST_CALL: Duration = Duration::from_secs(240);

#[derive(Clone)]
pub(crate) enum Route {
    /// Its collector is in this process.
    Direct(firstmate::Home, Arc<edge_agent::Collector>),
    Agent(AgentClient<Channel>, HomeRef, Arc<Hello>),
}

pub(crate) enum CardError {
    /// The home has a card, and it cannot be read.
    Broken(String),
    Unreachable(String),
}

impl Route {
    pub(crate) fn can(&self, ability: &str) -> bool {
        match self {
            Self::Direct(..) => true,
            Self::Agent(_, _, hello) => hello.abilities.iter().any(|known| known == ability),
        }
    }

    async fn ask(&self, look: Look) -> Result<Sight, Status> {
        let mut sight = match self {
            Self::Direct(home, collector) => {
                if let Some(look::What::Refresh(_)) = look.what {
                    collector.refresh();
                }
                edge_agent::look(home, &look)
                    .await
                    .map_err(Status::failed_precondition)?
            }
            Self::Agent(client, home, _) => {
                let request = LookRequest {
                    home: Some(home.clone()),
                    look: Some(look),
                };
                within(LONGEST_CALL, client.clone().look(request)).await?
            }
        };
        sight.scrub();
        Ok(sight)
    }

    pub(crate) async fn look(&self, look: Look) -> Result<Sight, String> {
        self.ask(look).await.map_err(|status| cause(&status))
    }

    /// An empty card if the call has none.
    pub(crate) async fn decision_card(&self, key: &str) -> Result<DecisionCard, CardError> {
        let mut card = match self {
            Self::Direct(home, _) => {
                let (copy, key) = (home.for_the_captain(), key.to_owned());
                let read = async move { copy.decision_card(&key).await };
                let read = home.lane().run_unless_stalled(read).await;
                let read = read.map_err(|stalled| CardError::Unreachable(stalled.to_string()))?;
                read.map_err(|error| match error {
                    firstmate::Error::Unreachable(why) => CardError::Unreachable(why),
                    error => CardError::Broken(error.to_string()),
                })?
            }
            Self::Agent(..) => {
                let sight = self.ask(Look::at(look::What::Question(key.into()))).await;
                let explain = |status: Status| match status.code() {
                    Code::FailedPrecondition => CardError::Broken(cause(&status)),
                    _ => CardError::Unreachable(cause(&status)),
                };
                sight.map_err(explain)?.card
            }
        };
        card.scrub();
        Ok(card.unwrap_or_default())
    }

    pub(crate) async fn act(&self, action: &Action, receipt: &str) -> Outcome {
        let action = match self.within_abilities(action) {
            Ok(action) => action,
            Err(what) => {
                return Outcome::not_tried(format!(
                    "the agent there cannot {what}; upgrade it with `deck agent install`"
                ));
            }
        };
        let mut outcome = match self {
            Self::Direct(home, _) => edge_agent::act(home, &action, receipt).await,
            Self::Agent(client, home, _) => {
                let request = ActRequest {
                    home: Some(home.clone()),
                    action: Some(action),
                    receipt: receipt.into(),
                };
                let sent = within(LONGEST_CALL, client.clone().act(request)).await;
                sent.unwrap_or_else(|status| match status.code() {
                    Code::PermissionDenied | Code::InvalidArgument | Code::Unimplemented => {
                        Outcome::not_tried(cause(&status))
                    }
                    _ => Outcome::unknown(format!(
                        "the link failed while sending ({})",
                        cause(&status)
                    )),
                })
            }
        };
        outcome.scrub();
        outcome
    }

    /// The action in a form that this agent knows. `Err` is what it cannot do.
    fn within_abilities(&self, action: &Action) -> Result<Action, &'static str> {
        let mut action = action.clone();
        let types = matches!(
            action.what,
            Some(What::Note(_) | What::Tell(_) | What::Steer(_) | What::Reply(_))
        );
        if types && !self.can("typing") {
            return Err("look before it types");
        }
        if !self.can(action.verb()) {
            return Err(action.verb());
        }
        if let Some(What::Answer(answer)) = &mut action.what
            && !self.can("long_answer")
        {
            answer.text = text::line(&answer.text);
            if rules::is_long(&answer.text) {
                return Err("take an answer of over 512 bytes");
            }
        }
        Ok(action)
    }
}
