//! The search at the root: iterative deepening, for one line or several.

use std::cell::RefCell;
use std::time::Duration;

use chessmarro_chess::game::Game;
use shakmaty::{Chess, Move};

use super::alpha_beta::{AlphaBeta, Tables};
use super::evaluate::Evaluator;
use super::exchange;
use super::nnue::Nnue;
use super::node::Node;
use super::scores::{MATE, MIN_MATE, score_of};
use crate::analysis::{Line, Score, SearchResult, normalise_shares};
use crate::limits::{Deadline, Limits};

const MAX_DEPTH: u8 = 100;
/// In centipawns, to either side of a move's last score.
const FIRST_WINDOW: i32 = 30;
/// A move that is so many centipawns worse gets 1/e of the better one's share.
const CENTIPAWNS_PER_LOGIT: f32 = 50.0;

/// The engine, with what it remembers from move to move.
pub struct Classic {
    tables: Tables,
}

/// One of the root's moves. It has a line once it has a score.
struct Candidate {
    played: Move,
    score: i32,
    line: Vec<Move>,
}

impl Classic {
    /// An engine with a transposition table of this size.
    pub fn new(megabytes: usize) -> Self {
        Classic {
            tables: Tables::new(megabytes, Evaluator::Full(Nnue::new())),
        }
    }

    /// One that only counts material, for finding what a move gives away at once.
    pub(crate) fn counting_material() -> Self {
        Classic {
            tables: Tables::new(0, Evaluator::Material),
        }
    }

    /// Makes it play as a new one would.
    pub fn forget(&mut self) {
        self.tables.clear();
    }

    /// With no clock, and no reports.
    pub fn search(&mut self, game: &Game, limits: &Limits) -> SearchResult {
        self.think(game, limits, &|| Duration::ZERO, &mut |_| {})
    }

    /// Searches one ply deeper at a time, and tells `report` of each. A limit of nodes does not cut the first.
    /// `elapsed` gives the time since the search began; it is called about twice a millisecond.
    pub fn think(
        &mut self,
        game: &Game,
        limits: &Limits,
        elapsed: &dyn Fn() -> Duration,
        report: &mut dyn FnMut(&SearchResult),
    ) -> SearchResult {
        let deadline = RefCell::new(Deadline::default());
        let time_left = || deadline.borrow_mut().left(limits, elapsed());
        let must_stop = || time_left() == Some(Duration::ZERO);
        let mut candidates: Vec<_> = limits
            .allowed_moves(game.position())
            .into_iter()
            .map(|played| Candidate {
                played,
                score: 0,
                line: Vec::new(),
            })
            .collect();
        candidates.sort_by_key(|candidate| -exchange::gain(candidate.played));
        let wanted = limits.lines.max(1).min(candidates.len());
        if wanted == 0 {
            return SearchResult::default();
        }
        let root = Node::root(game.position());
        let mut search = AlphaBeta::new(&mut self.tables, game.keys(), &must_stop);
        let mut reached = 1;
        for depth in 1..=limits.depth.unwrap_or(MAX_DEPTH).clamp(1, MAX_DEPTH) {
            rank(&mut search, &root, &mut candidates, wanted, depth.into());
            if search.is_aborted {
                break;
            }
            reached = depth;
            search.max_nodes = limits.nodes.unwrap_or(u64::MAX);
            report(&result_of(&search, &candidates[..wanted], reached));
            // The next iteration would take longer than all before it.
            let is_late = time_left()
                .zip(limits.time)
                .is_some_and(|(left, time)| left < time / 2);
            let is_proved = |candidate: &Candidate| 2 * (MATE - candidate.score.abs()) + 2 <= depth.into();
            let may_end_early = limits.may_hurry && (is_late || candidates.len() == 1);
            if may_end_early || candidates[..wanted].iter().all(is_proved) {
                break;
            }
        }
        result_of(&search, &candidates[..wanted], reached)
    }

    /// Each of these moves' centipawns after the best reply and the captures that follow. Mate counts as some 30,000.
    pub(crate) fn after_replies(&mut self, game: &Game, moves: &[Move]) -> Vec<i32> {
        let mut search = AlphaBeta::new(&mut self.tables, game.keys(), &|| false);
        let root = Node::root(game.position());
        moves
            .iter()
            .map(|&played| search.score_move(&root, played, 2, [-MATE, MATE]))
            .collect()
    }

