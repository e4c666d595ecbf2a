//! Which layers of a graph run in bytes, and the range that each value is rounded within.
//!
//! Only the large layers do. The residual trunk and the heads stay in floats, which costs little
//! time and keeps the rounding from adding up.

use std::collections::{BTreeMap, BTreeSet};

use chessmarro_chess::Observation;
use chessmarro_network::graph::{Graph, Node, Op, Unary};
use rayon::prelude::*;

use crate::backend::reference::Reference;
use crate::error::Result;

const MIN_MATRIX: usize = 1 << 15;
/// The values that each position gives towards each range.
const VALUES_KEPT: usize = 2_048;

/// A value is `(byte − zero) × step`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Range {
    pub step: f32,
    pub zero: u8,
}

#[derive(Default)]
pub(super) struct Plan {
    pub layers: BTreeSet<Node>,
    /// The layers' inputs and results.
    pub ranges: BTreeMap<Node, Range>,
    /// The values that every reader gets rounded, since a runtime's kernel writes them as bytes.
    pub results: BTreeSet<Node>,
}

impl Plan {
    pub fn of(graph: &Graph, positions: &[Observation]) -> Result<Self> {
        let mut plan = Plan::default();
        let mut rounded = BTreeSet::new();
        let readers = graph.readers(graph.outer);
        for (node, op) in graph.ops.iter().enumerate() {
            match *op {
                Op::Conv { input, weight, .. }
                    if graph.learned.contains_key(&weight) && graph.kernel_size(weight) > 1 =>
                {
                    let relu = graph
                        .ops
                        .iter()
                        .position(|op| *op == Op::Unary(Unary::Relu, node));
                    plan.results
                        .insert(relu.filter(|_| readers[node] == 1).unwrap_or(node));
                    rounded.insert(input);
                }
                Op::Linear { input, weight, .. }
                    if graph
                        .constant(weight)
                        .is_some_and(|matrix| matrix.values().len() >= MIN_MATRIX) =>
                {
                    rounded.insert(input);
                }
                _ => continue,
            }
            plan.layers.insert(node);
        }
        let nodes: Vec<_> = rounded.union(&plan.results).copied().collect();
        let seen = Reference(graph.clone()).observe(positions, &nodes, VALUES_KEPT)?;
        plan.ranges = nodes
            .into_par_iter()
            .zip(seen)
            .map(|(node, values)| (node, Range::fitting(&values)))
            .collect();
        Ok(plan)
    }
}

impl Range {
    /// The range with the least squared error. It may clip the rarest values, to make the steps finer.
    fn fitting(values: &[f32]) -> Range {
        // A byte of 1 for a set bit keeps the sums of processors without VNNI from saturating.
        if values.iter().all(|&value| value == 0.0 || value == 1.0) {
            return Range { step: 1.0, zero: 0 };
        }
        let (low, high) = values.iter().fold((0f32, 0f32), |(low, high), &value| {
            (low.min(value), high.max(value))
        });
        let candidates = (10..=20).map(|twentieths| {
            let step = (high - low) * twentieths as f32 / 20.0 / 255.0;
            Range {
                step,
                zero: (255.0 * -low / (high - low)).ceil() as u8,
            }
        });
        let error = |Range { step, zero }: Range| -> f64 {
            values
                .iter()
                .map(|&value| {
                    f64::from(value - crate::backend::reference::quantized(value, step, zero)).powi(2)
                })
                .sum()
        };
        let scored = candidates.map(|range| (error(range), range));
        scored
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .expect("there are candidates")
            .1
    }
}

/// Each row of a matrix as signed bytes, and each row's step.
pub(super) fn rows_as_bytes(values: &[f32], rows: usize) -> (Vec<u8>, Vec<f32>) {
    let rows = values.chunks(values.len() / rows);
    let steps: Vec<_> = rows
        .clone()
        .map(|row| row.iter().fold(1e-6, |most: f32, value| most.max(value.abs())) / 127.0)
        .collect();
    let bytes = rows
        .zip(&steps)
        .flat_map(|(row, step)| row.iter().map(move |value| (value / step).round() as i8 as u8));
    (bytes.collect(), steps)
}
