//! libtorch behind the three traits: [`Network`] evaluates, [`LibtorchTrainer`] trains, and [`C10dGroup`]
//! joins processes. No code outside this module names tch.

pub mod bridge;
mod c10d;
mod convert;
mod cuda;
mod evaluate;
mod hardware;
mod network;
mod released;
mod trainer;

pub use c10d::C10dGroup;
pub use chessmarro_network::training::Precision;
pub use convert::{array_of, tensor_of};
pub use hardware::Survey;
pub use network::{Mode, Network, Outputs};
pub(crate) use tch::Device as Handle;
#[doc(hidden)]
pub use tch::TchError;
pub use trainer::LibtorchTrainer;

pub use crate::device::Device;

/// The PyTorch release whose libtorch this build needs.
pub const TORCH_VERSION: &str = "2.11";

/// Sets how many threads libtorch computes with on the CPU.
pub fn set_threads(threads: usize) {
    tch::set_num_threads(threads.try_into().unwrap_or(i32::MAX));
}
