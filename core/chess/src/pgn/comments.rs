//! Evaluations and clock times in comments.

use crate::value::{Eval, parse_finite, parse_mate};

/// What follows a command such as `[%eval`, up to its bracket.
fn command<'a>(comment: &'a str, name: &str) -> Option<&'a str> {
    let mut commands = memchr::memchr_iter(b'%', comment.as_bytes()).map(|at| &comment[at + 1..]);
    let named = commands.find(|rest| {
        rest.get(..name.len())
            .is_some_and(|own| own.eq_ignore_ascii_case(name))
    })?;
    Some(named[name.len()..].split(']').next()?.trim())
}

/// An `[%eval]`: White's score in the position after the move.
#[inline]
pub fn white_score_after(comment: &str) -> Option<Eval> {
    let argument = command(comment, "eval ")?;
    let (score, depth) = argument
        .split_once([',', ' '])
        .map_or((argument, None), |(score, depth)| (score, Some(depth)));
    // ChessBase writes whole centipawns and a depth. Everyone else writes pawns.
    let scale = if depth.is_some() && !score.contains('.') {
        1.0
    } else {
        100.0
    };
    parse_finite(score)
        .map(|number| Eval::Centipawns(number * scale))
        .or_else(|| parse_mate(score).map(Eval::Mate))
}

/// An engine match's `{-0.90/9 0.1s}`: the mover's score as it chose the move.
#[inline]
pub fn mover_score_before(comment: &str) -> Option<Eval> {
    let first = comment.trim_start_matches(['{', ' ', '\n']);
    if !first.starts_with(['+', '-', '0']) {
        return None;
    }
    let (score, depth) = first.split([' ', '\n', '}', ',']).next()?.split_once('/')?;
    depth.parse::<u16>().ok()?;
    let pawns = || parse_finite(score).filter(|_| score.contains('.'));
    parse_mate(score)
        .map(Eval::Mate)
        .or_else(|| pawns().map(|pawns| Eval::Centipawns(100.0 * pawns)))
}

/// A `[%clk]`: the seconds that the mover has left after the move.
pub fn clock_after(comment: &str) -> Option<f32> {
    command(comment, "clk ")?
        .split(':')
        .try_fold(0.0, |seconds, part| Some(60.0 * seconds + parse_finite(part)?))
}
