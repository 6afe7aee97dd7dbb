use super::*;
use proptest::prelude::*;
use std::{fs, path::Path};

pub(crate) const OLD: &str = ".config/herdr/plugins/config/herdr-firstmate-flow";

/// Settings for an account that holds these files.
pub(crate) fn load(
    account: &Path,
    files: &[(&str, &str)],
    variables: &[(&str, &str)],
) -> Result<Settings, BadSettings> {
    for (name, text) in files {
        let path = account.join(
            name.replace("OLD", OLD)
                .replace("NEW", ".config/fleet-deck"),
        );
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    layers::merge(Surroundings {
        account: account.into(),
        config: account.join(".config/fleet-deck"),
        state: account.join("state"),
        cache: account.join("cache"),
        variables: variables
            .iter()
            .map(|(name, value)| (name.to_string(), value.to_string()))
            .collect(),
    })
}

fn with(files: &[(&str, &str)], variables: &[(&str, &str)]) -> Result<Settings, BadSettings> {
    load(tempfile::tempdir().unwrap().path(), files, variables)
}

#[test]
fn each_source_beats_the_one_below() {
    let files = [
        ("OLD/bearings_secs", " 11\r\n"),
        ("NEW/config.toml", "bearings_secs = 12"),
    ];
    let variables = [
        ("FM_FLOW_BEARINGS_SECS", "13"),
        ("FLEET_DECK_BEARINGS_SECS", "14"),
    ];
    let rest = |files, variables| with(files, variables).unwrap().pace().rest_secs;
    let rests = [
        rest(&[], &[]),
        rest(&files[..1], &[]),
        rest(&files, &[]),
        rest(&files, &variables[..1]),
        rest(&files, &variables),
    ];
    assert_eq!(rests, [20, 11, 12, 13, 14]);
}

#[test]
fn every_old_setting_is_honoured() {
    let files = [
        ("OLD/show_landed", "0"),
        ("OLD/wake_owner", "nope"),
        ("OLD/homes_only", "YES"),
        ("OLD/hide_answered_calls", "off"),
        ("OLD/bearings_timeout", "1"),
        ("OLD/debug_log", ""),
    ];
    let variables = [
        ("FM_FLOW_REFRESH_SECS", "0.1"),
        ("FM_FLOW_AGENT_STATS_SECS", "99"),
        ("FM_FLOW_WHEEL_ROWS", "20"),
        ("FM_FLOW_LANDED_LIMIT", "many"),
        ("FM_FLOW_ALL", "1"),
        ("FM_FLOW_ANSWER_MATCH", "Content"),
    ];
    let settings = with(&files, &variables).unwrap();
    assert_eq!(
        (
            settings.show_landed,
            settings.wake_owner,
            settings.homes_only,
            settings.hide_answered_calls
        ),
        (false, false, true, false)
    );
    assert_eq!(
        settings.pace(),
        Pace {
            rest_secs: 20,
            timeout_secs: 5,
            tick_ms: 250,
            stats_ms: 30_000,
            all_rows: true
        }
    );
    assert_eq!(
        (
            settings.wheel_rows,
            settings.landed_limit,
            settings.answer_match
        ),
        (8, 10, AnswerMatch::Content)
    );
    assert!(settings.debug_log.unwrap().ends_with("debug_log.log"));
    assert!(settings.notices[0].contains("FM_FLOW_LANDED_LIMIT"));
}

#[test]
fn a_wrong_setting_is_named_with_its_line() {
    for (text, expected) in [
        (
            "# read_onyl\n\nread_onyl = true",
            "line 3: unknown field `read_onyl`",
        ),
        (
            "[[home]]\npath = '/a'\nmay_slep = true",
            "line 3: unknown field `may_slep`",
        ),
        ("\nwheel_rows = 'many'", "line 2"),
        ("\n[[home]]\npath = '/a'\nread_only = 'perhaps'", "line 4"),
        ("\nread_only = ", "line 2"),
        ("read_only = true\nREAD_ONLY = false", "set twice"),
        (
            "[[home]]\nlabel = 'far'\nhost = 'box'",
            "line 2: this [[home]] needs a path",
        ),
        ("[[home]]\npath = '/a'\nhost = '-oProxyCommand=x'", "line 3"),
        ("version = 2\nnew_thing = 1", "newer Fleet Deck"),
    ] {
        let error = with(&[("NEW/config.toml", text)], &[])
            .unwrap_err()
            .to_string();
        assert!(
            error.contains("config.toml") && error.contains(expected),
            "{error}"
        );
    }
    assert!(
        with(&[], &[("FLEET_DECK_SSH_CLIENT", "putty")])
            .unwrap_err()
            .to_string()
            .contains("FLEET_DECK_SSH_CLIENT")
    );
    assert!(
        with(&[], &[("FLEET_DECK_REDONLY", "1")]).unwrap().notices[0]
            .contains("FLEET_DECK_REDONLY")
    );
}

#[test]
fn the_example_config_loads_with_every_line_switched_on() {
    let example = include_str!("../../../../deploy/config.example.toml");
    let all: Vec<&str> = example
        .lines()
        .map(|line| {
            line.strip_prefix('#')
                .filter(|rest| !rest.starts_with(' '))
                .unwrap_or(line)
        })
        .collect();
    assert!(
        !with(&[("NEW/config.toml", &all.join("\n"))], &[])
            .unwrap()
            .home
            .is_empty()
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, ..crate::seeded() })]
    #[test]
    fn the_way_the_file_is_saved_changes_nothing(
        path in "/[a-zé浮 ]{0,8}x",
        end in "( {0,2}\r?\n){1,2}",
    ) {
        let home = format!("[[Home]]{end}  Path = '{path} '{end}");
        let text = format!("\u{feff}SSH_Client = ' System'{end}{home}[notify]{end}on = ['LOST']");
        let settings = with(&[("NEW/config.toml", &text)], &[]).unwrap();
        prop_assert_eq!(settings.ssh_client, SshClient::System);
        prop_assert_eq!(settings.notify.topics(), [Topic::Lost]);
        prop_assert_eq!(settings.home, [HomeSettings { path, ..HomeSettings::default() }]);
    }
}
