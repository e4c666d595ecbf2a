//! Makes an exercise from a given solution, or from a player's mistake.

use std::collections::HashSet;

use chessmarro_chess::FenText;
use chessmarro_chess::game::Game;
use chessmarro_chess::game::uci_moves;
use chessmarro_data::scenarios::{About, Scenario, Solution};
use chessmarro_engine::{Classic, Line};
use shakmaty::uci::UciMove;
use shakmaty::{Chess, Move, Position};

use super::difficulty::difficulty;
use super::move_table::MoveTable;
use super::{Exercise, facts_and_line, mating};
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
const CONFIRMING_NODES: u64 = 400_000;
const COMPARING_NODES: u64 = 200_000;
/// Win probability tells no two moves apart in a won position, so they must also be within so many centipawns.
const AS_GOOD_CENTIPAWNS: i32 = 50;
/// With no more men than this, `classic` cannot tell a won ending from a drawn one.
const MEN_IN_ENDING: usize = 7;
const SHOWN_PLIES: usize = 5;

fn texts(moves: &[Move]) -> Vec<String> {
    uci_moves(moves).iter().map(UciMove::to_string).collect()
}

/// The moves that `classic` finds as good as the given one. It finds none unless it sees the point of that: they
/// would all look alike to it.
fn as_good_as(given: Move, game: &Game) -> Vec<Move> {
    let table = MoveTable::of(&mut Classic::new(2), game, COMPARING_NODES);
    let Some(own) = table.0.iter().find(|line| line.moves[0] == given) else {
        return Vec::new();
    };
    let clearly_best = table.clearly_best(AS_GOOD, CLEARLY_WORSE).unwrap_or_default();
    let is_clear = clearly_best.contains(&given) && clearly_best.len() <= MAX_RIGHT_MOVES;
    let is_ending = game.position().board().occupied().count() <= MEN_IN_ENDING;
    let is_as_good = |line: &&Line| {
        let other = line.moves[0];
        if let Some(moves @ 1..) = own.score.mate() {
            return mating::mates_within(line, moves as usize);
        }
        is_clear
            && clearly_best.contains(&other)
            && line.score.centipawns() >= own.score.centipawns() - AS_GOOD_CENTIPAWNS
            && (!is_ending || other.is_capture() && other.to() == given.to())
    };
    table
        .0
        .iter()
        .filter(is_as_good)
        .map(|line| line.moves[0])
        .collect()
}

impl Exercise {
    /// Corrects its other first moves: a line has none, but for every mate that comes as soon as the line's, or at once.
    pub fn with_sound_alternatives(mut self) -> Self {
        let mate_in = self.mate_in();
        if self.steps > 1 || mate_in.is_some() {
            self.also_right.clear();
        }
        let mates = self
            .game()
            .map(|game| mating::keys(game.position(), mate_in.unwrap_or(1)));
        self.also_right.extend(texts(&mates.unwrap_or_default()));
        let mut seen: HashSet<_> = self.line.first().cloned().into_iter().collect();
        self.also_right.retain(|other| seen.insert(other.clone()));
        self
    }

    /// `game` ends in its position. `network` must be rating-aware.
    fn new(
        game: &Game,
        line: &[Move],
        steps: usize,
        also_right: &[Move],
        network: &Evaluator,
    ) -> Result<Self> {
        let mut exercise = Exercise {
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
            difficulty: 0,
        }
        .with_sound_alternatives();
        let others = exercise.also_right.iter().map(|other| game.legal(other));
        let others: Vec<_> = others.collect::<std::result::Result<_, _>>()?;
        exercise.difficulty = difficulty(game, &line[..2 * steps - 1], &others, network)?;
        Ok(exercise)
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
        let steps = solution.line.len().div_ceil(2);
        // Lichess has made sure that a puzzle has one solution.
        if solution.before.is_none() && steps == 1 {
            also_right.extend(as_good_as(*first, &game));
        }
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
