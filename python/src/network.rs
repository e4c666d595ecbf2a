//! A model on the native back end.

use std::ops::ControlFlow;
use std::path::PathBuf;

use chessmarro_chess::game::Game;
use chessmarro_chess::{Situation, parse_elo};
use chessmarro_infer::Prediction;
use chessmarro_model::Model;
use chessmarro_play::{Evaluator, EvaluatorOptions};
use chessmarro_torch_client::DeviceChoice;
use pyo3::prelude::*;
use shakmaty::Position;

use crate::failed;
use crate::graph::{self, Description, Weights};
use crate::pool::PerProcess;
use crate::positions::positions_of;

/// The moves with their probabilities, and the value.
type Opinion = (Vec<(String, f32)>, Option<f32>);

/// A first position and the moves since, in UCI.
type Played = (String, Vec<String>);

/// What a caller says of the side to move.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Told {
    elo: Option<String>,
    opponent_elo: Option<i64>,
    clock: Option<f32>,
    time_control: Option<String>,
}

impl Told {
    fn situation(&self) -> Result<Situation, &'static str> {
        Ok(Situation {
            rating: self.elo.as_deref().map(parse_elo).transpose()?,
            opponent_rating: self.opponent_elo.map(|rating| rating.try_into().unwrap_or(0)),
            clock: self.clock,
            time_control: self.time_control.as_deref().map(str::parse).transpose()?,
        })
    }
}

#[pyclass(frozen, module = "chessmarro._native")]
pub struct Network {
    model: Model,
    evaluator: PerProcess<Evaluator>,
    #[pyo3(get)]
    architecture: String,
    #[pyo3(get)]
    parameters: usize,
    #[pyo3(get)]
    is_rating_aware: bool,
    /// The names of the input sets that it reads.
    #[pyo3(get)]
    inputs: Vec<&'static str>,
    /// Why an earlier download was used.
    #[pyo3(get)]
    offline: Option<String>,
}

#[pymethods]
impl Network {
    #[new]
    fn new(py: Python<'_>, name: PathBuf) -> PyResult<Self> {
        let mut interruption = Ok(());
        let loaded = chessmarro_infer::load(&name, Default::default(), &mut |_| {
            interruption = py.check_signals();
            if interruption.is_ok() {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        });
        let chessmarro_infer::Loaded { model, offline, .. } = interruption.and(loaded.map_err(failed))?;
        Ok(Network {
            evaluator: PerProcess::new(),
            architecture: model.architecture().to_string(),
            parameters: model.parameters(),
            is_rating_aware: model.is_rating_aware(),
            inputs: model.input_sets().iter().map(Into::into).collect(),
            offline,
            model,
        })
    }

    fn predict(&self, py: Python<'_>, games: Vec<Played>, told: Told) -> PyResult<Vec<Opinion>> {
        let evaluator = self.evaluator.get(py, || {
            let mut options = EvaluatorOptions::default();
            options.running.device = DeviceChoice::Cpu;
            options.cache_megabytes = 1;
            options.threads = Some(std::thread::available_parallelism().map_or(1, usize::from));
            Evaluator::start(self.model.clone(), &options).map_err(failed)
        })?;
        let situation = told.situation().map_err(failed)?;
        let (fens, moves): (Vec<_>, Vec<_>) = games.into_iter().unzip();
        let mut positions = Vec::new();
        let mut observations = Vec::new();
        for (start, moves) in positions_of(&fens)?.into_iter().zip(moves) {
            let mut game = Game::new(start)
                .with_moves(moves.iter().map(String::as_str))
                .map_err(failed)?;
            game.players = situation.players(game.position().turn()).map_err(failed)?;
            observations.push(game.observation());
            positions.push(game.position().clone());
        }
        let evaluations = py.detach(|| evaluator.client().evaluate_observed(&observations));
        let opinions = positions
            .iter()
            .zip(evaluations.map_err(failed)?)
            .map(|(position, evaluation)| {
                let Prediction { policy, value, .. } =
                    Prediction::of(position, &evaluation, evaluator.heads().value);
                (
                    policy
                        .into_iter()
                        .map(|(uci, share)| (uci.to_string(), share))
                        .collect(),
                    value,
                )
            });
        Ok(opinions.collect())
    }

    fn graph<'py>(&self, py: Python<'py>) -> PyResult<Description<'py>> {
        graph::describe(py, &self.model)
    }

    /// The content of a model file, with these weights in place of its own.
    fn file_with(&self, weights: Weights<'_>) -> PyResult<Vec<u8>> {
        graph::file_with(&self.model, &weights)
    }
}
