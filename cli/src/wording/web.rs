//! The errors of `chessmarro_web`.

use chessmarro_web::Error;

pub fn message(error: &Error) -> String {
    match error {
        Error::File(cause) => super::data::file_message(cause),
        Error::Data(cause) => super::data::message(cause),
        Error::Infer(cause) => super::infer::message(cause),
        Error::Model { name, cause } => format!("{name} cannot be loaded: {}", super::play::message(cause)),
        Error::Listen { address, cause } => {
            format!("cannot listen on {address}: {cause}; choose another with --port or --host")
        }
        _ => error.to_string(),
    }
}
