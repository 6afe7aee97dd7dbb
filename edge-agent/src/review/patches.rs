//! The unified diffs of some of a change's files.

use super::{files::parse_raw, git::Git};
use fleet_model::reads::ReadError;
use fleet_proto::{ChangedFile, Patch};
use std::{ffi::OsStr, os::unix::ffi::OsStrExt};

/// The limits for one file.
const FILE_LINES: u32 = 20_000;
const FILE_BYTES: u64 = 1 << 20;
/// A page ends once it has this much.
const PAGE_LINES: u32 = 3000;
const PAGE_BYTES: usize = 1 << 20;
const PAGE_FILES: usize = 100;
const HEADER: &[u8] = b"diff --git ";

/// At least the first, and at most `count` of them.
pub(super) async fn of(
    git: &Git,
    range: [&str; 2],
    files: &[ChangedFile],
    first: usize,
    count: usize,
) -> Result<Vec<Patch>, ReadError> {
    let mut lines = 0;
    let has_room = |file: &&ChangedFile| {
        let before = lines;
        lines += file.added + file.removed;
        before < PAGE_LINES
    };
    let page: Vec<&ChangedFile> = files
        .iter()
        .skip(first)
        .take(count.min(PAGE_FILES))
        .take_while(has_room)
        .collect();
    let is_plain = |file: &&ChangedFile| {
        file.status != "R" && !file.is_binary && file.added + file.removed <= PAGE_LINES
    };
    let plain: Vec<&ChangedFile> = page.iter().copied().filter(is_plain).collect();
    let mut together = diff(git, range, &plain).await?;
    let (mut patches, mut bytes) = (Vec::new(), 0);
    for (place, file) in (first..).zip(page) {
        let content = match take(&mut together, file) {
            Some(content) => content,
            None if file.added + file.removed > FILE_LINES && !file.is_binary => Vec::new(),
            None => alone(git, range, file).await?,
        };
        bytes += content.len();
        patches.push(Patch {
            file: place as u32,
            content: masked(&content),
        });
        if bytes > PAGE_BYTES {
            break;
        }
    }
    Ok(patches)
}

/// Each with its file's path.
type Sections = Vec<(Vec<u8>, Vec<u8>)>;

fn take(sections: &mut Sections, file: &ChangedFile) -> Option<Vec<u8>> {
    let place = sections.iter().position(|(path, _)| *path == file.path)?;
    Some(sections.swap_remove(place).1)
}

/// A repository can call any file binary, and so hide what has changed in it.
async fn alone(git: &Git, range: [&str; 2], file: &ChangedFile) -> Result<Vec<u8>, ReadError> {
    let as_text = ChangedFile {
        is_binary: false,
        ..file.clone()
    };
    match take(&mut diff(git, range, &[&as_text]).await?, file) {
        Some(content) if !content.contains(&0) => Ok(content),
        None if !file.is_binary => Ok(Vec::new()),
        _ => {
            let as_binary = ChangedFile {
                is_binary: true,
                ..file.clone()
            };
            Ok(take(&mut diff(git, range, &[&as_binary]).await?, file).unwrap_or_default())
        }
    }
}

/// Nothing if they are too large together.
async fn diff(git: &Git, range: [&str; 2], files: &[&ChangedFile]) -> Result<Sections, ReadError> {
    let Some(first) = files.first() else {
        return Ok(Vec::new());
    };
    let renames = if first.status == "R" {
        "-M"
    } else {
        "--no-renames"
    };
    let binary = if first.is_binary {
        "--no-text"
    } else {
        "--text"
    };
    let options = [
        "diff-tree",
        "-r",
        "-z",
        "--raw",
        "-p",
        renames,
        binary,
        "--no-ext-diff",
        "--no-textconv",
        "--ignore-submodules=none",
    ];
    let paths = files
        .iter()
        .flat_map(|it| [&it.old_path, &it.path])
        .filter(|it| !it.is_empty());
    let words = options
        .into_iter()
        .chain(range)
        .chain(["--"])
        .map(OsStr::new);
    let arguments: Vec<&OsStr> = words.chain(paths.map(|it| OsStr::from_bytes(it))).collect();
    let printed = git.run(&arguments, FILE_BYTES).await?.unwrap_or_default();
    let (listed, patches) = parse_raw(&printed);
    let paths = listed.into_iter().map(|file| file.path);
    Ok(paths
        .zip(split(patches.strip_prefix(b"\0").unwrap_or(patches)))
        .collect())
}

/// A file that has become a link, or the other way, has two patches under one header.
fn split(patches: &[u8]) -> Vec<Vec<u8>> {
    let mut sections: Vec<Vec<u8>> = Vec::new();
    for line in patches.split_inclusive(|byte| *byte == b'\n') {
        match sections.last_mut() {
            Some(last) if !line.starts_with(HEADER) || last.starts_with(line) => last.extend(line),
            _ => sections.push(line.into()),
        }
    }
    sections
}

fn masked(content: &[u8]) -> Vec<u8> {
    let mut masked = Vec::with_capacity(content.len());
    for chunk in content.utf8_chunks() {
        masked.extend(agents::mask_secrets(chunk.valid()).as_bytes());
        masked.extend(chunk.invalid());
    }
    masked
}
