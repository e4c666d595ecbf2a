//! Compiles and runs TorchScript.

use chessmarro_network::{Array, Storage};
use tch::{CModule, IValue, Kind, Tensor};

use super::bridge;
use super::convert::{array_of, tensor_of};
use crate::error::Result;

/// A tensor that a module holds.
#[derive(Clone, Copy, Debug)]
pub enum Buffer<'a> {
    Floats(&'a Array, Storage),
    Indices(&'a [i64]),
}

/// The file of a module whose methods see `buffers` as `self.c0`, `self.c1`, …
pub fn compile(source: &str, buffers: &[Buffer]) -> Result<Vec<u8>> {
    let tensors = buffers.iter().map(|buffer| match *buffer {
        Buffer::Floats(array, Storage::F16) => Ok(tensor_of(array)?.f_to_kind(Kind::Half)?),
        Buffer::Floats(array, _) => tensor_of(array),
        Buffer::Indices(indices) => Ok(Tensor::f_from_slice(indices)?),
    });
    bridge::script_module(source, &tensors.collect::<Result<Vec<_>>>()?)
}

/// Runs the file of a module that has two outputs.
pub fn run(mut file: &[u8], inputs: &[Array]) -> Result<[Array; 2]> {
    let inputs = inputs.iter().map(|input| tensor_of(input).map(IValue::Tensor));
    let outputs = CModule::load_data(&mut file)?.forward_is(&inputs.collect::<Result<Vec<_>>>()?)?;
    let (first, second): (Tensor, Tensor) = outputs.try_into()?;
    Ok([array_of(&first)?, array_of(&second)?])
}
