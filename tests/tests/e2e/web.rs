//! Who may see and do what over HTTP. `browser.rs` has what needs a real browser.

use fleet_tests::*;
use std::fs;

const ORDER: &str = "0123456789abcdef";

/// The fields of the form that answers the one call on the list.
pub(crate) fn answer_form(client: &WebClient) -> Vec<(String, String)> {
    let need = client.see("/", "href=\"/need?").after("href=\"/need?");
    let part = client
        .get(&format!("/need?{need}"))
        .after("data-part=\"/parts/decision");
    client
        .get(&format!("/parts/decision{part}"))
        .is(200, "Send answer")
        .hidden_fields()
}

pub(crate) fn answer(
    client: &WebClient,
    form: &[(String, String)],
    order: &str,
    text: &str,
) -> Reply {
    let mut fields: Vec<(&str, &str)> = form
        .iter()
        .map(|(name, value)| (&**name, &**value))
        .collect();
    fields.extend([("order", order), ("text", text), ("close", "release")]);
    client.post("/orders", &fields)
}

pub(crate) fn undo(client: &WebClient, home: &str, receipt: &str) -> Reply {
    let order = fleet_proto::random_hex(8);
    client.post(
        "/orders",
        &[
            ("verb", "withdraw"),
            ("home", home),
            ("receipt", receipt),
            ("order", &order),
        ],
    )
}

pub(crate) fn home_id(world: &World, label: &str) -> String {
    world.home(label)["id"].as_str().unwrap().into()
}

#[test]
fn a_link_pairs_once_and_a_preview_does_not_use_it_up() {
    let world = World::default();
    world.captain.call("ask", "Which secret?", "why").unwrap();
    world
        .deck(&["web", "pair"])
        .ends(1, "no board has been served");
    let web = Web::start(&world);
    let stranger = WebClient::stranger(&web.link);
    for path in ["/", "/board", "/live?page=/", "/parts/brief?id=ask"] {
        assert!(!stranger.get(path).is(401, "").body.contains("secret"));
    }
    stranger
        .get(&web.link[stranger.origin.len()..])
        .is(200, "Pair this browser");
    let paired = stranger
        .post(
            "/pair",
            &[("link", &format!(" {} ", web.link.to_uppercase()))],
        )
        .is(303, "");
    let cookie = paired.headers["set-cookie"].to_str().unwrap();
    assert!(
        cookie.contains("HttpOnly") && cookie.contains("SameSite=Lax"),
        "{cookie}"
    );
    stranger
        .post("/pair", &[("link", &web.link)])
        .is(403, "has been used");

    let (link, file) = (
        world.deck(&["web", "pair"]).stdout,
        world.path(".local/state/fleet-deck/devices.json"),
    );
    let mut stored: serde_json::Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    assert!(
        !stored
            .to_string()
            .contains(link.trim().rsplit('/').next().unwrap())
    );
    let expiry = &mut stored["data"]["pairings"][0]["expires_at"];
    *expiry = (expiry.as_i64().unwrap() - 600).into();
    fs::write(&file, stored.to_string()).unwrap();
    stranger
        .post("/pair", &[("link", &link)])
        .is(403, "has expired");
    assert!((0..20).any(|_| stranger.post("/pair", &[("link", "guess")]).status == 429));
}

#[test]
fn a_revoked_browser_loses_its_open_page() {
    let world = World::default();
    let web = Web::start(&world);
    let client = WebClient::pair(&web.link);
    let page = client.follow("/");
    let device = world.deck(&["web", "devices", "--json"]).json()["devices"][0].take();
    assert_eq!(device["name"], "Test phone");
    let unused = client.post("/devices/link", &[]).after("readonly value=\"");
    let for_a_new_phone = world.deck(&["web", "pair"]).ends(0, "/pair/").stdout;
    world
        .deck(&["web", "revoke", "nobody"])
        .ends(1, "no device has the id");
    world
        .deck(&["web", "revoke", device["id"].as_str().unwrap()])
        .ends(0, "");
    eventually("it is refused", || client.get("/").status == 401);
    let again = WebClient::stranger(&unused).post("/pair", &[("link", &unused), ("name", "Back")]);
    assert!(!again.headers.contains_key("set-cookie"));
    WebClient::pair(&for_a_new_phone)
        .get("/")
        .is(200, "Needs you");
    world.captain.call("ask", "Which secret?", "why").unwrap();
    assert!(!page.collect::<String>().contains("secret"));
}

