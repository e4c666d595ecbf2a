//! Searches many lone positions together, for `eval` and `predict`.

use std::ops::ControlFlow;

use chessmarro_chess::Observation;
use chessmarro_chess::game::Game;
use chessmarro_data::label::Verdict;
use chessmarro_data::{Dataset, Row};
use chessmarro_engine::{Limits, Line, Style};
use chessmarro_infer::Prediction;
use chessmarro_infer::eval::Contestant;
use shakmaty::Chess;

use crate::analysis::Analysis;
use crate::error::{Error, Result};
use crate::player::{EngineKind, Player, Workload};
use crate::workers;

/// A player that takes each position on its own.
#[derive(Clone)]
pub struct Searcher {
    pub brain: EngineKind,
    pub style: Style,
    /// For each position; by default the player's usual number.
    pub nodes: Option<u64>,
}

impl Searcher {
    /// An analysis of each position, for a mover of the given rating. `progress` gets the number done.
    ///
    /// # Errors
    /// When the network fails, or `progress` breaks.
    pub fn analyse(
        &self,
        positions: &[(Chess, Option<u16>)],
        progress: &mut dyn FnMut(usize) -> ControlFlow<()>,
    ) -> Result<Vec<Analysis>> {
        let game = |(position, rating): &(Chess, Option<u16>)| {
            Game::observed(position.clone(), &Observation::of(position).with_rating(*rating))
        };
        self.analyse_games(&positions.iter().map(game).collect::<Vec<_>>(), progress)
    }

    /// Likewise of each game's present position, with all that the game knows.
    ///
    /// # Errors
    /// When the network fails, or `progress` breaks.
    pub fn analyse_games(
        &self,
        games: &[Game],
        progress: &mut dyn FnMut(usize) -> ControlFlow<()>,
    ) -> Result<Vec<Analysis>> {
        let limits = Limits::default();
        let mut analyses = vec![Analysis::default(); games.len()];
        let mut done = 0;
        let search = |game: &Game| {
            let mut style = self.style;
            style.seed ^= game.keys()[0];
            let mut player = Player::for_workload(&self.brain, style, Workload::ManyPositions);
            let mut limits = limits.clone();
            limits.nodes = Some(self.nodes.unwrap_or(player.usual_nodes()));
            player.choose(&game.clone().into(), &limits, &mut |_| {})
        };
        workers::run(
            games.iter().enumerate(),
            self.brain.workers(),
            &limits.signals,
            |jobs, send| {
                for (number, job) in jobs {
                    send((number, search(job)));
                }
            },
            |message| {
                if let Some((number, analysis)) = message {
                    analyses[number] = analysis?;
                    done += 1;
                }
                progress(done)
                    .continue_value()
                    .ok_or(chessmarro_data::Error::Cancelled.into())
            },
        )?;
        Ok(analyses)
    }

    /// A dataset's rows in order, some at a time, each with the search's move, value and shares.
    /// `tells_ratings` passes on the players' own, and `progress` gets the rows done of a batch.
    pub fn predict_rows(
        &self,
        dataset: &Dataset,
        tells_ratings: bool,
        mut progress: impl FnMut(usize) -> ControlFlow<()>,
    ) -> impl Iterator<Item = Result<Vec<Row>>> {
        Prediction::batches(dataset).map(move |batch| {
            let (mut rows, positions) = batch?;
            let game = |(row, position): (&Row, Chess)| {
                let observation = row.observation(&position).telling_ratings(tells_ratings);
                Game::observed(position, &observation)
            };
            let games: Vec<_> = rows.iter().zip(positions).map(game).collect();
            let analyses = self.analyse_games(&games, &mut progress)?;
            for ((row, game), analysis) in rows.iter_mut().zip(&games).zip(analyses) {
                analysis.prediction(game.position()).write_to(row);
            }
            Ok(rows)
        })
    }

    /// Enters it for scoring on a suite.
    pub fn into_contestant(self, name: &str) -> Contestant {
        Contestant::ranker_of_games(name, move |games, progress| {
            let verdict = |analysis: Analysis| {
                Verdict::new(
                    analysis.lines.iter().map(Line::uci).collect(),
                    analysis.score().map(|score| score.value()),
                )
            };
            match self.analyse_games(games, progress) {
                Ok(analyses) => Ok(analyses.into_iter().map(verdict).collect()),
                Err(Error::Infer(error)) => Err(error),
                Err(_) => Err(chessmarro_data::Error::Cancelled.into()),
            }
        })
    }
}
