//! The way to one home while it is connected: every read and every write goes along one.

use crate::rpc::{cause, read_error, within};
use edge_agent::reads;
use fleet_model::reads::{Read, ReadError, ReadKind};
use fleet_proto::{
    ActRequest, Chunk, DecisionCard, HomeRef, Outcome, ReadRequest, Scrub, act_request::Request,
    agent_client::AgentClient,
};
use std::{sync::Arc, time::Duration};
use tonic::{Code, transport::Channel};

/// Longer than the longest of Firstmate's commands, which is a relaunch or a checkup's walk.
const LONGEST_CALL: Duration = Duration::from_secs(240);

#[derive(Clone)]
pub(crate) enum Route {
    /// Its collector is in this process.
    Direct(firstmate::Home, Arc<edge_agent::Collector>),
    Agent(AgentClient<Channel>, HomeRef),
}

impl Route {
    pub(crate) async fn read(
        &self,
        read: Read,
        first_mate_pane: String,
    ) -> Result<Chunk, ReadError> {
        let mut chunk = match self {
            Self::Direct(home, collector) => {
                if read.kind == ReadKind::Refresh {
                    collector.refresh();
                }
                reads::read(home, &read, &first_mate_pane).await?
            }
            Self::Agent(client, home) => {
                let request = ReadRequest {
                    home: Some(HomeRef {
                        first_mate_pane,
                        ..home.clone()
                    }),
                    read: Some(read.into()),
                };
                let reply = within(LONGEST_CALL, client.clone().read(request)).await;
                reply.map_err(read_error)?
            }
        };
        chunk.scrub();
        Ok(chunk)
    }

    /// An empty card if the call has none.
    pub(crate) async fn decision_card(&self, key: &str) -> Result<DecisionCard, ReadError> {
        let mut card = match self {
            // Through fm-on.sh, the rest of a question would cost another turn in the queue.
            Self::Direct(home, _) => {
                let (copy, key) = (home.for_the_captain(), key.to_owned());
                let read = async move { copy.decision_card(&key).await };
                let read = home.lane().run_unless_stalled(read).await;
                let read = read.map_err(|stalled| ReadError::Unreachable(stalled.to_string()))?;
                read.map_err(reads::failure)?
            }
            Self::Agent(..) => {
                let question = Read::of_task(ReadKind::Question, key);
                self.read(question, String::new()).await?.card
            }
        };
        card.scrub();
        Ok(card.unwrap_or_default())
    }

    pub(crate) async fn act(&self, request: Request, receipt: &str) -> Outcome {
        let mut outcome = match self {
            Self::Direct(home, _) => edge_agent::act(home, request, receipt).await,
            Self::Agent(client, home) => {
                let request = ActRequest {
                    home: Some(home.clone()),
                    request: Some(request),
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
}
