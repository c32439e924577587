//! An error, before it is put in a vendor's shape.

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};

use super::Format;

#[derive(Clone, Debug)]
pub(super) struct Refusal {
    pub status: StatusCode,
    pub message: String,
    /// OpenAI's `code`, or Google's `reason`.
    pub code: Option<&'static str>,
    /// The field that OpenAI blames.
    pub param: Option<String>,
}

impl Refusal {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self {
            status,
            message: message.into(),
            code: None,
            param: None,
        }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn code(mut self, code: &'static str) -> Self {
        self.code = Some(code);
        self
    }

    pub fn param(mut self, param: impl Into<String>) -> Self {
        self.param = Some(param.into());
        self
    }

    pub fn send(&self, format: Format) -> Response {
        (self.status, Json(format.wire().error(self))).into_response()
    }
}
