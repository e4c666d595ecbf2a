//! ONNX files, written and read back with no Python.

mod proto;
mod quantize;
mod read;
mod schema;
mod write;

pub(super) use read::graph_of;
pub(crate) use read::{could_begin, model_of};
pub(super) use write::write;
