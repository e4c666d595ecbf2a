//! Chooses a network for a run that names none.

use std::time::{Duration, Instant};

use chessmarro_data::loader::Batch;
use chessmarro_data::prepare::engine_games;
use chessmarro_kernels::Kernel;
use chessmarro_model::Model;
use chessmarro_network::training::{BatchSpec, Trainer};
use chessmarro_torch_client::{Device, DeviceChoice};

use crate::backend::{self, Backend};
use crate::batch;
use crate::config::Config;
use crate::error::Result;

const SMALLEST: &str = "lines-small";
/// Each CPU preset, with the positions that `SMALLEST` would have to get through for it to do better.
const LARGER: [(&str, f64); 2] = [("lines-medium", 3e6), ("lines-large", 3e7)];
/// More passes over the data than this do not pay for a larger network.
const USEFUL_PASSES: f64 = 4.0;
/// From this long, a GPU gets `large`.
const LARGE_SECONDS: f64 = 120.0;
const TIMING: Duration = Duration::from_millis(200);

impl Config {
    /// The usual preset where nothing is known of the run.
    pub fn preset_for(device: &Device) -> &'static str {
        if device.choice == DeviceChoice::Cpu {
            SMALLEST
        } else {
            "large"
        }
    }

    /// That preset, or another that suits the run's length, this machine and so many `positions` of data. It reads
    /// the last moves and the rating.
    ///
    /// # Errors
    /// As [`resolve`](Self::resolve).
    pub fn usual(device: &Device, positions: u64, settings: &[String]) -> Result<Config> {
        let settings = [&["inputs=moves".to_owned(), "rating=1500".to_owned()], settings].concat();
        let config = Config::resolve(Config::preset_for(device).as_ref(), &settings)?;
        let preset = if device.choice == DeviceChoice::Cpu {
            let work = work_of(&config, positions as f64, device)?;
            LARGER
                .iter()
                .rfind(|&&(_, least)| work >= least)
                .map(|&(name, _)| name)
        } else {
            (config.train.seconds > 0.0 && config.train.seconds < LARGE_SECONDS).then_some("gpu")
        };
        preset.map_or(Ok(config), |preset| Config::resolve(preset.as_ref(), &settings))
    }
}

/// The positions that the run would train on, as far as they are worth it.
fn work_of(config: &Config, positions: f64, device: &Device) -> Result<f64> {
    let train = &config.train;
    let by_steps = train.steps as f64 * train.batch_size.get() as f64;
    let limits = [by_steps, train.epochs * positions]
        .into_iter()
        .filter(|&limit| limit > 0.0);
    let work = limits.fold(USEFUL_PASSES * positions, f64::min);
    if train.seconds == 0.0 || work < LARGER[0].1 {
        return Ok(work);
    }
    Ok(work.min(train.seconds * speed_of_smallest(device)?))
}

/// In positions a second, from the fastest of a few steps.
fn speed_of_smallest(device: &Device) -> Result<f64> {
    let config = Config::resolve(SMALLEST.as_ref(), &[])?;
    let model = Model::random(config.architecture()?, 0)?;
    let settings = backend::settings(&model, &config, Backend::Native(Kernel::best()), device, 1);
    let mut trainer = backend::native::trainer(&model, &settings, Kernel::best())?;
    let rows = &engine_games()?[..config.train.batch_size.get()];
    let batch = batch::pack(&Batch::of_rows(rows)?, &BatchSpec::of(model.graph()));
    let clock = Instant::now();
    let mut fastest = Duration::MAX;
    while clock.elapsed() < TIMING {
        let began = Instant::now();
        trainer.step(&batch, 0.0, 0)?;
        fastest = fastest.min(began.elapsed());
    }
    Ok(rows.len() as f64 / fastest.as_secs_f64())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_network_grows_with_the_length_and_the_data() {
        let cpu = Device::open(DeviceChoice::Cpu).unwrap();
        for (length, positions, blocks) in [
            ("seconds=1", 100_000_000, 1),
            ("seconds=1e6", 100_000_000, 4),
            ("seconds=1e6", 2_000_000, 2),
            ("seconds=1e6", 50_000, 1),
            ("steps=100", 100_000_000, 1),
            ("epochs=1", 8_000_000, 2),
        ] {
            let config = Config::usual(&cpu, positions, &[length.to_owned()]).unwrap();
            assert_eq!(
                config.model.unwrap().tower.blocks,
                blocks,
                "{length} on {positions}"
            );
        }
    }
}
