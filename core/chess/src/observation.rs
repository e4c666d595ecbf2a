//! All that a network may be told about a position.

use std::sync::Arc;
use std::time::Duration;

use shakmaty::{Chess, Move};

use crate::encoding::Planes;

/// A network's input. Everything but the position may be unknown.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Observation {
    pub planes: Planes,
    pub history: Option<Arc<History>>,
    /// The mover's rating.
    pub rating: Option<u16>,
    pub opponent_rating: Option<u16>,
    /// The mover's time left.
    pub clock: Option<Duration>,
}

/// The game before a position: playing `moves` from `start` leads to it.
#[derive(Clone, Debug, PartialEq)]
pub struct History {
    pub start: Chess,
    pub moves: Vec<Move>,
}

impl Observation {
    /// The position, with the rest unknown.
    #[inline]
    pub fn of(position: &Chess) -> Self {
        Planes::of(position).into()
    }

    #[inline]
    #[must_use]
    pub fn with_rating(self, rating: Option<u16>) -> Self {
        Observation { rating, ..self }
    }
}

impl From<Planes> for Observation {
    #[inline]
    fn from(planes: Planes) -> Self {
        Observation {
            planes,
            history: None,
            rating: None,
            opponent_rating: None,
            clock: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rating_is_the_movers_and_changes_nothing_else() {
        let plain = Observation::of(&Chess::new());
        let rated = plain.clone().with_rating(Some(1500));
        assert_eq!((rated.rating, rated.opponent_rating), (Some(1500), None));
        assert_eq!(rated.planes, Planes::of(&Chess::new()));
        assert_eq!(rated.with_rating(None), plain);
    }
}
