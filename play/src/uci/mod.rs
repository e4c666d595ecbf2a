//! Speaks the Universal Chess Interface.

mod command;
mod engine;
mod fault;
pub(crate) mod options;
mod server;

pub use engine::Load;
pub use options::UciOptions;
pub use server::{lines, serve};
