//! What a network of Lc0's reads, and where it keeps each move's logit.
//!
//! These are Lc0's classical 112 planes, with row 0 on the far side. Its plane of the fifty-move count holds
//! a number, and ours hold bits, so that plane becomes one for each binary digit.
//!
//! | planes | |
//! |---|---|
//! | 0–103 | eight positions, the latest first: our six kinds of piece, their six, and whether it is a repetition |
//! | 104–107 | we may castle long, we may castle short, and they likewise |
//! | 108 | we are Black |
//! | 109–115 | the fifty-move count, from its lowest digit |
//! | 116 | all ones |

use chessmarro_chess::encoding::{POLICY_SIZE, Planes};
use chessmarro_chess::{Capture, HISTORY_PLIES, Observation, PastMove};
use shakmaty::Role;

use super::geometry::{FIRST_MOVE_PLANE, TURN_PLANE, mirrored_cell, movers_pieces, square_bit};
use super::mover::Mover;
use crate::graph::{Binary, Builder, Node, Op};

pub const PLANES: usize = ONES + 1;
pub const FIRST_DIGIT: usize = 109;
pub const DIGITS: usize = 7;
const PER_POSITION: usize = 13;
const FIRST_CASTLING: usize = PER_POSITION * (HISTORY_PLIES + 1);
const BLACK: usize = 108;
const ONES: usize = FIRST_DIGIT + DIGITS;

/// Logits are by policy index on the mover's board. Three more boards of them are for promotions to a
/// queen, with these move codes: to the left, straight on and to the right.
pub const PROMOTION_CODES: [usize; 3] = [7, 0, 1];
pub const LOGIT_PLANES: usize = 64 + PROMOTION_CODES.len();

/// Places among [`movers_pieces`].
const OUR_PAWNS: usize = 0;
const THEIR_PAWNS: usize = 1;
const OUR_KING: usize = 10;
/// For each castling plane, the side, and the squares of its king and its rook.
const CASTLINGS: [(usize, usize, usize); 4] = [(0, 60, 56), (0, 60, 63), (1, 4, 0), (1, 4, 7)];
/// The first position's pieces, which both sides see alike.
const START: [u64; 12] = {
    let ranks = [0xff, 0x42, 0x24, 0x81, 0x08, 0x10];
    let mut pieces = [0; 12];
    let mut role = 0;
    while role < 6 {
        pieces[2 * role + 1] = ranks[role] << if role == 0 { 8 } else { 0 };
        pieces[2 * role] = u64::swap_bytes(pieces[2 * role + 1]);
        role += 1;
    }
    pieces
};

/// The place of a kind of piece, for us at side 0 and for them at side 1.
const fn place_of(role: Role, side: usize) -> usize {
    2 * (role as usize - 1) + side
}

/// From a place among one position's planes to the one among [`movers_pieces`].
fn piece_of(plane: usize) -> usize {
    2 * (plane % 6) + plane / 6
}

fn full_if(holds: bool) -> u64 {
    if holds { u64::MAX } else { 0 }
}

/// Where the moves run out, Lc0 repeats the oldest position, unless that is the first of a game. From the planes
/// alone it is always repeated, as [`derive`] does it in an export.
pub(super) fn write(observation: &Observation, out: &mut [u64]) {
    let planes = &observation.planes;
    let history = &observation.context.history;
    let white_moves = planes.0[TURN_PLANE] != 0;
    let mut pieces = movers_pieces(&planes.0);
    let rights = castling_rights(observation, &pieces, white_moves);
    for (plane, has_right) in out[FIRST_CASTLING..].iter_mut().zip(rights) {
        *plane = full_if(has_right);
    }
    out[BLACK] = full_if(!white_moves);
    let halfmoves = observation.fen_fields.map_or(0, |fields| fields.halfmoves);
    for digit in 0..DIGITS {
        out[FIRST_DIGIT + digit] = full_if(halfmoves.min((1 << DIGITS) - 1) >> digit & 1 == 1);
    }
    out[ONES] = u64::MAX;

    let mut moves = history.moves();
    let mut plies_ago = 0;
    for (number, out) in out[..FIRST_CASTLING].chunks_mut(PER_POSITION).enumerate() {
        for (plane, squares) in out[..12].iter_mut().enumerate() {
            *squares = pieces[piece_of(plane)];
        }
        out[12] = full_if(history.is_repeated(plies_ago));
        if let Some(played) = moves.next() {
            take_back(&mut pieces, played, 1 - plies_ago % 2, planes);
            plies_ago += 1;
        } else if observation.fen_fields.is_none() {
            continue;
        } else if pieces == START && white_moves == (plies_ago % 2 == 0) {
            break;
        } else if number == 0 {
            take_back_double_step(&mut pieces, planes);
        }
    }
}

/// Where the rights are unknown, a king and a rook that stand at home are taken to have theirs.
fn castling_rights(observation: &Observation, pieces: &[u64; 12], white_moves: bool) -> [bool; 4] {
    let Some(fields) = observation.fen_fields else {
        let stands = |role, side, square: usize| pieces[place_of(role, side)] >> square & 1 == 1;
        return CASTLINGS
            .map(|(side, king, rook)| stands(Role::King, side, king) && stands(Role::Rook, side, rook));
    };
    let bits = if white_moves { [1, 0, 3, 2] } else { [3, 2, 1, 0] };
    bits.map(|bit| fields.castling >> bit & 1 == 1)
}

