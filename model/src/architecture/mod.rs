//! The networks that can be built, and how each unfolds into a graph.

mod original;
mod tower;

use std::fmt;

pub use original::{Design, Original};
use serde::{Deserialize, Serialize};
pub use tower::Tower;

use crate::error::Result;
use chessmarro_network::graph::Graph;

/// A network's shape, without its weights.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "family", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Architecture {
    /// Our residual tower.
    Tower(Tower),
    /// One of the original project's networks.
    Original(Original),
}

impl Architecture {
    /// The operations of this network.
    ///
    /// # Errors
    /// When a size is out of range.
    pub fn graph(&self) -> Result<Graph> {
        match self {
            Architecture::Tower(tower) => tower.graph(),
            Architecture::Original(original) => original.graph(),
        }
    }
}

impl fmt::Display for Architecture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Architecture::Tower(tower) => tower.fmt(f),
            Architecture::Original(original) => original.fmt(f),
        }
    }
}
