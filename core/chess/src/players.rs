//! What is known of a game's players: their ratings and their time.

use std::fmt;
use std::num::NonZeroU32;
use std::str::FromStr;

use shakmaty::{ByColor, Color};

pub const MAX_RATING: u16 = 4_000;
/// Given in place of a rating, it asks for the strongest play that a network knows.
pub const BEST_PLAY: u16 = u16::MAX;
/// The rating that goes with best play: about the highest that many games have.
pub const TOP_RATING: u16 = 2_800;

/// Reads a rating to play like, or `best` as [`BEST_PLAY`].
///
/// # Errors
/// With what to give instead.
pub fn parse_elo(text: &str) -> Result<u16, &'static str> {
    if text.eq_ignore_ascii_case("best") {
        return Ok(BEST_PLAY);
    }
    let rating = text.parse().ok();
    rating
        .filter(|rating| (1..=MAX_RATING).contains(rating))
        .ok_or("give a rating from 1 to 4000, or best")
}

/// Any of it may be unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Players {
    pub ratings: ByColor<Option<u16>>,
    /// The seconds that each has left.
    pub clocks: ByColor<Option<f32>>,
    pub time_control: Option<TimeControl>,
    /// Whether both play the best moves, as in a puzzle.
    pub is_best_play: bool,
}

/// The same from the side to move, as a user gives it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Situation {
    pub rating: Option<u16>,
    pub opponent_rating: Option<u16>,
    /// The mover's seconds left.
    pub clock: Option<f32>,
    pub time_control: Option<TimeControl>,
}

impl Situation {
    /// # Errors
    /// For a rating or a clock that no game has.
    pub fn players(self, mover: Color) -> Result<Players, &'static str> {
        let is_rating = |rating| (1..=MAX_RATING).contains(&rating);
        if !self
            .rating
            .is_none_or(|rating| rating == BEST_PLAY || is_rating(rating))
        {
            return Err("elo must be from 1 to 4000, or best");
        }
        if !self.opponent_rating.is_none_or(is_rating) {
            return Err("the opponent's rating must be from 1 to 4000");
        }
        if !self
            .clock
            .is_none_or(|seconds| (0.0..f32::INFINITY).contains(&seconds))
        {
            return Err("the clock must be a number of seconds, from 0 up");
        }
        let mut players = Players {
            time_control: self.time_control,
            ..Players::default()
        };
        *players.ratings.get_mut(mover) = self.rating;
        *players.ratings.get_mut(!mover) = self.opponent_rating;
        *players.clocks.get_mut(mover) = self.clock;
        Ok(players)
    }
}

/// Whole seconds for the game and for each move, written `600+5`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimeControl {
    pub base: NonZeroU32,
    pub increment: u16,
}

impl TimeControl {
    /// `None` unless there is some time to start with.
    pub fn of_seconds(base: f32, increment: f32) -> Option<Self> {
        let is_sound = base.is_finite() && increment.is_finite() && increment >= 0.0;
        Some(TimeControl {
            base: NonZeroU32::new(base.ceil() as u32).filter(|_| is_sound)?,
            increment: increment.round() as u16,
        })
    }

    /// The seconds that a player has for 40 moves, by which Lichess tells its speeds apart.
    pub fn seconds_for_forty_moves(self) -> u32 {
        self.base.get().saturating_add(40 * u32::from(self.increment))
    }
}

/// Of a PGN tag with several periods, as in `40/7200:3600`, the first counts.
impl FromStr for TimeControl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let read = || {
            let period = text.split(':').next()?.rsplit('/').next()?;
            let (base, increment) = period.split_once('+').unwrap_or((period, "0"));
            TimeControl::of_seconds(base.trim().parse().ok()?, increment.trim().parse().ok()?)
        };
        read().ok_or("give seconds for the game and for each move, such as 600+5")
    }
}

impl fmt::Display for TimeControl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}+{}", self.base, self.increment)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_control_reads_as_pgn_writes_it() {
        let read = |text: &str| {
            text.parse::<TimeControl>()
                .ok()
                .map(|control| control.to_string())
        };
        assert_eq!(read("600+5").unwrap(), "600+5");
        assert_eq!(read("180").unwrap(), "180+0");
        assert_eq!(read("40/7200+30:3600").unwrap(), "7200+30");
        for unknown in ["", "-", "?", "blitz", "0+0", "-5", "inf", "60+nan"] {
            assert_eq!(read(unknown), None, "{unknown}");
        }
    }
}
