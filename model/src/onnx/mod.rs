//! ONNX files that are run as they are: those built elsewhere, and our exports in int8.

mod conventions;
mod inputs;
mod network;
mod protobuf;

pub use conventions::{Conventions, ValueRange};
pub use inputs::OnnxInputs;
pub use network::OnnxNetwork;
pub use protobuf::{PROVENANCE_KEY, with_provenance, with_weights_inside};
