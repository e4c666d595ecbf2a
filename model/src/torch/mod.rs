//! Networks on libtorch.

pub mod bridge;
mod driver;
mod hardware;
mod network;

pub use hardware::{Device, Precision, Survey};
pub use network::{Mode, Network, Outputs};
use tch::{Kind, Tensor};

use crate::{Array, Result};

/// The PyTorch release whose libtorch this build needs.
pub const TORCH_VERSION: &str = "2.11";

/// Sets how many threads libtorch computes with on the CPU.
pub fn set_threads(threads: usize) {
    tch::set_num_threads(threads.try_into().unwrap_or(i32::MAX));
}

/// A CPU tensor with an array's values.
pub fn tensor_of(array: &Array) -> Result<Tensor> {
    let shape: Vec<_> = array.shape().iter().map(|&length| length as i64).collect();
    Ok(Tensor::f_from_slice(array.values())?.f_view(shape.as_slice())?)
}

/// A tensor's values. This waits for the device.
pub fn array_of(tensor: &Tensor) -> Result<Array> {
    let shape: Vec<_> = tensor.size().into_iter().map(|length| length as usize).collect();
    let flat = tensor
        .f_detach()?
        .f_to(tch::Device::Cpu)?
        .f_to_kind(Kind::Float)?
        .f_reshape([-1])?;
    Ok(Array::new(shape, Vec::try_from(&flat)?))
}
