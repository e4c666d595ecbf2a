//! The side of scores that come one to a position.

use chessmarro_chess::FenText;
use chessmarro_chess::value::Eval;
use shakmaty::{Chess, Position};

use super::material_for_white;
use crate::hint::Hint;
use crate::read::eval_format::EvalSide;
use crate::read::pipeline::ReadPipeline;

/// A smaller value says too little of who is better.
const CLEAR_VALUE: f32 = 0.25;

/// The two readings differ only where Black moves, so those rows vote: by who is ahead in
/// material, by the sign of the row before in the same game, and, in a set of tactics, by the
/// mover always being the winner.
#[derive(Default)]
pub(in crate::read) struct SideVotes {
    for_white: f32,
    for_mover: f32,
}

impl SideVotes {
    /// The scores are as they were written.
    pub fn of(scored: impl Iterator<Item = (Chess, Eval)>) -> Self {
        let clear: Vec<_> = scored
            .filter(|(_, score)| score.value().abs() > CLEAR_VALUE)
            .collect();
        let of_white = || clear.iter().filter(|(position, _)| position.turn().is_white());
        let losses = of_white().filter(|(_, score)| score.value() < 0.0).count();
        let mover_wins = of_white().count() >= 10 && 20 * losses < of_white().count();
        let mut votes = SideVotes::default();
        for (i, (position, score)) in clear.iter().enumerate() {
            if position.turn().is_white() {
                continue;
            }
            let fen = FenText::of(position);
            let material = material_for_white(&fen);
            let before = clear[..i].last().filter(|(before, _)| {
                FenText::of(before).ply() + 1 == fen.ply()
                    && (before.board().occupied() ^ position.board().occupied()).count() <= 2
            });
            let white_is_better = match before {
                Some((_, earlier)) => earlier.value() > 0.0,
                None if mover_wins => false,
                None if material.abs() >= 2 && !matches!(score, Eval::Mate(_)) => material > 0,
                None => continue,
            };
            if white_is_better == (score.value() > 0.0) {
                votes.for_white += 1.0;
            } else {
                votes.for_mover += 1.0;
            }
        }
        votes
    }

    /// The side that wins unanimously, or by more than chance would give.
    pub fn shown(&self) -> Option<EvalSide> {
        self.winner(2.0)
    }

    /// Likewise, with enough votes to overrule what a format or a header says.
    pub fn proved(&self) -> Option<EvalSide> {
        self.winner(6.0)
    }

    fn winner(&self, min_votes: f32) -> Option<EvalSide> {
        let won = self.for_white.max(self.for_mover);
        let lost = self.for_white.min(self.for_mover);
        let standard_deviation = (won + lost).sqrt().max(1.0);
        let is_decisive = lost == 0.0 || won >= 2.0 * lost && won - lost >= 2.5 * standard_deviation;
        let side = if self.for_white > self.for_mover {
            EvalSide::White
        } else {
            EvalSide::Mover
        };
        (is_decisive && won >= min_votes).then_some(side)
    }
}

/// For a format whose scores should be the mover's. `sample` has some of them as they are written.
pub(in crate::read) fn side_of_engine_scores(
    sample: impl Iterator<Item = (Chess, Eval)>,
    pipeline: &mut ReadPipeline,
) -> EvalSide {
    if let Some(stated) = pipeline.options.eval_side {
        return stated;
    }
    let side = SideVotes::of(sample).proved().unwrap_or(EvalSide::Mover);
    if side == EvalSide::White {
        let advice = pipeline.options.wording.of(Hint::OverrideEvalScale);
        pipeline.note(format_args!(
            "evaluations read {side}, as the positions show; {advice}"
        ));
    }
    side
}
