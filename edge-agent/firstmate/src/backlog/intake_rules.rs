//! What tasks-axi, and so the intake, asks of a held row. It is stricter than the snapshot.

use super::{Section, row::Fields};

const LINKS_TO_TASKS: [&str; 3] = ["blocked-by:", "parent:", "discovered-from:"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fault {
    Id,
    Start,
    BracketsInReason,
    /// As in `(hold: WHY, hold-kind: captain)`.
    TagsInOneBracket,
    TagsNotLast,
    /// The intake finds the row on that line first.
    RepeatsId {
        line: usize,
    },
}

impl Fault {
    /// `fm-captain-hold.sh hold` replaces such a tag with sound ones.
    pub(super) fn is_mended_by_holding(self) -> bool {
        self == Self::TagsInOneBracket
    }

    pub(super) fn describe(self, id: &str) -> String {
        let cause_and_fix = match self {
            Self::Id => "its id is not plain; use letters, digits and ._-",
            Self::Start => &format!("its row starts wrongly; start it with `- [ ] {id} - `"),
            Self::RepeatsId { line } => {
                &format!("line {line} has that id too; rename one of the two")
            }
            Self::BracketsInReason => "its reason holds a round bracket; take that out",
            Self::TagsInOneBracket | Self::TagsNotLast => {
                "its tags are not read; end the row with `(hold: WHY) (hold-kind: captain)`"
            }
        };
        format!("Firstmate takes no answer to {id}, as {cause_and_fix}")
    }
}

/// What keeps the intake from seeing this captain hold, if anything does.
pub(super) fn fault(fields: &Fields, section: Section) -> Option<Fault> {
    let id = fields.id;
    let starts_with = |start: String| fields.line.starts_with(&start);
    if !crate::is_safe_id(id) || id.starts_with('_') {
        return Some(Fault::Id);
    }
    let is_bold_in_flight = section == Section::InFlight && starts_with(format!("- **{id}** - "));
    if !starts_with(format!("- [ ] {id} - ")) && !is_bold_in_flight {
        return Some(Fault::Start);
    }
    let tags = tags_at_the_end(fields.words);
    let last = |name: &str| tags.iter().find_map(|tag| tag.strip_prefix(name));
    match (last("hold:"), last("hold-kind:").map(str::trim)) {
        (Some(_), Some("captain")) => None,
        (Some(reason), None) if reason.contains("hold-kind:") => Some(Fault::TagsInOneBracket),
        _ if fields.reason().is_some_and(|it| it.contains('(')) => Some(Fault::BracketsInReason),
        _ => Some(Fault::TagsNotLast),
    }
}

/// The insides of the tags that end the row, last first. Any other text ends the search.
fn tags_at_the_end(words: &str) -> Vec<&str> {
    let mut tags = Vec::new();
    let mut rest = words.trim_end();
    loop {
        if let Some(before) = without_task_link(rest) {
            rest = before.trim_end();
        } else if let Some((before, tag)) =
            rest.strip_suffix(')').and_then(|it| it.rsplit_once('('))
            && is_tag(tag)
        {
            tags.push(tag);
            rest = before.trim_end();
        } else {
            return tags;
        }
    }
}

/// Drops a last `blocked-by: ID`, or `blocked-by: ID - WHY` with all that follows it.
fn without_task_link(words: &str) -> Option<&str> {
    let found = LINKS_TO_TASKS
        .iter()
        .filter_map(|name| Some((words.rfind(name)?, name.len())));
    let (start, length) = found.max()?;
    let mut after = words[start + length..].split_whitespace();
    let is_link = after.next().is_some_and(crate::is_safe_id)
        && matches!(
            (after.next(), after.next()),
            (None, _) | (Some("-"), Some(_))
        );
    is_link.then(|| &words[..start])
}

fn is_tag(tag: &str) -> bool {
    let Some((name, value)) = tag.split_once([':', ' ']) else {
        return false;
    };
    // Only the shape counts: `hold --until` itself writes dates such as 2099-13-45.
    let is_date = || {
        let lengths = value.trim_start().split('-').map(str::len);
        lengths.eq([4, 2, 2])
    };
    match name {
        _ if value.contains(')') => false,
        "repo" | "kind" | "hold" => !value.is_empty(),
        "priority" => matches!(value.trim_start(), "0" | "1" | "2" | "3" | "4"),
        "hold-kind" => value == value.trim_end(),
        "hold-until" | "since" | "merged" | "reported" | "done" | "closed" => is_date(),
        _ => false,
    }
}
