//! Checks a secret, and bounds how often one address may get it wrong.

use super::tokens::{Token, Tokens};
use crate::locked;
use std::{collections::HashMap, net::IpAddr, sync::Mutex, time::Duration};
use tokio::time::Instant;
use tonic::Status;

const FAILURES: u32 = 10;
const WINDOW: Duration = Duration::from_secs(60);
const ADDRESSES: usize = 10_000;

pub(super) struct Gate {
    pub(super) tokens: Tokens,
    /// The start of the present minute, and each address's failures in it.
    failures: Mutex<(Instant, HashMap<IpAddr, u32>)>,
}

impl Gate {
    pub(super) fn new(tokens: Tokens) -> Self {
        Self {
            tokens,
            failures: Mutex::new((Instant::now(), HashMap::new())),
        }
    }

    /// A valid token always passes, so that a stranger cannot lock out an office that shares an
    /// address.
    pub(super) fn admit(&self, secret: &str, peer: IpAddr) -> Result<Token, Status> {
        let found = self.tokens.find(secret).map_err(|error| {
            tracing::error!(%error, "nobody can be admitted");
            Status::unavailable("the server cannot read its tokens; its log says why")
        });
        found?.ok_or_else(|| {
            let mut failures = locked(&self.failures);
            if failures.0.elapsed() >= WINDOW || failures.1.len() >= ADDRESSES {
                *failures = (Instant::now(), HashMap::new());
            }
            let count = failures.1.entry(peer).or_default();
            *count += 1;
            if *count > FAILURES {
                return Status::resource_exhausted(format!(
                    "over {FAILURES} failed logins in a minute from this address; wait, and check \
                     the invitation"
                ));
            }
            tracing::warn!(%peer, "login refused");
            Status::unauthenticated(
                "the token is missing, unknown or revoked; ask for a new invitation",
            )
        })
    }
}
