//! One person's review of one task: what they have read of it, and the comments that they have yet
//! to send.

use crate::{
    access::Grant,
    board::Board,
    needs::{Kind, Need},
    reads::{Read, ReadKind},
    receipts::Receipt,
    verbs::Verb,
    words,
};
use fleet_proto::{Change, ChangedFile, short_hash, text};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

const LOCK_FILES: [&str; 9] = [
    ".lock",
    ".lockb",
    "-lock.json",
    "-lock.yaml",
    "go.sum",
    "npm-shrinkwrap.json",
    ".lock.hcl",
    "Package.resolved",
    "packages.lock.json",
];
const GENERATED: [&str; 9] = [
    ".min.js",
    ".min.css",
    ".js.map",
    ".css.map",
    ".pb.go",
    "_pb2.py",
    ".g.dart",
    ".designer.cs",
    ".pbxproj",
];
const GENERATED_FOLDERS: [&str; 4] = ["generated", "__generated__", "node_modules", "dist"];

/// It is stored, so a field is only ever added, with a default.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub struct Review {
    /// The commit whose diff was last opened, and the one before that.
    pub read_head: String,
    pub earlier_head: String,
    /// Each by its [`file_mark`].
    pub read_files: BTreeSet<String>,
    pub comments: Vec<Comment>,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(default)]
pub struct Comment {
    pub path: String,
    pub line: u32,
    /// The line is one that the change removes, and is counted in the old file.
    pub is_removed: bool,
    /// What that line says.
    pub quote: String,
    pub text: String,
    pub written_at: i64,
}

impl Comment {
    pub fn place(&self) -> String {
        format!(
            "{}:{}{}",
            self.path,
            self.line,
            if self.is_removed {
                " (a removed line)"
            } else {
                ""
            }
        )
    }
}

impl Review {
    pub fn note_opened(&mut self, head: &str) {
        self.earlier_head = self.since(head).into();
        self.read_head = head.into();
    }

    /// The commit from which a reader of this head would go on. Empty for the whole change.
    pub fn since(&self, head: &str) -> &str {
        let mut known = [&self.read_head, &self.earlier_head].into_iter();
        known
            .find(|it| !it.is_empty() && *it != head)
            .map_or("", String::as_str)
    }

    /// A comment is a draft until a request for changes has surely taken it, so an undo loses none.
    pub fn catch_up(&mut self, board: &Board, reader: &Grant, home: &str, task: &str) {
        let sent_by_reader = board.revisions(home, task).filter(|it| reader.gave(it));
        for sent in sent_by_reader.filter(|it| it.stage.is_done()) {
            let comments = sent.action().field("comments");
            self.comments.retain(|it| {
                it.written_at > sent.created_at || !comments.lines().any(|line| line == it.place())
            });
            if self.read_head.is_empty() && self.earlier_head.is_empty() {
                self.earlier_head = sent.action().field("head").into();
            }
        }
    }

    /// It takes the place of one on the same line. One with no text only removes that.
    pub fn put(&mut self, comment: Comment) {
        self.comments.retain(|it| it.place() != comment.place());
        if !comment.text.trim().is_empty() {
            self.comments.push(comment);
            self.comments
                .sort_by(|one, other| (&one.path, one.line).cmp(&(&other.path, other.line)));
        }
    }

    pub fn comment_at(&self, path: &str, line: u32, is_removed: bool) -> Option<&Comment> {
        self.comments
            .iter()
            .find(|it| (&*it.path, it.line, it.is_removed) == (path, line, is_removed))
    }

    pub fn set_read(&mut self, mark: &str, is_read: bool) {
        match is_read {
            true => self.read_files.insert(mark.into()),
            false => self.read_files.remove(mark),
        };
    }

    /// The field `comments` of a request for changes.
    pub fn quoted(&self) -> String {
        let quoted = |it: &Comment| {
            let quote = Some(text::brief(&it.quote, 160))
                .filter(|it| !it.is_empty())
                .map(|it| format!("> {it}"));
            words::join(
                [it.place(), quote.unwrap_or_default(), it.text.trim().into()],
                "\n",
            )
        };
        words::join(self.comments.iter().map(quoted), "\n\n")
    }
}

/// Changes when the file does, so that what has changed again counts as unread.
pub fn file_mark(file: &ChangedFile) -> String {
    short_hash(&[&path(file), &file.blobs, &file.mode])
}

pub fn path(file: &ChangedFile) -> String {
    text::spelt_out(&file.path).replace('\t', "<U+0009>")
}

/// It starts folded.
pub fn is_generated(file: &ChangedFile) -> bool {
    let path = path(file);
    let mut folders = path.rsplit('/').skip(1);
    LOCK_FILES
        .iter()
        .chain(&GENERATED)
        .any(|it| path.ends_with(it))
        || path.contains(".generated.")
        || folders.any(|it| GENERATED_FOLDERS.contains(&it))
}

/// The read of a change's listing, from this commit or with none from the merge base.
pub fn read_listing(task: &str, since: &str) -> Read {
    Read {
        after: since.into(),
        ..Read::of_task(ReadKind::Diff, task)
    }
}

/// The read of at least one and at most `count` patches, from this place in the listing.
pub fn read_patches(change: &Change, first: usize, count: usize) -> Read {
    read_listing(
        &change.task,
        &format!("{}..{}/{first}+{count}", change.base, change.head),
    )
}

impl Board {
    /// Newest first.
    fn revisions(&self, home: &str, task: &str) -> impl Iterator<Item = &Receipt> {
        let is_one = move |it: &&Receipt| {
            (it.action().verb, it.home(), &*it.action().task) == (Verb::Revise, home, task)
        };
        self.receipts.iter().map(|it| &**it).filter(is_one)
    }

    /// The last request for changes to this merge's task.
    pub fn last_revision<'a>(&'a self, need: &'a Need) -> Option<&'a Receipt> {
        let mut revisions = self.revisions(&need.home.id, need.id());
        revisions.find(|it| need.kind == Kind::Merge && !it.stage.is_void())
    }
}
