//! The ways in which a table may state its evaluations.

use std::fmt;
use std::str::FromStr;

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
