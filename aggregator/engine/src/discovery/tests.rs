use super::*;
use crate::settings::tests::load;
use sample::{Fleet, Home};

fn fleet() -> (tempfile::TempDir, Fleet, Home) {
    let dir = tempfile::tempdir().unwrap();
    let fleet = Fleet::create(dir.path()).unwrap();
    let captain = fleet.captain().unwrap();
    fleet.mate(&captain, "reef", Some("box")).unwrap();
    fleet.mate(&captain, "harbor", None).unwrap();
    (dir, fleet, captain)
}

fn find(fleet: &Fleet, files: &[(&str, &str)], variables: &[(&str, &str)]) -> Found {
    discover(
        &load(&fleet.account(), files, variables).unwrap(),
        &DialInHosts::new(),
        &[],
        &[],
    )
}

fn labels(found: &Found) -> Vec<&str> {
    found
        .locations
        .iter()
        .map(|location| location.label.as_str())
        .collect()
}

#[test]
fn the_registry_gives_local_and_remote_mates() {
    let (_dir, fleet, _) = fleet();
    let found = find(&fleet, &[], &[]);
    assert_eq!(labels(&found), ["captain", "harbor", "reef"]);
    assert_eq!(
        (
            &found.locations[2].parent,
            found.locations[2].relay.is_some()
        ),
        (&found.locations[0].id, true)
    );
}

#[test]
fn named_homes_always_show_and_the_variable_beats_the_file() {
    let (_dir, fleet, _) = fleet();
    let conf = "\u{feff}# mine\r\n\r\n file = ~/harbor/ \r\ngone=/nowhere/浮 \
                标\r\nAll=/elsewhere\r\nnonsense\r\n";
    let found = find(
        &fleet,
        &[("OLD/homes.conf", conf)],
        &[("FM_FLOW_HOMES", "main=~/firstmate, var=~/harbor")],
    );
    assert_eq!(labels(&found), ["main", "All-2", "gone", "var", "reef"]);
    assert_eq!(
        (
            found.locations[2].path.as_str(),
            found.locations[3].mate.as_str()
        ),
        ("/nowhere/浮 标", "harbor")
    );
    assert!(
        found.notices[0].contains("homes.conf: line 6"),
        "{:?}",
        found.notices
    );
}

#[test]
fn an_extra_home_is_the_captains_only_if_it_is_so_labelled() {
    let (_dir, fleet, _) = fleet();
    assert_eq!(
        labels(&find(
            &fleet,
            &[],
            &[("FM_FLOW_HOMES", "~/docs side=~/side")]
        )),
        ["captain", "docs", "harbor", "side", "reef"]
    );
    let found = find(
        &fleet,
        &[],
        &[("FM_FLOW_HOMES", "old=~/firstmate captain=~/side")],
    );
    assert_eq!(labels(&found), ["captain", "harbor", "old", "reef"]);
}

#[test]
fn homes_only_closes_the_list_unless_it_is_empty() {
    let (_dir, fleet, _) = fleet();
    assert_eq!(
        find(&fleet, &[], &[("FM_FLOW_HOMES_ONLY", "1")])
            .locations
            .len(),
        3
    );
    let found = find(
        &fleet,
        &[],
        &[
            ("FM_FLOW_HOMES_ONLY", "1"),
            ("FM_FLOW_HOMES", "~/firstmate"),
        ],
    );
    assert_eq!(
        (labels(&found), found.locations[0].mirror_mates),
        (vec!["captain"], true)
    );
}

#[test]
fn a_spare_treehouse_slot_is_hidden_until_it_is_leased_or_crewed() {
    let (_dir, fleet, _) = fleet();
    let slot = |number| {
        let home = Home::create(
            &fleet
                .account()
                .join(format!(".treehouse/pool/{number}/firstmate")),
        )
        .unwrap();
        std::fs::remove_file(home.dir.join("data/backlog.md")).unwrap();
        home.dir.to_string_lossy().into_owned()
    };
    let (leased, _spare, crewed) = (slot(1), slot(2), slot(3));
    let state = format!(r#"{{"worktrees":[{{"path":"{leased}","lease_holder":"demo"}}]}}"#);
    let settings = load(
        &fleet.account(),
        &[(".treehouse/pool/treehouse-state.json", &state)],
        &[],
    )
    .unwrap();
    let found = discover(&settings, &DialInHosts::new(), &[crewed], &[]);
    assert_eq!(
        labels(&found),
        ["captain", "2ndmate-demo", "3", "harbor", "reef"]
    );
}

#[test]
fn one_path_on_two_hosts_is_two_homes() {
    let (_dir, fleet, captain) = fleet();
    let config = format!("[[home]]\nhost = 'far'\npath = '{}'", captain.dir.display());
    assert_eq!(
        labels(&find(&fleet, &[("NEW/config.toml", &config)], &[])),
        ["captain", "harbor", "far", "reef"]
    );
}

#[test]
fn a_vanished_captain_keeps_its_tab_and_its_mates() {
    let (_dir, fleet, captain) = fleet();
    let settings = load(&fleet.account(), &[], &[]).unwrap();
    let before = discover(&settings, &DialInHosts::new(), &[], &[]);
    std::fs::remove_dir_all(captain.dir).unwrap();
    assert_eq!(
        discover(&settings, &DialInHosts::new(), &[], &before.locations),
        before
    );
}
