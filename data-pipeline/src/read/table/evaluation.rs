//! A table's scores: what each row says, and what the headers say of them all.

use chessmarro_chess::notation::{Letters, right_moves};
use chessmarro_chess::pgn::comments::lone_score;
use chessmarro_chess::value::{Eval, parse_finite, parse_mate};
use chessmarro_chess::{Fault, Reason, excerpt};
use shakmaty::Color;

use super::cells;
use super::layout::{Cells, Layout};
use super::number::Mark;
use crate::hint::{Hint, Setting, Wording};
use crate::read::meaning::{
    Amount, CLEAR, Candidate, Question, Scale, ScoreHints, Seat, WrittenScore, narrowed, scales,
    scores_follow_moves, weigh_scores,
};
use crate::read::options::ReadOptions;
use crate::read::pipeline::ReadPipeline;
use crate::record::{Column, EvalUnit, Viewpoint};

/// Beside a flag that says "mate", a larger number is a score that stands in for one.
const LONGEST_MATE: f32 = 60.0;

/// Whether the cell could be an evaluation.
pub(super) fn resembles(cell: &str) -> bool {
    Mark::Point.read(cell).is_some() || self_described(cell).is_some()
}

/// Whether a word says that a score is a mate, or that it is not.
pub(super) fn names_mate(word: &str) -> Option<bool> {
    let is = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(word));
    (is(&["mate", "cp", "centipawn", "centipawns"])).then(|| is(&["mate"]))
}

/// A score that needs no unit, and its side if it names one: a mate, `91%`, an `[%eval]`, or what engines and libraries
/// print, such as `cp 34`, `{'type': 'mate', 'value': 2}` and `PovScore(Cp(+34), WHITE)`.
fn self_described(cell: &str) -> Option<(Eval, Option<Color>)> {
    if let Some(score) = lone_score(cell).or_else(|| parse_mate(cell).map(Eval::Mate)) {
        return Some((score, None));
    }
    if let Some(chance) = cell.strip_suffix('%') {
        return Some((EvalUnit::Percent.read(cells::decimal(chance.trim())?)?, None));
    }
    let words = cell.split(|c: char| !c.is_alphanumeric() && !"+-.".contains(c));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let side = words.iter().find_map(|word| cells::colour(word));
    let number_after = |at: usize| parse_finite(words.get(at + 1)?);
    let value = || number_after(words.iter().position(|&word| word == "value")?);
    let mut kinds = words
        .iter()
        .enumerate()
        .filter_map(|(at, word)| Some((at, names_mate(word)?)));
    let score = match kinds.find_map(|(at, is_mate)| {
        Some((
            is_mate,
            number_after(at).or_else(value).or(parse_finite(words[0]))?,
        ))
    }) {
        Some((true, moves)) => Eval::Mate(moves as i16),
        Some((false, centipawns)) => Eval::Centipawns(centipawns),
        None => words.contains(&"MateGiven").then_some(Eval::Value(1.0))?,
    };
    Some((score, side))
}

/// Whether two rows are of one position, searched to one depth.
fn is_same_search(row: Cells, next: Cells) -> bool {
    !row.get(Column::Fen).is_empty()
        && [Column::Fen, Column::Depth]
            .into_iter()
            .all(|role| row.get(role) == next.get(role))
}

/// The side that a header names.
pub(super) fn side_in(header: &str) -> Option<Viewpoint> {
    let sides = [
        ("white", Viewpoint::White),
        ("black", Viewpoint::Black),
        ("stm", Viewpoint::Mover),
        ("mover", Viewpoint::Mover),
        ("tomove", Viewpoint::Mover),
        ("rel", Viewpoint::Mover),
        ("opponent", Viewpoint::Opponent),
        ("player", Viewpoint::Player),
    ];
    sides
        .into_iter()
        .find(|(word, _)| header.contains(word))
        .map(|(_, side)| side)
}

/// The units that a header may name.
pub(super) fn units_in(header: &str) -> &'static [EvalUnit] {
    let has = |words: &[&str]| words.iter().any(|word| header.contains(word));
    match header {
        _ if has(&["centipawn", "cp"]) && !has(&["pct"]) => &[EvalUnit::Centipawns],
        _ if has(&["pawn"]) => &[EvalUnit::Pawns],
        _ if has(&["prob", "percent", "pct", "chance", "winrate", "expected"]) => {
            &[EvalUnit::Probability, EvalUnit::Percent]
        }
        "result" | "outcome" => &[EvalUnit::Value, EvalUnit::Probability],
        _ => &[],
    }
}

/// How a table's evaluations are read.
#[derive(Clone, Default)]
pub(super) struct Scores {
    mark: Mark,
    /// The column of mates says only whether the evaluation is one.
    mates_are_flags: bool,
    /// The scales that the rows so far allow. They read those rows alike.
    open: Vec<Scale>,
    /// They are of the positions after the rows' moves.
    are_unused: bool,
}

