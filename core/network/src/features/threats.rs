//! The threats that the features map. Each is found by looking out from the piece threatened.

use super::geometry::{DIAGONAL, KNIGHT_STEPS, PAWN, STRAIGHT, Step};

/// Some of one side's men.
#[derive(Clone, Copy)]
pub(super) enum Target {
    /// Knights, bishops, rooks and queens.
    Pieces,
    Rooks,
    Queens,
    King,
    /// Pieces that nothing defends.
    LoosePieces,
    LoosePawns,
}

impl Target {
    pub const ALL: [Target; 6] = [
        Target::Pieces,
        Target::Rooks,
        Target::Queens,
        Target::King,
        Target::LoosePieces,
        Target::LoosePawns,
    ];

    /// Its kinds of men, from 0 for pawns to 5 for the king, and whether only undefended ones count.
    pub fn men(self) -> (std::ops::Range<usize>, bool) {
        match self {
            Target::Pieces => (1..5, false),
            Target::Rooks => (3..4, false),
            Target::Queens => (4..5, false),
            Target::King => (5..6, false),
            Target::LoosePieces => (1..5, true),
            Target::LoosePawns => (0..1, true),
        }
    }
}

/// A way of attacking.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Reach {
    Leap(&'static [Step]),
    /// One square diagonally forward, for the attacking side.
    Pawn,
    /// Along the lines, up to and with the first man.
    Slide(&'static [Step]),
    /// From behind the first man on a line, up to and with the second: a pin or a discovery.
    Through(&'static [Step]),
}

impl Reach {
    pub fn steps(self, side: usize) -> &'static [Step] {
        match self {
            Reach::Pawn => &PAWN[side],
            Reach::Leap(steps) | Reach::Slide(steps) | Reach::Through(steps) => steps,
        }
    }
}

pub(super) const THREATS: [(Target, Reach); 16] = [
    (Target::Pieces, Reach::Pawn),
    (Target::Queens, Reach::Leap(&KNIGHT_STEPS)),
    (Target::Queens, Reach::Slide(&DIAGONAL)),
    (Target::Queens, Reach::Slide(&STRAIGHT)),
    (Target::Rooks, Reach::Leap(&KNIGHT_STEPS)),
    (Target::Rooks, Reach::Slide(&DIAGONAL)),
    (Target::LoosePieces, Reach::Leap(&KNIGHT_STEPS)),
    (Target::LoosePieces, Reach::Slide(&DIAGONAL)),
    (Target::LoosePieces, Reach::Slide(&STRAIGHT)),
    (Target::LoosePawns, Reach::Leap(&KNIGHT_STEPS)),
    (Target::LoosePawns, Reach::Slide(&DIAGONAL)),
    (Target::LoosePawns, Reach::Slide(&STRAIGHT)),
    (Target::King, Reach::Through(&DIAGONAL)),
    (Target::King, Reach::Through(&STRAIGHT)),
    (Target::Queens, Reach::Through(&DIAGONAL)),
    (Target::Queens, Reach::Through(&STRAIGHT)),
];
