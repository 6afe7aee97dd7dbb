//! Who may connect. Only the hash of each secret is kept.

use crate::locked;
use anyhow::{Result, ensure};
use fleet_model::{
    access::{Grant, Role},
    board::Board,
};
use fleet_proto::Member;
use fleet_store::json_file;
use serde::{Deserialize, Serialize};
use std::{
    io::ErrorKind::NotFound,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::Duration,
};

const POLL: Duration = Duration::from_millis(400);

#[derive(Clone, Deserialize, PartialEq, Serialize)]
pub struct Token {
    #[serde(flatten)]
    pub grant: Grant,
    pub hash: String,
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
            let mut tokens: Vec<Token> = match json_file::read(&self.file)? {
                Some(tokens) => tokens,
                None if read.0.is_none() => Vec::new(),
                // Revoking leaves the file, so this is a share that has gone, or an editor at work.
                None => return Err(json_file::Error::Io(self.file.clone(), NotFound.into())),
            };
            for token in &mut tokens {
                token.grant.id = fleet_proto::short_hash(&[&token.hash]);
            }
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
            tokio::time::sleep(POLL).await;
        }
        Ok(())
    }

    /// As [`Self::revoked`], and also when what the token grants changes. True if it is revoked.
    pub async fn changed(&self, token: &Token) -> Result<bool, json_file::Error> {
        while self.current()?.contains(token) {
            tokio::time::sleep(POLL).await;
        }
        Ok(self.current()?.iter().all(|known| known.hash != token.hash))
    }

    /// Ties each label in a token that has no home yet to the one that has it on this board.
    pub async fn tie_labels(&self, board: &Board) -> Result<(), json_file::Error> {
        let tied = |tokens: &[Token]| {
            let mut tokens = tokens.to_vec();
            let count = tokens
                .iter_mut()
                .map(|it| it.grant.tie_labels(board))
                .filter(|has| *has)
                .count();
            (count > 0).then_some(tokens)
        };
        if tied(&self.current()?).is_none() {
            return Ok(());
        }
        let _lock = json_file::lock(&self.file).await?;
        tied(&self.current()?).map_or(Ok(()), |tokens| json_file::write(&self.file, &tokens))
    }

    /// Returns the secret. Its labels are tied to the homes that have them on this board.
    pub async fn add(
        &self,
        name: &str,
        role: Role,
        homes: Vec<String>,
        board: &Board,
    ) -> Result<String> {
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
        let mut grant = Grant {
            name: name.into(),
            role,
            homes,
            created_at: fleet_proto::now(),
            ..Grant::default()
        };
        grant.tie_labels(board);
        tokens.push(Token {
            grant,
            hash: fleet_proto::sha256(&secret),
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
