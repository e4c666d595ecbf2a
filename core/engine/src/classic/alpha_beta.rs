//! The search below the root: principal variation search, which prunes and reduces what is unlikely to matter.

use arrayvec::ArrayVec;
use chessmarro_chess::game::{FIFTY_MOVES, repeats};
use shakmaty::{Move, Position};

use super::evaluate::Evaluator;
use super::exchange::{gain, loses_more_than};
use super::history::{History, LIMIT};
use super::move_list::MoveList;
use super::node::{NO_MOVE, Node};
use super::picker::Picker;
use super::scores::{MATE, MIN_MATE};
use super::table::{Bound, Entry, Table, packed};

pub(super) const MAX_PLIES: usize = 120;
/// The caller is asked whether to stop this often, which is about twice a millisecond.
const NODES_BETWEEN_CHECKS: u64 = 1_024;
/// What a ply of quiet moves can be expected to change at most, in centipawns.
const MARGIN_PER_PLY: i32 = 90;
/// Moves are pruned only so near the leaves.
const MAX_PRUNING_DEPTH: i32 = 7;

/// What is remembered from one search to the next.
pub(super) struct Tables {
    transpositions: Table,
    pub evaluator: Evaluator,
    /// By ply, the two quiet moves that last refuted something.
    killers: [[u16; 2]; MAX_PLIES],
    history: History,
    /// By ply, the best line from there.
    pub lines: Vec<Vec<Move>>,
}

impl Tables {
    pub fn new(megabytes: usize, evaluator: Evaluator) -> Self {
        Tables {
            transpositions: Table::new(megabytes),
            evaluator,
            killers: [[0; 2]; MAX_PLIES],
            history: History::new(),
            lines: vec![Vec::new(); MAX_PLIES],
        }
    }

    pub fn clear(&mut self) {
        self.transpositions.clear();
        self.killers.fill([0; 2]);
        self.history.clear();
    }
}

/// One search's state.
pub(super) struct AlphaBeta<'a> {
    pub tables: &'a mut Tables,
    must_stop: &'a dyn Fn() -> bool,
    /// Of the game and then of the line being searched.
    keys: Vec<u64>,
    root: usize,
    /// By ply, along the line being searched. There is none in check.
    static_scores: [Option<i32>; MAX_PLIES],
    pub nodes: u64,
    pub max_nodes: u64,
    pub deepest: usize,
    /// Once it is set, scores mean nothing.
    pub is_aborted: bool,
}

/// The scores between which a search must be exact. With none between them, it only finds on which side it lies.
#[derive(Clone, Copy)]
struct Window {
    alpha: i32,
    beta: i32,
    /// Whether the score is expected to reach `beta`.
    expects_cutoff: bool,
}

impl Window {
    fn is_principal(self) -> bool {
        self.beta - self.alpha > 1
    }

    /// For the other side.
    fn reversed(self) -> Window {
        Window {
            alpha: -self.beta,
            beta: -self.alpha,
            expects_cutoff: !self.is_principal() && !self.expects_cutoff,
        }
    }
}

impl<'a> AlphaBeta<'a> {
    pub fn new(tables: &'a mut Tables, keys: &[u64], must_stop: &'a dyn Fn() -> bool) -> Self {
        AlphaBeta {
            tables,
            must_stop,
            keys: keys.to_vec(),
            root: keys.len().saturating_sub(1),
            static_scores: [None; MAX_PLIES],
            nodes: 0,
            max_nodes: u64::MAX,
            deepest: 0,
            is_aborted: false,
        }
    }

    /// The score of one of the root's moves. Between `alpha` and `beta` it is exact, and `lines[1]` follows it.
    pub fn score_move(&mut self, root: &Node, played: Move, depth: i32, [alpha, beta]: [i32; 2]) -> i32 {
        let mut child = root.clone();
        child.play(root, played);
        let window = Window {
            alpha,
            beta,
            expects_cutoff: false,
        };
        self.score_child(&child, depth - 1, window)
    }

    #[inline]
    pub fn count(&mut self, node: &Node) {
        self.nodes += 1;
        self.deepest = self.deepest.max(node.ply);
        self.is_aborted |= self.nodes >= self.max_nodes
            || self.nodes.is_multiple_of(NODES_BETWEEN_CHECKS) && (self.must_stop)();
    }

