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
        let mut cross_out = |are_equal: fn(Role, Role) -> bool| {
            won.retain(|&role| {
                let equal = lost.iter().position(|&other| are_equal(role, other));
                equal.map(|place| lost.swap_remove(place)).is_none()
            });
        };
        // A knight pays for a knight before it pays for a bishop.
        cross_out(|one, other| one == other);
        cross_out(|one, other| points(one) == points(other));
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

#[cfg(test)]
mod tests {
    use shakmaty::Role::{Bishop, Knight, Rook};
    use shakmaty::Square;

    use super::*;

    /// Each side in turn takes one of these.
    fn spoils(captures: &[Role]) -> (Vec<Role>, Vec<Role>) {
        let capture = |&role| Move::Normal {
            role: Role::Queen,
            from: Square::A1,
            capture: Some(role),
            to: Square::A2,
            promotion: None,
        };
        let Spoils { won, lost } = Spoils::of(None, &captures.iter().map(capture).collect::<Vec<_>>());
        (won, lost)
    }

    #[test]
    fn a_piece_is_crossed_out_against_its_own_kind_first() {
        assert_eq!(spoils(&[Bishop, Knight, Knight]), (vec![Bishop], vec![]));
        assert_eq!(spoils(&[Knight, Bishop, Bishop]), (vec![Knight], vec![]));
        assert_eq!(
            spoils(&[Knight, Knight, Rook, Bishop]),
            (vec![Rook], vec![Bishop])
        );
        assert_eq!(spoils(&[Knight, Bishop, Rook]), (vec![Rook], vec![]));
    }
}
