//! The last moves before a position, with enough to take them back.

use std::fmt;
use std::str::FromStr;

use shakmaty::uci::UciMove;
use shakmaty::{Move, Role, Square};

/// The moves that are kept. With them, a network of Lc0's has the eight positions that it reads.
pub const HISTORY_PLIES: usize = 7;

/// In text, the word for a position that the game had had before.
const REPEATED: &str = "again";
const EN_PASSANT: char = 'e';

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capture {
    Piece(Role),
    EnPassant,
}

/// Castling is the king's move of two squares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PastMove {
    pub from: Square,
    pub to: Square,
    pub promotion: Option<Role>,
    pub capture: Option<Capture>,
}

/// As many of the last moves as are known.
///
/// Its text has the oldest move first, each in UCI. A capture adds `x` and the letter of what was taken, or
/// `xe` for en passant. The word `again` stands wherever the position had occurred before.
///
/// ```
/// let history: chessmarro_chess::History = "e4d5xp g8f6 again".parse()?;
/// assert_eq!((history.moves().count(), history.is_repeated(0)), (2, true));
/// # Ok::<(), chessmarro_chess::NotAHistory>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct History {
    /// The latest first.
    moves: [Option<PastMove>; HISTORY_PLIES],
    /// Bit n is for the position n plies ago.
    repeats: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a history is moves such as e2e4 d7d5 e4d5xp")]
pub struct NotAHistory;

impl PastMove {
    #[inline]
    fn of(played: Move) -> Option<Self> {
        let UciMove::Normal { from, to, promotion } = UciMove::from_standard(played) else {
            return None;
        };
        let capture = if played.is_en_passant() {
            Some(Capture::EnPassant)
        } else {
            played.capture().map(Capture::Piece)
        };
        Some(PastMove {
            from,
            to,
            promotion,
            capture,
        })
    }

    /// Where the piece that it took stood.
    #[inline]
    pub fn captured_on(self) -> Option<Square> {
        self.capture.map(|capture| match capture {
            Capture::Piece(_) => self.to,
            Capture::EnPassant => Square::from_coords(self.to.file(), self.from.rank()),
        })
    }

    fn parse(word: &[u8]) -> Option<Self> {
        let (squares, rest) = word.split_first_chunk::<4>()?;
        let (promotion, taken) = match *rest {
            [] => (None, None),
            [promotion] => (Some(promotion), None),
            [b'x', taken] => (None, Some(taken)),
            [promotion, b'x', taken] => (Some(promotion), Some(taken)),
            _ => return None,
        };
        Some(PastMove {
            from: Square::from_ascii(&squares[..2]).ok()?,
            to: Square::from_ascii(&squares[2..]).ok()?,
            promotion: match promotion {
                Some(letter) => Some(Role::from_char(letter.into())?),
                None => None,
            },
            capture: match taken.map(char::from) {
                Some(EN_PASSANT) => Some(Capture::EnPassant),
                Some(letter) => Some(Capture::Piece(Role::from_char(letter)?)),
                None => None,
            },
        })
    }

    /// Its text and a space, as the bytes of a number from the lowest, and how many they are. `prepare` writes
    /// seven for each row, so they are made with few branches and copied whole.
    #[inline]
    fn word(self) -> (u64, usize) {
        let name =
            |square: Square| u64::from(b'a' + square as u8 % 8) | u64::from(b'1' + square as u8 / 8) << 8;
        let (mut ending, mut length) = CAPTURE_ENDINGS[match self.capture {
            None => 0,
            Some(Capture::Piece(role)) => role as usize,
            Some(Capture::EnPassant) => 7,
        }];
        if let Some(role) = self.promotion {
            ending = ending << 8 | role.char() as u64;
            length += 1;
        }
        (name(self.from) | name(self.to) << 16 | ending << 32, 4 + length)
    }
}

/// What follows a move that took nothing, each role in turn, or a pawn en passant. See [`PastMove::word`].
const CAPTURE_ENDINGS: [(u64, usize); 8] = {
    const fn taking(letter: char) -> (u64, usize) {
        (u32::from_le_bytes([b'x', letter as u8, b' ', 0]) as u64, 3)
    }
    [
        (b' ' as u64, 1),
        taking('p'),
        taking('n'),
        taking('b'),
        taking('r'),
        taking('q'),
        taking('k'),
        taking(EN_PASSANT),
    ]
};