    fn is_drawn(&self, node: &Node) -> bool {
        let position = &node.position;
        position.halfmoves() >= 4 && repeats(&self.keys, position.halfmoves(), self.root)
            || position.halfmoves() >= FIFTY_MOVES && !position.is_checkmate()
            || node.has_too_few_men()
    }

    /// The window and the score are the parent's.
    #[inline]
    fn score_child(&mut self, child: &Node, depth: i32, window: Window) -> i32 {
        self.keys.push(child.key);
        let score = -self.search(child, depth, window.reversed());
        self.keys.pop();
        score
    }

    fn search(&mut self, node: &Node, depth: i32, window: Window) -> i32 {
        let Window { alpha, beta, .. } = window;
        let ply = node.ply;
        self.tables.lines[ply].clear();
        if self.is_drawn(node) {
            self.count(node);
            return 0;
        }
        let mut depth = depth.max(0) + i32::from(node.is_check);
        if depth == 0 || ply + 2 >= MAX_PLIES {
            return self.quiesce(node, alpha, beta, None);
        }
        self.count(node);
        // No line from here can beat a mate that is already nearer.
        if self.is_aborted || -node.mated() - 1 <= alpha {
            return alpha;
        }
        let known = self.tables.transpositions.get(node.key, ply);
        if let Some(entry) = known
            && i32::from(entry.depth) >= depth
            && !window.is_principal()
            && node.position.halfmoves() < 90
            && entry.decides(beta)
        {
            return entry.score;
        }
        let static_score = (!node.is_check).then(|| self.tables.evaluator.evaluate(&node.position));
        self.static_scores[ply] = static_score;
        self.tables.killers[ply + 1] = [0; 2];
        if let Some(static_score) = static_score
            && !window.is_principal()
            && beta.abs() < MIN_MATE
        {
            let is_better_guess = |entry: &Entry| entry.decides(static_score) && entry.score.abs() < MIN_MATE;
            let guess = known
                .filter(is_better_guess)
                .map_or(static_score, |entry| entry.score);
            if let Some(score) = self.early_cutoff(node, depth, guess, beta) {
                return score;
            }
        }
        let known = known.map_or(0, |entry| entry.best);
        // A node that earlier iterations never reached is seldom important, and its moves are badly ordered.
        depth -= i32::from(known == 0 && depth >= 4);
        self.search_moves(node, depth, window, known)
    }

    /// Whether the mover's position is better than at their last turn.
    fn is_improving(&self, ply: usize) -> bool {
        ply < 2 || self.static_scores[ply] > self.static_scores[ply - 2]
    }

    /// The score, if the mover is so far ahead that no move need be searched.
    fn early_cutoff(&mut self, node: &Node, depth: i32, guess: i32, beta: i32) -> Option<i32> {
        let position = &node.position;
        // With pawns alone, having to move is too often what loses.
        if guess < beta || !(position.us() & !position.board().pawns()).more_than_one() {
            return None;
        }
        let margin = MARGIN_PER_PLY * depth - MARGIN_PER_PLY / 2 * i32::from(self.is_improving(node.ply));
        if depth <= MAX_PRUNING_DEPTH && guess - margin >= beta {
            return Some(guess.midpoint(beta));
        }
        // Null-move pruning: if even passing is good enough, some move will be.
        let may_pass = depth >= 3 && node.earlier[0] != NO_MOVE;
        let passed = may_pass.then(|| node.passed())??;
        let window = Window {
            alpha: beta - 1,
            beta,
            expects_cutoff: true,
        };
        let reduction = 3 + depth / 4 + ((guess - beta) / 200).min(2);
        let score = self.score_child(&passed, depth - reduction, window);
        (score >= beta).then_some(if score < MIN_MATE { score } else { beta })
    }

