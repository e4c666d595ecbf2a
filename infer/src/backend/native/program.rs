//! Runs the steps over a group of positions, in memory that is set aside once.

use chessmarro_data::encoding::Planes;
use chessmarro_model::features::{Inputs, Sight};
use chessmarro_model::graph::Graph;

use super::convolution::FEWEST_FOR_LARGE_TILES;
use super::kernels::{
    Block, BoardMean, Dots, Finish, Finishing, Kernel, LANES, Product, Right, SetBits, Softmax, View, floats,
    floats_mut, transpose,
};
use super::step::{Operand, Policy, Step, Value, Work};
use crate::backend::{Evaluation, Ratings};

pub(super) struct Program {
    pub steps: Vec<Step>,
    policy: Policy,
    value: Value,
    sight: Sight,
    assumed_rating: u16,
    pub kernel: Kernel,
    pub most_positions: usize,
    /// The buffer of each value. Values that are never alive together share one.
    homes: Vec<usize>,
}

/// One thread's memory.
pub(super) struct Workspace {
    inputs: Inputs,
    buffers: Vec<Vec<Block>>,
    scratch: Vec<Block>,
}

/// A group's positions and what to do with them.
pub(super) struct Pass<'a> {
    pub positions: &'a [Planes],
    pub ratings: Ratings<'a>,
    /// Whether other threads may help with the large layers. Only for groups of a few.
    pub is_shared: bool,
    /// Gets each value as it is made.
    pub observe: &'a mut dyn FnMut(Value, &[Block]),
}

impl Program {
    pub fn new(
        steps: Vec<Step>,
        policy: Policy,
        value: Value,
        graph: &Graph,
        kernel: Kernel,
        most_positions: usize,
    ) -> Self {
        let mut last_read = vec![0; steps.len()];
        for (number, step) in steps.iter().enumerate() {
            step.inputs()
                .into_iter()
                .for_each(|input| last_read[input] = number);
        }
        let outputs = match policy {
            Policy::Pairs { queries, keys } => [queries, keys, value],
            Policy::Rows { input, .. } => [input, input, value],
        };
        outputs
            .into_iter()
            .for_each(|output| last_read[output] = steps.len());
        // The buffer that was freed last is the likeliest to be in the cache.
        let mut homes = Vec::new();
        let mut free = Vec::new();
        let mut count = 0;
        for number in 0..steps.len() {
            homes.push(free.pop().unwrap_or(count));
            count = count.max(homes[number] + 1);
            free.extend(
                (0..number)
                    .filter(|&earlier| last_read[earlier] == number)
                    .map(|earlier| homes[earlier]),
            );
        }
        let sight = graph.sight;
        let assumed_rating = graph.rating().unwrap_or(0);
        Program {
            steps,
            policy,
            value,
            sight,
            assumed_rating,
            kernel,
            most_positions,
            homes,
        }
    }

    pub fn is_worth_sharing(&self) -> bool {
        self.steps
            .iter()
            .any(|step| matches!(&step.work, Work::Convolution(_, layer) if layer.is_worth_sharing()))
    }

    pub fn workspace(&self) -> Workspace {
        let most = self.most_positions;
        let mut sizes = Vec::new();
        let mut scratch = 0;
        for (step, &home) in self.steps.iter().zip(&self.homes) {
            sizes.resize(sizes.len().max(home + 1), 0);
            sizes[home] = sizes[home].max(most * step.shape.blocks());
            scratch = scratch.max(match &step.work {
                Work::Convolution(_, layer) => layer
                    .scratch_len(most, false)
                    .max(layer.scratch_len(most.min(FEWEST_FOR_LARGE_TILES - 1), true)),
                Work::Dense(_, matrices) if matrices.is_in_bytes() => most * matrices.input_width,
                _ => 0,
            });
        }
        let zeros = |len| vec![Block::default(); len];
        Workspace {
            inputs: Inputs::with_capacity(self.sight, most),
            buffers: sizes.into_iter().map(zeros).collect(),
            scratch: zeros(scratch),
        }
    }

    pub fn run(&self, pass: &mut Pass, space: &mut Workspace, out: &mut [Evaluation]) {
        let count = pass.positions.len();
        space
            .inputs
            .refill(self.sight, pass.positions.iter().map(|planes| &planes.0));
        for (value, step) in self.steps.iter().enumerate() {
            let mut buffer = std::mem::take(&mut space.buffers[self.homes[value]]);
            let result = &mut buffer[..count * step.shape.blocks()];
            self.take_step(step, pass, space, result);
            (pass.observe)(value, result);
            space.buffers[self.homes[value]] = buffer;
        }
        for (position, evaluation) in out.iter_mut().enumerate() {
            self.answer(position, space, evaluation);
        }
    }

