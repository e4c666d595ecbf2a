//! Whose a result is that names no colour, and whether 0 is a loss or a draw. A right reading agrees with the mates
//! that are there and mostly with who is ahead, and gives all of a game's rows one winner.

use std::cell::LazyCell;

use chessmarro_chess::value::Eval;
use shakmaty::{Chess, Position};

use super::board::{Board, LEAD, MAX_SEARCHED, Seat, spread};
use super::weigh::{CLEAR, Candidate, Question, choose};
use crate::hint::Setting;
use crate::read::options::ReadOptions;
use crate::record::{Column, ResultUnit, Viewpoint};

/// With fewer rows than this, the board can seldom speak, and points are White's as they are in PGN.
const FEW_ROWS: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::read) enum WrittenResult {
    /// As in `1-0`, `black` or `draw`.
    ForWhite(i8),
    /// As in `win`, `1` or `-1`.
    ForSomeone(i8),
    Half,
    Zero,
}

/// One way to read results.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::read) struct Scoring {
    pub unit: ResultUnit,
    /// `None` if the column is not about who won.
    pub side: Option<Viewpoint>,
}

impl Scoring {
    /// White's result.
    pub fn read(self, written: WrittenResult, seat: Seat) -> Option<i8> {
        let result = match (written, self.unit) {
            (WrittenResult::ForWhite(result), _) => return Some(result),
            (WrittenResult::Half, _) | (WrittenResult::Zero, ResultUnit::Signs) => {
                return self.side.map(|_| 0);
            }
            (WrittenResult::Zero, ResultUnit::Points) => -1,
            (WrittenResult::ForSomeone(result), _) => result,
        };
        Some(seat.colour_of(self.side?)?.fold_wb(result, -result))
    }
}

pub(in crate::read) type ResultRow = (WrittenResult, Seat);

/// Every scoring that the rows could have. `named` is the side that a header or another column points to.
pub(in crate::read) fn scorings(
    rows: &[ResultRow],
    sides: &[Viewpoint],
    named: Option<Viewpoint>,
    are_words: bool,
    options: &ReadOptions,
) -> Vec<Candidate<Scoring>> {
    let has = |wanted| rows.iter().any(|&(written, _)| written == wanted);
    let units: &[_] = match options.result_unit {
        Some(stated) => &[stated],
        None if has(WrittenResult::Half) || are_words => &[ResultUnit::Points],
        None if has(WrittenResult::ForSomeone(-1)) => &[ResultUnit::Signs],
        None => &[ResultUnit::Points, ResultUnit::Signs],
    };
    let are_points = units == [ResultUnit::Points] && !are_words;
    let is_white_usual =
        !are_words && (!sides.contains(&Viewpoint::Mover) || are_points && rows.len() < FEW_ROWS);
    let usual = options
        .result_side
        .or(named)
        .or(is_white_usual.then_some(Viewpoint::White));
    let mut candidates = Vec::new();
    for side in Viewpoint::ALL {
        if options.result_side.is_some_and(|stated| stated != side)
            || usual != Some(side) && side == Viewpoint::Player && !sides.contains(&side)
        {
            continue;
        }
        let is_rare = usual != Some(side) && !sides.contains(&side);
        if is_rare && side != Viewpoint::Black && !sides.contains(&Viewpoint::Mover) {
            continue;
        }
        for &unit in units {
            // One player's exports count points.
            let is_odd = usual == Some(Viewpoint::Player) && unit == ResultUnit::Signs && units.len() > 1;
            let doubt =
                2 * u8::from(is_rare) + u8::from(usual.is_some_and(|usual| usual != side)) + u8::from(is_odd);
            let settings = [Setting::ResultSide(side), Setting::ResultUnit(unit)];
            let (description, settings) = match are_words {
                true => (format!("wins and losses {side}"), &settings[..1]),
                false => (format!("{unit} {side}"), &settings[..]),
            };
            let reading = Scoring {
                unit,
                side: Some(side),
            };
            candidates.push(Candidate {
                is_rare,
                ..Candidate::new(reading, CLEAR * f32::from(doubt), description, settings)
            });
        }
    }
    if options.result_side.is_none() {
        let reading = Scoring {
            unit: ResultUnit::Points,
            side: None,
        };
        // Wins and losses with nobody to have them are as likely one unnamed player's as White's.
        let doubt = if usual.is_none() && sides == [Viewpoint::White] {
            0.0
        } else {
            2.0 * CLEAR
        };
        let left_out = Candidate::new(
            reading,
            doubt,
            "leave them out",
            &[Setting::NoColumn(Column::Result)],
        );
        candidates.push(Candidate {
            is_rare: true,
            ..left_out
        });
    }
    candidates
}

/// What it has against the mover's result that the search found this. A lead of a rook wins three games in four.
fn doubt_from_search(for_mover: Option<i8>, found: Eval) -> f32 {
    let chance = match (for_mover, found) {
        (None, _) => 0.36,
        (Some(-1), Eval::Mate(0)) => 1.0,
        (Some(_), Eval::Mate(0)) => 0.002,
        (Some(0), _) => 0.2,
        (Some(_), _) if found.centipawns().abs() < LEAD => 0.4,
        (Some(result), _) => 0.4 + 0.37 * f32::from(result) * found.value(),
    };
    -chance.ln()
}

/// `position` gives a row's position, or its game's last. `continues` says whether a row is of the same game as the
/// one before.
pub(in crate::read) fn weigh_results(
    subject: &str,
    candidates: Vec<Candidate<Scoring>>,
    rows: &[ResultRow],
    position: impl Fn(usize) -> Option<Chess>,
    continues: impl Fn(usize) -> bool,
) -> Result<Vec<Candidate<Scoring>>, Question> {
    let read = |scoring: Scoring, row: usize| scoring.read(rows[row].0, rows[row].1);
    let same = |a, b| (0..rows.len()).all(|row| read(a, row) == read(b, row));
    let games = LazyCell::new(|| {
        let starts = (0..rows.len()).filter(|&row| row == 0 || !continues(row));
        let bounds: Vec<_> = starts.chain([rows.len()]).collect();
        Vec::from_iter(bounds.windows(2).map(|pair| (pair[0], pair[1] - 1)))
    });
    let mut board = LazyCell::new(|| Board::new(games.len()));
    let evidence = std::iter::once(()).flat_map(|()| spread(&games, MAX_SEARCHED));
    let evidence = evidence.filter_map(|(first, last)| {
        let position = position(last)?;
        Some((first..=last, position.turn(), board.score(&position)))
    });
    choose(
        subject,
        candidates,
        same,
        evidence,
        |scoring, (game, turn, found)| {
            let result = read(scoring, *game.end());
            // Rows that are partly drawn and partly not are of several games after all.
            let halves = game
                .clone()
                .filter(|&row| rows[row].0 == WrittenResult::Half)
                .count();
            let changes = game.clone().filter(|&row| {
                halves == 0 && row > *game.start() && read(scoring, row - 1) != read(scoring, row)
            });
            let unexplained = if scoring.side.is_none() {
                game.clone().count() - 1
            } else {
                changes.count()
            };
            let for_mover = result.map(|for_white| turn.fold_wb(for_white, -for_white));
            1.5 * CLEAR * unexplained.min(2) as f32 + doubt_from_search(for_mover, *found)
        },
    )
}
