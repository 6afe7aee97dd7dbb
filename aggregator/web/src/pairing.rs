//! Pairing a browser, and unpairing one.

use crate::{
    assets,
    guard::{Problem, header},
    listener::Peer,
    page,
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
use fleet_proto::text;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use qrcode::{QrCode, render::svg};
use serde::Deserialize;
use std::sync::Arc;

/// The longest that browsers keep a cookie.
const COOKIE_DAYS: i64 = 400;

#[derive(Deserialize)]
pub(crate) struct PairingForm {
    /// The link, or only its end.
    link: String,
    #[serde(default)]
    name: String,
}

fn form(link: Option<&str>, first: Markup) -> Markup {
    page::bare(
        "Pair this browser",
        html! {
            (first)
            form.stack method="post" action="/pair" {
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
pub(crate) fn unpaired() -> Response {
    let forget = html! { script src=(assets::address("unpaired.js")) {} };
    (StatusCode::UNAUTHORIZED, form(None, forget)).into_response()
}

/// What a browser gets for any page until it has shown its key.
pub(crate) fn entrance() -> Response {
    let page = html! {
        (DOCTYPE)
        script src=(assets::address("enter.js")) {}
        noscript { "Over plain HTTP, Fleet Deck needs scripts." }
    };
    page.into_response()
}

/// Opening a link uses nothing up, as a chat program may do that to make a preview.
pub(crate) async fn offer(Path(code): Path<String>) -> Markup {
    form(Some(&code), html! {})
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
    // A good link always passes, so that a stranger cannot lock out all who share a proxy.
    let cookies = CookieJar::from_headers(&headers);
    let replaced = cookies.get(&site.cookie_name).map_or("", |it| it.value());
    let Some(secret) = site
        .devices
        .pair(&code.to_lowercase(), name, replaced)
        .await?
    else {
        site.limits
            .pairings
            .check_key(&peer.address)
            .map_err(|_| Problem::too_many("failed pairings"))?;
        let why = "That link has been used, has expired or is mistyped. Get a new one.";
        return Ok((
            StatusCode::FORBIDDEN,
            form(None, html! { p.problem role="alert" { (why) } }),
        )
            .into_response());
    };
    site.read_roll().await;
    let cookie = Cookie::build((site.cookie_name.clone(), secret))
        .path("/")
        .http_only(true)
        // Strict would leave it out when a link in a notification is opened.
        .same_site(SameSite::Lax)
        .secure(header(&headers, header::ORIGIN).starts_with("https:"))
        .max_age(time::Duration::days(COOKIE_DAYS));
    Ok((CookieJar::new().add(cookie), Redirect::to("/")).into_response())
}

/// A link for another browser of the same person.
pub(crate) async fn new_link(visitor: Visitor) -> Result<Markup, Problem> {
    let link = visitor
        .site
        .devices
        .link_for(visitor.member.device.token.clone())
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
pub(crate) async fn revoke(visitor: Visitor, Path(id): Path<String>) -> Result<(), Problem> {
    let (site, token) = (&visitor.site, &visitor.member.device.token);
    site.member(|it| it.device.id == id && it.device.token == *token)
        .ok_or(Denial::NotFound)?;
    site.devices.revoke(&id).await?;
    site.read_roll().await;
    Ok(())
}
