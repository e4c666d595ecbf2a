//! Between libtorch's tensors and errors, and ours.

use chessmarro_network::Array;
use chessmarro_network::training::{Precision, TrainerError};
use tch::{Kind, TchError, Tensor};

use crate::error::{Error, Result};

/// Lists of legal moves are padded to a multiple of this. Games hardly ever have more, so shapes are fixed.
pub(super) const MOVES_STEP: usize = 96;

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

/// A copy of tensors of one type, end to end.
pub(super) fn joined<'a>(tensors: impl IntoIterator<Item = &'a Tensor>) -> Result<Tensor> {
    let flat = tensors.into_iter().map(|tensor| tensor.f_data()?.f_reshape([-1]));
    Ok(Tensor::f_cat(&flat.collect::<Result<Vec<_>, _>>()?, 0)?)
}

/// Copies what [`joined`] made of some tensors back into them.
pub(super) fn copy_back<'a>(joined: &Tensor, tensors: impl IntoIterator<Item = &'a Tensor>) -> Result<()> {
    let mut start = 0;
    for tensor in tensors {
        let len = tensor.numel() as i64;
        tensor
            .f_data()?
            .f_copy_(&joined.f_narrow(0, start, len)?.f_view_as(tensor)?)?;
        start += len;
    }
    Ok(())
}

pub(super) fn kind_of(precision: Precision) -> Kind {
    match precision {
        Precision::Bf16 => Kind::BFloat16,
        Precision::Fp16 => Kind::Half,
        _ => Kind::Float,
    }
}

impl From<TchError> for Error {
    fn from(error: TchError) -> Self {
        let message = match error {
            TchError::Torch(message) => message,
            other => other.to_string(),
        };
        let stack = ["Exception raised from", "frame #"].map(|start| message.find(start));
        let end = stack.into_iter().flatten().min().unwrap_or(message.len());
        Error::Torch(message[..end].trim().to_owned())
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_keeps_its_lines_and_loses_its_stack() {
        for stack in [
            "Exception raised from f at a.cpp:1\nframe #0: g",
            "frame #0: c10::Error",
            "",
        ] {
            let error = Error::from(TchError::Torch(format!("first\nsecond\n{stack}")));
            assert_eq!(error.to_string(), "libtorch: first\nsecond");
        }
    }
}
