//! Why a request was refused.

use std::fmt::Display;

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;

pub type Result<T, E = Problem> = std::result::Result<T, E>;

/// The kinds of refusal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    /// The teacher has not allowed the server to ask other services.
    AccountsOff,
    BadFile,
    BadModel,
    BadName,
    BadPosition,
    BadRequest,
    Busy,
    /// Another browser has the nickname.
    Claimed,
    GameOver,
    IllegalMove,
    Internal,
    /// The visitor has not given the class code.
    Join,
    NameTaken,
    /// The visitor has given none.
    Nickname,
    NoAnswers,
    NoNetwork,
    NotFound,
    NotRemovable,
    OverLimit,
    /// Another job of the same kind is.
    Running,
    /// The model cannot be sent to a browser.
    ServerOnly,
    TeacherOnly,
    TooLarge,
    TooSlow,
    /// The visitor has to claim a nickname first.
    Unclaimed,
    /// It is not clear which side of some games is the student's.
    WhichPlayer,
}

impl Code {
    fn status(self) -> StatusCode {
        match self {
            Code::Join => StatusCode::UNAUTHORIZED,
            Code::TeacherOnly | Code::AccountsOff | Code::Claimed | Code::Unclaimed => StatusCode::FORBIDDEN,
            Code::NotFound => StatusCode::NOT_FOUND,
            Code::TooSlow => StatusCode::REQUEST_TIMEOUT,
            Code::NameTaken | Code::NoAnswers | Code::NotRemovable | Code::Running => StatusCode::CONFLICT,
            Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Code::BadFile
            | Code::BadModel
            | Code::BadName
            | Code::BadPosition
            | Code::BadRequest
            | Code::GameOver
            | Code::IllegalMove
            | Code::Nickname
            | Code::NoNetwork
            | Code::OverLimit
            | Code::ServerOnly
            | Code::WhichPlayer => StatusCode::UNPROCESSABLE_ENTITY,
            Code::Internal => StatusCode::INTERNAL_SERVER_ERROR,
            Code::Busy => StatusCode::SERVICE_UNAVAILABLE,
        }
    }
}

/// Why a request was refused.
#[derive(Clone, Debug, Serialize, ToSchema, thiserror::Error)]
#[error("{error}")]
pub struct Problem {
    /// The kind, for programs and for translations.
    #[schema(value_type = String)]
    code: Code,
    /// What is wrong and how to fix it, in English.
    error: String,
}

impl Problem {
    pub fn new(code: Code, error: impl Display) -> Self {
        Problem {
            code,
            error: error.to_string(),
        }
    }

    pub fn bad_request(error: impl Display) -> Self {
        Problem::new(Code::BadRequest, error)
    }

    pub fn not_found(error: impl Display) -> Self {
        Problem::new(Code::NotFound, error)
    }

    pub fn claimed(nickname: &str) -> Self {
        let advice = "choose another, or ask the teacher to release it";
        Problem::new(
            Code::Claimed,
            format_args!("another browser has the nickname {nickname}; {advice}"),
        )
    }

    pub fn accounts_not_allowed() -> Self {
        Problem::new(
            Code::AccountsOff,
            "the teacher has not allowed fetching games from Lichess and Chess.com",
        )
    }

    pub fn unknown_model(name: &str) -> Self {
        Problem::not_found(format_args!("there is no model called {name:.60}"))
    }

    pub fn unloadable_model(name: &str, error: impl Display) -> Self {
        Problem::new(Code::BadModel, format_args!("{name} cannot be loaded: {error}"))
    }

    /// A model that was loaded, and then gave no answer.
    pub fn failing_model(name: &str, error: impl Display) -> Self {
        Problem::new(Code::BadModel, format_args!("{name}: {error}"))
    }

    /// The server's own fault, such as a full disk.
    pub fn internal(error: impl Display) -> Self {
        Problem::new(Code::Internal, error)
    }
}

/// Refuses a number past its limit.
pub fn at_most<T: PartialOrd + Display>(what: &str, number: T, max: T) -> Result<T> {
    if number <= max {
        Ok(number)
    } else {
        Err(Problem::new(
            Code::OverLimit,
            format_args!("{what}: the most is {max}"),
        ))
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let retry = (self.code == Code::Busy).then_some([("retry-after", "1")]);
        (self.code.status(), retry, Json(self)).into_response()
    }
}
