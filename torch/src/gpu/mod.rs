//! What only an NVIDIA GPU has: its driver, our own kernels, and CUDA graphs.

pub(super) mod driver;
mod kernels;
mod nvrtc;
mod replay;

pub(super) use kernels::{Kernels, Tail, try_compiling};
pub(super) use nvrtc::preload;
pub(super) use replay::{Repeated, timing_convolutions};
