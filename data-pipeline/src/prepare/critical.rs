//! A game's critical positions. Masters resign long before a mate, and their last moves are often one of several
//! that win, so each position is put to the mate solver or to a search.

use chessmarro_chess::game::Game;
use chessmarro_chess::parse_fen;

use chessmarro_engine::{Classic, Limits, mate};
use shakmaty::uci::UciMove;
use shakmaty::{Chess, Move, Position};

use crate::record::Row;

/// A short search rules most moves out, and a longer one confirms the rest. Each is its nodes, and the centipawns by
/// which the move must beat the second best.
const SEARCHES: [(u64, i32); 2] = [(4_000, 30), (30_000, 100)];
/// Where the second best is so many centipawns ahead too, a shallow search cannot tell which wins sooner.
const WON: i32 = 500;
const LONGEST_MATE: u8 = 3;

/// Those of a game's rows that have a proved mate, or that are among the winner's last moves and clearly the best.
/// Their answers are their `best`.
pub(super) fn positions(game: &[Row], last_moves: u16) -> Vec<Row> {
    let last_ply = game.iter().map(|row| row.fen.ply()).max().unwrap_or(0);
    let mut classic = None;
    let critical = |row: &Row| {
        let position = parse_fen(row.fen.as_str()).ok()?;
        let played = row.played.and_then(|uci| uci.to_move(&position).ok());
        let is_near_end = row.result == Some(1) && (last_ply - row.fen.ply()) / 2 < last_moves.into();
        let mate = proved_mate(&position, played, is_near_end);
        let answers = match &mate {
            Some(mate) => mate.keys.clone(),
            None => {
                let played = played.filter(|_| is_near_end)?;
                let classic = classic.get_or_insert_with(|| Classic::new(1));
                is_clearly_best(&position, played, classic).then(|| vec![UciMove::from_standard(played)])?
            }
        };
        let mut row = row.clone();
        row.played = row
            .played
            .filter(|played| answers.contains(played))
            .or(Some(answers[0]));
        row.plies_to_mate = mate.as_ref().map(|mate| 2 * u16::from(mate.moves) - 1);
        row.value = mate.map(|_| 1.0).or(row.value);
        row.context.is_best_play = true;
        let details = row.details_mut();
        details.policy.clear();
        details.best = answers;
        Some(row)
    };
    game.iter().filter_map(critical).collect()
}

/// Trying every move for the longest mate takes a millisecond. So, away from the end, that mate is looked for only
/// if a check or the move played begins one.
fn proved_mate(position: &Chess, played: Option<Move>, is_near_end: bool) -> Option<mate::Mate> {
    let begins_mate = |&key: &Move| {
        let mut after = position.clone();
        after.play_unchecked(key);
        (after.is_check() || Some(key) == played)
            && mate::is_forced_by(position, UciMove::from_standard(key), LONGEST_MATE)
    };
    let is_likely = is_near_end || position.legal_moves().iter().any(begins_mate);
    mate::fastest(position, LONGEST_MATE - u8::from(!is_likely))
}

fn is_clearly_best(position: &Chess, played: Move, classic: &mut Classic) -> bool {
    let game = Game::new(position.clone());
    classic.forget();
    SEARCHES.into_iter().all(|(nodes, lead)| {
        let limits = Limits {
            lines: 2,
            ..Limits::nodes(nodes)
        };
        let [best, second] = &classic.search(&game, &limits).lines[..] else {
            return false;
        };
        let [score, second_score] = [best, second].map(|line| line.score.centipawns());
        best.moves[0] == played && score - second_score >= lead && second_score < WON
    })
}
