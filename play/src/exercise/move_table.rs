//! `classic`'s score for every legal move, all from one depth, so that they can be compared.

use std::time::Duration;

use chessmarro_engine::{Classic, Limits, Line};
use shakmaty::Move;

use chessmarro_chess::game::Game;

/// Each further depth multiplies the nodes so far by about this.
const GROWTH: u64 = 2;

/// The best move first.
pub(crate) struct MoveTable(pub Vec<Line>);

impl MoveTable {
    /// The deepest that about so many nodes reach. The game must not be over.
    pub fn of(classic: &mut Classic, game: &Game, nodes: u64) -> Self {
        let mut limits = Limits::nodes(3 * nodes);
        limits.lines = usize::MAX;
        let mut lines = Vec::new();
        classic.forget();
        classic.think(game, &limits, &|| Duration::ZERO, &mut |whole_depth| {
            lines.clone_from(&whole_depth.lines);
            if 2 * GROWTH * whole_depth.nodes > 3 * nodes {
                limits.signals.stop();
            }
        });
        MoveTable(lines)
    }

    pub fn best(&self) -> &Line {
        &self.0[0]
    }

    /// The win probability that a line's move gives up, from 0 to 1.
    pub fn loss(&self, line: &Line) -> f32 {
        (self.best().score.chance() - line.score.chance()).max(0.0)
    }

    pub fn line_of(&self, played: Move) -> &Line {
        let found = self.0.iter().find(|line| line.moves[0] == played);
        found.expect("every legal move has a line")
    }

    /// The moves that lose less than `good`, if every other loses at least `bad`. Only then can any move be marked
    /// with confidence.
    pub fn clearly_best(&self, good: f32, bad: f32) -> Option<Vec<Move>> {
        let count = self.0.iter().take_while(|line| self.loss(line) < good).count();
        let is_clear = self.loss(self.0.get(count)?) >= bad;
        is_clear.then(|| self.0[..count].iter().map(|line| line.moves[0]).collect())
    }
}
