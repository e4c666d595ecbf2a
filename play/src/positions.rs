//! Searches many lone positions together, for `eval` and `predict`.

use std::ops::ControlFlow;

use chessmarro_chess::game::Game;
use chessmarro_data::{Dataset, Row};
use chessmarro_engine::SearchResult;
use chessmarro_engine::Workload;
use chessmarro_engine::{Limits, Line, MoveChooser, Network, Style};
use chessmarro_infer::eval::{Contestant, Verdict};
use chessmarro_infer::{Prediction, Setting};
use shakmaty::Chess;

use crate::error::{Error, Result};
use crate::player::{EngineKind, Player, workers_for};
use crate::workers;

/// A player that takes each position on its own.
#[derive(Clone)]
pub struct Searcher {
    pub engine: EngineKind,
    pub style: Style,
    /// For each position; by default the player's usual number.
    pub nodes: Option<u64>,
}

impl Searcher {
    /// What it asks of its network. Where nobody has chosen a rating, a search asks for best play.
    pub fn setting(&self) -> Setting {
        let evaluator = self.engine.network();
        let chooser = MoveChooser::new(self.style, evaluator.is_none());
        let nodes = self.nodes.unwrap_or(chooser.usual_nodes());
        let Some(evaluator) = evaluator else {
            return Setting::of_engine(nodes);
        };
        let mut setting = Setting {
            nodes,
            lookahead: self.style.lookahead,
            ..evaluator.setting().clone()
        };
        if evaluator.abilities().is_free_to_take_a_rating() {
            setting.elo = chooser
                .rating(&Game::default(), &Limits::nodes(nodes))
                .or(setting.elo);
            setting.players_ratings &= self.style.level.is_none();
        }
        setting
    }

    /// An analysis of each game's present position, with all that the game knows. `progress` gets the number done.
    ///
    /// # Errors
    /// When the network fails, or `progress` breaks.
    pub(crate) fn analyse_games(
        &self,
        games: &[Game],
        progress: &mut dyn FnMut(usize) -> ControlFlow<()>,
    ) -> Result<Vec<SearchResult>> {
        let limits = Limits::default();
        let mut analyses = vec![SearchResult::default(); games.len()];
        let mut done = 0;
        let search = |game: &Game| {
            let mut style = self.style;
            style.seed ^= game.keys()[0];
            let mut player = Player::for_workload(&self.engine, style, Workload::ManyPositions);
            let mut limits = limits.clone();
            limits.nodes = Some(self.nodes.unwrap_or(player.usual_nodes()));
            player.choose(game, &limits, &mut |_| {})
        };
        workers::run(
            games.iter().enumerate(),
            workers_for(&self.engine),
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
                    .ok_or(chessmarro_io::Error::Cancelled.into())
            },
        )?;
        Ok(analyses)
    }

    /// A dataset's rows in order, some at a time, each with the search's move, value and shares.
    /// `progress` gets the rows done of a batch.
    pub fn predict_rows(
        &self,
        dataset: &Dataset,
        mut progress: impl FnMut(usize) -> ControlFlow<()>,
    ) -> impl Iterator<Item = Result<Vec<Row>>> {
        let tells_ratings = self.setting().players_ratings;
        Prediction::batches(dataset).map(move |batch| {
            let (mut rows, positions) = batch?;
            let game = |(row, position): (&Row, Chess)| {
                let observation = row.question(&position).telling_ratings(tells_ratings);
                Game::observed(position, &observation)
            };
            let games: Vec<_> = rows.iter().zip(positions).map(game).collect();
            let analyses = self.analyse_games(&games, &mut progress)?;
            for ((row, game), analysis) in rows.iter_mut().zip(&games).zip(analyses) {
                prediction_of(&analysis, game.position()).write_to(row);
            }
            Ok(rows)
        })
    }

    /// Enters it for scoring on a suite.
    pub fn into_contestant(self, name: &str) -> Contestant {
        let has_values = self
            .engine
            .network()
            .is_none_or(|network| network.has_value() || network.borrows_value());
        Contestant::ranker(name, self.setting(), has_values, move |games, progress| {
            let verdict = |result: SearchResult| {
                Some(Verdict {
                    moves: result.lines.iter().map(Line::uci).collect(),
                    value: result.score().map(|score| score.value()),
                })
            };
            let results = self
                .analyse_games(games, progress)
                .map_err(Error::into_scoring_error)?;
            Ok(results.into_iter().map(verdict).collect())
        })
    }
}

/// The lines' moves with their shares, and the first one's value.
pub fn prediction_of(result: &SearchResult, position: &Chess) -> Prediction {
    Prediction {
        policy: result.lines.iter().map(|line| (line.uci(), line.share)).collect(),
        value: Some(result.value(position)),
    }
}
