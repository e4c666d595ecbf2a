//! Chooses among the ways of running a network.

mod isolated;
#[cfg_attr(not(feature = "torch"), path = "no_libtorch.rs")]
mod libtorch;
pub(crate) mod native;
mod options;
pub(crate) mod reference;
mod runner;

pub use isolated::{Isolation, answer_isolated};
pub use options::{BackendChoice, Rounding, RunOptions, Setup};
pub use runner::Runner;
