//! How far through its budget a run is, and the learning rate there.

use crate::config::{OptimizerConfig, TrainConfig};
use crate::reranking;

/// A run's length, in steps, in seconds or in both.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    steps: Option<u64>,
    seconds: Option<f64>,
}

impl Budget {
    pub fn of(config: &TrainConfig, positions_per_epoch: f64) -> Self {
        let by_epochs = (config.epochs * positions_per_epoch / config.batch_size.get() as f64).ceil() as u64;
        let by_epochs = if by_epochs > 0 {
            by_epochs.max(config.least_steps)
        } else {
            0
        };
        Budget {
            steps: [config.steps, by_epochs]
                .into_iter()
                .filter(|&steps| steps > 0)
                .min(),
            seconds: (config.seconds > 0.0).then_some(config.seconds - reranking::seconds(config)),
        }
    }

    /// The share that is spent, from 0 to 1.
    pub fn spent(self, steps: f64, seconds: f64) -> f64 {
        let by_steps = self.steps.map_or(0.0, |all| steps / all as f64);
        by_steps
            .max(self.seconds.map_or(0.0, |all| seconds / all))
            .min(1.0)
    }
}

/// A straight line up to the peak, a plateau, and a line down to 0 at the end.
pub(crate) fn learning_rate(config: &OptimizerConfig, spent: f64) -> f64 {
    let rising = spent / config.warmup;
    let falling = (1.0 - spent) / (1.0 - config.warmup) / config.decay;
    // A phase of no length gives infinity or NaN, and `min` passes over both.
    config.learning_rate * rising.min(falling).min(1.0)
}
