//! Times the training step, with the real loader feeding it.

use std::time::{Duration, Instant};

use chessmarro_data::Dataset;
use chessmarro_data::loader::{Batch, Loader, Mix, Split};
use chessmarro_model::Model;
use chessmarro_network::Precision;
use chessmarro_network::training::{BatchSpec, Trainer};
use chessmarro_torch_client::LibtorchTrainer;
use chessmarro_torch_client::{Device, DeviceChoice};
use serde::Serialize;

use crate::backend::Backend;
use crate::config::Config;
use crate::error::Result;
use crate::{backend, batch};

/// Enough for the kernels to be chosen, the allocator to settle and the loader to fill its queues.
const WARM_UP: Duration = Duration::from_secs(2);
/// A GPU is waited for only after so many steps.
const GPU_STEPS_PER_READING: usize = 50;

/// The speed of the training step.
#[derive(Clone, Debug, Serialize)]
pub struct StepSpeed {
    /// Positions trained on each second.
    pub positions_per_second: f64,
    /// The share of the time spent waiting for the loader.
    pub loader_wait: f64,
    pub backend: Backend,
    pub precision: Precision,
    pub config: Config,
}

/// Trains a new network for about `duration`, on the back end that is asked for, and keeps nothing but the timing.
pub fn step_speed(
    backend: Option<Backend>,
    dataset: &Dataset,
    config: &Config,
    device: &Device,
    duration: Duration,
) -> Result<StepSpeed> {
    let model = Model::random(config.architecture()?, config.train.seed)?;
    let backend = Backend::choose(backend, device)?;
    let settings = backend::settings(&model, config, backend, device, 1);
    let (positions_per_second, loader_wait) = match backend {
        Backend::Native(kernel) => {
            let trainer = backend::native::trainer(&model, &settings, kernel)?;
            time_steps(trainer, &model, dataset, config, device, duration)?
        }
        Backend::Libtorch => {
            let trainer = LibtorchTrainer::new(model.graph(), model.weights(), &settings, device, None)?;
            time_steps(trainer, &model, dataset, config, device, duration)?
        }
    };
    Ok(StepSpeed {
        positions_per_second,
        loader_wait,
        backend,
        precision: settings.precision,
        config: config.clone(),
    })
}

/// The positions a second, and the share of the time spent waiting for them.
fn time_steps(
    mut trainer: impl Trainer,
    model: &Model,
    dataset: &Dataset,
    config: &Config,
    device: &Device,
    duration: Duration,
) -> Result<(f64, f64)> {
    let spec = BatchSpec::of(model.graph());
    let stage = trainer.stager();
    let pack = move |batch: Batch| stage(batch::pack(&batch, &spec));
    let mut mix = Mix::from(&Split::of(dataset)?);
    mix.reads_context = model.reads_context();
    mix.decodes_ahead = device.is_cuda();
    mix.context_dropout = config.train.context_dropout;
    let mut loader = Loader::start(mix, config.train.batch_size, config.train.seed, 0, pack)?;
    let mut take_steps = |steps| -> Result<Duration> {
        let mut waited = Duration::ZERO;
        for _ in 0..steps {
            let asked = Instant::now();
            let batch = loader.next().expect("the loader ends only after an error")??;
            waited += asked.elapsed();
            trainer.step(&batch, config.optimizer.learning_rate / 10.0, 0)?;
        }
        trainer.take_loss()?;
        Ok(waited)
    };
    let at_once = if device.choice == DeviceChoice::Cpu {
        1
    } else {
        GPU_STEPS_PER_READING
    };
    take_steps(at_once)?;
    let started = Instant::now();
    while started.elapsed() < WARM_UP.min(duration) {
        take_steps(at_once)?;
    }
    let clock = Instant::now();
    let mut steps = 0;
    let mut waited = Duration::ZERO;
    while steps == 0 || clock.elapsed() < duration {
        waited += take_steps(at_once)?;
        steps += at_once;
    }
    let elapsed = clock.elapsed();
    let positions = steps * config.train.batch_size.get();
    Ok((
        positions as f64 / elapsed.as_secs_f64(),
        waited.div_duration_f64(elapsed),
    ))
}
