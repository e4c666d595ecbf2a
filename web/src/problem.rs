//! Why a request was refused.

use std::fmt::Display;

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;

pub type Result<T, E = Problem> = std::result::Result<T, E>;

/// Why a request was refused.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Problem {
    #[serde(skip)]
    status: StatusCode,
    /// The kind, for programs and for translations.
    code: &'static str,
    /// What is wrong and how to fix it, in English.
    pub error: String,
}

impl Problem {
    pub fn new(status: StatusCode, code: &'static str, error: impl Display) -> Self {
        Problem {
            status,
            code,
            error: error.to_string(),
        }
    }

    pub fn invalid(code: &'static str, error: impl Display) -> Self {
        Problem::new(StatusCode::UNPROCESSABLE_ENTITY, code, error)
    }

    pub fn missing(error: impl Display) -> Self {
        Problem::new(StatusCode::NOT_FOUND, "not_found", error)
    }

    pub fn conflict(code: &'static str, error: impl Display) -> Self {
        Problem::new(StatusCode::CONFLICT, code, error)
    }

    pub fn busy() -> Self {
        Problem::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "busy",
            "the server is busy; try again in a moment",
        )
    }

    /// The server's own fault, such as a full disk.
    pub fn internal(error: impl Display) -> Self {
        Problem::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", error)
    }
}

/// Refuses a number past its limit.
pub fn at_most<T: PartialOrd + Display>(what: &str, number: T, most: T) -> Result<T> {
    if number <= most {
        Ok(number)
    } else {
        Err(Problem::invalid(
            "over_limit",
            format!("{what}: the most is {most}"),
        ))
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let retry = (self.status == StatusCode::SERVICE_UNAVAILABLE).then_some([("retry-after", "1")]);
        (self.status, retry, Json(self)).into_response()
    }
}
