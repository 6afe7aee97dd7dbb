//! The messages that Fleet Deck's programs exchange, and the pipes that carry them.

#[cfg(feature = "transport")]
mod codec;
mod crew;
pub mod dates;
mod messages;
#[cfg(feature = "transport")]
pub mod pipe;
mod scrub;
pub mod text;
#[cfg(feature = "transport")]
pub mod tls;

#[allow(unreachable_pub, clippy::large_enum_variant)]
mod generated {
    include!(concat!(env!("OUT_DIR"), "/fleetdeck.v1.rs"));
}

pub use crew::{ATTACHMENT_BYTES, FIRST_MATE, PIECE_BYTES, REQUEST_BYTES};
pub use generated::*;
pub use messages::shift_time;
pub use scrub::Scrub;

/// Raise it with any change that an agent, a deck or a server of the last release would misread.
pub const PROTOCOL: u32 = 1;

/// The most that one home's report may take on any pipe.
pub const REPORT_BYTES: usize = 64 << 20;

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

/// Whether `id` can name a task, a call, a mate or a host without being taken for a flag or a path.
pub fn is_safe_id(id: &str) -> bool {
    (1..=128).contains(&id.len())
        && !id.starts_with(['-', '.'])
        && id
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}

/// Whether it is all or the start of a commit's id.
pub fn is_commit_id(id: &str) -> bool {
    (7..=64).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_hexdigit())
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
