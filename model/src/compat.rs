//! The paths of the first release, for what has since moved or been renamed.

pub use chessmarro_network::{Array, Storage};

pub mod features {
    pub use chessmarro_network::InputSpec as Sight;
    pub use chessmarro_network::features::{FEATURES, Inputs};
}

pub mod graph {
    pub use chessmarro_network::graph::{
        Binary, Graph, GraphIo as Ports, HEADS, Head, NORM_EPSILON, Node, Op, Role, Unary, Weight,
    };
}
