//! libtorch behind the three traits: [`Inference`] evaluates, [`LibtorchTrainer`] trains, and [`C10dGroup`]
//! joins processes. No code outside this module names tch.

mod bridge;
mod c10d;
mod convert;
mod evaluate;
mod gpu;
mod hardware;
mod network;
mod trainer;
mod trial;

pub use c10d::C10dGroup;
pub use evaluate::Inference;
pub use hardware::Survey;
pub(crate) use tch::Device as Handle;
pub use trainer::LibtorchTrainer;

/// The PyTorch release whose libtorch this build needs.
pub const TORCH_VERSION: &str = "2.11";

/// Sets how many threads libtorch computes with on the CPU.
pub fn set_threads(threads: usize) {
    tch::set_num_threads(threads.try_into().unwrap_or(i32::MAX));
}
