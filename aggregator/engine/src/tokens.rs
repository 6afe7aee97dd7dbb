//! Who may connect. Only the hash of each secret is kept.

use crate::locked;
use anyhow::{Result, ensure};
use fleet_model::access::{Grant, Role};
use fleet_proto::Member;
use fleet_store::json_file;
use serde::{Deserialize, Serialize};
use std::{
    io::ErrorKind::NotFound,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::Duration,
};

#[derive(Clone, Deserialize, Serialize)]
pub struct Token {
    #[serde(flatten)]
    pub grant: Grant,
    pub hash: String,
    created_at: i64,
}

impl Token {
    pub fn member(&self) -> Member {
        Member {
            name: self.grant.name.clone(),
            role: self.grant.role.word().into(),
            homes: self.grant.homes.clone(),
            protocol: fleet_proto::PROTOCOL,
        }
    }
}

pub struct Tokens {
    file: PathBuf,
    /// With the file's stamp when it was read.
    read: Mutex<(Option<u64>, Arc<Vec<Token>>)>,
}

impl Tokens {
    pub fn new(dir: &Path) -> Self {
        Self {
            file: dir.join("tokens.json"),
            read: Mutex::default(),
        }
    }

    pub fn current(&self) -> Result<Arc<Vec<Token>>, json_file::Error> {
        let (stamp, mut read) = (fleet_os::files::stamp(&self.file), locked(&self.read));
        if stamp.is_none() || read.0 != stamp {
            let tokens = match json_file::read(&self.file)? {
                Some(tokens) => tokens,
                None if read.0.is_none() => Vec::new(),
                // Revoking leaves the file, so this is a share that has gone, or an editor at work.
                None => return Err(json_file::Error::Io(self.file.clone(), NotFound.into())),
            };
            *read = (stamp, Arc::new(tokens));
        }
        Ok(read.1.clone())
    }

    /// Comparing hashes leaks nothing about a secret through its timing.
    pub fn find(&self, secret: &str) -> Result<Option<Token>, json_file::Error> {
        let hash = fleet_proto::sha256(secret);
        Ok(self
            .current()?
            .iter()
            .find(|token| token.hash == hash)
            .cloned())
    }

    /// Ends when the token is no longer on file, or with an error when the file cannot be read.
    pub async fn revoked(&self, token: &Token) -> Result<(), json_file::Error> {
        while self.current()?.iter().any(|known| known.hash == token.hash) {
            tokio::time::sleep(Duration::from_millis(400)).await;
        }
        Ok(())
    }

    /// Returns the secret.
    pub async fn add(&self, name: &str, role: Role, homes: Vec<String>) -> Result<String> {
        let _lock = json_file::lock(&self.file).await?;
        let mut tokens = self.current()?.to_vec();
        ensure!(
            !tokens
                .iter()
                .any(|token| token.grant.name.eq_ignore_ascii_case(name)),
            "there is a token named {name}; revoke it first, or pick another name"
        );
        let (secret, homes) = (
            fleet_proto::random_hex(32),
            homes
                .iter()
                .map(|home| fleet_proto::text::line(home.trim()).to_lowercase())
                .collect(),
        );
        tokens.push(Token {
            grant: Grant {
                name: name.into(),
                role,
                homes,
            },
            hash: fleet_proto::sha256(&secret),
            created_at: fleet_proto::now(),
        });
        json_file::write(&self.file, &tokens)?;
        Ok(secret)
    }

    pub async fn revoke(&self, name: &str) -> Result<()> {
        let _lock = json_file::lock(&self.file).await?;
        let all = self.current()?;
        let kept: Vec<&Token> = all
            .iter()
            .filter(|token| !token.grant.name.eq_ignore_ascii_case(name))
            .collect();
        ensure!(
            kept.len() < all.len(),
            "there is no token named {name:?}; `aggregator token list` shows them"
        );
        Ok(json_file::write(&self.file, &kept)?)
    }
}