impl Scores {
    pub fn is_settled(&self, layout: &Layout) -> bool {
        self.open.len() == 1
            || self.are_unused
            || !layout.has(Column::Eval) && !layout.has(Column::Mate) && !layout.has(Column::MoversMate)
    }

    /// Narrows the scales down by these rows.
    pub fn weigh(
        &mut self,
        layout: &Layout,
        rows: &[Cells],
        letters: Letters,
        pipeline: &mut ReadPipeline,
    ) -> Result<(), Question> {
        let options = pipeline.options.clone();
        if layout.is_ours() && options.eval_unit.is_none() && options.eval_side.is_none() {
            self.open = vec![Scale::new(EvalUnit::Value, Viewpoint::Mover)];
            return Ok(());
        }
        let subject = layout.subject(if layout.has(Column::Eval) {
            Column::Eval
        } else {
            Column::Mate
        });
        let texts = rows
            .iter()
            .map(|row| row.get(Column::Eval))
            .filter(|text| !text.is_empty());
        if self.open.is_empty() {
            self.mark = match (Mark::of_column(texts.clone()), options.eval_unit) {
                (Ok(mark), _) => mark,
                (Err(_), Some(EvalUnit::Centipawns)) => Mark::Neither,
                (Err(_), Some(_)) => Mark::Comma,
                (Err(cell), None) => {
                    let reading = |unit| Candidate::new((), 0.0, unit, &[Setting::EvalUnit(unit)]);
                    let subject = format!("the comma of \"{}\" in {subject}", excerpt(cell));
                    return Err(Question::new(
                        &subject,
                        [EvalUnit::Pawns, EvalUnit::Centipawns].map(reading),
                    ));
                }
            };
            let mut mates = rows.iter().map(|row| row.get(Column::Mate));
            self.mates_are_flags = mates.all(|cell| cell.is_empty() || cells::truth(cell).is_some());
        }
        let scored = rows
            .iter()
            .filter_map(|&row| Some((row, (self.written(row).ok()??, row.seat()))));
        let (rows, written): (Vec<_>, Vec<_>) = scored.unzip();
        if rows.is_empty() {
            return Ok(());
        }
        let hints = hints(layout, &rows, &options);
        let mut candidates = scales(&written, &hints);
        // Mates that are never negative may have no sign at all.
        let mates = written
            .iter()
            .filter(|(score, _)| score.amount.is_none())
            .filter_map(|(score, seat)| Some((score.mate?, seat.turn)));
        let is_named_whites =
            hints.named_side == Some(Viewpoint::White) && layout.header(Column::Mate) != "matein";
        let is_stated = is_named_whites
            || options.eval_side.is_some() && texts.count() == 0
            || options.chose(Column::Mate);
        if let Some(column) = layout
            .index(Column::Mate)
            .filter(|_| !is_stated && mates.clone().all(|(moves, _)| moves > 0))
        {
            let mut unsigned = candidates.clone();
            for (signed, unsigned) in candidates.iter_mut().zip(&mut unsigned) {
                let of_black = mates.clone().filter(|(_, turn)| turn.is_black()).count();
                signed.doubt += 0.7 * of_black as f32
                    + CLEAR * f32::from(of_black > 0 && layout.header(Column::Mate) == "matein");
                signed
                    .settings
                    .extend((of_black > 0).then_some(Setting::Column(Column::Mate, column + 1)));
                unsigned.reading.mate_side = Viewpoint::Mover;
                unsigned.doubt += 0.01;
                unsigned.description += ", and mates by the side to move";
                unsigned
                    .settings
                    .push(Setting::Column(Column::MoversMate, column + 1));
            }
            // The side to move has no second reading, and is not in doubt for it.
            candidates.retain(|signed| signed.reading.side != Viewpoint::Mover);
            candidates.extend(unsigned);
        }
        for candidate in candidates.iter_mut().filter(|_| layout.has(Column::MoversMate)) {
            candidate.reading.mate_side = Viewpoint::Mover;
        }
        let is_ranked = layout.has_best_moves();
        let is_lesser = |row: usize| is_ranked && row > 0 && is_same_search(rows[row - 1], rows[row]);
        let position = |row: usize| rows[row].position(&mut |_| {}).ok();
        let left = weigh_scores(
            &subject,
            narrowed(candidates, &self.open),
            &written,
            position,
            is_lesser,
        )?;
        if let Some(best) = left.first() {
            let earlier = self.open.first().copied();
            self.open = left.iter().map(|candidate| candidate.reading).collect();
            if earlier.is_none()
                && !options.chose(Column::Eval)
                && self.are_after_moves(layout, &rows, letters, &options)
            {
                self.are_unused = true;
                pipeline.note(format_args!(
                    "{subject} is not used: it scores the position after each move, not the row's"
                ));
            } else if earlier != Some(best.reading) {
                let advice = options.wording.of(Hint::OverrideEvalScale);
                pipeline.note(format_args!("evaluations read as {}; {advice}", best.description));
            }
        }
        Ok(())
    }

