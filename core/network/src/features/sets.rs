//! The named sets of planes that a network may read beyond the position. All are as the mover sees the
//! board, and what is unknown is all zeros.

use std::fmt;
use std::str::FromStr;

use chessmarro_chess::game::Game;
use chessmarro_chess::{HISTORY_PLIES, Observation};
use serde::{Deserialize, Serialize};
use shakmaty::{ByColor, Square};
use strum::IntoEnumIterator;

use super::geometry::square_bit;
use super::lc0;

const LOWEST_RATING_STEP: u16 = 600;
const RATING_STEP: u16 = 200;

/// A number becomes one full plane of several: that of the range which it is in.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    strum::Display,
    strum::EnumIter,
    strum::IntoStaticStr,
    Serialize,
    Deserialize,
)]
#[strum(serialize_all = "snake_case")]
pub enum InputSet {
    /// For each of the last moves, the latest first: the squares left, reached and captured on.
    Moves,
    /// The opponent's rating: under 800, under 1000, and so on to 2800 or more.
    Opponent,
    /// The mover's seconds: under 4, under 8, and so on to 1024 or more.
    Clock,
    /// The seconds for 40 moves: under 64, under 128, and so on to 4096 or more.
    TimeControl,
    /// The rooks that may still castle.
    Castling,
    /// Full if the game has had the position before.
    Repetition,
    /// The plies since a capture or a pawn move: 1, under 4, under 8, and so on to 64 or more.
    FiftyMoves,
    /// Full if the best move is wanted, and not a player's.
    BestPlay,
    /// All that a network of Lc0's reads. A tower cannot name it.
    Lc0,
}

impl InputSet {
    pub const fn planes(self) -> usize {
        match self {
            InputSet::Moves => 3 * HISTORY_PLIES,
            InputSet::Opponent => 12,
            InputSet::Clock => 10,
            InputSet::TimeControl => 8,
            InputSet::FiftyMoves => 7,
            InputSet::Castling | InputSet::Repetition | InputSet::BestPlay => 1,
            InputSet::Lc0 => lc0::PLANES,
        }
    }

    /// Its planes, with bit `row × 8 + column` for a square.
    pub fn encode(self, observation: &Observation) -> Vec<u64> {
        let mut planes = vec![0; self.planes()];
        self.write(observation, &mut planes);
        planes
    }

    /// `out` is as many planes as it has, all empty.
    pub(crate) fn write(self, observation: &Observation, out: &mut [u64]) {
        let context = &observation.context;
        let bit = |square| square_bit(square, &observation.planes);
        let doublings = |number: u32, first: u32| (number / first).checked_ilog2().map_or(0, |log| log + 1);
        let full_plane = match self {
            InputSet::Moves => {
                for (played, out) in context.history.moves().zip(out.chunks_mut(3)) {
                    out[0] = bit(played.from);
                    out[1] = bit(played.to);
                    out[2] = played.captured_on().map_or(0, bit);
                }
                None
            }
            InputSet::Opponent => context
                .opponent_rating
                .map(|rating| u32::from(rating.saturating_sub(LOWEST_RATING_STEP) / RATING_STEP)),
            InputSet::Clock => context.clock.map(|seconds| doublings(seconds as u32, 4)),
            InputSet::TimeControl => context
                .time_control
                .map(|control| doublings(control.seconds_for_forty_moves(), 64)),
            InputSet::Castling => {
                let rights = observation.fen_fields.map_or(0, |fields| fields.castling);
                let rooks = [Square::H1, Square::A1, Square::H8, Square::A8];
                for (right, rook) in rooks.into_iter().enumerate() {
                    out[0] |= u64::from(rights >> right & 1) * bit(rook);
                }
                None
            }
            InputSet::Repetition => context.history.is_repeated(0).then_some(0),
            InputSet::FiftyMoves => observation
                .fen_fields
                .and_then(|fields| fields.halfmoves.checked_ilog2()),
            InputSet::BestPlay => context.is_best_play.then_some(0),
            InputSet::Lc0 => return lc0::write(observation, out),
        };
        if let Some(plane) = full_plane {
            out[(plane as usize).min(out.len() - 1)] = u64::MAX;
        }
    }

