//! The native runtime, on rayon's threads.

use std::sync::Arc;
use std::time::{Duration, Instant};

use chessmarro_kernels::{Kernel, PeakRate};
use chessmarro_model::Model;
use chessmarro_network::Precision;
use chessmarro_network::native::{GroupLimits, MIN_FOR_LARGE_TILES, Native};
use chessmarro_network::{Evaluate, Threads};

use super::options::{Rounding, RunOptions, Setup};
use crate::difference::Difference;
use crate::error::Result;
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

pub(super) struct NativeBackend {
    network: Native,
    /// Beside one in int8: the network in fp32, and the smallest batch that it takes.
    for_large_batches: Option<(Native, usize)>,
}

impl NativeBackend {
    /// Notes the kernel and the precision in `setup`, and for int8 what the rounding costs.
    pub fn open(model: &Model, options: &RunOptions, setup: &mut Setup) -> Result<Self> {
        let graph = model.folded_graph();
        let limits = GroupLimits::new(options.largest_batch, options.is_repeatable);
        let kernel = options.kernel.unwrap_or_else(Kernel::best);
        setup.kernel = Some(kernel);
        if options.precision.is_none() && options.may_round && kernel.gains_from_int16() {
            setup.precision = Precision::Int16;
        }
        if setup.precision != Precision::Int8 {
            return Ok(NativeBackend {
                network: Native::new(&graph, kernel, setup.precision, limits, Arc::new(Rayon))?,
                for_large_batches: None,
            });
        }
        let any_batch = GroupLimits::new(None, false);
        let exact = Native::new(&graph, kernel, Precision::Fp32, any_batch, Arc::new(Rayon))?;
        let samples = Samples::of(options.calibration.as_ref(), model)?;
        let network = exact.quantized(&graph, &samples.calibration, limits)?;
        let check = samples.check;
        let difference = Difference::between(&exact.evaluations(&check)?, &network.evaluations(&check)?);
        // Bytes are too coarse for Winograd's large tile, which saves more than they do.
        let large_batch = MIN_FOR_LARGE_TILES * Rayon.count();
        let meets_large =
            !options.is_repeatable && options.largest_batch.is_none_or(|most| most >= large_batch);
        let fp32_from_batch = meets_large.then_some(large_batch);
        setup.rounding = Some(Rounding {
            positions: check.len(),
            same_best_move: difference.same_best_move,
            max_error: difference.largest,
            fp32_from_batch,
        });
        Ok(NativeBackend {
            network,
            for_large_batches: fp32_from_batch.map(|min| (exact, min)),
        })
    }

    pub fn network_for(&self, batch: usize) -> &Native {
        match &self.for_large_batches {
            Some((exact, min)) if batch >= *min => exact,
            _ => &self.network,
        }
    }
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
