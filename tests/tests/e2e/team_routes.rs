//! Every route of the team server with every kind of caller, and its limits.

use fleet_proto::*;
use fleet_tests::{order, read, target, *};
use tonic::Code::{self, *};

/// The status of WhoAmI, Watch, Read, Submit, a withdrawal, Offers, Dismiss and History. `signature` may be
/// no invitation at all.
async fn walk(server: &Server, pin: &str, signature: &str, home: &str, task: &str) -> [Code; 8] {
    let mut client = server.client(pin).await;
    let steer = order(home, task, action::What::Steer("hello".into()));
    let offers = OffersRequest {
        home: home.into(),
        target: target(task),
    };
    let dismiss = DismissRequest { key: "none".into() };
    [
        client
            .who_am_i(signed(WhoAmIRequest {}, signature))
            .await
            .err(),
        client.watch(signed(WatchRequest {}, signature)).await.err(),
        client
            .read(signed(read(home, "screen", task), signature))
            .await
            .err(),
        client.submit(signed(steer, signature)).await.err(),
        client
            .submit(signed(
                order("", "", action::What::Withdraw(random_hex(8))),
                signature,
            ))
            .await
            .err(),
        client.offers(signed(offers, signature)).await.err(),
        client.dismiss(signed(dismiss, signature)).await.err(),
        client
            .history(signed(HistoryRequest::default(), signature))
            .await
            .err(),
    ]
    .map(|failure| failure.map_or(Ok, |status| status.code()))
}

fn office() -> (World, Server, [String; 2]) {
    let office = World::default();
    office.config("controls = true");
    let mate = office.local_mate("secret-mate");
    [&office.captain, &mate]
        .iter()
        .for_each(|home| home.start("work", "Work", "working: on").unwrap());
    let ids = ["captain", "secret-mate"]
        .map(|label| office.home(label)["id"].as_str().unwrap().to_owned());
    let server = Server::start(&office);
    office.log_in(&server, &office.invite("setup", "viewer", &[]));
    office
        .deck(&["--server", &server.address, "status"])
        .ends(0, "");
    (office, server, ids)
}

#[test]
fn every_route_checks_the_role() {
    let (office, server, [captain, _]) = office();
    let worker = office.worker(&office.captain, "work");
    let [viewer, decider, host, revoked] = [
        ("v", "viewer"),
        ("c", "captain"),
        ("h", "host"),
        ("r", "captain"),
    ]
    .map(|(name, role)| office.invite(name, role, &[]));
    office
        .run("aggregator", &["token", "revoke", "r"], "")
        .ends(0, "");
    let walk = |signature: &str, home: &str| {
        runtime().block_on(walk(&server, &viewer, signature, home, "work"))
    };
    assert_eq!(walk("", &captain), [Unauthenticated; 8]);
    assert_eq!(walk(&revoked, &captain)[..2], [Unauthenticated; 2]);
    assert_eq!(walk(&host, &captain)[1..], [PermissionDenied; 7]);
    assert_eq!(
        walk(&viewer, &captain),
        [
            Ok,
            Ok,
            PermissionDenied,
            PermissionDenied,
            PermissionDenied,
            Ok,
            FailedPrecondition,
            Ok
        ]
    );
    assert_eq!(
        walk(&decider, office.captain.dir.to_str().unwrap())[2],
        Unavailable,
        "a path names no home"
    );
    assert_eq!(worker.heard(), [""; 0]);
    assert_eq!(
        walk(&decider, &captain),
        [
            Ok,
            Ok,
            Ok,
            Ok,
            FailedPrecondition,
            Ok,
            FailedPrecondition,
            Ok
        ]
    );
    assert_eq!(worker.heard(), ["Captain: hello"]);
    let is_shut_out = |_| walk("", &captain)[0] == ResourceExhausted;
    assert!((0..20).any(is_shut_out), "failed logins are limited");
    assert_eq!(walk(&viewer, &captain)[0], Ok);
}

#[test]
fn the_history_is_for_those_who_may_watch_and_of_their_own_homes() {
    let (office, server, _) = office();
    let mate = sample::Home {
        dir: office.path("secret-mate"),
    };
    mate.call("plan", "Which?", "why").unwrap();
    let [whole, limited, host] = [
        ("v", "viewer", &[][..]),
        ("l", "viewer", &["--home", "captain"]),
        ("h", "host", &[]),
    ]
    .map(|(name, role, flags)| office.invite(name, role, flags));
    let read = |signature: &str| {
        let request = signed(HistoryRequest::default(), signature);
        let reply =
            runtime().block_on(async { server.client(&whole).await.history(request).await });
        reply
            .map(|it| it.into_inner().happenings.len())
            .map_err(|status| status.code())
    };
    eventually("the call is in it", || read(&whole) == Result::Ok(1));
    assert_eq!(
        [read(&limited), read(&host), read("")],
        [Result::Ok(0), Err(PermissionDenied), Err(Unauthenticated)]
    );
}

