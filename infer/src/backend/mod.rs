//! The ways of running a network, behind one trait.

#[cfg_attr(not(feature = "torch"), path = "no_libtorch.rs")]
mod libtorch;
pub(crate) mod portable;

use chessmarro_data::encoding::{POLICY_SIZE, Planes};
use chessmarro_model::features::{Inputs, Sight};
use chessmarro_model::graph::Graph;
use chessmarro_model::{Array, DeviceChoice, Model};

use crate::error::Result;

/// A batch's `[batch, 4096]` logits and `[batch, 1]` values.
pub(crate) type Outputs = [Array; 2];

pub(crate) trait Backend {
    /// Runs the learned part, with a rating for each position if it takes one.
    fn run_packed(&self, inputs: &Inputs, ratings: Option<&Array>) -> Result<Outputs>;
    /// Runs the whole network on float planes, as an export does.
    fn run_planes(&self, planes: &Array) -> Result<Outputs>;
}

/// What a network says of one position.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Evaluation {
    /// The logits of the legal moves, in the order of [`Planes::legal_indices`].
    pub logits: Vec<f32>,
    /// In −1…1, for the side to move.
    pub value: f32,
}

impl Evaluation {
    /// The place of the highest logit; of equal ones, the first.
    pub fn best(&self) -> Option<usize> {
        (0..self.logits.len()).min_by(|&a, &b| self.logits[b].total_cmp(&self.logits[a]))
    }

    /// The legal moves' probabilities.
    pub fn probabilities(&self) -> Vec<f32> {
        let highest = self.logits.iter().copied().fold(f32::MIN, f32::max);
        let total: f32 = self.logits.iter().map(|logit| (logit - highest).exp()).sum();
        self.logits.iter().map(|logit| (logit - highest).exp() / total).collect()
    }
}

/// A model, loaded on a device.
pub struct Runner {
    pub(crate) backend: Box<dyn Backend>,
    sight: Sight,
    /// The rating that a rating-aware network assumes.
    rating: Option<u16>,
    device: DeviceChoice,
    passed_over: Option<String>,
}

impl Runner {
    /// Loads a model with libtorch or, in a build without it, with the portable back end.
    ///
    /// # Errors
    /// When a GPU is asked for and cannot be used.
    pub fn open(model: &Model, device: DeviceChoice) -> Result<Self> {
        libtorch::open(model, device)
    }

    /// Loads a model with the portable back end: plain Rust, on the CPU.
    pub fn portable(model: &Model) -> Self {
        Runner::on(portable::Portable(model.folded_graph()), model.graph())
    }

    fn on(backend: impl Backend + 'static, graph: &Graph) -> Self {
        let (sight, rating) = (graph.sight, graph.rating());
        Runner { backend: Box::new(backend), sight, rating, device: DeviceChoice::Cpu, passed_over: None }
    }

    /// The device in use; never `Auto`.
    pub fn device(&self) -> DeviceChoice {
        self.device
    }

    /// Why `Auto` passed over a GPU that is there.
    pub fn passed_over(&self) -> Option<&str> {
        self.passed_over.as_deref()
    }

    /// Evaluates positions as one batch.
    pub fn evaluate(&self, positions: &[Planes]) -> Result<Vec<Evaluation>> {
        self.evaluate_rated(positions, &[])
    }

    /// Likewise, telling a rating-aware network each mover's rating, as far as they are given.
    pub fn evaluate_rated(&self, positions: &[Planes], ratings: &[Option<u16>]) -> Result<Vec<Evaluation>> {
        if positions.is_empty() {
            return Ok(Vec::new());
        }
        let inputs = Inputs::of(self.sight, positions.iter().map(|planes| &planes.0));
        let ratings = self.rating.map(|assumed| {
            let ratings = (0..positions.len()).map(|i| ratings.get(i).copied().flatten().unwrap_or(assumed));
            Array::new([positions.len(), 1], ratings.map(f32::from).collect())
        });
        let [logits, values] = self.backend.run_packed(&inputs, ratings.as_ref())?;
        let evaluations = logits.values().chunks(POLICY_SIZE).zip(values.values()).enumerate().map(
            |(i, (logits, &value))| Evaluation {
                logits: inputs.legal_logits(i).iter().map(|&place| logits[usize::from(place)]).collect(),
                value,
            },
        );
        Ok(evaluations.collect())
    }
}
