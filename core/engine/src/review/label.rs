//! The labels of moves, from best to blunder.

use serde::Serialize;

/// How good a move was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Label {
    /// The judge's own move, or a mate.
    Best,
    /// It lost under 5 points of win probability.
    Good,
    /// 5 or more.
    Inaccuracy,
    /// 10 or more.
    Mistake,
    /// 15 or more.
    Blunder,
}

impl Label {
    /// For a move that lost so much win probability, from 0 to 1. The bounds are those of Lichess's game reports.
    pub fn of(lost: f32) -> Self {
        match lost {
            0.15.. => Label::Blunder,
            0.10.. => Label::Mistake,
            0.05.. => Label::Inaccuracy,
            _ => Label::Good,
        }
    }

    /// As in JSON.
    pub fn name(self) -> &'static str {
        ["best", "good", "inaccuracy", "mistake", "blunder"][self as usize]
    }

    /// What goes after the move, such as `??`.
    pub fn mark(self) -> &'static str {
        ["", "", "?!", "?", "??"][self as usize]
    }

    /// PGN's number for the mark.
    pub fn glyph(self) -> Option<u8> {
        [None, None, Some(6), Some(2), Some(4)][self as usize]
    }
}
