//! The errors of `chessmarro_data`.

use chessmarro_data::Error;

pub fn message(error: &Error) -> String {
    error.to_string()
}
