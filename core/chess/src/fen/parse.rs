//! FENs as people write them, turned into legal positions.

use std::num::NonZeroU32;

use shakmaty::fen::{Fen, ParseFenError};
use shakmaty::{Bitboard, CastlingMode, Chess, Color, FromSetup, PositionErrorKinds as Kinds, Setup, Square};

use crate::fault::{Fault, Reason, Repair};
use crate::sentence;
use crate::text::excerpt;

/// The largest move counter. It keeps every FEN within its fixed buffer.
const MAX_COUNTER: u32 = 9_999;

/// Reads a FEN. Counters may be missing or zero, and castling or en passant rights that the
/// pieces do not allow are dropped.
///
/// ```
/// let fault = chessmarro_chess::parse_fen("4k3/8/8/8/8/8/8/K3K3 w - -").unwrap_err();
/// assert!(fault.detail.text.contains("two white kings"));
/// ```
///
/// # Errors
/// When the text is no FEN, or no game could have such a position.
pub fn parse_fen(text: &str) -> Result<Chess, Fault> {
    parse_fen_noting(text, &mut |_| {})
}

/// As [`parse_fen`], telling `note` of each right that is dropped.
pub fn parse_fen_noting(text: &str, note: &mut dyn FnMut(Repair)) -> Result<Chess, Fault> {
    let broken = |problem: crate::Sentence| {
        Reason::BrokenFen.because(sentence!(
            "in_fen",
            "{problem} in \"{fen}\"",
            problem = problem,
            fen = excerpt(text)
        ))
    };
    let mut fields = text.split_ascii_whitespace();
    let placement = fields
        .next()
        .ok_or_else(|| Reason::BrokenFen.because(sentence!("fen_empty", "the FEN is empty")))?;
    let mut setup = Fen::from_ascii(placement.as_bytes())
        .map_err(|error| broken(describe(&error)))?
        .into_setup();
    if setup.pockets.is_some() || setup.promoted.any() {
        return Err(Reason::Variant.because(sentence!(
            "fen_crazyhouse",
            "the FEN has Crazyhouse pockets or promoted pieces"
        )));
    }
    setup.turn = match fields.next() {
        Some("w" | "W") => Color::White,
        Some("b" | "B") => Color::Black,
        _ => {
            return Err(broken(sentence!(
                "fen_turn",
                "the side to move must follow the board as w or b"
            )));
        }
    };
    for right in fields.next().unwrap_or("-").bytes() {
        setup.castling_rights |= match right {
            b'K' => Square::H1.into(),
            b'Q' => Square::A1.into(),
            b'k' => Square::H8.into(),
            b'q' => Square::A8.into(),
            b'-' => Bitboard::EMPTY,
            b'A'..=b'H' | b'a'..=b'h' => {
                return Err(
                    Reason::Variant.because(sentence!("fen_chess960", "the castling rights are Chess960's"))
                );
            }
            _ => {
                return Err(broken(sentence!(
                    "fen_castling",
                    "the castling rights must be - or letters of KQkq"
                )));
            }
        };
    }
    setup.ep_square = match fields.next() {
        None | Some("-") => None,
        Some(square) => Some(square.to_ascii_lowercase().parse().map_err(|_| {
            broken(sentence!(
                "fen_en_passant",
                "the en passant field must be - or a square"
            ))
        })?),
    };
    let mut counter = || match fields.next() {
        None | Some("-") => Ok(0),
        Some(number) => number.parse().ok().filter(|&n| n <= MAX_COUNTER).ok_or_else(|| {
            broken(sentence!(
                "fen_counters",
                "the move counters must be numbers up to 9999"
            ))
        }),
    };
    setup.halfmoves = counter()?;
    setup.fullmoves = NonZeroU32::new(counter()?).unwrap_or(NonZeroU32::MIN);
    if fields.next().is_some() {
        return Err(broken(sentence!("fen_fields", "there are more than six fields")));
    }
    legalise(setup, note)
}

