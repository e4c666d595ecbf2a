//! [`Lines`], as products with 64 × 64 matrices that say which squares attack one another.

use super::builder::Builder;
use super::op::{Binary, Lines, Node, Op, Unary};

/// The matrices of a position, which all of a graph's [`Lines`] share.
#[derive(Clone, Copy)]
pub(super) struct Attacks {
    rook: Node,
    bishop: Node,
    /// The same in every position.
    knight: Node,
}

/// A matrix of the pairs of squares that are so many columns and rows apart.
fn pairs(net: &mut Builder, holds: fn(i32, i32) -> bool) -> Node {
    let cell = |pair: i32| {
        let (from, to) = (pair / 64, pair % 64);
        f32::from(holds(to % 8 - from % 8, to / 8 - from / 8))
    };
    net.constant(&[64, 64], (0..64 * 64).map(cell).collect())
}

/// Each position's `rows × 64` matrix, times the transpose of a constant one.
fn times_transposed(net: &mut Builder, matrices: Node, rows: usize, weight: Node) -> Node {
    let input = net.reshape(matrices, &[64]);
    let product = net.push(Op::Linear {
        input,
        weight,
        bias: None,
    });
    net.reshape(product, &[rows, 64])
}

impl Attacks {
    pub fn of(net: &mut Builder, men: Node) -> Self {
        let planes = net.gather(men, 0..12);
        let weight = net.constant(&[1, 12, 1, 1], vec![1.0; 12]);
        let occupied = net.push(Op::Conv {
            input: planes,
            weight,
            bias: None,
            groups: 1,
        });
        let occupied = net.reshape(occupied, &[1, 64]);
        // `ahead` has one direction of each of the piece's two lines. Going ahead twice, by way of a man, joins
        // the squares that he stands between. It also joins some that are on no line, which `ahead` leaves out.
        let mut slider = |is_ahead, is_behind| {
            let ahead = pairs(net, is_ahead);
            let behind = pairs(net, is_behind);
            let men_ahead = net.binary(Binary::Mul, ahead, occupied);
            let blockers = times_transposed(net, men_ahead, 64, behind);
            let open = net.binary(Binary::Sub, ahead, blockers);
            let open = net.unary(Unary::Saturate, open);
            let back = net.push(Op::Transpose(open));
            net.add(back, open)
        };
        Attacks {
            rook: slider(
                |columns, rows| columns * rows == 0 && columns + rows > 0,
                |columns, rows| columns * rows == 0 && columns + rows < 0,
            ),
            bishop: slider(
                |columns, rows| rows > 0 && columns.abs() == rows,
                |columns, rows| rows < 0 && columns.abs() == -rows,
            ),
            knight: pairs(net, |columns, rows| (columns * rows).abs() == 2),
        }
    }

    pub fn sum(self, net: &mut Builder, lines: Lines, channels: usize) -> Node {
        let per_piece = lines.per_piece;
        let board = net.reshape(lines.board, &[channels, 64]);
        let [rook, bishop, knight] =
            [0, 1, 2].map(|piece| net.gather(board, piece * per_piece..(piece + 1) * per_piece));
        let mut parts = vec![
            net.binary(Binary::MatMul, rook, self.rook),
            net.binary(Binary::MatMul, bishop, self.bishop),
            times_transposed(net, knight, per_piece, self.knight),
        ];
        parts.extend((channels > 3 * per_piece).then(|| net.gather(board, 3 * per_piece..channels)));
        let joined = net.push(Op::Concat(parts));
        net.reshape(joined, &[channels, 8, 8])
    }
}