    /// The hash of its planes through a fixed game. A model's file holds it, so that a version which encoded
    /// the set in another way would refuse the model rather than play badly.
    pub fn fingerprint(self) -> String {
        const MOVES: &str = "e2e4 g8f6 e4e5 d7d5 e5d6 b8c6 d6c7 e7e6 c7d8q c6d8 g1f3 f8e7 f1e2 e8g8 f3g1 f6d5 \
                             g1f3 d5f6 f3g1 f6d5";
        let mut game = Game::default();
        let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
        for (text, ply) in MOVES.split(' ').zip(0u16..) {
            game.play(game.legal(text).expect("the game is legal"));
            let seconds = 1.6f32.powi(ply.into());
            game.players.ratings = ByColor::new_with(|_| Some(600 + 130 * ply));
            game.players.clocks = ByColor::new_with(|_| Some(seconds));
            game.players.time_control = chessmarro_chess::TimeControl::of_seconds(seconds, 1.0);
            game.players.is_best_play = ply % 3 == 0;
            for plane in self.encode(&game.observation()) {
                hasher.update(&plane.to_le_bytes());
            }
        }
        format!("{:016x}", hasher.digest())
    }
}

/// Some of the sets that a tower can name. Its text is their names, or `all`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct InputSets(u16);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no input set {:?}; the sets are {}, or all", .0, InputSets::ALL)]
pub struct UnknownInputSet(String);

impl InputSets {
    pub const ALL: InputSets = InputSets((1 << InputSet::Lc0 as u16) - 1);
    pub(crate) const LC0: InputSets = InputSets(1 << InputSet::Lc0 as u16);

    #[inline]
    pub fn contains(self, set: InputSet) -> bool {
        self.0 >> set as u16 & 1 == 1
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0 == 0
    }

    #[must_use]
    pub fn union(self, other: InputSets) -> Self {
        InputSets(self.0 | other.0)
    }

    /// In the order in which a network reads them.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = InputSet> {
        InputSet::iter().filter(move |&set| self.contains(set))
    }

    #[inline]
    pub fn planes(self) -> usize {
        self.iter().map(InputSet::planes).sum()
    }
}

impl FromIterator<InputSet> for InputSets {
    fn from_iter<I: IntoIterator<Item = InputSet>>(sets: I) -> Self {
        InputSets(sets.into_iter().fold(0, |bits, set| bits | 1 << set as u16))
    }
}

impl FromStr for InputSets {
    type Err = UnknownInputSet;

    fn from_str(text: &str) -> Result<Self, UnknownInputSet> {
        let mut sets = InputSets::default();
        for word in text.split([',', ' ', '+']).filter(|word| !word.is_empty()) {
            let name = word.to_lowercase().replace('-', "_");
            let named = InputSets::ALL.iter().find(|set| set.to_string() == name);
            sets.0 |= match named {
                Some(set) => 1 << set as u16,
                None if name == "all" => InputSets::ALL.0,
                None => return Err(UnknownInputSet(word.to_owned())),
            };
        }
        Ok(sets)
    }
}

impl fmt::Display for InputSets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<&str> = self.iter().map(Into::into).collect();
        f.write_str(&names.join(", "))
    }
}

impl From<InputSets> for String {
    fn from(sets: InputSets) -> String {
        sets.to_string()
    }
}

impl TryFrom<String> for InputSets {
    type Error = UnknownInputSet;

    fn try_from(text: String) -> Result<Self, UnknownInputSet> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_read_however_they_are_typed() {
        let sets: InputSets = "Time-Control,moves  clock".parse().unwrap();
        assert_eq!(sets.to_string(), "moves, clock, time_control");
        assert_eq!(InputSets::ALL.to_string().parse(), Ok(InputSets::ALL));
        assert!("lc0".parse::<InputSets>().is_err());
    }

    /// Stored models hold these. A set that must change needs a new name.
    #[test]
    fn no_set_has_changed() {
        let fingerprints: Vec<_> = InputSet::iter().map(InputSet::fingerprint).collect();
        assert_eq!(
            fingerprints,
            [
                "d3f6d4f7aa87638b",
                "e1c625fc9440e514",
                "a7e884718f8b65a7",
                "df457a36e79c2619",
                "117e9b3b23ff7218",
                "1457985740d365ba",
                "28bad747d0f2dec8",
                "9f55f4e6dc35ac64",
                "72f3b0301723c436"
            ]
        );
    }
}
