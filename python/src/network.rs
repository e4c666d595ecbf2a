//! A model on the native back end.

use std::ops::ControlFlow;
use std::path::PathBuf;

use chessmarro_chess::encoding::Planes;
use chessmarro_infer::Prediction;
use chessmarro_model::{DeviceChoice, Model};
use chessmarro_play::{Evaluator, EvaluatorOptions};
use pyo3::prelude::*;

use crate::failed;
use crate::pool::PerProcess;
use crate::positions::positions_of;

/// The moves with their probabilities, and the value.
type Opinion = (Vec<(String, f32)>, f32);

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
    /// Why an earlier download was used.
    #[pyo3(get)]
    offline: Option<String>,
}

#[pymethods]
impl Network {
    #[new]
    fn new(py: Python<'_>, name: PathBuf) -> PyResult<Self> {
        let mut interruption = Ok(());
        let loaded = chessmarro_infer::load(&name, &mut |_| {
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
            is_rating_aware: model.graph().rating().is_some(),
            offline,
            model,
        })
    }

    fn predict(&self, py: Python<'_>, fens: Vec<String>, elo: Option<u16>) -> PyResult<Vec<Opinion>> {
        let evaluator = self.evaluator.get(py, || {
            let mut options = EvaluatorOptions::default();
            options.running.device = DeviceChoice::Cpu;
            options.cache_megabytes = 1;
            options.threads = Some(std::thread::available_parallelism().map_or(1, usize::from));
            Evaluator::start(self.model.clone(), &options).map_err(failed)
        })?;
        let positions = positions_of(&fens)?;
        let planes: Vec<_> = positions.iter().map(Planes::of).collect();
        let evaluations = py.detach(|| evaluator.client().evaluate(&planes, elo));
        let opinions = positions
            .iter()
            .zip(evaluations.map_err(failed)?)
            .map(|(position, evaluation)| {
                let Prediction { policy, value, .. } = Prediction::of(position, &evaluation);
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
}
