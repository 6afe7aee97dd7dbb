//! What every request must pass.

use crate::{listener::HEADER_BYTES, site::Site};
use axum::{
    extract::{Request, State},
    http::{HeaderMap, HeaderName, Method, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use fleet_model::{access::Denial, reads::ReadError};
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use std::{net::IpAddr, num::NonZeroU32, sync::Arc};

/// Why a request is not carried out, in words for the person who made it.
#[derive(Debug)]
pub(crate) struct Problem(pub(crate) StatusCode, pub(crate) String);

impl Problem {
    pub(crate) fn refused(why: impl ToString) -> Self {
        Self(StatusCode::CONFLICT, why.to_string())
    }

    pub(crate) fn too_many(what: &str) -> Self {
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

impl From<fleet_engine::Error> for Problem {
    fn from(error: fleet_engine::Error) -> Self {
        match error {
            fleet_engine::Error::Denied(denial) => denial.into(),
            error => Self::refused(error),
        }
    }
}

impl From<ReadError> for Problem {
    fn from(error: ReadError) -> Self {
        match error {
            ReadError::Denied(why) => Self(StatusCode::FORBIDDEN, why),
            ReadError::Invalid(why) => Self(StatusCode::BAD_REQUEST, why),
            ReadError::Missing(why) => Self(StatusCode::NOT_FOUND, why),
            ReadError::Unreachable(why) | ReadError::Failed(why) => Self::refused(why),
        }
    }
}

impl From<anyhow::Error> for Problem {
    fn from(error: anyhow::Error) -> Self {
        Self(StatusCode::INTERNAL_SERVER_ERROR, format!("{error:#}"))
    }
}

pub(crate) struct Limits {
    /// By device.
    pub(crate) reads: DefaultKeyedRateLimiter<String>,
    pub(crate) writes: DefaultKeyedRateLimiter<String>,
    pub(crate) pairings: DefaultKeyedRateLimiter<IpAddr>,
}

impl Limits {
    pub(crate) fn new() -> Self {
        let each_minute =
            |count| Quota::per_minute(NonZeroU32::new(count).unwrap_or(NonZeroU32::MIN));
        Self {
            reads: RateLimiter::keyed(each_minute(600)),
            writes: RateLimiter::keyed(each_minute(60)),
            pairings: RateLimiter::keyed(each_minute(10)),
        }
    }

    pub(crate) fn forget_old(&self) {
        self.reads.retain_recent();
        self.writes.retain_recent();
        self.pairings.retain_recent();
    }
}

pub(crate) fn header(headers: &HeaderMap, name: HeaderName) -> &str {
    headers
        .get(name)
        .and_then(|value| value.to_str().ok())
        .unwrap_or_default()
}

fn check(site: &Site, request: &Request) -> Result<(), Problem> {
    // HTTP/2 has no Host header.
    let authority = request.uri().authority().map(|it| it.as_str());
    let host = authority.unwrap_or(header(request.headers(), header::HOST));
    let origin = header(request.headers(), header::ORIGIN);
    let sizes = request
        .headers()
        .iter()
        .map(|(name, value)| name.as_str().len() + value.len());
    if sizes.sum::<usize>() > HEADER_BYTES {
        let why = "the request's headers are over 32 KiB; clear this site's cookies";
        return Err(Problem(
            StatusCode::REQUEST_HEADER_FIELDS_TOO_LARGE,
            why.into(),
        ));
    }
    if site.settings.web.is_for_a_tailnet
        && request.headers().contains_key("tailscale-funnel-request")
    {
        return Err(Problem(
            StatusCode::FORBIDDEN,
            "this board is not served through a funnel".into(),
        ));
    }
    if !site.address.has_host(host) {
        let why = "the board is not served under that name; set url under [web] in config.toml, \
                   or start `deck web --tailscale`";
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

pub(crate) async fn guard(State(site): State<Arc<Site>>, request: Request, next: Next) -> Response {
    match check(&site, &request) {
        Ok(()) => next.run(request).await,
        Err(problem) => problem.into_response(),
    }
}
