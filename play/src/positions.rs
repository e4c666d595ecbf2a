//! Searches many lone positions together, for `eval` and `predict`.

use std::ops::ControlFlow;

use chessmarro_data::label::Verdict;
use chessmarro_data::{Dataset, Row};
use chessmarro_engine::{Limits, Line, Style};
use chessmarro_infer::Prediction;
use chessmarro_infer::eval::Contestant;
use shakmaty::Chess;

use crate::analysis::Analysis;
use crate::error::{Error, Result};
use crate::game::Game;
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
        let limits = Limits::default();
        let mut analyses = vec![Analysis::default(); positions.len()];
        let mut done = 0;
        let search = |(position, rating): &(Chess, Option<u16>)| {
            let game = Game::new(position.clone());
            let mut style = self.style;
            style.seed ^= game.keys()[0];
            style.rating = style.rating.or(*rating);
            let mut player = Player::for_workload(&self.brain, style, Workload::ManyPositions);
            let mut limits = limits.clone();
            limits.nodes = Some(self.nodes.unwrap_or(player.usual_nodes()));
            player.choose(&game, &limits, &mut |_| {})
        };
        workers::run(
            positions.iter().enumerate(),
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
            let ratings = rows
                .iter()
                .map(|row| row.player_rating().filter(|_| tells_ratings));
            let positions: Vec<_> = positions.into_iter().zip(ratings).collect();
            let analyses = self.analyse(&positions, &mut progress)?;
            for ((row, (position, _)), analysis) in rows.iter_mut().zip(&positions).zip(analyses) {
                analysis.prediction(position).write_to(row);
            }
            Ok(rows)
        })
    }

    /// Enters it for scoring on a suite.
    pub fn into_contestant(self, name: &str) -> Contestant {
        Contestant::ranker(name, move |positions, progress| {
            let verdict = |analysis: Analysis| {
                Verdict::new(
                    analysis.lines.iter().map(Line::uci).collect(),
                    analysis.score().map(|score| score.value()),
                )
            };
            match self.analyse(positions, progress) {
                Ok(analyses) => Ok(analyses.into_iter().map(verdict).collect()),
                Err(Error::Infer(error)) => Err(error),
                Err(_) => Err(chessmarro_data::Error::Cancelled.into()),
            }
        })
    }
}
