//! The native runtime, on rayon's threads.

use std::sync::Arc;
use std::time::{Duration, Instant};

use chessmarro_chess::Observation;
use chessmarro_chess::encoding::Planes;
use chessmarro_kernels::{Kernel, PeakRate};
use chessmarro_model::Model;
use chessmarro_network::native::{GroupLimits, Native};
use chessmarro_network::{Evaluate, Threads};

use super::options::{Rounding, RunOptions, Setup};
use crate::difference::Difference;
use crate::error::Result;
use crate::precision::Precision;
use crate::samples::Samples;

/// The pool that the calling thread is in, or else the global one.
struct Rayon;

impl Threads for Rayon {
    fn count(&self) -> usize {
        rayon::current_num_threads()
    }

    fn join(&self, first: &mut (dyn FnMut() + Send), second: &mut (dyn FnMut() + Send)) {
        rayon::join(first, second);
    }
}

/// Notes the kernel in `setup`, and for int8 what the rounding costs.
pub(super) fn open(model: &Model, options: &RunOptions, setup: &mut Setup) -> Result<Native> {
    let graph = model.folded_graph();
    let limits = GroupLimits::new(options.largest_batch, options.is_repeatable);
    let kernel = options.kernel.unwrap_or_else(Kernel::best);
    setup.kernel = Some(kernel);
    if setup.precision != Precision::Int8 {
        return Ok(Native::new(&graph, kernel, limits, Arc::new(Rayon))?);
    }
    let exact = Native::new(&graph, kernel, GroupLimits::new(None, false), Arc::new(Rayon))?;
    let samples = Samples::of(options.calibration.as_ref(), model)?;
    let observed = |positions: Vec<Planes>| positions.into_iter().map(Observation::from).collect::<Vec<_>>();
    let quantized = exact.quantized(&graph, &observed(samples.calibration), limits)?;
    let check = observed(samples.check);
    let difference = Difference::between(&exact.evaluations(&check)?, &quantized.evaluations(&check)?);
    setup.rounding = Some(Rounding {
        positions: check.len(),
        same_best_move: difference.same_best_move,
        max_error: difference.largest,
    });
    Ok(quantized)
}

/// The multiply-adds a second that all threads manage in registers alone.
pub(crate) fn peak_rate(kernel: Kernel, duration: Duration) -> f64 {
    let rates = rayon::broadcast(|_| {
        let clock = Instant::now();
        let mut done = 0;
        while done == 0 || clock.elapsed() < duration {
            kernel.run(PeakRate(&mut done));
        }
        done as f64 / clock.elapsed().as_secs_f64()
    });
    rates.into_iter().sum()
}
