//! Runs the steps over a group of positions, in memory that is set aside once.

use chessmarro_chess::Observation;
use chessmarro_kernels::{
    ApplyEpilogue, Block, BoardMean, Broadcast, DotProducts, Epilogue, InputBits, Kernel, LANES, Softmax,
    SparseConvolution, SumAlongLines, floats, floats_mut, transpose,
};

use super::convolution::MIN_FOR_LARGE_TILES;
use super::step::{Operand, Operation, Policy, Step, Value, cell_of};
use crate::evaluate::Evaluation;
use crate::features::Inputs;
use crate::graph::Graph;
use crate::input_spec::InputSpec;
use crate::threads::Threads;

pub(super) struct Program {
    pub steps: Vec<Step>,
    policy: Option<Policy>,
    pub value: Value,
    input_spec: InputSpec,
    assumed_rating: u16,
    pub kernel: Kernel,
    pub max_positions: usize,
    /// The buffer of each value. Values that are never alive together share one.
    buffer_of: Vec<usize>,
}

/// One thread's memory.
pub(super) struct Workspace {
    inputs: Inputs,
    buffers: Vec<Vec<Block>>,
    scratch: Vec<Block>,
}

/// A group's positions and what to do with them.
pub(super) struct Pass<'a> {
    pub observations: &'a [Observation],
    /// Threads that may help with the large layers. Only for groups of a few.
    pub threads: Option<&'a dyn Threads>,
    /// Gets each value as it is made.
    pub observe: &'a mut dyn FnMut(Value, &[Block]),
}

impl Program {
    pub fn new(
        steps: Vec<Step>,
        policy: Option<Policy>,
        value: Value,
        graph: &Graph,
        kernel: Kernel,
        max_positions: usize,
    ) -> Self {
        let mut last_read = vec![0; steps.len()];
        for (number, step) in steps.iter().enumerate() {
            for input in step.inputs() {
                last_read[input] = number;
            }
        }
        let outputs = match policy {
            Some(Policy::Pairs { queries, keys }) => [queries, keys, value],
            Some(Policy::Rows { input, .. } | Policy::Cells(input)) => [input, input, value],
            None => [value; 3],
        };
        for output in outputs {
            last_read[output] = steps.len();
        }
        // The buffer that was freed last is the likeliest to be in the cache.
        let mut buffer_of = Vec::new();
        let mut free = Vec::new();
        let mut count = 0;
        for number in 0..steps.len() {
            buffer_of.push(free.pop().unwrap_or(count));
            count = count.max(buffer_of[number] + 1);
            free.extend(
                (0..number)
                    .filter(|&earlier| last_read[earlier] == number)
                    .map(|earlier| buffer_of[earlier]),
            );
        }
        let input_spec = graph.input_spec;
        let assumed_rating = graph.rating().unwrap_or(0);
        Program {
            steps,
            policy,
            value,
            input_spec,
            assumed_rating,
            kernel,
            max_positions,
            buffer_of,
        }
    }

    pub fn is_worth_sharing(&self) -> bool {
        self.steps.iter().any(
            |step| matches!(&step.operation, Operation::Convolution(_, layer) if layer.is_worth_sharing()),
        )
    }

    pub fn workspace(&self) -> Workspace {
        let most = self.max_positions;
        let mut sizes = Vec::new();
        let mut scratch = 0;
        for (step, &buffer) in self.steps.iter().zip(&self.buffer_of) {
            sizes.resize(sizes.len().max(buffer + 1), 0);
            sizes[buffer] = sizes[buffer].max(most * step.shape.blocks());
            scratch = scratch.max(match &step.operation {
                Operation::Convolution(_, layer) => layer
                    .scratch_len(most, false)
                    .max(layer.scratch_len(most.min(MIN_FOR_LARGE_TILES - 1), true)),
                Operation::Dense(input, matrices) if matrices.rounds() => {
                    most * self.steps[*input].shape.blocks()
                }
                Operation::Attention { heads, .. } => heads.scratch_len(),
                _ => 0,
            });
        }
        let zeros = |len| vec![Block::default(); len];
        Workspace {
            inputs: Inputs::with_capacity(self.input_spec, most),
            buffers: sizes.into_iter().map(zeros).collect(),
            scratch: zeros(scratch),
        }
    }

    pub fn run(&self, pass: &mut Pass, space: &mut Workspace, out: &mut [Evaluation]) {
        let count = pass.observations.len();
        space.inputs.encode(self.input_spec, pass.observations);
        for (value, step) in self.steps.iter().enumerate() {
            let mut buffer = std::mem::take(&mut space.buffers[self.buffer_of[value]]);
            let result = &mut buffer[..count * step.shape.blocks()];
            self.take_step(step, pass, space, result);
            (pass.observe)(value, result);
            space.buffers[self.buffer_of[value]] = buffer;
        }
        for (position, evaluation) in out.iter_mut().enumerate() {
            self.answer(position, space, evaluation);
        }
    }

