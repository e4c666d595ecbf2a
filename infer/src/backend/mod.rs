//! Chooses among the ways of running a network.

mod isolated;
pub(crate) mod native;
mod options;
pub(crate) mod reference;
mod runner;

pub use isolated::{Isolation, answer_isolated};
pub use options::{BackendChoice, RunOptions, Setup};
pub use runner::Runner;
