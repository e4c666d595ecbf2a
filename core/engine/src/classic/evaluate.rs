//! A position's worth in centipawns: piece-square values, tapered from the middlegame to the ending,
//! with pawn structure, the bishop pair, open files and the king's shelter.

use std::ops::{Add, Mul, Sub};

use shakmaty::{Bitboard, Board, ByColor, Chess, Color, Move, Piece, Position, Role, Square, attacks};

/// By role, what each piece adds to the phase. All of them make 24.
const PHASE: [i32; 6] = [0, 1, 1, 2, 4, 0];
const FULL_PHASE: i32 = 24;
const TEMPO: i32 = 10;
const BISHOP_PAIR: Tapered = Tapered(25, 50);
const DOUBLED: Tapered = Tapered(-10, -22);
const ISOLATED: Tapered = Tapered(-12, -12);
const DEFENDED: Tapered = Tapered(7, 7);
/// By rank.
const PASSED: [Tapered; 8] = [
    Tapered(0, 0),
    Tapered(0, 8),
    Tapered(0, 12),
    Tapered(6, 24),
    Tapered(18, 45),
    Tapered(35, 80),
    Tapered(55, 120),
    Tapered(0, 0),
];
const ROOK_ON_OPEN_FILE: Tapered = Tapered(22, 6);
/// For up to three pawns beside and before the king.
const SHELTER: Tapered = Tapered(14, 0);
const PAWN_SLOTS: usize = 1 << 12;

/// A middlegame and an ending score.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Tapered(i32, i32);

impl Add for Tapered {
    type Output = Tapered;

    fn add(self, other: Tapered) -> Tapered {
        Tapered(self.0 + other.0, self.1 + other.1)
    }
}

impl Sub for Tapered {
    type Output = Tapered;

    fn sub(self, other: Tapered) -> Tapered {
        self + other * -1
    }
}

impl Mul<i32> for Tapered {
    type Output = Tapered;

    fn mul(self, factor: i32) -> Tapered {
        Tapered(self.0 * factor, self.1 * factor)
    }
}

/// From 0 on the edge to 3 in the middle.
const fn inwards(line: usize) -> usize {
    if line < 4 { line } else { 7 - line }
}

/// A white man's worth on a square.
const fn worth(role: Role, file: usize, rank: usize) -> Tapered {
    let across = inwards(file);
    let centre = (inwards(file) + inwards(rank)) as i32;
    match role {
        Role::Pawn => Tapered(
            85 + [0, 0, 2, 5, 12, 28, 50, 0][rank] + [0, 0, 1, 3][across] * [0, -3, 1, 6, 6, 4, 0, 0][rank],
            105 + [0, 0, 0, 4, 12, 26, 45, 0][rank],
        ),
        Role::Knight => Tapered(
            320 + [-28, -6, 6, 12][across] + [-18, -4, 6, 14, 22, 22, 4, -30][rank],
            275 + 9 * centre,
        ),
        Role::Bishop => Tapered(
            335 + [-8, 4, 4, 6][across] + [-14, 4, 8, 8, 8, 6, -2, -12][rank],
            308 + 4 * centre,
        ),
        Role::Rook => Tapered(
            470 + [-5, -2, 3, 7][across] + [0, -8, -8, -6, 0, 6, 20, 10][rank],
            540 + [0, 0, 0, 2, 4, 6, 12, 6][rank],
        ),
        Role::Queen => Tapered(
            960 + [-6, 0, 2, 3][across] + [0, 2, 0, -2, -2, 0, 0, 0][rank],
            965 + 6 * centre,
        ),
        Role::King => Tapered(
            [16, 30, 14, -14, -4, -12, 32, 16][file] + [0, -20, -45, -65, -75, -80, -80, -80][rank],
            13 * centre - 40,
        ),
    }
}

static WORTHS: [[Tapered; 64]; 6] = {
    let mut table = [[Tapered(0, 0); 64]; 6];
    let mut cell = 0;
    while cell < 6 * 64 {
        table[cell / 64][cell % 64] = worth(Role::ALL[cell / 64], cell % 8, cell % 64 / 8);
        cell += 1;
    }
    table
};

