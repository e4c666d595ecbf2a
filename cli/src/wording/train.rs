//! The errors of `chessmarro_train`.

use chessmarro_train::Error;

pub fn message(error: &Error) -> String {
    match error {
        Error::Data(cause) => super::data::message(cause),
        Error::Model(cause) => super::model::message(cause),
        _ => error.to_string(),
    }
}
