//! Between libtorch's tensors and errors, and ours.

use chessmarro_network::Array;
use chessmarro_network::training::{Precision, TrainerError};
use tch::{Kind, TchError, Tensor};

use crate::error::{Error, Result};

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

/// The type of a precision below 32 bits.
pub(super) fn reduced_kind(precision: Precision) -> Option<Kind> {
    match precision {
        Precision::Bf16 => Some(Kind::BFloat16),
        Precision::Fp16 => Some(Kind::Half),
        _ => None,
    }
}

impl From<TchError> for Error {
    fn from(error: TchError) -> Self {
        let message = match error {
            TchError::Torch(message) => message,
            other => other.to_string(),
        };
        // The rest is a C++ stack trace.
        Error::Torch(
            message
                .split("Exception raised from")
                .next()
                .unwrap_or_default()
                .trim()
                .to_owned(),
        )
    }
}

impl From<Error> for TrainerError {
    fn from(error: Error) -> Self {
        let is_out_of_memory = error.is_out_of_memory();
        match error {
            Error::Torch(message) if is_out_of_memory => TrainerError::OutOfMemory(message),
            Error::Torch(message) => TrainerError::Backend(message),
            other => TrainerError::Backend(other.to_string()),
        }
    }
}