#[test]
fn other_sites_and_oversized_requests_are_refused() {
    let world = World::default();
    let web = Web::start(&world);
    let client = WebClient::pair(&web.link);
    client
        .send("GET", "/", &[("host", "board.example.com")], String::new())
        .is(421, "not served under that name");
    for origin in [
        &[("origin", "https://other.example.com")][..],
        &[("origin", "null")],
        &[],
    ] {
        client
            .send("POST", "/orders", origin, String::new())
            .is(403, "own page");
    }
    client
        .post("/orders", &[("text", &"a".repeat(270_000))])
        .is(413, "");
    client.get("/nowhere").is(404, "no such page");
    let policy = client.get("/").headers["content-security-policy"].clone();
    assert!(
        policy
            .to_str()
            .unwrap()
            .starts_with("default-src 'none'; script-src 'self';")
    );
    assert!((0..200).any(|_| client.post("/orders", &[]).status == 429));
    world
        .deck(&["web", "--listen", "0.0.0.0:0"])
        .ends(2, "is not loopback");
}

#[test]
fn an_answer_is_sent_once_and_only_to_the_question_that_was_shown() {
    let world = World::default();
    world.config("undo_secs = 0");
    world.captain.call("ask", "To staging?", "why").unwrap();
    let web = Web::start(&world);
    let client = WebClient::pair(&web.link);
    let stale = answer_form(&client);
    world.captain.call("ask", "To production?", "why").unwrap();
    client.see("/", "To production?");
    answer(&client, &stale, ORDER, "yes").is(409, "has changed");
    let form = answer_form(&client);
    answer(&client, &form, ORDER, &"a".repeat(8193)).is(409, "8193 bytes");
    for _ in 0..3 {
        answer(&client, &form, ORDER, "no").is(202, "");
    }
    client.see("/receipts", "recorded");
    answer(&client, &form, "fedcba9876543210", "no").is(409, "");
    assert_eq!(world.captain.read("state/intake.log"), "ask\tno\trelease\n");
}

#[test]
fn stopping_sends_a_decision_that_still_waits() {
    let world = World::default();
    world.config("undo_secs = 60");
    world.captain.call("ask", "Which?", "why").unwrap();
    let mut web = Web::start(&world);
    let client = WebClient::pair(&web.link);
    let form = answer_form(&client);
    answer(&client, &form, ORDER, "undone").is(202, "");
    answer(&client, &form, "1111111111111111", "rival").is(409, "undo that first");
    undo(&client, &home_id(&world, "captain"), ORDER).is(202, "");
    answer(&client, &form, "2222222222222222", "meant").is(202, "");
    web.running.process().signal(Signal::TERM);
    assert_eq!(web.running.exit_code(), Some(0));
    assert_eq!(
        world.captain.read("state/intake.log"),
        "ask\tmeant\trelease\n"
    );
}

/// Every page and part about the home's tasks, and the first update of each page.
pub(crate) fn all_that_is_sent(client: &WebClient, home: &str) -> String {
    let query = format!("?home={home}&id=ask&which=call");
    let pages = [
        "/",
        "/need",
        "/board",
        "/task",
        "/history",
        "/receipts",
        "/thread",
        "/usage",
        "/hosts",
        "/wall",
        "/settings",
    ];
    let pages = pages
        .into_iter()
        .flat_map(|page| [page.to_owned(), format!("{page}{query}")]);
    let pages = pages.flat_map(|page| {
        [
            client.get(&page).is(200, "").body,
            client.follow(&page).next().unwrap(),
        ]
    });
    let parts = [
        "decision", "brief", "report", "screen", "context", "chat", "usage", "diff",
    ];
    pages
        .chain(parts.map(|part| client.get(&format!("/parts/{part}{query}")).body))
        .collect()
}

