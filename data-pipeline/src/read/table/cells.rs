//! What the text of a single cell means.

use chessmarro_chess::notation::{looks_like_move, move_words};
use chessmarro_chess::pgn;
use chessmarro_chess::value::parse_finite;
use shakmaty::uci::UciMove;
use shakmaty::{Color, Role, Square};

/// A cell without its padding; empty if it stands for no value.
pub(super) fn content(cell: &str) -> &str {
    const NOTHING: [&str; 9] = ["null", "nan", "none", "na", "n/a", "#n/a", "<na>", "-", "?"];
    let cell = cell.trim();
    if cell.len() <= 4
        && !cell.ends_with(|c: char| c.is_ascii_digit())
        && NOTHING.iter().any(|word| word.eq_ignore_ascii_case(cell))
    {
        ""
    } else {
        cell
    }
}

/// Whether the cell starts with a move. It may go on with others.
pub(super) fn holds_move(cell: &str) -> bool {
    move_words(cell).next().is_some_and(|word| {
        word != "--" && word.contains(char::is_alphabetic) && looks_like_move(word) || word.starts_with("0-0")
    })
}

/// Whether the cell can only be a game, or a part of one.
pub(super) fn holds_game(cell: &str) -> bool {
    pgn::starts_with_tag(cell)
        || pgn::starts_with_moves(cell)
        || cell.contains('{') && pgn::starts_with_bare_moves(cell)
        || holds_move(cell)
            && move_words(cell)
                .take(3)
                .filter(|word| looks_like_move(word))
                .count()
                == 3
}

/// Whether the cell is UCI moves in pairs, as a Lichess puzzle's are: the opponent's, and then the solver's.
pub(super) fn holds_move_pairs(cell: &str) -> bool {
    const MAX_PLIES: usize = 40;
    let count = move_words(cell).count();
    count.is_multiple_of(2)
        && (2..=MAX_PLIES).contains(&count)
        && move_words(cell).all(|word| word.to_lowercase().parse::<UciMove>().is_ok())
}

/// Lichess's have five letters and digits. A plain number is more likely a row's.
pub(super) fn resembles_puzzle_id(cell: &str) -> bool {
    cell.len() == 5
        && cell.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && (cell.starts_with('0') || whole(cell).is_none())
}

/// Whether the cell was meant as a FEN, however broken.
pub(super) fn resembles_fen(cell: &str) -> bool {
    let board = cell.split_ascii_whitespace().next().unwrap_or_default();
    board.matches('/').count() >= 4 && board.chars().all(|c| c == '/' || c.is_ascii_alphanumeric())
}

/// A whole number, also as pandas and spreadsheets write one.
pub(super) fn whole(cell: &str) -> Option<i64> {
    cell.strip_suffix(".0")
        .or(cell.strip_suffix(",0"))
        .unwrap_or(cell)
        .parse()
        .ok()
}

/// Yes or no, as pandas and spreadsheets write it.
pub(super) fn truth(cell: &str) -> Option<bool> {
    match cell.to_lowercase().as_str() {
        "true" | "verdadero" | "1" | "1.0" => Some(true),
        "false" | "falso" | "0" | "0.0" => Some(false),
        _ => None,
    }
}

/// A number whose decimal mark, if it has one, is a point or a comma.
pub(super) fn decimal(cell: &str) -> Option<f32> {
    parse_finite(cell).or_else(|| parse_finite(&cell.replacen(',', ".", 1)))
}

pub(super) fn colour(cell: &str) -> Option<Color> {
    match cell.to_lowercase().as_str() {
        "white" | "w" | "blancas" => Some(Color::White),
        "black" | "b" | "negras" => Some(Color::Black),
        _ => None,
    }
}

/// By its name, or by python-chess's number for it.
pub(super) fn square(cell: &str) -> Option<Square> {
    let numbered = || Square::try_from(whole(cell)?).ok();
    cell.to_ascii_lowercase().parse().ok().or_else(numbered)
}

/// By its letter, its name, or python-chess's number for it.
pub(super) fn piece(cell: &str) -> Option<Role> {
    let name = cell.rsplit([' ', '_']).next()?.to_ascii_lowercase();
    let names = ["pawn", "knight", "bishop", "rook", "queen", "king"];
    let is_it = |&role: &Role| {
        name == names[usize::from(role) - 1]
            || name.chars().eq([role.char()])
            || whole(cell) == Some(role.into())
    };
    Role::ALL.into_iter().find(is_it)
}
