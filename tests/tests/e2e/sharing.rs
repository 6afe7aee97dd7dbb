//! A dial-out host shares only what its owner named. These tests read what is sent, and not what a
//! deck makes of it.

use crate::web::{all_that_is_sent, home_id};
use fleet_proto::*;
use fleet_tests::{order, read, *};
use prost::Message;
use serde_json::json;
use std::time::Duration;

struct Team {
    _dialler: Running,
    _herdr: MockHerdr,
    server: Server,
    mate: sample::Home,
    laptop: World,
    office: World,
    /// The id of the one home that is offered.
    home: String,
}

impl Team {
    fn start(flags: &[&str]) -> Self {
        let (office, laptop) = (World::default(), World::default());
        office.config("controls = true");
        let mate = laptop.local_mate("secret-mate");
        mate.start("job", "Secret job", "working: on").unwrap();
        mate.call("plan", "Secret plan?", "why").unwrap();
        laptop
            .captain
            .start("work", "Shared work", "working: on")
            .unwrap();
        let herdr = MockHerdr::start(&laptop.fleet.account());
        let diary = json!({"agent": "claude", "title": "secret diary", "cwd": "/secret-folder"});
        herdr.add("secret-workspace", diary);
        let server = Server::with_web(&office);
        let (invitation, flags) = (
            office.invite("laptop", "host", &[]),
            [flags, &["--allow-writes"]].concat(),
        );
        let dialler = server.dial_in(&laptop, &invitation, &[&laptop.captain], &flags);
        office.log_in(&server, &office.invite("setup", "viewer", &[]));
        let watch = office.watch(&["--server", &server.address]);
        let home = watch.until_fresh("captain@laptop")["id"]
            .as_str()
            .unwrap()
            .into();
        Self {
            _dialler: dialler,
            _herdr: herdr,
            server,
            mate,
            laptop,
            office,
            home,
        }
    }

    /// Every reply of every gRPC route that can tell of the mate.
    async fn over_grpc(&self, invitation: &str) -> String {
        let (mut client, mut sent) = (self.server.client(invitation).await, Vec::new());
        let mut keep = |reply: Result<Vec<u8>, tonic::Status>| {
            // A refusal repeats the name that was asked for.
            sent.extend(reply.unwrap_or_default());
        };
        let reads = [
            ("screen", "secret-mate"),
            ("screen", "first-mate"),
            ("brief", "secret-mate"),
            ("checkup", ""),
            ("refresh", ""),
        ];
        for (kind, task) in reads {
            let chunk = client
                .read(signed(read(&self.home, kind, task), invitation))
                .await;
            keep(chunk.map(|it| it.into_inner().encode_to_vec()));
        }
        let history = client
            .history(signed(HistoryRequest::default(), invitation))
            .await;
        keep(history.map(|it| it.into_inner().encode_to_vec()));
        if let Ok(updates) = client.watch(signed(WatchRequest {}, invitation)).await {
            let mut updates = updates.into_inner();
            while let Ok(Ok(Some(update))) =
                tokio::time::timeout(Duration::from_secs(2), updates.message()).await
            {
                keep(Ok(update.encode_to_vec()));
            }
        }
        String::from_utf8_lossy(&sent).to_lowercase()
    }
}

#[test]
fn no_role_is_sent_anything_of_an_unnamed_mate_or_of_another_agent() {
    let team = Team::start(&[]);
    let first_mate = team.laptop.first_mate(&team.mate);
    team.laptop
        .first_mate(&team.laptop.captain)
        .press("a secret draft")
        .unwrap();
    for role in ["viewer", "captain", "host"] {
        let sent = runtime().block_on(team.over_grpc(&team.office.invite(role, role, &[])));
        assert_eq!(sent.contains("shared work"), role != "host");
        assert!(!sent.contains("secret"), "{role}: {sent}");
    }
    for role in ["viewer", "captain"] {
        let browser = WebClient::of_member(&team.office, &format!("web-{role}"), role, &[]);
        let sent = all_that_is_sent(&browser, &team.home).to_lowercase();
        assert!(
            sent.contains("shared work") && !sent.contains("secret"),
            "{role}: {sent}"
        );
    }
    let captain = team.office.invite("decider", "captain", &[]);
    for task in ["secret-mate", "any-window"] {
        let order = order(&team.home, task, action::What::Steer("hello".into()));
        let submit = async {
            team.server
                .client(&captain)
                .await
                .submit(signed(order, &captain))
                .await
        };
        let stage = runtime().block_on(submit).map(|it| it.into_inner().stage());
        assert!(stage.is_err() || stage.is_ok_and(|it| it == Stage::Refused));
    }
    assert_eq!(first_mate.heard(), [""; 0]);
    assert_eq!(team.mate.read("state/intake.log"), "");
}

#[test]
fn its_owner_can_share_the_mates_and_the_other_agents() {
    let team = Team::start(&[
        "--share-mates",
        "--share-other-agents",
        "--share-conversations",
    ]);
    team.laptop
        .first_mate(&team.laptop.captain)
        .press("a secret draft")
        .unwrap();
    let captain = team.office.invite("captain", "captain", &[]);
    eventually("its first mate's screen is sent", || {
        runtime()
            .block_on(team.over_grpc(&captain))
            .contains("a secret draft")
    });
    let viewer = team.office.invite("viewer", "viewer", &[]);
    eventually("both are sent", || {
        let sent = runtime().block_on(team.over_grpc(&viewer));
        sent.contains("secret-mate") && sent.contains("secret diary")
    });
}

#[test]
fn a_flood_of_forbidden_writes_is_summed_up_in_the_audit_log() {
    let office = World::default();
    let (home, server) = (home_id(&office, "captain"), Server::start(&office));
    let viewer = office.invite("viewer", "viewer", &[]);
    runtime().block_on(async {
        let mut client = server.client(&viewer).await;
        for _ in 0..200 {
            let order = order(&home, "", action::What::Message("x".repeat(8000)));
            client.submit(signed(order, &viewer)).await.unwrap_err();
        }
    });
    let log = || {
        std::fs::read_to_string(office.path(".local/state/fleet-deck/server/audit.jsonl")).unwrap()
    };
    let writes = |line: &str| {
        let line: serde_json::Value = serde_json::from_str(line).unwrap();
        let summed_up = line["verdict"]
            .as_str()
            .unwrap()
            .strip_suffix(" more forbidden writes");
        summed_up.map_or(1, |count| count.parse().unwrap())
    };
    eventually("all are counted", || {
        log().lines().map(writes).sum::<usize>() == 200
    });
    assert!(log().lines().count() < 40);
}
