//! Why a request was refused.

use std::fmt::Display;

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use chessmarro_chess::{Sentence, sentence};
use chessmarro_engine::requests::{self, Refusal, RefusalKind};
use serde::Serialize;
use utoipa::ToSchema;

pub type Result<T, E = Problem> = std::result::Result<T, E>;

/// The kinds of refusal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    /// The teacher has not allowed the server to ask other services.
    AccountsOff,
    /// Two nicknames that are to be merged have answered differently.
    AnswersDiffer,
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
            Code::AnswersDiffer | Code::NameTaken | Code::NoAnswers | Code::NotRemovable | Code::Running => {
                StatusCode::CONFLICT
            }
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
    /// The same, for a page to translate.
    pub sentence: Box<Sentence>,
}

impl Problem {
    pub fn new(code: Code, sentence: impl Into<Sentence>) -> Self {
        let sentence = Box::new(sentence.into());
        Problem {
            code,
            error: sentence.text.clone(),
            sentence,
        }
    }

    pub fn bad_request(error: impl Display) -> Self {
        Refusal::bad_request(error).into()
    }

    pub(crate) fn not_found(sentence: impl Into<Sentence>) -> Self {
        Problem::new(Code::NotFound, sentence)
    }

    pub(crate) fn bad_file(error: chessmarro_data::Error) -> Self {
        Problem::new(Code::BadFile, error.sentence())
    }

    pub(crate) fn claimed(nickname: &str) -> Self {
        let advice = "choose another, give its personal code, or ask the teacher to release it";
        Problem::new(
            Code::Claimed,
            format!("another browser has the nickname {nickname}; {advice}"),
        )
    }

    pub(crate) fn accounts_not_allowed() -> Self {
        Problem::new(
            Code::AccountsOff,
            "the teacher has not allowed fetching games from Lichess and Chess.com",
        )
    }

    pub fn unknown_model(name: &str) -> Self {
        Refusal::unknown_model(name).into()
    }

    pub(crate) fn unloadable_model(name: &str, cause: impl Into<Sentence>) -> Self {
        Problem::new(
            Code::BadModel,
            sentence!(
                "unloadable",
                "{name} cannot be loaded: {cause}",
                name = name,
                cause = cause.into()
            ),
        )
    }

    pub fn failing_model(name: &str, error: impl Display) -> Self {
        Refusal::failing_model(name, error).into()
    }

    /// The server's own fault, such as a full disk.
    pub(crate) fn internal(error: impl Display) -> Self {
        Problem::new(Code::Internal, error.to_string())
    }
}

impl From<Problem> for Sentence {
    fn from(problem: Problem) -> Self {
        *problem.sentence
    }
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        let code = match refusal.code {
            RefusalKind::BadFile => Code::BadFile,
            RefusalKind::BadModel => Code::BadModel,
            RefusalKind::BadPosition => Code::BadPosition,
            RefusalKind::BadRequest => Code::BadRequest,
            RefusalKind::IllegalMove => Code::IllegalMove,
            RefusalKind::NotFound => Code::NotFound,
            RefusalKind::OverLimit => Code::OverLimit,
        };
        Problem::new(code, refusal.sentence)
    }
}

/// Refuses a number past its limit.
pub fn at_most<T: PartialOrd + Display>(what: &str, number: T, max: T) -> Result<T> {
    Ok(requests::at_most(what, number, max)?)
}

/// What was left out of a file, and why.
#[derive(Default, Serialize, ToSchema)]
pub struct Faults {
    faults: Vec<String>,
    /// The same, for a page to translate.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(required = false)]
    fault_sentences: Vec<Sentence>,
}

impl Faults {
    pub fn count(&self) -> usize {
        self.faults.len()
    }

    pub fn push(&mut self, fault: Sentence) {
        self.faults.push(fault.text.clone());
        self.fault_sentences.push(fault);
    }

    pub fn after(self, earlier: Vec<Sentence>) -> Self {
        earlier.into_iter().chain(self.fault_sentences).collect()
    }
}

impl FromIterator<Sentence> for Faults {
    fn from_iter<I: IntoIterator<Item = Sentence>>(sentences: I) -> Self {
        let mut faults = Faults::default();
        sentences.into_iter().for_each(|fault| faults.push(fault));
        faults
    }
}

/// Why some work failed, if it did.
#[derive(Clone, Default, Serialize, ToSchema)]
pub struct Failure {
    error: Option<String>,
    /// The same, for a page to translate.
    #[serde(skip_serializing_if = "Option::is_none")]
    error_sentence: Option<Sentence>,
}

impl From<Option<Sentence>> for Failure {
    fn from(error_sentence: Option<Sentence>) -> Self {
        Failure {
            error: error_sentence.as_ref().map(ToString::to_string),
            error_sentence,
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let retry = (self.code == Code::Busy).then_some([("retry-after", "1")]);
        (self.code.status(), retry, Json(self)).into_response()
    }
}
