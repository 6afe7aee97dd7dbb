//! Finds the decision card that was composed for a call, if one was.

use crate::{Error, Home, Priority, bearings::field, files, home::NO_FOLDER, path, pattern};
use fleet_proto::{Choice, DecisionCard};
use serde_json::Value;

const BOARD: &str = ".lavish/bearings-board.html";

/// What a home behind `fm-on.sh` has stored for a call.
pub enum StoredCard {
    /// It has no folder for cards at all.
    NoStore,
    /// As [`Home::card_stamp`] gives it.
    Stamp(String),
}

impl Home {
    /// Tries the durable store, then the live board, then the newest composed payload.
    ///
    /// A card that is there and cannot be read is an error: it may say how the call is to be
    /// closed.
    pub async fn decision_card(&self, key: &str) -> Result<Option<DecisionCard>, Error> {
        let file = store(key);
        if crate::is_safe_id(key)
            && let Some(stored) = self.read(&file, Priority::Prompt).await?
        {
            let stored = serde_json::from_str::<Value>(&stored);
            let stored = stored.map_err(|error| unreadable(&file, error))?;
            return Ok(Some(DecisionCard {
                stamp: field(&stored, &["generated"]),
                ..card(&stored["card"], &file)?
            }));
        }
        let page = self
            .read(BOARD, Priority::Prompt)
            .await?
            .unwrap_or_default();
        if let Some(data) = data_in(&page)
            && let Some(card) = on_board(data, key, BOARD)?
        {
            return Ok(Some(card));
        }
        // fm-on.sh cannot list a folder, so payloads are found only where the home is in sight.
        let payloads = self
            .dir()
            .map(|dir| path::find(dir, "data/bearings-board-payload-*.json"))
            .unwrap_or_default();
        let newest = payloads
            .iter()
            .max_by_key(|file| file.metadata().and_then(|about| about.modified()).ok());
        match newest {
            Some(file) => {
                let name = file.to_string_lossy();
                let payload = files::read(file).map_err(|error| unreadable(&name, error))?;
                on_board(&payload, key, &name)
            }
            None => Ok(None),
        }
    }

    /// When the stored card of a call was generated, in its own words.
    pub fn card_stamp(&self, key: &str) -> String {
        if !crate::is_safe_id(key) {
            return String::new();
        }
        let stored = self
            .dir()
            .and_then(|dir| files::read(&dir.join(store(key))).ok());
        field(&json(&stored.unwrap_or_default()), &["generated"])
    }

    pub async fn stored_card(&self, key: &str) -> Result<StoredCard, Error> {
        if !crate::is_safe_id(key) {
            return Ok(StoredCard::Stamp(String::new()));
        }
        match self.read_from_afar(&store(key), Priority::Prompt).await {
            Ok(stored) => Ok(StoredCard::Stamp(field(&json(&stored), &["generated"]))),
            Err(Error::Failed(cause)) if cause.contains(NO_FOLDER) => Ok(StoredCard::NoStore),
            Err(Error::Failed(_)) => Ok(StoredCard::Stamp(String::new())),
            Err(error) => Err(error),
        }
    }
}

/// The text of the page's script whose id is `bearings-data`.
fn data_in(page: &str) -> Option<&str> {
    page.split("<script").skip(1).find_map(|script| {
        let (attributes, rest) = script.split_once('>')?;
        let is_it = pattern!(r#"id=["']bearings-data["']"#).is_match(attributes);
        Some(rest.split("</script>").next()?).filter(|_| is_it)
    })
}

fn store(key: &str) -> String {
    format!("state/decision-cards/{key}.json")
}

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_default()
}

fn unreadable(file: &str, cause: impl std::fmt::Display) -> Error {
    Error::Failed(format!(
        "{file} is no decision card ({cause}); mend or remove it"
    ))
}

/// A broken board stands in the way only of the calls that it names.
fn on_board(board: &str, key: &str, file: &str) -> Result<Option<DecisionCard>, Error> {
    if !board.contains(&format!("\"{key}\"")) {
        return Ok(None);
    }
    let board = serde_json::from_str::<Value>(board).map_err(|error| unreadable(file, error))?;
    let mut cards = board["captains_call"].as_array().into_iter().flatten();
    let found = cards.find(|card| card["key"] == key);
    found.map(|found| card(found, file)).transpose()
}

