//! Turns one search, or `classic`'s and a network's together, into a verdict on a position.

use chessmarro_chess::game::Game;
use chessmarro_chess::{centipawns_of, value_of_centipawns};
use shakmaty::Position;

use super::assessment::Assessment;
use super::label::Label;
use super::mating_line::mating_line;
use crate::analysis::Score;
use crate::limits::Limits;

/// The nodes for a position, with which a game takes a few seconds.
pub const NETWORK_NODES: u64 = 150;
pub const CLASSIC_NODES: u64 = 100_000;
/// A network's, when `classic` judges beside it.
pub const NODES_WITH_CLASSIC: u64 = 12;
/// The size of `classic`'s table, which is emptied for each position.
pub const TABLE_MEGABYTES: usize = 1;
/// Beside a network, `classic` gets so many nodes for each of the network's, up to a second or two's worth.
const CLASSIC_NODES_FOR_ONE: u64 = 10_000;
const MAX_CLASSIC_NODES: u64 = 2_000_000;
/// Where a network judges beside `classic`, its share of a position's value. A larger one finds a few more
/// blunders, and raises many more false alarms. This and the next three are fitted to Lichess's own analysis.
const NETWORK_SHARE: f32 = 0.15;
/// Both lean towards a level score where they are unsure, so their blend is stretched by this, in centipawns. More
/// finds more blunders, at the price of more false alarms.
const STRETCH: f32 = 1.15;
/// Both overrate a small lead in an ending, which is usually a draw. So with fewer pieces than this, counting
/// kings and pawns, a lead shrinks by so many centipawns for each piece fewer.
const ENDING_PIECES: usize = 20;
const DRAW_MARGIN_PER_PIECE: f32 = 6.0;
/// A short search misjudges opening theory. So for this many plies the move that strong players choose counts as
/// the best, unless it loses so much win probability that it is a mistake.
const OPENING_PLIES: usize = 20;

/// A search that a judge can ask.
pub trait FindLines {
    type Error;

    /// The best first. They must not depend on what was asked before.
    fn find_lines(&mut self, game: &Game, limits: &Limits) -> Result<Vec<Assessment>, Self::Error>;

    /// False for an outside engine.
    fn is_built_in(&self) -> bool {
        true
    }
}

/// One thread's share of a judge's work.
pub struct Assessor<S> {
    search: S,
    limits: Limits,
    network: Option<Box<Assessor<S>>>,
    /// Whether `network` can say what strong players choose.
    knows_theory: bool,
}

impl<S: FindLines> Assessor<S> {
    pub fn new(search: S, limits: Limits) -> Self {
        Assessor {
            search,
            limits,
            network: None,
            knows_theory: false,
        }
    }

    /// Blends a network's values into `classic`'s. The lines stay `classic`'s, but for the first move of opening
    /// theory. `limits` are the network's.
    pub fn with_classic(classic: S, network: S, limits: Limits, knows_theory: bool) -> Self {
        let mut classic_limits = limits.clone();
        classic_limits.nodes = limits
            .nodes
            .map(|nodes| nodes.saturating_mul(CLASSIC_NODES_FOR_ONE).min(MAX_CLASSIC_NODES));
        Assessor {
            network: Some(Box::new(Assessor::new(network, limits))),
            knows_theory,
            ..Assessor::new(classic, classic_limits)
        }
    }

    /// As many as its limits ask for, the best first.
    pub fn lines(&mut self, game: &Game) -> Result<Vec<Assessment>, S::Error> {
        let mut lines = self.search.find_lines(game, &self.limits)?;
        lines.truncate(self.limits.lines.max(1));
        Ok(lines)
    }

    /// Its best line when `change` is made to its limits.
    fn best_with(&mut self, game: &Game, change: impl FnOnce(&mut Limits)) -> Result<Assessment, S::Error> {
        let usual = self.limits.clone();
        change(&mut self.limits);
        let lines = self.lines(game);
        self.limits = usual;
        Ok(lines?.swap_remove(0))
    }

    /// Its best line, or in the opening the one that begins with the strong players' move.
    fn best_or_theory(&mut self, game: &Game) -> Result<Assessment, S::Error> {
        let best = self.lines(game)?.swap_remove(0);
        let is_opening = game.moves().len() < OPENING_PLIES && game.unusual_start().is_none();
        let asks_network = self.knows_theory && is_opening && best.score.mate().is_none();
        let Some(network) = self.network.as_mut().filter(|_| asks_network) else {
            return Ok(best);
        };
        let expected = network.best_with(game, |limits| limits.nodes = Some(1))?.line[0];
        if expected == best.line[0] {
            return Ok(best);
        }
        let theory = self.best_with(game, |limits| limits.moves = vec![expected])?;
        let is_sound = Label::of(best.chance() - theory.chance()) < Label::Mistake;
        Ok(if is_sound { theory } else { best })
    }

    fn blended(&mut self, game: &Game) -> Result<Assessment, S::Error> {
        let judged = self.best_or_theory(game)?;
        let Some(network) = self.network.as_mut().filter(|_| judged.score.mate().is_none()) else {
            return Ok(judged);
        };
        let other = network.lines(game)?.swap_remove(0);
        if other.score.mate().is_some() {
            return Ok(other);
        }
        let value = judged.score.value() + NETWORK_SHARE * (other.score.value() - judged.score.value());
        Ok(Assessment {
            score: Score::Value(calibrated(value, game.position().board().occupied().count())),
            ..judged
        })
    }

    /// A draw that could be claimed counts only where it `is_claimed`.
    pub fn assess(&mut self, game: &Game, is_claimed: bool) -> Result<Assessment, S::Error> {
        let goes_on = !is_claimed && !game.position().legal_moves().is_empty();
        if let Some(result) = game.result().filter(|_| !goes_on) {
            let score = if result == 0 {
                Score::Centipawns(0)
            } else {
                Score::Mate(0)
            };
            return Ok(Assessment {
                score,
                line: Vec::new(),
            });
        }
        let judged = self.blended(game)?;
        let Some((score, line)) = mating_line(game.position(), judged.score, &judged.line) else {
            return Ok(judged);
        };
        // An outside engine's verdict is passed on as it was given; only its line is finished.
        let agrees = score == judged.score && line[0] == judged.line[0];
        if agrees || self.search.is_built_in() {
            Ok(Assessment { score, line })
        } else {
            Ok(judged)
        }
    }
}

/// Corrects the known biases of a blend of `classic`'s value and a network's.
fn calibrated(value: f32, pieces: usize) -> f32 {
    let margin = DRAW_MARGIN_PER_PIECE * ENDING_PIECES.saturating_sub(pieces) as f32;
    let lead = centipawns_of(value);
    value_of_centipawns(STRETCH * (lead - lead.clamp(-margin, margin)))
}
