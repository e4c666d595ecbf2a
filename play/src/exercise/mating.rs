//! Which moves mate in time. Short mates are proved, and longer ones are as `classic` finds them.

use chessmarro_chess::game::Game;
use chessmarro_engine::{Classic, Limits, Line, mate};
use shakmaty::uci::UciMove;
use shakmaty::{Chess, Move, Position};

use super::move_table::MoveTable;

const MAX_PROVED_MOVES: usize = 3;
const NODES: u64 = 300_000;
const TABLE_MEGABYTES: usize = 2;

fn after(position: &Chess, played: Move) -> Chess {
    let mut next = position.clone();
    next.play_unchecked(played);
    next
}

/// The same position always gets the same line, so a try is marked alike each time that it is sent.
fn best_line(position: Chess) -> Option<Line> {
    let result = Classic::new(TABLE_MEGABYTES).search(&Game::new(position), &Limits::nodes(NODES));
    result.lines.into_iter().next()
}

pub(super) fn mates_within(line: &Line, moves: usize) -> bool {
    let needed = line.score.mate().and_then(|needed| usize::try_from(needed).ok());
    needed.is_some_and(|needed| (1..=moves).contains(&needed))
}

fn is_proved(position: &Chess, key: Move, moves: usize) -> bool {
    mate::is_forced_by(
        position,
        UciMove::from_standard(key),
        moves.min(MAX_PROVED_MOVES) as u8,
    )
}

/// Whether `key` forces mate within so many moves, itself included.
pub(super) fn is_forced_by(position: &Chess, key: Move, moves: usize) -> bool {
    let is_found = || {
        let mated_in = best_line(after(position, key)).and_then(|line| line.score.mate());
        mated_in.is_some_and(|mated_in| mated_in < 0 && usize::from(mated_in.unsigned_abs()) < moves)
    };
    is_proved(position, key, moves) || moves > MAX_PROVED_MOVES && is_found()
}

/// Every move that does.
pub(super) fn keys(position: &Chess, moves: usize) -> Vec<Move> {
    let table = (moves > MAX_PROVED_MOVES).then(|| {
        MoveTable::of(
            &mut Classic::new(TABLE_MEGABYTES),
            &Game::new(position.clone()),
            NODES,
        )
    });
    let is_found = |key| {
        let mut lines = table.iter().flat_map(|table| &table.0);
        lines.any(|line| line.moves[0] == key && mates_within(line, moves))
    };
    let legal = position.legal_moves().into_iter();
    legal
        .filter(|&key| is_found(key) || is_proved(position, key, moves))
        .collect()
}

/// For a side that will be mated within so many moves.
pub(super) fn longest_defence(position: &Chess, moves: usize) -> Option<Move> {
    if moves > MAX_PROVED_MOVES {
        return best_line(position.clone()).map(|line| line.moves[0]);
    }
    let lasts = |&reply: &Move| {
        mate::fastest(&after(position, reply), moves as u8).map_or(u8::MAX, |mate| mate.moves)
    };
    position.legal_moves().into_iter().max_by_key(lasts)
}
