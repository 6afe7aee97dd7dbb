//! The fixed files, which are inside the program.

use crate::scripts;
use axum::{Router, http::header, routing::get};
use std::sync::LazyLock;

const SCRIPT: &str = "text/javascript";

/// As one file, since nothing is drawn until all of it has come.
const STYLE: &str = concat!(
    include_str!("../assets/base.css"),
    include_str!("../assets/pages.css"),
    include_str!("../assets/reading.css"),
);

struct File {
    name: &'static str,
    media_type: &'static str,
    bytes: Vec<u8>,
}

static FILES: LazyLock<Vec<File>> = LazyLock::new(|| {
    let file = |name, media_type, bytes: &[u8]| File {
        name,
        media_type,
        bytes: bytes.into(),
    };
    macro_rules! as_it_is {
        ($name:literal, $media_type:expr) => {
            file(
                $name,
                $media_type,
                include_bytes!(concat!("../assets/", $name)),
            )
        };
    }
    let mut files = vec![
        file("style.css", "text/css", STYLE.as_bytes()),
        as_it_is!("enter.js", SCRIPT),
        as_it_is!("pairing.js", SCRIPT),
        as_it_is!("unpaired.js", SCRIPT),
        as_it_is!("worker.js", SCRIPT),
        as_it_is!("manifest.json", "application/manifest+json"),
        as_it_is!("icon.svg", "image/svg+xml"),
        as_it_is!("icon-192.png", "image/png"),
        as_it_is!("icon-512.png", "image/png"),
    ];
    files.extend(scripts::joined().map(|(name, text)| file(name, SCRIPT, text.as_bytes())));
    files
});

/// Changes with any of the files. Pages put it in their addresses, so that those can be cached.
pub(crate) static VERSION: LazyLock<String> = LazyLock::new(|| {
    let all: Vec<u8> = FILES.iter().flat_map(|file| &file.bytes).copied().collect();
    fleet_proto::sha256(all)[..8].into()
});

pub(crate) fn address(name: &str) -> String {
    format!("/{name}?v={}", *VERSION)
}

pub(crate) fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    FILES.iter().fold(Router::new(), |router, file| {
        // A service worker's address must stay the same, so it has no version in it.
        let keep = if file.name == "worker.js" {
            "no-cache"
        } else {
            "max-age=86400"
        };
        let headers = [
            (header::CONTENT_TYPE, file.media_type),
            (header::CACHE_CONTROL, keep),
        ];
        let bytes: &'static [u8] = &file.bytes;
        router.route(
            &format!("/{}", file.name),
            get(async move || (headers, bytes)),
        )
    })
}
