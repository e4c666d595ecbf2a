//! The errors of `chessmarro_model`.

use chessmarro_model::Error;

pub fn message(error: &Error) -> String {
    error.to_string()
}
