//! Stands in for `training.rs` in a build without libtorch.

use std::time::Duration;

use anyhow::Result;
use chessmarro_data::Dataset;
use chessmarro_infer::Error::NoTorch;
use serde_json::{Value, json};

use super::train::{Finetune, Settings, Train};
use crate::Host;
use crate::console::Console;
use crate::running::OnDevice;

pub fn train(_: &Train, _: &Console, _: &dyn Host) -> Result<()> {
    Err(NoTorch("training".to_owned()).into())
}

pub fn finetune(_: &Finetune, _: &Console, _: &dyn Host) -> Result<()> {
    Err(NoTorch("fine-tuning".to_owned()).into())
}

pub(super) fn step_speed(_: &Dataset, _: &Settings, _: OnDevice, _: Duration) -> Result<(Value, String)> {
    Err(NoTorch("training".to_owned()).into())
}

pub(super) fn survey() -> Result<(Value, String)> {
    let problem = NoTorch("training or using a GPU".to_owned()).to_string();
    Ok((
        json!({ "libtorch": null, "cuda_build": false, "cuda_devices": 0, "problems": [problem] }),
        format!("libtorch: none\n  {problem}\n"),
    ))
}
