//! Works out what a column of evaluations is measured in, and whose side it is from.

use chessmarro_chess::pgn::comments::lone_score;
use chessmarro_chess::value::{Eval, parse_mate};
use chessmarro_chess::{Fault, Reason, excerpt};
use shakmaty::Color;

use super::cells;
use super::layout::{Cells, Layout};
use super::number::Mark;
use super::record::Record;
use crate::hint::{Hint, Wording};
use crate::read::eval_format::{EvalSide, EvalUnit};
use crate::read::options::ReadOptions;
use crate::read::scores::{SMALL, SideVotes};
use crate::read::stop::FileProblem;
use crate::record::Column;

/// Whether the cell could be an evaluation.
pub(super) fn resembles(cell: &str) -> bool {
    Mark::Point.read(cell).is_some() || self_described(cell).is_some()
}

/// A mate or an `[%eval]`, which need no unit.
fn self_described(cell: &str) -> Option<Eval> {
    lone_score(cell).or_else(|| parse_mate(cell).map(Eval::Mate))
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
            (None, Some(Ok(number))) => self.unit.read(number).ok_or_else(|| {
                let advice = self.wording.of(Hint::StateEvalUnit);
                let problem = format!("the evaluation {number} does not fit {}", self.unit);
                Reason::BadValue.because(format!("{problem}; if the column is in another unit, {advice}"))
            })?,
        };
        Ok(Some(self.side.for_mover(score, turn)))
    }
}

fn unit_of<'a>(
    layout: &Layout,
    mark: Mark,
    texts: impl Iterator<Item = &'a str> + Clone,
) -> Result<EvalUnit, FileProblem> {
    /// So many rows of pawns would not all stay within one pawn.
    const MANY: usize = 30;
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
    // A header can be wrong: Maia's `cp` holds pawns.
    let median = sizes[sizes.len() / 2];
    let unit = if header.contains("centipawn") || header.starts_with("cp") || header.ends_with("cp") {
        if !are_whole && median < SMALL {
            EvalUnit::Pawns
        } else {
            EvalUnit::Centipawns
        }
    } else if header.contains("pawn") {
        if are_whole && median > SMALL && sizes.len() > 2 {
            EvalUnit::Centipawns
        } else {
            EvalUnit::Pawns
        }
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

/// The side, and how it is known.
fn side_of(layout: &Layout, rows: &[Cells], as_written: Scale) -> (EvalSide, &'static str) {
    let scored = |&row: &Cells| {
        Some((
            row.position(&mut |_| {}).ok()?,
            as_written.score(row, Color::White).ok()??,
        ))
    };
    let votes = SideVotes::of(rows.iter().filter_map(scored));
    let header = layout.header(Column::Eval);
    let is_command = rows.iter().any(|row| row.get(Column::Eval).contains('%'));
    let is_movers = header == "value" || ["stm", "mover", "rel"].iter().any(|word| header.contains(word));
    let assumed = "which is usual for this header, but ASSUMED: the positions do not show it";
    match votes.shown() {
        _ if is_command && votes.proved().is_none() => (EvalSide::White, "as [%eval] usually is"),
        _ if header.contains("white") && votes.proved().is_none() => (EvalSide::White, "as the header says"),
        Some(side) => (side, "as the positions show"),
        None if is_movers => (EvalSide::Mover, assumed),
        None => (EvalSide::White, assumed),
    }
}
