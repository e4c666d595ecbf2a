//! The side and the unit of the scores in a game's comments.
//!
//! Scores from White's side keep their sign from ply to ply, and the others alternate. A large one agrees with
//! the material, and the last with the result. Each way of reading is charged for what it gets wrong.

use std::cell::OnceCell;

use chessmarro_chess::Repair;
use chessmarro_chess::pgn::comments::{self, WrittenScore};
use chessmarro_chess::pgn::{Lexer, PgnGame};
use chessmarro_chess::value::Eval;
use shakmaty::Color;

use super::SMALL;
use crate::read::chunk::ParsedChunk;
use crate::read::options::ReadOptions;
use crate::record::{EvalUnit, Row, Viewpoint};

/// In centipawns: a score whose sign is more than noise, and one that says who is winning.
const SIGNED: f32 = 10.0;
const WINNING: f32 = 150.0;
/// In pawns.
const MATERIAL_LEAD: i32 = 3;
/// The margins of [`Misses::verdict`] with which a game needs no neighbours, and with which it overrules a
/// convention.
const SURE: u32 = 8;
const LIKELY: u32 = 3;
/// The margin with which it overrules both the convention and its neighbours. Of 60,000 Lichess games with
/// White's scores, one has 16 plies in a row in which the players blunder in turn.
const CERTAIN: u32 = 24;

/// Whose advantage a positive score is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    White,
    /// The player who made the move that the comment follows.
    Mover,
    NextMover,
    /// Only if it is stated.
    Black,
}

impl Side {
    const ALL: [Side; 3] = [Side::White, Side::Mover, Side::NextMover];

    fn colour(self, mover: Color) -> Color {
        match self {
            Side::White => Color::White,
            Side::Black => Color::Black,
            Side::Mover => mover,
            Side::NextMover => !mover,
        }
    }
}

/// A way of writing scores. Games that share one in a file have the same writer.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Dialect {
    /// `[%eval 0.20]`, which is White's by convention.
    Decimal,
    /// `[%eval 20,15]`, which is White's from ChessBase and the mover's in engine lists.
    Whole,
    /// `{+0.20/15}`, which is the mover's by convention.
    Engine,
    /// TCEC's `{d=15, wv=0.20}`, which is White's.
    Tcec,
}

/// For each [`Side`], what it gets wrong.
#[derive(Clone, Copy, Default)]
struct Misses([u32; 3]);

impl Misses {
    fn charge(&mut self, is_wrong: impl Fn(Side) -> bool) {
        for side in Side::ALL {
            self.0[side as usize] += u32::from(is_wrong(side));
        }
    }

    /// White, or the mover for either of the two that alternate.
    fn verdict(self, margin: u32) -> Option<Side> {
        let [white, mover, next_mover] = self.0;
        let alternating = mover.min(next_mover);
        if alternating >= 3 * white + margin {
            Some(Side::White)
        } else {
            (white >= 3 * alternating + margin).then_some(Side::Mover)
        }
    }

    /// Which of the two that alternate it is.
    fn which_mover(self, margin: u32) -> Option<Side> {
        let [_, mover, next_mover] = self.0;
        if mover >= next_mover + margin {
            Some(Side::NextMover)
        } else {
            (next_mover >= mover + margin).then_some(Side::Mover)
        }
    }
}

/// A game's scores of one kind, each with the ply that it follows.
struct Series {
    scores: Vec<(usize, WrittenScore)>,
    dialect: Dialect,
    first_mover: Color,
}

