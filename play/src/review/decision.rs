//! Grades one move, from what the judge made of the positions before and after it.

use serde::Serialize;
use shakmaty::uci::UciMove;
use shakmaty::{Color, Position};

use super::judge::Assessment;
use super::outlook::{Impact, Outlook};
use crate::analysis::Score;
use crate::coach::{Bearing, Fact, Motif, Remark};
use crate::game::{Game, uci_moves};
use crate::pgn::numbered;

/// A better line is cut to so many plies, unless it mates.
const SHOWN_PLIES: usize = 8;

/// How good a move was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Label {
    /// The judge's own move, or a mate.
    Best,
    /// It lost under 5 points of win probability.
    Good,
    /// 5 or more.
    Inaccuracy,
    /// 10 or more.
    Mistake,
    /// 15 or more.
    Blunder,
}

impl Label {
    /// The bounds are those of Lichess's game reports.
    fn of(lost: f32) -> Self {
        let bounds = [
            (0.15, Label::Blunder),
            (0.10, Label::Mistake),
            (0.05, Label::Inaccuracy),
        ];
        bounds
            .into_iter()
            .find_map(|(least, label)| (lost >= least).then_some(label))
            .unwrap_or(Label::Good)
    }

    /// As in JSON.
    pub fn name(self) -> &'static str {
        ["best", "good", "inaccuracy", "mistake", "blunder"][self as usize]
    }

    /// What goes after the move, such as `??`.
    pub fn mark(self) -> &'static str {
        ["", "", "?!", "?", "??"][self as usize]
    }

    /// PGN's number for the mark.
    pub(super) fn glyph(self) -> Option<u8> {
        [None, None, Some(6), Some(2), Some(4)][self as usize]
    }
}

/// A position's worth, from White's side.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Standing {
    /// White's win probability, with a draw as half a win.
    pub chance: f32,
    /// Unless there is a mate.
    pub centipawns: Option<i32>,
    /// Moves until mate; negative if Black gives it, and 0 once it is on the board.
    pub mate: Option<i16>,
    /// What rollouts found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rollouts: Option<Outlook>,
}

impl Standing {
    pub(super) fn of(assessment: &Assessment, turn: Color) -> Self {
        let chance = assessment.chance();
        let mate = assessment.score.mate();
        Standing {
            chance: turn.fold_wb(chance, 1.0 - chance),
            centipawns: mate
                .is_none()
                .then(|| assessment.score.centipawns().saturating_mul(turn.fold_wb(1, -1))),
            mate: mate.map(|moves| moves.saturating_mul(turn.fold_wb(1, -1))),
            rollouts: None,
        }
    }
}

/// A move, and what is to be said of it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Decision {
    /// Which of the game's moves it is, from 1.
    pub ply: usize,
    /// Who made it.
    #[serde(serialize_with = "crate::game::as_text")]
    pub side: Color,
    /// The move.
    #[serde(rename = "move", serialize_with = "crate::game::as_text")]
    pub played: UciMove,
    /// With its number, as in `12... Nf6`.
    pub name: String,
    /// Its grade.
    pub label: Label,
    /// The win probability that it lost, from 0 to 1.
    pub lost: f32,
    /// From 0 to 100.
    pub accuracy: f32,
    /// The position after it.
    pub after: Standing,
    /// The judge's line in its place, unless it was the best.
    #[serde(serialize_with = "crate::game::as_texts")]
    pub better: Vec<UciMove>,
    /// That in SAN.
    pub better_text: String,
    /// What the coach says.
    pub remarks: Vec<Remark>,
    /// What it did to the mover's rollouts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub impact: Option<Impact>,
}

impl Decision {
    /// Grades a game's last move. `None` if it has no move.
    pub fn of(game: &Game, before: &Assessment, after: &Assessment) -> Option<Self> {
        let &played = game.moves().last()?;
        let ply = game.moves().len();
        let earlier = game.until(ply - 1);
        let position = earlier.position();
        let is_best = before.line.first() == Some(&played) || after.score == Score::Mate(0);
        let lost = if is_best {
            0.0
        } else {
            (before.chance() - (1.0 - after.chance())).max(0.0)
        };
        let label = if is_best { Label::Best } else { Label::of(lost) };
        let shown = if before.score.is_win() {
            before.line.len()
        } else {
            SHOWN_PLIES.min(before.line.len())
        };
        let better = &before.line[..if is_best { 0 } else { shown }];

        let is_mate = |fact: &Fact| fact.motif <= Motif::Mate;
        let is_lost = |assessment: &Assessment| assessment.score.mate().is_some_and(|moves| moves <= 0);
        let own = before.facts(&earlier).into_iter().next();
        let theirs = after.facts(game).into_iter().next();
        let is_bad = label >= Label::Inaccuracy;
        // A mate is worth a word even where the game was as good as decided.
        let allowed = theirs.filter(|fact| is_bad || !is_best && is_mate(fact) && !is_lost(before));
        let own = own.and_then(|fact| match is_best {
            true => {
                (fact.line[0] == played && fact.motif != Motif::Material).then_some((fact, Bearing::Found))
            }
            false => (is_bad
                || is_mate(&fact) && (fact.line.len() == 1 || !is_lost(after) && !is_mating(game, &fact)))
            .then_some((fact, Bearing::Missed)),
        });
        let remarks = [
            allowed.map(|fact| fact.remark(Bearing::Allowed, game.position())),
            own.map(|(fact, bearing)| fact.remark(bearing, position)),
        ];
        Some(Decision {
            ply,
            side: position.turn(),
            played: UciMove::from_standard(played),
            name: numbered(position, &[played]).remove(0),
            label,
            lost,
            accuracy: accuracy(lost),
            after: Standing::of(after, game.position().turn()),
            better: uci_moves(better),
            better_text: numbered(position, better).join(" "),
            remarks: remarks.into_iter().flatten().collect(),
            impact: None,
        })
    }
}

/// Whether the game's last move mates as soon as the fact's line does.
fn is_mating(game: &Game, mate: &Fact) -> bool {
    let plies = game.moves().len();
    let moves = mate.line.len().div_ceil(2).min(crate::coach::PROVED_MATE.into());
    let played = UciMove::from_standard(game.moves()[plies - 1]);
    chessmarro_infer::mate::is_forced_by(game.until(plies - 1).position(), played, moves as u8)
}

/// Lichess's curve, from points of win probability lost to a mark out of 100.
fn accuracy(lost: f32) -> f32 {
    (103.1668 * (-4.354 * lost).exp() - 3.1668).clamp(0.0, 100.0)
}
