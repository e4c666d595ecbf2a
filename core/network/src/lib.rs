//! A network as a [`graph::Graph`] with named weights, the [`native`] runtime that runs it on a CPU, and
//! the traits that every back end implements: [`Evaluate`], [`training::Trainer`] and
//! [`training::Collective`].

mod array;
mod evaluate;
pub mod features;
pub mod graph;
mod input_spec;
pub mod native;
mod precision;
mod takes;
mod threads;
pub mod training;
mod unsupported;

pub use array::{Array, Arrays, Storage};
pub use evaluate::{Evaluate, Evaluation};
pub use input_spec::InputSpec;
pub use precision::Precision;
pub use takes::Takes;
pub use threads::{OneThread, Threads};