impl Series {
    /// Those of `[%eval]` and those of an engine. `unreadable` gets what is no score.
    fn both_of(game: &PgnGame, mut unreadable: impl FnMut(&str)) -> [Series; 2] {
        let mut engine = Dialect::Engine;
        let mut commands = Vec::new();
        let mut engines = Vec::new();
        for ply in 0..game.plies() {
            let comment = game.comment(ply);
            if comment.is_empty() {
                continue;
            }
            match comments::score_after(comment) {
                Ok(score) => commands.extend(score.map(|score| (ply, score))),
                Err(text) => unreadable(text),
            }
            match comments::score_before(comment) {
                Ok(Some((score, is_whites))) => {
                    engines.push((ply, score));
                    engine = if is_whites { Dialect::Tcec } else { engine };
                }
                Ok(None) => {}
                Err(text) => unreadable(text),
            }
        }
        let has = |is_kind: fn(&WrittenScore) -> bool| commands.iter().any(|(_, score)| is_kind(score));
        let is_whole = !has(|score| matches!(score, WrittenScore::Decimal(_)))
            && has(|score| matches!(score, WrittenScore::Whole { .. }));
        let dialect = if is_whole {
            Dialect::Whole
        } else {
            Dialect::Decimal
        };
        let first_mover = game.mover(0);
        [(commands, dialect), (engines, engine)].map(|(scores, dialect)| Series {
            scores,
            dialect,
            first_mover,
        })
    }

    /// Whether each score is of the position before its move.
    fn is_an_engines(&self) -> bool {
        matches!(self.dialect, Dialect::Engine | Dialect::Tcec)
    }

    fn mover(&self, ply: usize) -> Color {
        self.first_mover ^ (ply % 2 == 1)
    }

    fn numbers(&self) -> impl Iterator<Item = f32> + Clone {
        self.scores.iter().filter_map(|&(_, score)| match score {
            WrittenScore::Decimal(number) | WrittenScore::Whole { number, .. } => Some(number),
            WrittenScore::Mate(_) => None,
        })
    }

    /// `None` if the numbers could be in either unit.
    fn unit(&self, rows: &[Row]) -> Option<EvalUnit> {
        const MANY: usize = 6;
        let is_large = |number: f32| number.abs() > SMALL;
        if self.dialect != Dialect::Whole {
            let are_whole = self.numbers().all(|number| number.fract() == 0.0);
            let are_centipawns = are_whole
                && self.numbers().filter(|&number| is_large(number)).count() >= MANY
                && self.numbers().any(|number| number.abs() > 10.0 * SMALL);
            return Some(if are_centipawns {
                EvalUnit::Centipawns
            } else {
                EvalUnit::Pawns
            });
        }
        let has_depth = |(_, score): &(_, _)| matches!(score, WrittenScore::Whole { has_depth: true, .. });
        // A decimal comma makes pawns look like centipawns and a depth, but no piece is worth so few of those.
        let leads = self
            .scores
            .iter()
            .filter_map(|&(ply, _)| leader(rows.get(ply + 1)?));
        let is_quiet = self.scores.iter().any(has_depth) && leads.count() < MANY;
        let are_zero = self.numbers().all(|number| number == 0.0);
        (self.numbers().any(is_large) || is_quiet || are_zero).then_some(EvalUnit::Centipawns)
    }

    fn evals(&self, unit: EvalUnit) -> impl Iterator<Item = (usize, Eval)> + Clone {
        self.scores.iter().filter_map(move |&(ply, score)| match score {
            WrittenScore::Decimal(number) | WrittenScore::Whole { number, .. } => {
                Some((ply, unit.read(number)?))
            }
            // `#0` has no sign.
            WrittenScore::Mate(moves) => (moves != 0).then_some((ply, Eval::Mate(moves))),
        })
    }

    /// For each score of at least this size, its ply and whether it is positive.
    fn signs(&self, unit: EvalUnit, centipawns: f32) -> impl Iterator<Item = (usize, bool)> + Clone {
        self.evals(unit).filter_map(move |(ply, score)| {
            let size = score.centipawns();
            (size.abs() >= centipawns).then_some((ply, size > 0.0))
        })
    }

