//! A graph made ready for inference: weights become constants, and batch norms disappear.

use std::sync::Arc;

use super::network::{Graph, GraphIo};
use super::op::{Binary, NORM_EPSILON, Node, Op, Unary};
use crate::array::{Array, Arrays};

impl Graph {
    /// The graph with each weight replaced by its values.
    ///
    /// # Panics
    /// If one is missing.
    pub fn bound(mut self, weights: &Arrays) -> Graph {
        for (node, op) in self.ops.iter_mut().enumerate() {
            if let Op::Weight(weight) = op {
                self.learned.insert(node, weight.name.clone());
                *op = Op::Constant(Arc::new(weights[&weight.name].clone()));
            }
        }
        self
    }

    /// A bound graph with no helper heads. Each batch norm is folded into the convolution before it or,
    /// where there is none, becomes a product and a sum.
    pub fn folded(mut self) -> Graph {
        let readers = self.readers(self.outer);
        for node in 0..self.ops.len() {
            fold(&mut self.ops, node, &readers);
        }
        without_unread(self)
    }

    /// The outer part of a folded graph, with every result rounded to 16 bits.
    pub fn in_half_precision(self) -> Graph {
        let rounded = |node: Node| 2 * node + 1;
        let mut ops = Vec::new();
        for mut op in self.ops {
            op.inputs_mut()
                .into_iter()
                .for_each(|input| *input = rounded(*input));
            ops.extend([op, Op::Unary(Unary::Half, ops.len())]);
        }
        let GraphIo { input, policy, value } = self.outer;
        Graph::from_ops(
            ops,
            GraphIo {
                input: 2 * input,
                policy: rounded(policy),
                value: rounded(value),
            },
        )
    }

    /// Makes each input set an input of its own.
    #[must_use]
    pub fn with_context_inputs(mut self) -> Graph {
        for &(set, node) in &self.context {
            self.ops[node] = Op::Context(set);
        }
        without_unread(self)
    }

    /// Makes the rating a constant, so that the planes are the only input.
    pub fn fix_rating(&mut self) {
        for op in &mut self.ops {
            if let Op::Rating(rating) = *op {
                *op = constant(&[1, 1], vec![rating.into()]);
            }
        }
    }
}

fn constant(shape: &[usize], values: Vec<f32>) -> Op {
    Op::Constant(Array::new(shape, values).into())
}

/// The new operations take the places of the norm's four weights, which follow its input.
fn fold(ops: &mut [Op], norm: Node, readers: &[usize]) -> Option<()> {
    let Op::BatchNorm {
        input: before,
        scale,
        shift,
        mean,
        variance,
    } = ops[norm]
    else {
        return None;
    };
    let array = |node: Node| {
        if let Op::Constant(array) = &ops[node] {
            Some(array.clone())
        } else {
            None
        }
    };
    let scales = array(scale)?;
    let shifts = array(shift)?;
    let means = array(mean)?;
    let variances = array(variance)?;
    let channels = scales.values().len();
    let gains: Vec<_> = (0..channels)
        .map(|i| scales.values()[i] / (variances.values()[i] + NORM_EPSILON).sqrt())
        .collect();
    let mut offsets: Vec<_> = (0..channels)
        .map(|i| shifts.values()[i] - gains[i] * means.values()[i])
        .collect();
    match ops[before] {
        Op::Conv {
            input,
            weight,
            bias,
            groups,
        } if readers[before] == 1 && readers[weight] == 1 => {
            let kernels = array(weight)?;
            if let Some(biases) = bias.and_then(array) {
                for i in 0..channels {
                    offsets[i] += gains[i] * biases.values()[i];
                }
            }
            let per_channel = kernels.values().len() / channels;
            let scaled = kernels
                .values()
                .iter()
                .enumerate()
                .map(|(i, value)| value * gains[i / per_channel]);
            ops[weight] = constant(kernels.shape(), scaled.collect());
            ops[shift] = constant(&[channels], offsets);
            ops[norm] = Op::Conv {
                input,
                weight,
                bias: Some(shift),
                groups,
            };
        }
        _ => {
            ops[scale] = constant(&[1, channels, 1, 1], gains);
            ops[shift] = constant(&[1, channels, 1, 1], offsets);
            ops[variance] = Op::Binary(Binary::Mul, before, scale);
            ops[norm] = Op::Binary(Binary::Add, variance, shift);
        }
    }
    Some(())
}

fn without_unread(graph: Graph) -> Graph {
    let readers = graph.readers(graph.outer);
    let mut ops = Vec::new();
    let mut moved = Vec::new();
    for (mut op, &readers) in graph.ops.into_iter().zip(&readers) {
        moved.push(ops.len());
        if readers > 0 {
            for input in op.inputs_mut() {
                *input = moved[*input];
            }
            ops.push(op);
        }
    }
    let renumbered = |io: GraphIo| GraphIo {
        input: moved[io.input],
        policy: moved[io.policy],
        value: moved[io.value],
    };
    let outer = renumbered(graph.outer);
    let inner = renumbered(graph.inner);
    let is_kept =
        |&(node, _): &(Node, String)| readers[node] > 0 && matches!(ops[moved[node]], Op::Constant(_));
    let learned = graph
        .learned
        .into_iter()
        .filter(is_kept)
        .map(|(node, name)| (moved[node], name))
        .collect();
    Graph {
        ops,
        outer,
        inner,
        input_spec: graph.input_spec,
        context: graph
            .context
            .into_iter()
            .filter(|&(_, node)| readers[node] > 0)
            .map(|(set, node)| (set, moved[node]))
            .collect(),
        helpers: Vec::new(),
        learned,
    }
}
