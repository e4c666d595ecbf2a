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

/// A field of TCEC's `{d=27, tl=116677, wv=0.30,}`, given with its `=`.
#[inline]
fn field<'a>(comment: &'a str, name: &str) -> Option<&'a str> {
    memchr::memchr_iter(b'=', comment.as_bytes()).find_map(|at| {
        let before = comment[..=at].strip_suffix(name)?;
        let value = comment[at + 1..].split([',', '}']).next()?.trim_ascii();
        (!before.ends_with(char::is_alphanumeric)).then_some(value)
    })
}

/// An engine's score as it chose the move, and whether the comment says that it is White's. Engine matches write
/// `{-0.90/9 0.1s}`, Arena and CCRL put moves in brackets before that, and TCEC writes `{d=9, wv=0.90}`.
///
/// # Errors
/// With its text, if the comment is in one of those forms and has no score.
#[inline]
pub fn score_before(comment: &str) -> Result<Option<(WrittenScore, bool)>, &str> {
    let read = |text: &str| {
        let pawns = parse_finite(text).or_else(|| parse_finite(&text.replacen(',', ".", 1)));
        let pawns = pawns.filter(|_| text.contains(['.', ',']) || text == "0");
        pawns
            .map(WrittenScore::Decimal)
            .or_else(|| parse_mate(text).map(WrittenScore::Mate))
    };
    if memchr::memchr2(b'/', b'=', comment.as_bytes()).is_none() {
        return Ok(None);
    }
    let mut rest = comment.trim_start_matches(['{', ' ', '\t', '\n']);
    if let Some((text, is_whites)) = [("wv=", true), ("ev=", false)]
        .into_iter()
        .find_map(|(name, is_whites)| Some((field(rest, name)?, is_whites)))
    {
        return read(text).map(|score| Some((score, is_whites))).ok_or(text);
    }
    // Past a line, or a command such as `[%emt 0:00:03]`.
    while let Some(inside) = rest.strip_prefix(['(', '[']) {
        let end = inside.split_once([')', ']']).unwrap_or_default().1;
        rest = end.trim_start_matches(['{', '}', ' ', '\t', '\n']);
    }
    if !rest.starts_with(|c: char| matches!(c, '+' | '-' | '0'..='9' | 'M' | '#')) {
        return Ok(None);
    }
    let word = rest.split([' ', '\t', '\n', '}']).next().unwrap_or_default();
    let has_depth = |(_, depth): &(_, &str)| {
        depth
            .split(',')
            .next()
            .is_some_and(|depth| depth.parse::<u16>().is_ok())
    };
    let Some((text, _)) = word.split_once('/').filter(has_depth) else {
        return Ok(None);
    };
    match read(text) {
        Some(score) => Ok(Some((score, false))),
        // With no sign it may be a date, or a result.
        None if text.starts_with(['+', '-']) => Err(word),
        None => Ok(None),
    }
}

/// A `[%clk]`, or TCEC's `tl=`: the seconds that the mover has left after the move. A flag that has fallen leaves 0.
///
/// # Errors
/// With its text, if that is no time.
#[inline]
pub fn clock_after(comment: &str) -> Result<Option<f32>, &str> {
    let argument = match command(comment, "clk").ok_or_else(|| field(comment, "tl=")) {
        Err(None) => return Ok(None),
        Err(Some(text)) if !text.contains(':') => {
            return parse_finite(text)
                .map(|milliseconds| Some(milliseconds.max(0.0) / 1e3))
                .ok_or(text);
        }
        Ok(argument) | Err(Some(argument)) => argument,
    };
    let add = |seconds: f32, part: &str| Some(60.0 * seconds + parse_finite(part.trim_ascii())?);
    match argument.split(':').try_fold(0.0, add) {
        Some(_) if argument.starts_with('-') => Ok(Some(0.0)),
        Some(seconds) if (0.0..f32::INFINITY).contains(&seconds) => Ok(Some(seconds)),
        _ => Err(argument),
    }
}
