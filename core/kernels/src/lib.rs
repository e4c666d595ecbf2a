//! The arithmetic of networks, written once over sixteen-lane vectors and compiled for each instruction
//! set. All SIMD `unsafe` is in this crate. A backward kernel stands under its forward one, and `d_x` is the
//! loss's gradient with respect to `x`. `tests/twins.rs` holds each against plain loops.
//!
//! [`Kernel::run`] inlines a task whole into a function that has its instruction set turned on. A closure
//! or an iterator adaptor that is not inlined would lose that set, so tasks use plain loops.

#![allow(
    clippy::needless_range_loop,
    reason = "indices that run over several arrays of registers"
)]

mod accumulate;
mod bf16;
mod dots;
mod epilogue;
mod functions;
mod gemm;
mod int16;
mod kernel;
mod lanes;
mod lines;
#[cfg(target_arch = "aarch64")]
mod neon;
mod norm;
mod pack;
mod peak;
mod pointwise;
mod portable;
mod quantize;
mod reduce;
mod softmax;
mod sparse;
mod transpose;
mod unpack;
mod upcoming;
mod update;
#[cfg(target_feature = "simd128")]
mod wasm;
mod winograd;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use accumulate::{Accumulate, Units};
pub use bf16::{Narrow, PairColumns, PairRows, Widen};
pub use dots::{DotProducts, DotProductsBackward};
pub use epilogue::{Activation, ApplyEpilogue, Broadcast, Epilogue};
pub use gemm::{Gemm, LeftMatrix, Numbers, RightMatrix, panels};
pub use int16::{RoundColumns, RoundRows};
pub use kernel::Kernel;
pub use lanes::{Block, LANES, blocks_for, floats, floats_mut, shorts, shorts_mut};
pub use lines::SumAlongLines;
pub use norm::{Moments, NormBackward};
pub use pack::PackRight;
pub use peak::PeakRate;
pub use pointwise::{NormTerms, Pointwise, PointwiseBackward};
pub use quantize::Quantize;
pub use reduce::{BoardMean, SumRows};
pub use softmax::{Softmax, SoftmaxBackward};
pub use sparse::{InputBits, SparseConvolution, SparseConvolutionBackward};
pub use transpose::transpose;
pub use unpack::unpack_planes;
pub use upcoming::Upcoming;
pub use update::{AdamW, MoveInto, ScaleAdd, SumOfSquares};
pub use winograd::{InputTransform, InputTransformBackward, OutputTransform, OutputTransformBackward, Tile};
