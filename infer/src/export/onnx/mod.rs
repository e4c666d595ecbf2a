//! ONNX files, written and read back with no Python.

mod proto;
mod quantize;
mod read;
mod write;

use chessmarro_model::Architecture;
use chessmarro_model::graph::{Binary, Unary};
use prost::Message;
pub(super) use read::graph_of;
pub(crate) use read::{could_begin, model_of};
use serde::{Deserialize, Serialize};
pub(super) use write::write;

const UNARY: [(Unary, &str); 6] = [
    (Unary::Relu, "Relu"),
    (Unary::Softplus, "Softplus"),
    (Unary::Softmax, "Softmax"),
    (Unary::Sigmoid, "Sigmoid"),
    (Unary::Tanh, "Tanh"),
    (Unary::Saturate, "Clip"),
];
const BINARY: [(Binary, &str); 4] = [
    (Binary::Add, "Add"),
    (Binary::Sub, "Sub"),
    (Binary::Mul, "Mul"),
    (Binary::MatMul, "MatMul"),
];

const HEADER_KEY: &str = "chessmarro.onnx";
const HEADER_VERSION: u64 = 1;

/// What makes the file a model again. Its learned tensors have their weights' names.
#[derive(Serialize, Deserialize)]
struct Header {
    version: u64,
    architecture: Architecture,
    /// Only the tensors are read back, so this shows that the operators are still the architecture's.
    checksum: String,
}

fn checksum(graph: &proto::Graph) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&graph.encode_to_vec()))
}
