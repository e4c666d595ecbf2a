//! ONNX files, written and read back with no Python.

mod proto;
mod read;
mod write;

use chessmarro_model::graph::{Binary, Unary};
pub(super) use read::read;
pub(super) use write::write;

const UNARY: [(Unary, &str); 6] = [
    (Unary::Relu, "Relu"),
    (Unary::Softplus, "Softplus"),
    (Unary::Softmax, "Softmax"),
    (Unary::Sigmoid, "Sigmoid"),
    (Unary::Tanh, "Tanh"),
    (Unary::Saturate, "Clip"),
];
const BINARY: [(Binary, &str); 4] =
    [(Binary::Add, "Add"), (Binary::Sub, "Sub"), (Binary::Mul, "Mul"), (Binary::MatMul, "MatMul")];
