//! Lists of moves, as a dataset's text columns hold them.

use chessmarro_chess::value::parse_finite;
use shakmaty::uci::UciMove;

/// Moves as the text columns hold them: `e2e4 d2d4`.
pub(crate) fn moves_text(moves: &[UciMove]) -> Option<String> {
    joined(moves.iter().map(UciMove::to_string))
}

/// Moves with a number each: `e2e4:0.75 d2d4:0.25`.
pub(crate) fn numbered_moves_text(moves: &[(UciMove, f32)]) -> Option<String> {
    joined(moves.iter().map(|(uci, number)| format!("{uci}:{number}")))
}

fn joined(words: impl Iterator<Item = String>) -> Option<String> {
    words.reduce(|text, word| text + " " + &word)
}

pub(crate) fn parse_moves(text: &str) -> Option<Vec<UciMove>> {
    text.split_ascii_whitespace()
        .map(|word| word.parse().ok())
        .collect()
}

pub(crate) fn parse_numbered_moves(text: &str) -> Option<Vec<(UciMove, f32)>> {
    let entry = |word: &str| {
        let (uci, number) = word.split_once(':')?;
        Some((uci.parse().ok()?, parse_finite(number)?))
    };
    text.split_ascii_whitespace().map(entry).collect()
}

/// The soft target, or else the right moves in equal shares.
pub(crate) fn policy_target<'a>(
    soft: &'a [(UciMove, f32)],
    right: &'a [UciMove],
) -> impl Iterator<Item = (UciMove, f32)> + 'a {
    let right = if soft.is_empty() { right } else { &[] };
    let share = (right.len() as f32).recip();
    soft.iter()
        .copied()
        .chain(right.iter().map(move |&uci| (uci, share)))
}