    /// What the text alone shows.
    fn misses(&self, unit: EvalUnit, result: Option<i8>) -> Misses {
        let mut misses = Misses::default();
        let signs = self.signs(unit, SIGNED);
        for ((ply, sign), (next_ply, next_sign)) in signs.clone().zip(signs.skip(1)) {
            if ply % 2 != next_ply % 2 {
                misses.charge(|side| (side == Side::White) != (sign == next_sign));
            }
        }
        if let Some((last, result @ (1 | -1))) = self.signs(unit, WINNING).last().zip(result) {
            self.hold_against(last, Color::from_white(result > 0), &mut misses);
        }
        misses
    }

    fn hold_against(&self, (ply, is_positive): (usize, bool), leader: Color, misses: &mut Misses) {
        misses.charge(|side| (side.colour(self.mover(ply)) == leader) != is_positive);
    }

    /// `None` if it matters and cannot be told.
    fn side(&self, unit: EvalUnit, game: &PgnGame, rows: &[Row], neighbours: &Neighbours) -> Option<Side> {
        let usual = match self.dialect {
            Dialect::Decimal | Dialect::Tcec => Some(Side::White),
            Dialect::Whole => None,
            Dialect::Engine => Some(Side::Mover),
        };
        let mut misses = self.misses(unit, game.written_result());
        if usual.is_some() && misses.verdict(SURE) == usual {
            return usual;
        }
        for signed in self.signs(unit, WINNING) {
            if let Some(leader) = rows.get(signed.0 + 1).and_then(leader) {
                self.hold_against(signed, leader, &mut misses);
            }
        }
        let margin = if usual.is_some() { LIKELY } else { 1 };
        let is_all_one = self
            .signs(unit, SIGNED)
            .all(|(ply, _)| self.mover(ply).is_white());
        let pooled = neighbours.misses(self.dialect).verdict(margin);
        let needed = if usual.is_some() && pooled == usual {
            CERTAIN
        } else {
            SURE
        };
        let is_from_start = rows.first().is_some_and(|row| row.fen.ply() == 0);
        let of_game = misses
            .verdict(needed)
            .filter(|_| is_from_start || usual.is_none());
        let side = of_game
            .or(pooled)
            .or(misses.verdict(margin))
            .or(usual)
            .or(is_all_one.then_some(Side::White))?;
        if side == Side::White || self.is_an_engines() {
            return Some(side);
        }
        // A sacrifice makes one game's material mislead, so the file's results come first.
        let of_file = neighbours.misses(self.dialect).which_mover(LIKELY);
        of_file.or(misses.which_mover(LIKELY)).or(Some(Side::Mover))
    }
}

fn leader(row: &Row) -> Option<Color> {
    let worth = |letter: &u8| {
        let size = match letter.to_ascii_lowercase() {
            b'p' => 1,
            b'n' | b'b' => 3,
            b'r' => 5,
            b'q' => 9,
            _ => 0,
        };
        if letter.is_ascii_uppercase() { size } else { -size }
    };
    let material: i32 = row
        .fen
        .as_bytes()
        .iter()
        .take_while(|&&byte| byte != b' ')
        .map(worth)
        .sum();
    (material.abs() >= MATERIAL_LEAD).then_some(Color::from_white(material > 0))
}

/// The games that were read together with one. They decide where it cannot.
#[derive(Default)]
pub(in crate::read) struct Neighbours<'a> {
    /// Each one's text, and its result if that stands elsewhere.
    games: Vec<(&'a str, Option<i8>)>,
    /// By [`Dialect`].
    misses: [OnceCell<Misses>; 4],
}

