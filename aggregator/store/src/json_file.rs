//! A file of versioned JSON, replaced atomically, and readable by its owner alone.

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::{
    fs,
    io::{self, Read, Write},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
};

const VERSION: u32 = 1;
/// Room for the cache of the largest home, as JSON.
const LIMIT: u64 = 256 << 20;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} was written by a newer Fleet Deck; upgrade this one")]
    Newer(PathBuf),
    #[error("{0} is damaged ({1}); mend or remove it")]
    Damaged(PathBuf, String),
    #[error("{0}: {1}; check its permissions and the free space")]
    Io(PathBuf, io::Error),
}

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    version: u32,
    data: T,
}

#[derive(Deserialize)]
struct Version {
    version: u32,
}

/// The file's bytes, unless it is absent.
fn bytes(path: &Path) -> Result<Option<Vec<u8>>, Error> {
    let mut bytes = Vec::new();
    match fs::File::open(path).and_then(|file| file.take(LIMIT).read_to_end(&mut bytes)) {
        Err(error)
            if matches!(
                error.kind(),
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
            ) =>
        {
            Ok(None)
        }
        Err(error) => Err(Error::Io(path.into(), error)),
        Ok(_) => Ok(Some(bytes)),
    }
}

fn is_newer(bytes: &[u8]) -> bool {
    serde_json::from_slice(bytes).is_ok_and(|Version { version }| version > VERSION)
}

/// `None` if there is no such file.
pub fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, Error> {
    let Some(bytes) = bytes(path)? else {
        return Ok(None);
    };
    match serde_json::from_slice(&bytes) {
        Ok(Envelope { version, data }) if version <= VERSION => Ok(Some(data)),
        Err(error) if !is_newer(&bytes) => Err(Error::Damaged(path.into(), error.to_string())),
        _ => Err(Error::Newer(path.into())),
    }
}

/// Returns once the file would survive a power cut.
pub fn write<T: Serialize>(path: &Path, data: &T) -> Result<(), Error> {
    replace(path, data, true)
}

/// For what can be collected again.
pub fn write_lazily<T: Serialize>(path: &Path, data: &T) -> Result<(), Error> {
    replace(path, data, false)
}

fn replace<T: Serialize>(path: &Path, data: &T, durable: bool) -> Result<(), Error> {
    if bytes(path)?.is_some_and(|old| is_newer(&old)) {
        return Err(Error::Newer(path.into()));
    }
    let dir = path.parent().unwrap_or(path);
    let write = || {
        make_dir(dir)?;
        let mut file = tempfile::NamedTempFile::new_in(dir)?;
        file.write_all(&serde_json::to_vec(&Envelope {
            version: VERSION,
            data,
        })?)?;
        if durable {
            file.as_file().sync_all()?;
        }
        file.persist(path)?;
        if durable {
            fs::File::open(dir)?.sync_all()
        } else {
            Ok(())
        }
    };
    write().map_err(|error| Error::Io(path.into(), error))
}

pub fn make_dir(dir: &Path) -> io::Result<()> {
    fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(dir)
}

/// Keeps other processes from changing `path` until the result is dropped.
pub async fn lock(path: &Path) -> Result<fs::File, Error> {
    let lock = async {
        make_dir(path.parent().unwrap_or(path))?;
        fleet_os::files::lock(&path.with_extension("lock")).await
    };
    lock.await.map_err(|error| Error::Io(path.into(), error))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::fs::PermissionsExt;

    #[test]
    fn a_file_is_private_and_a_newer_one_is_never_overwritten() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("deep/file.json");
        assert!(read::<u8>(&path).unwrap().is_none());
        write(&path, &7).unwrap();
        assert_eq!(read::<u8>(&path).unwrap(), Some(7));
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);

        fs::write(&path, r#"{"version":2,"other":1}"#).unwrap();
        assert!(matches!(read::<u8>(&path), Err(Error::Newer(_))));
        assert!(matches!(write(&path, &7), Err(Error::Newer(_))));
        assert!(fs::read_to_string(&path).unwrap().contains("other"));

        fs::write(&path, "{\"vers").unwrap();
        assert!(matches!(read::<u8>(&path), Err(Error::Damaged(..))));
        write(&path, &8).unwrap();
    }
}
