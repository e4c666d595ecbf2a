//! The search below the root: principal variation search, and quiescence at its leaves.

use chessmarro_chess::game::{FIFTY_MOVES, Game, key_of, repeats};
use shakmaty::{Move, Position, Square};

use super::evaluate::StaticEvaluator;
use super::exchange::{gain, loses_exchange};
use super::move_list::MoveList;
use super::node::Node;
use super::picker::{HISTORY_LIMIT, History, Picker};
use super::scores::{MATE, MIN_MATE};
use super::table::{Bound, Entry, Table, packed};
use crate::moves::key_after;

const MAX_PLIES: usize = 120;
/// The caller is asked whether to stop this often, which is about twice a millisecond.
const NODES_BETWEEN_CHECKS: u64 = 1_024;
/// What a ply of quiet moves can be expected to change at most.
const MARGIN_PER_PLY: i32 = 110;
/// Beyond so many plies of captures only recaptures are tried, or a board full of queens would never end.
const FREE_CAPTURES: u8 = 6;

/// What is remembered from one search to the next.
pub(super) struct Tables {
    transpositions: Table,
    evaluator: StaticEvaluator,
    /// By ply, the two quiet moves that last refuted something.
    killers: [[u16; 2]; MAX_PLIES],
    /// By side.
    history: Box<[History; 2]>,
    /// By ply, the best line from there.
    lines: Vec<Vec<Move>>,
}

impl Tables {
    pub fn new(megabytes: usize) -> Self {
        Tables {
            transpositions: Table::new(megabytes),
            evaluator: StaticEvaluator::new(),
            killers: [[0; 2]; MAX_PLIES],
            history: Box::new([[0; 4096]; 2]),
            lines: vec![Vec::new(); MAX_PLIES],
        }
    }

    pub fn clear(&mut self) {
        self.transpositions.clear();
        self.killers.fill([0; 2]);
        self.history.as_flattened_mut().fill(0);
    }

    /// Lets a new search's refutations outweigh the old ones.
    pub fn age_history(&mut self) {
        for count in self.history.as_flattened_mut() {
            *count /= 2;
        }
    }
}

/// One search's state.
pub(super) struct AlphaBeta<'a> {
    tables: &'a mut Tables,
    must_stop: &'a dyn Fn() -> bool,
    /// Of the game and then of the line being searched.
    keys: Vec<u64>,
    root: usize,
    pub nodes: u64,
    pub max_nodes: u64,
    pub deepest: usize,
    /// Once it is set, scores mean nothing.
    pub is_aborted: bool,
}

impl<'a> AlphaBeta<'a> {
    pub fn new(tables: &'a mut Tables, keys: &[u64], must_stop: &'a dyn Fn() -> bool) -> Self {
        let root = keys.len().saturating_sub(1);
        AlphaBeta {
            tables,
            must_stop,
            keys: keys.to_vec(),
            root,
            nodes: 0,
            max_nodes: u64::MAX,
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
            line = [&[played], self.tables.lines[1].as_slice()].concat();
        }
        self.keys.pop();
        (score, line)
    }

    /// A root move's score, which is exact if it beats `alpha`, and the reply that was best or good enough.
    pub fn score_move(&mut self, root: &Node, played: Move, depth: i32, alpha: i32) -> (i32, Option<Move>) {
        let mut child = root.clone();
        child.play(played);
        self.keys.push(key_of(&child.position));
        let score = -self.search(&child, depth - 1, -MATE, -alpha, true);
        self.keys.pop();
        (score, self.tables.lines[1].first().copied())
    }

    #[inline]
    fn count(&mut self, node: &Node) {
        self.nodes += 1;
        self.deepest = self.deepest.max(node.ply);
        self.is_aborted |= self.nodes >= self.max_nodes
            || self.nodes.is_multiple_of(NODES_BETWEEN_CHECKS) && (self.must_stop)();
    }

    fn is_drawn(&self, node: &Node) -> bool {
        let position = &node.position;
        position.halfmoves() >= 4 && repeats(&self.keys, position.halfmoves(), self.root)
            || position.halfmoves() >= FIFTY_MOVES && !position.is_checkmate()
            || node.material.is_sparse() && position.is_insufficient_material()
    }

