//! The search below the root: principal variation search, and quiescence at its leaves.

use shakmaty::{Chess, Move, Position, Square};

use super::evaluate::Tally;
use super::exchange::{gain, loses_exchange};
use super::picker::{HISTORY_LIMIT, Ordered, Picker};
use super::table::{Bound, Entry, packed};
use super::{Classic, LEAST_MATE, MATE, MOST_PLIES};
use crate::game::{FIFTY_MOVES, Game, key_after, key_of, repeats};
use crate::limits::Stopwatch;

/// The clock is read this often, which is about twice a millisecond.
const NODES_BETWEEN_LOOKS: u64 = 1_024;
/// What a ply of quiet moves can be expected to change at most.
const MARGIN_PER_PLY: i32 = 110;
/// Beyond so many plies of captures only recaptures are tried, or a board full of queens would never end.
const FREE_CAPTURES: u8 = 6;

#[derive(Clone)]
pub(super) struct Node {
    position: Chess,
    tally: Tally,
    ply: usize,
    is_check: bool,
}

impl Node {
    pub fn root(position: &Chess) -> Self {
        Node {
            position: position.clone(),
            tally: Tally::of(position.board()),
            ply: 0,
            is_check: position.is_check(),
        }
    }

    /// Returns whether the move leaves the mover's king safe.
    #[inline(always)]
    fn play(&mut self, played: Move) -> bool {
        let mover = self.position.turn();
        self.tally = self.tally.after(played, mover);
        self.ply = self.ply + 1;
        self.position.play_unchecked(played);
        let board = self.position.board();
        let is_attacked = |side| {
            board
                .king_of(side)
                .is_some_and(|king| board.attacks_to(king, !side, board.occupied()).any())
        };
        self.is_check = is_attacked(!mover);
        !is_attacked(mover)
    }

    fn mated(&self) -> i32 {
        self.ply as i32 - MATE
    }
}

/// One search's state.
pub(super) struct AlphaBeta<'a> {
    engine: &'a mut Classic,
    stopwatch: &'a Stopwatch<'a>,
    /// Of the game and then of the line being searched.
    keys: Vec<u64>,
    root: usize,
    pub nodes: u64,
    pub most_nodes: u64,
    pub deepest: usize,
    /// Once it is set, scores mean nothing.
    pub is_aborted: bool,
}

impl<'a> AlphaBeta<'a> {
    pub fn new(engine: &'a mut Classic, keys: &[u64], stopwatch: &'a Stopwatch<'a>) -> Self {
        let root = keys.len().saturating_sub(1);
        AlphaBeta {
            engine,
            stopwatch,
            keys: keys.to_vec(),
            root,
            nodes: 0,
            most_nodes: u64::MAX,
            deepest: 0,
            is_aborted: false,
        }
    }

    /// The score of one of the root's moves. If it beats `alpha` it is exact, and comes with its line.
    pub fn try_move(&mut self, game: &Game, played: Move, depth: i32, alpha: i32) -> (i32, Vec<Move>) {
        let mut child = Node::root(game.position());
        let is_first = alpha <= -MATE;
        child.play(played);
        self.keys.push(key_of(&child.position));
        let mut score = if is_first {
            MATE
        } else {
            -self.search(&child, depth - 1, -alpha - 1, -alpha, true)
        };
        let mut line = Vec::new();
        if score > alpha {
            score = -self.search(&child, depth - 1, -MATE, -alpha, true);
            line = [&[played], self.engine.lines[1].as_slice()].concat();
        }
        self.keys.pop();
        (score, line)
    }

    #[inline]
    fn count(&mut self, node: &Node) {
        self.nodes += 1;
        self.deepest = self.deepest.max(node.ply);
        self.is_aborted |= self.nodes >= self.most_nodes
            || self.nodes.is_multiple_of(NODES_BETWEEN_LOOKS) && self.stopwatch.is_up();
    }

    fn is_drawn(&self, node: &Node) -> bool {
        let position = &node.position;
        position.halfmoves() >= 4 && repeats(&self.keys, position.halfmoves(), self.root)
            || position.halfmoves() >= FIFTY_MOVES && !position.is_checkmate()
            || node.tally.is_sparse() && position.is_insufficient_material()
    }

