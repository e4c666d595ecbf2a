//! The libtorch back end, on any device.

pub(super) use chessmarro_model::torch::Inference as Network;
use chessmarro_model::{Device, DeviceChoice, Model};
use chessmarro_network::training;

use crate::error::Result;
use crate::precision::Precision;

pub(super) fn device(choice: DeviceChoice) -> Result<Device> {
    Ok(Device::open(choice)?)
}

/// With no gradients to hold, fp16's finer steps count for more than bf16's range.
pub(super) fn usual_precision(device: &Device) -> Precision {
    if device.is_cuda() && device.precision != training::Precision::Fp32 {
        Precision::Fp16
    } else {
        Precision::Fp32
    }
}

pub(super) fn open(model: &Model, device: &Device, precision: Precision) -> Result<Network> {
    let precision = match precision {
        Precision::Fp16 => training::Precision::Fp16,
        Precision::Bf16 => training::Precision::Bf16,
        Precision::Fp32 | Precision::Int8 => training::Precision::Fp32,
    };
    Ok(Network::new(model, device, precision)?)
}
