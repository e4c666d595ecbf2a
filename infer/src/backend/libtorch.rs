//! The libtorch back end, on any device.

pub(super) use chessmarro_model::torch::Network;
use chessmarro_model::torch::{self, bridge};
use chessmarro_model::{Device, DeviceChoice, Model};

use crate::error::Result;
use crate::precision::Precision;

pub(super) fn device(choice: DeviceChoice) -> Result<Device> {
    Ok(Device::open(choice)?)
}

/// With no gradients to hold, fp16's finer steps count for more than bf16's range.
pub(super) fn usual_precision(device: &Device) -> Precision {
    if device.is_cuda() && device.precision != torch::Precision::Fp32 {
        Precision::Fp16
    } else {
        Precision::Fp32
    }
}

pub(super) fn open(model: &Model, device: &Device, precision: Precision) -> Result<Network> {
    bridge::set_up_process()?;
    bridge::allow_tf32(false)?;
    let precision = match precision {
        Precision::Fp16 => torch::Precision::Fp16,
        Precision::Bf16 => torch::Precision::Bf16,
        Precision::Fp32 | Precision::Int8 => torch::Precision::Fp32,
    };
    Ok(Network::for_inference(model, device, precision)?)
}
