//! Tree search (PUCT) over a network's policy and value.
//!
//! A [`TreeSearch`] holds no network, thread or clock. Its caller takes a batch of observations from it,
//! gets them evaluated in any way it likes, and hands the evaluations back.

mod batch;
mod lines;
mod priors;
mod tree;
mod tree_search;
pub mod value_check;

pub use lines::Branch;
pub use tree_search::{TreeOptions, TreeSearch};
