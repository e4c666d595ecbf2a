//! What a line wins, in the points that players count.

use chessmarro_chess::Sentence;
use shakmaty::{Move, Role};

use super::sentence;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Spoils {
    /// What is left of each side's captures, once equal men are crossed out.
    won: Vec<Role>,
    lost: Vec<Role>,
}

fn points(role: Role) -> i32 {
    [1, 3, 3, 5, 9, 0][role as usize - 1]
}

impl Spoils {
    /// For the side that begins `line`. What `last`, the move before it, took counts against it.
    pub fn of(last: Option<Move>, line: &[Move]) -> Self {
        let mut taken = [Vec::new(), Vec::new()];
        let moves = line.iter().copied().zip([0, 1].into_iter().cycle());
        for (played, side) in last.map(|played| (played, 1)).into_iter().chain(moves) {
            taken[side].extend(played.capture());
            if let Some(role) = played.promotion() {
                taken[side].push(role);
                taken[1 - side].push(Role::Pawn);
            }
        }
        let [mut won, mut lost] = taken;
        won.retain(|&role| {
            let equal = lost.iter().position(|&other| points(other) == points(role));
            equal.map(|place| lost.swap_remove(place)).is_none()
        });
        Spoils { won, lost }
    }

    pub fn points(&self) -> i32 {
        let sum = |men: &[Role]| men.iter().copied().map(points).sum::<i32>();
        sum(&self.won) - sum(&self.lost)
    }

    pub fn clause(&self) -> Sentence {
        let kind = sentence::kind;
        match (&self.won[..], &self.lost[..]) {
            (&[won], []) => sentence::say("wins", [("first", kind(won))]),
            (&[won], &[lost]) => sentence::say("winsFor", [("first", kind(won)), ("second", kind(lost))]),
            _ if self.points() > 1 => {
                sentence::say("winsPoints", [("count", Sentence::plain(self.points()))])
            }
            _ => sentence::say("material", []),
        }
    }
}
