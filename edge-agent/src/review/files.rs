//! Which files differ between two commits.

use super::{Branch, Ends, git::Git};
use fleet_model::reads::ReadError;
use fleet_os::locked;
use fleet_proto::{ChangedFile, text};
use std::{
    path::PathBuf,
    sync::{Arc, Mutex},
};

/// Enough for some 50,000 files.
const LISTING_BYTES: u64 = 12 << 20;
/// Each page of patches needs its listing again.
const REMEMBERED: usize = 2;

type Files = Arc<[ChangedFile]>;
/// A worktree, and two commits.
type Range = (PathBuf, String, String);

static RECENT: Mutex<Vec<(Range, Files)>> = Mutex::new(Vec::new());

/// Reads the records of `--raw -z`, and gives what follows them.
pub(super) fn parse_raw(mut rest: &[u8]) -> (Vec<ChangedFile>, &[u8]) {
    let mut files = Vec::new();
    while rest.starts_with(b":") {
        let about = text::decode(next_field(&mut rest));
        let [old_mode, mode, old_blob, blob, status] =
            about[1..].split(' ').collect::<Vec<_>>()[..]
        else {
            break;
        };
        let old_path = if status.starts_with('R') {
            next_field(&mut rest)
        } else {
            b""
        };
        files.push(ChangedFile {
            old_path: old_path.into(),
            path: next_field(&mut rest).into(),
            status: status.chars().take(1).collect(),
            old_mode: old_mode.into(),
            mode: mode.into(),
            blobs: fleet_proto::short_hash(&[old_blob, blob]),
            ..ChangedFile::default()
        });
    }
    (files, rest)
}

fn next_field<'a>(rest: &mut &'a [u8]) -> &'a [u8] {
    let end = rest
        .iter()
        .position(|byte| *byte == 0)
        .unwrap_or(rest.len());
    let field = &rest[..end];
    *rest = rest.get(end + 1..).unwrap_or_default();
    field
}

/// From `--raw --numstat -z`, which lists the files twice in the same order.
fn parse(printed: &[u8]) -> Vec<ChangedFile> {
    let (mut files, mut rest) = parse_raw(printed);
    for file in &mut files {
        let counts = text::decode(next_field(&mut rest));
        let mut numbers = counts.split('\t').map(|it| it.parse().ok());
        let (added, removed) = (numbers.next().flatten(), numbers.next().flatten());
        (file.added, file.removed) = (added.unwrap_or(0), removed.unwrap_or(0));
        file.is_binary = added.is_none();
        if file.status == "R" {
            next_field(&mut rest);
            next_field(&mut rest);
        }
    }
    files
}

async fn list(git: &Git, base: &str, head: &str) -> Result<Vec<ChangedFile>, ReadError> {
    let arguments = [
        "diff-tree",
        "-r",
        "-z",
        "-M",
        "--raw",
        "--numstat",
        "--no-ext-diff",
        "--no-textconv",
        "--ignore-submodules=none",
        base,
        head,
    ];
    let printed = git.run(&arguments, LISTING_BYTES).await?;
    let too_many =
        || ReadError::Failed("it changes over 50,000 files; read it with git on its host".into());
    Ok(parse(&printed.ok_or_else(too_many)?))
}

impl Branch {
    fn remembered(&self, base: &str, head: &str) -> Result<Files, Range> {
        let range = (self.git.worktree.clone(), base.into(), head.into());
        let recent = locked(&RECENT);
        recent
            .iter()
            .find(|(it, _)| *it == range)
            .map(|(_, files)| files.clone())
            .ok_or(range)
    }

    /// The same as [`Self::files`] gave for these two.
    pub(super) async fn files_between(&self, base: &str, head: &str) -> Result<Files, ReadError> {
        match self.remembered(base, head) {
            Ok(files) => Ok(files),
            Err(_) => {
                self.files(
                    base,
                    &Ends {
                        head: head.into(),
                        ..self.ends().await?
                    },
                )
                .await
            }
        }
    }

    /// After a rebase, what has come with the new base is no part of the change, and is left out.
    pub(super) async fn files(&self, base: &str, ends: &Ends) -> Result<Files, ReadError> {
        let range = match self.remembered(base, &ends.head) {
            Ok(files) => return Ok(files),
            Err(range) => range,
        };
        let merge_base = |commit| self.merge_base(ends.target.as_deref(), commit);
        let (mut files, then, now) = tokio::try_join!(
            list(&self.git, base, &ends.head),
            merge_base(base),
            merge_base(&ends.head)
        )?;
        if then != now {
            let (earlier, later) = (
                list(&self.git, &then, base).await?,
                list(&self.git, &now, &ends.head).await?,
            );
            let paths = earlier
                .iter()
                .chain(&later)
                .flat_map(|it| [&it.path, &it.old_path]);
            let own: std::collections::BTreeSet<_> = paths.collect();
            files.retain(|file| own.contains(&file.path));
        }
        let (files, mut recent) = (Files::from(files), locked(&RECENT));
        recent.insert(0, (range, files.clone()));
        recent.truncate(REMEMBERED);
        Ok(files)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn any_name_is_read_whole(name in proptest::collection::vec(1..=255u8, 1..20), cut in 0..150usize) {
            let printed = [
                &b":100644 100755 a b R090\0old\0"[..], &name, b"\0:000000 100644 0 c A\0", &name,
                b"\x003\t1\t\0old\0", &name, b"\0-\t-\t", &name, b"\0",
            ].concat();
            let files = parse(&printed);
            let read: Vec<_> = files.iter().map(|it| (&*it.status, &it.path, it.added, it.is_binary)).collect();
            prop_assert_eq!(read, [("R", &name, 3, false), ("A", &name, 0, true)]);
            prop_assert!(parse(&printed[..cut.min(printed.len())]).len() <= 2);
        }
    }
}
