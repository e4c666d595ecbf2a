//! Times inference.

use std::time::{Duration, Instant};

use chessmarro_kernels::Kernel;
use chessmarro_model::Model;
use chessmarro_network::graph::Op;
use chessmarro_network::{Evaluate, Evaluation};
use chessmarro_torch_client::DeviceChoice;
use serde::Serialize;

use crate::backend::{Runner, native};
use crate::error::Result;
use crate::probe;

/// Batches take turns, so that the processor cannot learn one position's branches.
const POSITIONS: usize = 256;

/// The speed at one batch size, from packed planes to the legal moves' logits and the value.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Speed {
    /// Positions in each batch.
    pub batch: usize,

    pub positions_per_second: f64,
    /// The time that a batch takes.
    pub latency_ms: f64,
    /// On a CPU, the network's multiply-adds a second over the machine's peak. They are counted as
    /// written, so a back end that needs fewer can pass 1.
    pub share_of_peak: Option<f64>,
}

/// A network's arithmetic and the machine's peak, which timings are measured against.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Workload {
    /// In the network's convolutions and linear layers, for one position; 0 for one that was built elsewhere.
    pub multiply_adds: u64,
    /// In 32-bit floats and in registers alone, on all threads.
    pub peak_multiply_adds_per_second: f64,
}

impl Workload {
    /// Measures the machine for about `duration`.
    pub fn measure(model: &Model, duration: Duration) -> Self {
        let graph = model.plain_graph().folded();
        let size = |weight| {
            graph
                .constant(weight)
                .map_or(0, |array| array.values().len() as u64)
        };
        let learned = graph
            .ops
            .iter()
            .zip(graph.readers(graph.inner))
            .filter(|&(_, readers)| readers > 0);
        let multiply_adds = learned.map(|(op, _)| match *op {
            Op::Conv { weight, .. } => 64 * size(weight),
            Op::Linear { weight, .. } => size(weight),
            _ => 0,
        });
        Workload {
            multiply_adds: multiply_adds.sum(),
            peak_multiply_adds_per_second: native::peak_rate(Kernel::best(), duration),
        }
    }

    /// Runs batches of one size for about `duration`, after one to warm up.
    pub fn inference(self, runner: &Runner, batch: usize, duration: Duration) -> Result<Speed> {
        let positions = probe::observations(POSITIONS.next_multiple_of(batch));
        let mut out = vec![Evaluation::default(); batch];
        runner.evaluate(&positions[..batch], &mut out)?;
        let clock = Instant::now();
        let mut batches = 0;
        for positions in positions.chunks(batch).cycle() {
            runner.evaluate(positions, &mut out)?;
            batches += 1;
            if clock.elapsed() >= duration {
                break;
            }
        }
        let seconds = clock.elapsed().as_secs_f64() / f64::from(batches);
        let positions_per_second = batch as f64 / seconds;
        let share = positions_per_second * self.multiply_adds as f64 / self.peak_multiply_adds_per_second;
        let share_of_peak =
            (runner.setup().device == DeviceChoice::Cpu && self.multiply_adds > 0).then_some(share);
        Ok(Speed {
            batch,
            positions_per_second,
            latency_ms: 1e3 * seconds,
            share_of_peak,
        })
    }
}
