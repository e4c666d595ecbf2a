//! The arithmetic of networks, written once over sixteen-lane vectors and compiled for each instruction
//! set. All SIMD `unsafe` is in this crate.
//!
//! [`Kernel::run`] inlines a task whole into a function that has its instruction set turned on. A closure
//! or an iterator adaptor that is not inlined would lose that set, so tasks use plain loops.

#![allow(
    clippy::needless_range_loop,
    reason = "indices that run over several arrays of registers"
)]

mod epilogue;
mod functions;
mod gemm;
mod kernel;
mod lanes;
mod reduce;
mod sparse;
mod transpose;
mod unpack;
mod winograd;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use epilogue::{Activation, ApplyEpilogue, Broadcast, Epilogue};
pub use gemm::{Gemm, Quantize, RightMatrix, panels};
pub use kernel::Kernel;
pub use lanes::{Block, LANES, blocks_for, floats, floats_mut};
pub use reduce::{BoardMean, DotProducts, PeakRate, Softmax};
pub use sparse::SparseConvolution;
pub use transpose::transpose;
pub use unpack::unpack_planes;
pub use winograd::{InputTransform, OutputTransform, Tile};
