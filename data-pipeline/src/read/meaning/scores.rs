//! The unit and the side of scores that come one to a position. A right reading agrees with a shallow search where
//! that sees a lead, keeps its leader from one ply to the next, and ranks an engine's lines best first.

use std::cell::LazyCell;

use chessmarro_chess::value::Eval;
use shakmaty::{Chess, Color, Position};

use super::SMALL;
use super::board::{Board, LEAD, MAX_SEARCHED, Seat, spread};
use super::weigh::{CLEAR, Candidate, Question, choose};
use crate::hint::Setting;
use crate::read::pipeline::ReadPipeline;
use crate::read::stop::FileProblem;
use crate::read::successive::follows;
use crate::record::{EvalUnit, Viewpoint};

/// In centipawns: the least lead whose size is believed too. Below it, a gambit would make pawns look like values.
const LARGE_LEAD: f32 = 250.0;
/// The doubt for a pair of rows that do not go together, and the rows among which pairs are looked for.
const BROKEN_PAIR: f32 = 1.5;
const PAIRED_ROWS: usize = 512;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::read) enum Amount {
    Number(f32),
    /// A mate, or a score that names its unit.
    Known(Eval),
}

/// What a row says of its score.
#[derive(Clone, Copy, Default)]
pub(in crate::read) struct WrittenScore {
    pub amount: Option<Amount>,
    /// Whose the amount is, if it says so itself.
    pub side: Option<Color>,
    /// Moves until mate, from a column of their own.
    pub mate: Option<i16>,
}

pub(in crate::read) type ScoreRow = (WrittenScore, Seat);

/// One way to read scores.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::read) struct Scale {
    pub unit: EvalUnit,
    pub side: Viewpoint,
    pub mate_side: Viewpoint,
}

impl Scale {
    pub fn new(unit: EvalUnit, side: Viewpoint) -> Self {
        Scale {
            unit,
            side,
            mate_side: side,
        }
    }

    /// The score for the side to move. The error is a number that the unit cannot have.
    pub fn read(self, written: WrittenScore, seat: Seat) -> Result<Option<Eval>, f32> {
        /// The value from which a score beside a mate only stands in for it.
        const WON: f32 = 0.95;
        let for_mover =
            |score: Eval, side: Option<Color>| Some(if side? == seat.turn { score } else { -score });
        let score = match written.amount {
            Some(Amount::Number(number))
                if written
                    .mate
                    .is_some_and(|moves| number == 0.0 || number == f32::from(moves)) =>
            {
                None
            }
            Some(Amount::Number(number)) => Some(self.unit.read(number).ok_or(number)?),
            Some(Amount::Known(score)) => Some(score),
            None => None,
        };
        let side = written.side.or(seat.colour_of(self.side));
        Ok(match (score, written.mate) {
            (None, None) => None,
            (None, Some(moves)) => for_mover(Eval::Mate(moves), seat.colour_of(self.mate_side)),
            (Some(score), Some(moves)) if score.value() <= -WON => {
                for_mover(-Eval::Mate(moves.saturating_abs()), side)
            }
            (Some(score), Some(moves @ 1..)) if score.value() >= WON => for_mover(Eval::Mate(moves), side),
            (Some(score), _) => for_mover(score, side),
        })
    }

    /// Likewise, in a format that has nothing but an amount.
    pub fn read_amount(self, amount: Amount, turn: Color) -> Result<Option<Eval>, f32> {
        let (written, seat) = row_of(amount, turn);
        self.read(written, seat)
    }
}

fn row_of(amount: Amount, turn: Color) -> ScoreRow {
    let written = WrittenScore {
        amount: Some(amount),
        ..WrittenScore::default()
    };
    (written, Seat { turn, player: None })
}

/// What is said of the scores before the board is asked.
#[derive(Default)]
pub(in crate::read) struct ScoreHints {
    /// What the user stated, which holds.
    pub unit: Option<EvalUnit>,
    pub side: Option<Viewpoint>,
    /// What a header or the format says, which may be wrong.
    pub named_units: &'static [EvalUnit],
    pub named_side: Option<Viewpoint>,
    /// They have plus signs or mates among them.
    pub are_an_engines: bool,
    /// Each follows a move, so it may well be from the side that made it.
    pub follow_moves: bool,
}

