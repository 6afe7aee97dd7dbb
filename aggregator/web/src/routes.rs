//! Every route. Only `/pair` and the fixed files need no paired device.

use crate::{assets, guard, live, orders, pages, pairing, presence, push, site::Site};
use axum::{
    Router,
    extract::DefaultBodyLimit,
    http::{HeaderName, HeaderValue, StatusCode, header},
    middleware,
    routing::{get, post},
};
use std::{sync::Arc, time::Duration};
use tower_http::{
    compression::CompressionLayer, set_header::SetResponseHeaderLayer, timeout::TimeoutLayer,
};

const BODY_BYTES: usize = 256 << 10;
/// Longer than a read through `fm-on.sh` usually waits for its turn.
const LONGEST_REQUEST: Duration = Duration::from_secs(90);
const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self'; connect-src 'self'; manifest-src 'self'; worker-src 'self'; \
    form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

fn unless_set(name: HeaderName, value: &'static str) -> SetResponseHeaderLayer<HeaderValue> {
    SetResponseHeaderLayer::if_not_present(name, HeaderValue::from_static(value))
}

pub(crate) fn router(site: Arc<Site>) -> Router {
    Router::new()
        // No page is compressed: its size would tell whether its address repeats its private text.
        .merge(assets::routes().layer(CompressionLayer::new()))
        .route("/pair", post(pairing::pair))
        .route("/pair/{code}", get(pairing::offer))
        .route("/devices/link", post(pairing::new_link))
        .route("/devices/{id}/revoke", post(pairing::revoke))
        .route("/live", get(live::follow))
        .route("/parts/{part}", get(pages::part))
        .route("/orders", post(orders::give))
        .route(
            "/attach",
            post(orders::attach).layer(DefaultBodyLimit::max(fleet_proto::ATTACHMENT_BYTES)),
        )
        .route("/review", post(pages::change_review))
        .route("/dismiss", post(orders::dismiss))
        .route("/reconnect", post(orders::reconnect))
        .route("/push", post(push::set_preferences))
        .route("/push/subscription", post(push::set_subscription))
        .route("/push/lost", post(push::note_lost))
        .route("/in-use", post(presence::note_use))
        .route("/push/test", post(push::test))
        .fallback(get(pages::show))
        .layer(DefaultBodyLimit::max(BODY_BYTES))
        .layer(middleware::from_fn_with_state(site.clone(), guard::guard))
        .layer((
            unless_set(header::CONTENT_SECURITY_POLICY, CONTENT_POLICY),
            unless_set(header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
            unless_set(header::REFERRER_POLICY, "same-origin"),
            unless_set(header::CACHE_CONTROL, "no-store"),
            TimeoutLayer::with_status_code(StatusCode::GATEWAY_TIMEOUT, LONGEST_REQUEST),
        ))
        .with_state(site)
}
