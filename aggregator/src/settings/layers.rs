//! Stacks the sources of settings, weakest first, and names the one that is wrong.

use super::{BadSettings, Settings, Surroundings};
use config::{Config, ConfigError, FileFormat, Map, Source, Value, ValueKind};
use firstmate::files;
use std::{io::ErrorKind, path::PathBuf};

/// Each top-level setting, with the ending of its `FM_FLOW_` variable if it has one, and whether
/// Captain's Deck kept it in a file of the same name.
const SCALARS: [(&str, &str, bool); 18] = [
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
    ("ssh_config", "", false),
    ("ssh_client", "", false),
    ("server", "", false),
];

/// `FLEET_DECK_` variables that are read elsewhere.
const OTHER_VARIABLES: [&str; 2] = ["HOMES", "RUNTIME_DIR"];

type Table = Map<String, Value>;

pub(super) fn merge(surroundings: Surroundings) -> Result<Settings, BadSettings> {
    let (mut table, mut notices) = (Table::new(), Vec::new());
    // Captain's Deck let a bad value pass, so its sources only earn a notice.
    let mut forgiving =
        |table: &mut Table, key: &str, text: &str, source: &str| match scalar(key, text) {
            Ok(value) => drop(table.insert(key.into(), value)),
            // Any other word switches a switch off. A switch takes "off", but unlike a number not "2".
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
    table.extend(config_file(&surroundings)?);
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
    let mut settings = decode(table).map_err(|error| BadSettings(error.to_string()))?;
    let paths = [
        &mut settings.debug_log,
        &mut settings.ssh_config,
        &mut settings.serve.certificate,
        &mut settings.serve.key,
    ];
    for path in paths.into_iter().flatten() {
        *path = surroundings.expand(&path.to_string_lossy());
    }
    settings.wheel_rows = settings.wheel_rows.clamp(1, 8);
    Ok(Settings {
        surroundings,
        notices,
        ..settings
    })
}

fn decode(table: Table) -> Result<Settings, ConfigError> {
    Value::new(None, ValueKind::Table(table)).try_deserialize()
}

fn scalar(key: &str, text: &str) -> Result<Value, ConfigError> {
    let value = tidy(key, text.into());
    decode([(key.to_owned(), value.clone())].into()).map(|_| value)
}

/// Trims every text, and lowers the case of every key and of every word from a fixed list.
fn tidy(key: &str, value: Value) -> Value {
    let kind = match value.kind {
        ValueKind::String(text) if ["answer_match", "ssh_client", "on"].contains(&key) => {
            text.trim().to_lowercase().into()
        }
        ValueKind::String(text) => text.trim().into(),
        ValueKind::Array(items) => {
            ValueKind::Array(items.into_iter().map(|item| tidy(key, item)).collect())
        }
        ValueKind::Table(table) => ValueKind::Table(tidy_table(table)),
        other => other,
    };
    Value::new(None, kind)
}

fn tidy_table(table: Table) -> Table {
    let mut tidied = Table::new();
    for (key, value) in table {
        let key = key.to_lowercase();
        let value = tidy(&key, value);
        // `[[Home]]` beside `[[home]]` is one list. Any other key that repeats so is ambiguous.
        match (
            tidied.get_mut(&key).map(|known| &mut known.kind),
            value.kind,
        ) {
            (Some(ValueKind::Array(known)), ValueKind::Array(more)) => known.extend(more),
            (Some(_), kind) => {
                drop(tidied.insert(format!("{key} (set twice)"), Value::new(None, kind)))
            }
            (None, kind) => drop(tidied.insert(key, Value::new(None, kind))),
        }
    }
    tidied
}

fn config_file(surroundings: &Surroundings) -> Result<Table, BadSettings> {
    let path: PathBuf = surroundings.config.join("config.toml");
    let text = match files::read_exactly(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        read => read.map_err(|error| BadSettings(format!("{}: {error}", path.display())))?,
    };
    let wrong = |about: &str, cause: String| {
        let about = about.to_lowercase();
        let names = |line: &str| {
            let line = line.to_lowercase();
            !line.trim_start().starts_with('#')
                && line
                    .split([' ', '\t', '=', '[', ']', '"', '\''])
                    .any(|word| word == about)
        };
        let line = text.lines().position(names).filter(|_| !about.is_empty());
        let line = line
            .map(|index| format!(", line {}", index + 1))
            .unwrap_or_default();
        BadSettings(format!(
            "{}{line}: {}; see docs/settings.md",
            path.display(),
            cause.trim_end()
        ))
    };
    let parsed = Config::builder()
        .add_source(config::File::from_str(&text, FileFormat::Toml))
        .build();
    let table = tidy_table(
        parsed
            .and_then(|parsed| parsed.collect())
            .map_err(|error| wrong("", error.to_string()))?,
    );
    if table
        .get("version")
        .is_some_and(|version| version.clone().into_int().is_ok_and(|version| version > 1))
    {
        return Err(wrong(
            "version",
            "it is for a newer Fleet Deck, so upgrade this one".into(),
        ));
    }
    let settings = decode(table.clone()).map_err(|error| {
        let cause = error.to_string();
        // The config crate quotes the key that it means: first if it is unknown, else last.
        let mut quoted = cause.split('`').skip(1).step_by(2);
        let key = if cause.contains("unknown field") {
            quoted.next()
        } else {
            quoted.last()
        };
        let key = key
            .unwrap_or_default()
            .split(' ')
            .next()
            .unwrap_or_default();
        wrong(
            key.trim_end_matches(|c: char| c.is_ascii_digit() || "[]".contains(c))
                .rsplit(['.', ']'])
                .next()
                .unwrap_or_default(),
            cause.clone(),
        )
    })?;
    for home in &settings.home {
        if home.path.is_empty()
            && (home.label.is_empty() || !home.host.is_empty() || !home.root.is_empty())
        {
            return Err(wrong(
                if home.label.is_empty() {
                    "home"
                } else {
                    &home.label
                },
                "this [[home]] needs a path".into(),
            ));
        }
        if home.host.starts_with('-')
            || home
                .host
                .contains(|c: char| c.is_whitespace() || c.is_control())
        {
            return Err(wrong(
                "host",
                format!("{:?} is not an SSH alias", home.host),
            ));
        }
    }
    Ok(table)
}
