//! The least that the planes need to know of a position, read straight from a stored FEN.

use shakmaty::{Chess, Color, Position, Role, Square};

/// A position as bitboards, with a1 as bit 0. Nothing about it has been checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bitboards {
    /// Pawns, knights, bishops, rooks, queens and kings of both sides.
    pub roles: [u64; 6],
    pub white: u64,
    pub turn: Color,
    /// One bit each for K, Q, k and q.
    pub castling: u8,
    pub en_passant: Option<Square>,
}

const SKIP: usize = 12;
const INVALID: usize = 13;

/// For each byte of a FEN's board: the piece plane that it sets, and the squares it covers.
static SYMBOLS: [(u8, u8); 256] = {
    let mut symbols = [(INVALID as u8, 0); 256];
    let mut i = 0;
    while i < 12 {
        symbols[b"PpNnBbRrQqKk"[i] as usize] = (i as u8, 1);
        i += 1;
    }
    let mut gap = 1;
    while gap <= 8 {
        symbols[(b'0' + gap) as usize] = (SKIP as u8, gap);
        gap += 1;
    }
    symbols[b'/' as usize] = (SKIP as u8, 0);
    symbols
};

impl Bitboards {
    #[inline]
    pub fn of(position: &Chess) -> Self {
        let rights = position.castles().castling_rights();
        let rooks = [Square::H1, Square::A1, Square::H8, Square::A8];
        Bitboards {
            roles: Role::ALL.map(|role| position.board().by_role(role).0),
            white: position.board().white().0,
            turn: position.turn(),
            castling: rooks
                .iter()
                .zip(0..)
                .map(|(&rook, bit)| u8::from(rights.contains(rook)) << bit)
                .sum(),
            en_passant: position.maybe_ep_square(),
        }
    }

    /// With left and right swapped, which means the same game only once nobody can castle.
    #[inline]
    pub fn flipped(&self) -> Option<Self> {
        let flip = |squares: u64| squares.reverse_bits().swap_bytes();
        let en_passant = self.en_passant.map(Square::flip_horizontal);
        (self.castling == 0).then(|| Bitboards {
            roles: self.roles.map(flip),
            white: flip(self.white),
            en_passant,
            ..*self
        })
    }

    /// Reads a FEN that we wrote, by table and with no branch for each square.
    #[inline]
    pub fn from_stored_fen(fen: &[u8]) -> Option<Self> {
        let (placement, rest) = fen.split_at(memchr::memchr(b' ', fen)?);
        let mut planes = [0u64; 16];
        let mut square = 0u32;
        for &byte in placement {
            let (plane, width) = SYMBOLS[usize::from(byte)];
            planes[usize::from(plane) % 16] |= 1u64.wrapping_shl(square);
            square = square.wrapping_add(u32::from(width));
        }
        if square != 64
            || planes[INVALID] != 0
            || planes[10].count_ones() != 1
            || planes[11].count_ones() != 1
        {
            return None;
        }
        let [b' ', turn @ (b'w' | b'b'), b' ', rest @ ..] = rest else {
            return None;
        };
        let mut rest = rest.iter();
        let mut castling = 0;
        for right in rest.by_ref().take_while(|&&byte| byte != b' ') {
            castling |= b"KQkq"
                .iter()
                .position(|letter| letter == right)
                .map_or(0, |bit| 1 << bit);
        }
        Some(Bitboards {
            roles: std::array::from_fn(|role| (planes[2 * role] | planes[2 * role + 1]).swap_bytes()),
            white: (0..6)
                .fold(0, |white, role| white | planes[2 * role])
                .swap_bytes(),
            turn: Color::from_white(*turn == b'w'),
            castling,
            en_passant: rest
                .as_slice()
                .get(..2)
                .and_then(|square| Square::from_ascii(square).ok()),
        })
    }
}