    fn search_moves(&mut self, node: &Node, depth: i32, mut window: Window, known: u16) -> i32 {
        let (position, ply) = (&node.position, node.ply);
        let is_principal = window.is_principal();
        let is_improving = self.is_improving(ply);
        let mut moves = MoveList::new();
        let mut picker = Picker::new(known, self.tables.killers[ply], &mut moves);
        let mut in_vain = ArrayVec::<Move, 32>::new();
        let mut entry = Entry {
            key: node.key,
            best: known,
            depth: depth as u8,
            bound: Bound::AtMost,
            score: -MATE,
        };
        let mut searched = 0;
        while let Some(played) = picker.next(node, &self.tables.history) {
            let is_quiet = gain(played) == 0;
            // Nothing is pruned until a move avoids mate, nor while only a mate would do.
            let may_prune = entry.score > -MIN_MATE && window.alpha < MIN_MATE && depth <= MAX_PRUNING_DEPTH;
            let static_score = self.static_scores[ply].filter(|_| may_prune && !is_principal);
            let is_futile = static_score.is_some_and(|static_score| {
                searched >= (3 + depth * depth) / (2 - i32::from(is_improving))
                    || static_score + MARGIN_PER_PLY * (depth + 1) <= window.alpha
            });
            if is_futile {
                picker.skip_quiet_moves(position);
            }
            let mut child = node.clone();
            if !child.play(node, played) {
                continue;
            }
            let affordable = if is_quiet { 25 * depth * depth } else { 110 * depth };
            if static_score.is_some()
                && (is_quiet && is_futile && !child.is_check
                    || (!child.is_check || depth == 1) && loses_more_than(affordable, position, played))
            {
                continue;
            }
            let score = if searched == 0 {
                self.score_child(&child, depth - 1, window)
            } else {
                let mut reduction = 0;
                if depth >= 3 && is_quiet && !node.is_check {
                    reduction = late_move_reduction(depth, searched) + i32::from(window.expects_cutoff)
                        - i32::from(is_principal)
                        - i32::from(child.is_check)
                        - self.tables.history.score(node, played) / (LIMIT / 2);
                }
                self.score_later_child(&child, depth - 1, reduction.min(depth - 2).max(0), window)
            };
            searched += 1;
            if self.is_aborted {
                return 0;
            }
            entry.score = entry.score.max(score);
            if score > window.alpha {
                window.alpha = score;
                entry.best = packed(played);
                entry.bound = Bound::Exact;
                if is_principal {
                    self.extend_line(ply, played);
                }
            }
            if score >= window.beta {
                entry.bound = Bound::AtLeast;
                if is_quiet {
                    self.remember_refutation(node, played, &in_vain, depth);
                }
                break;
            }
            if is_quiet && !in_vain.is_full() {
                in_vain.push(played);
            }
        }
        if searched == 0 {
            return if node.is_check { node.mated() } else { 0 };
        }
        self.tables.transpositions.put(entry, ply);
        entry.score
    }

    /// A move after the first is only shown to be no better, less deeply by `reduction`, unless that fails.
    fn score_later_child(&mut self, child: &Node, depth: i32, reduction: i32, window: Window) -> i32 {
        let narrow = Window {
            beta: window.alpha + 1,
            expects_cutoff: window.expects_cutoff && reduction == 0,
            ..window
        };
        let mut score = self.score_child(child, depth - reduction, narrow);
        if score > window.alpha && reduction > 0 {
            score = self.score_child(child, depth, narrow);
        }
        if score > window.alpha && window.is_principal() {
            score = self.score_child(child, depth, window);
        }
        score
    }

    fn extend_line(&mut self, ply: usize, played: Move) {
        let (line, below) = self.tables.lines[ply..]
            .split_first_mut()
            .expect("there is a line for each ply");
        line.clear();
        line.extend([played].iter().chain(&below[0]));
    }

    fn remember_refutation(&mut self, node: &Node, played: Move, in_vain: &[Move], depth: i32) {
        let killers = &mut self.tables.killers[node.ply];
        if killers[0] != packed(played) {
            *killers = [packed(played), killers[0]];
        }
        self.tables.history.learn(node, played, in_vain, depth);
    }
}

/// About 0.8 + ln(depth) × ln(earlier moves) / 2.4, in whole numbers so that all machines agree.
#[inline]
fn late_move_reduction(depth: i32, searched: i32) -> i32 {
    let log = |number: i32| i64::from(number).pow(4).ilog2() as i32;
    (64 + log(depth) * log(searched)) / 80
}
