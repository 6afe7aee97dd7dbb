//! Stacks the sources of settings, weakest first, and names the one that is wrong.

use super::{
    BadSettings, Settings, Surroundings,
    file::{self, Table, decode, tidy},
};
use config::{ConfigError, Value};
use fleet_os::files;

/// Each top-level setting, with the ending of its `FM_FLOW_` variable if it has one, and whether
/// Captain's Deck kept it in a file of the same name.
const SCALARS: [(&str, &str, bool); 23] = [
    ("read_only", "", false),
    ("controls", "", false),
    ("homes_only", "HOMES_ONLY", true),
    ("wake_owner", "WAKE", true),
    ("hide_answered_calls", "HIDE_ANSWERED", true),
    ("answer_match", "ANSWER_MATCH", false),
    ("show_landed", "SHOW_LANDED", true),
    ("landed_limit", "LANDED_LIMIT", false),
    ("all_rows", "ALL", false),
    ("wheel_rows", "WHEEL_ROWS", false),
    ("tick_secs", "TICK_SECS", false),
    ("agent_stats_secs", "AGENT_STATS_SECS", false),
    ("bearings_secs", "BEARINGS_SECS", true),
    ("bearings_timeout", "BEARINGS_TIMEOUT", true),
    ("debug_log", "DEBUG", true),
    ("repository", "", false),
    ("keyring", "", false),
    ("ssh_config", "", false),
    ("ssh_client", "", false),
    ("server", "", false),
    ("undo_secs", "", false),
    ("first_mate_secs", "", false),
    ("history_days", "", false),
];

/// `FLEET_DECK_` variables that are read elsewhere.
const OTHER_VARIABLES: [&str; 2] = ["HOMES", "RUNTIME_DIR"];

pub(super) fn merge(surroundings: Surroundings) -> Result<Settings, BadSettings> {
    let (mut table, mut notices) = (Table::new(), Vec::new());
    // Captain's Deck let a bad value pass, so its sources only earn a notice.
    let mut forgiving =
        |table: &mut Table, key: &str, text: &str, source: &str| match scalar(key, text) {
            Ok(value) => drop(table.insert(key.into(), value)),
            // Any other word switches a switch off. A switch takes "off", but unlike a number not
            // "2".
            Err(_) if scalar(key, "off").is_ok() && scalar(key, "2").is_err() => {
                drop(table.insert(key.into(), false.into()))
            }
            Err(_) => notices.push(format!(
                "{source} is ignored: {text:?} is not a value for {key}"
            )),
        };
    for (key, ..) in SCALARS.iter().filter(|(.., in_file)| *in_file) {
        let Some(file) = surroundings.old_file(key) else {
            continue;
        };
        let source = file.display().to_string();
        let text = files::read_exactly(&file)
            .map_err(|error| BadSettings(format!("{source}: {error}")))?;
        match text.trim() {
            "" if *key == "debug_log" => {
                forgiving(&mut table, key, &format!("{source}.log"), &source)
            }
            "" => {}
            text => forgiving(&mut table, key, text, &source),
        }
    }
    table.extend(file::read(&surroundings.config.join("config.toml"))?);
    let old_names = SCALARS.iter().map(|(key, ending, _)| (*key, *ending));
    for (key, ending) in [("tick_secs", "REFRESH_SECS")].into_iter().chain(old_names) {
        if let Some((name, text)) = surroundings
            .variables
            .get_key_value(&format!("FM_FLOW_{ending}"))
        {
            forgiving(&mut table, key, text, name);
        }
    }
    for (name, text) in &surroundings.variables {
        let Some(ending) = name.strip_prefix("FLEET_DECK_") else {
            continue;
        };
        let key = ending.to_lowercase();
        if SCALARS.iter().any(|(known, ..)| *known == key) {
            let value = scalar(&key, text)
                .map_err(|error| BadSettings(format!("{name}: {error}; correct or unset it")))?;
            table.insert(key, value);
        } else if !OTHER_VARIABLES.contains(&ending) {
            notices.push(format!("{name} is not a setting; see docs/settings.md"));
        }
    }
    let mut settings = decode(table).map_err(|error| BadSettings(error.inner().to_string()))?;
    let paths = [
        &mut settings.debug_log,
        &mut settings.ssh_config,
        &mut settings.serve.certificate,
        &mut settings.serve.key,
        &mut settings.web.certificate,
        &mut settings.web.key,
    ];
    for path in paths.into_iter().flatten() {
        *path = surroundings.expand(&path.to_string_lossy());
    }
    settings.wheel_rows = settings.wheel_rows.clamp(1, 8);
    settings.history_days = settings.history_days.max(1);
    Ok(Settings {
        surroundings,
        notices,
        ..settings
    })
}

fn scalar(key: &str, text: &str) -> Result<Value, ConfigError> {
    let value = tidy(key, text.into());
    decode([(key.to_owned(), value.clone())].into())
        .map(|_| value)
        .map_err(|error| error.into_inner())
}
