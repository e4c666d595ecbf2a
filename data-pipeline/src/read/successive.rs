//! Finds the games in a list of positions that names none, so that each falls in one fold.

use chessmarro_chess::parse_fen;
use shakmaty::{Chess, Position};
use xxhash_rust::xxh3::xxh3_64;

use super::selection::Source;
use crate::record::{Row, fold_of};

/// Fewer may be the steps of an exercise, which are not to be scored as someone's game.
const MIN_GAME_ROWS: usize = 6;

/// Whether `next` is one move after `position`, or one by each side, as in a list of one player's moves.
pub(super) fn follows(position: &Chess, next: &Chess) -> bool {
    let plies = if position.turn() == next.turn() { 2 } else { 1 };
    // Castling changes four squares. Nearly all unrelated positions end here.
    let changed = position.board().occupied() ^ next.board().occupied();
    changed.count() <= 4 * plies && reaches(position, next, plies)
}

fn reaches(position: &Chess, target: &Chess, plies: usize) -> bool {
    if plies == 0 {
        return position.board() == target.board();
    }
    let is_left = |square| position.board().piece_at(square) != target.board().piece_at(square);
    let moves = position.legal_moves().into_iter();
    moves
        .filter(|played| played.from().is_some_and(is_left))
        .any(|played| {
            let mut after = position.clone();
            after.play_unchecked(played);
            reaches(&after, target, plies - 1)
        })
}

/// Likewise, for two FENs that may be broken.
pub(super) fn fen_follows(fen: &str, next: &str) -> bool {
    let positions = parse_fen(fen).ok().zip(parse_fen(next).ok());
    positions.is_some_and(|(position, next)| follows(&position, &next))
}

/// Gives one fold to each series of rows that follow one another. A long one of players' moves becomes a game.
/// `positions` are the rows' own.
pub(super) fn link(mut rows: &mut [(Row, Source)], positions: &[Chess]) {
    for series in positions.chunk_by(follows) {
        let linked = rows
            .split_off_mut(..series.len())
            .expect("a position for each row");
        let [_, .., (last, _)] = &*linked else { continue };
        let game = (xxh3_64(last.fen.as_bytes()) >> 11) as i64;
        let is_played = |(row, _): &(Row, Source)| {
            let details = row.details();
            !row.context.is_best_play && details.themes.is_none() && details.author.is_none()
        };
        let is_game = linked.len() >= MIN_GAME_ROWS && linked.iter().all(is_played);
        for (row, _) in linked {
            row.fold = fold_of(&game.to_le_bytes());
            row.game = is_game.then_some(game);
        }
    }
}
