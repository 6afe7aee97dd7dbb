//! What is said of work that would be merged.

use super::{count, join};
use crate::{
    board::Card,
    needs::{Kind, Need},
    review,
};
use fleet_proto::{Change, ChangedFile, Listing, Via, text};

pub const TOO_LARGE: &str =
    "It is past the limit for one file, which is 20,000 changed lines or 1 MiB, and is not shown.";
pub const NOT_VALIDATED: &str = "It has not been validated yet, which its first mate starts";

pub fn short(commit: &str) -> &str {
    commit.get(..7).unwrap_or(commit)
}

/// Such as `2 commits · 5 files · +120 −8`. Empty if it could not be compared.
pub fn size(change: &Change) -> String {
    let (commits, files) = (
        count(change.commits as usize, "commit"),
        count(change.files as usize, "file"),
    );
    match change.base.as_str() {
        "" => String::new(),
        _ => format!(
            "{commits} · {files} · +{} −{}",
            change.added, change.removed
        ),
    }
}

pub fn failing_checks(card: &Card) -> Option<String> {
    let pull = card.task().and_then(|task| task.pull.as_ref());
    let said = card.detail.to_lowercase();
    let says_so = [
        "checks failing",
        "checks failed",
        "checks red",
        "failing checks",
    ]
    .iter()
    .any(|it| said.contains(it));
    match pull.map_or(0, |pull| pull.checks_failed) {
        0 => (says_so && !said.contains("no failing")).then(|| "Its checks are failing".into()),
        failed => Some(format!("{} failed", count(failed as usize, "check"))),
    }
}

/// What is amiss with a change in itself.
pub fn doubts_of(change: &Change) -> Vec<String> {
    let deleted = (change.deleted_files > 0).then(|| {
        format!(
            "It deletes {}",
            count(change.deleted_files as usize, "file")
        )
    });
    let dirty = (change.dirty > 0).then(|| {
        format!(
            "Its worktree has uncommitted work in {}",
            count(change.dirty as usize, "file")
        )
    });
    let other_head = unread_head(change).map(|head| {
        format!(
            "This is commit {}, and its pull request was last seen at {}",
            short(&change.head),
            short(head)
        )
    });
    [deleted, other_head, dirty].into_iter().flatten().collect()
}

/// The pull request's head, if that is not the commit that is shown.
pub fn unread_head(change: &Change) -> Option<&str> {
    Some(&*change.pull_head).filter(|it| !change.head.starts_with(it))
}

/// What must be said before anything else, as one line. Empty if nothing is amiss.
pub fn merge_warnings(card: &Card) -> String {
    let unvalidated = card.awaits_validation().then(|| NOT_VALIDATED.to_owned());
    let of_change = card.change().map(doubts_of).unwrap_or_default();
    join(
        unvalidated
            .into_iter()
            .chain(failing_checks(card))
            .chain(of_change)
            .map(|it| it + "."),
        " ",
    )
}

/// Its size, its commit, and how it will be delivered. Empty for a need that is no merge.
pub fn merge_facts(need: &Need) -> String {
    let Some(card) = need.card().filter(|_| need.kind == Kind::Merge) else {
        return String::new();
    };
    let delivery = match card.task().map_or("", |task| &task.mode) {
        "local-only" => "to be merged on its host, with no pull request",
        "direct-PR" => "a pull request, with no validation",
        "no-mistakes" if !card.awaits_validation() => "a validated pull request",
        _ => "",
    };
    match card.change() {
        Some(change) => join(
            [
                &size(change),
                &format!("at {}", short(&change.head)),
                delivery,
            ],
            " · ",
        ),
        None if card.source.via() == Via::FmOn => "Its diff needs the agent on its host".into(),
        None => delivery.into(),
    }
}

/// Which commits a listing compares.
pub fn compared(listing: &Listing) -> String {
    let change = listing.change.clone().unwrap_or_default();
    let (base, head) = (short(&change.base), short(&change.head));
    match listing.is_since {
        true => format!("Only what has changed since {base}, up to {head}"),
        false => format!(
            "{} since the merge base {base}",
            join([&*change.branch, head], " at ")
        ),
    }
}

/// What has become of a file besides its lines, such as `renamed from a.rs, now executable`.
pub fn file_fate(file: &ChangedFile) -> String {
    let status = match file.status.as_str() {
        "A" => "new".into(),
        "D" => "deleted".into(),
        "R" => format!(
            "renamed from {}",
            text::spelt_out(&file.old_path).replace('\t', " ")
        ),
        _ => String::new(),
    };
    let mode = match (file.mode.as_str(), file.old_mode.as_str()) {
        ("160000", _) | ("000000", "160000") => "submodule",
        ("120000", _) => "link",
        (mode, old) if mode == old => "",
        ("100755", _) => "now executable",
        ("100644", "100755") => "no longer executable",
        ("100644", "120000") => "no longer a link",
        _ => "",
    };
    let binary = if file.is_binary { "binary" } else { "" };
    join(
        [
            &*status,
            mode,
            binary,
            if review::is_generated(file) {
                "generated"
            } else {
                ""
            },
        ],
        ", ",
    )
}

/// For a merge that has come back.
pub fn since_revision(change: &Change) -> String {
    format!("Since then: {}", size(change))
}
