//! Whoever chooses a move: a network or `classic`, at some level and temperature.

use rand::SeedableRng;
use rand_pcg::Pcg64Mcg;
use serde::Serialize;

use crate::analysis::Analysis;
use crate::classic::Classic;
use crate::error::Result;
use crate::evaluator::Evaluator;
use crate::game::Game;
use crate::level::Level;
use crate::limits::Limits;
use crate::sampling::Sampling;
use crate::search::{Branch, Search};

/// The name that stands for the built-in engine wherever a model could.
pub const CLASSIC: &str = "classic";
/// The moves that `classic` scores when one is to be sampled.
const SAMPLED_LINES: usize = 8;

/// Whether a MODEL argument means the built-in engine. A file of that name comes first.
pub fn names_classic(argument: &std::path::Path) -> bool {
    argument.as_os_str().eq_ignore_ascii_case(CLASSIC)
        && !argument.is_file()
        && !argument.join(chessmarro_model::MODEL_FILE).exists()
}

/// What a player thinks with.
#[derive(Clone)]
pub enum Brain {
    /// Tree search over a network.
    Network(Evaluator),
    /// The built-in engine.
    Classic,
}

/// How a player plays. The default is its best.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Style {
    /// A level takes the place of `sampling`.
    pub level: Option<Level>,
    /// How far it strays from its best move.
    pub sampling: Sampling,
    /// Whom a rating-aware network plays like.
    pub rating: Option<u16>,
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

/// A player, with what it remembers from move to move.
pub struct Player {
    thinker: Thinker,
    style: Style,
    rng: Pcg64Mcg,
    guard: Option<Classic>,
}

enum Thinker {
    Tree(Box<Search>),
    Classic(Box<Classic>),
}

impl Player {
    /// A player before its first move.
    pub fn new(brain: &Brain, style: Style) -> Self {
        let thinker = match brain {
            Brain::Classic => Thinker::Classic(Box::new(Classic::new(style.megabytes.unwrap_or(16)))),
            Brain::Network(evaluator) => {
                let search = Search::new(evaluator, style.megabytes.unwrap_or(256)).with_rating(style.rating);
                Thinker::Tree(Box::new(if style.is_among_many {
                    search.among_many()
                } else {
                    search
                }))
            }
        };
        Player {
            thinker,
            style,
            rng: Pcg64Mcg::seed_from_u64(style.seed),
            guard: None,
        }
    }

    /// The nodes to give it where nobody says: its level's, or some tenths of a second's worth.
    pub fn usual_nodes(&self) -> u64 {
        let usual = if self.is_classic() { 500_000 } else { 800 };
        self.style
            .level
            .map_or(usual, |level| level.nodes(self.is_classic()))
    }

    fn is_classic(&self) -> bool {
        matches!(self.thinker, Thinker::Classic(_))
    }

    /// Forgets its earlier searches.
    pub fn new_game(&mut self) {
        match &mut self.thinker {
            Thinker::Tree(search) => search.forget(),
            Thinker::Classic(classic) => classic.forget(),
        }
    }

    /// A network's last tree, so many plies deep.
    pub fn branches(&self, plies: usize) -> Option<Branch> {
        if let Thinker::Tree(search) = &self.thinker {
            Some(search.branches(plies))
        } else {
            None
        }
    }

    /// Searches, and puts the line that it plays first. `report` hears how the search stands.
    ///
    /// # Errors
    /// When the network fails.
    pub fn choose(
        &mut self,
        game: &Game,
        limits: &Limits,
        report: &mut dyn FnMut(&Analysis),
    ) -> Result<Analysis> {
        let mut limits = limits.clone();
        let choices = match self.style.level {
            Some(level) => level.lines(),
            None if self.style.sampling.is_random() => SAMPLED_LINES,
            None => 1,
        };
        if self.is_classic() {
            limits.lines = limits.lines.max(choices);
        } else if choices > 1 && limits.time.is_none() {
            // Ending early would shift the shares that a move is drawn by.
            limits.may_hurry = false;
        }
        if self.style.level.is_some_and(|level| level != Level::FULL) {
            limits.nodes = Some(limits.nodes.unwrap_or(u64::MAX).min(self.usual_nodes()));
        }
        let mut analysis = match &mut self.thinker {
            Thinker::Tree(search) => search.think(game, &limits, report)?,
            Thinker::Classic(classic) => classic.think(game, &limits, report),
        };
        if analysis.lines.is_empty() {
            return Ok(analysis);
        }
        let chosen = match self.style.level {
            Some(level) => level.pick(
                game,
                &analysis,
                &limits.moves,
                self.guard.get_or_insert_with(|| Classic::new(0)),
                &mut self.rng,
            ),
            None => analysis.lines[self
                .style
                .sampling
                .pick(analysis.lines.iter().map(|line| line.share), &mut self.rng)]
            .clone(),
        };
        let known = analysis
            .lines
            .iter()
            .position(|line| line.moves[0] == chosen.moves[0]);
        let share = known.map_or(0.0, |place| analysis.lines.remove(place).share);
        analysis.lines.insert(0, crate::Line { share, ..chosen });
        Ok(analysis)
    }
}
