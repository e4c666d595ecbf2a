//! Graph operations that turn the board for Black, and turn the moves back.

use super::geometry::{FIRST_MOVE_PLANE, TURN_PLANE, mirrored_cell, mirrored_index, pair_of};

use crate::graph::{Binary, Builder, Node};

/// Who moves in each position of a batch.
pub struct Mover {
    pub(super) planes: Node,
    /// The planes, flattened.
    pub(super) cells: Node,
    /// `[batch, 1]`: 1 where White moves.
    pub(super) white: Node,
    pub(super) black: Node,
}

impl Mover {
    pub fn of(net: &mut Builder, planes: Node) -> Self {
        let cells = net.reshape(planes, &[77 * 64]);
        let white = net.gather(cells, [TURN_PLANE * 64]);
        let one = net.constant(&[1], vec![1.0]);
        Mover {
            planes,
            cells,
            white,
            black: net.binary(Binary::Sub, one, white),
        }
    }

    /// The first `count` planes, with ranks reversed and colours swapped where Black moves.
    pub(super) fn turned(&self, net: &mut Builder, count: usize) -> Node {
        self.pick(net, self.cells, |white| {
            (0..count * 64)
                .map(|cell| if white { cell } else { mirrored_cell(cell) })
                .collect()
        })
    }

    /// The 77 planes of a position in which White always moves.
    pub fn mirrored_planes(&self, net: &mut Builder) -> Node {
        let turn = (0..77 * 64)
            .map(|cell| f32::from(cell / 64 == TURN_PLANE))
            .collect();
        let cells = self.turned(net, 77);
        let turn = net.constant(&[77 * 64], turn);
        let turn = net.binary(Binary::Mul, self.black, turn);
        let cells = net.add(cells, turn);
        net.reshape(cells, &[77, 8, 8])
    }

    /// From the logits of [`mirrored_planes`](Self::mirrored_planes) to the standard indices.
    pub fn unmirrored_policy(&self, net: &mut Builder, logits: Node) -> Node {
        self.pick(net, logits, |white| {
            (0..4096)
                .map(|index| if white { index } else { mirrored_index(index) })
                .collect()
        })
    }

    /// `[batch, 64, 64]`: the legal moves by from-square and to-square on the mover's board.
    pub(super) fn legal_pairs(&self, net: &mut Builder) -> Node {
        let legal = self.pick(net, self.cells, |white| {
            // No piece moves up from the far row, so that cell is a zero for the pairs with no code.
            let mut sources = vec![FIRST_MOVE_PLANE * 64; 4096];
            for (index, pair) in (0..4096).filter_map(|index| Some((index, pair_of(index, white)?))) {
                sources[pair] += index;
            }
            sources
        });
        net.reshape(legal, &[64, 64])
    }

    /// From logits by pair of squares on the mover's board to the standard indices.
    pub fn policy_of_pairs(&self, net: &mut Builder, pairs: Node) -> Node {
        self.pick(net, pairs, |white| {
            (0..4096)
                .map(|index| pair_of(index, white).unwrap_or(0))
                .collect()
        })
    }

    /// Picks cells with one list of indices for White and another for Black.
    fn pick(&self, net: &mut Builder, cells: Node, indices: impl Fn(bool) -> Vec<usize>) -> Node {
        let [for_white, for_black] = [(true, self.white), (false, self.black)].map(|(white, moves)| {
            let picked = net.gather(cells, indices(white));
            net.binary(Binary::Mul, picked, moves)
        });
        net.add(for_white, for_black)
    }
}
