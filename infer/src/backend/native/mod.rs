//! Our own CPU back end. It knows that the board is 8×8, that the input is a few set bits and that
//! only the legal moves matter.
//!
//! [`compile`] turns a graph into fused steps with packed weights, and [`program`] runs them over
//! groups of positions that fit the cache, one group to a thread.

mod compile;
mod convolution;
mod kernels;
mod matrix;
mod program;
mod step;

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use chessmarro_data::encoding::Planes;
use chessmarro_model::graph::Graph;
use compile::{Calibration, compile};
use convolution::FEWEST_FOR_LARGE_TILES;
pub use kernels::Kernel;
use kernels::{Block, LANES, PeakRate, floats};
use program::{Pass, Program, Workspace};
use rayon::prelude::*;
use step::Work;

use super::{Backend, Evaluation, Ratings};
use crate::error::Result;

/// More positions at a time would share the reading of the weights further, but outgrow the cache.
const LARGEST_GROUP: usize = 16;

/// The groups of positions that a program is made for. It packs no weights that they would not use.
#[derive(Clone, Copy)]
pub(super) struct Batches {
    most_positions: usize,
    fewest_for_large_tiles: usize,
}

impl Batches {
    /// The tiles round differently, so repeatable answers take one of them for every group.
    pub fn new(largest: Option<usize>, is_repeatable: bool) -> Self {
        let most_positions = largest.unwrap_or(LARGEST_GROUP).clamp(1, LARGEST_GROUP);
        Batches {
            most_positions,
            fewest_for_large_tiles: if is_repeatable { 1 } else { FEWEST_FOR_LARGE_TILES },
        }
    }
}

pub(super) struct Native {
    program: Program,
    /// One is made whenever more threads are at work than ever before.
    spare: Mutex<Vec<Workspace>>,
}

impl Native {
    /// In 32-bit floats.
    pub fn new(graph: &Graph, kernel: Kernel, batches: Batches) -> Result<Self> {
        Native::calibrated(graph, kernel, batches, &Calibration::new())
    }

    fn calibrated(
        graph: &Graph,
        kernel: Kernel,
        batches: Batches,
        calibration: &Calibration,
    ) -> Result<Self> {
        let program = compile(graph, kernel, batches, calibration)?;
        Ok(Native {
            spare: Mutex::new(vec![program.workspace()]),
            program,
        })
    }

    /// The same network with its large layers in bytes, balanced by what these positions put into them.
    pub fn in_bytes(&self, graph: &Graph, positions: &[Planes], batches: Batches) -> Result<Self> {
        let steps = &self.program.steps;
        let mut squares: Vec<_> = steps
            .iter()
            .map(|step| vec![0.0; step.shape.width() * LANES])
            .collect();
        let mut observe = |value: usize, blocks: &[Block]| {
            for row in floats(blocks).chunks(squares[value].len()) {
                squares[value]
                    .iter_mut()
                    .zip(row)
                    .for_each(|(sum, x)| *sum += x * x / positions.len() as f32);
            }
        };
        for positions in positions.chunks(self.program.most_positions) {
            self.run(
                &mut Pass {
                    positions,
                    ratings: Ratings(&[]),
                    is_shared: false,
                    observe: &mut observe,
                },
                &mut [],
            );
        }
        let layers = steps.iter().filter_map(|step| match step.work {
            Work::Convolution(input, _) | Work::Dense(input, _) => {
                Some((step.node, squares[input][..steps[input].shape.len()].to_vec()))
            }
            _ => None,
        });
        Native::calibrated(graph, self.program.kernel, batches, &layers.collect())
    }

    fn run(&self, pass: &mut Pass, out: &mut [Evaluation]) {
        let spare = || self.spare.lock().unwrap_or_else(PoisonError::into_inner);
        let taken = spare().pop();
        let mut space = taken.unwrap_or_else(|| self.program.workspace());
        self.program.run(pass, &mut space, out);
        spare().push(space);
    }
}

impl Backend for Native {
    fn evaluate(&self, positions: &[Planes], ratings: Ratings, out: &mut [Evaluation]) -> Result<()> {
        let count = positions.len();
        let most = self.program.most_positions;
        let group = |first: usize, is_shared: bool, out: &mut [Evaluation]| {
            let positions = &positions[first..][..out.len()];
            let ratings = ratings.from(first);
            self.run(
                &mut Pass {
                    positions,
                    ratings,
                    is_shared,
                    observe: &mut |_, _| {},
                },
                out,
            );
        };
        let is_few = count < FEWEST_FOR_LARGE_TILES && count <= most;
        if is_few && self.program.is_worth_sharing() && rayon::current_num_threads() > 1 {
            rayon::scope(|_| group(0, true, out));
        } else if count == 1 || rayon::current_num_threads() == 1 {
            out.chunks_mut(most)
                .enumerate()
                .for_each(|(number, out)| group(number * most, false, out));
        } else {
            let groups = count
                .div_ceil(most)
                .next_multiple_of(rayon::current_num_threads());
            let size = count.div_ceil(groups);
            out.par_chunks_mut(size)
                .enumerate()
                .for_each(|(number, out)| group(number * size, false, out));
        }
        Ok(())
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
