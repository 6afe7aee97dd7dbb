//! The requests to push services and to ntfy.

use super::{notice::Notice, preferences::Subscription};
use anyhow::{Result, anyhow};
use axum::http::{Request, header};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use fleet_engine::WebSettings;
use ring::{
    rand::SystemRandom,
    signature::{ECDSA_P256_SHA256_FIXED_SIGNING as ES256, EcdsaKeyPair, KeyPair},
};
use serde_json::json;
use std::time::Duration;
use url::Url;
use web_push_native::{Auth, WebPushBuilder, p256::PublicKey};

/// The push services of Chrome, Firefox, Safari and Edge, with their subdomains.
const KNOWN_SERVICES: [&str; 4] = [
    "fcm.googleapis.com",
    "push.services.mozilla.com",
    "push.apple.com",
    "notify.windows.com",
];
const PATIENCE: Duration = Duration::from_secs(10);
const SIGNATURE_SECS: i64 = 12 * 3600;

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
}

impl Pusher {
    pub(crate) fn new(key: &str, settings: &WebSettings, own_origin: String) -> Result<Self> {
        let key = EcdsaKeyPair::from_pkcs8(&ES256, &BASE64.decode(key)?, &SystemRandom::new());
        let tls = ureq::tls::TlsConfig::builder()
            .unversioned_rustls_crypto_provider(fleet_proto::tls::provider());
        // A redirect could lead anywhere.
        let client = ureq::Agent::config_builder()
            .max_redirects(0)
            .http_status_as_error(false);
        Ok(Self {
            key: key.map_err(|_| anyhow!("the push key in devices.json is damaged"))?,
            settings: settings.clone(),
            own_origin,
            client: client
                .tls_config(tls.build())
                .timeout_global(Some(PATIENCE))
                .build()
                .into(),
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
        let claims = json!({
            "aud": endpoint.origin().ascii_serialization(),
            "exp": fleet_proto::now() + SIGNATURE_SECS,
            "sub": self.own_origin.replace("http:", "https:"),
        });
        let parts =
            [json!({"typ": "JWT", "alg": "ES256"}), claims].map(|it| BASE64.encode(it.to_string()));
        let signed = parts.join(".");
        let signature = self
            .key
            .sign(&SystemRandom::new(), signed.as_bytes())
            .map_err(failed)?;
        Ok(format!(
            "vapid t={signed}.{}, k={}",
            BASE64.encode(signature),
            self.public_key()
        ))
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
        request
            .headers_mut()
            .insert(header::AUTHORIZATION, authorization);
        request
            .headers_mut()
            .insert("urgency", header::HeaderValue::from_static("high"));
        match self.send(request).await? {
            200..300 => Ok(()),
            404 | 410 => Err(Undelivered::Ended),
            status => Err(failed(format!("the push service answered {status}"))),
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
        let mut request = Request::post(topic.as_str());
        if !self.settings.ntfy_token.is_empty() {
            request = request.header(
                header::AUTHORIZATION,
                format!("Bearer {}", self.settings.ntfy_token),
            );
        }
        let body = if has_text { &notice.body } else { &link };
        let request = request.body(body.clone().into_bytes()).map_err(failed)?;
        match self.send(request).await? {
            200..300 => Ok(()),
            status => Err(failed(format!("it answered {status}"))),
        }
    }

    /// Gives the status.
    async fn send(&self, request: Request<Vec<u8>>) -> Result<u16, Undelivered> {
        let client = self.client.clone();
        let sent = tokio::task::spawn_blocking(move || client.run(request));
        match sent.await.map_err(failed)? {
            Ok(response) => Ok(response.status().as_u16()),
            Err(error) => Err(failed(format!("it cannot be reached: {error}"))),
        }
    }
}
