//! Makes up for a judge's short search, which can miss a short mate or stop before the end of one.

use shakmaty::{Chess, Move, Position};

use crate::analysis::Score;
use crate::coach::PROVED_MATE;
use crate::mate;

/// Every position is checked for a mate this long, which takes microseconds.
const ALWAYS_PROVED: u8 = 2;

/// A short mate's score and its whole line against the longest defence, if there is one. `score` and
/// `line` are the judge's, whose moves are kept where they mate as fast as any.
pub fn mating_line(position: &Chess, score: Score, line: &[Move]) -> Option<(Score, Vec<Move>)> {
    let within = if score.is_win() {
        PROVED_MATE
    } else {
        ALWAYS_PROVED
    };
    let mate = mate::fastest(position, within)?;
    let after = |position: &Chess, played| position.clone().play(played).expect("it is legal");
    let mut proved = Vec::new();
    let mut position = position.clone();
    while let Some(rest) = mate::fastest(&position, mate.moves) {
        let keys: Vec<_> = rest
            .keys
            .iter()
            .filter_map(|key| key.to_move(&position).ok())
            .collect();
        let judges_move = line.get(proved.len()).filter(|played| keys.contains(played));
        let key = *judges_move.unwrap_or(&keys[0]);
        proved.push(key);
        position = after(&position, key);
        let lasts =
            |&reply: &Move| mate::fastest(&after(&position, reply), rest.moves).map(|mate| mate.moves);
        let Some(defence) = position.legal_moves().into_iter().max_by_key(lasts) else {
            break;
        };
        proved.push(defence);
        position = after(&position, defence);
    }
    Some((Score::Mate(mate.moves.into()), proved))
}
