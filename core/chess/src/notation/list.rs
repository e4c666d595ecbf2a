//! Moves that someone typed, or wrote in a table's cell: one, a list or a line.

use shakmaty::uci::UciMove;
use shakmaty::{Chess, Move, Position};

use super::reader::{Letters, Reader};
use super::result::parse_result;
use crate::fault::{Fault, Reason};
use crate::fen::{looks_like_fen, parse_fen};
use crate::language::Language;
use crate::limits::check_length;
use crate::sentence;
use crate::text::{clean_text, excerpt};

/// Reads one move: SAN, UCI, or the FEN after it. A piece letter is read in `language`, by default English,
/// if that has the letter: one move is too little to tell a rook's R from a Spanish king's.
///
/// ```
/// let played = chessmarro_chess::parse_move("Cf3", &shakmaty::Chess::new(), None)?;
/// assert_eq!(played.to_string(), "g1f3");
/// # Ok::<(), chessmarro_chess::Fault>(())
/// ```
///
/// # Errors
/// When it is no move, an illegal one, or could be several.
pub fn parse_move(text: &str, position: &Chess, language: Option<Language>) -> Result<UciMove, Fault> {
    let text = clean_text(text);
    let text = text.trim();
    let language = language.unwrap_or(Language::ENGLISH);
    let read = |language| right_moves(text, position, Letters::of_file(language, [text]));
    let has_letter =
        text.starts_with(|letter: char| letter.is_uppercase() && language.role(letter).is_some());
    let (moves, _) = match read(Some(language)) {
        Err(fault) if !has_letter => read(None).map_err(|_| fault)?,
        in_language => in_language?,
    };
    match moves[..] {
        [only] => Ok(only),
        _ => Err(Reason::AmbiguousMove.because(sentence!("one_move", "give one move"))),
    }
}

/// The words of a list of moves, however it is bracketed or numbered.
pub fn move_words(cell: &str) -> impl Iterator<Item = &str> + Clone {
    fn unnumbered(word: &str) -> &str {
        let rest = word
            .strip_prefix(['W', 'B'])
            .filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
        let rest = rest
            .unwrap_or(word)
            .trim_start_matches(|c: char| c.is_ascii_digit());
        if rest.starts_with(['.', '…']) {
            rest.trim_start_matches(['.', '…'])
        } else {
            word
        }
    }
    let words = cell
        .split(|c: char| c.is_whitespace() || ",;|[]()'\"".contains(c))
        .map(unnumbered);
    words.filter(|word| !matches!(*word, "" | "*" | "/" | "e.p." | "or") && parse_result(word).is_none())
}

/// The moves that a cell calls right, and whether its letters were other than English. A cell
/// holds one move, several that are all right, a line that starts with the right one, or the
/// position after it.
pub fn right_moves(cell: &str, position: &Chess, letters: Letters) -> Result<(Vec<UciMove>, bool), Fault> {
    if looks_like_fen(cell) {
        return Ok((vec![UciMove::from_standard(move_between(position, cell)?)], false));
    }
    let words = move_words(cell);
    let read = |reader: Reader| {
        let whole = reader.parse_real(cell, position);
        if whole.is_ok() || words.clone().next().is_none_or(|word| word == cell) {
            return whole.map(|only| vec![only]);
        }
        let mut choices = Vec::new();
        let all_legal = words.clone().try_for_each(|word| {
            reader
                .parse_real(word, position)
                .map(|legal| choices.extend((!choices.contains(&legal)).then_some(legal)))
        });
        let is_list =
            cell.contains([',', ';', '|', '/', '[']) && !cell.starts_with(|c: char| c.is_ascii_digit());
        match (all_legal, play_line(words.clone(), position, reader)) {
            (Ok(()), Ok(line)) if !is_list => Ok(line[..1].to_vec()),
            (Ok(()), _) => Ok(choices),
            (Err(_), Ok(line)) => Ok(line[..1].to_vec()),
            (Err(fault), Err(_)) => Err(fault),
        }
    };
    let (moves, translated) = letters.read(words.clone(), read)?;
    Ok((
        moves.into_iter().map(UciMove::from_standard).collect(),
        translated,
    ))
}

/// The moves of a line, each played after the one before.
pub fn play_line<'a>(
    words: impl Iterator<Item = &'a str>,
    start: &Chess,
    reader: Reader,
) -> Result<Vec<Move>, Fault> {
    let mut position = start.clone();
    let mut line = Vec::new();
    for word in words {
        check_length(line.len() + 1)?;
        line.push(reader.parse_real(word, &position)?);
        position.play_unchecked(line[line.len() - 1]);
    }
    Ok(line)
}

fn move_between(position: &Chess, after: &str) -> Result<Move, Fault> {
    // The board alone decides: editors often leave the turn and the rights as they were.
    let board = after.split_ascii_whitespace().next().unwrap_or_default();
    let Ok(wanted) = board.parse::<shakmaty::Board>() else {
        return Err(parse_fen(after)
            .err()
            .unwrap_or(Reason::BrokenFen.because(excerpt(after))));
    };
    let arrives = |&legal: &Move| {
        position
            .clone()
            .play(legal)
            .is_ok_and(|played| *played.board() == wanted)
    };
    position.legal_moves().into_iter().find(arrives).ok_or_else(|| {
        Reason::IllegalMove.because(sentence!(
            "no_move_leads",
            "no legal move leads to {board}",
            board = board.to_string()
        ))
    })
}