impl<'a> Neighbours<'a> {
    pub fn new(games: impl Iterator<Item = (&'a str, Option<i8>)>) -> Self {
        Neighbours {
            games: games.collect(),
            misses: Default::default(),
        }
    }

    fn misses(&self, dialect: Dialect) -> Misses {
        /// More would only take longer.
        const ENOUGH: u32 = 200;
        *self.misses[dialect as usize].get_or_init(|| {
            let mut sums = Misses::default();
            let mut plies = Vec::new();
            for &(text, result) in &self.games {
                plies.clear();
                let raw = Lexer::new(text).next_game(&mut plies).unwrap_or_default();
                let game = PgnGame::of(text, &raw, &plies);
                let result = result.or(game.written_result());
                let series = Series::both_of(&game, |_| {})
                    .into_iter()
                    .find(|series| series.dialect == dialect);
                let of_game = series.and_then(|series| Some(series.misses(series.unit(&[])?, result)));
                for (sum, miss) in sums.0.iter_mut().zip(of_game.unwrap_or_default().0) {
                    *sum += miss;
                }
                let is_clear = sums.verdict(SURE) == Some(Side::White) || sums.which_mover(SURE).is_some();
                if is_clear && sums.0.iter().any(|&sum| sum > ENOUGH) {
                    break;
                }
            }
            sums
        })
    }
}

/// White's score in the position before each ply, where it is known.
#[derive(Default)]
pub(in crate::read) struct GameScores(pub Vec<Option<Eval>>);

impl GameScores {
    /// The game's rows are those of `chunk` from `first_row`.
    pub fn read(
        game: &PgnGame,
        neighbours: &Neighbours,
        options: &ReadOptions,
        chunk: &mut ParsedChunk,
        first_row: usize,
    ) -> Self {
        let mut scores = Vec::new();
        let both = Series::both_of(game, |text| chunk.pass_over(Repair::Score, text));
        // The commands come last, so that they count where a position has both.
        for series in both.iter().rev().filter(|series| !series.scores.is_empty()) {
            let (reading, repair) = settle(series, game, &chunk.rows[first_row..], neighbours, options);
            if let Some(repair) = repair {
                chunk.pass_over(repair, game.comment(series.scores[0].0));
            }
            let Some((unit, side)) = reading else { continue };
            scores.resize(game.plies() + 1, None);
            for (ply, score) in series.evals(unit) {
                let position = ply + usize::from(!series.is_an_engines());
                scores[position] = Some(side.colour(series.mover(ply)).fold_wb(score, -score));
            }
        }
        GameScores(scores)
    }

    #[inline]
    pub fn before(&self, ply: usize, mover: Color) -> Option<Eval> {
        let for_white = (*self.0.get(ply)?)?;
        Some(mover.fold_wb(for_white, -for_white))
    }
}

/// How to read a series, if it can be, and what the user should hear of that. What they stated holds.
fn settle(
    series: &Series,
    game: &PgnGame,
    rows: &[Row],
    neighbours: &Neighbours,
    options: &ReadOptions,
) -> (Option<(EvalUnit, Side)>, Option<Repair>) {
    let shown_unit = series.unit(rows);
    let Some(unit) = options.eval_unit.or(shown_unit) else {
        return (None, Some(Repair::ScoreUnit));
    };
    let shown_side = series.side(unit, game, rows, neighbours);
    let stated_side = options.eval_side.and_then(|side| match (side, shown_side) {
        (Viewpoint::White, _) => Some(Side::White),
        (Viewpoint::Black, _) => Some(Side::Black),
        (Viewpoint::Mover, Some(Side::NextMover)) => Some(Side::NextMover),
        (Viewpoint::Opponent, _) if series.is_an_engines() => Some(Side::NextMover),
        (Viewpoint::Mover | Viewpoint::Opponent, _) => Some(Side::Mover),
        (Viewpoint::Player, _) => None,
    });
    let Some(side) = stated_side.or(shown_side) else {
        return (None, Some(Repair::ScoreSide));
    };
    let disagrees =
        shown_unit.is_some_and(|shown| shown != unit) || shown_side.is_some_and(|shown| shown != side);
    let repair = match (side, series.dialect) {
        _ if disagrees => Some(Repair::ScoresDisagree),
        _ if stated_side.is_some() => None,
        (Side::NextMover, _) => Some(Repair::NextMoversScores),
        (Side::White, Dialect::Engine) => Some(Repair::WhitesScores),
        (Side::Mover, Dialect::Decimal | Dialect::Whole | Dialect::Tcec) => Some(Repair::MoversScores),
        _ => None,
    };
    (Some((unit, side)), repair)
}
