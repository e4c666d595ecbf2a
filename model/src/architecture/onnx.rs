//! A network that someone built elsewhere, and saved as ONNX.

use std::fmt;
use std::sync::Arc;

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
}

impl OnnxFile {
    pub fn new(bytes: Arc<[u8]>, parameters: usize) -> Self {
        OnnxFile {
            bytes,
            parameters,
            is_changed_export: false,
        }
    }

    /// It says only that the planes go in. None of our back ends compiles it.
    pub(super) fn graph() -> Graph {
        let io = GraphIo {
            input: 0,
            policy: 0,
            value: 0,
        };
        Graph::from_ops(vec![Op::Planes], io)
    }
}

impl fmt::Debug for OnnxFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "OnnxFile({} bytes)", self.bytes.len())
    }
}
