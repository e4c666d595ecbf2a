//! Writes the FENs along a game. Only the ranks that a move touches are made again, and text moves
//! eight bytes at a time, since this is the largest cost of `prepare` after compression.

use shakmaty::{CastlingSide, Chess, Color, Move, Position, Rank, Role, Square};

/// The longest FEN has 93 bytes with five-digit counters.
pub(super) const CAPACITY: usize = 95;

/// Up to eight bytes of text, the first one lowest.
#[derive(Clone, Copy)]
struct Word {
    bytes: u64,
    len: u8,
}

impl Word {
    const EMPTY: Word = Word { bytes: 0, len: 0 };

    #[inline]
    const fn and(self, byte: u8) -> Word {
        Word {
            bytes: self.bytes | (byte as u64) << (8 * self.len),
            len: self.len + 1,
        }
    }

    /// A space and the number.
    const fn counter(number: u32) -> Word {
        let leading = if number < 10 {
            Word::EMPTY.and(b' ')
        } else {
            Word::counter(number / 10)
        };
        leading.and(b'0' + (number % 10) as u8)
    }
}

/// The board's text, kept in step with a game.
pub struct FenWriter {
    /// Each rank's letters, a byte to a file. Those of empty squares are stale and never read.
    letters: [u64; 8],
    ranks: [Word; 8],
}

impl FenWriter {
    pub fn new(position: &Chess) -> Self {
        let mut writer = FenWriter {
            letters: [0; 8],
            ranks: [Word::EMPTY; 8],
        };
        for (square, piece) in position.board().iter() {
            writer.put(square, piece.role, piece.color);
        }
        for rank in Rank::ALL {
            writer.render(rank, position);
        }
        writer
    }

    /// Follows a move; `after` is the position that it led to.
    #[inline]
    pub fn follow(&mut self, played: Move, after: &Chess) {
        let from = played.from().unwrap_or(played.to());
        let to = played.to();
        let mover = !after.turn();
        match played.castling_side() {
            Some(side) => self.castle(side, mover),
            None => self.put(to, played.promotion().unwrap_or(played.role()), mover),
        }
        self.render(from.rank(), after);
        self.render(to.rank(), after);
    }

    fn castle(&mut self, side: CastlingSide, mover: Color) {
        self.put(side.king_to(mover), Role::King, mover);
        self.put(side.rook_to(mover), Role::Rook, mover);
    }

    #[inline]
    fn put(&mut self, square: Square, role: Role, side: Color) {
        let letter = b" PNBRQK"[role as usize] | u8::from(side.is_black()) << 5;
        let letters = &mut self.letters[square.rank().to_usize()];
        let shift = 8 * square.file().to_u32();
        *letters = *letters & !(0xff << shift) | u64::from(letter) << shift;
    }

    #[inline]
    fn render(&mut self, rank: Rank, position: &Chess) {
        let occupied = (position.board().occupied().0 >> (8 * rank.to_u32())) as u8;
        let layout = &LAYOUTS[usize::from(occupied)];
        let letters = self.letters[rank.to_usize()];
        let placed = (0..RUNS).map(|run| (letters & layout.masks[run]) >> layout.shifts[run]);
        self.ranks[rank.to_usize()] = Word {
            bytes: placed.fold(layout.digits.bytes, |text, run| text | run),
            ..layout.digits
        };
    }

    /// Returns the text's length.
    #[inline]
    pub(super) fn write(&self, position: &Chess, bytes: &mut [u8; CAPACITY]) -> u8 {
        let mut len = 0;
        for rank in self.ranks.iter().rev() {
            bytes[len..][..8].copy_from_slice(&rank.bytes.to_le_bytes());
            len += usize::from(rank.len) + 1;
            bytes[len - 1] = b'/';
        }
        len -= 1;
        let rights = position.castles().castling_rights();
        let held = |rook, bit| usize::from(rights.contains(rook)) << bit;
        let rights = held(Square::H1, 0) | held(Square::A1, 1) | held(Square::H8, 2) | held(Square::A8, 3);
        let en_passant = match position.legal_ep_square() {
            Some(square) => Word::EMPTY
                .and(square.file().char() as u8)
                .and(square.rank().char() as u8),
            None => Word::EMPTY.and(b'-'),
        };
        let counter = |number: u32| {
            COUNTERS
                .get(number as usize)
                .copied()
                .unwrap_or_else(|| Word::counter(number.min(99_999)))
        };
        for word in [
            TURN_AND_RIGHTS[rights | usize::from(position.turn().is_black()) << 4],
            en_passant,
            counter(position.halfmoves()),
            counter(position.fullmoves().get()),
        ] {
            bytes[len..][..8].copy_from_slice(&word.bytes.to_le_bytes());
            len += usize::from(word.len);
        }
        len as u8
    }
}

/// The last word starts after a full board, four rights, an en passant square and a long counter.
const _: () = assert!(71 + 8 + 2 + 6 + size_of::<u64>() <= CAPACITY);

/// Letters move left only past a gap of two or more, and a rank has room for two such gaps before
/// its last letter.
const RUNS: usize = 3;

/// How to make a rank's text, for one pattern of occupied squares.
#[derive(Clone, Copy)]
struct Layout {
    /// The text, with zeros where the letters go.
    digits: Word,
    /// The letters of each run, and how many bits they move.
    masks: [u64; RUNS],
    shifts: [u8; RUNS],
}

static LAYOUTS: [Layout; 256] = {
    let mut layouts = [Layout {
        digits: Word::EMPTY,
        masks: [0; RUNS],
        shifts: [0; RUNS],
    }; 256];
    let mut occupied = 0;
    while occupied < 256 {
        let layout = &mut layouts[occupied];
        let mut file = 0;
        let mut run = 0;
        while file < 8 {
            let gap = ((occupied | 1 << 8) >> file).trailing_zeros() as u8;
            if gap == 0 {
                layout.masks[run] |= 0xff << (8 * file);
                layout.shifts[run] = 8 * (file - layout.digits.len);
                layout.digits.len += 1;
                file += 1;
            } else {
                layout.digits = layout.digits.and(b'0' + gap);
                run += (gap > 1) as usize;
                file += gap;
            }
        }
        occupied += 1;
    }
    layouts
};

/// ` w KQkq ` and the like, by a bit for each right and a fifth for Black to move.
static TURN_AND_RIGHTS: [Word; 32] = {
    let mut words = [Word::EMPTY; 32];
    let mut state = 0;
    while state < 32 {
        let mut word = Word::EMPTY.and(b' ').and(b"wb"[state / 16]).and(b' ');
        let mut right = 0;
        while right < 4 {
            word = if state >> right & 1 == 1 {
                word.and(b"KQkq"[right])
            } else {
                word
            };
            right += 1;
        }
        words[state] = if state % 16 == 0 { word.and(b'-') } else { word }.and(b' ');
        state += 1;
    }
    words
};

static COUNTERS: [Word; 256] = {
    let mut words = [Word::EMPTY; 256];
    let mut number = 0;
    while number < 256 {
        words[number] = Word::counter(number as u32);
        number += 1;
    }
    words
};
