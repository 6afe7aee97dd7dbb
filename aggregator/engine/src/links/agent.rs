//! One connection to an agent, on whatever pipe, for all the homes of its host.

use crate::{
    discovery::Location,
    hub::Hub,
    route::Route,
    rpc::{cause, within},
};
use fleet_proto::{agent_client::AgentClient, *};
use futures_util::{StreamExt, stream::FuturesUnordered};
use std::{collections::VecDeque, time::Duration};
use tokio::time::{Instant, sleep};
use tonic::transport::Channel;

/// Together these mark a silent link within 20 s.
const BEAT_EVERY: Duration = Duration::from_secs(8);
const BEAT_DEADLINE: Duration = Duration::from_secs(10);
/// The round trip is the least of this many beats. A busy server lengthens some, and to tell every
/// viewer of each would make it busier.
const TRIPS: usize = 4;

pub(crate) struct Agent {
    client: AgentClient<Channel>,
    pub(crate) hello: Hello,
}

pub(crate) enum Parting {
    /// Its program was replaced or removed.
    Retired,
    Lost(String),
}

impl Agent {
    pub(crate) async fn greet(io: impl pipe::Io) -> Result<Self, String> {
        let channel = pipe::connect(io).await.map_err(|error| error.to_string())?;
        let mut client = AgentClient::new(channel).max_decoding_message_size(REPORT_BYTES);
        let reply = within(BEAT_DEADLINE, client.beat(BeatRequest { introduce: true }))
            .await
            .map_err(|status| cause(&status))?;
        let mut hello = reply.hello.ok_or("it did not say who it is")?;
        hello.scrub();
        Ok(Self { client, hello })
    }

    pub(crate) fn mismatch(&self) -> Mismatch {
        Mismatch::of(self.hello.protocol)
    }

    /// Asks nothing of it but whether it is still there, which every protocol answers.
    pub(crate) async fn idle(&self, hub: &Hub, locations: &[Location]) -> Parting {
        loop {
            if let Err(parting) = self.beat(hub, locations).await {
                return parting;
            }
            sleep(BEAT_EVERY / 4).await;
        }
    }

    /// Each home has a stream of its own, so an agent cannot speak for one that it was not asked
    /// about.
    pub(crate) async fn serve(
        &self,
        hub: &Hub,
        locations: &[Location],
        carrier: Carrier,
        route: &str,
    ) -> Parting {
        for location in locations {
            hub.ledger.set_link(&location.id, Link::Online, "");
            hub.ledger.update(&location.id, |state| {
                (state.via, state.route) = (Via::Agent.into(), format!("agent over {route}"));
                (state.agent_version, state.machine) = (
                    self.hello.version.clone(),
                    super::machine(&self.hello.machine_secret),
                );
                (state.carrier, state.agent_broken) = (carrier.into(), false);
                state.set_agent_mismatch(Mismatch::None);
                state.read_only = location.why_read_only();
                if self.hello.read_only {
                    state.read_only =
                        "the agent on its host is read-only; its owner can allow writes".into();
                }
            });
        }
        let mut homes: FuturesUnordered<_> = locations
            .iter()
            .map(|location| self.watch(hub, location))
            .collect();
        let heart = async {
            let (mut trips, mut shown) = (VecDeque::new(), None);
            loop {
                match self.beat(hub, locations).await {
                    Ok(took) => trips.push_front(took),
                    Err(parting) => return parting,
                }
                trips.truncate(TRIPS);
                let least = trips.iter().min().map_or(0, Duration::as_millis);
                let least = (least as u32).max(1);
                // Every jitter would otherwise send each home to each viewer again.
                if shown.is_none_or(|shown: u32| shown.abs_diff(least) > 25 + shown.min(least)) {
                    shown = Some(least);
                    show_round_trip(hub, locations, least);
                }
                sleep(BEAT_EVERY).await;
            }
        };
        tokio::select! {
            parting = heart => parting,
            Some(parting) = homes.next() => parting,
        }
    }

    async fn beat(&self, hub: &Hub, locations: &[Location]) -> Result<Duration, Parting> {
        let sent = Instant::now();
        let reply = within(
            BEAT_DEADLINE,
            self.client.clone().beat(BeatRequest::default()),
        )
        .await;
        let reply = reply.map_err(|status| Parting::Lost(cause(&status)))?;
        hub.ledger
            .heard(locations.iter().map(|location| &location.id));
        if reply.retired {
            Err(Parting::Retired)
        } else {
            Ok(sent.elapsed())
        }
    }

    async fn watch(&self, hub: &Hub, location: &Location) -> Parting {
        let wanted = hub.home_ref(location);
        let _route = hub.open_route(
            &location.id,
            Route::Agent(self.client.clone(), wanted.clone()),
        );
        loop {
            let follow = async {
                let mut reports = self
                    .client
                    .clone()
                    .watch(wanted.clone())
                    .await?
                    .into_inner();
                while let Some(report) = reports.message().await? {
                    hub.ledger.report(&location.id, report);
                }
                Ok(())
            };
            let why = follow
                .await
                .map_or_else(|status| cause(&status), |()| "it stopped sending".into());
            // One home's stream can fail while the link is sound.
            if let Err(parting) = self.beat(hub, &[]).await {
                return parting;
            }
            let failure = format!("the agent's report cannot be read ({why}); run `deck doctor`");
            hub.ledger.report(
                &location.id,
                Report {
                    failure,
                    ..Report::default()
                },
            );
            sleep(Duration::from_secs(5)).await;
        }
    }
}

fn show_round_trip(hub: &Hub, locations: &[Location], millis: u32) {
    for location in locations {
        hub.ledger
            .update(&location.id, |state| state.round_trip_ms = millis);
    }
}
