//! A real `aggregator serve`, reached through a relay whose address outlives restarts.

use crate::{Relay, Running, World, eventually};
use fleet_proto::{
    Action, Order, Read, Target, TeamRead, action, pipe, target, team_client::TeamClient, tls,
};
use sample::Home;
use tonic::{Request, transport::Channel};

pub struct Server {
    pub relay: Relay,
    pub address: String,
    pub running: Running,
    flags: &'static [&'static str],
}

/// The port of the `count`th start, once the log has it.
fn port(world: &World, count: usize) -> Option<u16> {
    let log = world.log();
    let line: serde_json::Value = serde_json::from_str(
        log.lines()
            .filter(|line| line.contains("\"listening\""))
            .nth(count)?,
    )
    .ok()?;
    line["address"].as_str()?.rsplit_once(':')?.1.parse().ok()
}

/// With 0 for the port if it refused to start.
fn launch(world: &World, flags: &[&str]) -> (Running, u16) {
    let starts = world.log().matches("\"listening\"").count();
    let mut running = world.start(
        "aggregator",
        &[&["serve", "--listen", "127.0.0.1:0"], flags].concat(),
    );
    eventually("the server listens", || {
        running.has_ended() || port(world, starts).is_some()
    });
    (running, port(world, starts).unwrap_or(0))
}

impl Server {
    pub fn start(world: &World) -> Self {
        Self::start_with(world, &[])
    }

    /// It serves browsers too.
    pub fn with_web(world: &World) -> Self {
        Self::start_with(world, &["--web", "127.0.0.1:0"])
    }

    fn start_with(world: &World, flags: &'static [&'static str]) -> Self {
        let (running, port) = launch(world, flags);
        assert_ne!(port, 0, "{}", world.log());
        let relay = Relay::to(port);
        Self {
            address: relay.address(),
            relay,
            running,
            flags,
        }
    }

    pub fn stop(&mut self, signal: crate::Signal) -> Option<i32> {
        self.relay.aim(0);
        if !self.running.has_ended() {
            self.running.process().signal(signal);
        }
        self.running.exit_code()
    }

    pub fn start_again(&mut self, world: &World) {
        let (running, port) = launch(world, self.flags);
        self.running = running;
        self.relay.aim(port);
    }

    /// Starts an agent in `world` that dials in and offers these homes.
    pub fn dial_in(
        &self,
        world: &World,
        invitation: &str,
        homes: &[&Home],
        flags: &[&str],
    ) -> Running {
        world.write("invitation", invitation);
        let file = world.path("invitation");
        let mut arguments = vec![
            "--connect",
            &self.address,
            "--invitation-file",
            file.to_str().unwrap(),
        ];
        arguments.extend(
            homes
                .iter()
                .flat_map(|home| ["--home", home.dir.to_str().unwrap()]),
        );
        world.start("edge-agent", &[&arguments, flags].concat())
    }

    pub async fn channel(&self, invitation: &str) -> Channel {
        let invitation: tls::Invitation = invitation.parse().unwrap();
        pipe::connect(
            invitation
                .dial(&self.address, tls::ALPN_CLIENT)
                .await
                .unwrap(),
        )
        .await
        .unwrap()
    }

    pub async fn client(&self, invitation: &str) -> TeamClient<Channel> {
        TeamClient::new(self.channel(invitation).await)
    }
}

impl World {
    /// Makes a token for this world's server, and returns its invitation.
    pub fn invite(&self, name: &str, role: &str, flags: &[&str]) -> String {
        self.run(
            "aggregator",
            &[&["token", "add", name, "--role", role], flags].concat(),
            "",
        )
        .ends(0, "fleetdeck1.")
        .stdout
    }

    pub fn log_in(&self, server: &Server, invitation: &str) {
        self.run("deck", &["login", &server.address], invitation)
            .ends(0, "Logged in");
    }
}

/// With no token if `invitation` is not one.
pub fn signed<T>(message: T, invitation: &str) -> Request<T> {
    let mut request = Request::new(message);
    if let Ok(tls::Invitation { secret, .. }) = invitation.parse() {
        request
            .metadata_mut()
            .insert("authorization", format!("Bearer {secret}").parse().unwrap());
    }
    request
}

/// An order with an id of its own.
pub fn order(home: &str, task: &str, what: action::What) -> Order {
    Order {
        id: fleet_proto::random_hex(8),
        home: home.into(),
        action: Some(Action {
            task: task.into(),
            what: Some(what),
        }),
        ..Order::default()
    }
}

/// An empty `task` means the home itself.
pub fn target(task: &str) -> Option<Target> {
    let what = match task {
        "" => None,
        "first-mate" => Some(target::What::FirstMate(true)),
        id => Some(target::What::Task(id.into())),
    };
    Some(Target { what })
}

pub fn read(home: &str, kind: &str, task: &str) -> TeamRead {
    TeamRead {
        home: home.into(),
        read: Some(Read {
            kind: kind.into(),
            target: target(task),
            ..Read::default()
        }),
    }
}
