//! A player's marks.

use chessmarro_chess::WrittenGame;
use serde::Serialize;
use shakmaty::Color;

use super::decision::Decision;
use super::label::Label;

/// How someone played, in one game or in several.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct PlayerSummary {
    pub name: String,
    pub games: usize,
    pub points: f32,
    pub moves: usize,
    /// From 0 to 100: halfway between the moves' mean and their harmonic mean, so that one bad move shows.
    /// Of several games, the mean of theirs.
    pub accuracy: Option<f32>,
    pub best: usize,
    pub inaccuracies: usize,
    pub mistakes: usize,
    pub blunders: usize,
}

impl PlayerSummary {
    pub(super) fn of(written: &WrittenGame, side: Color, result: Option<i8>, decisions: &[Decision]) -> Self {
        let of_side: Vec<_> = decisions
            .iter()
            .filter(|decision| decision.side == side)
            .collect();
        let name = side.fold_wb("White", "Black");
        let moves = of_side.len() as f32;
        let count = |label| of_side.iter().filter(|decision| decision.label == label).count();
        let mean = of_side.iter().map(|decision| decision.accuracy).sum::<f32>() / moves;
        let harmonic = moves
            / of_side
                .iter()
                .map(|decision| decision.accuracy.max(1.0).recip())
                .sum::<f32>();
        let named = written.tag(name).replace(char::is_control, " ").trim().to_owned();
        PlayerSummary {
            name: if named.is_empty() { name.to_owned() } else { named },
            games: 1,
            points: result.map_or(0.0, |result| f32::from(1 + side.fold_wb(result, -result)) / 2.0),
            moves: of_side.len(),
            accuracy: (!of_side.is_empty()).then(|| f32::midpoint(mean, harmonic).min(100.0)),
            best: count(Label::Best),
            inaccuracies: count(Label::Inaccuracy),
            mistakes: count(Label::Mistake),
            blunders: count(Label::Blunder),
        }
    }

    /// One player's games as one. There must be at least one.
    pub fn together(all: &[&PlayerSummary]) -> Self {
        let sum = |count: fn(&PlayerSummary) -> usize| all.iter().copied().map(count).sum();
        let accuracies: Vec<_> = all.iter().filter_map(|player| player.accuracy).collect();
        PlayerSummary {
            name: all[0].name.clone(),
            games: all.len(),
            points: all.iter().map(|player| player.points).sum(),
            moves: sum(|player| player.moves),
            accuracy: (!accuracies.is_empty())
                .then(|| accuracies.iter().sum::<f32>() / accuracies.len() as f32),
            best: sum(|player| player.best),
            inaccuracies: sum(|player| player.inaccuracies),
            mistakes: sum(|player| player.mistakes),
            blunders: sum(|player| player.blunders),
        }
    }
}