/// What keeps a stored card from being read, if anything does.
pub(crate) fn fault(stored: &str) -> Option<&'static str> {
    let card = &json(stored)["card"];
    ["key", "title", "options"]
        .into_iter()
        .find(|name| card[name].is_null())
}

fn card(value: &Value, file: &str) -> Result<DecisionCard, Error> {
    if !value.is_object() {
        return Err(unreadable(file, "it has no \"card\""));
    }
    let get = |name: &str| field(value, &[name]);
    let close = get("close").trim().to_lowercase();
    if !["", "done", "release"].contains(&close.as_str()) {
        return Err(unreadable(file, "\"close\" is neither done nor release"));
    }
    let options = value["options"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|option| Choice {
            value: field(option, &["value"]),
            label: field(option, &["label", "value"]),
            hint: field(option, &["hint"]),
        });
    Ok(DecisionCard {
        kind: get("type"),
        repo: get("repo"),
        title: get("title"),
        about: get("about"),
        decide: get("decide"),
        detail: get("detail"),
        // Reconcile is not an answer: it is offered apart, and only where the intake knows it.
        options: options
            .filter(|option| {
                !option.value.is_empty() && !fleet_model::rules::is_reserved(&option.value)
            })
            .collect(),
        recommend: get("recommend_value"),
        allow_freeform: value["allow_freeform"] == true,
        freeform_hint: get("freeform_hint"),
        close,
        digest: fleet_proto::short_hash(&[&value.to_string()]),
        stamp: String::new(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;

    #[tokio::test]
    async fn the_store_beats_the_board_which_beats_the_payload() {
        let dir = tempfile::tempdir().unwrap();
        let home = Home::new(dir.path(), dir.path(), Default::default());
        let card = |title: &str| {
            format!(
                r#"{{"key":"k","title":"{title}","options":[{{"value":"a"}},{{"value":"reconcile"}}]}}"#
            )
        };
        assert_eq!(home.decision_card("k").await, Ok(None));
        for (file, title, text) in [
            (
                "data/bearings-board-payload-1.json",
                "payload",
                r#"{"captains_call":[CARD]}"#,
            ),
            (
                ".lavish/bearings-board.html",
                "board",
                "<script type=\"application/json\" \
                 id=\"bearings-data\">\n{\"captains_call\":[CARD]}</script>",
            ),
            ("state/decision-cards/k.json", "store", r#"{"card":CARD}"#),
        ] {
            let file = dir.path().join(file);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, text.replace("CARD", &card(title))).unwrap();
            let found = home.decision_card("k").await.unwrap().unwrap();
            assert_eq!((found.title.as_str(), found.options.len()), (title, 1));
        }
        assert_eq!(home.decision_card("other").await, Ok(None));
    }

    #[tokio::test]
    async fn a_card_that_cannot_be_read_is_named() {
        let comma = r#"{"key":"k","close":"release",}"#;
        for (file, text) in [
            (
                "state/decision-cards/k.json",
                format!(r#"{{"card":{comma}}}"#),
            ),
            (
                "state/decision-cards/k.json",
                r#"{"close":"release"}"#.into(),
            ),
            (
                "state/decision-cards/k.json",
                r#"{"card":{"close":"lift"}}"#.into(),
            ),
            (
                "data/bearings-board-payload-1.json",
                format!(r#"{{"captains_call":[{comma}]}}"#),
            ),
        ] {
            let dir = tempfile::tempdir().unwrap();
            fs::create_dir_all(dir.path().join(file).parent().unwrap()).unwrap();
            fs::write(dir.path().join(file), text).unwrap();
            let home = Home::new(dir.path(), dir.path(), Default::default());
            let error = home.decision_card("k").await.unwrap_err();
            assert!(error.to_string().contains(file), "{error}");
            assert_eq!(home.decision_card("other").await, Ok(None));
        }
    }
}
