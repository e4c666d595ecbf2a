//! Legal moves, generated straight into their planes.
//!
//! A move plane is the set of squares from which one step is legal, so all pieces take each step
//! together as a bitboard, and no list of moves is ever made.

use shakmaty::{Bitboard, Color, Square, attacks};

use super::board::Bitboards;
use super::layout::{FIRST_KNIGHT_CODE, FIRST_MOVE_PLANE, KNIGHT_STEPS, LINE_STEPS, PLANES, TURN_PLANE};

const FILE_A: u64 = 0x0101_0101_0101_0101;
const NORTH: usize = 0;
const EAST: usize = 2;
const SOUTH: usize = 4;
const WEST: usize = 6;

/// Moves every square by a (file, rank) step; those that leave the board are dropped.
#[inline(always)]
fn shift(squares: u64, (file, rank): (i8, i8)) -> u64 {
    let files_kept = if file >= 0 {
        0xff >> file
    } else {
        0xff << -file & 0xff
    };
    let kept = squares & (FILE_A * files_kept);
    let offset = file + 8 * rank;
    if offset >= 0 {
        kept << offset
    } else {
        kept >> -offset
    }
}

#[inline(always)]
fn shift_back(squares: u64, (file, rank): (i8, i8)) -> u64 {
    shift(squares, (-file, -rank))
}

/// What limits the mover's pieces.
struct Constraints {
    /// Where a piece other than the king may land: not on its own side, and answering any check.
    targets: u64,
    /// Pinned pieces, by the line they may still move along: `LINE_STEPS[line]` and its opposite.
    pinned_on: [u64; 4],
    pinned: u64,
}

impl Constraints {
    #[inline(always)]
    fn free_along(&self, direction: usize) -> u64 {
        !self.pinned | self.pinned_on[direction % 4]
    }
}

struct Sides<'a> {
    board: &'a Bitboards,
    ours: u64,
    theirs: u64,
    occupied: u64,
    straight: u64,
    diagonal: u64,
}

pub(super) fn fill_planes(board: &Bitboards, planes: &mut [u64; PLANES]) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2") {
        #[target_feature(enable = "avx2,bmi2")]
        fn fill_with_avx2(board: &Bitboards, planes: &mut [u64; PLANES]) {
            fill_portable(board, planes);
        }
        // SAFETY: the CPU has these instructions.
        return unsafe { fill_with_avx2(board, planes) };
    }
    fill_portable(board, planes);
}

#[inline(always)]
fn fill_portable(board: &Bitboards, planes: &mut [u64; PLANES]) {
    for (role, squares) in board.roles.iter().enumerate() {
        planes[2 * role] = squares & board.white;
        planes[2 * role + 1] = squares & !board.white;
    }
    planes[TURN_PLANE] = board.turn.fold_wb(u64::MAX, 0);
    let moves = planes[FIRST_MOVE_PLANE..].as_mut_array().expect("64 move planes");
    Sides::of(board).legal_moves(moves);
    for plane in planes {
        *plane = plane.swap_bytes();
    }
}

impl<'a> Sides<'a> {
    fn of(board: &'a Bitboards) -> Self {
        let [pawns, knights, bishops, rooks, queens, kings] = board.roles;
        let occupied = pawns | knights | bishops | rooks | queens | kings;
        let ours = occupied & board.turn.fold_wb(board.white, !board.white);
        Sides {
            board,
            ours,
            theirs: occupied ^ ours,
            occupied,
            straight: rooks | queens,
            diagonal: bishops | queens,
        }
    }

    #[inline(always)]
    fn legal_moves(&self, moves: &mut [u64; 64]) {
        let Some(king) = Bitboard(self.board.roles[5] & self.ours).first() else {
            return;
        };
        let checkers = self.attackers(king, self.occupied);
        let limits = self.constraints(king, checkers);
        self.slide::<0>(&limits, moves);
        self.slide::<1>(&limits, moves);
        self.slide::<2>(&limits, moves);
        self.slide::<3>(&limits, moves);
        self.slide::<4>(&limits, moves);
        self.slide::<5>(&limits, moves);
        self.slide::<6>(&limits, moves);
        self.slide::<7>(&limits, moves);
        let knights = self.board.roles[1] & self.ours & !limits.pinned;
        for (plane, step) in moves[FIRST_KNIGHT_CODE..].iter_mut().zip(KNIGHT_STEPS) {
            *plane = knights & shift_back(limits.targets, step);
        }
        match self.board.turn {
            Color::White => self.pawn_moves::<NORTH>(king, &limits, moves),
            Color::Black => self.pawn_moves::<SOUTH>(king, &limits, moves),
        }
        self.king_moves(king, checkers, moves);
    }

    /// Their pieces that attack a square, were the board occupied so.
    fn attackers(&self, square: Square, occupied: u64) -> u64 {
        let [pawns, knights, .., kings] = self.board.roles;
        self.theirs
            & occupied
            & (attacks::rook_attacks(square, Bitboard(occupied)).0 & self.straight
                | attacks::bishop_attacks(square, Bitboard(occupied)).0 & self.diagonal
                | attacks::knight_attacks(square).0 & knights
                | attacks::king_attacks(square).0 & kings
                | attacks::pawn_attacks(self.board.turn, square).0 & pawns)
    }

