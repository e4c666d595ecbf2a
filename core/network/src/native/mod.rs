//! The native runtime, for a CPU. It knows that the board is 8×8, that the input is a few set bits and that
//! only the legal moves matter.
//!
//! [`compile`] turns a graph into fused steps with packed weights, and [`program`] runs them over
//! groups of positions that fit the cache, one group to a thread. [`NativeTrainer`] trains.

mod attention;
mod compile;
mod convolution;
mod matrix;
mod program;
mod shape;
mod step;
mod trainer;

use std::sync::Arc;

use chessmarro_chess::Observation;
use chessmarro_kernels::{Block, Kernel, LANES, floats};
use compile::{Arithmetic, compile};
pub use convolution::{GroupLimits, MIN_FOR_LARGE_TILES};
use parking_lot::Mutex;
use program::{Pass, Program, Workspace};
use step::Operation;
pub use trainer::NativeTrainer;

use crate::evaluate::{Evaluate, Evaluation};
use crate::graph::Graph;
use crate::precision::Precision;
use crate::threads::{Threads, for_each_chunk};
pub use crate::unsupported::Unsupported;

/// A network compiled for one instruction set.
pub struct Native {
    program: Program,
    threads: Arc<dyn Threads>,
    /// One is made whenever more threads are at work than ever before.
    spare_workspaces: Mutex<Vec<Workspace>>,
}

impl Native {
    /// The graph's weights must all be constants. With [`Precision::Int16`] its layers multiply in int16, and else
    /// in 32-bit floats, which is also what passes between them. For bytes, see [`quantized`](Self::quantized).
    pub fn new(
        graph: &Graph,
        kernel: Kernel,
        precision: Precision,
        limits: GroupLimits,
        threads: Arc<dyn Threads>,
    ) -> Result<Self, Unsupported> {
        let arithmetic = match precision {
            Precision::Int16 => Arithmetic::Int16,
            _ => Arithmetic::Floats,
        };
        let program = compile(graph, kernel, limits, arithmetic)?;
        Ok(Native::of_program(program, threads))
    }

    fn of_program(program: Program, threads: Arc<dyn Threads>) -> Self {
        Native {
            spare_workspaces: Mutex::new(vec![program.workspace()]),
            program,
            threads,
        }
    }

    /// The same network with its large layers in bytes, balanced by what these positions put into them.
    pub fn quantized(
        &self,
        graph: &Graph,
        calibration: &[Observation],
        limits: GroupLimits,
    ) -> Result<Self, Unsupported> {
        let steps = &self.program.steps;
        let mut mean_squares: Vec<_> = steps
            .iter()
            .map(|step| vec![0.0; step.shape.width() * LANES])
            .collect();
        let mut observe = |value: usize, blocks: &[Block]| {
            for row in floats(blocks).chunks(mean_squares[value].len()) {
                for (sum, x) in mean_squares[value].iter_mut().zip(row) {
                    *sum += x * x / calibration.len() as f32;
                }
            }
        };
        for observations in calibration.chunks(self.program.max_positions) {
            self.run(
                &mut Pass {
                    observations,
                    threads: None,
                    observe: &mut observe,
                },
                &mut [],
            );
        }
        let layers = steps.iter().filter_map(|step| match step.operation {
            Operation::Convolution(input, _) | Operation::Dense(input, _) => Some((
                step.node,
                mean_squares[input][..steps[input].shape.len()].to_vec(),
            )),
            _ => None,
        });
        let program = compile(
            graph,
            self.program.kernel,
            limits,
            Arithmetic::Bytes(&layers.collect()),
        )?;
        Ok(Native::of_program(program, self.threads.clone()))
    }

    /// The positions in a group, so that every thread gets as many groups.
    fn group_size(&self, positions: usize) -> usize {
        let groups = positions
            .div_ceil(self.program.max_positions)
            .next_multiple_of(self.threads.count());
        positions.div_ceil(groups)
    }

    fn run(&self, pass: &mut Pass, out: &mut [Evaluation]) {
        let spare = self.spare_workspaces.lock().pop();
        let mut workspace = spare.unwrap_or_else(|| self.program.workspace());
        self.program.run(pass, &mut workspace, out);
        self.spare_workspaces.lock().push(workspace);
    }
}

impl Evaluate for Native {
    type Error = std::convert::Infallible;

    fn evaluate(&self, observations: &[Observation], out: &mut [Evaluation]) -> Result<(), Self::Error> {
        let count = observations.len();
        let max_group = self.program.max_positions;
        let threads = &*self.threads;
        let run_group = |first: usize, threads: Option<&dyn Threads>, out: &mut [Evaluation]| {
            let observations = &observations[first..][..out.len()];
            self.run(
                &mut Pass {
                    observations,
                    threads,
                    observe: &mut |_, _| {},
                },
                out,
            );
        };
        let is_few = (1..MIN_FOR_LARGE_TILES).contains(&count) && count <= max_group;
        if is_few && self.program.is_worth_sharing() && threads.count() > 1 {
            // The whole pass runs among the threads, so that they are not woken again for each layer.
            threads.join(&mut || run_group(0, Some(threads), out), &mut || {});
        } else if count <= 1 || threads.count() == 1 {
            for (number, out) in out.chunks_mut(max_group).enumerate() {
                run_group(number * max_group, None, out);
            }
        } else {
            let size = self.group_size(count);
            for_each_chunk(threads, out, size, &|number, out| {
                run_group(number * size, None, out)
            });
        }
        Ok(())
    }
}
