//! Evaluations and clock times in comments. A writer may have wrapped a line at any space in them.

use crate::value::{Eval, parse_finite, parse_mate};

/// A score as it is written, before its unit and its side are known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WrittenScore {
    /// With a decimal point.
    Decimal(f32),
    Whole {
        number: f32,
        has_depth: bool,
    },
    Mate(i16),
}

/// What follows a command such as `[%eval`, up to its bracket.
#[inline]
fn command<'a>(comment: &'a str, name: &str) -> Option<&'a str> {
    memchr::memchr_iter(b'%', comment.as_bytes()).find_map(|at| {
        let (command, rest) = comment[at + 1..]
            .trim_ascii_start()
            .split_at_checked(name.len())?;
        let is_named = command.eq_ignore_ascii_case(name) && !rest.starts_with(char::is_alphabetic);
        is_named.then(|| rest.split([']', '}']).next().unwrap_or_default().trim_ascii())
    })
}

/// An `[%eval]`: the score in the position after the move, perhaps with a depth.
///
/// # Errors
/// With its text, if that is no score.
#[inline]
pub fn score_after(comment: &str) -> Result<Option<WrittenScore>, &str> {
    let Some(argument) = command(comment, "eval") else {
        return Ok(None);
    };
    let score = argument
        .split([',', '/', ' ', '\t', '\n'])
        .next()
        .unwrap_or_default();
    let number = parse_finite(score).map(|number| {
        if score.contains('.') {
            WrittenScore::Decimal(number)
        } else {
            let has_depth = score.len() < argument.len();
            WrittenScore::Whole { number, has_depth }
        }
    });
    let score = number.or_else(|| parse_mate(score).map(WrittenScore::Mate));
    score.map(Some).ok_or(argument)
}

/// An `[%eval]` by itself: in pawns, or in centipawns if it is whole and has a depth, as ChessBase writes it.
pub fn lone_score(comment: &str) -> Option<Eval> {
    Some(match score_after(comment).ok()?? {
        WrittenScore::Whole {
            number,
            has_depth: true,
        } => Eval::Centipawns(number),
        WrittenScore::Whole { number, .. } | WrittenScore::Decimal(number) => {
            Eval::Centipawns(100.0 * number)
        }
        WrittenScore::Mate(moves) => Eval::Mate(moves),
    })
}

/// An engine match's `{-0.90/9 0.1s}`: its score as it chose the move.
#[inline]
pub fn score_before(comment: &str) -> Option<WrittenScore> {
    let first = comment.trim_start_matches(['{', ' ', '\t', '\n']);
    if !first.starts_with(|c: char| matches!(c, '+' | '-' | '0'..='9' | 'M' | '#')) {
        return None;
    }
    let (score, depth) = first.split([' ', '\t', '\n', '}', ',']).next()?.split_once('/')?;
    depth.parse::<u16>().ok()?;
    let pawns = parse_finite(score).filter(|_| score.contains('.'));
    pawns
        .map(WrittenScore::Decimal)
        .or_else(|| parse_mate(score).map(WrittenScore::Mate))
}

/// A `[%clk]`: the seconds that the mover has left after the move. A flag that has fallen leaves 0.
///
/// # Errors
/// With its text, if that is no time.
#[inline]
pub fn clock_after(comment: &str) -> Result<Option<f32>, &str> {
    let Some(argument) = command(comment, "clk") else {
        return Ok(None);
    };
    let add = |seconds: f32, part: &str| Some(60.0 * seconds + parse_finite(part.trim_ascii())?);
    match argument.split(':').try_fold(0.0, add) {
        Some(_) if argument.starts_with('-') => Ok(Some(0.0)),
        Some(seconds) if (0.0..f32::INFINITY).contains(&seconds) => Ok(Some(seconds)),
        _ => Err(argument),
    }
}
