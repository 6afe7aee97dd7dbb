//! Stores the files that a captain sends to an agent: on its host, and outside its home.

use fleet_os::files;
use fleet_proto::{ATTACHMENT_BYTES, Outcome, Upload};
use std::{
    fs, io,
    os::unix::fs::{FileExt, OpenOptionsExt},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

const KEPT: Duration = Duration::from_secs(14 * 86_400);
/// Past this, the oldest go early.
const ALL_BYTES: u64 = 500 << 20;
const NAME_CHARS: usize = 80;

pub(crate) fn store(upload: &Upload) -> Outcome {
    if upload.offset.saturating_add(upload.content.len() as u64) > ATTACHMENT_BYTES as u64 {
        return Outcome::refused("the file is over 10 MiB; send a smaller one");
    }
    match files::host_state_dir("attachments").and_then(|folder| write(&folder, upload)) {
        Ok(path) => Outcome::done(path.display()),
        Err(error) => Outcome::refused(format!("the file cannot be stored on that host: {error}")),
    }
}

/// The end of a name, with nothing in it that a shell or a composer would read.
fn plain_name(name: &str) -> String {
    let plain = |it: char| {
        if it.is_ascii_alphanumeric() || it == '.' {
            it
        } else {
            '-'
        }
    };
    let name: String = name
        .rsplit(['/', '\\'])
        .take(1)
        .flat_map(str::chars)
        .map(plain)
        .collect();
    name[name.len().saturating_sub(NAME_CHARS)..].into()
}

fn write(folder: &Path, upload: &Upload) -> io::Result<PathBuf> {
    let id = fleet_proto::short_hash(&[&upload.id]);
    let path = folder.join(format!("{id}-{}", plain_name(&upload.name)));
    if upload.offset == 0 {
        prune(folder, SystemTime::now());
    }
    let file = fs::File::options()
        .write(true)
        .create_new(upload.offset == 0)
        .mode(0o600)
        .open(&path)?;
    if file.metadata()?.len() != upload.offset {
        return Err(io::Error::other(
            "a piece of it is missing; attach it again",
        ));
    }
    file.write_all_at(&upload.content, upload.offset)
        .map(|()| path)
}

/// Removes the files that have had their time. It blocks.
pub(crate) fn prune_now() {
    if let Ok(folder) = files::host_state_dir("attachments") {
        prune(&folder, SystemTime::now());
    }
}

fn prune(folder: &Path, now: SystemTime) {
    let describe = |entry: fs::DirEntry| {
        let about = entry.metadata().ok()?;
        Some((
            now.duration_since(about.modified().ok()?)
                .unwrap_or_default(),
            about.len(),
            entry.path(),
        ))
    };
    let mut stored: Vec<_> = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(describe)
        .collect();
    stored.sort();
    let mut total = 0;
    for (age, size, path) in stored {
        total += size;
        if age > KEPT || total > ALL_BYTES {
            let _ = fs::remove_file(path);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_stays_in_its_folder_comes_in_order_and_is_pruned() {
        let folder = tempfile::tempdir().unwrap();
        let piece = |offset, content: &str| Upload {
            id: "../x".into(),
            name: "../../a b;$(c).png".into(),
            offset,
            content: content.into(),
        };
        let path = write(folder.path(), &piece(0, "one")).unwrap();
        assert_eq!(path.parent(), Some(folder.path()));
        assert!(path.to_str().unwrap().ends_with("-a-b---c-.png"));
        assert!(write(folder.path(), &piece(9, "late")).is_err());
        assert!(write(folder.path(), &piece(0, "again")).is_err());
        write(folder.path(), &piece(3, "two")).unwrap();
        prune(folder.path(), SystemTime::now() + KEPT / 2);
        assert_eq!(fs::read_to_string(&path).unwrap(), "onetwo");
        prune(folder.path(), SystemTime::now() + 2 * KEPT);
        assert!(!path.exists());
    }
}
