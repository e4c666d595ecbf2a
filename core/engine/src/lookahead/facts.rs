//! What the re-ranker is told of a move. Each fact falls into one of a few buckets.
//!
//! Stored re-rankers have a row of weights for each bucket, in this order, so none may be moved or changed.

use strum::{EnumCount, VariantArray};

/// The edges of the buckets for centipawns: of material, of a loss against the best move, and of a lead.
const MATERIAL: [i32; 8] = [-600, -350, -150, -50, 50, 150, 350, 600];
const LOSS: [i32; 10] = [1, 8, 20, 40, 70, 110, 170, 250, 400, 20_000];
const LEAD: [i32; 12] = [-20_000, -700, -350, -170, -70, -25, 25, 70, 170, 350, 700, 20_000];
const PER_MILLE: [i32; 9] = [15, 30, 60, 110, 180, 280, 420, 600, 800];
const RATINGS: [i32; 9] = [900, 1_100, 1_300, 1_500, 1_700, 1_900, 2_100, 2_300, 2_500];

#[derive(Clone, Copy, Debug, EnumCount, VariantArray)]
pub(super) enum Fact {
    // Of the position.
    Rating,
    /// For 40 moves.
    GameSeconds,
    ClockSeconds,
    Men,
    /// The network's share for its first choice.
    TopShare,
    /// The best candidate's score.
    Lead,
    // Of the network's opinion.
    Share,
    Rank,
    // Of the move.
    /// Six times the piece, plus what it takes.
    PieceAndVictim,
    /// Five times the piece, plus how far it advances.
    PieceAndAdvance,
    /// 1 for a check, 2 for mate and 3 for stalemate.
    Check,
    Exchange,
    /// What taking the piece would have won, where it stood.
    Danger,
    /// What each side's best capture wins after the move, and how much more that is than before.
    TheirCapture,
    TheirCaptureChange,
    OurCapture,
    OurCaptureChange,
    ThreatensMate,
    /// To the opponent's last move, and to our own.
    ToLastMove,
    ToOwnMove,
    // Of the search, after one, two and three plies.
    Loss1,
    Loss2,
    Loss3,
    /// Against the network's first choice.
    Gain1,
    Gain2,
    Gain3,
    /// The candidates that score better.
    SearchRank,
    /// Four times the piece that makes the best reply, plus what that does.
    Reply,
}

enum Buckets {
    Edges(&'static [i32]),
    /// The values from 0 up, with any larger one in the last.
    Count(usize),
}

impl Fact {
    const fn buckets(self) -> Buckets {
        use Buckets::{Count, Edges};
        match self {
            Fact::Rating => Edges(&RATINGS),
            Fact::GameSeconds => Edges(&[180, 400, 800, 1_500]),
            Fact::ClockSeconds => Edges(&[10, 30, 90]),
            Fact::Men => Edges(&[8, 13, 19, 25, 30]),
            Fact::TopShare | Fact::Share => Edges(&PER_MILLE),
            Fact::Lead | Fact::Gain1 | Fact::Gain2 | Fact::Gain3 => Edges(&LEAD),
            Fact::Rank | Fact::SearchRank => Count(5),
            Fact::PieceAndVictim => Count(36),
            Fact::PieceAndAdvance => Count(30),
            Fact::Check => Count(4),
            Fact::Exchange
            | Fact::Danger
            | Fact::TheirCapture
            | Fact::TheirCaptureChange
            | Fact::OurCapture
            | Fact::OurCaptureChange => Edges(&MATERIAL),
            Fact::ThreatensMate => Count(2),
            Fact::ToLastMove => Count(8),
            Fact::ToOwnMove => Count(4),
            Fact::Loss1 | Fact::Loss2 | Fact::Loss3 => Edges(&LOSS),
            Fact::Reply => Count(24),
        }
    }
}

/// Each fact's first row, which stands for its being unknown, and then the number of all rows.
const FIRST_ROWS: [u16; Fact::COUNT + 1] = {
    let mut rows = [0; Fact::COUNT + 1];
    let mut fact = 0;
    while fact < Fact::COUNT {
        let buckets = match Fact::VARIANTS[fact].buckets() {
            Buckets::Edges(edges) => edges.len() + 1,
            Buckets::Count(count) => count,
        };
        rows[fact + 1] = rows[fact] + 1 + buckets as u16;
        fact += 1;
    }
    rows
};

pub(super) const ROWS: usize = FIRST_ROWS[Fact::COUNT] as usize;

/// The row of each fact's bucket.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Facts(pub [u16; Fact::COUNT]);

impl Facts {
    pub fn unknown() -> Self {
        Facts(std::array::from_fn(|fact| FIRST_ROWS[fact]))
    }

    /// `None` leaves it unknown.
    pub fn set(&mut self, fact: Fact, value: impl Into<Option<i32>>) {
        let Some(value) = value.into() else { return };
        let bucket = match fact.buckets() {
            Buckets::Edges(edges) => edges.partition_point(|&edge| edge <= value),
            Buckets::Count(count) => (value as usize).min(count - 1),
        };
        self.0[fact as usize] = FIRST_ROWS[fact as usize] + 1 + bucket as u16;
    }
}
