//! Searches many lone positions together, for `eval` and `predict`.

use std::ops::ControlFlow;

use chessmarro_data::label::Verdict;
use chessmarro_data::{Dataset, Row};
use chessmarro_infer::Prediction;
use chessmarro_infer::eval::Contestant;
use shakmaty::{Chess, Position};

use crate::analysis::{Analysis, Line};
use crate::crowd;
use crate::error::{Error, Result};
use crate::evaluator::Evaluator;
use crate::game::Game;
use crate::limits::Limits;
use crate::player::{Brain, Player, Style};

/// A player that takes each position on its own.
#[derive(Clone)]
pub struct Searcher {
    /// What it thinks with.
    pub brain: Brain,
    /// How it plays.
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
        let workers = self
            .brain
            .evaluator()
            .map_or(rayon::current_num_threads(), crowd::size_for);
        let search = |(position, rating): &(Chess, Option<u16>)| {
            let game = Game::new(position.clone());
            let seed = self.style.seed ^ game.keys()[0];
            let rating = self.style.rating.or(*rating);
            let megabytes = self
                .style
                .megabytes
                .or(self.brain.evaluator().is_none().then_some(1));
            let mut player = Player::new(
                &self.brain,
                Style {
                    seed,
                    rating,
                    megabytes,
                    is_among_many: true,
                    ..self.style
                },
            );
            let nodes = Some(self.nodes.unwrap_or(player.usual_nodes()));
            player.choose(
                &game,
                &Limits {
                    nodes,
                    ..limits.clone()
                },
                &mut |_| {},
            )
        };
        crowd::run(
            positions.iter().enumerate(),
            workers,
            &limits.signals,
            |jobs, send| jobs.for_each(|(number, job)| send((number, search(job)))),
            |message| {
                if let Some((number, analysis)) = message {
                    analyses[number] = analysis?;
                    done = done + 1;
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
            for ((row, (position, _)), analysis) in rows
                .iter_mut()
                .zip(&positions)
                .zip(self.analyse(&positions, &mut progress)?)
            {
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

impl Brain {
    /// The network, if it is one.
    pub fn evaluator(&self) -> Option<&Evaluator> {
        if let Brain::Network(evaluator) = self {
            Some(evaluator)
        } else {
            None
        }
    }
}

impl Analysis {
    /// The lines' moves with their shares, and the first one's value.
    pub fn prediction(&self, position: &Chess) -> Prediction {
        let result = if position.is_check() { -1.0 } else { 0.0 };
        let policy = self.lines.iter().map(|line| (line.uci(), line.share)).collect();
        Prediction::new(policy, self.score().map_or(result, |score| score.value()))
    }
}
