//! Between libtorch's types and ours.

use chessmarro_network::{Array, Precision};
use chessmarro_torch_client::DeviceChoice;
use tch::{Kind, Tensor};

use crate::error::Result;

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
pub fn joined<'a>(tensors: impl IntoIterator<Item = &'a Tensor>) -> Result<Tensor> {
    let flat = tensors.into_iter().map(|tensor| tensor.f_data()?.f_reshape([-1]));
    Ok(Tensor::f_cat(&flat.collect::<Result<Vec<_>, _>>()?, 0)?)
}

/// Copies what [`joined`] made of some tensors back into them.
pub fn copy_back<'a>(joined: &Tensor, tensors: impl IntoIterator<Item = &'a Tensor>) -> Result<()> {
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

pub fn kind_of(precision: Precision) -> Kind {
    match precision {
        Precision::Bf16 => Kind::BFloat16,
        Precision::Fp16 => Kind::Half,
        Precision::Fp32 | Precision::Int16 | Precision::Int8 => Kind::Float,
    }
}

pub fn device_of(choice: DeviceChoice) -> tch::Device {
    match choice {
        DeviceChoice::Auto | DeviceChoice::Cpu => tch::Device::Cpu,
        DeviceChoice::Cuda(number) => tch::Device::Cuda(number.into()),
        DeviceChoice::Mps => tch::Device::Mps,
    }
}
