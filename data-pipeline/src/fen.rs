//! Writes FENs without allocating. Along a game only the ranks that a move touches are written
//! again, since this is the largest single cost of `prepare`.

use std::fmt;

use shakmaty::{Chess, Color, Move, Position, Rank, Square};

/// The longest FEN has 93 bytes with five-digit counters; ranks are copied 8 bytes at a time.
const CAPACITY: usize = 95;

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
    /// The FEN of a position.
    pub fn of(position: &Chess) -> Self {
        FenWriter::new(position).write(position)
    }

    /// Takes a FEN that a dataset stored.
    pub(crate) fn from_stored(text: &str) -> Option<Self> {
        let mut bytes = [0; CAPACITY];
        bytes.get_mut(..text.len())?.copy_from_slice(text.as_bytes());
        Some(FenText { bytes, len: text.len() as u8 })
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        std::str::from_utf8(self.as_bytes()).expect("made from ASCII or from a str")
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.bytes[..usize::from(self.len)]
    }

    /// The first four fields: what makes two positions equal.
    pub(crate) fn position_key(&self) -> &str {
        self.as_str().rsplitn(3, ' ').last().unwrap_or_default()
    }

    pub(crate) fn turn(&self) -> Color {
        Color::from_white(!self.as_str().contains(" b "))
    }

    /// Plies played before this position, by its move number.
    pub fn ply(&self) -> u32 {
        let number: u16 = self.as_str().rsplit(' ').next().and_then(|n| n.parse().ok()).unwrap_or(1);
        2 * u32::from(number.saturating_sub(1)) + u32::from(self.turn().is_black())
    }

    /// The phase of the game, by the pieces on the board: a FEN's move number is often missing.
    pub fn phase(&self) -> Phase {
        let board = self.as_bytes().split(|&byte| byte == b' ').next().unwrap_or_default();
        let pieces = |squares: &[u8]| {
            squares.iter().filter(|&&byte| matches!(byte | 0x20, b'n' | b'b' | b'r' | b'q')).count()
        };
        let mut ranks = board.split(|&byte| byte == b'/');
        let at_home = [ranks.next(), ranks.next_back()].map(|rank| pieces(rank.unwrap_or_default()));
        match pieces(board) {
            ..=6 => Phase::Endgame,
            11.. if at_home[0] >= 3 && at_home[1] >= 3 && at_home[0] + at_home[1] >= 8 => Phase::Opening,
            _ => Phase::Middlegame,
        }
    }

    fn push(&mut self, byte: u8) {
        self.bytes[usize::from(self.len)] = byte;
        self.len += 1;
    }

    fn push_number(&mut self, number: u32) {
        if number >= 10 {
            self.push_number(number / 10);
        }
        self.push(b'0' + (number % 10) as u8);
    }
}

impl PartialEq for FenText {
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

/// The board's text, kept in step with a game.
pub(crate) struct FenWriter {
    /// The letter on each square; those of empty squares are stale and never read.
    letters: [u8; 64],
    /// Each rank's text, first byte lowest, and its length.
    ranks: [(u64, u8); 8],
}

impl FenWriter {
    pub fn new(position: &Chess) -> Self {
        let mut writer = FenWriter { letters: [0; 64], ranks: [(0, 0); 8] };
        for (square, piece) in position.board() {
            writer.letters[square.to_usize()] = piece.char() as u8;
        }
        for rank in Rank::ALL {
            writer.render(rank, position);
        }
        writer
    }

    /// Follows a move; `after` is the position that it led to.
    pub fn follow(&mut self, played: Move, after: &Chess) {
        let (Some(from), to) = (played.from(), played.to()) else { return };
        if played.is_castle() {
            *self = FenWriter::new(after);
            return;
        }
        self.letters[to.to_usize()] = match played.promotion() {
            Some(role) => role.of(!after.turn()).char() as u8,
            None => self.letters[from.to_usize()],
        };
        self.render(from.rank(), after);
        self.render(to.rank(), after);
    }

    fn render(&mut self, rank: Rank, position: &Chess) {
        let first = 8 * rank.to_usize();
        let occupied = (position.board().occupied().0 >> first) as u8;
        let Layout { digits, slots, len } = LAYOUTS[usize::from(occupied)];
        let letters = &self.letters[first..first + 8];
        // Empty squares go to a ninth byte that is dropped, so that there is no branch to miss.
        let mut text = [0; 16];
        text[..8].copy_from_slice(&digits);
        for (&letter, slot) in letters.iter().zip(slots) {
            text[usize::from(slot) % 16] = letter;
        }
        self.ranks[rank.to_usize()] = (u128::from_le_bytes(text) as u64, len);
    }

    pub fn write(&self, position: &Chess) -> FenText {
        let mut fen = FenText { bytes: [0; CAPACITY], len: 0 };
        for &(text, len) in self.ranks.iter().rev() {
            fen.bytes[usize::from(fen.len)..][..8].copy_from_slice(&text.to_le_bytes());
            fen.len += len;
            fen.push(b'/');
        }
        fen.len -= 1;
        for byte in [b' ', position.turn().char() as u8, b' '] {
            fen.push(byte);
        }
        let rights = position.castles().castling_rights();
        if rights.is_empty() {
            fen.push(b'-');
        }
        for (rook, letter) in [(Square::H1, b'K'), (Square::A1, b'Q'), (Square::H8, b'k'), (Square::A8, b'q')]
        {
            if rights.contains(rook) {
                fen.push(letter);
            }
        }
        fen.push(b' ');
        match position.legal_ep_square() {
            Some(square) => {
                fen.push(square.file().char() as u8);
                fen.push(square.rank().char() as u8);
            }
            None => fen.push(b'-'),
        }
        for counter in [position.halfmoves(), position.fullmoves().get()] {
            fen.push(b' ');
            fen.push_number(counter.min(99_999));
        }
        fen
    }
}

/// A rank's text for one pattern of occupied squares, all but the letters.
#[derive(Clone, Copy)]
struct Layout {
    digits: [u8; 8],
    /// Where each file's letter goes; 8 for an empty square.
    slots: [u8; 8],
    len: u8,
}

static LAYOUTS: [Layout; 256] = {
    let mut layouts = [Layout { digits: [b'0'; 8], slots: [8; 8], len: 0 }; 256];
    let mut occupied = 0;
    while occupied < 256 {
        let layout = &mut layouts[occupied];
        let mut file = 0;
        while file < 8 {
            let filled = occupied >> file & 1 == 1;
            let gap_goes_on = !filled && file > 0 && occupied >> (file - 1) & 1 == 0;
            if !gap_goes_on {
                layout.len += 1;
            }
            if filled {
                layout.slots[file] = layout.len - 1;
            } else {
                layout.digits[layout.len as usize - 1] += 1;
            }
            file += 1;
        }
        occupied += 1;
    }
    layouts
};
