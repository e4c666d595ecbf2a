//! `classic`, an alpha-beta engine that needs no network.

mod alpha_beta;
mod evaluate;
pub(crate) mod exchange;
mod picker;
mod table;

use alpha_beta::{AlphaBeta, Node};
use evaluate::Judge;
use shakmaty::{Chess, Move, Position};
use table::Table;

use crate::analysis::{Analysis, Line, Score, settle_shares};
use crate::game::Game;
use crate::limits::{Limits, Stopwatch};

const MOST_PLIES: usize = 120;
const MOST_DEPTH: u8 = 100;
/// Less the plies until it, the score of a mate.
const MATE: i32 = 30_000;
const LEAST_MATE: i32 = MATE - 1_000;
/// A move that is so many centipawns worse gets 1/e of the better one's share.
const CENTIPAWNS_PER_LOGIT: f32 = 50.0;

/// The engine, with what it remembers from move to move.
pub struct Classic {
    table: Table,
    judge: Judge,
    /// By ply, the two quiet moves that last refuted something.
    killers: [[u16; 2]; MOST_PLIES],
    /// By side.
    history: Box<[picker::History; 2]>,
    /// By ply, the best line from there.
    lines: Vec<Vec<Move>>,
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
            table: Table::new(megabytes),
            judge: Judge::new(),
            killers: [[0; 2]; MOST_PLIES],
            history: Box::new([[0; 4096]; 2]),
            lines: vec![Vec::new(); MOST_PLIES],
        }
    }

    /// Makes it play as a new one would.
    pub fn forget(&mut self) {
        self.table.clear();
        self.killers.fill([0; 2]);
        self.history.as_flattened_mut().fill(0);
    }

    /// Searches one ply deeper at a time, and tells `report` of each. A limit of nodes does not cut the first.
    pub fn think(&mut self, game: &Game, limits: &Limits, report: &mut dyn FnMut(&Analysis)) -> Analysis {
        let stopwatch = Stopwatch::start(limits);
        let legal = game
            .position()
            .legal_moves()
            .into_iter()
            .filter(|&played| limits.allows(played));
        let mut candidates: Vec<_> = legal
            .map(|played| Candidate {
                played,
                score: 0,
                line: Vec::new(),
            })
            .collect();
        candidates.sort_by_key(|candidate| -exchange::gain(candidate.played));
        let wanted = limits.lines.max(1).min(candidates.len());
        if wanted == 0 {
            return Analysis::default();
        }
        self.history
            .as_flattened_mut()
            .iter_mut()
            .for_each(|count| *count /= 2);
        let mut search = AlphaBeta::new(self, game.keys(), &stopwatch);
        let mut reached = 1;
        for depth in 1..=limits.depth.unwrap_or(MOST_DEPTH).clamp(1, MOST_DEPTH) {
            rank(&mut search, game, &mut candidates, wanted, depth.into());
            if search.is_aborted {
                break;
            }
            reached = depth;
            search.most_nodes = limits.nodes.unwrap_or(u64::MAX);
            report(&analysis(&search, &candidates[..wanted], reached, &stopwatch));
            // The next iteration would take longer than all before it.
            let is_late = stopwatch
                .left()
                .zip(limits.time)
                .is_some_and(|(left, time)| left < time / 2);
            let is_proved = |candidate: &Candidate| 2 * (MATE - candidate.score.abs()) + 2 <= depth.into();
            if candidates[..wanted].iter().all(is_proved)
                || limits.may_hurry && (is_late || candidates.len() == 1)
            {
                break;
            }
        }
        analysis(&search, &candidates[..wanted], reached, &stopwatch)
    }

    /// Each of these moves' centipawns after the best reply and the captures that follow. Mate counts as some 30,000.
    pub(crate) fn after_replies(&mut self, game: &Game, moves: &[Move]) -> Vec<i32> {
        let limits = Limits::default();
        let stopwatch = Stopwatch::start(&limits);
        let mut search = AlphaBeta::new(self, game.keys(), &stopwatch);
        moves
            .iter()
            .map(|&played| search.try_move(game, played, 2, -MATE).0)
            .collect()
    }

    /// A position's worth once the captures are played out.
    pub(crate) fn glance(&mut self, position: &Chess) -> Score {
        let limits = Limits::default();
        let stopwatch = Stopwatch::start(&limits);
        score_of(AlphaBeta::new(self, &[], &stopwatch).quiesce(&Node::root(position), -MATE, MATE, None))
    }
}

/// Brings the `wanted` best to the front, in order. A move need only be shown to be no better than the last of them.
fn rank(search: &mut AlphaBeta, game: &Game, candidates: &mut [Candidate], wanted: usize, depth: i32) {
    for number in 0..candidates.len() {
        let alpha = if number < wanted {
            -MATE
        } else {
            candidates[wanted - 1].score
        };
        let (score, line) = search.try_move(game, candidates[number].played, depth, alpha);
        if search.is_aborted {
            return;
        }
        if score > alpha {
            candidates[number].score = score;
            candidates[number].line = line;
            let place = candidates[..number.min(wanted)].partition_point(|better| better.score >= score);
            candidates[place..=number].rotate_right(1);
        }
    }
}

pub(crate) fn score_of(score: i32) -> Score {
    if score.abs() >= LEAST_MATE {
        Score::of_plies((MATE - score.abs()) as u16)
    } else {
        Score::Centipawns(score)
    }
}

fn analysis(search: &AlphaBeta, best: &[Candidate], depth: u8, stopwatch: &Stopwatch) -> Analysis {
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
    settle_shares(&mut lines);
    let nodes = search.nodes;
    let deepest = search.deepest as u32;
    Analysis {
        lines,
        nodes,
        new_nodes: nodes,
        depth: depth.into(),
        deepest,
        elapsed: stopwatch.elapsed(),
    }
}