impl History {
    /// Adds a move. `is_repeated` says whether the game has had the position that it leads to.
    #[inline]
    pub fn push(&mut self, played: Move, is_repeated: bool) {
        self.shift_in(PastMove::of(played));
        self.repeats |= u8::from(is_repeated);
    }

    #[inline]
    fn shift_in(&mut self, latest: Option<PastMove>) {
        self.moves.copy_within(..HISTORY_PLIES - 1, 1);
        self.moves[0] = latest;
        self.repeats <<= 1;
    }

    /// The latest first.
    #[inline]
    pub fn moves(&self) -> impl Iterator<Item = PastMove> + '_ {
        self.moves.iter().map_while(|&played| played)
    }

    /// Whether the position of so many plies ago, from 0 to [`HISTORY_PLIES`], had occurred before.
    #[inline]
    pub fn is_repeated(&self, plies_ago: usize) -> bool {
        self.repeats >> plies_ago & 1 == 1
    }

    /// With left and right swapped.
    #[must_use]
    pub fn flipped(mut self) -> Self {
        for played in self.moves.iter_mut().flatten() {
            played.from = played.from.flip_horizontal();
            played.to = played.to.flip_horizontal();
        }
        self
    }

    /// Appends its text.
    #[inline]
    pub fn append_to(&self, text: &mut Vec<u8>) {
        /// For each move and each `again`.
        const WORD: usize = 8;
        let mut end = text.len();
        let start = end;
        text.extend_from_slice(&[0; 2 * WORD * (HISTORY_PLIES + 1)]);
        let mut put = |word: [u8; WORD], length: usize| {
            text[end..end + WORD].copy_from_slice(&word);
            end += length;
        };
        for plies_ago in (0..=HISTORY_PLIES).rev() {
            if let Some(Some(played)) = self.moves.get(plies_ago) {
                let (word, length) = played.word();
                put(word.to_le_bytes(), length);
            }
            if self.is_repeated(plies_ago) {
                put(*b"again   ", REPEATED.len() + 1);
            }
        }
        text.truncate(end.saturating_sub(1).max(start));
    }
}

impl fmt::Display for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Vec::new();
        self.append_to(&mut text);
        f.write_str(&String::from_utf8_lossy(&text))
    }
}

impl FromStr for History {
    type Err = NotAHistory;

    fn from_str(text: &str) -> Result<Self, NotAHistory> {
        let mut history = History::default();
        for word in text.split_ascii_whitespace() {
            if word == REPEATED {
                history.repeats |= 1;
            } else {
                history.shift_in(Some(PastMove::parse(word.as_bytes()).ok_or(NotAHistory)?));
            }
        }
        Ok(history)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::tests::game;

    #[test]
    fn its_text_names_captures_and_repeated_positions_and_reads_back() {
        let dance = "g1f3 g8f6 f3g1 f6g8 ";
        for (fen, moves, text) in [
            ("", "", ""),
            (
                "",
                "e2e4 a7a6 e4e5 d7d5 e5d6 d8d6",
                "e2e4 a7a6 e4e5 d7d5 e5d6xe d8d6xp",
            ),
            (
                "1r2k3/P7/8/8/8/8/8/4K2R w K -",
                "e1g1 e8e7 a7b8n",
                "e1g1 e8e7 a7b8nxr",
            ),
            ("", dance, "g1f3 g8f6 f3g1 f6g8 again"),
            (
                "",
                &dance.repeat(3),
                "again g8f6 again f3g1 again f6g8 again g1f3 again g8f6 again f3g1 again f6g8 again",
            ),
        ] {
            let history = game(fen, moves).history();
            assert_eq!(history.to_string(), text);
            assert_eq!(text.parse(), Ok(history));
        }
    }

    #[test]
    fn other_text_is_refused() {
        for text in ["e2", "e2e9", "e4d5x", "e4d5xz", "a7a8z", "Nf3", "é2e4"] {
            assert_eq!(text.parse::<History>(), Err(NotAHistory), "{text}");
        }
    }
}
