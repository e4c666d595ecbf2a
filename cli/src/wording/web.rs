//! The errors of `chessmarro_web`.

use chessmarro_web::Error;

pub fn message(error: &Error) -> String {
    match error {
        Error::Data(cause) => super::data::message(cause),
        _ => error.to_string(),
    }
}
