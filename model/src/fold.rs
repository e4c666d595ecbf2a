//! A graph made ready for inference: weights become constants, and batch norms disappear.

use std::sync::Arc;

use crate::graph::{Binary, Graph, NORM_EPSILON, Node, Op, Ports};
use crate::tensor_file::Arrays;
use crate::{Architecture, Array, Error, Model, Provenance, Result};

impl Model {
    /// The graph with each weight replaced by its values.
    pub fn bound_graph(&self) -> Graph {
        let mut graph = self.graph().clone();
        for (node, op) in graph.ops.iter_mut().enumerate() {
            if let Op::Weight(weight) = op {
                graph.learned.insert(node, weight.name.clone());
                *op = Op::Constant(Arc::new(self.weights()[&weight.name].clone()));
            }
        }
        graph
    }

    /// The bound graph, with no helper heads. Each batch norm is folded into the convolution before
    /// it or, where there is none, becomes a product and a sum.
    pub fn folded_graph(&self) -> Graph {
        let mut graph = self.bound_graph();
        let readers = graph.readers(graph.outer);
        for node in 0..graph.ops.len() {
            fold(&mut graph.ops, node, &readers);
        }
        without_unread(graph)
    }

    /// The model whose folded graph has these [learned](Graph::learned) constants. Its batch norms
    /// only shift, and it has no helper heads.
    ///
    /// # Errors
    /// When the constants are not that architecture's.
    pub fn from_folded(mut architecture: Architecture, mut folded: Arrays) -> Result<Self> {
        if let Architecture::Tower(tower) = &mut architecture {
            tower.soft_policy = false;
            tower.move_values = false;
        }
        let graph = architecture.graph()?;
        let mut neutral = vec![None; graph.ops.len()];
        for op in &graph.ops {
            if let Op::BatchNorm {
                input,
                scale,
                mean,
                variance,
                ..
            } = *op
            {
                neutral[scale] = Some(1.0);
                neutral[mean] = Some(0.0);
                neutral[variance] = Some(1.0 - NORM_EPSILON);
                if let Op::Conv { bias: Some(bias), .. } = graph.ops[input] {
                    neutral[bias] = Some(0.0);
                }
            }
        }
        let mut weights = Arrays::new();
        for (op, neutral) in graph.ops.iter().zip(neutral) {
            let Op::Weight(weight) = op else { continue };
            let size = weight.shape.iter().product();
            let values = folded.remove(&weight.name).map(|array| array.values().to_vec());
            let values = values
                .or_else(|| Some(vec![neutral?; size]))
                .filter(|values| values.len() == size);
            let values =
                values.ok_or_else(|| Error::Weights(format!("{} is missing or misshapen", weight.name)))?;
            weights.insert(weight.name.clone(), Array::new(weight.shape.clone(), values));
        }
        Model::new(architecture, weights, Provenance::default())
    }
}

impl Graph {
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
                (0..channels).for_each(|i| offsets[i] += gains[i] * biases.values()[i]);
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
            op.inputs_mut()
                .into_iter()
                .for_each(|input| *input = moved[*input]);
            ops.push(op);
        }
    }
    let renumbered = |ports: Ports| Ports {
        input: moved[ports.input],
        policy: moved[ports.policy],
        value: moved[ports.value],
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
        sight: graph.sight,
        helpers: Vec::new(),
        learned,
    }
}
