//! The ways in which a file may state its evaluations and results. Each is parsed from its name.

use std::fmt;

use chessmarro_chess::value::{Eval, ORIGINAL_PAWN_SCALE};
use chessmarro_chess::{Fault, Reason, excerpt, sentence};
use strum::{EnumString, IntoStaticStr};

/// Whose advantage a positive evaluation is, or whose win a result of 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[strum(parse_err_ty = String, parse_err_fn = unknown_viewpoint)]
pub enum Viewpoint {
    /// As GUIs and Lichess show it.
    White,
    /// The side to move, as engines report it.
    #[strum(to_string = "mover", serialize = "stm", serialize = "side-to-move")]
    Mover,
    /// The one whose games a table holds.
    Player,
    /// The side that is not to move.
    Opponent,
    Black,
}

/// What an evaluation is measured in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[strum(parse_err_ty = String, parse_err_fn = unknown_eval_unit)]
pub enum EvalUnit {
    /// Hundredths of a pawn.
    #[strum(to_string = "centipawns", serialize = "cp")]
    Centipawns,
    Pawns,
    /// The expected result, from −1 to 1.
    Value,
    /// The expected score, from 0 to 1.
    Probability,
    /// The same, from 0 to 100.
    Percent,
    /// Pawns ÷ 152.65, as in the original project's prepared files.
    Original,
}

/// The numbers for a win, a draw and a loss.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[strum(parse_err_ty = String, parse_err_fn = unknown_result_unit)]
pub enum ResultUnit {
    /// 1, 0.5 and 0.
    Points,
    /// 1, 0 and −1.
    Signs,
}

fn unknown_viewpoint(_: &str) -> String {
    "use white, mover, player, opponent or black".into()
}

fn unknown_eval_unit(_: &str) -> String {
    "use centipawns, pawns, value, probability, percent or original".into()
}

fn unknown_result_unit(_: &str) -> String {
    "use points or signs".into()
}

impl Viewpoint {
    pub(crate) const ALL: [Self; 5] = [
        Self::White,
        Self::Mover,
        Self::Player,
        Self::Opponent,
        Self::Black,
    ];
}

impl EvalUnit {
    pub(crate) const ALL: [Self; 6] = [
        Self::Centipawns,
        Self::Pawns,
        Self::Value,
        Self::Probability,
        Self::Percent,
        Self::Original,
    ];

    /// `None` for a number that the unit cannot have.
    #[inline]
    pub(crate) fn read(self, number: f32) -> Option<Eval> {
        match self {
            EvalUnit::Centipawns => Some(Eval::Centipawns(number)),
            EvalUnit::Pawns => Some(Eval::Centipawns(100.0 * number)),
            EvalUnit::Value => (number.abs() <= 1.0).then_some(Eval::Value(number)),
            EvalUnit::Probability => EvalUnit::Value.read(2.0 * number - 1.0),
            EvalUnit::Percent => EvalUnit::Probability.read(number / 100.0),
            EvalUnit::Original => {
                (number.abs() <= 1.0).then_some(Eval::Centipawns(100.0 * ORIGINAL_PAWN_SCALE * number))
            }
        }
    }
}

impl fmt::Display for Viewpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Viewpoint::White => "from White's side",
            Viewpoint::Mover => "for the side to move",
            Viewpoint::Player => "for the player whose games these are",
            Viewpoint::Opponent => "for the side that is not to move",
            Viewpoint::Black => "from Black's side",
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
            EvalUnit::Percent => "chances in 0…100",
            EvalUnit::Original => "pawns ÷ 152.65",
        })
    }
}

impl fmt::Display for ResultUnit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            ResultUnit::Points => "points (0 is a loss)",
            ResultUnit::Signs => "signs (0 is a draw)",
        })
    }
}

pub(crate) fn not_a_score(text: &str) -> Fault {
    Reason::BadValue.because(sentence!(
        "not_a_score",
        "\"{text}\" is not a score",
        text = excerpt(text)
    ))
}
