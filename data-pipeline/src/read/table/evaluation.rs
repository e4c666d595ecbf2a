//! Works out what a column of evaluations is measured in, and whose side it is from.

use chessmarro_chess::pgn::comments::white_score_after;
use chessmarro_chess::value::{Eval, ORIGINAL_PAWN_SCALE, parse_mate};
use chessmarro_chess::{Fault, FenText, Reason, excerpt};
use shakmaty::{Chess, Color, Position, Role};

use super::cells;
use super::layout::{Cells, Layout};
use super::number::Mark;
use super::record::Record;
use crate::hint::{Hint, Wording};
use crate::read::eval_format::{EvalSide, EvalUnit};
use crate::read::options::ReadOptions;
use crate::read::stop::FileProblem;
use crate::record::Column;

/// Whether the cell could be an evaluation.
pub(super) fn resembles(cell: &str) -> bool {
    Mark::Point.read(cell).is_some() || self_described(cell).is_some()
}

/// A mate or an `[%eval]`, which need no unit.
fn self_described(cell: &str) -> Option<Eval> {
    white_score_after(cell).or_else(|| parse_mate(cell).map(Eval::Mate))
}

/// How a table's evaluations are read.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scale {
    mark: Mark,
    unit: EvalUnit,
    side: EvalSide,
    wording: Wording,
}

impl Scale {
    /// The scale, and what to tell the user of it; `None` if these rows have no evaluation.
    pub fn detect(
        layout: &Layout,
        sample: &[Record],
        options: &ReadOptions,
    ) -> Result<Option<(Scale, Option<String>)>, FileProblem> {
        let rows = sample
            .iter()
            .filter(|record| !layout.has_nothing_in(record))
            .filter_map(|record| layout.cells_of(record).ok());
        let rows: Vec<_> = rows
            .filter(|row| !row.get(Column::Eval).is_empty() || !row.get(Column::Mate).is_empty())
            .collect();
        if rows.is_empty() {
            let finding = "evaluations read as centipawns from White's side, as Lichess documents".to_owned();
            let scale = Scale {
                mark: Mark::Point,
                unit: EvalUnit::Centipawns,
                side: EvalSide::White,
                wording: options.wording,
            };
            return Ok(layout.has(Column::Analysis).then_some((scale, Some(finding))));
        }
        let texts = rows.iter().map(|row| row.get(Column::Eval));
        let mark = match Mark::of_column(texts.clone()) {
            Ok(mark) => mark,
            Err(cell) => match options.eval_unit {
                Some(EvalUnit::Centipawns) => Mark::Neither,
                Some(_) => Mark::Comma,
                None => {
                    return Err(FileProblem::AmbiguousComma {
                        example: cell.to_owned(),
                    });
                }
            },
        };
        if layout.is_ours() && options.eval_unit.is_none() && options.eval_side.is_none() {
            return Ok(Some((
                Scale {
                    mark,
                    unit: EvalUnit::Value,
                    side: EvalSide::Mover,
                    wording: options.wording,
                },
                None,
            )));
        }
        let unit = options
            .eval_unit
            .map_or_else(|| unit_of(layout, mark, texts), Ok)?;
        let as_written = Scale {
            mark,
            unit,
            side: EvalSide::Mover,
            wording: options.wording,
        };
        let (side, how) = options
            .eval_side
            .map_or_else(|| side_of(layout, &rows, as_written), |side| (side, "as stated"));
        let advice = options.wording.of(Hint::OverrideEvalScale);
        let finding = format!("evaluations read as {unit} {side}, {how}; {advice}");
        Ok(Some((Scale { side, ..as_written }, Some(finding))))
    }

    /// The row's score for the side to move.
    pub fn score(self, row: Cells, turn: Color) -> Result<Option<Eval>, Fault> {
        let mate = row.parse(Column::Mate, |cell| {
            cells::whole(cell)?.try_into().ok().or_else(|| parse_mate(cell))
        })?;
        let written = row.parse(Column::Eval, |cell| {
            self.mark
                .read(cell)
                .map(Ok)
                .or_else(|| self_described(cell).map(Err))
        })?;
        let score = match (mate.filter(|&moves| moves != 0), written) {
            (Some(moves), _) => Eval::Mate(moves),
            (None, None) => return Ok(None),
            (None, Some(Err(score))) => score,
            (None, Some(Ok(number))) => match self.unit {
                EvalUnit::Centipawns => Eval::Centipawns(number),
                EvalUnit::Pawns => Eval::Centipawns(100.0 * number),
                EvalUnit::Value if number.abs() <= 1.0 => Eval::Value(number),
                EvalUnit::Probability if (0.0..=1.0).contains(&number) => Eval::Value(2.0 * number - 1.0),
                EvalUnit::Original if number.abs() <= 1.0 => {
                    Eval::Centipawns(100.0 * ORIGINAL_PAWN_SCALE * number)
                }
                unit => {
                    let advice = self.wording.of(Hint::StateEvalUnit);
                    let problem = format!("the evaluation {number} does not fit {unit}");
                    let detail = format!("{problem}; if the column is in another unit, {advice}");
                    return Err(Reason::BadValue.because(detail));
                }
            },
        };
        Ok(Some(if self.side == EvalSide::White && turn.is_black() {
            -score
        } else {
            score
        }))
    }
}

