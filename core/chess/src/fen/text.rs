//! FENs as text that needs no allocation.

use std::fmt;

use shakmaty::{Chess, Color};

use super::writer::{CAPACITY, FenWriter};

/// A FEN in the one form that datasets use: six fields, and an en passant square only where the
/// capture is legal.
#[derive(Clone, Copy)]
pub struct FenText {
    bytes: [u8; CAPACITY],
    len: u8,
}

/// A stage of the game. "Pieces" are knights, bishops, rooks and queens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// More than ten pieces, with eight still on the back ranks and three on each.
    Opening,
    /// Neither of the others.
    Middlegame,
    /// Six pieces or fewer.
    Endgame,
}

impl FenText {
    /// A place to [`write`](Self::write) in.
    pub const BLANK: FenText = FenText {
        bytes: [0; CAPACITY],
        len: 0,
    };

    pub fn of(position: &Chess) -> Self {
        let mut fen = FenText::BLANK;
        fen.write(&FenWriter::new(position), position);
        fen
    }

    /// Becomes the FEN of the position that `writer` has reached. It writes in place: a FEN made
    /// elsewhere and copied would stall on its own small stores.
    #[inline]
    pub fn write(&mut self, writer: &FenWriter, position: &Chess) {
        self.len = writer.write(position, &mut self.bytes);
    }

    /// Takes a FEN that a dataset stored.
    #[inline]
    pub fn from_stored(text: &str) -> Option<Self> {
        let mut bytes = [0; CAPACITY];
        bytes.get_mut(..text.len())?.copy_from_slice(text.as_bytes());
        Some(FenText {
            bytes,
            len: text.len() as u8,
        })
    }

    #[inline]
    pub fn as_str(&self) -> &str {
        std::str::from_utf8(self.as_bytes()).expect("made from ASCII or from a str")
    }

    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..usize::from(self.len)]
    }

    /// Appends the text. Copying all the room and cutting back is faster than a copy of any length.
    #[inline]
    pub fn append_to(&self, text: &mut Vec<u8>) {
        let end = text.len() + usize::from(self.len);
        text.extend_from_slice(&self.bytes);
        text.truncate(end);
    }

    /// The first four fields: what makes two positions equal.
    pub fn position_key(&self) -> &str {
        self.as_str().rsplitn(3, ' ').last().unwrap_or_default()
    }

    pub fn turn(&self) -> Color {
        Color::from_white(!self.as_str().contains(" b "))
    }

    /// The plies since a capture or a pawn move that a stored FEN gives, up to 255.
    pub fn halfmoves_of(fen: &str) -> u8 {
        let field = fen.rsplit(' ').nth(1);
        let plies: u32 = field.and_then(|field| field.parse().ok()).unwrap_or(0);
        plies.try_into().unwrap_or(u8::MAX)
    }

    /// Plies played before this position, by its move number.
    pub fn ply(&self) -> u32 {
        let number: u16 = self
            .as_str()
            .rsplit(' ')
            .next()
            .and_then(|n| n.parse().ok())
            .unwrap_or(1);
        2 * u32::from(number.saturating_sub(1)) + u32::from(self.turn().is_black())
    }

    /// The phase of the game, by the pieces on the board: a FEN's move number is often missing.
    pub fn phase(&self) -> Phase {
        let board = self
            .as_bytes()
            .split(|&byte| byte == b' ')
            .next()
            .unwrap_or_default();
        let pieces = |squares: &[u8]| {
            // Without a branch, which would be mispredicted.
            let is_piece = |byte: u8| {
                b"nbrq"
                    .map(|letter| u8::from(byte | 0x20 == letter))
                    .iter()
                    .sum::<u8>()
            };
            squares.iter().map(|&byte| is_piece(byte)).sum::<u8>()
        };
        let mut ranks = board.split(|&byte| byte == b'/');
        let at_home = [ranks.next(), ranks.next_back()].map(|rank| pieces(rank.unwrap_or_default()));
        match pieces(board) {
            ..=6 => Phase::Endgame,
            11.. if at_home[0] >= 3 && at_home[1] >= 3 && at_home[0] + at_home[1] >= 8 => Phase::Opening,
            _ => Phase::Middlegame,
        }
    }
}

impl PartialEq for FenText {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.as_bytes() == other.as_bytes()
    }
}

impl fmt::Display for FenText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for FenText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}
