//! The filter that narrows the board: words, `kind:WORD` and `home:LABEL`, each of which `!` turns
//! around. A card must satisfy them all.

use crate::{
    board::{Card, OtherAgent},
    needs::{Kind, Need},
    words,
};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Field {
    Any,
    Kind,
    Home,
}

#[derive(Clone, Debug)]
struct Term {
    field: Field,
    /// In lower case.
    text: String,
    is_negated: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Filter {
    terms: Vec<Term>,
    takes_starts_of_words: bool,
}

impl Term {
    fn parse(typed: &str) -> Option<Self> {
        let (is_negated, typed) = match typed.strip_prefix('!') {
            Some(rest) => (true, rest),
            None => (false, typed),
        };
        let (field, text) = match typed.split_once(':') {
            Some(("kind", text)) => (Field::Kind, text),
            Some(("home", text)) => (Field::Home, text),
            _ => (Field::Any, typed),
        };
        (!text.is_empty()).then(|| Self {
            field,
            text: text.into(),
            is_negated,
        })
    }
}

impl Filter {
    pub fn parse(typed: &str) -> Self {
        Self {
            terms: typed
                .to_lowercase()
                .split_whitespace()
                .filter_map(Term::parse)
                .collect(),
            takes_starts_of_words: false,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    /// The filter for a word that is still being typed. It is for when whole words find nothing.
    pub fn loosened(&self) -> Self {
        Self {
            takes_starts_of_words: true,
            ..self.clone()
        }
    }

    /// `needs` are the kinds of need that the card has.
    pub fn finds_card(&self, card: &Card, needs: &[Kind]) -> bool {
        if self.is_empty() {
            return true;
        }
        let (row, badge) = (card.row(), words::badge(card));
        let mut kinds = vec![card.badge.word(), &badge, &row.kind];
        kinds.extend(needs.iter().map(|kind| kind.word()));
        let name = format!("{}/{}", card.home, card.id());
        let mut names = vec![&*name, card.title(), &row.repo, card.reason()];
        names.extend(card.task().iter().flat_map(|it| [&*it.harness, &it.model]));
        self.finds(&card.home, &kinds, &names)
    }

    pub fn finds_need(&self, need: &Need) -> bool {
        if self.is_empty() {
            return true;
        }

        let (name, detail) = (need.name(), need.detail());
        let mut names = vec![&*name, need.title(), &detail];
        if let Some(card) = need.card() {
            names.push(&card.row().repo);
            names.extend(card.task().iter().flat_map(|it| [&*it.harness, &it.model]));
        }
        self.finds(need.label(), &[need.kind.word()], &names)
    }

    pub fn finds_other(&self, other: &OtherAgent) -> bool {
        let pane = &other.pane;
        let names = [&*pane.workspace, &pane.title, &pane.agent];
        self.finds(&other.seen_from.host, &[&pane.status], &names)
    }

    fn finds(&self, home: &str, kinds: &[&str], names: &[&str]) -> bool {
        self.terms.iter().all(|term| {
            let has = |text: &&str| self.has_word(&text.to_lowercase(), &term.text);
            let is_found = match term.field {
                Field::Home => has(&home),
                Field::Kind => kinds.iter().any(has),
                Field::Any => has(&home) || kinds.iter().chain(names).any(has),
            };
            is_found != term.is_negated
        })
    }

    fn has_word(&self, text: &str, word: &str) -> bool {
        // Chinese, Japanese and Thai put no spaces between their words.
        let is_in_word = |letter: char| letter.is_alphanumeric() && letter < '\u{0e00}';
        text.match_indices(word).any(|(start, _)| {
            let (before, after) = (&text[..start], &text[start + word.len()..]);
            !before.ends_with(is_in_word)
                && (self.takes_starts_of_words || !after.starts_with(is_in_word))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn finds(filter: &Filter) -> bool {
        filter.finds(
            "reef",
            &["silent"],
            &["sonar-sync", "Log out of the 浮标告警 page"],
        )
    }

    #[test]
    fn words_are_matched_whole_and_in_their_field() {
        for typed in [
            "SONAR",
            "sonar-sync log",
            "kind:silent home:reef",
            "silent",
            "告警",
            "!logo",
            "kind:",
        ] {
            assert!(finds(&Filter::parse(typed)), "{typed}");
        }
        for typed in [
            "logo",
            "son",
            "onar",
            "kind:reef",
            "home:sonar",
            "sonar !silent",
        ] {
            assert!(!finds(&Filter::parse(typed)), "{typed}");
        }
        assert!(finds(&Filter::parse("son").loosened()));
        assert!(!finds(&Filter::parse("onar").loosened()));
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_word_and_its_negation_never_agree(word in "[a-zé浮İ-]{1,6}") {
            let negated = Filter::parse(&format!("!{word}"));
            prop_assert_ne!(finds(&Filter::parse(&word)), finds(&negated));
        }
    }
}
