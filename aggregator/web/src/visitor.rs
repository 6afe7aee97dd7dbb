//! Who a request comes from.

use crate::{
    devices::{Device, Member},
    guard::Problem,
    site::{Site, View},
};
use axum::{
    extract::FromRequestParts,
    http::{Method, StatusCode, request::Parts},
};
use axum_extra::extract::CookieJar;
use fleet_engine::{Fleet, locked};
use fleet_model::access::Role;
use fleet_proto::now;
use jiff::tz::TimeZone;
use std::sync::Arc;

/// The page is to be asked for again, with the browser's key.
pub(crate) const KEY_WANTED: StatusCode = StatusCode::PRECONDITION_REQUIRED;
/// A longer time with no page open is an absence.
const ABSENCE_SECS: i64 = 300;
const LOOK_SECS: i64 = 60;

#[derive(Clone)]
pub(crate) struct Visitor {
    pub(crate) site: Arc<Site>,
    pub(crate) member: Arc<Member>,
}

impl FromRequestParts<Arc<Site>> for Visitor {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, site: &Arc<Site>) -> Result<Self, Problem> {
        if locked(&site.trouble).is_some() {
            let why = "The server cannot read its tokens or its paired browsers; its log says why. \
                       This page tries again by itself.";
            return Err(Problem(StatusCode::SERVICE_UNAVAILABLE, why.into()));
        }
        let member = site.member_by_cookie(&CookieJar::from_headers(&parts.headers));
        let unpaired = || {
            Problem(
                StatusCode::UNAUTHORIZED,
                "this browser is not paired".into(),
            )
        };
        let member = member.ok_or_else(unpaired)?;
        let (key, zone) = (
            said(parts, "fleet-deck-key"),
            said(parts, "fleet-deck-zone"),
        );
        let (device, key_hash) = (&member.device, fleet_proto::sha256(&key));
        // A page that a service worker asks for may not say that it is navigating.
        let is_opening_a_page = said(parts, "sec-fetch-mode") == "navigate"
            || said(parts, "accept").starts_with("text/html");
        if key.is_empty()
            && (!device.key_hash.is_empty()
                || (is_opening_a_page && site.address.shares_cookies(&said(parts, "host"))))
        {
            return Err(match is_opening_a_page {
                true => Problem(KEY_WANTED, "this browser has not shown its key".into()),
                false => unpaired(),
            });
        }
        if !device.key_hash.is_empty() && device.key_hash != key_hash {
            return Err(unpaired());
        }
        let limit = match parts.method {
            Method::GET | Method::HEAD => &site.limits.reads,
            // These are posted as one types, and send nothing to a home.
            _ if ["/review", "/in-use"].contains(&parts.uri.path()) => &site.limits.reads,
            _ => &site.limits.writes,
        };
        limit
            .check_key(&member.device.id)
            .map_err(|_| Problem::too_many("requests"))?;
        let has_first_key = !key.is_empty() && device.key_hash.is_empty();
        let has_moved = zone != device.zone && TimeZone::get(&zone).is_ok();
        let visitor = Self {
            site: site.clone(),
            member: member.clone(),
        };
        if !has_first_key && !has_moved {
            return Ok(visitor);
        }
        let noted = site.change_device(&device.id, move |device| {
            if has_first_key && device.key_hash.is_empty() {
                device.key_hash = key_hash;
            }
            if has_moved {
                device.zone = zone;
            }
        });
        if let Err(error) = noted.await {
            tracing::warn!("a browser's key or time zone is not stored: {error:#}");
        }
        visitor.renewed().ok_or_else(unpaired)
    }
}

/// A header, or for an event stream, which can send none, the field of that name in its address.
fn said(parts: &Parts, name: &str) -> String {
    let query = parts
        .uri
        .query()
        .filter(|_| parts.uri.path() == "/live")
        .unwrap_or_default();
    let field = url::form_urlencoded::parse(query.as_bytes()).find(|(it, _)| it == name);
    let header = parts.headers.get(name).and_then(|it| it.to_str().ok());
    header
        .map(String::from)
        .or(field.map(|(_, value)| value.into()))
        .unwrap_or_default()
}

impl Visitor {
    pub(crate) fn fleet(&self) -> Fleet {
        self.site.fleet_of(&self.member.grant)
    }

    pub(crate) fn view(&self) -> Arc<View> {
        self.site.view(self.fleet().board())
    }

    /// This only decides what is drawn. The `Fleet` decides what is done.
    pub(crate) fn is_captain(&self) -> bool {
        self.member.grant.role == Role::Captain
    }

    /// The same device as it is now. `None` once it, or its token, has been revoked.
    pub(crate) fn renewed(&self) -> Option<Self> {
        let member = self
            .site
            .member(|it| it.device.id == self.member.device.id)?;
        Some(Self {
            site: self.site.clone(),
            member,
        })
    }

    /// Notes that a page is in sight, which ends an absence.
    pub(crate) async fn note_look(&mut self) {
        self.site.presence.note_sight(&self.member.device.id);
        if now() - self.member.device.looked_at >= LOOK_SECS {
            self.change_device(|device| {
                note_absence(device);
                device.looked_at = now();
            })
            .await;
        }
    }

    /// A page that is being opened may be in a tab that nobody looks at, so the absence goes on.
    pub(crate) async fn note_opening(&mut self) {
        self.site.presence.note_use(&self.member.device.id);
        if now() - self.member.device.looked_at >= ABSENCE_SECS {
            self.change_device(note_absence).await;
        }
    }

    /// If this fails, the banner of an absence only shows once more or once less.
    pub(crate) async fn change_device(
        &mut self,
        change: impl FnOnce(&mut Device) + Send + 'static,
    ) {
        let noted = self
            .site
            .change_device(&self.member.device.id, change)
            .await;
        if let Some(renewed) = self.renewed().filter(|_| noted.is_ok()) {
            *self = renewed;
        }
    }
}

fn note_absence(device: &mut Device) {
    let is_back = device.looked_at > 0 && now() - device.looked_at >= ABSENCE_SECS;
    // An absence that has not been read about runs on into this one.
    if is_back && (device.has_read_away || device.away_since == 0) {
        device.away_since = device.looked_at;
        device.has_read_away = false;
    }
}
