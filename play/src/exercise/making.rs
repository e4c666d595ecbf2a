//! Makes an exercise from a given solution, or from a player's mistake.

use chessmarro_chess::FenText;
use chessmarro_chess::game::Game;
use chessmarro_chess::game::uci_moves;
use chessmarro_data::scenarios::{About, Scenario, Solution};
use chessmarro_engine::Classic;
use shakmaty::uci::UciMove;
use shakmaty::{Chess, Move};

use super::difficulty::difficulty;
use super::move_table::MoveTable;
use super::{Exercise, facts_and_line};
use crate::error::Result;
use crate::evaluator::Evaluator;

/// A move that loses less win probability than this is as good as the best.
const AS_GOOD: f32 = 0.03;
/// In an exercise from a game, every other move loses at least this.
const CLEARLY_WORSE: f32 = 0.15;
/// The same two, for the quick look that says whether a long one is worth its time.
const PERHAPS_AS_GOOD: f32 = 0.05;
const PERHAPS_WORSE: f32 = 0.10;
/// With more, there is nothing to find.
const MAX_RIGHT_MOVES: usize = 3;
/// A position that is lost anyway teaches little, and judges disagree on it.
const MIN_CHANCE: f32 = 0.35;
const CONFIRMING_NODES: u64 = 2_000_000;
const COMPARING_NODES: u64 = 200_000;
const SHOWN_PLIES: usize = 5;

fn texts(moves: &[Move]) -> Vec<String> {
    uci_moves(moves).iter().map(UciMove::to_string).collect()
}

impl Exercise {
    /// `game` ends in its position. `network` must be rating-aware.
    fn new(
        game: &Game,
        line: &[Move],
        steps: usize,
        also_right: &[Move],
        network: &Evaluator,
    ) -> Result<Self> {
        Ok(Exercise {
            id: Scenario::new(game.position().clone(), About::default()).usual_id(),
            fen: FenText::of(game.position()).to_string(),
            last_move: game
                .moves()
                .last()
                .map(|&last| UciMove::from_standard(last).to_string()),
            title: String::new(),
            themes: Vec::new(),
            hint: String::new(),
            line: texts(line),
            steps,
            also_right: texts(also_right),
            played: None,
            difficulty: difficulty(game, &line[..2 * steps - 1], also_right, network)?,
        })
    }

    /// From a puzzle, a test position or a teacher; `None` if there is no solution. `about.comment` is its hint.
    ///
    /// # Errors
    /// When the network fails.
    pub fn given(
        position: &Chess,
        solution: &Solution,
        about: About,
        network: &Evaluator,
    ) -> Result<Option<Self>> {
        let Some(first) = solution.line.first() else {
            return Ok(None);
        };
        let game = match &solution.before {
            Some((start, last)) => Game::of(start.clone(), &[*last]),
            None => Game::new(position.clone()),
        };
        let mut also_right = solution.also_right.clone();
        // Lichess has made sure that a puzzle has one solution. Otherwise `classic` adds the moves that are as good,
        // but only where it sees the point of the given one: if not, they would all look alike to it.
        if solution.before.is_none()
            && let Some(best) = MoveTable::of(&mut Classic::new(2), &game, COMPARING_NODES)
                .clearly_best(AS_GOOD, CLEARLY_WORSE)
            && best.contains(first)
        {
            also_right.extend(
                best.into_iter()
                    .filter(|candidate| candidate != first && !solution.also_right.contains(candidate)),
            );
        }
        let steps = solution.line.len().div_ceil(2);
        Ok(Some(Exercise {
            title: about.title,
            themes: about.themes,
            hint: about.comment,
            ..Exercise::new(&game, &solution.line, steps, &also_right, network)?
        }))
    }

    /// `None` unless a quick search and a long one agree that a few moves are right, and all the others wrong.
    pub(crate) fn of_mistake(
        game: &Game,
        played: Move,
        quick: &MoveTable,
        classic: &mut Classic,
        network: &Evaluator,
    ) -> Result<Option<Self>> {
        let likely = quick.clearly_best(PERHAPS_AS_GOOD, PERHAPS_WORSE);
        let Some(likely) = likely.filter(|moves| moves.len() <= MAX_RIGHT_MOVES && !moves.contains(&played))
        else {
            return Ok(None);
        };
        // With no history, as a student will see it: a repetition in the game is not on the board.
        let table = MoveTable::of(classic, &Game::new(game.position().clone()), CONFIRMING_NODES);
        let best = table.best();
        let is_confirmed = |right: &Vec<Move>| {
            right.len() == likely.len() && right.iter().all(|candidate| likely.contains(candidate))
        };
        let right = table.clearly_best(AS_GOOD, CLEARLY_WORSE).filter(is_confirmed);
        let Some(right) = right.filter(|_| best.score.chance() >= MIN_CHANCE) else {
            return Ok(None);
        };
        let (found, line) = facts_and_line(game, best, SHOWN_PLIES);
        let tactics = found
            .iter()
            .map(|fact| fact.motif)
            .filter(|motif| motif.is_tactic());
        let mut themes: Vec<_> = tactics.map(|motif| motif.name().to_owned()).collect();
        themes.sort();
        themes.dedup();
        Ok(Some(Exercise {
            themes,
            played: Some(UciMove::from_standard(played).to_string()),
            ..Exercise::new(game, &line, 1, &right[1..], network)?
        }))
    }
}