    fn are_after_moves(
        &self,
        layout: &Layout,
        rows: &[Cells],
        letters: Letters,
        options: &ReadOptions,
    ) -> bool {
        // Each of an engine's lines has the score of its own move.
        let repeats = rows.windows(2).filter(|pair| is_same_search(pair[0], pair[1]));
        let has_lines = are_engine_lines(repeats.count(), rows.len());
        if layout.has_best_moves() || layout.fens_follow_moves || has_lines {
            return false;
        }
        scores_follow_moves(rows, |row| {
            let played = Some(row.played()).filter(|played| !played.is_empty())?;
            let position = row.position(&mut |_| {}).ok()?;
            let played = *right_moves(&played, &position, letters).ok()?.0.first()?;
            Some((
                position,
                played,
                self.read(row, row.seat(), options.wording).ok()??,
            ))
        })
    }

    /// `None` if the row has no score.
    fn written(&self, row: Cells) -> Result<Option<WrittenScore>, Fault> {
        let mut written = WrittenScore::default();
        written.amount = row.parse(Column::Eval, |cell| {
            let draws = Some(row.get(Column::DrawChance)).filter(|cell| !cell.is_empty());
            let half_of_draws = draws.and_then(|cell| self.mark.read(cell)).unwrap_or(0.0) / 2.0;
            let number = self
                .mark
                .read(cell)
                .map(|number| Amount::Number(number + half_of_draws));
            number.or_else(|| {
                let (score, side) = self_described(cell)?;
                written.side = side;
                Some(Amount::Known(score))
            })
        })?;
        let role = if row.layout.has(Column::MoversMate) {
            Column::MoversMate
        } else {
            Column::Mate
        };
        let count = |cell| cells::whole(cell).map_or_else(|| parse_mate(cell), |moves| moves.try_into().ok());
        let is_flag =
            |cell: &&str| !cell.is_empty() && (self.mates_are_flags || cells::whole(cell).is_none());
        let flag = Some(row.get(role)).filter(is_flag).and_then(cells::truth);
        let is_mate = row.parse(Column::EvalKind, names_mate)?;
        match written.amount {
            Some(Amount::Number(number)) if is_mate == Some(true) || flag == Some(true) && number != 0.0 => {
                let is_count = number.fract() == 0.0 && number.abs() <= LONGEST_MATE;
                let score = if is_count {
                    Eval::Mate(number as i16)
                } else {
                    Eval::Value(number.signum())
                };
                written.amount = Some(Amount::Known(score));
            }
            Some(Amount::Known(_)) if flag.is_some() => {}
            _ if flag == Some(false) => {}
            _ => written.mate = row.parse(role, count)?.filter(|&moves| moves != 0),
        }
        Ok((written.amount.is_some() || written.mate.is_some()).then_some(written))
    }

    /// The row's score for the side to move.
    pub fn read(&self, row: Cells, seat: Seat, wording: Wording) -> Result<Option<Eval>, Fault> {
        if self.are_unused {
            return Ok(None);
        }
        let (Some(written), Some(scale)) = (self.written(row)?, self.open.first()) else {
            return Ok(None);
        };
        scale.read(written, seat).map_err(|number| {
            let advice = wording.of(Hint::StateEvalUnit);
            let problem = format!("the evaluation {number} does not fit {}", scale.unit);
            Reason::BadValue.because(format!("{problem}; if the column is in another unit, {advice}"))
        })
    }
}

fn hints(layout: &Layout, rows: &[Cells], options: &ReadOptions) -> ScoreHints {
    let header = layout.header(Column::Eval);
    let any = |holds: fn(&str) -> bool| rows.iter().any(|row| holds(row.get(Column::Eval)));
    let is_original = layout.has(Column::Planes) || layout.header(Column::Fen) == "fenoriginal";
    let is_within_one = !any(|cell| cells::decimal(cell).is_some_and(|number| number.abs() > 1.0));
    // `[%eval]` is White's, and so is Lichess's database of evaluations, which counts `knodes`.
    let is_whites = any(|cell| cell.starts_with("[%")) || layout.has_header(&["knodes"]);
    let has_perspective = ["perspective", "pov"]
        .iter()
        .any(|word| layout.header(Column::Color).contains(word));
    ScoreHints {
        unit: options.eval_unit,
        side: options.eval_side,
        named_units: match units_in(&header) {
            _ if layout.has(Column::EvalKind) => &[EvalUnit::Centipawns],
            [] if is_original && is_within_one => &[EvalUnit::Original],
            named => named,
        },
        named_side: side_in(&header)
            .or(has_perspective.then_some(Viewpoint::Player))
            .or(is_whites.then_some(Viewpoint::White)),
        are_an_engines: any(|cell| cell.starts_with(['+', '#', 'M', '['])),
        follow_moves: layout.fens_follow_moves,
    }
}

/// Whether so many rows repeat the position before them that the table must hold an engine's lines.
pub(super) fn are_engine_lines(repeats: usize, rows: usize) -> bool {
    4 * repeats >= rows
}
