//! Who a request comes from.

use crate::{
    devices::Member,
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
use std::sync::Arc;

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
        let cookies = CookieJar::from_headers(&parts.headers);
        let hash = cookies
            .get(&site.cookie_name)
            .map(|it| fleet_proto::sha256(it.value()));
        let member = hash.and_then(|hash| site.member(|it| it.has_secret(&hash)));
        let unpaired = || {
            Problem(
                StatusCode::UNAUTHORIZED,
                "this browser is not paired".into(),
            )
        };
        let member = member.ok_or_else(unpaired)?;
        let limit = match parts.method {
            Method::GET | Method::HEAD => &site.limits.reads,
            _ => &site.limits.writes,
        };
        limit
            .check_key(&member.device.id)
            .map_err(|_| Problem::too_many("requests"))?;
        Ok(Self {
            site: site.clone(),
            member,
        })
    }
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

    /// Notes that a page is open, which ends an absence.
    pub(crate) async fn note_look(&mut self) {
        if now() - self.member.device.looked_at < LOOK_SECS {
            return;
        }
        let noted = self.site.change_device(&self.member.device.id, |device| {
            let is_back = device.looked_at > 0 && now() - device.looked_at >= ABSENCE_SECS;
            // An absence that has not been read about runs on into this one.
            if is_back && (device.has_read_away || device.away_since == 0) {
                device.away_since = device.looked_at;
                device.has_read_away = false;
            }
            device.looked_at = now();
        });
        if noted.await.is_ok()
            && let Some(renewed) = self.renewed()
        {
            *self = renewed;
        }
    }
}
