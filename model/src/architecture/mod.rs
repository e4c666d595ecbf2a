//! The networks that can be built, and how each unfolds into a graph.

mod layers;
mod lc0;
mod onnx;
mod original;
mod tower;

use std::fmt;

pub use lc0::Lc0;
pub use onnx::OnnxFile;
pub use original::{Design, Original};
use serde::{Deserialize, Serialize};
pub use tower::Tower;

use crate::error::Result;
use chessmarro_network::graph::Graph;

/// A network's shape, without its weights.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "family", rename_all = "snake_case")]
pub enum Architecture {
    /// Our residual tower.
    Tower(Tower),
    /// One of the original project's networks.
    Original(Original),
    /// One of Leela Chess Zero's.
    Lc0(Lc0),
    /// One that was built elsewhere. Its file is its own, so no header of ours names it.
    #[serde(skip_deserializing)]
    Onnx(OnnxFile),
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
            Architecture::Lc0(lc0) => lc0.graph(),
            Architecture::Onnx(file) => Ok(file.graph()),
        }
    }

    /// The oldest format of a model's file that can describe it. Writing that one lets older versions of the
    /// toolkit read all that they can run.
    pub fn format_version(&self) -> u64 {
        match self {
            Architecture::Tower(tower) => tower.format_version(),
            Architecture::Original(_) => 1,
            _ => 2,
        }
    }
}

impl fmt::Display for Architecture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Architecture::Tower(tower) => tower.fmt(f),
            Architecture::Original(original) => original.fmt(f),
            Architecture::Lc0(lc0) => lc0.fmt(f),
            Architecture::Onnx(_) => f.write_str("an ONNX network that was built elsewhere"),
        }
    }
}
