//! What a search matches. The board's cards and the store's index are read by the same rules.
//!
//! Each typed word must start a word of the text. Case, accents and punctuation do not count.

use crate::{
    board::{Board, Card},
    events::Happening,
    words,
};
use fleet_proto::text;
use std::collections::HashSet;

pub const MOST_HITS: usize = 200;
/// Further words are left out.
const MOST_WORDS: usize = 32;
const EXCERPT_CHARS: usize = 240;
/// How much of an excerpt stands before what was found.
const LEAD_BYTES: usize = 60;

#[derive(Clone, Debug, Default)]
pub struct Search {
    pub typed: String,
    /// A home's id. Empty for every home.
    pub home: String,
}

/// Chinese, Japanese and Thai put no spaces between their words, so each letter counts as one.
fn stands_alone(letter: char) -> bool {
    matches!(letter, '\u{0e00}'..='\u{1dff}' | '\u{2e80}'..)
}

/// The letters of [`fold`], each with its place in the text.
fn folding(text: &str) -> impl Iterator<Item = (usize, char)> {
    let is_an_accent = |letter: char| ('\u{300}'..='\u{36f}').contains(&letter);
    let lower = text
        .char_indices()
        .flat_map(|(at, it)| it.to_lowercase().map(move |it| (at, it)));
    let mut is_in_word = false;
    lower
        .filter(move |(_, it)| !is_an_accent(*it))
        .flat_map(move |(at, letter)| {
            let is_of_a_word = letter.is_alphanumeric();
            let starts_one = is_of_a_word && (!is_in_word || stands_alone(letter));
            is_in_word = is_of_a_word && !stands_alone(letter);
            let plain = || {
                (
                    at,
                    nucleo_matcher::chars::normalize(letter).to_ascii_lowercase(),
                )
            };
            starts_one
                .then_some((at, ' '))
                .into_iter()
                .chain(is_of_a_word.then(plain))
        })
}

/// Its words in plain lower case, each after a space.
pub fn fold(text: &str) -> String {
    folding(text).map(|(_, letter)| letter).collect()
}

/// All that a search looks at in a line of the history.
pub fn text_of(happening: &Happening) -> String {
    format!(
        "{} {}",
        words::what_happened(happening),
        words::about(happening)
    )
}

/// What was typed, folded. A word such as `reef/pick-region` is several that must stand in a row.
pub struct Phrases(Vec<String>);

impl Phrases {
    pub fn parse(typed: &str) -> Self {
        let phrases = typed.split_whitespace().map(fold);
        Self(
            phrases
                .filter(|it| !it.is_empty())
                .take(MOST_WORDS)
                .collect(),
        )
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub fn are_in(&self, text: &str) -> bool {
        let folded = fold(text);
        !self.is_empty() && self.iter().all(|phrase| folded.contains(phrase))
    }

    /// One line of the text, from just before the first of the phrases that it has.
    pub fn excerpt(&self, text: &str) -> String {
        let start = self
            .iter()
            .find_map(|phrase| place_of(phrase, text))
            .unwrap_or(0);
        let lead = text.floor_char_boundary(start.saturating_sub(LEAD_BYTES));
        let lead = match text[lead..start].find(char::is_whitespace) {
            Some(gap) if lead > 0 => lead + gap,
            _ => lead,
        };
        let end = text.floor_char_boundary(lead + 8 * EXCERPT_CHARS);
        let shown = text::brief(&text::line(&text[lead..end]), EXCERPT_CHARS);
        format!("{}{shown}", if lead > 0 { "…" } else { "" })
    }

    /// The hit as it is shown, if it is one.
    pub fn hit(&self, found: Happening) -> Option<Happening> {
        let said = words::join([&found.title, &found.detail], " · ");
        self.are_in(&text_of(&found)).then(|| Happening {
            title: self.excerpt(&said),
            detail: String::new(),
            ..found
        })
    }
}

/// Where a folded phrase first starts in a text.
fn place_of(phrase: &str, text: &str) -> Option<usize> {
    let place = fold(text).find(phrase)?;
    let mut folded_bytes = 0;
    let found = folding(text).find(|(_, letter)| {
        folded_bytes += letter.len_utf8();
        folded_bytes > place
    });
    found.map(|(start, _)| start)
}

/// A card as a hit: first itself, and then each of its open questions.
fn passages(card: &Card) -> impl Iterator<Item = Happening> {
    let whole = [card.title(), card.reason(), card.body(), &card.row().repo];
    let own = (
        if card.is_call() { "call" } else { "card" },
        words::join(whole, " · "),
    );
    let questions = card.open_keys().filter(|it| it.note != card.reason());
    let questions = questions.map(|it| ("question", it.note.clone()));
    [own]
        .into_iter()
        .chain(questions)
        .map(|(kind, title)| Happening {
            home: card.source.id.clone(),
            label: card.home.clone(),
            task: card.id().into(),
            kind: kind.into(),
            title,
            at: if card.is_call() {
                card.row().opened_at
            } else {
                0
            },
            ..Happening::default()
        })
}

impl Board {
    /// What is on the board, offline homes too, and then the stored hits that add to that.
    pub fn search(&self, wanted: &Search, stored: Vec<Happening>) -> Vec<Happening> {
        let phrases = Phrases::parse(&wanted.typed);
        let homes = self
            .homes
            .iter()
            .filter(|it| ["", &it.state.id].contains(&&*wanted.home));
        let cards = homes.flat_map(|home| home.cards.iter().chain(&home.earlier));
        let on_board = cards
            .flat_map(|card| passages(card))
            .filter_map(|it| phrases.hit(it));
        let mut hits: Vec<Happening> = on_board.take(MOST_HITS).collect();
        let name = |it: &Happening| (it.home.clone(), it.task.clone(), it.kind.clone());
        let open: HashSet<_> = hits.iter().map(name).collect();
        hits.extend(stored.into_iter().filter(|it| !open.contains(&name(it))));
        hits
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn words_are_found_by_their_start_whatever_their_case_accents_and_script() {
        let text = "reef/pick-region: Soll das BÜRO umziehen? 港の地図を更新";
        for typed in [
            "buro",
            "Bu\u{308}ro um",
            "REEF/pick-reg",
            "地図",
            "\"soll\" * das:",
        ] {
            assert!(Phrases::parse(typed).are_in(text), "{typed}");
        }
        for typed in ["", "*", "uro", "buro zzz", "region/reef", "図地"] {
            assert!(!Phrases::parse(typed).are_in(text), "{typed}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn an_excerpt_is_one_short_line_that_has_the_word(
            before in "(\\PC|\n){0,400}", after in "(\\PC|\n){0,400}",
        ) {
            let text = format!("{before} Kelpforest {after}");
            let excerpt = Phrases::parse("kelpfor").excerpt(&text);
            prop_assert!(excerpt.contains("Kelpforest") && !excerpt.contains('\n'), "{excerpt}");
            prop_assert!(excerpt.chars().count() <= EXCERPT_CHARS + 2);
        }
    }
}
