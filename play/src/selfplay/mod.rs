//! A network's games against itself, written as a dataset with the search's visits as soft targets.

pub(crate) mod job;

pub use job::{SelfplayOptions, play, starter_of};
