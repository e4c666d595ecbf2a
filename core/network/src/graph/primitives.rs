//! Attention, lines and the moves' logits, written in the operations that every tensor library has.

use super::builder::Builder;
use super::lines::Attacks;
use super::network::{Graph, GraphIo};
use super::op::{Attention, Binary, Node, Op, Unary};

impl Graph {
    /// For exports, and for the reference that the back ends are checked against.
    #[must_use]
    pub fn in_primitives(&self) -> Graph {
        self.expanded(|_| true)
    }

    /// Likewise, but only its lines, for a back end that has no kernel for them.
    #[must_use]
    pub fn with_plain_lines(&self) -> Graph {
        self.expanded(|op| matches!(op, Op::Lines(_)))
    }

    /// Likewise, but only those operations that are `wanted`.
    fn expanded(&self, wanted: fn(&Op) -> bool) -> Graph {
        let shapes = self.shapes();
        let mut net = Builder::default();
        let mut moved = Vec::new();
        let mut attacks = None;
        for (old, shape) in self.ops.iter().zip(&shapes) {
            let mut op = old.clone();
            for input in op.inputs_mut() {
                *input = moved[*input];
            }
            moved.push(match op {
                _ if !wanted(&op) => net.push(op),
                Op::Attention(attention) => attend(&mut net, attention, shape[1]),
                Op::Lines(lines) => attacks
                    .get_or_insert_with(|| Attacks::of(&mut net, lines.men))
                    .sum(&mut net, lines, shape[1]),
                Op::PairLogits { queries, keys } => {
                    pair_logits(&mut net, [queries, keys], shapes[old.inputs()[0]][1])
                }
                Op::CellLogits(board) => net.reshape(board, &shape[1..]),
                _ => net.push(op),
            });
        }
        let renumbered = |io: GraphIo| GraphIo {
            input: moved[io.input],
            policy: moved[io.policy],
            value: moved[io.value],
        };
        Graph {
            ops: net.ops,
            outer: renumbered(self.outer),
            inner: renumbered(self.inner),
            input_spec: self.input_spec,
            context: self
                .context
                .iter()
                .map(|&(set, node)| (set, moved[node]))
                .collect(),
            helpers: self
                .helpers
                .iter()
                .map(|&(head, node)| (head, moved[node]))
                .collect(),
            learned: self
                .learned
                .iter()
                .map(|(&node, name)| (moved[node], name.clone()))
                .collect(),
        }
    }
}

/// Each head is a batch of its own while the squares attend to one another.
fn attend(net: &mut Builder, attention: Attention, channels: usize) -> Node {
    let Attention {
        queries,
        keys,
        values,
        biases,
        head_len,
    } = attention;
    let [queries, keys, values] = [queries, keys, values].map(|board| net.reshape(board, &[head_len, 64]));
    let queries = net.scale(queries, attention.scale());
    let queries = net.push(Op::Transpose(queries));
    let logits = net.binary(Binary::MatMul, queries, keys);
    let logits = net.reshape(logits, &[channels / head_len * 64 * 64]);
    let logits = net.add(logits, biases);
    let logits = net.reshape(logits, &[64, 64]);
    let shares = net.unary(Unary::Softmax, logits);
    let shares = net.push(Op::Transpose(shares));
    let mixed = net.binary(Binary::MatMul, values, shares);
    net.reshape(mixed, &[channels, 8, 8])
}

fn pair_logits(net: &mut Builder, boards: [Node; 2], channels: usize) -> Node {
    let [queries, keys] = boards.map(|board| net.reshape(board, &[channels, 64]));
    let queries = net.push(Op::Transpose(queries));
    let pairs = net.binary(Binary::MatMul, queries, keys);
    net.reshape(pairs, &[64 * 64])
}
