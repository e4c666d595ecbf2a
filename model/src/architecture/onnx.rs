//! A network that someone built elsewhere, and saved as ONNX.

use std::fmt;
use std::sync::Arc;

use chessmarro_network::InputSpec;
use chessmarro_network::features::InputSets;
use chessmarro_network::graph::{Graph, GraphIo, Op};
use serde::Serialize;

/// Only its outside is known, so it can be run but not trained. See [`OnnxNetwork`](crate::onnx::OnnxNetwork).
#[derive(Clone, PartialEq, Eq, Serialize)]
pub struct OnnxFile {
    #[serde(skip)]
    pub bytes: Arc<[u8]>,
    /// The numbers that it stores.
    pub parameters: usize,
    /// Whether it is one of our exports, but no longer as it was written.
    #[serde(skip)]
    pub is_changed_export: bool,
    /// If it has the input `elo`: the rating to give where none is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rating: Option<u16>,
    /// Those that it has inputs for.
    #[serde(skip_serializing_if = "InputSets::is_empty")]
    pub sets: InputSets,
}

impl OnnxFile {
    /// What one with the input `elo` is given where no rating is known.
    pub const ASSUMED_RATING: u16 = 1_500;

    /// The first of its `inputs` is the planes, and the others are known by their names.
    pub fn new(bytes: Arc<[u8]>, parameters: usize, inputs: &[&str]) -> Self {
        let further = inputs.get(1..).unwrap_or_default();
        let sets = InputSets::ALL.iter().filter(|&set| further.contains(&set.into()));
        OnnxFile {
            bytes,
            parameters,
            is_changed_export: false,
            rating: further.contains(&"elo").then_some(OnnxFile::ASSUMED_RATING),
            sets: sets.collect(),
        }
    }

    /// It says only what goes in. None of our back ends compiles it.
    pub(super) fn graph(&self) -> Graph {
        let io = GraphIo {
            input: 0,
            policy: 0,
            value: 0,
        };
        let inputs = [Op::Planes].into_iter().chain(self.rating.map(Op::Rating));
        let mut graph = Graph::from_ops(inputs.collect(), io);
        if !self.sets.is_empty() {
            graph.input_spec = InputSpec::InContext {
                features: 0,
                sets: self.sets,
                assumes_best_play: false,
            };
        }
        graph
    }
}

impl fmt::Debug for OnnxFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "OnnxFile({} bytes)", self.bytes.len())
    }
}
