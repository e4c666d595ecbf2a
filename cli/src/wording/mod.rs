//! The libraries' errors, worded for the command line: only here do they name flags.

pub mod data;
pub mod infer;
pub mod model;
pub mod play;
pub mod train;
pub mod web;

/// An error and its causes, on one line.
pub fn message(error: &anyhow::Error) -> String {
    error.chain().map(of_cause).collect::<Vec<_>>().join(": ")
}

fn of_cause(cause: &(dyn std::error::Error + 'static)) -> String {
    None.or_else(|| cause.downcast_ref().map(data::message))
        .or_else(|| cause.downcast_ref().map(data::file_message))
        .or_else(|| cause.downcast_ref().map(data::hub_message))
        .or_else(|| cause.downcast_ref().map(model::message))
        .or_else(|| cause.downcast_ref().map(train::message))
        .or_else(|| cause.downcast_ref().map(infer::message))
        .or_else(|| cause.downcast_ref().map(play::message))
        .or_else(|| cause.downcast_ref().map(web::message))
        .unwrap_or_else(|| cause.to_string())
}
