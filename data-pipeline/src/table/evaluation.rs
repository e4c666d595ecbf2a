//! What a column of evaluations is measured in, and whose side it is from.

use std::fmt;
use std::str::FromStr;

use shakmaty::{Chess, Color, Position, Role};

use super::layout::Cells;
use super::number::Mark;
use super::{Column, Layout, Record, cells, positions};
use crate::pgn::comments::white_score_after;
use crate::prepare::Options;
use crate::rejection::{Fault, Reason, excerpt};
use chessmarro_chess::fen::FenText;
use chessmarro_chess::value::{Eval, ORIGINAL_PAWN_SCALE, parse_mate};

/// Whose advantage a positive evaluation is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EvalSide {
    /// White's, as GUIs and Lichess show it.
    White,
    /// That of the side to move, as engines report it.
    Mover,
}

/// What an evaluation is measured in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EvalUnit {
    /// Hundredths of a pawn.
    Centipawns,
    /// Pawns.
    Pawns,
    /// The expected result, from −1 to 1.
    Value,
    /// The expected score, from 0 to 1.
    Probability,
    /// Pawns ÷ 152.65, as in the original project's prepared files.
    Original,
}

impl FromStr for EvalSide {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name.to_ascii_lowercase().as_str() {
            "white" => Ok(EvalSide::White),
            "mover" | "stm" | "side-to-move" => Ok(EvalSide::Mover),
            _ => Err("use white or mover".to_owned()),
        }
    }
}

impl FromStr for EvalUnit {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name.to_ascii_lowercase().as_str() {
            "centipawns" | "cp" => Ok(EvalUnit::Centipawns),
            "pawns" => Ok(EvalUnit::Pawns),
            "value" => Ok(EvalUnit::Value),
            "probability" => Ok(EvalUnit::Probability),
            "original" => Ok(EvalUnit::Original),
            _ => Err("use centipawns, pawns, value, probability or original".to_owned()),
        }
    }
}

impl fmt::Display for EvalSide {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == EvalSide::White {
            "from White's side"
        } else {
            "for the side to move"
        })
    }
}

impl fmt::Display for EvalUnit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            EvalUnit::Centipawns => "centipawns",
            EvalUnit::Pawns => "pawns",
            EvalUnit::Value => "values in −1…1",
            EvalUnit::Probability => "probabilities in 0…1",
            EvalUnit::Original => "pawns ÷ 152.65",
        })
    }
}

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
}

impl Scale {
    /// The scale, and what to tell the user of it; `None` if these rows have no evaluation. The
    /// error goes after the file's name.
    pub fn detect(
        layout: &Layout,
        sample: &[Record],
        options: &Options,
    ) -> Result<Option<(Scale, Option<String>)>, String> {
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
                    return Err(format!(
                        "the comma in the evaluation \"{cell}\" could mark decimals or thousands; add --eval-unit pawns or --eval-unit centipawns"
                    ));
                }
            },
        };
        if layout.is_ours() && options.eval_unit.is_none() && options.eval_side.is_none() {
            return Ok(Some((
                Scale {
                    mark,
                    unit: EvalUnit::Value,
                    side: EvalSide::Mover,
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
        };
        let (side, how) = options
            .eval_side
            .map_or_else(|| side_of(layout, &rows, as_written), |side| (side, "as stated"));
        let finding =
            format!("evaluations read as {unit} {side}, {how}; --eval-unit and --eval-side say otherwise");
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
                EvalUnit::Original if number.abs() <= 1.0 => Eval::Centipawns(100.0 * ORIGINAL_PAWN_SCALE * number),
                unit => return Err(Reason::BadValue.because(format!("the evaluation {number} does not fit {unit}; if the column is in another unit, give --eval-unit"))),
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
) -> Result<EvalUnit, String> {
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
    Ok(match () {
        () if header.contains("centipawn") || header.starts_with("cp") || header.ends_with("cp") => {
            EvalUnit::Centipawns
        }
        () if header.contains("pawn") => EvalUnit::Pawns,
        () if header.contains("prob") => EvalUnit::Probability,
        () if largest <= 1.0 && is_original => EvalUnit::Original,
        () if largest <= 1.0 && !as_engines_write && (is_result || numbers.len() >= MANY) => {
            if never_negative && largest > 0.0 && numbers.len() >= MANY {
                EvalUnit::Probability
            } else {
                EvalUnit::Value
            }
        }
        () if are_whole && largest > SMALL => EvalUnit::Centipawns,
        () if are_whole && largest > 0.0 && !texts.clone().any(|text| text.contains(['.', ','])) => {
            let example = texts
                .clone()
                .find(|text| mark.read(text).is_some_and(|number| number != 0.0))
                .unwrap_or_default();
            return Err(format!(
                "evaluations such as \"{}\" could be pawns or centipawns; add --eval-unit pawns or --eval-unit centipawns",
                excerpt(example)
            ));
        }
        // Won positions are written as 152.65 or 9998 pawns, so look at the smaller numbers.
        () if sizes.len() >= MANY && (SMALL..150.0).contains(&sizes[sizes.len() / 4]) => EvalUnit::Centipawns,
        () => EvalUnit::Pawns,
    })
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
            positions::position(row, &mut |_| {}).ok()?,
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
        *if white_is_better == is_positive {
            &mut for_white
        } else {
            &mut for_mover
        } += 1.0;
    }
    let most = for_white.max(for_mover);
    let fewest = for_white.min(for_mover);
    let header = layout.header(Column::Eval);
    let is_movers = header == "value"
        || ["stm", "mover", "relative"]
            .iter()
            .any(|word| header.contains(word));
    match () {
        () if header.contains("white") => (EvalSide::White, "as the header says"),
        () if most >= 2.0 && fewest == 0.0
            || most >= 2.0 * fewest && most - fewest >= 2.5 * (most + fewest).sqrt().max(1.0) =>
        {
            (
                if for_white > for_mover {
                    EvalSide::White
                } else {
                    EvalSide::Mover
                },
                "as the positions show",
            )
        }
        () => (
            if is_movers {
                EvalSide::Mover
            } else {
                EvalSide::White
            },
            "which is usual for this header, but ASSUMED: the positions do not show it",
        ),
    }
}
