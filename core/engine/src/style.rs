//! How a player turns a search's lines into its move: the best, by chance, or at a level.

use chessmarro_chess::BEST_PLAY;
use chessmarro_chess::game::Game;
use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;
use serde::Serialize;
use shakmaty::Position;

use crate::analysis::Line;
use crate::classic::Classic;
use crate::level::Level;
use crate::limits::Limits;
use crate::sampling::Sampling;

/// The moves that `classic` scores when one is to be sampled.
const SAMPLED_LINES: usize = 8;

/// How a player plays. The default is its best.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Style {
    /// A level takes the place of `sampling`.
    pub level: Option<Level>,
    /// How far it strays from its best move.
    pub sampling: Sampling,
    /// Whom a rating-aware network plays like.
    pub rating: Option<u16>,
    /// Whether its network's moves are [re-ranked](crate::lookahead).
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub lookahead: bool,
    /// Decides its random choices.
    #[serde(skip)]
    pub seed: u64,
    /// The size of its tree or its table; by default 256 or 16.
    #[serde(skip)]
    pub megabytes: Option<usize>,
    /// Whether many others search on the same network at the same time.
    #[serde(skip)]
    pub is_among_many: bool,
}

/// Applies a [`Style`] before and after each search.
pub struct MoveChooser {
    style: Style,
    is_classic: bool,
    trusts_ratings: bool,
    rng: Pcg64Mcg,
    /// Keeps a level from its worst blunders.
    blunder_check: Option<Classic>,
}

impl MoveChooser {
    /// `is_classic` says whether the lines come from `classic` or from tree search.
    pub fn new(style: Style, is_classic: bool) -> Self {
        MoveChooser {
            style,
            is_classic,
            rng: Pcg64Mcg::seed_from_u64(style.seed),
            trusts_ratings: false,
            blunder_check: None,
        }
    }

    /// For a network that makes a rating's mistakes by itself. A level then adds none.
    #[must_use]
    pub(crate) fn trusting_ratings(self, trusts_ratings: bool) -> Self {
        MoveChooser {
            trusts_ratings,
            ..self
        }
    }

    /// Whom such a network is to play like. Unless it is told, a search wants the best moves, and the bare
    /// policy is left as it is.
    pub fn rating(&self, game: &Game, limits: &Limits) -> Option<u16> {
        let is_rated = game.players.ratings.get(game.position().turn()).is_some();
        let searches = limits.nodes.is_none_or(|nodes| nodes > 1);
        self.style
            .rating
            .or(self.style.level.map(Level::plays_like))
            .or((searches && !is_rated).then_some(BEST_PLAY))
    }

    /// The nodes to search where nobody says: the level's, or some tenths of a second's worth.
    pub fn usual_nodes(&self) -> u64 {
        match self.style.level {
            Some(level) => level.nodes(self.is_classic),
            None if self.is_classic => 500_000,
            None => 800,
        }
    }

    /// The limits to search with, so that there are lines to choose from and a level is held to its nodes.
    pub fn limits(&self, asked: &Limits) -> Limits {
        let mut limits = asked.clone();
        let choices = match self.style.level {
            Some(level) => level.lines(),
            None if self.style.sampling.is_random() => SAMPLED_LINES,
            None => 1,
        };
        if self.is_classic {
            limits.lines = limits.lines.max(choices);
        } else if choices > 1 && limits.time.is_none() {
            // Ending early would shift the shares that a move is drawn by.
            limits.may_hurry = false;
        }
        if self.style.level.is_some_and(|level| level != Level::FULL) {
            limits.nodes = Some(limits.nodes.unwrap_or(u64::MAX).min(self.usual_nodes()));
        }
        limits
    }

    /// Puts the line to play first. A level may add one that the search did not give.
    pub fn choose(&mut self, game: &Game, limits: &Limits, lines: &mut Vec<Line>) {
        if lines.is_empty() {
            return;
        }
        let chosen = if let Some(level) = self.style.level {
            let classic = self.blunder_check.get_or_insert_with(Classic::counting_material);
            let noise = level.noise(self.trusts_ratings);
            level
                .finishing_line(game, &limits.moves, lines)
                .unwrap_or_else(|| level.pick(game, lines, &limits.moves, noise, classic, &mut self.rng))
        } else {
            let shares = lines.iter().map(|line| line.share);
            lines[self.style.sampling.pick(shares, &mut self.rng)].clone()
        };
        let known = lines.iter().position(|line| line.moves[0] == chosen.moves[0]);
        let share = known.map_or(0.0, |place| lines.remove(place).share);
        lines.insert(0, Line { share, ..chosen });
    }
}
