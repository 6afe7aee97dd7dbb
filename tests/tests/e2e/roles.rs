//! Every verb and every read, by every role, through every door and over every route. The lists are
//! the model's own, so none can be left out.

use crate::every_route;
use fleet_model::{
    reads::{ReadKind, Target},
    verbs::{Action, Verb},
};
use fleet_tests::*;
use tonic::Code;

/// A member, and how the server refuses them. `None` if it lets them in.
struct Member {
    name: &'static str,
    invitation: String,
    has_a_browser: bool,
    refusal: Option<(Code, u16)>,
}

fn members(office: &World, own_homes: &[&str]) -> Vec<Member> {
    let own: Vec<&str> = own_homes
        .iter()
        .flat_map(|label| ["--home", label])
        .collect();
    let (forbidden, unseen) = (
        Some((Code::PermissionDenied, 403)),
        Some((Code::NotFound, 404)),
    );
    let roles: [(_, _, &[&str], _); _] = [
        ("viewer", "viewer", &[], forbidden),
        ("host", "host", &[], forbidden),
        ("outsider", "captain", &["--home", "elsewhere"], unseen),
        ("insider", "captain", &own, None),
        ("captain", "captain", &[], None),
    ];
    let member = |(name, role, flags, refusal)| Member {
        name,
        invitation: office.invite(name, role, flags),
        has_a_browser: role != "host",
        refusal,
    };
    roles.into_iter().map(member).collect()
}

/// It is sound in itself, and is about nothing that waits, so whoever is let in changes little.
fn order_of(verb: Verb, home: &str, receipt: &str) -> fleet_proto::Order {
    let fields = [
        ("text", "yes"),
        ("digest", "0"),
        ("until", "2999-01-01"),
        ("receipt", receipt),
    ];
    let action = fields
        .iter()
        .fold(Action::new(verb, "work"), |it, (name, value)| {
            it.with(name, value)
        });
    let action = if verb == Verb::Press {
        action.with("key", "esc")
    } else {
        action
    };
    order(
        home,
        "work",
        fleet_proto::Action::from(&action).what.unwrap(),
    )
}

#[test]
fn only_a_captain_of_that_home_is_let_in() {
    let (office, laptop) = (World::default(), World::default());
    office.config("controls = true\nundo_secs = 0");
    office.local_mate("elsewhere");
    let mut homes = Vec::from(every_route(&office));
    homes.push(("captain@skiff", laptop.captain.clone()));
    homes
        .iter()
        .for_each(|(_, home)| home.start("work", "Work", "working: on").unwrap());
    let server = Server::with_web(&office);
    let flags = ["--allow-writes", "--share-conversations"];
    let _dialler = server.dial_in(
        &laptop,
        &office.invite("skiff", "host", &[]),
        &[&laptop.captain],
        &flags,
    );
    office.log_in(&server, &office.invite("owner", "captain", &[]));
    let board = office.watch(&["--server", &server.address]);
    let labels: Vec<&str> = homes.iter().map(|(label, _)| *label).collect();
    let ids: Vec<String> = labels
        .iter()
        .map(|it| board.until_fresh(it)["id"].as_str().unwrap().into())
        .collect();
    let members = members(&office, &labels);
    let owner = &members.last().unwrap().invitation;
    for (label, home) in labels.iter().zip(&ids) {
        let mut team = runtime().block_on(server.client(owner));
        let earlier = order_of(Verb::Reconcile, home, "");
        runtime()
            .block_on(team.submit(signed(earlier.clone(), owner)))
            .unwrap();
        for member in &members {
            let mut team = runtime().block_on(server.client(&member.invitation));
            let check = |what: &str, code: Option<Code>| {
                let denial =
                    code.filter(|it| [Code::PermissionDenied, Code::NotFound].contains(it));
                assert_eq!(
                    denial,
                    member.refusal.map(|it| it.0),
                    "{what} in {label} by {}: {code:?}",
                    member.name
                );
            };
            for verb in Verb::all() {
                let sent = team.submit(signed(
                    order_of(verb, home, &earlier.id),
                    &member.invitation,
                ));
                check(
                    verb.name(),
                    runtime().block_on(sent).err().map(|it| it.code()),
                );
            }
            // What a captain reads may not be there, which is said in the same way.
            for kind in ReadKind::all().filter(|_| member.refusal.is_some()) {
                let task = if kind.takes(&Target::Home) {
                    ""
                } else {
                    "work"
                };
                let asked = team.read(signed(read(home, kind.into(), task), &member.invitation));
                check(
                    kind.into(),
                    runtime().block_on(asked).err().map(|it| it.code()),
                );
            }
            if member.has_a_browser {
                check_browser(&office, member, home, &earlier.id);
            }
        }
    }
}

/// A browser may send only so much in a minute, so each home gets a new one.
fn check_browser(office: &World, member: &Member, home: &str, receipt: &str) {
    let browser = WebClient::pair(
        &office
            .run("aggregator", &["device", "pair", member.name], "")
            .stdout,
    );
    for verb in Verb::all() {
        let id = fleet_proto::random_hex(8);
        let form = [
            ("verb", verb.name()),
            ("order", &id),
            ("home", home),
            ("id", "work"),
            ("receipt", receipt),
        ];
        let reply = browser.post("/orders", &form);
        let denial = Some(reply.status).filter(|it| [403, 404].contains(it));
        assert!(
            denial == member.refusal.map(|it| it.1) && reply.status < 429,
            "{verb:?} by {}: {reply:?}",
            member.name
        );
    }
}
