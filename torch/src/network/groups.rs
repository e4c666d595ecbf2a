//! The operations of a graph that a pass does together, in one kernel where there is one.

use chessmarro_network::graph::{Attention, Binary, Graph, Node, Op, Unary};

#[derive(Clone, Debug)]
pub(super) enum Group {
    /// With the three projections of one board that it reads.
    Attention(Attention),
    /// `relu(layer + skip)`, where the layer is a batch norm or a convolution.
    Activated { layer: Node, skip: Option<Node> },
}

impl Group {
    /// By node: the group that ends there.
    pub fn all_in(graph: &Graph) -> Box<[Option<Group>]> {
        let readers = graph.readers_with(graph.inner, &graph.helpers);
        let is_private = |node: Node| readers[node] == 1 && node != graph.inner.input;
        let activated = |node: Node| {
            let Op::Unary(Unary::Relu, input) = graph.ops[node] else {
                return None;
            };
            let (layer, skip) = match graph.ops[input] {
                Op::Binary(Binary::Add, layer, skip) => (layer, Some(skip)),
                _ => (input, None),
            };
            let is_layer = matches!(graph.ops[layer], Op::BatchNorm { .. } | Op::Conv { .. });
            // A weight, such as each square's offset, is no board.
            let is_board = |node: Node| !matches!(graph.ops[node], Op::Weight(_) | Op::Constant(_));
            (is_layer && skip.is_none_or(is_board) && is_private(layer) && is_private(input))
                .then_some(Group::Activated { layer, skip })
        };
        (0..graph.ops.len())
            .map(|node| {
                activated(node).or(match graph.ops[node] {
                    Op::Attention(attention) => Some(Group::Attention(attention)),
                    _ => None,
                })
            })
            .collect()
    }

    /// The nodes that it reads.
    pub fn inputs(&self, graph: &Graph) -> Vec<Node> {
        match *self {
            Group::Attention(ref attention) => {
                let projections = [attention.queries, attention.keys, attention.values];
                projections
                    .into_iter()
                    .flat_map(|node| graph.ops[node].inputs())
                    .chain([attention.biases])
                    .collect()
            }
            Group::Activated { layer, skip } => graph.ops[layer].inputs().into_iter().chain(skip).collect(),
        }
    }
}
