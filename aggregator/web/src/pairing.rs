//! Pairing a browser, and unpairing one.

use crate::{
    assets,
    devices::Device,
    guard::{Problem, header},
    listener::Peer,
    page,
    pages::Place,
    site::Site,
    visitor::Visitor,
};
use axum::{
    Extension, Form,
    extract::{Path, State},
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Redirect, Response},
};
use axum_extra::extract::{
    CookieJar,
    cookie::{Cookie, SameSite},
};
use fleet_model::access::Denial;
use fleet_proto::{random_hex, sha256, text};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use qrcode::{QrCode, render::svg};
use serde::Deserialize;
use std::sync::Arc;

/// The longest that browsers keep a cookie.
const COOKIE_DAYS: i64 = 400;
const ATTEMPT_BYTES: usize = 16;
/// The cookie that has the page which a browser asked for before it was paired.
const WANTED_PAGE: &str = "fleet-deck-wanted";
const SPENT: &str = "That link has been used, has expired or is mistyped. Get a new one.";

#[derive(Deserialize)]
pub(crate) struct PairingForm {
    /// The link, or only its end.
    link: String,
    #[serde(default)]
    name: String,
    /// Made with the form, so that sending that twice pairs once.
    #[serde(default)]
    attempt: String,
    /// This browser's, if it has been paired before.
    #[serde(default)]
    key: String,
}

fn form(link: Option<&str>, first: Markup) -> Markup {
    page::bare(
        "Pair this browser",
        html! {
            (first)
            form.stack method="post" action="/pair" {
                input type="hidden" name="attempt" value=(random_hex(ATTEMPT_BYTES));
                input type="hidden" name="key";
                script src=(assets::address("pairing.js")) {}
                @if let Some(link) = link {
                    p { "This browser will be able to see the board, and to act as you on it." }
                    input type="hidden" name="link" value=(link);
                } @else {
                    p {
                        "Get a link from "
                        code { "deck web pair" }
                        ", from "
                        code { "aggregator device pair NAME" }
                        ", or from Settings on a paired browser."
                    }
                    label {
                        "Pairing link"
                        input name="link" required autocomplete="off";
                    }
                }
                label {
                    "A name for it"
                    input name="name" maxlength="40" placeholder="My phone" autocomplete="off";
                }
                button.primary { "Pair" }
            }
        },
    )
}

/// What an unpaired browser gets for any page. An app on a Home Screen is paired from here.
pub(crate) fn unpaired(site: &Site, cookies: &CookieJar, address: &str) -> Response {
    let first = html! {
        script src=(assets::address("unpaired.js")) {}
        @if cookies.get(&site.cookie_name).is_some() && site.member_by_cookie(cookies).is_none() {
            p.problem { "This browser is no longer paired: it, or its token, has been revoked." }
        }
    };
    let mut jar = CookieJar::new();
    if Place::parse(address).is_ok() {
        let wanted = Cookie::build((WANTED_PAGE, address.to_owned()))
            .path("/pair")
            .http_only(true);
        jar = jar.add(
            wanted
                .same_site(SameSite::Lax)
                .max_age(time::Duration::hours(1)),
        );
    }
    (StatusCode::UNAUTHORIZED, jar, form(None, first)).into_response()
}

fn cookie(site: &Site, secret: &str) -> Cookie<'static> {
    Cookie::build((site.cookie_name.clone(), secret.to_owned()))
        .path("/")
        .http_only(true)
        // Strict would leave it out when a link in a notification is opened.
        .same_site(SameSite::Lax)
        .max_age(time::Duration::days(COOKIE_DAYS))
        .build()
}

/// A browser that is in use stays paired.
pub(crate) fn renewed_cookie(site: &Site, headers: &HeaderMap) -> CookieJar {
    let host = header(headers, header::HOST);
    CookieJar::from_headers(headers)
        .get(&site.cookie_name)
        .map_or_else(CookieJar::new, |old| {
            let mut new = cookie(site, old.value());
            new.set_secure(site.address.is_secure(host));
            CookieJar::new().add(new)
        })
}

