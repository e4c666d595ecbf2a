//! Groups of a graph's operations that a back end does as one.

use crate::graph::{Binary, Graph, Node, Op, Unary};

fn reshaped(graph: &Graph, node: Node) -> Option<Node> {
    let Op::Reshape(input, _) = graph.ops[node] else {
        return None;
    };
    Some(input)
}

fn transposed(graph: &Graph, node: Node) -> Option<Node> {
    let Op::Transpose(input) = graph.ops[node] else {
        return None;
    };
    Some(input)
}

fn operands(graph: &Graph, node: Node, wanted: Binary) -> Option<[Node; 2]> {
    let Op::Binary(function, left, right) = graph.ops[node] else {
        return None;
    };
    (function == wanted).then_some([left, right])
}

/// The boards of queries and keys, if `logits` is each from-square's query times each to-square's key.
pub(crate) fn pair_head(graph: &Graph, logits: Node) -> Option<[Node; 2]> {
    let [queries, keys] = operands(graph, reshaped(graph, logits)?, Binary::MatMul)?;
    Some([
        reshaped(graph, transposed(graph, queries)?)?,
        reshaped(graph, keys)?,
    ])
}

/// The convolution whose cells `logits` are, if there is one.
pub(crate) fn cell_head(graph: &Graph, logits: Node) -> Option<Node> {
    reshaped(graph, logits).filter(|&board| matches!(graph.ops[board], Op::Conv { .. }))
}

/// For each head, `softmax(scale × queries × keysᵀ + biases) × values`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AttentionPattern {
    /// These three are boards.
    pub queries: Node,
    pub keys: Node,
    pub values: Node,
    /// `[head, query's square, key's square]`.
    pub biases: Node,
    pub scale: f32,
    /// The channels of one head.
    pub head_len: usize,
}

impl AttentionPattern {
    /// The attention whose output is this node, if there is one.
    pub fn ending_at(graph: &Graph, board: Node) -> Option<Self> {
        let [values, shares] = operands(graph, reshaped(graph, board)?, Binary::MatMul)?;
        let Op::Unary(Unary::Softmax, logits) = graph.ops[transposed(graph, shares)?] else {
            return None;
        };
        let [products, biases] = operands(graph, reshaped(graph, logits)?, Binary::Add)?;
        let [queries, keys] = operands(graph, reshaped(graph, products)?, Binary::MatMul)?;
        let [queries, scale] = operands(graph, transposed(graph, queries)?, Binary::Mul)?;
        let Op::Reshape(values, ref head_shape) = graph.ops[values] else {
            return None;
        };
        Some(AttentionPattern {
            queries: reshaped(graph, queries)?,
            keys: reshaped(graph, keys)?,
            values,
            biases,
            scale: graph.constant(scale)?.values()[0],
            head_len: head_shape[0],
        })
    }
}
