//! The parts of the commands that need libtorch.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use chessmarro_data::page::count;
use chessmarro_data::{Dataset, Input};
use chessmarro_model::torch::{Device, Survey, TORCH_VERSION};
use chessmarro_train::{CONFIG_FILE, Config, Event, Job, Scores, Start};
use serde_json::Value;

use super::train::{Settings, Train};
use super::{OnDevice, announce};
use crate::console::{Bar, Console, decimal, percent, time_left};

fn default_preset(device: &Device, time: Option<Duration>) -> &'static Path {
    Config::preset_for(
        device.choice != chessmarro_model::DeviceChoice::Cpu,
        time.map(|time| time.as_secs_f64()),
    )
    .as_ref()
}

fn config_of(command: &Train, device: &Device) -> Result<Config> {
    let own = command.output.join(CONFIG_FILE);
    let source = match &command.settings.config {
        Some(chosen) => chosen,
        None if command.resume && own.exists() => &own,
        None => default_preset(device, command.time),
    };
    let flags = [
        command.steps.map(|steps| format!("train.steps={steps}")),
        command.epochs.map(|epochs| format!("train.epochs={epochs:?}")),
        command.time.map(|time| format!("train.seconds={:?}", time.as_secs_f64())),
        command.seed.map(|seed| format!("train.seed={seed}")),
    ];
    let settings: Vec<_> = command.settings.set.iter().cloned().chain(flags.into_iter().flatten()).collect();
    Ok(Config::resolve(source, &settings)?)
}

pub fn train(command: &Train, console: &Console) -> Result<()> {
    let device = Device::open(command.on.device)?;
    let config = config_of(command, &device)?;
    let start = match () {
        () if command.resume => Start::Resume,
        () if command.force.force => Start::Replace,
        () => Start::New,
    };
    start.check(&command.output)?;
    announce(device.choice, device.passed_over.as_deref(), console);
    let data = command.reading.open(&command.data, console)?;
    let mut job = Job::new(data.dataset.clone(), config, device, command.output.clone());
    job.start = start;
    job.data_names = command.data.iter().map(|argument| Input::public_name(argument)).collect();

    let bar = console.bar("training");
    let summary = chessmarro_train::train(&job, &mut |event| {
        show(&event, &job, &bar);
        console.flow()
    })?;
    drop(bar);
    let (folder, speed) = (job.folder.display(), count(summary.positions_per_second as u64));
    console.result(
        &summary,
        format_args!(
            "{folder}: {} steps at {speed} positions/s; {}",
            count(summary.steps),
            scores_text(&summary.scores)
        ),
    )?;
    anyhow::ensure!(summary.finished, "stopped early and saved; run the same command with --resume to go on");
    Ok(())
}

fn show(event: &Event, job: &Job, bar: &Bar) {
    match *event {
        Event::Started {
            parameters,
            precision,
            training_positions,
            validation_positions,
            first_step,
            ..
        } => {
            let (tower, parameters) = (&job.config.model, count(parameters as u64));
            bar.say(format_args!(
                "network: {} blocks × {} channels, {parameters} parameters, {precision}",
                tower.blocks, tower.channels
            ));
            bar.say(format_args!(
                "data: {} positions to train on, {} held out to score",
                count(training_positions),
                count(validation_positions as u64)
            ));
            if validation_positions == 0 {
                bar.say(
                    "warning: there is too little data to hold any out, so the network will not be scored",
                );
            }
            if job.start == Start::Resume {
                bar.say(format_args!("resuming from step {}", count(first_step)));
            }
        }
        Event::Progress { spent, loss, positions_per_second, time_left: left, .. } => {
            bar.show(
                spent,
                format!(
                    "loss {loss:.3}, {} positions/s{}",
                    count(positions_per_second as u64),
                    time_left(left)
                ),
            );
        }
        Event::Scored(record) => {
            bar.say(format_args!("step {}: {}", count(record.step), scores_text(&record.scores)))
        }
        _ => {}
    }
}

fn scores_text(scores: &Scores) -> String {
    let (top1, top3) = (percent(scores.val_top1), percent(scores.val_top3));
    format!(
        "held-out top-1 {top1}, top-3 {top3}, log-loss {}, value error {}",
        decimal(scores.val_log_loss),
        decimal(scores.val_value_mse)
    )
}

pub(super) fn step_speed(
    dataset: &Dataset,
    settings: &Settings,
    on: OnDevice,
    time: Duration,
) -> Result<(Value, String)> {
    let device = Device::open(on.device)?;
    let config =
        Config::resolve(settings.config.as_deref().unwrap_or(default_preset(&device, None)), &settings.set)?;
    let speed = chessmarro_train::bench::step_speed(dataset, &config, &device, time)?;
    let (rate, wait) = (count(speed.positions_per_second as u64), percent(Some(speed.loader_wait)));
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

pub(super) fn survey() -> Result<(Value, String)> {
    let survey = Survey::take();
    let build = survey
        .cuda_runtime
        .as_ref()
        .map_or("CPU build".to_owned(), |version| format!("CUDA build (CUDA {version})"));
    let driver =
        survey.cuda_driver.as_ref().map_or("none".to_owned(), |version| format!("runs CUDA {version}"));
    let mut text = format!(
        "libtorch: {TORCH_VERSION}, {build}\nNVIDIA driver: {driver}\nusable GPUs: {}\n",
        survey.cuda_devices
    );
    text.extend(survey.gpus.iter().chain(&survey.problems).map(|line| format!("  {line}\n")));
    text += &format!("CPU training precision: {}\n", Device::cpu().precision);
    let mut json = serde_json::to_value(&survey)?;
    json["libtorch"] = TORCH_VERSION.into();
    Ok((json, text))
}
