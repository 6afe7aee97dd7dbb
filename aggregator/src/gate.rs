//! Checks a secret, and bounds how often one address may get it wrong.

use fleet_engine::{Token, Tokens};
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use std::{net::IpAddr, num::NonZeroU32};
use tonic::Status;

const FAILURES_A_MINUTE: NonZeroU32 = NonZeroU32::new(10).expect("it is not zero");
/// Past this many, the addresses that have been quiet are forgotten.
const ADDRESSES: usize = 10_000;

pub(crate) struct Gate {
    pub(crate) tokens: Tokens,
    failures: DefaultKeyedRateLimiter<IpAddr>,
}

/// The cause names the server's own files, so only its log has that.
pub(crate) fn unreadable(error: impl std::fmt::Display) -> Status {
    tracing::error!(%error, "nobody can be admitted");
    Status::unavailable("the server cannot read its tokens; its log says why")
}

impl Gate {
    pub(crate) fn new(tokens: Tokens) -> Self {
        Self {
            tokens,
            failures: RateLimiter::keyed(Quota::per_minute(FAILURES_A_MINUTE)),
        }
    }

    /// A valid token always passes, so that a stranger cannot lock out an office that shares an
    /// address.
    pub(crate) fn admit(&self, secret: &str, peer: IpAddr) -> Result<Token, Status> {
        if let Some(token) = self.tokens.find(secret).map_err(unreadable)? {
            return Ok(token);
        }
        if self.failures.len() >= ADDRESSES {
            self.failures.retain_recent();
        }
        if self.failures.check_key(&peer).is_err() {
            return Err(Status::resource_exhausted(format!(
                "over {FAILURES_A_MINUTE} failed logins in a minute from this address; wait, and \
                 check the invitation"
            )));
        }
        tracing::warn!(%peer, "login refused");
        Err(Status::unauthenticated(
            "the token is missing, unknown or revoked; ask for a new invitation",
        ))
    }
}
