//! Reads `data/backlog.md` for what the snapshot leaves out: whole titles, and the wording of a call.

use crate::pattern;
use fleet_proto::{Bearings, text};
use std::collections::HashMap;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Section {
    InFlight,
    Queued,
    Done,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub section: Section,
    pub title: String,
    pub repo: String,
    pub kind: String,
    /// The whole reason, which the snapshot cuts at its first comma.
    pub hold: String,
    pub hold_kind: String,
    /// A hash of the row's words. The notes under the row are no part of the question.
    pub digest: String,
    pub(crate) notes: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Backlog(HashMap<String, Item>);

impl Backlog {
    pub fn parse(text: &str) -> Self {
        let mut items: Vec<(String, Item)> = Vec::new();
        let mut section = None;
        for line in text.lines() {
            if let Some(heading) = line.strip_prefix("## ") {
                section = match text::brief(heading, 20).to_ascii_lowercase().as_str() {
                    "in flight" => Some(Section::InFlight),
                    "queued" => Some(Section::Queued),
                    "done" => Some(Section::Done),
                    _ => None,
                };
            } else if let Some(found) = section.and_then(|section| item(line, section)) {
                items.push(found);
            } else if let Some((_, last)) =
                items.last_mut().filter(|_| line.starts_with([' ', '\t']))
            {
                last.notes.push_str(line.trim());
                last.notes.push('\n');
            }
        }
        // Should an id repeat, its first row counts: that is the open one.
        Self(items.into_iter().rev().collect())
    }

    pub fn get(&self, id: &str) -> Option<&Item> {
        self.0.get(id)
    }

    /// Gives the home's own rows their whole titles, and its calls their reasons and digests.
    pub fn complete(&self, bearings: &mut Bearings) {
        for row in bearings
            .sections_mut()
            .into_iter()
            .flatten()
            .filter(|row| row.owner.is_empty())
        {
            if let Some(item) = self.get(&row.id) {
                row.title.clone_from(&item.title);
                row.repo.clone_from(&item.repo);
            }
        }
        for call in bearings.calls.iter_mut().filter(|row| row.owner.is_empty()) {
            if let Some(item) = self.get(&call.id) {
                call.detail.clone_from(&item.hold);
                call.kind.clone_from(&item.kind);
                call.digest.clone_from(&item.digest);
            }
        }
    }
}

fn item(line: &str, section: Section) -> Option<(String, Item)> {
    let line = line
        .starts_with(['-', '*'])
        .then(|| text::brief(line, 4000))?;
    let head = pattern!(r"^[-*] (?:\[[ xX]\] (\S+)|\*\*([^*]+)\*\*) - ").captures(&line)?;
    let id = head.get(1).or(head.get(2))?.as_str().trim();
    let words = &line[head[0].len()..];
    let tags = pattern!(
        r"\( ?(?:(repo|kind|priority|hold|hold-kind|hold-until):|(?:since|merged|reported|done) \d)([^)]*)\)"
    );
    let found: HashMap<&str, &str> = tags
        .captures_iter(words)
        .filter_map(|tag| Some((tag.get(1)?.as_str(), tag.get(2)?.as_str().trim())))
        .collect();
    let tag = |name: &str| {
        found
            .get(name)
            .map_or(String::new(), |value| (*value).to_owned())
    };
    let extras =
        pattern!(r"<?https?://\S+|blocked-by: \S+(?: - .*)?|data/\S+/report\.md|local main *$");
    let title = text::brief(
        extras
            .replace_all(&tags.replace_all(words, ""), "")
            .trim_end_matches([' ', '-']),
        500,
    );
    let item = Item {
        section,
        title,
        repo: tag("repo").split(',').next().unwrap_or_default().to_owned(),
        kind: tag("kind"),
        hold: tag("hold"),
        hold_kind: tag("hold-kind"),
        digest: fleet_proto::short_hash(&[id, words]),
        notes: String::new(),
    };
    Some((id.to_owned(), item))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn a_title_is_the_row_without_its_tags() {
        let backlog = Backlog::parse(
            "## Queued\n- [ ] a - Price it (roughly) blocked-by: b (repo: shop) (since 2026-01-02) (hold: per seat, or per call) (hold-kind: captain)\n  a note\n\
             ## Done\n- [x] b - Ship https://example.com/pull/1 (merged 2026-01-03)\n## Notes\n- [ ] c - Not a task\n",
        );
        let a = backlog.get("a").unwrap();
        assert_eq!(
            [&a.title, &a.repo, &a.hold, &a.hold_kind, &a.notes],
            [
                "Price it (roughly)",
                "shop",
                "per seat, or per call",
                "captain",
                "a note\n"
            ]
        );
        assert_eq!(backlog.get("b").unwrap().title, "Ship");
        assert_eq!(backlog.get("c"), None);
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn the_way_a_file_is_saved_changes_nothing(title in "[a-zé浮][a-z浮 ]{0,20}", hold in "[a-z][a-z, ]{0,20}") {
            let clean = format!("## Queued\n- [ ] a - {title} (hold: {hold}) (hold-kind: captain)\n");
            let saved = format!("\u{feff}{}", clean.replace('\n', "  \r\n\r\n").replace("Queued", "QUEUED"));
            let backlog = Backlog::parse(&text::decode(saved.as_bytes()));
            prop_assert_eq!(&backlog.get("a").unwrap().title, &text::brief(&title, 500));
            prop_assert_eq!(backlog, Backlog::parse(&clean));
        }

        #[test]
        fn no_text_makes_more_items_than_lines(text in "(## Queued\n|- \\[ \\] |- \\*\\*| - |\\(hold:|[a-c)*\n ]|\\PC){0,40}") {
            prop_assert!(Backlog::parse(&text).0.len() <= text.lines().count());
        }
    }
}
