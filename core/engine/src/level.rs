//! Six strengths of play, whose mistakes are of a kind that people make.

use std::fmt;
use std::str::FromStr;

use chessmarro_chess::BEST_PLAY;
use chessmarro_chess::game::Game;
use rand::Rng;
use serde::Serialize;
use shakmaty::{Move, Position};

use crate::analysis::Line;
use crate::classic::{Classic, score_of};
use crate::limits::Limits;
use crate::sampling::Sampling;

/// A mistake is one of so many moves that come after the best few.
const PLAUSIBLE_MISTAKES: usize = 4;
/// From this level on, a player knows how to mate a lone king, which takes `classic` so many nodes a move.
const FIRST_TO_FINISH: Level = Level(3);
const FINISHING_NODES: u64 = 60_000;

/// From 1, a beginner, to 6, full strength.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Level(u8);

struct Handicap {
    /// The most that a network searches, and that `classic` does.
    nodes: [u64; 2],
    best_few: usize,
    temperature: f32,
    mistake_rate: f64,
    /// The most centipawns that a move may lose to the best reply. A queen is 950.
    max_loss: i32,
    /// Measured with `starter`; see docs/accuracy.md.
    rating: u16,
}

/// How a level strays from the best move.
#[derive(Clone, Copy)]
pub(crate) struct Noise {
    temperature: f32,
    mistake_rate: f64,
}

/// For a network that knows every strength: the Lichess rating whose moves it is asked for, and the temperature.
const BY_RATING: [(u16, f32); 6] = [
    (800, 1.5),
    (1_100, 1.0),
    (1_400, 0.7),
    (1_700, 0.4),
    (2_100, 0.25),
    (BEST_PLAY, 0.0),
];

#[rustfmt::skip]
const HANDICAPS: [Handicap; 6] = [
    Handicap { nodes: [1, 1],             best_few: 8, temperature: 3.0,  mistake_rate: 0.30, max_loss: 450, rating: 900 },
    Handicap { nodes: [1, 300],           best_few: 5, temperature: 1.5,  mistake_rate: 0.15, max_loss: 400, rating: 1_260 },
    Handicap { nodes: [1, 2_000],         best_few: 3, temperature: 0.9,  mistake_rate: 0.06, max_loss: 350, rating: 1_460 },
    Handicap { nodes: [4, 8_000],         best_few: 3, temperature: 0.4,  mistake_rate: 0.03, max_loss: 250, rating: 1_630 },
    Handicap { nodes: [32, 40_000],       best_few: 2, temperature: 0.25, mistake_rate: 0.01, max_loss: 200, rating: 2_090 },
    Handicap { nodes: [256, 400_000],     best_few: 1, temperature: 0.0,  mistake_rate: 0.0,  max_loss: 600, rating: 2_300 },
];

impl Level {
    /// The weakest first.
    pub const ALL: [Level; 6] = [Level(1), Level(2), Level(3), Level(4), Level(5), Level(6)];
    /// Full strength: it takes all the time or nodes that it is given.
    pub(crate) const FULL: Level = Level(6);

    /// From 1 to 6.
    pub fn number(self) -> u8 {
        self.0
    }

    /// What `starter` was measured at on this level, on the scale of Stockfish's `UCI_Elo`.
    pub fn rating(self) -> u16 {
        self.handicap().rating
    }

    /// The level whose rating is nearest.
    pub fn nearest(rating: u16) -> Level {
        Level::ALL
            .into_iter()
            .min_by_key(|level| level.rating().abs_diff(rating))
            .expect("there are levels")
    }

    fn handicap(self) -> &'static Handicap {
        &HANDICAPS[usize::from(self.0) - 1]
    }

    /// The most that a network, or `classic`, searches for a move.
    pub fn nodes(self, is_classic: bool) -> u64 {
        self.handicap().nodes[usize::from(is_classic)]
    }

    /// How many moves it chooses from.
    pub(crate) fn lines(self) -> usize {
        if self == Level::FULL {
            1
        } else {
            self.handicap().best_few + PLAUSIBLE_MISTAKES
        }
    }

    pub(crate) fn plays_like(self) -> u16 {
        BY_RATING[usize::from(self.0) - 1].0
    }

    pub(crate) fn noise(self, trusts_ratings: bool) -> Noise {
        if trusts_ratings {
            Noise {
                temperature: BY_RATING[usize::from(self.0) - 1].1,
                mistake_rate: 0.0,
            }
        } else {
            Noise {
                temperature: self.handicap().temperature,
                mistake_rate: self.handicap().mistake_rate,
            }
        }
    }

    /// `classic`'s line against a lone king. People resign such games, so a network sees few of them played out.
    pub(crate) fn finishing_line(self, game: &Game, allowed: &[Move], lines: &[Line]) -> Option<Line> {
        let position = game.position();
        let is_won = position.them().count() == 1 && !position.has_insufficient_material(position.turn());
        if self < FIRST_TO_FINISH || !is_won {
            return None;
        }
        let mut limits = Limits::nodes(FINISHING_NODES);
        limits.moves = allowed.to_vec();
        let found = Classic::new(1).search(game, &limits);
        let line = found.lines.into_iter().next()?;
        (line.score.is_win() || !lines[0].score.is_win()).then_some(line)
    }

    /// The line to play. `classic` rules out what loses too much at once, and sees every mate in one.
    pub(crate) fn pick(
        self,
        game: &Game,
        lines: &[Line],
        allowed: &[Move],
        noise: Noise,
        classic: &mut Classic,
        rng: &mut impl Rng,
    ) -> Line {
        let handicap = self.handicap();
        let best = &lines[0];
        let moves = if allowed.is_empty() {
            game.position().legal_moves().to_vec()
        } else {
            allowed.to_vec()
        };
        let mut scored: Vec<_> = classic
            .after_replies(game, &moves)
            .into_iter()
            .zip(moves)
            .collect();
        scored.sort_by_key(|&(score, _)| -score);
        let (highest, safest) = scored[0];
        let fallback = Line {
            moves: vec![safest],
            score: score_of(highest),
            visits: 0,
            share: 0.0,
        };
        if fallback.score.mate() == Some(1) && best.score.mate() != Some(1) {
            return fallback;
        }
        if best.score.is_win() {
            return best.clone();
        }
        scored.retain(|&(score, _)| highest - score <= handicap.max_loss);
        let is_safe = |line: &&Line| scored.iter().any(|&(_, played)| played == line.moves[0]);
        let safe: Vec<_> = lines.iter().filter(is_safe).take(self.lines()).collect();
        let (few, mistakes) = safe.split_at(handicap.best_few.min(safe.len()));
        let makes_mistake = rng.random_bool(noise.mistake_rate) && !mistakes.is_empty();
        let (lines, temperature) = if makes_mistake {
            (mistakes, 1.0)
        } else {
            (few, noise.temperature)
        };
        let place = Sampling::at(temperature).pick(lines.iter().map(|line| line.share), rng);
        lines.get(place).map_or(fallback, |&line| line.clone())
    }
}

impl TryFrom<u8> for Level {
    type Error = &'static str;

    fn try_from(number: u8) -> Result<Self, Self::Error> {
        Level::ALL
            .into_iter()
            .find(|level| level.0 == number)
            .ok_or("the level must be from 1 to 6")
    }
}

impl FromStr for Level {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.trim().parse::<u8>().unwrap_or(0).try_into()
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
