//! The positions that games start from.

use std::collections::HashSet;

use chessmarro_chess::game::Game;
use chessmarro_chess::{FenText, parse_fen};
use chessmarro_data::{Input, Row, prepare};
use shakmaty::Position;

use crate::error::{Error, Result};

const BUILT_IN: &str = include_str!("../../openings.txt");
/// Enough for tens of thousands of openings.
const MAX_ROWS: u64 = 1_000_000;

/// Unfinished games, no two of which end in the same position.
#[derive(Clone, Debug)]
pub struct Openings(Vec<Game>);

impl Openings {
    /// Five hundred lines of four moves that people might play and that Stockfish finds level.
    pub fn built_in() -> Self {
        Openings(
            BUILT_IN
                .lines()
                .map(|line| {
                    Game::default()
                        .with_moves(line.split(' '))
                        .expect("they are tested")
                })
                .collect(),
        )
    }

    /// Only the usual first position.
    pub fn none() -> Self {
        Openings(vec![Game::default()])
    }

    /// The rows for [`Self::of_rows`], from anything that `prepare` reads, and what reading them found.
    ///
    /// # Errors
    /// When the input cannot be read.
    pub fn read_rows(input: Input) -> Result<(Vec<Row>, prepare::PrepareReport)> {
        let mut options = prepare::PrepareOptions::default();
        options.selection.limit = Some(MAX_ROWS);
        let (rows, mut report) = prepare::read(&[input], &options)?;
        // An opening needs no move or value.
        report.unlabelled = 0;
        Ok((rows, report))
    }

    /// Each game's first `plies`, and each lone position as it is.
    ///
    /// # Errors
    /// When none of them leaves anything to play.
    pub fn of_rows(rows: &[Row], plies: usize) -> Result<Self> {
        let opening = |rows: &[Row]| {
            let mut game = Game::new(parse_fen(rows[0].fen.as_str()).ok()?);
            let is_game = rows[0].game.is_some() && !rows[0].is_of_puzzle();
            for row in rows.iter().take(if is_game { plies } else { 0 }) {
                let follows = FenText::of(game.position()) == row.fen;
                let Some(played) = row
                    .played
                    .filter(|_| follows)
                    .and_then(|uci| uci.to_move(game.position()).ok())
                else {
                    break;
                };
                game.play(played);
            }
            Some(game).filter(|game| game.ending().is_none() && !game.position().is_game_over())
        };
        let mut seen = HashSet::new();
        let games = rows
            .chunk_by(|first, next| first.game.is_some() && first.game == next.game)
            .filter_map(opening);
        let games: Vec<_> = games
            .filter(|game| seen.insert(game.keys()[game.moves().len()]))
            .collect();
        if games.is_empty() {
            return Err(Error::NoOpenings);
        }
        Ok(Openings(games))
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// The opening of a pair of games. The seed decides where in the list they begin.
    pub(crate) fn game(&self, pair: usize, seed: u64) -> Game {
        let first = (seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize;
        self.0[(first % self.0.len() + pair) % self.0.len()].clone()
    }

    pub(super) fn fingerprint(&self) -> String {
        let keys: Vec<_> = self
            .0
            .iter()
            .flat_map(|game| game.keys())
            .flat_map(|key| key.to_le_bytes())
            .collect();
        format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&keys))
    }
}