    /// For each depth from 1 up, the centipawns and the best reply of that depth's moves. A move that is far worse
    /// than an earlier one gets only a bound. The depths that do not fit in `max_nodes` are left out.
    pub(crate) fn score_moves(
        &mut self,
        position: &Chess,
        moves_by_depth: &[&[Move]],
        max_nodes: u64,
    ) -> Vec<Vec<(i32, Option<Move>)>> {
        const FAR_WORSE: i32 = 400;
        self.forget();
        let root = Node::root(position);
        let mut search = AlphaBeta::new(&mut self.tables, &[root.key], &|| false);
        search.max_nodes = max_nodes;
        let at_depth = |(depth, moves): (i32, &&[Move])| {
            let mut alpha = -MATE;
            let score = |&played: &Move| {
                let score = search.score_move(&root, played, depth, [alpha, MATE]);
                alpha = alpha.max(score.min(MIN_MATE) - FAR_WORSE);
                (score, search.tables.lines[1].first().copied())
            };
            let scored = moves.iter().map(score).collect();
            (!search.is_aborted).then_some(scored)
        };
        (1..).zip(moves_by_depth).map_while(at_depth).collect()
    }

    /// A position's worth once the captures are played out.
    pub(crate) fn quiet_score(&mut self, position: &Chess) -> Score {
        let mut search = AlphaBeta::new(&mut self.tables, &[], &|| false);
        score_of(search.quiesce(&Node::root(position), -MATE, MATE, None))
    }
}

/// Brings the `wanted` best to the front, in order. A move need only be shown to be no better than the last of them.
fn rank(search: &mut AlphaBeta, root: &Node, candidates: &mut [Candidate], wanted: usize, depth: i32) {
    for number in 0..candidates.len() {
        let Candidate { played, score, .. } = candidates[number];
        let (floor, guess) = if number < wanted {
            (-MATE, score)
        } else {
            (candidates[wanted - 1].score, candidates[wanted - 1].score)
        };
        if number >= wanted && search.score_move(root, played, depth, [floor, floor + 1]) <= floor {
            if search.is_aborted {
                return;
            }
            continue;
        }
        let score = exact_score(search, root, played, depth, floor, guess);
        if search.is_aborted {
            return;
        }
        if score > floor {
            candidates[number].score = score;
            candidates[number].line = [&[played], search.tables.lines[1].as_slice()].concat();
            let place = candidates[..number.min(wanted)].partition_point(|better| better.score >= score);
            candidates[place..=number].rotate_right(1);
        }
    }
}

/// A move's score, if it is above `floor`. A narrow window around a guess is searched sooner, and widened if it misses.
fn exact_score(search: &mut AlphaBeta, root: &Node, played: Move, depth: i32, floor: i32, guess: i32) -> i32 {
    let mut width = if depth >= 5 { FIRST_WINDOW } else { 2 * MATE };
    let mut window = [guess - width, guess + width];
    loop {
        let [alpha, beta] = window.map(|bound| bound.clamp(floor, MATE));
        let score = search.score_move(root, played, depth, [alpha, beta]);
        width *= 3;
        if search.is_aborted || score < beta && (score > alpha || alpha == floor) {
            return score;
        }
        window = if score >= beta {
            [alpha, score + width]
        } else {
            [score - width, beta]
        };
    }
}

fn result_of(search: &AlphaBeta, best: &[Candidate], depth: u8) -> SearchResult {
    let line = |candidate: &Candidate| Line {
        moves: if candidate.line.is_empty() {
            vec![candidate.played]
        } else {
            candidate.line.clone()
        },
        score: score_of(candidate.score),
        visits: 0,
        share: ((candidate.score - best[0].score).min(0) as f32 / CENTIPAWNS_PER_LOGIT).exp(),
    };
    let mut lines: Vec<_> = best.iter().map(line).collect();
    normalise_shares(&mut lines);
    let nodes = search.nodes;
    let deepest = search.deepest as u32;
    SearchResult {
        lines,
        nodes,
        new_nodes: nodes,
        depth: depth.into(),
        deepest,
        elapsed: Duration::ZERO,
    }
}
