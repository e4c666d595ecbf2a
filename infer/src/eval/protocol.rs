//! The positions that the Maia papers score on.

use chessmarro_data::Row;
use chessmarro_model::score::FIRST_PLY_AFTER_OPENING;

/// A game is cut at the first ply whose mover has fewer seconds than this.
const MIN_SECONDS: f32 = 30.0;

pub(super) const MAIA_IN_WORDS: &str = "from ply 10, until a player has under 30 seconds";

/// It is shown a suite's rows in their order.
#[derive(Default)]
pub(super) struct MaiaProtocol {
    game: Option<Game>,
    earlier_without_clocks: u64,
}

struct Game {
    id: Option<(usize, i64)>,
    has_clock: bool,
    is_cut: bool,
}

impl MaiaProtocol {
    /// `part` is the suite's part that the row is of.
    pub fn keeps(&mut self, row: &Row, part: usize) -> bool {
        let id = row.game.map(|game| (part, game));
        if let Some(ended) = self.game.take_if(|game| id.is_none() || game.id != id) {
            self.earlier_without_clocks += u64::from(!ended.has_clock);
        }
        let game = self.game.get_or_insert(Game {
            id,
            has_clock: false,
            is_cut: false,
        });
        if let Some(seconds) = row.context.clock {
            // A player's first clock is the time control's base.
            let base = row
                .context
                .time_control
                .map_or(seconds, |control| control.base.get() as f32);
            game.has_clock = true;
            game.is_cut |= seconds.min(base) < MIN_SECONDS;
        }
        !game.is_cut && row.fen.ply() >= FIRST_PLY_AFTER_OPENING
    }

    /// Those that could not be cut.
    pub fn games_without_clocks(&self) -> u64 {
        self.earlier_without_clocks + u64::from(self.game.as_ref().is_some_and(|game| !game.has_clock))
    }
}
