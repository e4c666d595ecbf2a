//! How often each quiet move has refuted something: anywhere, and after each of the last two moves.

use shakmaty::{Move, Position};

use super::node::{Node, PIECE_TOS, piece_to};
use super::table::packed;

/// One count stays within this, and a move's score within three times as much.
pub(super) const LIMIT: i32 = 1 << 13;

pub(super) struct History {
    /// By side, from-square and to-square; then a row for each earlier move, by this move's piece and to-square.
    counts: Vec<i16>,
    /// A short search touches few rows, and only those need clearing.
    is_row_used: [bool; PIECE_TOS + 1],
}

const FIRST_ROW: usize = 2 * 4096;

impl History {
    pub fn new() -> Self {
        History {
            counts: vec![0; FIRST_ROW + (PIECE_TOS + 1) * PIECE_TOS],
            is_row_used: [false; _],
        }
    }

    pub fn clear(&mut self) {
        let (anywhere, rows) = self.counts.split_at_mut(FIRST_ROW);
        anywhere.fill(0);
        for (row, is_used) in rows.chunks_mut(PIECE_TOS).zip(&mut self.is_row_used) {
            if std::mem::take(is_used) {
                row.fill(0);
            }
        }
    }

    #[inline]
    fn cells(node: &Node, played: Move) -> [usize; 3] {
        let mover = node.position.turn();
        let after = |earlier: u16| {
            FIRST_ROW + usize::from(earlier) * PIECE_TOS + usize::from(piece_to(mover, played))
        };
        let anywhere = mover as usize * 4096 + usize::from(packed(played)) % 4096;
        [anywhere, after(node.earlier[0]), after(node.earlier[1])]
    }

    #[inline]
    pub fn score(&self, node: &Node, played: Move) -> i32 {
        let [a, b, c] = History::cells(node, played);
        i32::from(self.counts[a]) + i32::from(self.counts[b]) + i32::from(self.counts[c])
    }

    /// Rewards a refutation, and marks down the quiet moves that were tried before it in vain.
    pub fn learn(&mut self, node: &Node, refutation: Move, in_vain: &[Move], depth: i32) {
        let bonus = (150 * depth - 80).min(1_200);
        let changes = in_vain.iter().map(|&played| (played, -bonus));
        for (played, change) in changes.chain([(refutation, bonus)]) {
            for cell in History::cells(node, played) {
                let count = &mut self.counts[cell];
                *count += (change - i32::from(*count) * bonus / LIMIT) as i16;
            }
        }
        for earlier in node.earlier {
            self.is_row_used[usize::from(earlier)] = true;
        }
    }
}