/// What the numbers alone have against a unit; `None` if they cannot be in it.
fn unit_doubt(unit: EvalUnit, numbers: &[f32], hints: &ScoreHints) -> Option<f32> {
    let share = |holds: &dyn Fn(f32) -> bool| {
        numbers.iter().filter(|&&number| holds(number)).count() as f32 / numbers.len().max(1) as f32
    };
    let is_named = hints.named_units.contains(&unit);
    if share(&|number| unit.read(number).is_none()) > 0.01 || unit == EvalUnit::Original && !is_named {
        return None;
    }
    let are_whole = share(&|number| number.fract() != 0.0) == 0.0;
    let large = share(&|number| number.abs() > SMALL);
    // Engines count in whole centipawns.
    let are_finer =
        share(&|number| number.abs() < SMALL && (100.0 * number - (100.0 * number).round()).abs() > 0.01)
            > 0.0;
    let are_zero = share(&|number| number != 0.0) == 0.0;
    let against = match unit {
        // Maia's tables have pawns under the header `cp`.
        EvalUnit::Centipawns if !are_whole && large < 0.5 => 2.0,
        EvalUnit::Centipawns => f32::from(!are_whole),
        EvalUnit::Pawns if are_whole && large > 0.0 => 2.0,
        // Won positions are written as 152.65 or 9998 pawns, but not most positions.
        EvalUnit::Pawns => {
            f32::from(large > 0.75) + f32::from(are_finer && share(&|number| number.abs() > 1.0) == 0.0)
        }
        EvalUnit::Original => 0.0,
        EvalUnit::Value => f32::from(hints.are_an_engines && !are_finer),
        EvalUnit::Probability | EvalUnit::Percent if hints.are_an_engines && !is_named => 4.0,
        EvalUnit::Probability => f32::from(are_zero && !is_named),
        EvalUnit::Percent => {
            let is_unusual = !is_named && (are_whole || large == 0.0);
            f32::from(is_unusual) + f32::from(share(&|number| number > 1.0) == 0.0)
        }
    };
    Some(CLEAR * (against + f32::from(!is_named && !hints.named_units.is_empty())))
}

/// Every scale that the rows could be in.
pub(in crate::read) fn scales(rows: &[ScoreRow], hints: &ScoreHints) -> Vec<Candidate<Scale>> {
    let number_of = |(written, _): &ScoreRow| match written.amount {
        Some(Amount::Number(number)) if written.mate.is_none() => Some(number),
        _ => None,
    };
    let numbers: Vec<_> = rows.iter().filter_map(number_of).collect();
    let has_player = rows.iter().any(|(_, seat)| seat.player.is_some());
    let mut candidates = Vec::new();
    for (unit, side) in EvalUnit::ALL
        .into_iter()
        .flat_map(|unit| Viewpoint::ALL.map(|side| (unit, side)))
    {
        let is_rare = side == Viewpoint::Black || side == Viewpoint::Opponent && !hints.follow_moves;
        let side_doubt = match (hints.side, hints.named_side) {
            (Some(stated), _) => (side == stated).then_some(0.0),
            _ if side == Viewpoint::Player && !has_player => None,
            (_, Some(named)) if named == side => Some(0.0),
            _ if is_rare => Some(2.0 * CLEAR),
            (_, Some(_)) => Some(1.5 * CLEAR),
            _ => Some(0.0),
        };
        let Some(side_doubt) = side_doubt else { continue };
        let unit_doubt = match hints.unit {
            Some(stated) => (unit == stated).then_some(0.0),
            None => unit_doubt(unit, &numbers, hints),
        };
        let Some(unit_doubt) = unit_doubt else { continue };
        let settings = [Setting::EvalSide(side), Setting::EvalUnit(unit)];
        let (description, settings) = match numbers.is_empty() {
            true => (format!("scores {side}"), &settings[..1]),
            false => (format!("{unit} {side}"), &settings[..]),
        };
        candidates.push(Candidate {
            is_rare: is_rare && side_doubt > 0.0,
            ..Candidate::new(
                Scale::new(unit, side),
                unit_doubt + side_doubt,
                description,
                settings,
            )
        });
    }
    candidates
}

/// What it has against a score that the search found otherwise. Both are the mover's.
fn doubt_from_search(read: Eval, searched: Eval) -> f32 {
    let (read, found) = (read.centipawns(), searched.centipawns());
    let distance = |most: f32, most_found: f32| {
        ((read.clamp(-most, most) / 100.0).asinh() - (found.clamp(-most_found, most_found) / 100.0).asinh())
            .abs()
    };
    match found.abs() {
        ..LEAD => 0.0,
        ..LARGE_LEAD => (-read * found.signum() / 100.0).clamp(0.0, 1.2),
        ..f32::INFINITY => 0.7 * distance(3_000.0, 1_000.0),
        _ => distance(600.0, 600.0),
    }
}