#[test]
fn a_teams_roles_and_limits_hold_on_every_page() {
    let world = World::default();
    world.config("undo_secs = 0");
    let (reef, _lagoon) = (world.local_mate("reef"), world.local_mate("lagoon"));
    reef.call("ask", "Which coral?", "why").unwrap();
    reef.card("ask", r#""title":"t","about":"CARD-TEXT","options":[]"#)
        .unwrap();
    reef.write("data/ask/brief.md", "BRIEF-TEXT").unwrap();
    let (_server, home) = (Server::with_web(&world), home_id(&world, "reef"));
    let captain = WebClient::of_member(&world, "dana", "captain", &[]);
    let viewer = WebClient::of_member(&world, "vic", "viewer", &[]);
    let limited = WebClient::of_member(&world, "lee", "captain", &["--home", "lagoon"]);
    world.invite("laptop", "host", &[]);
    world
        .run("aggregator", &["device", "pair", "laptop"], "")
        .ends(1, "host");

    let form = answer_form(&captain);
    let message = [
        ("verb", "message"),
        ("home", &home),
        ("text", "MESSAGE-TEXT"),
        ("order", "3333333333333333"),
    ];
    captain.post("/orders", &message).is(202, "");
    captain.see("/receipts", "MESSAGE-TEXT");
    let sent = [&captain, &viewer, &limited].map(|client| all_that_is_sent(client, &home));
    let who_gets = |words: &str| sent.each_ref().map(|it| it.contains(words));
    assert_eq!(who_gets("Which coral?"), [true, true, false]);
    assert_eq!(who_gets("reef"), [true, true, false]);
    assert_eq!(
        ["BRIEF-TEXT", "MESSAGE-TEXT"].map(who_gets),
        [[true, false, false]; 2]
    );
    assert!(!sent[1].contains("CARD-TEXT") && !sent[2].contains("CARD-TEXT"));

    answer(&viewer, &form, ORDER, "yes").is(403, "viewer");
    answer(&limited, &form, ORDER, "yes").is(404, "");
    answer(&captain, &form, ORDER, "yes").is(202, "");
    captain.see("/receipts", "recorded");
    assert_eq!(reef.read("state/intake.log"), "ask\tyes\trelease\n");
    let audit =
        fs::read_to_string(world.path(".local/state/fleet-deck/server/audit.jsonl")).unwrap();
    assert!(
        ["vic", "lee", "dana"]
            .iter()
            .all(|who| audit.contains(&format!("\"{who}\""))),
        "{audit}"
    );
    world
        .run("aggregator", &["token", "revoke", "dana"], "")
        .ends(0, "");
    eventually("the token's browser is out", || {
        captain.get("/").status == 401
    });
}

/// People bookmark these, and an installed app or a notification that was sent long ago opens them.
#[test]
fn the_addresses_that_are_meant_to_last_are_served() {
    let world = World::default();
    world.captain.call("ask", "Which way?", "why").unwrap();
    let (home, web) = (home_id(&world, "captain"), Web::start(&world));
    let client = WebClient::pair(&web.link);
    let about_the_call = [
        "/".to_owned(),
        "/wall".into(),
        format!("/board?home={home}&filter=way&show=captains_call"),
        format!("/task?home={home}&id=ask"),
        format!("/need?home={home}&id=ask&which=call"),
    ];
    for address in about_the_call {
        client.see(&address, "Which way?");
    }
    for address in [
        "/history",
        "/receipts",
        "/thread",
        "/hosts",
        "/settings",
        "/worker.js",
        "/manifest.json",
    ] {
        client.get(address).is(200, "");
    }
}

#[test]
fn what_version_1_stored_of_browsers_still_opens() {
    let world = World::default();
    world.write(
        ".local/state/fleet-deck/devices.json",
        include_str!("../../fixtures/web-v1/devices.json"),
    );
    world.write(
        ".local/state/fleet-deck/uptime.json",
        include_str!("../../fixtures/web-v1/uptime.json"),
    );
    let web = Web::start(&world);
    let client = WebClient {
        cookie: "fleet-deck-0000beef=fixture".into(),
        ..WebClient::stranger(&web.link)
    };
    client
        .get("/settings")
        .is(200, "Old phone")
        .is(200, "value=\"22:00\"");
}

#[test]
fn the_edges_of_a_request_are_refused_in_words_and_a_proxy_may_drop_the_port() {
    let world = World::default();
    world.config("[web]\nurl = 'https://board.example.com:8443'");
    let port = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let mut deck = world.start("deck", &["web", "--listen", &port.to_string()]);
    let link = deck
        .first_line()
        .replace("https://board.example.com:8443", &format!("http://{port}"));
    let client = WebClient::pair(&link);
    let get = |header| client.send("GET", "/", &[header], String::new());
    let page = get(("host", "board.example.com")).is(200, "Needs you");
    assert!(
        page.headers["set-cookie"]
            .to_str()
            .unwrap()
            .contains("Secure")
    );
    get(("host", "board.example.com:9")).is(421, "url");
    assert_eq!(get(("x-padding", &"x".repeat(40_000))).status, 431);
    client
        .post("/orders", &[("text", &"x".repeat(270_000))])
        .is(413, "attach it as a file");
}