#[test]
fn a_limited_token_learns_nothing_of_the_other_homes() {
    let (office, server, [captain, mate]) = office();
    let mirror = r#"echo '{"schema":"fm-bearings.v1","in_flight":[{"id":"work","state":"working"}],"gates":[],"landed":[],
        "decisions_open":[{"id":"secret-mate/plan","owner":"secret-mate"}],"secondmates":[{"id":"secret-mate"}]}'; exit"#;
    crate::prepend(
        &office.captain,
        "fm-bearings-snapshot.sh",
        &format!(r#"[ -n "$FM_STATE_OVERRIDE" ] || {{ {mirror}; }}"#),
    );
    let (limited, whole) = (
        office.invite("limited", "captain", &["--home", "Captain"]),
        office.invite("whole", "captain", &[]),
    );
    runtime().block_on(async {
        let first_board = async |invitation: &str| {
            let (mut updates, mut seen) = (
                server
                    .client(invitation)
                    .await
                    .watch(signed(WatchRequest {}, invitation))
                    .await
                    .unwrap()
                    .into_inner(),
                String::new(),
            );
            while !seen.contains("Roster") {
                let update = tokio::time::timeout(PATIENCE, updates.message()).await;
                seen += &format!("{:?}", update.unwrap().unwrap().unwrap());
            }
            seen
        };
        let refresh = read(&captain, "refresh", "");
        server
            .client(&whole)
            .await
            .read(signed(refresh, &whole))
            .await
            .unwrap();
        walk(&server, &whole, &whole, &mate, "work").await;
        let started = std::time::Instant::now();
        while !first_board(&whole).await.contains("\"plan\"") {
            assert!(started.elapsed() < PATIENCE, "the mirror never came");
            tokio::time::sleep(std::time::Duration::from_millis(100)).await;
        }
        let seen = first_board(&limited).await;
        assert!(
            seen.contains("work") && !seen.contains("secret-mate") && !seen.contains(&mate),
            "{seen}"
        );
        assert_eq!(
            walk(&server, &limited, &limited, &mate, "work").await[2..6],
            [NotFound; 4]
        );
        for name in ["secret-mate", "fm-secret-mate"] {
            assert_eq!(
                walk(&server, &limited, &limited, &captain, name).await[2..4],
                [NotFound; 2]
            );
        }
        assert_eq!(
            walk(&server, &limited, &limited, &captain, "work").await[2..4],
            [Ok; 2]
        );
    });
}

#[test]
fn one_order_acts_once_and_requests_are_bounded() {
    let (office, server, [captain, _]) = office();
    let worker = office.worker(&office.captain, "work");
    let invitation = office.invite("c", "captain", &[]);
    runtime().block_on(async {
        let mut client = server.client(&invitation).await;
        let order = |text: String| Order {
            id: "0123456789abcdef".into(),
            ..order(&captain, "work", action::What::Steer(text))
        };
        assert_eq!(
            client
                .submit(signed(
                    order("x".repeat(fleet_proto::REQUEST_BYTES)),
                    &invitation
                ))
                .await
                .unwrap_err()
                .code(),
            OutOfRange
        );
        let escape = Order {
            id: "../../../tokens".into(),
            ..order("once".into())
        };
        assert_eq!(
            client
                .submit(signed(escape, &invitation))
                .await
                .unwrap_err()
                .code(),
            FailedPrecondition
        );
        for _ in 0..2 {
            assert_eq!(
                client
                    .submit(signed(order("once".into()), &invitation))
                    .await
                    .unwrap()
                    .get_ref()
                    .stage(),
                Stage::Recorded
            );
        }
        let mut health =
            tonic_health::pb::health_client::HealthClient::new(server.channel(&invitation).await);
        let reply = health
            .check(tonic_health::pb::HealthCheckRequest::default())
            .await
            .unwrap();
        assert_eq!(
            reply.get_ref().status(),
            tonic_health::pb::health_check_response::ServingStatus::Serving
        );
    });
    assert_eq!(worker.heard(), ["Captain: once"]);
}

#[test]
fn a_caller_that_shows_no_token_is_hung_up_on() {
    use tokio::io::AsyncReadExt;
    let (office, server, _) = office();
    let invitation: tls::Invitation = office.invite("v", "viewer", &[]).parse().unwrap();
    runtime().block_on(async {
        let mut mute = tokio::net::TcpStream::connect(&server.address)
            .await
            .unwrap();
        let mut idle = invitation
            .dial(&server.address, tls::ALPN_CLIENT)
            .await
            .unwrap();
        let closed = async {
            (
                mute.read_to_end(&mut Vec::new()).await.ok(),
                idle.read_to_end(&mut Vec::new()).await.ok(),
            )
        };
        assert!(tokio::time::timeout(PATIENCE, closed).await.is_ok());
    });
}