/// The part of the evaluation that a move changes by a few additions. It is from White's side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Material {
    worth: Tapered,
    phase: i32,
}

impl Material {
    pub fn of(board: &Board) -> Self {
        board
            .iter()
            .fold(Material::default(), |material, (square, piece)| {
                material.with(piece, square, 1)
            })
    }

    #[inline(always)]
    fn with(self, Piece { color, role }: Piece, square: Square, count: i32) -> Self {
        let role = role as usize - 1;
        let square = color.fold_wb(square, square.flip_vertical());
        Material {
            worth: self.worth + WORTHS[role][square as usize] * color.fold_wb(count, -count),
            phase: self.phase + count * PHASE[role],
        }
    }

    #[inline(always)]
    pub fn after(self, played: Move, mover: Color) -> Self {
        let shift = |material: Material, role: Role, from, to| {
            material
                .with(role.of(mover), from, -1)
                .with(role.of(mover), to, 1)
        };
        match played {
            Move::Normal {
                role,
                from,
                capture,
                to,
                promotion,
            } => {
                let moved =
                    self.with(role.of(mover), from, -1)
                        .with(promotion.unwrap_or(role).of(mover), to, 1);
                capture.map_or(moved, |victim| moved.with(victim.of(!mover), to, -1))
            }
            Move::EnPassant { from, to } => shift(self, Role::Pawn, from, to).with(
                (!mover).pawn(),
                Square::from_coords(to.file(), from.rank()),
                -1,
            ),
            Move::Castle { king, rook } => {
                let side = shakmaty::CastlingSide::from_queen_side(rook < king);
                shift(
                    shift(self, Role::King, king, side.king_to(mover)),
                    Role::Rook,
                    rook,
                    side.rook_to(mover),
                )
            }
            Move::Put { .. } => self,
        }
    }

    /// With no more than two minor pieces or a rook on the board, material may not be enough to mate.
    pub fn is_sparse(self) -> bool {
        self.phase <= 2
    }
}

/// Pawns move seldom, so what their structure is worth is remembered.
pub(super) struct StaticEvaluator(Box<[(ByColor<Bitboard>, Tapered)]>);

impl StaticEvaluator {
    pub fn new() -> Self {
        StaticEvaluator(vec![Default::default(); PAWN_SLOTS].into())
    }

    /// For the side to move.
    pub fn evaluate(&mut self, position: &Chess, material: Material) -> i32 {
        let board = position.board();
        let pawns = ByColor::new_with(|side| board.pawns() & board.by_color(side));
        let mixed = pawns.white.0.wrapping_mul(0x9e37_79b9_7f4a_7c15)
            ^ pawns.black.0.wrapping_mul(0xc2b2_ae3d_27d4_eb4f);
        let slot = &mut self.0[(mixed >> (64 - PAWN_SLOTS.ilog2())) as usize];
        if slot.0 != pawns {
            let mirrored = structure(pawns.black.flip_vertical(), pawns.white.flip_vertical());
            *slot = (pawns, structure(pawns.white, pawns.black) - mirrored);
        }
        let total = material.worth + slot.1 + pieces(board, Color::White) - pieces(board, Color::Black);
        let phase = material.phase.min(FULL_PHASE);
        let for_white = with_few_men(
            board,
            (total.0 * phase + total.1 * (FULL_PHASE - phase)) / FULL_PHASE,
        );
        // A lead that is getting nowhere fades towards the fifty-move draw.
        position.turn().fold_wb(for_white, -for_white) * (200 - position.halfmoves().min(100) as i32) / 200
            + TEMPO
    }
}

