//! The features that say what can be won and lost. They follow from the earlier ones by logic alone, which is
//! written once, for bits and for [tensors](super::gates).

use std::ops::{BitAnd, BitOr, Not};

use super::geometry::{DIAGONAL, KNIGHT_STEPS, LINE_STEPS, STRAIGHT};
use super::threats::Reach;

pub(super) const EXCHANGES: usize = 32;

const US: usize = 0;
const THEM: usize = 1;
const PAWN: usize = 0;
const KNIGHT: usize = 1;
const BISHOP: usize = 2;
const ROOK: usize = 3;
const QUEEN: usize = 4;
const KING: usize = 5;
/// By role: the roles before this one are worth less, and those before that one no more.
const CHEAPER: [usize; 6] = [0, 1, 1, 3, 4, 5];
const NO_DEARER: [usize; 6] = [1, 3, 3, 4, 5, 6];
/// The roles that slide, with their lines.
const SLIDERS: [(usize, Reach); 2] = [(BISHOP, Reach::Slide(&DIAGONAL)), (ROOK, Reach::Slide(&STRAIGHT))];

/// Some of the board's squares.
pub(super) trait Squares:
    Copy + BitAnd<Output = Self> + BitOr<Output = Self> + Not<Output = Self>
{
}

impl<S: Copy + BitAnd<Output = S> + BitOr<Output = S> + Not<Output = S>> Squares for S {}

/// A position's earlier features, and a way to look out from squares.
pub(super) struct Board<'a, S, L> {
    pub features: &'a [S],
    pub nowhere: S,
    /// The squares from which one of our men that moves so would attack any of these.
    pub attacking: L,
}

impl<S: Squares, L: Fn(S, Reach) -> S> Board<'_, S, L> {
    fn any(&self, roles: std::ops::Range<usize>, squares: impl Fn(usize) -> S) -> S {
        roles.map(squares).reduce(BitOr::bitor).unwrap_or(self.nowhere)
    }

    fn men(&self, side: usize, roles: std::ops::Range<usize>) -> S {
        self.any(roles, |role| self.features[2 * role + side])
    }

    /// By that side's men of the roles before this one.
    fn attacked_by(&self, side: usize, roles_end: usize) -> S {
        self.any(0..roles_end, |role| self.features[12 + 2 * role + side])
    }

    /// By that side: at least once, twice and three times.
    fn attacked(&self, side: usize) -> [S; 3] {
        [
            self.attacked_by(side, KING + 1),
            self.features[24 + side],
            self.features[26 + side],
        ]
    }

    /// By role, the squares from which one of our men would attack any of these.
    fn attacking_by_role(&self, targets: S) -> [S; 6] {
        let from = |reach| (self.attacking)(targets, reach);
        let [bishop, rook] = SLIDERS.map(|(_, reach)| from(reach));
        let [knight, king] = [&KNIGHT_STEPS, &LINE_STEPS].map(|steps| from(Reach::Leap(steps)));
        [from(Reach::Pawn), knight, bishop, rook, bishop | rook, king]
    }

    /// Where a man of this side and role would be lost, with at least one defender and at least two as given.
    fn unsafe_for(&self, side: usize, role: usize, [defended, defended_twice]: [S; 2]) -> S {
        let [once, twice, _] = self.attacked(1 - side);
        self.attacked_by(1 - side, CHEAPER[role])
            | once & !defended
            | self.attacked_by(1 - side, NO_DEARER[role]) & twice & !defended_twice
    }

    fn en_prise(&self, side: usize) -> S {
        let [once, twice, _] = self.attacked(side);
        self.any(PAWN..KING, |role| {
            self.features[2 * role + side] & self.unsafe_for(side, role, [once, twice])
        })
    }

    /// By role, the squares that it loses material by moving to.
    fn losing_moves(&self) -> [S; 6] {
        let [once, twice, thrice] = self.attacked(US);
        let theirs = self.men(THEM, PAWN..KING);
        std::array::from_fn(|role| {
            // The man that moves is no longer a defender, but a pawn that advances never was.
            let defenders = match role {
                PAWN => [twice | once & !theirs, thrice | twice & !theirs],
                _ => [twice, thrice],
            };
            self.features[36 + role]
                & self.unsafe_for(US, role, defenders)
                & !self.men(THEM, CHEAPER[role]..KING)
        })
    }

    /// See [the table](super).
    pub fn exchanges(&self) -> [S; EXCHANGES] {
        let en_prise = [US, THEM].map(|side| self.en_prise(side));
        let losing = self.losing_moves();
        let sound: [S; 6] = std::array::from_fn(|role| self.features[36 + role] & !losing[role]);
        let [attacked_by_us, defended_twice, _] = self.attacked(US);
        let [attacked_by_them, ..] = self.attacked(THEM);
        let loose = self.men(THEM, PAWN..KING) & !attacked_by_them;
        let threatening = |role: usize| {
            let targets = (loose | self.men(THEM, NO_DEARER[role].min(KING)..KING)) & !en_prise[THEM];
            let reach = [
                Reach::Pawn,
                Reach::Leap(&KNIGHT_STEPS),
                SLIDERS[0].1,
                SLIDERS[1].1,
                Reach::Slide(&LINE_STEPS),
                Reach::Leap(&LINE_STEPS),
            ];
            (self.attacking)(targets, reach[role])
        };
        let defending = self.attacking_by_role(en_prise[US]);
        let guarding = self.attacking_by_role(self.men(US, PAWN..KING) & attacked_by_them & !defended_twice);
        let winning = self.attacking_by_role(en_prise[THEM]);
        let near_king = self.attacking_by_role(self.features[12 + 2 * KING + THEM] & attacked_by_us);
        let attackers = self.any(KNIGHT..KING + 1, |role| {
            self.features[2 * role + THEM] & defending[role]
        });
        let checking = &self.features[32..];

        let mut maps = [self.nowhere; EXCHANGES];
        maps[..2].copy_from_slice(&en_prise);
        maps[2..7].copy_from_slice(&losing[..KING]);
        for role in PAWN..=KING {
            maps[7 + role] = sound[role] & threatening(role);
            maps[13 + role] = sound[role] & defending[role];
        }
        for role in PAWN..KING {
            let checks = if role == QUEEN {
                checking[BISHOP] | checking[ROOK]
            } else {
                checking[role]
            };
            maps[19 + role] = self.features[36 + role] & checks;
        }
        maps[24] = self.any(PAWN..KING + 1, |role| {
            self.features[2 * role + US] & guarding[role]
        });
        maps[25] = attackers;
        maps[26] = self.any(PAWN..KING + 1, |role| {
            self.features[2 * role + US] & winning[role]
        });
        for role in KNIGHT..KING {
            maps[26 + role] = sound[role] & near_king[role];
        }
        let [diagonal, straight] = SLIDERS.map(|(role, reach)| {
            let sliders = self.features[2 * role + THEM] | self.features[2 * QUEEN + THEM];
            defending[role] & (self.attacking)(sliders & defending[role], reach)
        });
        maps[31] = diagonal | straight;
        maps
    }
}
