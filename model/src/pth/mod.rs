//! PyTorch state dicts. Reading takes a file's tensors as data, and never runs anything in it.

mod names;
mod read;
mod write;

pub(crate) use read::{could_begin, read};
pub(crate) use write::write;
