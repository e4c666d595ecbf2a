//! One move as someone wrote it: SAN, UCI or long algebraic, in any letter case or language.

use arrayvec::ArrayVec;
use shakmaty::{CastlingSide, Chess, File, Move, Position, Rank, Role, Square};

use crate::language::Language;

/// The longest move, such as `Pe7xd8=Q`, has five parts once its punctuation is gone.
type Symbols = ArrayVec<char, 8>;

/// A move's text taken apart. What its letters mean depends on the language and the position.
#[derive(Clone, Debug)]
pub(super) enum Written {
    Null,
    Castle(CastlingSide),
    Step(Step),
}

#[derive(Clone, Debug)]
pub(super) struct Step {
    /// What stands before the destination: a piece, a file, a rank, in that order.
    origin: Symbols,
    captures: bool,
    to: Square,
    promotion: Option<char>,
    /// The destination's file is a capital, so case says nothing here.
    capital_file: bool,
}

/// Check marks and judgements that may follow a move.
pub fn is_mark(c: char) -> bool {
    "+#!?=-/~±∓∞⩲⩱□†‡⊙○→↑⇆∆⌓".contains(c)
}

impl Written {
    pub fn parse(text: &str) -> Option<Written> {
        if matches!(text, "--" | "Z0" | "z0" | "0000" | "@@@@") {
            return Some(Written::Null);
        }
        let text = text.trim_end_matches(is_mark);
        let text = ["e.p.", "e.p", "ep"]
            .iter()
            .find_map(|mark| text.strip_suffix(mark))
            .unwrap_or(text);
        let (king, text) = text
            .strip_prefix("Кр")
            .map_or((None, text), |rest| (Some('♔'), rest));
        let mut symbols = Symbols::from_iter(king);
        let mut captures = false;
        for c in text.chars() {
            match c {
                'x' | 'X' | ':' | '×' => captures = true,
                '-' | '=' | '/' | '(' | ')' | ' ' | '\u{fe0e}' | '\u{fe0f}' => {}
                _ => symbols.try_push(c).ok()?,
            }
        }
        if symbols.iter().all(|c| matches!(c, 'O' | 'o' | '0' | 'О')) {
            return match symbols.len() {
                2 => Some(Written::Castle(CastlingSide::KingSide)),
                3 => Some(Written::Castle(CastlingSide::QueenSide)),
                _ => None,
            };
        }
        let promotion = if symbols.last()?.is_ascii_digit() {
            None
        } else {
            symbols.pop()
        };
        let rank = symbols.pop()?;
        let file = symbols.pop()?;
        let to = Square::from_coords(file_of(file)?, Rank::from_char(rank)?);
        Some(Written::Step(Step {
            origin: symbols,
            captures,
            to,
            promotion,
            capital_file: file.is_ascii_uppercase(),
        }))
    }

    /// The letters that can only be pieces, as capitals.
    pub fn piece_letters(&self) -> ArrayVec<char, 2> {
        let Written::Step(step) = self else {
            return ArrayVec::new();
        };
        let could_be_file = |c: char| file_of(c).is_some() && (c.is_lowercase() || step.capital_file);
        let piece = step
            .origin
            .first()
            .copied()
            .filter(|&c| c.is_alphabetic() && !could_be_file(c));
        // A small promotion letter may be UCI's, which is English in every language.
        let promotion = step.promotion.filter(|c| c.is_uppercase() && !step.capital_file);
        piece.into_iter().chain(promotion).map(capital).collect()
    }

    /// Whether the writer did not keep capitals for pieces and small letters for files.
    pub fn ignores_case(&self) -> bool {
        let Written::Step(step) = self else {
            return false;
        };
        step.capital_file
            || step
                .origin
                .first()
                .is_some_and(|&c| c.is_lowercase() && file_of(c).is_none())
    }
}

impl Step {
    /// The legal moves that the text could mean. With `caseless`, a first letter such as `b` is
    /// tried both as a file and as a piece; otherwise its case decides.
    pub fn readings(&self, position: &Chess, language: Language, caseless: bool) -> Vec<Move> {
        let mut readings = Vec::new();
        let first = self.origin.first().copied();
        let piece = first.and_then(|c| role_of(c, language));
        let file_case = first.is_none_or(|c| !c.is_uppercase());
        // E is a piece in no language. Any other capital, as in `Cxd4`, may be one in the writer's.
        if file_case || caseless || first == Some('E') {
            self.add_matches(position, None, &self.origin, language, &mut readings);
        }
        // No pawn move is written like `bc4`, so a small letter falls back on the piece.
        if piece.is_some() && (!file_case || caseless || readings.is_empty()) {
            self.add_matches(position, piece, &self.origin[1..], language, &mut readings);
        }
        readings
    }

    fn add_matches(
        &self,
        position: &Chess,
        piece: Option<Role>,
        origin: &[char],
        language: Language,
        readings: &mut Vec<Move>,
    ) {
        let (file, rank) = match *origin {
            [] => (None, None),
            [only] if file_of(only).is_some() => (file_of(only), None),
            [only] if Rank::from_char(only).is_some() => (None, Rank::from_char(only)),
            [file, rank] if file_of(file).is_some() && Rank::from_char(rank).is_some() => {
                (file_of(file), Rank::from_char(rank))
            }
            _ => return,
        };
        let promotion = match self.promotion {
            Some(letter) => match role_of(letter, language).or_else(|| role_of(letter, Language::ENGLISH)) {
                None => return,
                role => role,
            },
            None => None,
        };
        let whole_origin = file.is_some() && rank.is_some();
        let role = piece.or((!whole_origin).then_some(Role::Pawn));
        for legal in position.legal_moves() {
            let Some(from) = legal.from() else { continue };
            // Castling is the king's move to its new square or, from its own square, onto the rook.
            let arrives = match legal.castling_side() {
                Some(side) => whole_origin && [legal.to(), side.king_to(position.turn())].contains(&self.to),
                None => legal.to() == self.to,
            };
            // `e5` is never a capture, and `ee5` is no way to write a push.
            let pawn_form_fits = role != Some(Role::Pawn)
                || whole_origin
                || legal.is_capture() == (file.is_some() || self.captures);
            let fits = arrives
                && pawn_form_fits
                && role.is_none_or(|role| role == legal.role())
                && file.is_none_or(|file| file == from.file())
                && rank.is_none_or(|rank| rank == from.rank())
                && (legal.is_capture() || !self.captures)
                && (promotion == legal.promotion() || promotion.is_none());
            if fits && !readings.contains(&legal) {
                readings.push(legal);
            }
        }
    }
}

fn capital(c: char) -> char {
    c.to_uppercase().next().unwrap_or(c)
}

fn file_of(c: char) -> Option<File> {
    File::from_char(c.to_ascii_lowercase())
}

fn role_of(symbol: char, language: Language) -> Option<Role> {
    match symbol {
        '♔' | '♚' => Some(Role::King),
        '♕' | '♛' => Some(Role::Queen),
        '♖' | '♜' => Some(Role::Rook),
        '♗' | '♝' => Some(Role::Bishop),
        '♘' | '♞' => Some(Role::Knight),
        '♙' | '♟' => Some(Role::Pawn),
        letter => language.role(capital(letter)),
    }
}
