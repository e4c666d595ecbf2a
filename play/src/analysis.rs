//! What a search found, with the time that it took.

use std::time::Duration;

use chessmarro_engine::{Line, Score, SearchResult};
use chessmarro_infer::Prediction;
use shakmaty::{Chess, Move, Position};

#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Analysis {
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
    pub elapsed: Duration,
}

impl Analysis {
    pub(crate) fn new(result: SearchResult, elapsed: Duration) -> Self {
        Analysis {
            lines: result.lines,
            nodes: result.nodes,
            new_nodes: result.new_nodes,
            depth: result.depth,
            deepest: result.deepest,
            elapsed,
        }
    }

    /// The first line's move.
    pub fn best(&self) -> Option<Move> {
        self.lines.first().map(|line| line.moves[0])
    }

    /// The first line's score.
    pub fn score(&self) -> Option<Score> {
        self.lines.first().map(|line| line.score)
    }

    pub fn nodes_per_second(&self) -> f64 {
        self.new_nodes as f64 / self.elapsed.as_secs_f64().max(1e-6)
    }

    /// The lines' moves with their shares, and the first one's value.
    pub fn prediction(&self, position: &Chess) -> Prediction {
        let result = if position.is_check() { -1.0 } else { 0.0 };
        let policy = self.lines.iter().map(|line| (line.uci(), line.share)).collect();
        Prediction {
            policy,
            value: Some(self.score().map_or(result, |score| score.value())),
        }
    }
}