/// `position` gives that of a row. `is_lesser` says that a row is an engine's line that comes after a better one.
pub(in crate::read) fn weigh_scores(
    subject: &str,
    mut candidates: Vec<Candidate<Scale>>,
    rows: &[ScoreRow],
    position: impl Fn(usize) -> Option<Chess>,
    is_lesser: impl Fn(usize) -> bool,
) -> Result<Vec<Candidate<Scale>>, Question> {
    let read = |scale: Scale, row: usize| scale.read(rows[row].0, rows[row].1).ok().flatten();
    let same = |a, b| a == b || (0..rows.len()).all(|row| read(a, row) == read(b, row));
    if candidates
        .iter()
        .all(|other| same(candidates[0].reading, other.reading))
    {
        candidates.sort_by(|a, b| a.doubt.total_cmp(&b.doubt));
        return Ok(candidates);
    }

    let first: Vec<_> = (0..rows.len().min(PAIRED_ROWS)).map(&position).collect();
    let is_next_ply = |&row: &usize| {
        let pair = first[row - 1].as_ref().zip(first[row].as_ref());
        pair.is_some_and(|(before, after)| before.turn() != after.turn() && follows(before, after))
    };
    let next_plies: Vec<_> = (1..first.len()).filter(is_next_ply).collect();
    let next_lines: Vec<_> = (1..first.len()).filter(|&row| is_lesser(row)).collect();
    let broken_pairs = |scale: Scale| {
        let both = |row: &usize| {
            Some((
                read(scale, row - 1)?.centipawns(),
                read(scale, *row)?.centipawns(),
            ))
        };
        let changes_leader = |&(a, b): &(f32, f32)| a * b > 0.0 && a.abs().min(b.abs()) >= 10.0;
        let out_of_order = next_lines.iter().filter_map(both).filter(|(a, b)| a < b);
        next_plies.iter().filter_map(both).filter(changes_leader).count() + out_of_order.count()
    };
    // Pairs say nothing of the unit, so each side is measured against the best for its own. Where even that breaks
    // many, the rows are in no order.
    let broken: Vec<_> = candidates
        .iter()
        .map(|each| (each.reading.unit, broken_pairs(each.reading)))
        .collect();
    for (candidate, &(unit, count)) in candidates.iter_mut().zip(&broken) {
        let fewest = broken
            .iter()
            .filter(|other| other.0 == unit)
            .map(|other| other.1)
            .min();
        candidate.doubt += BROKEN_PAIR * count.saturating_sub(2 * fewest.unwrap_or(count)) as f32;
    }

    // Both colours get their share of the searches, since the usual sides differ only where Black moves.
    let of_colour = |turn| -> Vec<usize> {
        let all: Vec<_> = (0..rows.len()).filter(|&row| rows[row].1.turn == turn).collect();
        spread(&all, MAX_SEARCHED / 2).collect()
    };
    let mut searched = [Color::White, Color::Black].map(of_colour).concat();
    searched.sort_unstable();
    // What the search misses in one position, it misses in the next ones of that game too.
    let weight = |row: usize| {
        let before = (1..=row)
            .rev()
            .take(8)
            .take_while(|&row| next_plies.contains(&row) && searched.contains(&(row - 1)));
        1.0 / (1 + before.count()) as f32
    };
    let mut board = LazyCell::new(|| Board::new(searched.len()));
    let evidence = searched.iter().filter(|&&row| !is_lesser(row));
    let evidence = evidence.filter_map(|&row| Some((row, weight(row), board.score(&position(row)?))));
    choose(
        subject,
        candidates,
        same,
        evidence,
        |scale, &(row, weight, found)| {
            weight * doubt_from_search(read(scale, row).unwrap_or(Eval::Value(0.0)), found)
        },
    )
}

/// The scale of a format whose scores should be centipawns for the side to move. `sample` has some of them.
pub(in crate::read) fn engine_scale(
    sample: impl Iterator<Item = (Chess, Amount)>,
    pipeline: &mut ReadPipeline,
) -> Result<Scale, FileProblem> {
    let rows = sample.map(|(position, amount)| (row_of(amount, position.turn()), position));
    let (rows, positions): (Vec<_>, Vec<_>) = rows.unzip();
    let hints = ScoreHints {
        unit: pipeline.options.eval_unit,
        side: pipeline.options.eval_side,
        named_units: &[EvalUnit::Centipawns],
        named_side: Some(Viewpoint::Mover),
        are_an_engines: true,
        follow_moves: false,
    };
    let position = |row: usize| Some(positions[row].clone());
    let best = weigh_scores("its scores", scales(&rows, &hints), &rows, position, |_| false)?.swap_remove(0);
    let usual = Scale::new(
        hints.unit.unwrap_or(EvalUnit::Centipawns),
        hints.side.unwrap_or(Viewpoint::Mover),
    );
    if best.reading != usual {
        pipeline.note(format_args!("evaluations read as {}", best.description));
    }
    Ok(best.reading)
}
