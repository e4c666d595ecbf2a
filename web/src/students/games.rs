//! A student's games.

use chessmarro_chess::{WrittenGame, sentence};
use chessmarro_data::Input;
use chessmarro_data::prepare::{self, Selection};
use shakmaty::Color;

use super::stored_game::StoredGame;
use super::student::Student;
use crate::limits;
use crate::names::is_same_name;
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

/// Which games of a file are the student's, and on which side.
#[derive(Clone, Copy)]
pub enum Whose<'a> {
    /// All of them.
    Side(Color),
    Player(&'a str),
    /// Likewise, but for those that the student has taken out before.
    Account(&'a str),
    /// Those with the student's nickname, or else with the one name that is in all of them.
    Unsaid,
}

pub struct Taken {
    /// The name that the games were taken by, if any.
    pub player: Option<String>,
    pub played: usize,
    pub added: usize,
}

/// A game that has the name on both sides has no side yet.
fn played_by<'a>(games: &'a [WrittenGame], player: &str) -> Vec<(&'a WrittenGame, Option<Color>)> {
    let mut selection = Selection::default();
    selection.players.push(player.to_owned());
    let is_theirs =
        |name: &str| !name.is_empty() && (selection.wants_player(name) || is_same_name(name, player));
    let with_side = |game| match Color::ALL.map(|side| is_theirs(name_of(game, side))) {
        [true, true] => Some((game, None)),
        [false, false] => None,
        [is_white, _] => Some((game, Some(Color::from_white(is_white)))),
    };
    games.iter().filter_map(with_side).collect()
}

/// The one name that is in every game.
fn common_player(games: &[WrittenGame]) -> Option<&str> {
    let first = games.first()?;
    let is_in_all = |name: &&str| {
        let has_it = |game| {
            Color::ALL
                .iter()
                .any(|&side| is_same_name(name_of(game, side), name))
        };
        !name.is_empty() && games.iter().all(has_it)
    };
    let mut names = Color::ALL
        .into_iter()
        .map(|side| name_of(first, side))
        .filter(is_in_all);
    names.next().filter(|_| names.next().is_none())
}

fn no_such_game() -> Problem {
    Problem::not_found("there is no such game")
}

impl Student {
    pub fn take_games(&self, games: &[WrittenGame], whose: Whose) -> Result<Taken> {
        let nickname = self.nickname();
        let player = match whose {
            Whose::Side(_) => None,
            Whose::Player(name) | Whose::Account(name) => Some(name),
            Whose::Unsaid if played_by(games, &nickname).is_empty() => common_player(games),
            Whose::Unsaid => Some(nickname.as_str()),
        };
        let played = match whose {
            Whose::Side(side) => games.iter().map(|game| (game, Some(side))).collect(),
            _ => player.map(|name| played_by(games, name)).unwrap_or_default(),
        };
        if played.is_empty() {
            let problem = "none of the games is yours; give your name as it is written in them";
            return Err(Problem::new(Code::WhichPlayer, problem));
        }
        let stored = played.iter().map(|&(game, side)| StoredGame::of(game, side));
        let mut stored: Vec<_> = stored.collect::<Result<_>>()?;
        if let Whose::Account(_) = whose {
            let unwanted = &self.record.get().unwanted_games;
            stored.retain(|game| !unwanted.iter().any(|other| other.is_same(&game.identity)));
        }
        Ok(Taken {
            player: player.map(str::to_owned),
            played: played.len(),
            added: self.add_games(stored, matches!(whose, Whose::Side(_)))?,
        })
    }

    /// Returns how many were new. Where the sides `are_certain`, they replace those of games that are here already.
    pub(super) fn add_games(&self, more: Vec<StoredGame>, are_certain: bool) -> Result<usize> {
        self.change_games(|games| {
            let before = games.len();
            for game in more {
                match games
                    .iter_mut()
                    .find(|known| known.identity.is_same(&game.identity))
                {
                    Some(known) => known.complete(game, are_certain),
                    None => games.push(game),
                }
            }
            games.sort_by(|first, second| first.time.cmp(&second.time));
            Ok(at_most("games of one student", games.len(), limits::MAX_STUDENT_GAMES)? - before)
        })
    }

    pub fn game(&self, id: &str) -> Result<StoredGame> {
        let games = self.games.get();
        games
            .iter()
            .find(|game| game.id == id)
            .cloned()
            .ok_or_else(no_such_game)
    }

    pub fn set_side(&self, id: &str, side: Color) -> Result<()> {
        self.change_games(|games| {
            let game = games
                .iter_mut()
                .find(|game| game.id == id)
                .ok_or_else(no_such_game)?;
            game.set_side(Some(side.is_white()));
            Ok(())
        })
    }

    /// With all that was found in them.
    pub fn remove_games(&self, is_unwanted: impl Fn(&StoredGame) -> bool) -> Result<()> {
        self.record.change(|record| {
            let games = self.games.get();
            let unwanted = games
                .iter()
                .filter(|game| record.account.is_some() && is_unwanted(game));
            let identities: Vec<_> = unwanted.map(|game| game.identity.clone()).collect();
            record.unwanted_games.extend(identities);
            let excess = record
                .unwanted_games
                .len()
                .saturating_sub(limits::MAX_STUDENT_GAMES);
            record.unwanted_games.drain(..excess);
            Ok(())
        })?;
        self.change_games(|games| {
            games.retain(|game| !is_unwanted(game));
            Ok(())
        })
    }

    fn change_games<V>(&self, change: impl FnOnce(&mut Vec<StoredGame>) -> Result<V>) -> Result<V> {
        let outcome = self.games.change(change)?;
        self.drop_unused_findings().map(|()| outcome)
    }
}
