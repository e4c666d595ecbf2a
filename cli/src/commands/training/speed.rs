//! Runs `chessmarro bench --train`.

use std::time::Duration;

use anyhow::Result;
use chessmarro_data::Dataset;
use chessmarro_html::count;
use chessmarro_torch_client::Device;
use chessmarro_train::{Config, bench};
use serde_json::Value;

use super::opening::{asked_backend, device_for};
use crate::commands::train::Settings;
use crate::console::percent;
use crate::running::Running;

pub(in crate::commands) fn step_speed(
    dataset: &Dataset,
    settings: &Settings,
    running: &Running,
    time: Duration,
) -> Result<(Value, String)> {
    let backend = asked_backend(running.backend, running.kernel)?;
    let device = Device::open(device_for(backend, running.on.device))?;
    let source = settings
        .config
        .as_deref()
        .unwrap_or(Config::preset_for(&device).as_ref());
    let config = Config::resolve(source, &settings.set)?;
    let speed = bench::step_speed(backend, dataset, &config, &device, time)?;
    let mut json = serde_json::to_value(&speed)?;
    json["device"] = device.choice.to_string().into();
    let text = format!(
        "training on {}, {}, in {}: {} positions/s, waiting for data {} of the time",
        device.choice,
        speed.backend,
        speed.precision,
        count(speed.positions_per_second as u64),
        percent(Some(speed.loader_wait))
    );
    Ok((json, text))
}