    fn search(&mut self, node: &Node, depth: i32, mut alpha: i32, beta: i32, may_pass: bool) -> i32 {
        let position = &node.position;
        let ply = node.ply;
        let is_principal = beta - alpha > 1;
        self.engine.lines[ply].clear();
        if self.is_drawn(node) {
            self.count(node);
            return 0;
        }
        let is_check = node.is_check;
        let depth = depth.max(0) + i32::from(is_check);
        if depth == 0 || ply + 2 >= MOST_PLIES {
            return self.quiesce(node, alpha, beta, None);
        }
        self.count(node);
        // No line from here can beat a mate that is already nearer.
        if self.is_aborted || -node.mated() - 1 <= alpha {
            return alpha;
        }

        let may_prune = !is_principal && !is_check && beta.abs() < LEAST_MATE;
        let standing = if may_prune {
            self.engine.judge.evaluate(position, node.tally)
        } else {
            0
        };
        // With pawns alone, having to move is too often what loses.
        let is_ahead =
            may_prune && standing >= beta && (position.us() & !position.board().pawns()).more_than_one();
        // This comes before the table, whose entry is seldom in the processor's cache.
        if is_ahead && depth <= 3 && standing - MARGIN_PER_PLY * depth >= beta {
            return beta;
        }
        let key = self.keys[self.keys.len() - 1];
        let known = self.engine.table.get(key, ply);
        if let Some(entry) = known
            .filter(|entry| i32::from(entry.depth) >= depth && !is_principal && position.halfmoves() < 90)
            && entry.bound
                != if entry.score >= beta {
                    Bound::AtMost
                } else {
                    Bound::AtLeast
                }
        {
            return entry.score;
        }
        if is_ahead && depth > 3 && may_pass && self.holds_after_passing(node, depth, beta) {
            return beta;
        }
        let is_futile = may_prune && depth <= 2 && standing + MARGIN_PER_PLY * depth <= alpha;

        let known = known.map_or(0, |entry| entry.best);
        let mut moves = Ordered::new();
        let mut picker = Picker::new(known, self.engine.killers[ply], is_futile, &mut moves);
        let mut number = 0usize;
        let (mut best, mut entry) = (
            -MATE,
            Entry {
                key,
                best: known,
                depth: depth as u8,
                bound: Bound::AtMost,
                score: 0,
            },
        );
        while let Some(played) = picker.next(position, &self.engine.history[position.turn() as usize]) {
            let mut child = node.clone();
            if !child.play(played) {
                continue;
            }
            self.keys.push(key_after(position, key, played, &child.position));
            let is_late = number >= 3 && depth >= 3 && gain(played) == 0 && !is_check && !child.is_check;
            let reduction = if is_late {
                1 + (depth.ilog2() * number.ilog2() / 4) as i32 - i32::from(is_principal)
            } else {
                0
            };
            let score = self.score_child(&child, depth - 1, reduction, number == 0, alpha, beta);
            number += 1;
            self.keys.pop();
            if self.is_aborted {
                return 0;
            }
            best = best.max(score);
            if score > alpha {
                alpha = score;
                entry.best = packed(played);
                entry.bound = Bound::Exact;
                if is_principal {
                    let (own, below) = self.engine.lines[ply..]
                        .split_first_mut()
                        .expect("there is a line for each ply");
                    own.clear();
                    own.extend([played].iter().chain(&below[0]));
                }
            }
            if score >= beta {
                entry.bound = Bound::AtLeast;
                self.remember_refutation(node, played, depth);
                break;
            }
        }
        if picker.has_skipped {
            best = best.max(standing);
        }
        if best == -MATE {
            return if is_check { node.mated() } else { 0 };
        }
        self.engine.table.put(Entry { score: best, ..entry }, ply);
        best
    }

    /// A later move is first only shown to be no better, less deeply by `reduction`.
    fn score_child(
        &mut self,
        child: &Node,
        depth: i32,
        reduction: i32,
        is_first: bool,
        alpha: i32,
        beta: i32,
    ) -> i32 {
        if !is_first {
            let mut score = -self.search(child, depth - reduction, -alpha - 1, -alpha, true);
            if score > alpha && reduction > 0 {
                score = -self.search(child, depth, -alpha - 1, -alpha, true);
            }
            if score <= alpha || beta - alpha == 1 {
                return score;
            }
        }
        -self.search(child, depth, -beta, -alpha, true)
    }

    /// Null-move pruning: if even passing is good enough, some move will be.
    fn holds_after_passing(&mut self, node: &Node, depth: i32, beta: i32) -> bool {
        let Ok(position) = node.position.clone().swap_turn() else {
            return false;
        };
        self.keys.push(key_of(&position));
        let passed = Node {
            position,
            tally: node.tally,
            ply: node.ply + 1,
            is_check: false,
        };
        let score = -self.search(&passed, depth - 3 - depth / 5, -beta, 1 - beta, false);
        self.keys.pop();
        score >= beta
    }

    fn remember_refutation(&mut self, node: &Node, played: Move, depth: i32) {
        let code = packed(played);
        let killers = &mut self.engine.killers[node.ply];
        if gain(played) == 0 {
            if killers[0] != code {
                *killers = [code, killers[0]];
            }
            let history = &mut self.engine.history[node.position.turn() as usize];
            let cell = &mut history[usize::from(code) % history.len()];
            *cell += (depth * depth).min(HISTORY_LIMIT) * (HISTORY_LIMIT - *cell) / HISTORY_LIMIT;
        }
    }

    /// Plays out the captures. `last` is where the last one was, and their number so far.
    pub fn quiesce(&mut self, node: &Node, mut alpha: i32, beta: i32, last: Option<(Square, u8)>) -> i32 {
        self.count(node);
        let position = &node.position;
        let is_check = node.is_check;
        if node.tally.is_sparse() && position.is_insufficient_material() {
            return 0;
        }
        let standing = self.engine.judge.evaluate(position, node.tally);
        if self.is_aborted || node.ply + 2 >= MOST_PLIES || !is_check && standing >= beta {
            return standing;
        }
        let mut moves = Ordered::new();
        let mut best = if is_check { node.mated() } else { standing };
        if is_check {
            moves.push_evasions(position);
        } else {
            moves.push_forcing(position);
        }
        let so_far = last.map_or(0, |(_, so_far)| so_far);
        let only_square = last.filter(|_| so_far >= FREE_CAPTURES).map(|(square, _)| square);
        while let Some(played) = moves.take(position) {
            alpha = alpha.max(best);
            let is_hopeless = standing + gain(played) + 2 * MARGIN_PER_PLY <= alpha;
            if !is_check
                && (is_hopeless
                    || only_square.is_some_and(|square| square != played.to())
                    || loses_exchange(position, played))
            {
                continue;
            }
            let mut child = node.clone();
            if child.play(played) {
                best = best.max(-self.quiesce(&child, -beta, -alpha, Some((played.to(), so_far + 1))));
                if best >= beta {
                    break;
                }
            }
        }
        best
    }
}
