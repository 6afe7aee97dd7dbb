//! The ways in which the stand-in model fails, each as its API does.

use crate::model::{Api, stream_of};
use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use serde_json::json;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Failure {
    /// A subscriber's five hours are spent, for two more.
    Limit,
    Login,
    Context,
    Overloaded,
    Other,
}

fn error(status: u16, kind: &str, message: &str) -> Response {
    let body = json!({"type": "error", "error": {"type": kind, "message": message}});
    (StatusCode::from_u16(status).unwrap(), Json(body)).into_response()
}

fn failed_response(code: &str) -> Response {
    let error = json!({"code": code, "message": "It failed."});
    stream_of(&[json!({"type": "response.failed", "response": {"id": "r", "error": error}})])
}

impl Failure {
    pub(crate) fn response(self, api: Api) -> Response {
        let reset = (fleet_proto::now() + 7200).to_string();
        match (self, api) {
            (Self::Limit, Api::Messages) => {
                let headers = [
                    ("anthropic-ratelimit-unified-status", "rejected"),
                    (
                        "anthropic-ratelimit-unified-representative-claim",
                        "five_hour",
                    ),
                    ("anthropic-ratelimit-unified-reset", &reset),
                    ("retry-after", "7200"),
                ];
                (headers, error(429, "rate_limit_error", "It failed.")).into_response()
            }
            (Self::Limit, Api::Responses) => {
                let headers = [
                    ("x-codex-primary-used-percent", "100"),
                    ("x-codex-primary-window-minutes", "300"),
                    ("x-codex-primary-reset-at", &reset),
                ];
                (headers, error(429, "usage_limit_reached", "It failed.")).into_response()
            }
            (Self::Login, _) => error(401, "authentication_error", "The token has expired."),
            (Self::Context, Api::Messages) => {
                let message = "prompt is too long: 1200000 tokens > 1000000 maximum";
                error(400, "invalid_request_error", message)
            }
            (Self::Context, Api::Responses) => failed_response("context_length_exceeded"),
            (Self::Overloaded, Api::Messages) => error(529, "overloaded_error", "Overloaded"),
            (Self::Overloaded, Api::Responses) => failed_response("server_is_overloaded"),
            (Self::Other, _) => error(400, "invalid_request_error", "It failed."),
        }
    }
}
