//! Adds up the findings of a player's games, and of a class's.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;
use utoipa::ToSchema;

use super::findings::{Findings, Mistake, Split, Tally};
use super::rating::{self, ByRating};
use crate::exercise::Exercise;

/// With fewer games, one bad day would decide what a player is told to work on.
pub const MIN_GAMES: usize = 5;
/// Fewer moves say nothing of a rating.
const MIN_MOVES: usize = 20;
const GAMES_IN_PERIOD: usize = 10;
const WEAKNESSES: usize = 3;
const BOARDS: usize = 3;
/// A weakness costs at least so many points more than is usual, which shows at one decimal.
const MIN_EXCESS: f32 = 0.1;

/// A point is a whole game's worth of win probability.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Loss {
    pub name: String,
    pub moves: usize,
    /// The points lost, over all the games.
    pub lost: f32,
    /// What a player of the same rating loses in the same positions.
    pub usual: f32,
}

/// In each list, the most points lost come first.
#[derive(Clone, Debug, Default, Serialize, ToSchema)]
pub struct Breakdown {
    pub by_phase: Vec<Loss>,
    pub by_motif: Vec<Loss>,
    pub by_opening: Vec<Loss>,
    pub by_time_left: Vec<Loss>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Weakness {
    pub split: Split,
    #[serde(flatten)]
    pub loss: Loss,
    /// The costliest mistakes of that kind.
    pub boards: Vec<Mistake>,
}

/// Some games in a row.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Period {
    /// Its last game's number, from 1.
    pub until_game: usize,
    pub plays_like: u16,
    pub plays_like_interval: [u16; 2],
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Profile {
    pub name: String,
    pub games: usize,
    pub moves: usize,
    /// Whether there are [`MIN_GAMES`]. If not, `work_on` is empty.
    pub has_enough_games: bool,
    /// On the scale of Lichess's blitz and rapid ratings. `None` for only a few moves.
    pub plays_like: Option<u16>,
    /// It holds the rating nine times in ten.
    pub plays_like_interval: Option<[u16; 2]>,
    #[serde(flatten)]
    pub losses: Breakdown,
    /// The oldest first. It is empty unless there are two periods.
    pub trend: Vec<Period>,
    pub work_on: Vec<Weakness>,
    /// From the player's own mistakes, the newest first.
    pub exercises: Vec<Exercise>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct ProfileReport {
    /// Those with the most games first.
    pub players: Vec<Profile>,
    /// All of them together, each beside what is usual at their own rating.
    pub class: Breakdown,
    pub class_work_on: Vec<Weakness>,
}

fn plays_like(games: &[&Findings]) -> Option<(u16, [u16; 2])> {
    let mut sum = ByRating::default();
    for game in games {
        rating::add(&mut sum, &game.log_likelihoods);
    }
    let moves = games.iter().map(|game| game.moves).sum();
    (moves >= MIN_MOVES).then(|| rating::plays_like(&sum, moves))
}

impl Breakdown {
    fn of(losses: impl Iterator<Item = (Split, Loss)>) -> Self {
        let mut all = Breakdown::default();
        for (split, loss) in losses {
            let list = match split {
                Split::Phase => &mut all.by_phase,
                Split::Motif => &mut all.by_motif,
                Split::Opening => &mut all.by_opening,
                Split::TimeLeft => &mut all.by_time_left,
            };
            match list.iter_mut().find(|known| known.name == loss.name) {
                Some(known) => {
                    known.moves += loss.moves;
                    known.lost += loss.lost;
                    known.usual += loss.usual;
                }
                None => list.push(loss),
            }
        }
        for list in [
            &mut all.by_phase,
            &mut all.by_motif,
            &mut all.by_opening,
            &mut all.by_time_left,
        ] {
            list.sort_by(|first, second| second.lost.total_cmp(&first.lost));
        }
        all
    }

    pub fn lists(&self) -> [(Split, &[Loss]); 4] {
        [
            (Split::Phase, &self.by_phase),
            (Split::Motif, &self.by_motif),
            (Split::Opening, &self.by_opening),
            (Split::TimeLeft, &self.by_time_left),
        ]
    }

    fn entries(&self) -> impl Iterator<Item = (Split, Loss)> {
        let lists = self.lists().into_iter();
        lists.flat_map(|(split, list)| list.iter().map(move |loss| (split, loss.clone())))
    }

    /// Where the loss is highest above the usual, for its size, and more than one mistake shows it.
    fn weaknesses(&self, games: &[&Findings]) -> Vec<Weakness> {
        let mut mistakes: Vec<_> = games.iter().flat_map(|game| &game.mistakes).collect();
        mistakes.sort_by(|first, second| second.lost.total_cmp(&first.lost));
        let weakness = |(split, loss): (Split, Loss)| {
            let matching = mistakes
                .iter()
                .filter(|mistake| mistake.kinds.get(&split) == Some(&loss.name));
            let boards: Vec<_> = matching.take(BOARDS).map(|&mistake| mistake.clone()).collect();
            // Neither of these is something to practise.
            let is_vague = ["other", "plenty"].contains(&loss.name.as_str());
            let is_above_usual = loss.lost >= loss.usual + MIN_EXCESS;
            (boards.len() > 1 && is_above_usual && !is_vague).then_some(Weakness { split, loss, boards })
        };
        let mut found: Vec<_> = self.entries().filter_map(weakness).collect();
        let excess = |weakness: &Weakness| {
            (weakness.loss.lost - weakness.loss.usual) / (weakness.loss.usual + 1.0).sqrt()
        };
        found.sort_by(|first, second| excess(second).total_cmp(&excess(first)));
        found.truncate(WEAKNESSES);
        found
    }
}

impl Profile {
    /// `games` come oldest first.
    pub fn of(name: &str, games: &[&Findings]) -> Self {
        let rating = plays_like(games);
        let mut tallies = BTreeMap::<_, Tally>::new();
        for (&split, by_name) in games.iter().flat_map(|game| &game.tallies) {
            for (name, tally) in by_name {
                tallies.entry((split, name)).or_default().add(tally);
            }
        }
        let loss = |((split, name), tally): ((Split, &String), Tally)| {
            let loss = Loss {
                name: name.clone(),
                moves: tally.moves,
                lost: tally.lost,
                usual: rating::at(&tally.usual, rating?.0),
            };
            Some((split, loss))
        };
        let losses = Breakdown::of(tallies.into_iter().filter_map(loss));
        let has_enough_games = games.len() >= MIN_GAMES;
        let mut seen = HashSet::new();
        let exercises = games.iter().rev().flat_map(|game| &game.exercises);
        Profile {
            name: name.to_owned(),
            games: games.len(),
            moves: games.iter().map(|game| game.moves).sum(),
            has_enough_games,
            plays_like: rating.map(|(rating, _)| rating),
            plays_like_interval: rating.map(|(_, interval)| interval),
            work_on: if has_enough_games {
                losses.weaknesses(games)
            } else {
                Vec::new()
            },
            losses,
            trend: trend(games),
            exercises: exercises
                .filter(|exercise| seen.insert(&exercise.id))
                .cloned()
                .collect(),
        }
    }
}

/// The periods are counted back from the newest game.
fn trend(games: &[&Findings]) -> Vec<Period> {
    let period = |(age, of_period): (usize, &[&Findings])| {
        let (plays_like, plays_like_interval) = plays_like(of_period)?;
        Some(Period {
            until_game: games.len() - age * GAMES_IN_PERIOD,
            plays_like,
            plays_like_interval,
        })
    };
    let periods: Vec<_> = games
        .rchunks_exact(GAMES_IN_PERIOD)
        .enumerate()
        .rev()
        .filter_map(period)
        .collect();
    if periods.len() > 1 { periods } else { Vec::new() }
}

impl ProfileReport {
    /// Each player's name, and games from the oldest on.
    pub fn of(players: &[(&str, Vec<&Findings>)]) -> Self {
        let mut profiles: Vec<_> = players
            .iter()
            .map(|(name, games)| Profile::of(name, games))
            .collect();
        profiles.sort_by_key(|profile| std::cmp::Reverse(profile.games));
        let class = Breakdown::of(profiles.iter().flat_map(|profile| profile.losses.entries()));
        let games: Vec<_> = players.iter().flat_map(|(_, games)| games).copied().collect();
        ProfileReport {
            players: profiles,
            class_work_on: if games.len() >= MIN_GAMES {
                class.weaknesses(&games)
            } else {
                Vec::new()
            },
            class,
        }
    }
}
