//! Stands in for the libtorch back end in a build without it.

use chessmarro_chess::Observation;
use chessmarro_model::{Device, DeviceChoice, Model};
use chessmarro_network::{Array, Evaluation};

use crate::error::{Error, Result};
use crate::precision::Precision;

/// There never is one.
pub(super) enum Network {}

impl Network {
    pub fn evaluate(&self, _: &[Observation], _: &mut [Evaluation]) -> Result<()> {
        match *self {}
    }

    pub fn run_planes(&self, _: &Array) -> Result<[Array; 2]> {
        match *self {}
    }
}

pub(super) fn device(choice: DeviceChoice) -> Result<Device> {
    match choice {
        DeviceChoice::Auto | DeviceChoice::Cpu => Ok(Device::open(choice)?),
        gpu => Err(Error::NoTorch(format!("the device {gpu}"))),
    }
}

pub(super) fn usual_precision(_: &Device) -> Precision {
    Precision::Fp32
}

pub(super) fn open(_: &Model, _: &Device, precision: Precision) -> Result<Network> {
    Err(Error::NoTorch(format!("that back end, in {precision},")))
}
