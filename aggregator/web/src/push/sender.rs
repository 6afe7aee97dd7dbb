//! The requests to push services and to ntfy.

use super::{notice::Notice, preferences::Subscription};
use crate::guard;
use anyhow::{Result, anyhow};
use axum::http::{Method, Request, header, request};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use fleet_engine::{WebSettings, locked};
use fleet_proto::{now, text};
use ring::{
    rand::SystemRandom,
    signature::{ECDSA_P256_SHA256_FIXED_SIGNING as ES256, EcdsaKeyPair, KeyPair},
};
use serde_json::json;
use std::{collections::HashMap, sync::Mutex, time::Duration};
use url::Url;
use web_push_native::{Auth, WebPushBuilder, p256::PublicKey};

/// The push services of Chromium, Chrome, Firefox, Safari and Edge, with their subdomains.
const KNOWN_SERVICES: [&str; 5] = [
    "jmt17.google.com",
    "fcm.googleapis.com",
    "push.services.mozilla.com",
    "push.apple.com",
    "notify.windows.com",
];
const PATIENCE: Duration = Duration::from_secs(10);
const SIGNATURE_SECS: i64 = 12 * 3600;
/// Apple refuses a signature that is renewed more than once an hour.
const SIGNATURE_REUSE_SECS: i64 = SIGNATURE_SECS / 2;
const LONGEST_PAUSE_SECS: i64 = 3600;
/// Apple refuses a contact on loopback. This name is reserved, and leads to nobody.
const NO_CONTACT: &str = "https://example.com/fleet-deck";

#[derive(Debug, thiserror::Error)]
pub(crate) enum Undelivered {
    #[error("{0} is no known push service; it can be added to push_services under [web]")]
    UnknownService(String),
    #[error("the subscription's keys cannot be used; turn push off and on again")]
    BadKeys,
    #[error("the push service has ended the subscription; turn push on again")]
    Ended,
    #[error("push is off on this browser")]
    Off,
    #[error("{0}")]
    Failed(String),
}

fn failed(cause: impl ToString) -> Undelivered {
    Undelivered::Failed(cause.to_string())
}

fn is_public_name(name: &str) -> bool {
    let ending = name.rsplit_once('.').map(|(_, ending)| ending);
    ending.is_some_and(|it| {
        !["localhost", "local", "internal", "lan", "test", "invalid"].contains(&it)
    })
}

/// `Retry-After` is a number of seconds, or a date.
fn pause_asked(value: &str) -> Option<i64> {
    let date = || {
        Some(
            jiff::fmt::rfc2822::parse(value)
                .ok()?
                .timestamp()
                .as_second()
                - now(),
        )
    };
    Some(
        value
            .trim()
            .parse()
            .ok()
            .or_else(date)?
            .min(LONGEST_PAUSE_SECS),
    )
}

pub(crate) fn new_key() -> Result<String> {
    let key = EcdsaKeyPair::generate_pkcs8(&ES256, &SystemRandom::new());
    Ok(BASE64.encode(key.map_err(|_| anyhow!("no key for push can be made"))?))
}

pub(crate) struct Pusher {
    key: EcdsaKeyPair,
    settings: WebSettings,
    /// Where a tap leads, and whom a push service may complain to.
    own_origin: String,
    client: ureq::Agent,
    /// By service, its authorization and when that was made.
    signatures: Mutex<HashMap<String, (String, i64)>>,
    /// By service, until when it has asked to be left alone.
    pauses: Mutex<HashMap<String, i64>>,
}

impl Pusher {
    pub(crate) fn new(key: &str, settings: &WebSettings, own_origin: String) -> Result<Self> {
        let key = EcdsaKeyPair::from_pkcs8(&ES256, &BASE64.decode(key)?, &SystemRandom::new());
        // A redirect could lead anywhere.
        let client = fleet_engine::http::client()
            .max_redirects(0)
            .http_status_as_error(false);
        Ok(Self {
            key: key.map_err(|_| anyhow!("the push key in devices.json is damaged"))?,
            settings: settings.clone(),
            signatures: Mutex::default(),
            pauses: Mutex::default(),
            own_origin,
            client: client.timeout_global(Some(PATIENCE)).build().into(),
        })
    }

    /// What a browser subscribes with.
    pub(crate) fn public_key(&self) -> String {
        BASE64.encode(self.key.public_key())
    }

    fn is_allowed(&self, endpoint: &Url) -> bool {
        let host = endpoint.host_str().unwrap_or_default();
        let is_known = |known: &&str| host == *known || host.ends_with(&format!(".{known}"));
        let is_plain_https = endpoint.scheme() == "https" && endpoint.port().is_none();
        (is_plain_https && KNOWN_SERVICES.iter().any(is_known))
            || self
                .settings
                .push_services
                .iter()
                .any(|it| it.origin() == endpoint.origin())
    }

    pub(super) fn check(&self, subscription: &Subscription) -> Result<WebPushBuilder, Undelivered> {
        let Subscription { endpoint, keys } = subscription;
        if !self.is_allowed(endpoint) {
            return Err(Undelivered::UnknownService(
                endpoint.origin().ascii_serialization(),
            ));
        }
        let decode = |text: &str| {
            BASE64
                .decode(text.trim_end_matches('='))
                .unwrap_or_default()
        };
        let public = PublicKey::from_sec1_bytes(&decode(&keys.p256dh)).ok();
        let (public, auth) = public
            .zip(Auth::from_exact_iter(decode(&keys.auth)))
            .ok_or(Undelivered::BadKeys)?;
        Ok(WebPushBuilder::new(
            endpoint.as_str().parse().map_err(failed)?,
            public,
            auth,
        ))
    }

