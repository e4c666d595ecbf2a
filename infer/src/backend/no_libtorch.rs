//! Stands in for the libtorch back end in a build without it.

use chessmarro_model::{DeviceChoice, Model};

use super::Runner;
use crate::error::{Error, Result};

pub(super) fn open(model: &Model, choice: DeviceChoice) -> Result<Runner> {
    match choice {
        DeviceChoice::Auto | DeviceChoice::Cpu => Ok(Runner::portable(model)),
        gpu => Err(Error::NoTorch(format!("--device {gpu}"))),
    }
}
