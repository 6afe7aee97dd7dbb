//! The fixed files, which are inside the program.

use axum::{Router, http::header, routing::get};
use std::sync::LazyLock;

macro_rules! files {
    ($($name:literal $kind:literal)*) => {
        &[$((concat!("/", $name), $kind, include_bytes!(concat!("../assets/", $name)))),*]
    };
}

/// Each with its path and its media type.
const FILES: &[(&str, &str, &[u8])] = files! {
    "base.css" "text/css"
    "pages.css" "text/css"
    "reading.css" "text/css"
    "parts.js" "text/javascript"
    "chat.js" "text/javascript"
    "review.js" "text/javascript"
    "enter.js" "text/javascript"
    "unpaired.js" "text/javascript"
    "session.js" "text/javascript"
    "live.js" "text/javascript"
    "regions.js" "text/javascript"
    "forms.js" "text/javascript"
    "drafts.js" "text/javascript"
    "toasts.js" "text/javascript"
    "place.js" "text/javascript"
    "device.js" "text/javascript"
    "wall.js" "text/javascript"
    "push.js" "text/javascript"
    "worker.js" "text/javascript"
    "manifest.json" "application/manifest+json"
    "icon.svg" "image/svg+xml"
    "icon-192.png" "image/png"
    "icon-512.png" "image/png"
};

/// Changes with any of the files. Pages put it in their addresses, so that those can be cached.
pub(crate) static VERSION: LazyLock<String> = LazyLock::new(|| {
    let all: Vec<u8> = FILES
        .iter()
        .flat_map(|(.., bytes)| bytes.iter().copied())
        .collect();
    fleet_proto::sha256(all)[..8].into()
});

pub(crate) fn address(name: &str) -> String {
    format!("/{name}?v={}", *VERSION)
}

pub(crate) fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    FILES
        .iter()
        .fold(Router::new(), |router, &(path, kind, bytes)| {
            // A script imports another by its bare name, so no script is kept.
            let keep = if kind == "text/javascript" {
                "no-cache"
            } else {
                "max-age=86400"
            };
            let headers = [(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, keep)];
            router.route(path, get(async move || (headers, bytes)))
        })
}
