//! The errors of `chessmarro_infer`.

use chessmarro_infer::Error;

pub fn message(error: &Error) -> String {
    match error {
        Error::Data(cause) => super::data::message(cause),
        Error::Model(cause) => super::model::message(cause),
        _ => error.to_string(),
    }
}
