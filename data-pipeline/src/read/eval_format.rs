//! The ways in which a file may state its evaluations.

use std::fmt;
use std::str::FromStr;

use chessmarro_chess::value::{Eval, ORIGINAL_PAWN_SCALE};
use chessmarro_chess::{Fault, Reason, excerpt, sentence};

/// Whose advantage a positive evaluation is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EvalSide {
    /// White's, as GUIs and Lichess show it.
    White,
    /// That of the side to move, as engines report it.
    Mover,
}

/// What an evaluation is measured in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EvalUnit {
    /// Hundredths of a pawn.
    Centipawns,
    Pawns,
    /// The expected result, from −1 to 1.
    Value,
    /// The expected score, from 0 to 1.
    Probability,
    /// Pawns ÷ 152.65, as in the original project's prepared files.
    Original,
}

impl EvalUnit {
    /// `None` for a number that the unit cannot have.
    #[inline]
    pub(super) fn read(self, number: f32) -> Option<Eval> {
        match self {
            EvalUnit::Centipawns => Some(Eval::Centipawns(number)),
            EvalUnit::Pawns => Some(Eval::Centipawns(100.0 * number)),
            EvalUnit::Value => (number.abs() <= 1.0).then_some(Eval::Value(number)),
            EvalUnit::Probability => (0.0..=1.0)
                .contains(&number)
                .then_some(Eval::Value(2.0 * number - 1.0)),
            EvalUnit::Original => {
                (number.abs() <= 1.0).then_some(Eval::Centipawns(100.0 * ORIGINAL_PAWN_SCALE * number))
            }
        }
    }
}

impl EvalSide {
    /// A score that is written from this side, for the side to move.
    pub(super) fn for_mover(self, score: Eval, turn: shakmaty::Color) -> Eval {
        if self == EvalSide::White && turn.is_black() {
            -score
        } else {
            score
        }
    }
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

pub(super) fn not_a_score(text: &str) -> Fault {
    Reason::BadValue.because(sentence!(
        "not_a_score",
        "\"{text}\" is not a score",
        text = excerpt(text)
    ))
}
