//! Networks on libtorch, on a CPU or a GPU. No other crate names tch.
//!
//! It is built as a library with a C interface, which `chessmarro-torch-client` loads. `exports` is that interface.

mod bridge;
mod c10d;
mod convert;
mod error;
mod evaluate;
mod exports;
mod gpu;
mod hardware;
mod network;
mod trainer;