/// For pawns that move up the board.
#[inline(never)]
fn structure(ours: Bitboard, theirs: Bitboard) -> Tapered {
    ours.into_iter().fold(Tapered::default(), |sum, pawn| {
        let file = Bitboard::from_file(pawn.file());
        let beside = Bitboard(
            (file & !Bitboard::from_file(shakmaty::File::H)).0 << 1
                | (file & !Bitboard::from_file(shakmaty::File::A)).0 >> 1,
        );
        let ahead = Bitboard(u64::MAX << (8 * (pawn.rank() as u32 + 1)));
        let is_doubled = (ours & file & ahead).any();
        let terms = [
            (is_doubled, DOUBLED),
            ((ours & beside).is_empty(), ISOLATED),
            ((ours & attacks::pawn_attacks(Color::Black, pawn)).any(), DEFENDED),
            (
                !is_doubled && (theirs & (file | beside) & ahead).is_empty(),
                PASSED[pawn.rank() as usize],
            ),
        ];
        terms
            .into_iter()
            .fold(sum, |sum, (holds, term)| sum + term * i32::from(holds))
    })
}

#[inline(always)]
fn pieces(board: &Board, side: Color) -> Tapered {
    let ours = board.by_color(side);
    let pawns = board.pawns() & ours;
    let king = board.king_of(side).expect("a legal position has kings");
    let open = (board.rooks() & ours)
        .into_iter()
        .filter(|rook| (pawns & Bitboard::from_file(rook.file())).is_empty());
    let near = attacks::king_attacks(king) & pawns;
    let shelter = i32::from(near.any())
        + i32::from(near.more_than_one())
        + i32::from(near.without_first().more_than_one());
    BISHOP_PAIR * i32::from((board.bishops() & ours).more_than_one())
        + ROOK_ON_OPEN_FILE * open.count() as i32
        + SHELTER * shelter
}

/// With no pawns a small lead does not win, and a bare king must be driven to the edge.
#[inline]
fn with_few_men(board: &Board, for_white: i32) -> i32 {
    let leader = Color::from_white(for_white > 0);
    if (board.pawns() & board.by_color(leader)).any() && board.by_color(!leader).more_than_one() {
        return for_white;
    }
    if (board.pawns() & board.by_color(leader)).is_empty() && for_white.abs() < 400 {
        return for_white / 8;
    }
    let [strong_king, weak_king] =
        [leader, !leader].map(|side| board.king_of(side).expect("a legal position has kings"));
    let outwards = 6 - (inwards(weak_king.file() as usize) + inwards(weak_king.rank() as usize)) as i32;
    let apart = (strong_king.file().distance(weak_king.file())
        + strong_king.rank().distance(weak_king.rank())) as i32;
    for_white + for_white.signum() * (10 * outwards + 8 * (14 - apart))
}

#[cfg(test)]
mod tests {
    use shakmaty::{CastlingMode, EnPassantMode, FromSetup};

    use super::*;
    use crate::test_games::{game, random_games};

    fn evaluate(position: &Chess) -> i32 {
        StaticEvaluator::new().evaluate(position, Material::of(position.board()))
    }

    #[test]
    fn updates_add_up_and_colours_are_equal() {
        for game in
            random_games(300).chain([game("", "e2e4 a7a6 e4e5 d7d5 e5d6 c7d6 g1f3 b7b6 f1e2 h7h6 e1g1")])
        {
            let movers = [Color::White, Color::Black].into_iter().cycle();
            let updated = game.moves().iter().zip(movers).fold(
                Material::of(game.start().board()),
                |material, (&played, mover)| material.after(played, mover),
            );
            assert_eq!(updated, Material::of(game.position().board()));
            let mirrored = game.position().to_setup(EnPassantMode::Legal).into_mirrored();
            assert_eq!(
                evaluate(game.position()),
                evaluate(&Chess::from_setup(mirrored, CastlingMode::Standard).unwrap())
            );
        }
    }

    #[test]
    fn sound_pawns_and_the_bishop_pair_count() {
        let worth = |board: &str| evaluate(game(&format!("{board} w - -"), "").position());
        assert!(worth("k7/5ppp/8/8/8/8/5PPP/K7") > worth("k7/5ppp/8/8/8/7P/5P1P/K7") + 40);
        assert!(worth("k7/7p/8/1P6/8/8/8/K7") > worth("k7/1p6/8/1P6/8/8/8/K7") + 20);
        assert!(worth("kn5n/p7/8/8/8/8/P7/K1BB4") > worth("kn5n/p7/8/8/8/8/P7/K1BN4") + 50);
    }
}