    fn answer(&self, position: usize, space: &Workspace, evaluation: &mut Evaluation) {
        let own = |value: Value| {
            let shape = self.steps[value].shape;
            (
                &space.buffers[self.homes[value]][position * shape.blocks()..],
                shape.width(),
            )
        };
        let places = space.inputs.legal_logits(position);
        evaluation.value = own(self.value).0[0].0[0];
        evaluation.logits.resize(places.len(), 0.0);
        let out = evaluation.logits.as_mut_slice();
        match &self.policy {
            &Policy::Pairs { queries, keys } => {
                let (left, width) = own(queries);
                let (right, _) = own(keys);
                self.kernel.run(Dots {
                    places,
                    left,
                    shift: 6,
                    right,
                    mask: 63,
                    width,
                    out,
                });
            }
            Policy::Rows {
                input,
                weights,
                biases,
            } => {
                let (right, width) = own(*input);
                self.kernel.run(Dots {
                    places,
                    left: weights,
                    shift: 0,
                    right,
                    mask: 0,
                    width,
                    out,
                });
                evaluation
                    .logits
                    .iter_mut()
                    .zip(places)
                    .for_each(|(logit, &place)| *logit += biases[usize::from(place)]);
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
        let count = pass.positions.len();
        let width = shape.width();
        let buffers = &*buffers;
        let read = |value: Value| &buffers[self.homes[value]][..count * self.steps[value].shape.blocks()];
        let by_position = |value: Value| floats(read(value)).chunks(self.steps[value].shape.blocks() * LANES);
        let finish = self.finish(step, read);
        match &step.work {
            Work::Ratings => out
                .iter_mut()
                .enumerate()
                .for_each(|(i, row)| *row = Block([pass.ratings.of(i, self.assumed_rating); LANES])),
            &Work::FirstLayer { ref weights, radius } => {
                let bytes = inputs.bytes();
                let sight = self.sight;
                kernel.run(SetBits {
                    bytes,
                    sight,
                    radius,
                    weights: &weights.blocks,
                    width,
                    finish,
                    out,
                });
            }
            Work::Convolution(input, layer) => {
                layer.run(kernel, read(*input), finish, out, scratch, pass.is_shared)
            }
            Work::Dense(input, matrices) if matrices.is_in_bytes() => {
                let rows = &mut scratch[..read(*input).len()];
                rows.copy_from_slice(read(*input));
                matrices.prepare(kernel, rows);
                matrices.multiply(kernel, 0, rows, finish, out);
            }
            Work::Dense(input, matrices) => matrices.multiply(kernel, 0, read(*input), finish, out),
            &Work::Copy(input) => kernel.run(Finishing {
                input: read(input),
                width,
                finish,
                out,
            }),
            &Work::BoardMean(input) => kernel.run(BoardMean {
                boards: read(input),
                width,
                out,
            }),
            &Work::Softmax(input, len) => {
                out.copy_from_slice(read(input));
                kernel.run(Softmax { rows: out, len });
            }
            &Work::Transpose { input, size, strides } => {
                transpose(floats(read(input)), size, strides, floats_mut(out))
            }
            &Work::Products {
                left,
                right,
                rows,
                depth,
            } => {
                const WIDTH: usize = 64 / LANES;
                let pairs = floats(read(left))
                    .chunks(rows * depth)
                    .zip(read(right).chunks(depth * WIDTH));
                for ((left, blocks), out) in pairs.zip(out.chunks_mut(rows * WIDTH)) {
                    let right = Right {
                        blocks,
                        depth,
                        width: WIDTH,
                        is_packed: false,
                        byte_terms: None,
                    };
                    kernel.run(Product {
                        left,
                        left_stride: depth,
                        right,
                        finish,
                        out,
                    });
                }
            }
            Work::Gather(input, indices) => {
                for (row, out) in by_position(*input).zip(out.chunks_mut(width)) {
                    out.fill(Block::default());
                    floats_mut(out)
                        .iter_mut()
                        .zip(indices.iter())
                        .for_each(|(cell, &index)| *cell = row[index as usize]);
                }
            }
        }
    }

    fn finish<'a>(&self, step: &'a Step, read: impl Fn(Value) -> &'a [Block]) -> Finish<'a> {
        let tail = &step.tail;
        let width = step.shape.width();
        let view = |operand: &'a Operand| match operand {
            Operand::Constant(blocks) => View {
                blocks,
                per_position: 0,
                per_square: if blocks.len() > width { width } else { 0 },
            },
            &Operand::Value(value) => {
                let own = self.steps[value].shape;
                View {
                    blocks: read(value),
                    per_position: own.blocks(),
                    per_square: if own.is_board() { width } else { 0 },
                }
            }
        };
        let scale = tail.scale.as_ref().map(view);
        let addend = tail.addend.as_ref().map(view);
        Finish {
            bias: tail.bias.as_deref(),
            scale,
            addend,
            activation: tail.activation,
            is_board: step.shape.is_board(),
        }
    }
}
