//! One SSH host: its agent if it has one, `fm-on.sh` if not, and the way back after a failure.

use super::{
    agent::{Agent, Parting},
    direct::{self, NoAgent},
};
use crate::{
    discovery::Location,
    hub::Hub,
    rpc::backoff,
    ssh::{Fault, Host, Remote},
};
use firstmate::Queue;
use fleet_proto::{Carrier, Link, Mismatch, pipe};
use std::{sync::Arc, time::Duration};
use tokio::{
    io::AsyncWriteExt,
    time::{Instant, sleep},
};
use tokio_util::task::AbortOnDropHandle;

const NO_AGENT: &str = "FLEET-DECK-NO-AGENT";

/// Becomes the agent if there is one. Until then it looks again for each line that it is sent,
/// which also shows that the link is alive.
pub(crate) const PROBE: &str = "while :; do a=\"$HOME/.local/bin/edge-agent\"; [ -x \"$a\" ] || \
                                a=$(command -v edge-agent); [ -z \"$a\" ] || exec \"$a\" --stdio; \
                                echo; echo FLEET-DECK-NO-AGENT; read -r line || exit 0; done";

const LOOK_AGAIN: Duration = Duration::from_secs(3);
/// Many refused logins in a row would get this machine banned.
const REST_AFTER_REFUSAL: Duration = Duration::from_secs(60);
/// Each try may put a prompt on someone's screen, so tries grow rarer while nobody responds.
const MINUTES_FOR_A_PERSON: [u64; 4] = [5, 15, 45, 60];
const BROKEN_AGENT_REST: Duration = Duration::from_secs(15);

pub(crate) enum Greeting {
    Agent,
    NoAgent,
    Ended,
}

/// Skips whatever a login shell prints.
pub(crate) async fn greeting(host: &Host, remote: &mut Remote) -> Result<Greeting, Fault> {
    let skip = async {
        loop {
            match pipe::read_line(&mut remote.io)
                .await
                .ok()
                .flatten()
                .as_deref()
            {
                Some(pipe::AGENT_MARKER) => return Greeting::Agent,
                Some(NO_AGENT) => return Greeting::NoAgent,
                Some(_) => tokio::task::consume_budget().await,
                None => return Greeting::Ended,
            }
        }
    };
    let greeting = host.patiently(skip).await?;
    host.expect_a_quick_reply();
    Ok(greeting)
}

struct Keeper {
    hub: Arc<Hub>,
    host: Host,
    locations: Vec<Location>,
    fallback: Vec<AbortOnDropHandle<()>>,
    why_no_agent: Option<std::mem::Discriminant<NoAgent>>,
}

pub(super) async fn keep(hub: Arc<Hub>, alias: String, locations: Vec<Location>) {
    let host = Host::new(&hub.settings, &alias);
    let mut keeper = Keeper {
        hub: hub.clone(),
        host: host.clone(),
        locations: locations.clone(),
        fallback: Vec::new(),
        why_no_agent: None,
    };
    let show_wait = |link, words: &str| {
        locations
            .iter()
            .for_each(|location| hub.ledger.set_link(&location.id, link, words));
    };
    let (mut waits, mut last_problem) = (backoff(), String::new());
    let mut unanswered_prompts = 0;
    loop {
        let started = Instant::now();
        host.expect_a_quick_reply();
        let result = tokio::select! {
            biased;
            never = host.report_waits(show_wait) => never,
            result = keeper.connect() => result,
        };
        if started.elapsed() > Duration::from_secs(30) {
            waits = backoff();
        }
        unanswered_prompts = match &result {
            Err(fault) if fault.waits_for_a_person => unanswered_prompts + 1,
            _ => 0,
        };
        let wait = match result {
            Ok(wait) => wait,
            Err(fault) => {
                if fault.problem != last_problem
                    || hub.ledger.link_of(&keeper.locations[0].id) != fault.link
                {
                    last_problem.clone_from(&fault.problem);
                    tracing::info!(
                        host = alias,
                        link = fault.link.word(),
                        problem = fault.problem,
                        "host lost"
                    );
                }
                keeper.fallback.clear();
                keeper.mark(fault.link, &fault.problem);
                let wait = waits.next().unwrap_or_default();
                match fault.link {
                    _ if fault.waits_for_a_person => {
                        let step = unanswered_prompts.min(MINUTES_FOR_A_PERSON.len()) - 1;
                        Duration::from_mins(MINUTES_FOR_A_PERSON[step])
                    }
                    Link::Offline => wait,
                    _ => (wait * 8).min(REST_AFTER_REFUSAL),
                }
            }
        };
        tokio::select! {
            () = sleep(wait) => {}
            () = hub.retry.notified() => {}
        }
    }
}

impl Keeper {
    fn mark(&self, link: Link, problem: &str) {
        self.locations
            .iter()
            .for_each(|location| self.hub.ledger.set_link(&location.id, link, problem));
    }

    /// One connection, from start to end. `Ok` is how long to rest before the next.
    async fn connect(&mut self) -> Result<Duration, Fault> {
        let mut remote = self.host.run(PROBE).await?;
        let broken = loop {
            match greeting(&self.host, &mut remote).await? {
                Greeting::NoAgent => {
                    self.fall_back(NoAgent::NotInstalled);
                    sleep(LOOK_AGAIN).await;
                    let _ = remote
                        .io
                        .write_all(b"\n")
                        .await
                        .and(remote.io.flush().await);
                }
                Greeting::Ended => break self.host.explain(remote.ending).await?,
                Greeting::Agent => match Agent::greet(remote.io).await {
                    Ok(agent) => return self.serve(agent, remote.route).await,
                    Err(why) => break why,
                },
            }
        };
        self.fall_back(NoAgent::Broken(broken));
        Ok(BROKEN_AGENT_REST)
    }

    async fn serve(&mut self, agent: Agent, route: &str) -> Result<Duration, Fault> {
        tracing::info!(
            host = self.host.alias,
            agent = agent.hello.version,
            route,
            "host connected"
        );
        let parting = match agent.mismatch() {
            Mismatch::None => {
                self.fallback.clear();
                agent
                    .serve(&self.hub, &self.locations, Carrier::Ssh, route)
                    .await
            }
            mismatch => {
                self.fall_back(NoAgent::OtherProtocol(
                    mismatch,
                    agent.hello.version.clone(),
                ));
                agent.idle(&self.hub, &self.locations).await
            }
        };
        self.fallback.clear();
        match parting {
            Parting::Retired => {
                self.mark(Link::Connecting, "");
                Ok(Duration::from_millis(200))
            }
            Parting::Lost(why) => Err(self.host.fault(Link::Offline, why)),
        }
    }

    fn fall_back(&mut self, why: NoAgent) {
        self.hub
            .ledger
            .heard(self.locations.iter().map(|location| &location.id));
        let kind = std::mem::discriminant(&why);
        if self.why_no_agent.replace(kind) != Some(kind) || self.fallback.is_empty() {
            self.fallback.clear();
            self.mark(Link::Online, "");
            // A new one, as a run that waited on a dead link has earned the host no rest.
            let queue = Queue::default();
            let start = |location: &Location| {
                let (hub, location, queue, why) = (
                    self.hub.clone(),
                    location.clone(),
                    queue.clone(),
                    why.clone(),
                );
                AbortOnDropHandle::new(tokio::spawn(async move {
                    direct::fallback(&hub, &location, queue, &why).await
                }))
            };
            self.fallback = self.locations.iter().map(start).collect();
        }
    }
}
