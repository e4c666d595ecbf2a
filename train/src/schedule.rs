//! How far through its budget a run is, and the learning rate there.

use crate::config::{OptimizerConfig, TrainConfig};

/// A run's length, in steps, in seconds or in both.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    steps: Option<u64>,
    seconds: Option<f64>,
}

impl Budget {
    pub fn of(config: &TrainConfig, positions_per_epoch: u64) -> Self {
        let by_epochs =
            (config.epochs * positions_per_epoch as f64 / config.batch_size.get() as f64).ceil() as u64;
        Budget {
            steps: [config.steps, by_epochs].into_iter().filter(|&steps| steps > 0).min(),
            seconds: (config.seconds > 0.0).then_some(config.seconds),
        }
    }

    /// The share that is spent, from 0 to 1.
    pub fn spent(self, steps: f64, seconds: f64) -> f64 {
        let by_steps = self.steps.map_or(0.0, |all| steps / all as f64);
        by_steps.max(self.seconds.map_or(0.0, |all| seconds / all)).min(1.0)
    }
}

/// A straight line up to the peak, and another down to 0 at the end.
pub(crate) fn learning_rate(config: &OptimizerConfig, spent: f64) -> f64 {
    let share =
        if spent < config.warmup { spent / config.warmup } else { (1.0 - spent) / (1.0 - config.warmup) };
    config.learning_rate * share
}