    fn search(&mut self, node: &Node, depth: i32, mut alpha: i32, beta: i32, may_pass: bool) -> i32 {
        let position = &node.position;
        let ply = node.ply;
        let is_principal = beta - alpha > 1;
        self.tables.lines[ply].clear();
        if self.is_drawn(node) {
            self.count(node);
            return 0;
        }
        let is_check = node.is_check;
        let depth = depth.max(0) + i32::from(is_check);
        if depth == 0 || ply + 2 >= MAX_PLIES {
            return self.quiesce(node, alpha, beta, None);
        }
        self.count(node);
        // No line from here can beat a mate that is already nearer.
        if self.is_aborted || -node.mated() - 1 <= alpha {
            return alpha;
        }

        let may_prune = !is_principal && !is_check && beta.abs() < MIN_MATE;
        let static_score = if may_prune {
            self.tables.evaluator.evaluate(position, node.material)
        } else {
            0
        };
        // With pawns alone, having to move is too often what loses.
        let is_ahead =
            may_prune && static_score >= beta && (position.us() & !position.board().pawns()).more_than_one();
        // This comes before the table, whose entry is seldom in the processor's cache.
        if is_ahead && depth <= 3 && static_score - MARGIN_PER_PLY * depth >= beta {
            return beta;
        }
        let key = self.keys[self.keys.len() - 1];
        let known = self.tables.transpositions.get(key, ply);
        if let Some(entry) = known
            && i32::from(entry.depth) >= depth
            && !is_principal
            && position.halfmoves() < 90
            && entry.decides(beta)
        {
            return entry.score;
        }
        if is_ahead && depth > 3 && may_pass && self.holds_after_passing(node, depth, beta) {
            return beta;
        }
        let is_futile = may_prune && depth <= 2 && static_score + MARGIN_PER_PLY * depth <= alpha;

        let known = known.map_or(0, |entry| entry.best);
        let mut moves = MoveList::new();
        let mut picker = Picker::new(known, self.tables.killers[ply], is_futile, &mut moves);
        let mut number = 0usize;
        let mut best = -MATE;
        let mut entry = Entry {
            key,
            best: known,
            depth: depth as u8,
            bound: Bound::AtMost,
            score: 0,
        };
        while let Some(played) = picker.next(position, &self.tables.history[position.turn() as usize]) {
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
                    let (line, below) = self.tables.lines[ply..]
                        .split_first_mut()
                        .expect("there is a line for each ply");
                    line.clear();
                    line.extend([played].iter().chain(&below[0]));
                }
            }
            if score >= beta {
                entry.bound = Bound::AtLeast;
                self.remember_refutation(node, played, depth);
                break;
            }
        }
        if picker.has_skipped {
            best = best.max(static_score);
        }
        if best == -MATE {
            return if is_check { node.mated() } else { 0 };
        }
        self.tables
            .transpositions
            .put(Entry { score: best, ..entry }, ply);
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
            material: node.material,
            ply: node.ply + 1,
            is_check: false,
        };
        let score = -self.search(&passed, depth - 3 - depth / 5, -beta, 1 - beta, false);
        self.keys.pop();
        score >= beta
    }

    fn remember_refutation(&mut self, node: &Node, played: Move, depth: i32) {
        let code = packed(played);
        let killers = &mut self.tables.killers[node.ply];
        if gain(played) == 0 {
            if killers[0] != code {
                *killers = [code, killers[0]];
            }
            let history = &mut self.tables.history[node.position.turn() as usize];
            let cell = &mut history[usize::from(code) % history.len()];
            *cell += (depth * depth).min(HISTORY_LIMIT) * (HISTORY_LIMIT - *cell) / HISTORY_LIMIT;
        }
    }

    /// Plays out the captures. `last` is where the last one was, and their number so far.
    pub fn quiesce(&mut self, node: &Node, mut alpha: i32, beta: i32, last: Option<(Square, u8)>) -> i32 {
        self.count(node);
        let position = &node.position;
        let is_check = node.is_check;
        if node.material.is_sparse() && position.is_insufficient_material() {
            return 0;
        }
        let static_score = self.tables.evaluator.evaluate(position, node.material);
        if self.is_aborted || node.ply + 2 >= MAX_PLIES || !is_check && static_score >= beta {
            return static_score;
        }
        let mut moves = MoveList::new();
        let mut best = if is_check { node.mated() } else { static_score };
        if is_check {
            moves.push_evasions(position);
        } else {
            moves.push_forcing(position);
        }
        let so_far = last.map_or(0, |(_, so_far)| so_far);
        let only_square = last.filter(|_| so_far >= FREE_CAPTURES).map(|(square, _)| square);
        while let Some(played) = moves.take(position) {
            alpha = alpha.max(best);
            let is_hopeless = static_score + gain(played) + 2 * MARGIN_PER_PLY <= alpha;
            let is_elsewhere = only_square.is_some_and(|square| square != played.to());
            if !is_check && (is_hopeless || is_elsewhere || loses_exchange(position, played)) {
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
