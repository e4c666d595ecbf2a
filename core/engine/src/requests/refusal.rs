//! Why a request was refused.

use std::fmt::Display;

use chessmarro_chess::{Sentence, sentence};
use serde::Serialize;

pub(super) type Result<T> = std::result::Result<T, Refusal>;

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RefusalKind {
    BadFile,
    BadModel,
    BadPosition,
    BadRequest,
    IllegalMove,
    NotFound,
    OverLimit,
}

impl RefusalKind {
    pub fn because(self, sentence: impl Into<Sentence>) -> Refusal {
        Refusal {
            code: self,
            sentence: sentence.into(),
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Refusal {
    pub code: RefusalKind,
    pub sentence: Sentence,
}

impl Refusal {
    pub fn bad_request(error: impl Display) -> Self {
        RefusalKind::BadRequest.because(error.to_string())
    }

    pub fn unknown_model(name: &str) -> Self {
        RefusalKind::NotFound.because(sentence!(
            "no_model",
            "there is no model called {name}",
            name = format!("{name:.60}")
        ))
    }

    /// A model that was loaded, and then gave no answer.
    pub fn failing_model(name: &str, error: impl Display) -> Self {
        RefusalKind::BadModel.because(format!("{name}: {error}"))
    }
}

/// Refuses a number past its limit.
pub fn at_most<T: PartialOrd + Display>(what: &str, number: T, max: T) -> Result<T> {
    if number <= max {
        return Ok(number);
    }
    Err(RefusalKind::OverLimit.because(sentence!(
        "most",
        "{what}: the most is {max}",
        what = what,
        max = max.to_string()
    )))
}
