//! The messages that Fleet Deck's programs exchange, and the pipes that carry them.

mod messages;
pub mod pipe;
mod scrub;
pub mod text;
pub mod tls;

#[allow(unreachable_pub, clippy::large_enum_variant)]
mod generated {
    include!(concat!(env!("OUT_DIR"), "/fleetdeck.v1.rs"));
}

pub use generated::*;
pub use scrub::Scrub;

/// The encoded `FileDescriptorSet` of both services.
pub const DESCRIPTOR: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptor.bin"));

use ring::rand::SecureRandom;
use std::time::{SystemTime, UNIX_EPOCH};

/// Unix seconds.
pub fn seconds(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH)
        .map_or(0, |since| since.as_secs() as i64)
}

/// Unix seconds on this machine's clock.
pub fn now() -> i64 {
    seconds(SystemTime::now())
}

/// SHA-256 in hex.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(ring::digest::digest(&ring::digest::SHA256, bytes.as_ref()))
}

/// Sixteen hex digits that stand for `parts`.
pub fn short_hash(parts: &[&str]) -> String {
    sha256(parts.join("\t"))[..16].to_owned()
}

/// `bytes` unguessable bytes, in hex.
pub fn random_hex(bytes: usize) -> String {
    let mut buffer = vec![0; bytes];
    ring::rand::SystemRandom::new()
        .fill(&mut buffer)
        .expect("the system has a random source");
    hex::encode(buffer)
}
