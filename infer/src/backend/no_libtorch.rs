//! Stands in for the libtorch back end in a build without it.

use chessmarro_model::{DeviceChoice, Model};

use super::Backend;
use crate::error::{Error, Result};
use crate::precision::Precision;

pub(super) struct Device {
    pub choice: DeviceChoice,
    pub passed_over: Option<String>,
}

pub(super) fn device(choice: DeviceChoice) -> Result<Device> {
    match choice {
        DeviceChoice::Auto | DeviceChoice::Cpu => Ok(Device {
            choice: DeviceChoice::Cpu,
            passed_over: None,
        }),
        gpu => Err(Error::NoTorch(format!("--device {gpu}"))),
    }
}

pub(super) fn usual_precision(_: &Device) -> Precision {
    Precision::Fp32
}

pub(super) fn open(_: &Model, _: &Device, precision: Precision) -> Result<Box<dyn Backend>> {
    Err(Error::NoTorch(format!("that back end, in {precision},")))
}
