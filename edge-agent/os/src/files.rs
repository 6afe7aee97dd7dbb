//! Bounded reads, and the private folder in which scratch files and locks live.

use std::{
    env, fs,
    hash::{DefaultHasher, Hash, Hasher},
    io::{self, Read},
    os::unix::fs::{DirBuilderExt, MetadataExt},
    path::{Path, PathBuf},
};

/// The most that is read of a backlog, a registry, a card or a settings file.
const FILE_LIMIT: u64 = 32 << 20;

/// Opens a regular file. Opening a named pipe instead would wait for ever.
pub fn open(path: &Path) -> io::Result<fs::File> {
    if fs::metadata(path)?.is_file() {
        fs::File::open(path)
    } else {
        Err(io::Error::other("not a regular file"))
    }
}

fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let (file, mut bytes) = (open(path)?, Vec::new());
    if file.metadata()?.len() > FILE_LIMIT {
        return Err(io::Error::new(
            io::ErrorKind::FileTooLarge,
            "over the limit of 32 MiB; make it smaller",
        ));
    }
    file.take(FILE_LIMIT).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A text file of at most 32 MiB.
pub fn read(path: &Path) -> io::Result<String> {
    Ok(fleet_proto::text::decode(&read_bytes(path)?))
}

/// As [`read`], for a file that holds paths, in which a replaced character would be a wrong one.
pub fn read_exactly(path: &Path) -> io::Result<String> {
    let text = String::from_utf8(read_bytes(path)?)
        .map_err(|error| io::Error::other(format!("it is not UTF-8 ({error}); save it as that")))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// Changes when the file is written, replaced or removed.
pub fn stamp(path: &Path) -> Option<u64> {
    let about = fs::metadata(path).ok()?;
    let mut hasher = DefaultHasher::new();
    (about.ino(), about.len(), about.ctime(), about.ctime_nsec()).hash(&mut hasher);
    Some(hasher.finish())
}

/// What this account may still write on the disk that holds `path`.
pub fn free_bytes(path: &Path) -> Option<u64> {
    let disk = rustix::fs::statvfs(path)
        .ok()
        .filter(|disk| disk.f_blocks > 0)?;
    Some(disk.f_bavail.saturating_mul(disk.f_frsize))
}

pub fn own_user_id() -> u32 {
    rustix::process::geteuid().as_raw()
}

/// A folder that only this account can enter. It is the same one under SSH and in a desktop
/// session, which `TMPDIR` and `XDG_RUNTIME_DIR` are not, so that their collectors find each other.
pub fn runtime_dir() -> io::Result<PathBuf> {
    let uid = own_user_id();
    let dir: PathBuf = env::var_os("FLEET_DECK_RUNTIME_DIR")
        .map_or_else(|| format!("/tmp/fleet-deck-{uid}").into(), Into::into);
    fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(&dir)?;
    let found = fs::symlink_metadata(&dir)?;
    if !found.is_dir() || found.uid() != uid || found.mode() & 0o077 != 0 {
        return Err(io::Error::other(format!(
            "{} is not private to this account; remove it, or set FLEET_DECK_RUNTIME_DIR",
            dir.display()
        )));
    }
    Ok(dir)
}

/// A private folder for what this account keeps on this host. It is found by `HOME` alone, as an SSH
/// session and a service have different `XDG_*` variables.
pub fn host_state_dir(name: &str) -> io::Result<PathBuf> {
    let account = env::home_dir().ok_or(io::ErrorKind::NotFound)?;
    let dir = account.join(".local/state/fleet-deck").join(name);
    fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(&dir)?;
    Ok(dir)
}

/// Each home takes a few descriptors, and macOS starts a program with only 256.
pub fn raise_descriptor_limit() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.unwrap_or(u64::MAX).min(10_240);
    let current = current.map(|now| now.max(wanted));
    let _ = setrlimit(Resource::Nofile, Rlimit { current, maximum });
}

/// Opens a file whose only use is to be locked.
pub fn lock_file(path: &Path) -> io::Result<fs::File> {
    fs::File::options().create(true).append(true).open(path)
}

/// Waits for the lock on `path`, which is held until the file is dropped.
pub async fn lock(path: &Path) -> io::Result<fs::File> {
    let file = lock_file(path)?;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(fs::TryLockError::Error(error)) => return Err(error),
            Err(fs::TryLockError::WouldBlock) => {
                tokio::time::sleep(std::time::Duration::from_millis(25)).await
            }
        }
    }
}

/// Whether the folder is on NFS, SMB or the like, where processes on other machines may use it too.
pub fn is_on_network(dir: &Path) -> bool {
    rustix::fs::statfs(dir).is_ok_and(|system| is_network(&system))
}

#[cfg(target_os = "linux")]
fn is_network(system: &rustix::fs::StatFs) -> bool {
    /// NFS, three kinds of SMB, 9P, two of AFS, Ceph, Lustre, GPFS, and FUSE as for sshfs.
    const KINDS: [u32; 11] = [
        0x6969,
        0x517b,
        0xff53_4d42,
        0xfe53_4d42,
        0x0102_1997,
        0x5346_414f,
        0x6b41_4653,
        0x00c3_6400,
        0x0bd0_0bd0,
        0x4750_4653,
        0x6573_5546,
    ];
    KINDS.contains(&(system.f_type as u32))
}

#[cfg(not(target_os = "linux"))]
fn is_network(system: &rustix::fs::StatFs) -> bool {
    const MNT_LOCAL: u32 = 0x1000;
    system.f_flags & MNT_LOCAL == 0
}