    fn constraints(&self, king: Square, checkers: u64) -> Constraints {
        let targets = match Bitboard(checkers).single_square() {
            Some(checker) => checkers | attacks::between(king, checker).0,
            None if checkers == 0 => !self.ours,
            None => 0,
        };
        let mut limits = Constraints {
            targets,
            pinned_on: [0; 4],
            pinned: 0,
        };
        let theirs = Bitboard(self.theirs);
        let snipers = attacks::rook_attacks(king, theirs).0 & self.straight
            | attacks::bishop_attacks(king, theirs).0 & self.diagonal;
        for sniper in theirs & snipers {
            let blockers = attacks::between(king, sniper).0 & self.occupied;
            if blockers.is_power_of_two() {
                let line = match (sniper.file() - king.file(), sniper.rank() - king.rank()) {
                    (0, _) => 0,
                    (_, 0) => 2,
                    (file, rank) if file == rank => 1,
                    _ => 3,
                };
                limits.pinned_on[line] |= blockers;
                limits.pinned |= blockers;
            }
        }
        limits
    }

    /// The direction is a constant so that every shift and mask is one too.
    #[inline(always)]
    fn slide<const DIRECTION: usize>(&self, limits: &Constraints, moves: &mut [u64; 64]) {
        let (file, rank) = LINE_STEPS[DIRECTION];
        let sliders = if DIRECTION.is_multiple_of(2) {
            self.straight
        } else {
            self.diagonal
        };
        let mut unblocked = sliders & self.ours & limits.free_along(DIRECTION);
        for distance in 1..8 {
            let step = (file * distance, rank * distance);
            moves[8 * (distance as usize - 1) + DIRECTION] = unblocked & shift_back(limits.targets, step);
            unblocked &= shift_back(!self.occupied, step);
        }
    }

    #[inline(always)]
    fn pawn_moves<const FORWARD: usize>(&self, king: Square, limits: &Constraints, moves: &mut [u64; 64]) {
        let pawns = self.board.roles[0] & self.ours;
        let ahead = LINE_STEPS[FORWARD];
        let empty = !self.occupied;
        let home_rank = if FORWARD == NORTH { 0xff << 8 } else { 0xff << 48 };
        let unblocked = pawns & limits.free_along(FORWARD) & shift_back(empty, ahead);
        moves[FORWARD] |= unblocked & shift_back(limits.targets, ahead);
        moves[8 + FORWARD] |= unblocked & home_rank & shift_back(limits.targets & empty, (0, 2 * ahead.1));
        for direction in [FORWARD + 1, (FORWARD + 7) % 8] {
            let step = LINE_STEPS[direction];
            moves[direction] |=
                pawns & limits.free_along(direction) & shift_back(limits.targets & self.theirs, step);
            if let Some(square) = self.board.en_passant {
                // Two pawns leave their squares at once, so try the capture rather than trust the pins.
                let target = Bitboard::from(square).0;
                let capturer = pawns & shift_back(target, step);
                let after = self.occupied & !capturer & !shift_back(target, ahead) | target;
                if self.attackers(king, after) == 0 {
                    moves[direction] |= capturer;
                }
            }
        }
    }

    fn king_moves(&self, king: Square, checkers: u64, moves: &mut [u64; 64]) {
        let from = Bitboard::from(king).0;
        let safe = !self.ours & !self.attacked(self.occupied ^ from);
        for (plane, step) in moves.iter_mut().zip(LINE_STEPS) {
            *plane |= from & shift_back(safe, step);
        }
        let (rights, back_rank) = self
            .board
            .turn
            .fold_wb((self.board.castling, 0), (self.board.castling >> 2, 56));
        for (right, direction, between, crossed) in [(1, EAST, 0x60, 0x60), (2, WEST, 0x0e, 0x0c)] {
            let blocked = self.occupied & between << back_rank | !safe & crossed << back_rank;
            if rights & right != 0 && blocked | checkers == 0 {
                moves[8 + direction] |= from;
            }
        }
    }

    /// Every square that they attack.
    fn attacked(&self, occupied: u64) -> u64 {
        let [pawns, knights, .., kings] = self.board.roles.map(|role| role & self.theirs);
        let mut attacked = match self.board.turn {
            Color::White => shift(pawns, (1, -1)) | shift(pawns, (-1, -1)),
            Color::Black => shift(pawns, (1, 1)) | shift(pawns, (-1, 1)),
        };
        for (line_step, knight_step) in LINE_STEPS.into_iter().zip(KNIGHT_STEPS) {
            attacked |= shift(kings, line_step) | shift(knights, knight_step);
        }
        for square in Bitboard(self.straight & self.theirs) {
            attacked |= attacks::rook_attacks(square, Bitboard(occupied)).0;
        }
        for square in Bitboard(self.diagonal & self.theirs) {
            attacked |= attacks::bishop_attacks(square, Bitboard(occupied)).0;
        }
        attacked
    }
}
