//! Engine scores, and the value in −1…1 that stands for them.

use std::ops::Neg;

/// The slope of Lichess's fit of winning chances to centipawns.
const LOGIT_PER_CENTIPAWN: f32 = 0.003_682_08;
/// The original project divides pawns by this, and uses it for a won position.
pub const ORIGINAL_PAWN_SCALE: f32 = 152.65;

/// How good a position is for one side, as a file or an engine states it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Eval {
    Centipawns(f32),
    /// Mate in this many moves. Negative, or zero, when that side is the one mated.
    Mate(i16),
    /// Already in −1…1.
    Value(f32),
}

impl Eval {
    /// The expected result, from −1 for a loss to 1 for a win.
    #[inline]
    pub fn value(self) -> f32 {
        match self {
            Eval::Centipawns(centipawns) => value_of_centipawns(centipawns),
            Eval::Mate(moves) if moves > 0 => 1.0,
            Eval::Mate(_) => -1.0,
            Eval::Value(value) => value,
        }
    }

    /// Infinite for a mate.
    #[inline]
    pub fn centipawns(self) -> f32 {
        match self {
            Eval::Centipawns(centipawns) => centipawns,
            other => centipawns_of(other.value()),
        }
    }

    /// For a score of the side to move, the plies until mate is on the board.
    pub fn plies_to_mate(self) -> Option<u16> {
        match self {
            Eval::Mate(moves) => moves
                .unsigned_abs()
                .checked_mul(2)
                .map(|plies| plies - u16::from(moves > 0)),
            _ => None,
        }
    }
}

impl Neg for Eval {
    type Output = Eval;

    #[inline]
    fn neg(self) -> Eval {
        // Subtracting keeps a level score at 0.0, where negation would write −0.0.
        match self {
            Eval::Centipawns(centipawns) => Eval::Centipawns(0.0 - centipawns),
            Eval::Mate(moves) => Eval::Mate(moves.saturating_neg()),
            Eval::Value(value) => Eval::Value(0.0 - value),
        }
    }
}

/// The expected result in −1…1, by Lichess's fit of winning chances to centipawns.
#[inline]
pub fn value_of_centipawns(centipawns: f32) -> f32 {
    (0.5 * LOGIT_PER_CENTIPAWN * centipawns).tanh()
}

/// The inverse of [`value_of_centipawns`]; infinite for a certain result.
pub fn centipawns_of(value: f32) -> f32 {
    2.0 * value.atanh() / LOGIT_PER_CENTIPAWN
}

/// Reads `#3`, `#-3`, `-#3`, `M3`, `+M3` and `mate -3` as a number of moves.
pub fn parse_mate(text: &str) -> Option<i16> {
    let (sign, text) = match text.strip_prefix('-') {
        Some(rest) => (-1, rest),
        None => (1, text.strip_prefix('+').unwrap_or(text)),
    };
    let marks = ["#", "mate in", "mate", "m"];
    let mark = marks.iter().find(|mark| {
        text.get(..mark.len())
            .is_some_and(|t| t.eq_ignore_ascii_case(mark))
    })?;
    text[mark.len()..].trim().parse::<i16>().ok()?.checked_mul(sign)
}

/// Reads a finite number.
pub fn parse_finite(text: &str) -> Option<f32> {
    text.parse::<f32>().ok().filter(|number| number.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mates_are_read_in_every_spelling() {
        for (text, moves) in [
            ("#3", 3),
            ("#+3", 3),
            ("#-3", -3),
            ("-#3", -3),
            ("+M5", 5),
            ("-m5", -5),
            ("Mate in 2", 2),
        ] {
            assert_eq!(parse_mate(text), Some(moves), "{text}");
        }
        assert_eq!(parse_mate("3"), None);
        assert_eq!(Eval::Mate(2).plies_to_mate(), Some(3));
        assert_eq!(Eval::Mate(-2).plies_to_mate(), Some(4));
    }

    #[test]
    fn centipawns_survive_the_round_trip() {
        let value = Eval::Centipawns(100.0).value();
        assert!((value - 0.182_05).abs() < 1e-4);
        assert!((centipawns_of(value) - 100.0).abs() < 0.01);
    }
}
