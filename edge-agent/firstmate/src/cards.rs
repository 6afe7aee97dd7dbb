//! Finds the decision card that was composed for a call, if one was.

use crate::{Error, Home, Priority, bearings::field, files, path, pattern};
use fleet_proto::{Choice, DecisionCard};
use serde_json::Value;

impl Home {
    /// Tries the durable store, then the live board, then the newest composed payload.
    pub async fn decision_card(&self, key: &str) -> Result<Option<DecisionCard>, Error> {
        if crate::is_safe_id(key)
            && let Some(stored) = self.read(&store(key), Priority::Prompt).await?
            && let Some(card) = card(&json(&stored)["card"])
        {
            return Ok(Some(card));
        }
        // A board that is too large to read must not keep every call from being answered.
        let page = match self
            .read(".lavish/bearings-board.html", Priority::Prompt)
            .await
        {
            Err(Error::Failed(_)) => String::new(),
            page => page?.unwrap_or_default(),
        };
        let script = pattern!(r#"(?s)<script[^>]*id=["']bearings-data["'][^>]*>(.*?)</script>"#)
            .captures(&page);
        // fm-on.sh cannot list a folder, so payloads are found only where the home is in sight.
        let payloads = self
            .dir()
            .map(|dir| path::find(dir, "data/bearings-board-payload-*.json"))
            .unwrap_or_default();
        let newest = payloads
            .iter()
            .max_by_key(|file| file.metadata().and_then(|about| about.modified()).ok());
        Ok(script
            .and_then(|script| on_board(&script[1], key))
            .or_else(|| on_board(&files::read(newest?).ok()?, key)))
    }

    /// When the stored card of a call was generated, in its own words.
    pub fn card_stamp(&self, key: &str) -> String {
        let stored = self
            .dir()
            .filter(|_| crate::is_safe_id(key))
            .and_then(|dir| files::read(&dir.join(store(key))).ok());
        field(&json(&stored.unwrap_or_default()), &["generated"])
    }
}

fn store(key: &str) -> String {
    format!("state/decision-cards/{key}.json")
}

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_default()
}

fn on_board(board: &str, key: &str) -> Option<DecisionCard> {
    card(
        json(board)["captains_call"]
            .as_array()?
            .iter()
            .find(|card| card["key"] == key)?,
    )
}

/// What keeps a stored card from being read, if anything does.
pub(crate) fn fault(stored: &str) -> Option<&'static str> {
    let card = &json(stored)["card"];
    ["key", "title", "options"]
        .into_iter()
        .find(|name| card[name].is_null())
}

fn card(value: &Value) -> Option<DecisionCard> {
    value.as_object()?;
    let get = |name: &str| field(value, &[name]);
    let options = value["options"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|option| Choice {
            value: field(option, &["value"]),
            label: field(option, &["label", "value"]),
            hint: field(option, &["hint"]),
        });
    Some(DecisionCard {
        kind: get("type"),
        repo: get("repo"),
        title: get("title"),
        about: get("about"),
        decide: get("decide"),
        detail: get("detail"),
        // Reconcile is not an answer: it is offered apart, and only where the intake knows it.
        options: options
            .filter(|option| !option.value.is_empty() && !crate::intake::is_reserved(&option.value))
            .collect(),
        recommend: get("recommend_value"),
        allow_freeform: value["allow_freeform"] == true,
        freeform_hint: get("freeform_hint"),
        close: Some(get("close"))
            .filter(|close| ["done", "release"].contains(&close.as_str()))
            .unwrap_or_default(),
        digest: fleet_proto::short_hash(&[&value.to_string()]),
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
                "<script type=\"application/json\" id=\"bearings-data\">\n{\"captains_call\":[CARD]}</script>",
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
}
