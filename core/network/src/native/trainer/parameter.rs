//! A weight in the order that the kernels read it, with what the optimiser keeps for it.

use chessmarro_kernels::{Block, LANES, blocks_for, floats, floats_mut};

use crate::array::{Array, Arrays};
use crate::graph::{Graph, Node, Op, Role, Weight};
use crate::training::{TrainerError, TrainerSettings, UpdateRule, state_names};

/// A parameter's place in the trainer's list.
pub(super) type ParameterId = usize;

/// For each parameter, its gradient in its own layout; empty if it does not learn.
pub(super) type Gradients = Vec<Vec<Block>>;

/// Where a tensor's cells are. Rows are padded with zeros, which get no gradient and so stay zero.
#[derive(Clone, Copy)]
enum Layout {
    /// In their own order, in rows of so many.
    Rows(usize),
    /// `[outputs, inputs, taps]` is held as `[taps, inputs, outputs]`.
    Columns { outputs: usize, taps: usize },
}

pub(super) struct Parameter {
    pub node: Node,
    pub weight: Weight,
    layout: Layout,
    pub rule: Option<UpdateRule>,
    /// Whether a step can change it: it learns, or it is a running statistic.
    pub changes: bool,
    pub values: Vec<Block>,
    /// Empty if no average is kept.
    pub average: Vec<Block>,
    /// AdamW's two moments, or Muon's one.
    pub moments: Vec<Vec<Block>>,
}

impl Parameter {
    pub fn all_of(graph: &Graph, weights: &Arrays, settings: &TrainerSettings) -> Vec<Parameter> {
        let mut parameters = Vec::new();
        for (node, op) in graph.ops.iter().enumerate() {
            let Op::Weight(weight) = op else { continue };
            let layout = Layout::of(graph, node, weight);
            let values = layout.blocks_of(&weights[&weight.name]);
            let rule = settings.update_rule(weight);
            let moments = moment_names(&weight.name, rule).len();
            parameters.push(Parameter {
                node,
                weight: weight.clone(),
                layout,
                rule,
                changes: rule.is_some() || weight.role == Role::Statistic && !settings.frozen_norms,
                average: if settings.averaging > 0 {
                    values.clone()
                } else {
                    Vec::new()
                },
                moments: vec![vec![Block::default(); values.len()]; moments],
                values,
            });
        }
        parameters
    }

    pub fn zero_gradients(parameters: &[Parameter]) -> Gradients {
        let zeros = |parameter: &Parameter| {
            vec![Block::default(); parameter.rule.map_or(0, |_| parameter.values.len())]
        };
        parameters.iter().map(zeros).collect()
    }

    /// What a model's file gets: the average, if one is kept.
    pub fn saved(&self) -> (String, Array) {
        let blocks = if self.average.is_empty() {
            &self.values
        } else {
            &self.average
        };
        (
            self.weight.name.clone(),
            self.layout.array_of(blocks, &self.weight.shape),
        )
    }

    /// The names of its values, its moments and its average, in that order.
    fn state_names(&self) -> Vec<String> {
        let name = &self.weight.name;
        let mut names = vec![name.clone()];
        names.extend(moment_names(name, self.rule));
        names.extend((!self.average.is_empty()).then(|| state_names::average(name)));
        names
    }

    pub fn state(&self) -> impl Iterator<Item = (String, Array)> {
        let parts = [&self.values]
            .into_iter()
            .chain(&self.moments)
            .chain([&self.average]);
        let arrays = parts.map(|blocks| self.layout.array_of(blocks, &self.weight.shape));
        self.state_names().into_iter().zip(arrays)
    }

    pub fn restore(&mut self, state: &Arrays) -> Result<(), TrainerError> {
        let names = self.state_names();
        let parts = [&mut self.values]
            .into_iter()
            .chain(&mut self.moments)
            .chain([&mut self.average]);
        for (name, blocks) in names.into_iter().zip(parts) {
            let array = state
                .get(&name)
                .filter(|array| array.shape() == self.weight.shape);
            *blocks = self
                .layout
                .blocks_of(array.ok_or(TrainerError::MissingState(name))?);
        }
        Ok(())
    }
}

fn moment_names(weight: &str, rule: Option<UpdateRule>) -> Vec<String> {
    match rule {
        None => Vec::new(),
        Some(UpdateRule::Muon) => vec![state_names::momentum(weight)],
        Some(UpdateRule::AdamW | UpdateRule::AdamWWithoutDecay) => state_names::moments(weight).into(),
    }
}

impl Layout {
    fn of(graph: &Graph, node: Node, weight: &Weight) -> Layout {
        let is_policy = matches!(graph.ops[graph.inner.policy], Op::Linear { weight, .. } if weight == node);
        match (weight.role, weight.shape.as_slice()) {
            (Role::Offset, &[1, outputs, 8, 8]) => Layout::Columns { outputs, taps: 1 },
            (Role::Offset | Role::Statistic, shape) => Layout::Rows(shape.iter().product()),
            // Only the legal moves' rows are read.
            (_, &[_, inputs]) if is_policy => Layout::Rows(inputs),
            (_, shape) => Layout::Columns {
                outputs: shape[0],
                taps: shape[2..].iter().product(),
            },
        }
    }

    /// The blocks that so many cells take.
    fn blocks(self, cells: usize) -> usize {
        let (Layout::Rows(len) | Layout::Columns { outputs: len, .. }) = self;
        cells / len * blocks_for(len)
    }

    /// Calls `visit` with each cell's place in the tensor, and its place among the blocks' floats.
    fn for_each_cell(self, cells: usize, mut visit: impl FnMut(usize, usize)) {
        match self {
            Layout::Rows(len) => {
                let stride = blocks_for(len) * LANES;
                for row in 0..cells / len {
                    for column in 0..len {
                        visit(row * len + column, row * stride + column);
                    }
                }
            }
            Layout::Columns { outputs, taps } => {
                let stride = blocks_for(outputs) * LANES;
                let inputs = cells / outputs / taps;
                for input in 0..inputs {
                    for output in 0..outputs {
                        for tap in 0..taps {
                            visit(
                                (output * inputs + input) * taps + tap,
                                (tap * inputs + input) * stride + output,
                            );
                        }
                    }
                }
            }
        }
    }

    fn blocks_of(self, array: &Array) -> Vec<Block> {
        let values = array.values();
        let mut blocks = vec![Block::default(); self.blocks(values.len())];
        let cells = floats_mut(&mut blocks);
        self.for_each_cell(values.len(), |index, place| cells[place] = values[index]);
        blocks
    }

    fn array_of(self, blocks: &[Block], shape: &[usize]) -> Array {
        let mut values = vec![0.0; shape.iter().product()];
        let cells = floats(blocks);
        self.for_each_cell(values.len(), |index, place| values[index] = cells[place]);
        Array::new(shape, values)
    }
}
