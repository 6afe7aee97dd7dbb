//! Every route. Only `/pair` and the fixed files need no paired device.

use super::{assets, guard, live, orders, pages, pairing, push, site::Site};
use axum::{
    Router,
    extract::DefaultBodyLimit,
    middleware,
    routing::{get, post},
};
use std::sync::Arc;

const BODY_BYTES: usize = 64 << 10;

pub(super) fn router(site: Arc<Site>) -> Router {
    Router::new()
        .merge(assets::routes())
        .route("/pair", post(pairing::pair))
        .route("/pair/{code}", get(pairing::offer))
        .route("/devices/link", post(pairing::new_link))
        .route("/devices/{id}/revoke", post(pairing::revoke))
        .route("/live", get(live::follow))
        .route("/parts/{part}", get(pages::part))
        .route("/orders", post(orders::give))
        .route("/orders/{id}/undo", post(orders::undo))
        .route("/receipts/{id}/cancel", post(orders::cancel))
        .route("/dismiss", post(orders::dismiss))
        .route("/reconnect", post(orders::reconnect))
        .route("/push", post(push::set_preferences))
        .route("/push/test", post(push::test))
        .fallback(get(pages::show))
        .layer(DefaultBodyLimit::max(BODY_BYTES))
        .layer(middleware::from_fn_with_state(site.clone(), guard::guard))
        .with_state(site)
}
