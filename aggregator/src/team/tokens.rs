//! Who may connect. Only the hash of each secret is kept.

use crate::{locked, store};
use anyhow::{Result, ensure};
use fleet_model::access::{Grant, Role};
use fleet_proto::Member;
use serde::{Deserialize, Serialize};
use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::Duration,
};

#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct Token {
    #[serde(flatten)]
    pub(crate) grant: Grant,
    pub(crate) hash: String,
    created_at: i64,
}

impl Token {
    pub(super) fn member(&self) -> Member {
        Member {
            name: self.grant.name.clone(),
            role: self.grant.role.word().into(),
            homes: self.grant.homes.clone(),
        }
    }
}

pub(crate) struct Tokens {
    file: PathBuf,
    /// With the file's stamp when it was read.
    read: Mutex<(Option<u64>, Arc<Vec<Token>>)>,
}

impl Tokens {
    pub(crate) fn new(dir: &Path) -> Self {
        Self {
            file: dir.join("tokens.json"),
            read: Mutex::default(),
        }
    }

    pub(crate) fn current(&self) -> Result<Arc<Vec<Token>>, store::Error> {
        let (stamp, mut read) = (fleet_os::files::stamp(&self.file), locked(&self.read));
        if read.0 != stamp {
            *read = (
                stamp,
                Arc::new(store::read(&self.file)?.unwrap_or_default()),
            );
        }
        Ok(read.1.clone())
    }

    /// Comparing hashes leaks nothing about a secret through its timing.
    pub(super) fn find(&self, secret: &str) -> Result<Option<Token>, store::Error> {
        let hash = fleet_proto::sha256(secret);
        Ok(self
            .current()?
            .iter()
            .find(|token| token.hash == hash)
            .cloned())
    }

    /// Ends when the token is no longer on file, or the file cannot be read.
    pub(super) async fn revoked(&self, token: &Token) {
        while self
            .current()
            .is_ok_and(|tokens| tokens.iter().any(|known| known.hash == token.hash))
        {
            tokio::time::sleep(Duration::from_millis(400)).await;
        }
    }

    /// Returns the secret.
    pub(super) async fn add(&self, name: &str, role: Role, homes: Vec<String>) -> Result<String> {
        let _lock = store::lock(&self.file).await?;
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
        store::write(&self.file, &tokens)?;
        Ok(secret)
    }

    pub(super) async fn revoke(&self, name: &str) -> Result<()> {
        let _lock = store::lock(&self.file).await?;
        let all = self.current()?;
        let kept: Vec<&Token> = all
            .iter()
            .filter(|token| !token.grant.name.eq_ignore_ascii_case(name))
            .collect();
        ensure!(
            kept.len() < all.len(),
            "there is no token named {name:?}; `aggregator token list` shows them"
        );
        Ok(store::write(&self.file, &kept)?)
    }
}
