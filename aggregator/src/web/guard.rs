//! What every request must pass, and the headers of every response.

use super::site::Site;
use crate::access;
use axum::{
    extract::{Request, State},
    http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use fleet_model::access::Denial;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use std::{net::IpAddr, num::NonZeroU32, sync::Arc, time::Duration};

/// Longer than a look through `fm-on.sh` usually waits for its turn.
const LONGEST_REQUEST: Duration = Duration::from_secs(90);
const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self'; connect-src 'self'; manifest-src 'self'; worker-src 'self'; \
    form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
const HEADERS: [(HeaderName, &str); 3] = [
    (header::CONTENT_SECURITY_POLICY, CONTENT_POLICY),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
];

/// Why a request is not carried out, in words for the person who made it.
#[derive(Debug)]
pub(super) struct Problem(pub(super) StatusCode, pub(super) String);

impl Problem {
    pub(super) fn refused(why: impl ToString) -> Self {
        Self(StatusCode::CONFLICT, why.to_string())
    }

    pub(super) fn too_many(what: &str) -> Self {
        Self(
            StatusCode::TOO_MANY_REQUESTS,
            format!("too many {what}; wait a minute"),
        )
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.0, self.1).into_response()
    }
}

impl From<Denial> for Problem {
    fn from(denial: Denial) -> Self {
        match denial {
            Denial::NotFound => Self(StatusCode::NOT_FOUND, denial.to_string()),
            _ => Self(StatusCode::FORBIDDEN, denial.to_string()),
        }
    }
}

impl From<access::Error> for Problem {
    fn from(error: access::Error) -> Self {
        match error {
            access::Error::Denied(denial) => denial.into(),
            error => Self::refused(error),
        }
    }
}

impl From<anyhow::Error> for Problem {
    fn from(error: anyhow::Error) -> Self {
        Self(StatusCode::INTERNAL_SERVER_ERROR, format!("{error:#}"))
    }
}

pub(super) struct Limits {
    /// By device.
    pub(super) reads: DefaultKeyedRateLimiter<String>,
    pub(super) writes: DefaultKeyedRateLimiter<String>,
    pub(super) pairings: DefaultKeyedRateLimiter<IpAddr>,
}

impl Limits {
    pub(super) fn new() -> Self {
        let each_minute =
            |count| Quota::per_minute(NonZeroU32::new(count).unwrap_or(NonZeroU32::MIN));
        Self {
            reads: RateLimiter::keyed(each_minute(600)),
            writes: RateLimiter::keyed(each_minute(60)),
            pairings: RateLimiter::keyed(each_minute(10)),
        }
    }

    pub(super) fn forget_old(&self) {
        self.reads.retain_recent();
        self.writes.retain_recent();
        self.pairings.retain_recent();
    }
}

pub(super) fn header(headers: &HeaderMap, name: HeaderName) -> &str {
    headers
        .get(name)
        .and_then(|value| value.to_str().ok())
        .unwrap_or_default()
}

fn check(site: &Site, request: &Request) -> Result<(), Problem> {
    let (host, origin) = (
        header(request.headers(), header::HOST),
        header(request.headers(), header::ORIGIN),
    );
    if !site.address.has_host(host) {
        let why = "the board is not served under that name; set url under [web] in config.toml";
        return Err(Problem(StatusCode::MISDIRECTED_REQUEST, why.into()));
    }
    let needs_origin = !matches!(*request.method(), Method::GET | Method::HEAD);
    if (needs_origin || !origin.is_empty()) && !site.address.has_origin(host, origin) {
        return Err(Problem(
            StatusCode::FORBIDDEN,
            "that did not come from the board's own page".into(),
        ));
    }
    Ok(())
}

pub(super) async fn guard(State(site): State<Arc<Site>>, request: Request, next: Next) -> Response {
    let too_slow = |_| {
        Problem(
            StatusCode::GATEWAY_TIMEOUT,
            "that took too long; try again".into(),
        )
    };
    let mut response = match check(&site, &request) {
        Ok(()) => tokio::time::timeout(LONGEST_REQUEST, next.run(request))
            .await
            .map_err(too_slow)
            .into_response(),
        Err(problem) => problem.into_response(),
    };
    let headers = response.headers_mut();
    headers.extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    headers
        .entry(header::CACHE_CONTROL)
        .or_insert(HeaderValue::from_static("no-store"));
    response
}
