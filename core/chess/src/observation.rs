//! All that a network may be told about a position.

use shakmaty::{Chess, Position};

use crate::encoding::{Bitboards, Planes};
use crate::history::History;
use crate::players::{BEST_PLAY, Players, TOP_RATING, TimeControl};

/// A network's input. Everything but the planes may be unknown.
#[derive(Clone, Debug, PartialEq)]
pub struct Observation {
    pub planes: Planes,
    pub fen_fields: Option<FenFields>,
    /// The mover's rating.
    pub rating: Option<u16>,
    pub context: Context,
}

/// What a FEN says that the planes do not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FenFields {
    /// One bit each for K, Q, k and q.
    pub castling: u8,
    /// The plies since a capture or a pawn move, up to 255.
    pub halfmoves: u8,
}

/// What is known of the game around a position, and never anything later than it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Context {
    pub history: History,
    pub opponent_rating: Option<u16>,
    /// The mover's seconds left.
    pub clock: Option<f32>,
    pub time_control: Option<TimeControl>,
    /// Whether the move is a puzzle's solution or an engine's choice, and not a player's.
    pub is_best_play: bool,
}

impl Observation {
    /// The position, with the rest unknown.
    #[inline]
    pub fn of(position: &Chess) -> Self {
        let board = Bitboards::of(position);
        Observation {
            fen_fields: Some(FenFields {
                castling: board.castling,
                halfmoves: position.halfmoves().try_into().unwrap_or(u8::MAX),
            }),
            ..Planes::of_board(&board).into()
        }
    }

    /// The position in a game between these players.
    pub fn in_game(position: &Chess, history: History, players: &Players) -> Self {
        let mover = position.turn();
        let context = Context {
            history,
            opponent_rating: players
                .ratings
                .get(!mover)
                .map(|rating| if rating == BEST_PLAY { TOP_RATING } else { rating }),
            clock: *players.clocks.get(mover),
            time_control: players.time_control,
            is_best_play: players.is_best_play,
        };
        Observation::of(position)
            .with_context(context)
            .with_rating(*players.ratings.get(mover))
    }

    #[inline]
    #[must_use]
    pub fn with_context(self, context: Context) -> Self {
        Observation { context, ..self }
    }

    /// The rating may be [`BEST_PLAY`].
    #[inline]
    #[must_use]
    pub fn with_rating(mut self, rating: Option<u16>) -> Self {
        self.rating = rating;
        if rating == Some(BEST_PLAY) {
            self.rating = Some(TOP_RATING);
            self.context.is_best_play = true;
        }
        self
    }

    /// With nothing that says how well either side plays.
    #[must_use]
    pub fn without_ratings(mut self) -> Self {
        self.rating = None;
        self.context.opponent_rating = None;
        self.context.is_best_play = false;
        self
    }

    /// As it is, or else [without ratings](Self::without_ratings).
    #[must_use]
    pub fn telling_ratings(self, tells: bool) -> Self {
        if tells { self } else { self.without_ratings() }
    }
}

impl From<Planes> for Observation {
    #[inline]
    fn from(planes: Planes) -> Self {
        Observation {
            planes,
            fen_fields: None,
            rating: None,
            context: Context::default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use shakmaty::ByColor;

    use super::*;
    use crate::game::tests::game;

    #[test]
    fn each_side_is_told_its_own_rating_and_clock() {
        let mut game = game("", "e2e4");
        game.players.ratings = ByColor {
            white: Some(BEST_PLAY),
            black: Some(1_200),
        };
        game.players.clocks.black = Some(30.0);
        let black = game.observation();
        assert_eq!((black.rating, black.context.clock), (Some(1_200), Some(30.0)));
        assert!(!black.context.is_best_play);
        let white = game.until(0).observation();
        assert_eq!((white.rating, white.context.clock), (Some(TOP_RATING), None));
        assert_eq!(white.context.opponent_rating, Some(1_200));
        assert!(white.context.is_best_play);
        assert_eq!(white.without_ratings(), Observation::of(&Chess::new()));
    }
}
