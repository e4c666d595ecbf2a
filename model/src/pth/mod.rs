//! PyTorch's state dicts and TorchScript files. Reading takes a file's tensors as data, and never runs anything in it.

mod archive;
mod names;
mod read;
pub mod script;
mod write;

pub(crate) use read::{could_begin, read};
pub(crate) use write::write;
