//! Times inference.

use std::time::{Duration, Instant};

use serde::Serialize;

use crate::backend::Runner;
use crate::error::Result;
use crate::probe;

/// The speed at one batch size.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Speed {
    /// Positions in each batch.
    pub batch: usize,
    /// From packed planes to the legal moves' logits and the value.
    pub positions_per_second: f64,
}

/// Runs batches of one size for about `duration`, after one to warm up.
pub fn inference(runner: &Runner, batch: usize, duration: Duration) -> Result<Speed> {
    let positions = probe::positions(batch);
    runner.evaluate(&positions)?;
    let (clock, mut done) = (Instant::now(), 0);
    loop {
        done += runner.evaluate(&positions)?.len();
        if clock.elapsed() >= duration {
            return Ok(Speed { batch, positions_per_second: done as f64 / clock.elapsed().as_secs_f64() });
        }
    }
}
