//! What the writer and the reader agree on: the operators' names, and our header.

use chessmarro_model::{Architecture, Provenance};
use chessmarro_network::graph::{Binary, Unary};
use prost::Message;
use serde::{Deserialize, Serialize};

use super::proto;

pub const UNARY: [(Unary, &str); 6] = [
    (Unary::Relu, "Relu"),
    (Unary::Softplus, "Softplus"),
    (Unary::Softmax, "Softmax"),
    (Unary::Sigmoid, "Sigmoid"),
    (Unary::Tanh, "Tanh"),
    (Unary::Saturate, "Clip"),
];
pub const BINARY: [(Binary, &str); 4] = [
    (Binary::Add, "Add"),
    (Binary::Sub, "Sub"),
    (Binary::Mul, "Mul"),
    (Binary::MatMul, "MatMul"),
];

pub const HEADER_KEY: &str = "chessmarro.onnx";

/// What makes the file a model again. Its learned tensors have their weights' names.
#[derive(Serialize, Deserialize)]
pub struct Header {
    /// The architecture's [`Architecture::format_version`].
    pub version: u64,
    pub architecture: Architecture,
    /// Older files have none.
    #[serde(default)]
    pub provenance: Provenance,
    /// Only the tensors are read back, so this shows that the operators are still the architecture's.
    pub checksum: String,
}

pub fn checksum(graph: &proto::Graph) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&graph.encode_to_vec()))
}
