//! A graph made ready for inference: weights become constants, and batch norms disappear.

use std::sync::Arc;

use crate::graph::{Graph, NORM_EPSILON, Node, Op, Ports};
use crate::{Array, Model};

impl Model {
    /// The graph with each weight replaced by its values.
    pub fn bound_graph(&self) -> Graph {
        let mut graph = self.graph().clone();
        for op in &mut graph.ops {
            if let Op::Weight(weight) = op {
                *op = Op::Constant(Arc::new(self.weights()[&weight.name].clone()));
            }
        }
        graph
    }

    /// The bound graph, with each batch norm folded into the convolution before it.
    pub fn folded_graph(&self) -> Graph {
        let mut graph = self.bound_graph();
        let readers = graph.readers(graph.outer);
        for node in 0..graph.ops.len() {
            fold(&mut graph.ops, node, &readers);
        }
        without_unread(graph)
    }
}

fn fold(ops: &mut [Op], norm: Node, readers: &[usize]) -> Option<()> {
    let Op::BatchNorm { input: conv, scale, shift, mean, variance } = ops[norm] else { return None };
    let Op::Conv { input, weight, bias: None, groups } = ops[conv] else { return None };
    if readers[conv] > 1 || readers[weight] > 1 {
        return None;
    }
    let array = |node: Node| if let Op::Constant(array) = &ops[node] { Some(array.clone()) } else { None };
    let (kernels, scales, shifts, means, variances) =
        (array(weight)?, array(scale)?, array(shift)?, array(mean)?, array(variance)?);
    let gains: Vec<_> = scales
        .values()
        .iter()
        .zip(variances.values())
        .map(|(scale, variance)| scale / (variance + NORM_EPSILON).sqrt())
        .collect();
    let per_channel = kernels.values().len() / gains.len();
    let scaled =
        kernels.values().iter().enumerate().map(|(i, value)| value * gains[i / per_channel]).collect();
    let biases = (0..gains.len()).map(|i| shifts.values()[i] - gains[i] * means.values()[i]).collect();
    ops[weight] = Op::Constant(Array::new(kernels.shape(), scaled).into());
    ops[shift] = Op::Constant(Array::new(shifts.shape(), biases).into());
    ops[norm] = Op::Conv { input, weight, bias: Some(shift), groups };
    Some(())
}

fn without_unread(graph: Graph) -> Graph {
    let readers = graph.readers(graph.outer);
    let (mut ops, mut moved) = (Vec::new(), Vec::new());
    for (mut op, readers) in graph.ops.into_iter().zip(readers) {
        moved.push(ops.len());
        if readers > 0 {
            op.inputs_mut().into_iter().for_each(|input| *input = moved[*input]);
            ops.push(op);
        }
    }
    let renumbered = |ports: Ports| Ports {
        input: moved[ports.input],
        policy: moved[ports.policy],
        value: moved[ports.value],
    };
    Graph { ops, outer: renumbered(graph.outer), inner: renumbered(graph.inner) }
}