    fn answer(&self, position: usize, space: &Workspace, evaluation: &mut Evaluation) {
        let cells_of = |value: Value| {
            let shape = self.steps[value].shape;
            (
                &space.buffers[self.buffer_of[value]][position * shape.blocks()..],
                shape.width(),
            )
        };
        let places = space.inputs.legal_logits(position);
        evaluation.value = cells_of(self.value).0[0].0[0];
        evaluation.logits.resize(places.len(), 0.0);
        let out = evaluation.logits.as_mut_slice();
        match &self.policy {
            None => {}
            &Some(Policy::Cells(board)) => {
                let (board, width) = cells_of(board);
                for (logit, &place) in out.iter_mut().zip(places) {
                    *logit = floats(board)[cell_of(place, width)];
                }
            }
            &Some(Policy::Pairs { queries, keys }) => {
                let (left, width) = cells_of(queries);
                let (right, _) = cells_of(keys);
                self.kernel.run(DotProducts {
                    places,
                    left,
                    shift: 6,
                    right,
                    mask: 63,
                    width,
                    out,
                });
            }
            Some(Policy::Rows {
                input,
                weights,
                biases,
            }) => {
                let (right, width) = cells_of(*input);
                self.kernel.run(DotProducts {
                    places,
                    left: weights,
                    shift: 0,
                    right,
                    mask: 0,
                    width,
                    out,
                });
                for (logit, &place) in evaluation.logits.iter_mut().zip(places) {
                    *logit += biases[usize::from(place)];
                }
            }
        }
    }

    fn take_step(&self, step: &Step, pass: &Pass, space: &mut Workspace, out: &mut [Block]) {
        let Workspace {
            inputs,
            buffers,
            scratch,
        } = space;
        let kernel = self.kernel;
        let shape = step.shape;
        let count = pass.observations.len();
        let width = shape.width();
        let buffers = &*buffers;
        let read = |value: Value| &buffers[self.buffer_of[value]][..count * self.steps[value].shape.blocks()];
        let by_position = |value: Value| floats(read(value)).chunks(self.steps[value].shape.blocks() * LANES);
        let epilogue = self.epilogue(step, read);
        match &step.operation {
            Operation::Ratings => {
                for (row, observation) in out.iter_mut().zip(pass.observations) {
                    *row = Block([self.input_spec.rating(observation, self.assumed_rating); LANES]);
                }
            }
            &Operation::FirstLayer { ref weights, radius } => {
                let bytes = inputs.bytes();
                let planes = self.input_spec.planes();
                kernel.run(SparseConvolution {
                    input: InputBits {
                        bytes,
                        planes,
                        radius,
                    },
                    weights: &weights.blocks,
                    width,
                    epilogue,
                    out,
                });
            }
            Operation::Convolution(input, layer) => {
                layer.run(kernel, read(*input), epilogue, out, scratch, pass.threads)
            }
            Operation::Dense(input, matrices) if matrices.rounds() => {
                let rows = &mut scratch[..read(*input).len()];
                matrices.prepare(kernel, Some(read(*input)), rows);
                matrices.multiply(kernel, 0, rows, epilogue, out);
            }
            Operation::Dense(input, matrices) => matrices.multiply(kernel, 0, read(*input), epilogue, out),
            &Operation::Copy(input) => kernel.run(ApplyEpilogue {
                input: read(input),
                width,
                epilogue,
                out,
            }),
            &Operation::BoardMean(input) => kernel.run(BoardMean {
                boards: read(input),
                width,
                out,
            }),
            &Operation::Lines(input, per_piece) => kernel.run(SumAlongLines {
                boards: read(input),
                occupied: inputs.occupied(),
                width,
                per_piece,
                out,
            }),
            &Operation::Softmax(input, len) => {
                out.copy_from_slice(read(input));
                kernel.run(Softmax { rows: out, len });
            }
            &Operation::Transpose { input, size, strides } => {
                transpose(floats(read(input)), size, strides, floats_mut(out))
            }
            Operation::Attention {
                inputs,
                biases,
                heads,
            } => heads.forward(kernel, biases, inputs.map(read), scratch, out),
            Operation::Gather(input, indices) => {
                for (row, out) in by_position(*input).zip(out.chunks_mut(width)) {
                    out.fill(Block::default());
                    for (cell, &index) in floats_mut(out).iter_mut().zip(indices.iter()) {
                        *cell = row[index as usize];
                    }
                }
            }
        }
    }

    fn epilogue<'a>(&self, step: &'a Step, read: impl Fn(Value) -> &'a [Block]) -> Epilogue<'a> {
        let fused = &step.fused;
        let width = step.shape.width();
        let view = |operand: &'a Operand| match operand {
            Operand::Constant(blocks) => Broadcast {
                blocks,
                per_position: 0,
                per_square: if blocks.len() > width { width } else { 0 },
            },
            &Operand::Value(value) => {
                let step_shape = self.steps[value].shape;
                Broadcast {
                    blocks: read(value),
                    per_position: step_shape.blocks(),
                    per_square: if step_shape.is_board() { width } else { 0 },
                }
            }
        };
        let scale = fused.scale.as_ref().map(view);
        let addend = fused.addend.as_ref().map(view);
        Epilogue {
            bias: fused.bias.as_deref(),
            scale,
            addend,
            activation: fused.activation,
            is_board: step.shape.is_board(),
        }
    }
}
