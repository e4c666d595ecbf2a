//! What libtorch can do on this machine, for `bench` and `doctor`.

use std::time::Duration;

use anyhow::Result;
use chessmarro_data::Dataset;
use chessmarro_html::count;
use chessmarro_model::torch::{Device, Survey, TORCH_VERSION};
use chessmarro_train::Config;
use serde_json::Value;

use super::default_preset;
use crate::commands::train::Settings;
use crate::console::percent;
use crate::running::OnDevice;

pub(in crate::commands) fn step_speed(
    dataset: &Dataset,
    settings: &Settings,
    on: OnDevice,
    time: Duration,
) -> Result<(Value, String)> {
    let device = Device::open(on.device)?;
    let config = Config::resolve(
        settings
            .config
            .as_deref()
            .unwrap_or(default_preset(&device, None)),
        &settings.set,
    )?;
    let speed = chessmarro_train::bench::step_speed(dataset, &config, &device, time)?;
    let rate = count(speed.positions_per_second as u64);
    let wait = percent(Some(speed.loader_wait));
    let mut json = serde_json::to_value(&speed)?;
    json["device"] = device.choice.to_string().into();
    Ok((
        json,
        format!(
            "training on {} in {}: {rate} positions/s, waiting for data {wait} of the time",
            device.choice, speed.precision
        ),
    ))
}

pub(in crate::commands) fn survey() -> Result<(Value, String)> {
    let survey = Survey::take();
    let build = survey
        .cuda_runtime
        .as_ref()
        .map_or("CPU build".to_owned(), |version| {
            format!("CUDA build (CUDA {version})")
        });
    let driver = survey
        .cuda_driver
        .as_ref()
        .map_or("none".to_owned(), |version| format!("runs CUDA {version}"));
    let mut text = format!(
        "libtorch: {TORCH_VERSION}, {build}\nNVIDIA driver: {driver}\nusable GPUs: {}\n",
        survey.cuda_devices
    );
    text.extend(
        survey
            .gpus
            .iter()
            .chain(&survey.problems)
            .map(|line| format!("  {line}\n")),
    );
    text += &format!("CPU training precision: {}\n", Device::cpu().precision);
    let mut json = serde_json::to_value(&survey)?;
    json["libtorch"] = TORCH_VERSION.into();
    Ok((json, text))
}