/// What a browser gets for any page until it has shown its key.
pub(crate) fn entrance() -> Response {
    let page = html! {
        (DOCTYPE)
        script src=(assets::address("enter.js")) {}
        // So that these come beside the page, and not a round trip after it.
        link rel="preload" as="style" href=(assets::address("style.css"));
        link rel="modulepreload" href=(assets::address("lists.js"));
        noscript { "At this address, Fleet Deck needs scripts." }
    };
    page.into_response()
}

/// Opening a link uses nothing up, as a chat program may do that to make a preview.
pub(crate) async fn offer(
    State(site): State<Arc<Site>>,
    Path(code): Path<String>,
    cookies: CookieJar,
) -> Result<Response, Problem> {
    let is_paired = site.member_by_cookie(&cookies).is_some();
    // Only a paired browser learns here whether a link is good, as this has no limit.
    Ok(
        match is_paired && !site.devices.can_pair(&code.to_lowercase()).await? {
            true => Redirect::to("/").into_response(),
            false => form(Some(&code), html! {}).into_response(),
        },
    )
}

pub(crate) async fn pair(
    State(site): State<Arc<Site>>,
    Extension(peer): Extension<Peer>,
    headers: HeaderMap,
    Form(given): Form<PairingForm>,
) -> Result<Response, Problem> {
    let code = given
        .link
        .trim()
        .trim_end_matches('/')
        .rsplit('/')
        .next()
        .unwrap_or_default();
    let name = match text::brief(&text::line(&given.name), 40) {
        unnamed if unnamed.is_empty() => "A browser".into(),
        name => name,
    };
    let attempt = match given.attempt.len() == 2 * ATTEMPT_BYTES {
        true => given.attempt.clone(),
        false => random_hex(ATTEMPT_BYTES),
    };
    // A good link always passes, so that a stranger cannot lock out all who share a proxy.
    let cookies = CookieJar::from_headers(&headers);
    let is_this_browser = |it: &Device| it.key_hash.is_empty() || it.key_hash == sha256(&given.key);
    let replaced = site
        .member_by_cookie(&cookies)
        .filter(|it| is_this_browser(&it.device))
        .map(|it| it.device.id.clone());
    let Some(secret) = site
        .devices
        .pair(&code.to_lowercase(), &attempt, name, replaced)
        .await?
    else {
        site.limits
            .pairings
            .check_key(&peer.address)
            .map_err(|_| Problem::too_many("failed pairings"))?;

        return Ok((
            StatusCode::FORBIDDEN,
            form(None, html! { p.problem role="alert" { (SPENT) } }),
        )
            .into_response());
    };
    site.read_roll().await;
    let mut cookie = cookie(&site, &secret);
    cookie.set_secure(header(&headers, header::ORIGIN).starts_with("https:"));
    let wanted = cookies.get(WANTED_PAGE).map(|it| it.value().to_owned());
    let wanted = wanted.filter(|it| it.starts_with('/') && Place::parse(it).is_ok());
    let next = Redirect::to(wanted.as_deref().unwrap_or("/"));
    Ok((
        cookies
            .remove(Cookie::build(WANTED_PAGE).path("/pair"))
            .add(cookie),
        next,
    )
        .into_response())
}

/// A link for another browser of the same person.
pub(crate) async fn new_link(visitor: Visitor) -> Result<Markup, Problem> {
    let link = visitor
        .site
        .devices
        .link_for(
            visitor.member.device.token.clone(),
            visitor.member.device.id.clone(),
        )
        .await?;
    let picture = QrCode::new(&link)
        .map_err(Problem::refused)?
        .render::<svg::Color>()
        .build();
    let picture = &picture[picture.find("<svg").unwrap_or(0)..];
    Ok(html! {
        .stack {
            p { "Open this link on the other browser. It works once, within ten minutes." }
            .qr role="img" aria-label="The link as a QR code" { (PreEscaped(picture)) }
            label {
                "Pairing link"
                input readonly value=(link);
            }
        }
    })
}

/// A person revokes only their own devices.
pub(crate) async fn revoke(visitor: Visitor, Path(id): Path<String>) -> Result<String, Problem> {
    let (site, token) = (&visitor.site, &visitor.member.device.token);
    let revoked = site
        .member(|it| it.device.id == id && it.device.token == *token)
        .ok_or(Denial::NotFound)?;
    site.devices
        .remove(&id, id != visitor.member.device.id)
        .await?;
    site.read_roll().await;
    Ok(format!("revoked {}", revoked.device.name))
}