fn unit_of<'a>(
    layout: &Layout,
    mark: Mark,
    texts: impl Iterator<Item = &'a str> + Clone,
) -> Result<EvalUnit, FileProblem> {
    /// So many rows of pawns would not all stay within one pawn.
    const MANY: usize = 30;
    /// Whole numbers no larger than this are as likely pawns as centipawns.
    const SMALL: f32 = 15.0;
    let header = layout.header(Column::Eval);
    let numbers: Vec<_> = texts.clone().filter_map(|text| mark.read(text)).collect();
    let mut sizes: Vec<_> = numbers.iter().map(|number| number.abs()).collect();
    sizes.sort_by(f32::total_cmp);
    let Some(&largest) = sizes.last() else {
        return Ok(EvalUnit::Pawns);
    };
    let are_whole = numbers.iter().all(|number| number.fract() == 0.0);
    let never_negative = numbers.iter().all(|&number| number >= 0.0);
    let as_engines_write = texts
        .clone()
        .any(|text| text.starts_with('+') || self_described(text).is_some());
    let is_result = matches!(header.as_str(), "value" | "valor" | "result" | "outcome");
    let is_original = layout.has(Column::Planes) || layout.header(Column::Fen) == "fenoriginal";
    let are_many = numbers.len() >= MANY;
    let unit = if header.contains("centipawn") || header.starts_with("cp") || header.ends_with("cp") {
        EvalUnit::Centipawns
    } else if header.contains("pawn") {
        EvalUnit::Pawns
    } else if header.contains("prob") {
        EvalUnit::Probability
    } else if largest <= 1.0 && is_original {
        EvalUnit::Original
    } else if largest <= 1.0 && !as_engines_write && (is_result || are_many) {
        if never_negative && largest > 0.0 && are_many {
            EvalUnit::Probability
        } else {
            EvalUnit::Value
        }
    } else if are_whole && largest > SMALL {
        EvalUnit::Centipawns
    } else if are_whole && largest > 0.0 && !texts.clone().any(|text| text.contains(['.', ','])) {
        let is_not_zero = |text: &&str| mark.read(text).is_some_and(|number| number != 0.0);
        let example = excerpt(texts.clone().find(is_not_zero).unwrap_or_default());
        return Err(FileProblem::AmbiguousUnit { example });
    } else if are_many && (SMALL..150.0).contains(&sizes[sizes.len() / 4]) {
        // Won positions are written as 152.65 or 9998 pawns, so look at the smaller numbers.
        EvalUnit::Centipawns
    } else {
        EvalUnit::Pawns
    };
    Ok(unit)
}

fn material_for_white(position: &Chess) -> i32 {
    let worths = [
        (Role::Pawn, 1),
        (Role::Knight, 3),
        (Role::Bishop, 3),
        (Role::Rook, 5),
        (Role::Queen, 9),
    ];
    let count = |role: Role, side| position.board().by_piece(role.of(side)).count() as i32;
    worths
        .into_iter()
        .map(|(role, worth)| worth * (count(role, Color::White) - count(role, Color::Black)))
        .sum()
}

/// The two readings differ only where Black moves, so those rows vote: by who is ahead in
/// material, by the sign of the row before in the same game, and, in a set of tactics, by the
/// mover always being the winner.
fn side_of(layout: &Layout, rows: &[Cells], as_written: Scale) -> (EvalSide, &'static str) {
    const CLEAR_VALUE: f32 = 0.25;
    if rows.iter().any(|row| row.get(Column::Eval).contains('%')) {
        return (EvalSide::White, "as [%eval] always is");
    }
    let scored = rows.iter().filter_map(|&row| {
        Some((
            row.position(&mut |_| {}).ok()?,
            as_written.score(row, Color::White).ok()??,
        ))
    });
    let clear: Vec<_> = scored
        .filter(|(_, score)| score.value().abs() > CLEAR_VALUE)
        .collect();
    let of_white = || clear.iter().filter(|(position, _)| position.turn().is_white());
    let mover_wins = of_white().count() >= 10
        && of_white().filter(|(_, score)| score.value() < 0.0).count() * 20 < of_white().count();
    let mut for_white = 0f32;
    let mut for_mover = 0f32;
    for (i, (position, score)) in clear
        .iter()
        .enumerate()
        .filter(|(_, (position, _))| position.turn().is_black())
    {
        let material = material_for_white(position);
        let is_positive = score.value() > 0.0;
        let before = i
            .checked_sub(1)
            .map(|before| &clear[before])
            .filter(|(before, _)| {
                FenText::of(before).ply() + 1 == FenText::of(position).ply()
                    && (before.board().occupied() ^ position.board().occupied()).count() <= 2
            });
        let white_is_better = match before {
            Some((_, earlier)) => earlier.value() > 0.0,
            None if mover_wins => false,
            None if material.abs() >= 2 && !matches!(score, Eval::Mate(_)) => material > 0,
            None => continue,
        };
        if white_is_better == is_positive {
            for_white += 1.0;
        } else {
            for_mover += 1.0;
        }
    }
    let header = layout.header(Column::Eval);
    if header.contains("white") {
        return (EvalSide::White, "as the header says");
    }
    if is_decisive(for_white.max(for_mover), for_white.min(for_mover)) {
        let side = if for_white > for_mover {
            EvalSide::White
        } else {
            EvalSide::Mover
        };
        return (side, "as the positions show");
    }
    let is_movers = header == "value"
        || ["stm", "mover", "relative"]
            .iter()
            .any(|word| header.contains(word));
    let side = if is_movers {
        EvalSide::Mover
    } else {
        EvalSide::White
    };
    (
        side,
        "which is usual for this header, but ASSUMED: the positions do not show it",
    )
}

/// Whether a vote is unanimous, or won by more than chance would give.
fn is_decisive(winner: f32, loser: f32) -> bool {
    let is_unanimous = winner >= 2.0 && loser == 0.0;
    let standard_deviation = (winner + loser).sqrt().max(1.0);
    is_unanimous || winner >= 2.0 * loser && winner - loser >= 2.5 * standard_deviation
}