    /// The `Authorization` of RFC 8292. The push crate's own would bring in a second set of
    /// signature algorithms, RSA among them.
    fn vapid(&self, endpoint: &Url) -> Result<String, Undelivered> {
        let (service, mut signatures) = (
            endpoint.origin().ascii_serialization(),
            locked(&self.signatures),
        );
        let is_fresh = |made_at: i64| (0..SIGNATURE_REUSE_SECS).contains(&(now() - made_at));
        if let Some((known, _)) = signatures.get(&service).filter(|(_, at)| is_fresh(*at)) {
            return Ok(known.clone());
        }
        let has_a_name =
            Url::parse(&self.own_origin).is_ok_and(|it| it.domain().is_some_and(is_public_name));
        let contact = if has_a_name {
            &self.own_origin
        } else {
            NO_CONTACT
        };
        let claims = json!({"aud": service, "exp": now() + SIGNATURE_SECS, "sub": contact});
        let parts =
            [json!({"typ": "JWT", "alg": "ES256"}), claims].map(|it| BASE64.encode(it.to_string()));
        let signed = parts.join(".");
        let signature = self
            .key
            .sign(&SystemRandom::new(), signed.as_bytes())
            .map_err(failed)?;
        let authorization = format!(
            "vapid t={signed}.{}, k={}",
            BASE64.encode(signature),
            self.public_key()
        );
        signatures.insert(service, (authorization.clone(), now()));
        Ok(authorization)
    }

    pub(super) async fn push(
        &self,
        subscription: &Subscription,
        notice: &Notice,
    ) -> Result<(), Undelivered> {
        let mut request = self
            .check(subscription)?
            .build(json!(notice).to_string())
            .map_err(failed)?;
        let authorization = self
            .vapid(&subscription.endpoint)?
            .parse()
            .map_err(failed)?;
        let urgency = if notice.is_a_withdrawal {
            "normal"
        } else {
            "high"
        };
        let headers = request.headers_mut();
        headers.insert(header::AUTHORIZATION, authorization);
        headers.insert("urgency", header::HeaderValue::from_static(urgency));
        // It replaces a push of the same topic that the service has not delivered yet.
        headers.insert("topic", notice.tag.parse().map_err(failed)?);
        match self.send(request).await? {
            (200..300, _) => Ok(()),
            (404 | 410, _) => Err(Undelivered::Ended),
            (status, said) => Err(failed(
                format!("the push service answered {status} {said}").trim(),
            )),
        }
    }

    fn ntfy_request(&self, method: Method, address: &Url) -> request::Builder {
        let request = Request::builder().method(method).uri(address.as_str());
        match self.settings.ntfy_token.as_str() {
            "" => request,
            token => request.header(header::AUTHORIZATION, format!("Bearer {token}")),
        }
    }

    /// A server before 2.16 cannot, and is not asked again.
    pub(super) async fn withdraw_from_ntfy(&self, tag: &str) -> Result<(), Undelivered> {
        let Some(mut message) = self.settings.ntfy.clone() else {
            return Ok(());
        };
        message.set_path(&format!("{}/{tag}", message.path().trim_end_matches('/')));
        let request = self.ntfy_request(Method::DELETE, &message).body(Vec::new());
        match self.send(request.map_err(failed)?).await? {
            (429 | 500.., said) => Err(failed(said)),
            _ => Ok(()),
        }
    }

    /// Does nothing if no topic is set.
    pub(super) async fn publish_to_ntfy(&self, notice: &Notice) -> Result<(), Undelivered> {
        let Some(mut topic) = self.settings.ntfy.clone() else {
            return Ok(());
        };
        let link = format!("{}{}", self.own_origin, notice.path);
        topic
            .query_pairs_mut()
            .append_pair("title", &notice.title)
            .append_pair("click", &link);
        let has_text = self.settings.ntfy_text && !notice.body.is_empty();
        let request = self
            .ntfy_request(Method::POST, &topic)
            .header("x-sequence-id", &notice.tag);
        let body = if has_text { &notice.body } else { &link };
        let request = request.body(body.clone().into_bytes()).map_err(failed)?;
        match self.send(request).await? {
            (200..300, _) => Ok(()),
            (status, said) => Err(failed(format!("it answered {status} {said}").trim())),
        }
    }

    /// Gives the status, and the start of the body.
    async fn send(&self, request: Request<Vec<u8>>) -> Result<(u16, String), Undelivered> {
        let service = request
            .uri()
            .authority()
            .map(ToString::to_string)
            .unwrap_or_default();
        if locked(&self.pauses)
            .get(&service)
            .is_some_and(|until| now() < *until)
        {
            return Err(failed("the service has asked for a pause"));
        }
        let client = self.client.clone();
        let sent = tokio::task::spawn_blocking(move || {
            let (head, body) = client.run(request)?.into_parts();
            let said = body
                .into_with_config()
                .limit(4096)
                .read_to_string()
                .unwrap_or_default();
            Ok::<_, ureq::Error>((head, said))
        });
        let (head, said) = sent
            .await
            .map_err(failed)?
            .map_err(|error| failed(format!("it cannot be reached: {error}")))?;
        if let Some(seconds) = pause_asked(guard::header(&head.headers, header::RETRY_AFTER)) {
            locked(&self.pauses).insert(service, now() + 1 + seconds);
        }
        Ok((head.status.as_u16(), text::brief(&text::line(&said), 160)))
    }
}