fn describe(error: &ParseFenError) -> crate::Sentence {
    match error {
        ParseFenError::InvalidPocket => sentence!("fen_pockets", "the pieces in hand are unreadable"),
        _ => sentence!(
            "fen_board",
            "the board must be 8 ranks of 8 squares, written with pnbrqk, PNBRQK and digits"
        ),
    }
}

/// Checks a set-up against the rules. Composed problems may have extra pieces or a check that no
/// move could have given; play from them is well defined, so they pass.
#[allow(clippy::result_large_err, reason = "shakmaty's error holds the position")]
pub(crate) fn legalise(setup: Setup, note: &mut dyn FnMut(Repair)) -> Result<Chess, Fault> {
    let board = setup.board.clone();
    let turn = setup.turn;
    let error = match Chess::from_setup(setup, CastlingMode::Standard) {
        Ok(position) => return Ok(position),
        Err(error) => error,
    };
    let kinds = error.kinds();
    let kings = |side| (board.kings() & board.by_color(side)).count();
    let crowded = Color::ALL
        .into_iter()
        .find(|&side| board.by_color(side).count() > 16);
    let waived = error
        .ignore_invalid_castling_rights()
        .or_else(|error| error.ignore_invalid_ep_square())
        .or_else(|error| error.ignore_too_much_material())
        .or_else(|error| error.ignore_impossible_check());
    if let (Ok(position), None) = (waived, crowded) {
        if kinds.contains(Kinds::INVALID_CASTLING_RIGHTS) {
            note(Repair::CastlingRights);
        }
        if kinds.contains(Kinds::INVALID_EP_SQUARE) {
            note(Repair::EnPassant);
        }
        return Ok(position);
    }
    let wrong_kings = Color::ALL.into_iter().find(|&side| kings(side) != 1);
    let color = |side: Color| side.fold_wb(sentence!("white", "white"), sentence!("black", "black"));
    Err(Reason::ImpossiblePosition.because(match (wrong_kings, crowded) {
        (Some(side), _) => match kings(side) {
            0 => sentence!("no_king", "no {side} king", side = color(side)),
            2 => sentence!("two_kings", "two {side} kings", side = color(side)),
            count => sentence!(
                "many_kings",
                "{count} {side} kings",
                count = count,
                side = color(side)
            ),
        },
        (_, Some(side)) => sentence!("crowded", "more than 16 {side} pieces", side = color(side)),
        _ if kinds.contains(Kinds::PAWNS_ON_BACKRANK) => {
            sentence!("pawn_on_back_rank", "a pawn on the first or last rank")
        }
        _ => sentence!(
            "waiting_side_in_check",
            "the side not to move ({side}) is in check",
            side = color(!turn)
        ),
    }))
}

/// Whether the text begins like a FEN, right or wrong.
pub fn looks_like_fen(text: &str) -> bool {
    let board = text.split_ascii_whitespace().next().unwrap_or_default();
    board.bytes().filter(|&byte| byte == b'/').count() == 7
        && board
            .bytes()
            .all(|byte| b"/12345678pnbrqk".contains(&byte.to_ascii_lowercase()))
}

/// Cuts a line that begins with a FEN of two to six fields into that and the rest.
pub fn split_fen(line: &str) -> Option<(&str, &str)> {
    let line = line.trim();
    let is_field = |place: usize, word: &str| match place {
        0 => word.matches('/').count() >= 4 && !word.contains(':'),
        1 => word.eq_ignore_ascii_case("w") || word.eq_ignore_ascii_case("b"),
        2 => word
            .bytes()
            .all(|byte| b"-kqabcdefgh".contains(&byte.to_ascii_lowercase())),
        3 => word == "-" || matches!(word.as_bytes(), [b'a'..=b'h' | b'A'..=b'H', b'3' | b'6']),
        _ => word.bytes().all(|byte| byte.is_ascii_digit()),
    };
    let mut end = 0;
    for place in 0..6 {
        let rest = line[end..].trim_start_matches([' ', '\t']);
        let word = rest.split([' ', '\t', ';']).next().unwrap_or_default();
        if word.is_empty() || !is_field(place, word) {
            return (place > 1).then(|| line.split_at(end));
        }
        end = line.len() - rest.len() + word.len();
    }
    Some(line.split_at(end))
}
