//! What a search found.

use std::time::Duration;

use chessmarro_chess::game::uci_moves;
use chessmarro_chess::{centipawns_of, value_of_centipawns};
use serde::{Deserialize, Serialize};
use shakmaty::uci::UciMove;
use shakmaty::{Chess, Move, Position};

/// The share of draws that a level position is taken to have.
const LEVEL_DRAWS: f32 = 0.3;

/// How good a move is for whoever plays it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Score {
    /// The expected result, in −1…1.
    Value(f32),
    /// Hundredths of a pawn.
    Centipawns(i32),
    /// Mate in this many moves; negative for being mated.
    Mate(i16),
}

impl Score {
    /// For a mate that is so many plies away: an odd number for the mover's win.
    pub(crate) fn of_plies(plies: u16) -> Self {
        let moves = plies.div_ceil(2) as i16;
        Score::Mate(if plies % 2 == 1 { moves } else { -moves })
    }

    /// The expected result, in −1…1.
    pub fn value(self) -> f32 {
        match self {
            Score::Value(value) => value,
            Score::Centipawns(centipawns) => value_of_centipawns(centipawns as f32),
            Score::Mate(moves) => {
                if moves > 0 {
                    1.0
                } else {
                    -1.0
                }
            }
        }
    }

    /// The win probability, from 0 to 1, with a draw as half a win.
    pub fn chance(self) -> f32 {
        f32::midpoint(1.0, self.value())
    }

    /// In hundredths of a pawn, on the curve that datasets use.
    pub fn centipawns(self) -> i32 {
        match self {
            Score::Centipawns(centipawns) => centipawns,
            _ => centipawns_of(self.value().clamp(-0.9999, 0.9999)).round() as i32,
        }
    }

    /// The moves to mate, if it is one.
    pub fn mate(self) -> Option<i16> {
        if let Score::Mate(moves) = self {
            Some(moves)
        } else {
            None
        }
    }

    /// Whether the mover has a proved mate.
    pub fn is_win(self) -> bool {
        self.mate().is_some_and(|moves| moves > 0)
    }

    /// Wins, draws and losses in a thousand games. Wins less losses is the value; the draws are a guess.
    pub fn wdl(self) -> [u16; 3] {
        let value = self.value().clamp(-1.0, 1.0);
        let draws = LEVEL_DRAWS * (1.0 - value * value);
        let [wins, losses] = [value, -value].map(|value| (500.0 * (1.0 + value - draws)) as u16);
        [wins, 1_000 - wins - losses, losses]
    }
}

/// A move, and the play that is expected to follow.
#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    /// At least the move itself.
    pub moves: Vec<Move>,
    /// A move that tree search never tried has the position's own value.
    pub score: Score,
    /// How often tree search tried it.
    pub visits: u32,
    /// How much the search favours it. The lines' shares add up to 1.
    pub share: f32,
}

impl Line {
    /// Its first move.
    pub fn uci(&self) -> UciMove {
        UciMove::from_standard(self.moves[0])
    }

    /// All its moves, in UCI.
    pub fn uci_texts(&self) -> Vec<String> {
        uci_moves(&self.moves).iter().map(UciMove::to_string).collect()
    }
}

/// A search's lines, and what they cost.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SearchResult {
    /// The best first. There are none after mate or stalemate.
    pub lines: Vec<Line>,
    /// The nodes behind them, those kept from earlier searches included.
    pub nodes: u64,
    /// Those of this search alone.
    pub new_nodes: u64,
    /// In plies: the last iteration's, or the mean over a tree's leaves.
    pub depth: u32,
    /// The most plies of any line looked at.
    pub deepest: u32,
    /// As a [`Player`](crate::Player) timed it.
    pub elapsed: Duration,
}

impl SearchResult {
    /// The first line's move.
    pub fn best(&self) -> Option<Move> {
        self.lines.first().map(|line| line.moves[0])
    }

    /// The first line's score.
    pub fn score(&self) -> Option<Score> {
        self.lines.first().map(|line| line.score)
    }

    /// That as a value, or else the result of the game, which has ended in `position`.
    pub fn value(&self, position: &Chess) -> f32 {
        self.score().map_or(value_with_no_move(position), Score::value)
    }

    pub fn nodes_per_second(&self) -> f64 {
        self.new_nodes as f64 / self.elapsed.as_secs_f64().max(1e-6)
    }
}

pub(crate) fn value_with_no_move(position: &Chess) -> f32 {
    if position.is_check() { -1.0 } else { 0.0 }
}

/// Scales shares to add up to 1. A proved mate gets all, and a proved loss none while there is a choice.
pub(crate) fn normalise_shares(lines: &mut [Line]) {
    let Some(best) = lines.first().map(|line| line.score) else {
        return;
    };
    for line in lines.iter_mut() {
        line.share = match (best, line.score) {
            (Score::Mate(_), score) => f32::from(score == best),
            (_, Score::Mate(_)) => 0.0,
            _ => line.share.max(1e-20),
        };
    }
    let total: f32 = lines.iter().map(|line| line.share).sum();
    for line in lines {
        line.share /= total;
    }
}
