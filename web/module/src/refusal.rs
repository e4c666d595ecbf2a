//! Why the module refused a request, in the form and with the codes that the server uses.

use std::fmt::Display;

use serde::Serialize;

pub type Result<T> = std::result::Result<T, Refusal>;

#[derive(Debug, Serialize)]
pub struct Refusal {
    code: &'static str,
    error: String,
}

impl Refusal {
    pub(crate) fn new(code: &'static str, error: impl Display) -> Self {
        Refusal {
            code,
            error: error.to_string(),
        }
    }

    pub(crate) fn bad_request(error: impl Display) -> Self {
        Refusal::new("bad_request", error)
    }

    pub(crate) fn bad_position(error: impl Display) -> Self {
        Refusal::new("bad_position", error)
    }

    pub(crate) fn illegal_move(error: impl Display) -> Self {
        Refusal::new("illegal_move", error)
    }

    pub(crate) fn bad_model(error: impl Display) -> Self {
        Refusal::new("bad_model", error)
    }
}