fn take_back(pieces: &mut [u64; 12], played: PastMove, side: usize, planes: &Planes) {
    let from = square_bit(played.from, planes);
    let to = square_bit(played.to, planes);
    let moved = Role::ALL
        .into_iter()
        .find(|&role| pieces[place_of(role, side)] & to != 0);
    let Some(role) = moved else { return };
    pieces[place_of(role, side)] &= !to;
    pieces[place_of(played.promotion.map_or(role, |_| Role::Pawn), side)] |= from;
    if let Some((capture, square)) = played.capture.zip(played.captured_on()) {
        let taken = match capture {
            Capture::Piece(role) => role,
            Capture::EnPassant => Role::Pawn,
        };
        pieces[place_of(taken, 1 - side)] |= square_bit(square, planes);
    }
    if role == Role::King && (to == from << 2 || from == to << 2) {
        let rank = 0xff << (from.trailing_zeros() / 8 * 8);
        let files = if to > from {
            0x8080_8080_8080_8080
        } else {
            0x0101_0101_0101_0101
        };
        let rooks = &mut pieces[place_of(Role::Rook, side)];
        *rooks = *rooks & !(from.min(to) << 1) | rank & files;
    }
}

/// A pawn that can be taken en passant has just made its double step.
fn take_back_double_step(pieces: &mut [u64; 12], planes: &Planes) {
    let capturers = |code: usize| {
        let plane = FIRST_MOVE_PLANE + code;
        let squares = if planes.0[TURN_PLANE] != 0 {
            planes.0[plane]
        } else {
            planes.0[mirrored_cell(64 * plane) / 64].swap_bytes()
        };
        squares & pieces[OUR_PAWNS]
    };
    let [left, _, right] = PROMOTION_CODES;
    let occupied = pieces.iter().fold(0, |all, squares| all | squares);
    let passed = (capturers(left) >> 9 | capturers(right) >> 7) & !occupied;
    pieces[THEIR_PAWNS] = pieces[THEIR_PAWNS] & !(passed << 8) | passed >> 8;
}

/// Where the logit of a policy index is instead, if the piece that moves is of this kind. A pawn's plain
/// move to the last rank makes a knight, and castling is the king's move to its rook.
fn exception(index: usize) -> Option<(usize, usize)> {
    const KING_AT_HOME: usize = 60;
    let code = index / 64;
    let from = index % 64;
    let promotion = PROMOTION_CODES.iter().position(|&known| known == code);
    let (piece, code) = match (from, code) {
        (8..16, _) => (OUR_PAWNS, 64 + promotion?),
        // Two squares east becomes three, and two squares west four.
        (KING_AT_HOME, 10) => (OUR_KING, 18),
        (KING_AT_HOME, 14) => (OUR_KING, 30),
        _ => return None,
    };
    Some((piece, 64 * code + from))
}

/// From policy indices on the mover's board to the places of their logits.
pub(super) fn place_logits(planes: &Planes, indices: &mut [u16]) {
    let pieces = movers_pieces(&planes.0);
    for index in indices {
        if let Some((piece, place)) = exception(usize::from(*index))
            && pieces[piece] >> (*index % 64) & 1 == 1
        {
            *index = place as u16;
        }
    }
}

/// The planes as graph operations, for an export that is given only the position: it stands for all eight.
pub fn derive(net: &mut Builder, mover: &Mover) -> Node {
    const RIGHTS: usize = 12 * 64;
    let pieces = mover.turned(net, 12);
    let kings = CASTLINGS.map(|(side, king, _)| 64 * place_of(Role::King, side) + king);
    let rooks = CASTLINGS.map(|(side, _, rook)| 64 * place_of(Role::Rook, side) + rook);
    let kings = net.gather(pieces, kings);
    let rooks = net.gather(pieces, rooks);
    let rights = net.binary(Binary::Mul, kings, rooks);
    let zero = net.binary(Binary::Mul, mover.white, mover.black);
    let one = net.add(mover.white, mover.black);
    let sources = net.push(Op::Concat(vec![pieces, rights, mover.black, one, zero]));
    let source_of = |cell: usize| match cell / 64 {
        plane @ ..FIRST_CASTLING if plane % PER_POSITION < 12 => {
            64 * piece_of(plane % PER_POSITION) + cell % 64
        }
        plane @ FIRST_CASTLING..=BLACK => RIGHTS + plane - FIRST_CASTLING,
        ONES => RIGHTS + 5,
        _ => RIGHTS + 6,
    };
    let cells = net.gather(sources, (0..PLANES * 64).map(source_of));
    net.reshape(cells, &[PLANES, 8, 8])
}

/// From its logits to the standard policy, as graph operations.
pub fn policy(net: &mut Builder, mover: &Mover, logits: Node) -> Node {
    let exceptions = || (0..POLICY_SIZE).map(|index| (index, exception(index).unwrap_or((0, index))));
    let pieces = mover.turned(net, 12);
    let applies = net.gather(
        pieces,
        exceptions().map(|(index, (piece, _))| 64 * piece + index % 64),
    );
    let plain = net.gather(logits, 0..POLICY_SIZE);
    let others = net.gather(logits, exceptions().map(|(_, (_, place))| place));
    let changes = net.binary(Binary::Sub, others, plain);
    let changes = net.binary(Binary::Mul, changes, applies);
    let chosen = net.add(changes, plain);
    mover.unmirrored_policy(net, chosen)
}
