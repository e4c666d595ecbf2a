//! A student's games.

use std::collections::{HashMap, HashSet};

use chessmarro_chess::{WrittenGame, sentence};
use chessmarro_data::Input;
use chessmarro_data::prepare::{self, Selection};
use chessmarro_play::profile::PlayersGame;
use shakmaty::Color;

use super::stored_game::StoredGame;
use super::student::Student;
use crate::limits;
use crate::problem::{Code, Faults, Problem, Result, at_most};

/// The first games of some files, and what is wrong with those that could not be read.
pub fn games_in(inputs: &[Input], max: usize) -> Result<(Vec<WrittenGame>, Faults)> {
    games_with(inputs, max, &Default::default())
}

/// Likewise. Reading stops if the client leaves.
pub fn games_with(
    inputs: &[Input],
    max: usize,
    options: &prepare::PrepareOptions,
) -> Result<(Vec<WrittenGame>, Faults)> {
    let (games, read) = prepare::read_games(inputs, options, max, &mut |_| crate::extract::while_wanted())
        .map_err(Problem::bad_file)?;
    let faults: Vec<_> = read
        .examples
        .iter()
        .map(|rejection| rejection.sentence(sentence!("the_text", "the text")))
        .collect();
    if games.is_empty() {
        let cause = faults
            .first()
            .cloned()
            .unwrap_or(sentence!("no_game", "there is no game in it; give PGN"));
        return Err(Problem::new(Code::BadFile, cause));
    }
    Ok((games, faults.into_iter().collect()))
}

fn name_of(game: &WrittenGame, side: Color) -> &str {
    game.tag(side.fold_wb("White", "Black")).trim()
}

fn played_by(games: &[WrittenGame], player: &str) -> Vec<PlayersGame> {
    let mut selection = Selection::default();
    selection.players.push(player.to_owned());
    let sides = PlayersGame::sides_of(games, |name| selection.wants_player(name));
    sides.map(|(_, game)| game).collect()
}

/// The one name that is in every game.
fn common_player(games: &[WrittenGame]) -> Option<String> {
    let mut counts = HashMap::<_, usize>::new();
    for (game, side) in games.iter().flat_map(|game| Color::ALL.map(|side| (game, side))) {
        *counts.entry(name_of(game, side).to_lowercase()).or_default() += 1;
    }
    counts.retain(|name, count| !name.is_empty() && *count == games.len());
    <[_; 1]>::try_from(Vec::from_iter(counts.into_keys()))
        .ok()
        .map(|[name]| name)
}

impl Student {
    /// Keeps the games that `player` played. With none, that is the student's nickname, or else the one name that
    /// is in all the games. Returns how many were the player's, and how many of those were new.
    pub fn take_games(&self, games: &[WrittenGame], player: Option<&str>) -> Result<(usize, usize)> {
        let mut played = played_by(games, player.unwrap_or(&self.nickname()));
        if let (None, [], Some(name)) = (player, &played[..], common_player(games)) {
            played = played_by(games, &name);
        }
        if played.is_empty() {
            let problem = "none of the games is yours; give your name as it is written in them";
            return Err(Problem::new(Code::WhichPlayer, problem));
        }
        Ok((
            played.len(),
            self.add_games(played.iter().map(StoredGame::of).collect())?,
        ))
    }

    /// Returns how many were new.
    pub(super) fn add_games(&self, more: Vec<StoredGame>) -> Result<usize> {
        self.games.change(|games| {
            let before = games.len();
            let mut known: HashSet<_> = games.iter().map(|game| game.key.clone()).collect();
            games.extend(more.into_iter().filter(|game| known.insert(game.key.clone())));
            games.sort_by(|first, second| first.time.cmp(&second.time));
            Ok(at_most("games of one student", games.len(), limits::MAX_STUDENT_GAMES)? - before)
        })
    }
}
