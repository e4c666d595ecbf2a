//! How a position is varied each time that it is drawn.

use chessmarro_chess::{Context, FenFields, History};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The same for every position of a series.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Variations {
    pub seed: u64,
    pub mirror: bool,
    pub context_dropout: f64,
}

/// Of one position. The default changes nothing.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Variation {
    /// Swap left and right, if the position allows it.
    pub flips: bool,
    /// The whole context, and then each of its five parts.
    drops: [bool; 6],
}

impl Variations {
    /// For the position at this place in the series.
    #[inline]
    pub fn at(self, place: u64) -> Variation {
        if !self.mirror && self.context_dropout == 0.0 {
            return Variation::default();
        }
        let draws = xxh3_64_with_seed(&place.to_le_bytes(), self.seed).to_le_bytes();
        Variation {
            flips: self.mirror && draws[0] & 1 == 1,
            drops: std::array::from_fn(|part| f64::from(draws[1 + part]) < 256.0 * self.context_dropout),
        }
    }
}

impl Variation {
    /// Makes parts of the context unknown. Dropping the whole of it leaves what a bare FEN has.
    pub fn drop_parts(self, fields: FenFields, mut context: Context) -> (Option<FenFields>, Context) {
        let [whole, history, opponent, clock, time_control, of_fen] = self.drops;
        if whole || history {
            context.history = History::default();
        }
        context.opponent_rating.take_if(|_| whole || opponent);
        context.clock.take_if(|_| whole || clock);
        context.time_control.take_if(|_| whole || time_control);
        ((!of_fen).then_some(fields), context)
    }
}
