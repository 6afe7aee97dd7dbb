//! Reads `config.toml`, and names the line of whatever is wrong in it.

use super::{BadSettings, HomeSettings, Settings};
use config::{Config, ConfigError, FileFormat, Map, Source, Value, ValueKind};
use fleet_os::files;
use serde_path_to_error::Segment;
use std::{io::ErrorKind, path::Path};
use toml::de::{DeTable, DeValue};

/// Added to a key that repeats in another case, which makes it one that is refused.
const SET_TWICE: &str = " (set twice)";

pub(super) type Table = Map<String, Value>;

/// Something wrong, and the keys and indexes that lead to it.
struct Mistake {
    place: Vec<Segment>,
    cause: String,
}

fn key(name: &str) -> Segment {
    Segment::Map { key: name.into() }
}

pub(super) fn decode(
    table: Table,
) -> Result<Settings, Box<serde_path_to_error::Error<ConfigError>>> {
    Ok(serde_path_to_error::deserialize(Value::new(
        None,
        ValueKind::Table(table),
    ))?)
}

pub(super) fn read(path: &Path) -> Result<Table, BadSettings> {
    let text = match files::read_exactly(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        read => read.map_err(|error| BadSettings(format!("{}: {error}", path.display())))?,
    };
    parse(&text).map_err(|Mistake { place, cause }| {
        let line = line_of(&text, &place).map(|line| format!(", line {line}"));
        let (path, line, cause) = (path.display(), line.unwrap_or_default(), cause.trim_end());
        BadSettings(format!("{path}{line}: {cause}; see docs/settings.md"))
    })
}

fn parse(text: &str) -> Result<Table, Mistake> {
    let parsed = Config::builder()
        .add_source(config::File::from_str(text, FileFormat::Toml))
        .build();
    // The parser's own message has the line.
    let table = parsed
        .and_then(|it| it.collect())
        .map_err(|error| Mistake {
            place: Vec::new(),
            cause: error.to_string(),
        })?;
    let table = tidy_table(table);
    let version = table
        .get("version")
        .and_then(|it| it.clone().into_int().ok());
    if version > Some(1) {
        return Err(Mistake {
            place: vec![key("version")],
            cause: "it is for a newer Fleet Deck, so upgrade this one".into(),
        });
    }
    let settings = decode(table.clone()).map_err(|error| Mistake {
        place: error.path().iter().cloned().collect(),
        cause: error.inner().to_string(),
    })?;
    (0..)
        .zip(&settings.home)
        .try_for_each(|(index, home)| check_home(index, home))?;
    Ok(table)
}

fn check_home(index: usize, home: &HomeSettings) -> Result<(), Mistake> {
    let mistake = |name: &str, cause: String| Mistake {
        place: vec![key("home"), Segment::Seq { index }, key(name)],
        cause,
    };
    let only_sets_options = !home.label.is_empty() && home.host.is_empty() && home.root.is_empty();
    if home.path.is_empty() && !only_sets_options {
        return Err(mistake("label", "this [[home]] needs a path".into()));
    }
    if home.host.starts_with('-')
        || home
            .host
            .contains(|c: char| c.is_whitespace() || c.is_control())
    {
        return Err(mistake(
            "host",
            format!("{:?} is not an SSH alias", home.host),
        ));
    }
    Ok(())
}

/// The line of the innermost part of `place` that the file has.
fn line_of(text: &str, place: &[Segment]) -> Option<usize> {
    let document = DeValue::Table(DeTable::parse(text).ok()?.into_inner());
    let (mut value, mut start) = (&document, None);
    for segment in place {
        let inner = match (segment, value) {
            (Segment::Seq { index }, DeValue::Array(items)) => {
                items.get(*index).map(|it| (it.span(), it))
            }
            (Segment::Map { key }, DeValue::Table(table)) => {
                let key = key.trim_end_matches(SET_TWICE);
                let found = table
                    .iter()
                    .find(|(name, _)| name.get_ref().to_lowercase() == key);
                found.map(|(name, inner)| (name.span(), inner))
            }
            _ => None,
        };
        let Some((span, inner)) = inner else { break };
        (value, start) = (inner.get_ref(), Some(span.start));
    }
    Some(text[..start?].matches('\n').count() + 1)
}

/// Trims every text, and lowers the case of every key and of every word from a fixed list.
pub(super) fn tidy(key: &str, value: Value) -> Value {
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
                drop(tidied.insert(format!("{key}{SET_TWICE}"), Value::new(None, kind)))
            }
            (None, kind) => drop(tidied.insert(key, Value::new(None, kind))),
        }
    }
    tidied
}
