//! The search at the leaves, which plays out captures until the position is quiet.

use shakmaty::Square;

use super::alpha_beta::{AlphaBeta, MAX_PLIES};
use super::exchange::{gain, loses_exchange};
use super::move_list::MoveList;
use super::node::Node;
use super::scores::MIN_MATE;

/// Beyond so many plies of captures only recaptures are tried, or a board full of queens would never end.
const FREE_CAPTURES: u8 = 6;
/// What a capture can be expected to gain at most, beyond one and a half times the man that it takes.
const MARGIN: i32 = 150;

impl AlphaBeta<'_> {
    /// `last` is where the last capture was, and their number so far.
    pub fn quiesce(&mut self, node: &Node, mut alpha: i32, beta: i32, last: Option<(Square, u8)>) -> i32 {
        self.count(node);
        let position = &node.position;
        let is_check = node.is_check;
        if self.is_aborted || node.has_too_few_men() {
            return 0;
        }
        let is_too_deep = node.ply + 2 >= MAX_PLIES;
        let static_score = if is_check && !is_too_deep {
            node.mated()
        } else {
            self.tables.evaluator.evaluate(position)
        };
        if is_too_deep || static_score >= beta {
            return static_score;
        }
        let mut moves = MoveList::new();
        if is_check {
            moves.push_evasions(position);
        } else {
            moves.push_forcing(position);
        }
        let mut best = static_score;
        let so_far = last.map_or(0, |(_, so_far)| so_far);
        let only_square = last.filter(|_| so_far >= FREE_CAPTURES).map(|(square, _)| square);
        while let Some(played) = moves.take(position) {
            alpha = alpha.max(best);
            if is_check {
                // One way out shows that it is no mate; the captures came first.
                if best > -MIN_MATE && gain(played) == 0 {
                    break;
                }
            } else {
                let at_most = static_score + 3 * gain(played) / 2 + MARGIN;
                if at_most <= alpha {
                    return best.max(at_most);
                }
                if only_square.is_some_and(|square| square != played.to()) || loses_exchange(position, played)
                {
                    continue;
                }
            }
            let mut child = node.clone();
            if child.play(node, played) {
                best = best.max(-self.quiesce(&child, -beta, -alpha, Some((played.to(), so_far + 1))));
                if best >= beta {
                    break;
                }
            }
        }
        best
    }
}
