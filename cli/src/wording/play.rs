//! The errors of `chessmarro_play`.

use chessmarro_play::Error;

pub fn message(error: &Error) -> String {
    match error {
        Error::Data(cause) => super::data::message(cause),
        Error::Infer(cause) => super::infer::message(cause),
        _ => error.to_string(),
    }
}
