//! A graded move, as a report gives it.

use chessmarro_chess::game::{Game, uci_moves};
use chessmarro_chess::pgn_writer::numbered;
use serde::Serialize;
use shakmaty::uci::UciMove;
use shakmaty::{Color, Move, Position};

use super::assessment::Assessment;
use super::grade::{Grade, JudgedPosition};
use super::label::Label;
use super::rollout_score::{Impact, RolloutScore};
use crate::analysis::Score;
use crate::as_text;
use crate::coach::{Bearing, Remark};

/// A position's worth, from White's side.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct PositionScore {
    /// White's win probability, with a draw as half a win.
    pub chance: f32,
    /// Unless there is a mate.
    pub centipawns: Option<i32>,
    /// Moves until mate; negative if Black gives it, and 0 once it is on the board.
    pub mate: Option<i16>,
    /// What rollouts found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rollouts: Option<RolloutScore>,
}

impl PositionScore {
    pub(super) fn of(score: Score, turn: Color) -> Self {
        let chance = score.chance();
        let mate = score.mate();
        PositionScore {
            chance: turn.fold_wb(chance, 1.0 - chance),
            centipawns: mate
                .is_none()
                .then(|| score.centipawns().saturating_mul(turn.fold_wb(1, -1))),
            mate: mate.map(|moves| moves.saturating_mul(turn.fold_wb(1, -1))),
            rollouts: None,
        }
    }
}

/// A move, and what is to be said of it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Decision {
    /// Which of the game's moves it is, from 1.
    pub ply: usize,
    /// Who made it.
    #[serde(serialize_with = "as_text::one")]
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub side: Color,
    #[serde(rename = "move", serialize_with = "as_text::one")]
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub played: UciMove,
    /// With its number, as in `12... Nf6`.
    pub name: String,
    pub label: Label,
    /// The win probability that it lost, from 0 to 1.
    pub lost: f32,
    /// From 0 to 100.
    pub accuracy: f32,
    /// The position after it.
    pub after: PositionScore,
    /// The judge's line in its place, unless it was the best.
    #[serde(serialize_with = "as_text::each")]
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<String>))]
    pub better: Vec<UciMove>,
    /// That in SAN.
    pub better_text: String,
    /// The judge's answer to it, if it is an inaccuracy or worse.
    #[serde(serialize_with = "as_text::each")]
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<String>))]
    pub refutation: Vec<UciMove>,
    /// That in SAN.
    pub refutation_text: String,
    pub remarks: Vec<Remark>,
    /// What it did to the mover's rollouts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub impact: Option<Impact>,
    #[serde(skip)]
    better_moves: Vec<Move>,
    #[serde(skip)]
    refutation_moves: Vec<Move>,
}

impl Decision {
    /// Grades a game's last move. `None` if it has no move.
    pub fn of(game: &impl AsRef<Game>, before: &Assessment, after: &Assessment) -> Option<Self> {
        let game = game.as_ref();
        let &played = game.moves().last()?;
        let ply = game.moves().len();
        let before = before.at(&game.until(ply - 1));
        Some(Decision::between(ply, played, &before, &after.at(game)))
    }

    pub(super) fn between(ply: usize, played: Move, before: &JudgedPosition, after: &JudgedPosition) -> Self {
        let grade = Grade::of(played, before, after);
        let position = before.position();
        Decision {
            ply,
            side: position.turn(),
            played: UciMove::from_standard(played),
            name: numbered(position, &[played]).remove(0),
            label: grade.label,
            lost: grade.lost,
            accuracy: grade.accuracy,
            after: PositionScore::of(after.score(), after.position().turn()),
            better: uci_moves(&grade.better),
            better_text: numbered(position, &grade.better).join(" "),
            refutation: uci_moves(&grade.refutation),
            refutation_text: numbered(after.position(), &grade.refutation).join(" "),
            remarks: grade.remarks,
            impact: None,
            better_moves: grade.better,
            refutation_moves: grade.refutation,
        }
    }

    /// The longest line to show that starts in the move's place.
    pub fn line_instead(&self) -> Option<&[Move]> {
        let better = Some(&self.better_moves[..]).filter(|line| !line.is_empty());
        let lines = [
            self.line_of(Bearing::Missed),
            self.line_of(Bearing::Found),
            better,
        ];
        lines.into_iter().flatten().max_by_key(|line| line.len())
    }

    /// The line to show that follows the move.
    pub fn line_after(&self) -> Option<&[Move]> {
        let shown = self.line_of(Bearing::Allowed).unwrap_or(&self.refutation_moves);
        (!shown.is_empty()).then_some(shown)
    }

    fn line_of(&self, bearing: Bearing) -> Option<&[Move]> {
        let remark = self.remarks.iter().find(|remark| remark.bearing == bearing)?;
        Some(&remark.moves)
    }
}
