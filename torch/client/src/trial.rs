//! A few training steps of a small network, to find out whether a device can train.

use chessmarro_chess::Observation;
use chessmarro_network::Arrays;
use chessmarro_network::graph::Graph;
use chessmarro_network::training::{
    BatchSpec, OptimizerKind, PackedPositions, Trainer, TrainerError, TrainerSettings, TrainingBatch,
};
use shakmaty::{Chess, Position};

use crate::device::Device;
use crate::trainer::LibtorchTrainer;

const POSITIONS: usize = 16;
/// Enough for a GPU to capture its step and replay it.
const STEPS: u64 = 8;

#[derive(Debug, thiserror::Error)]
pub enum TrialProblem {
    #[error(transparent)]
    Trainer(#[from] TrainerError),
    #[error("its loss went from {0:.3} to {1:.3} in a trial of training, and should have fallen")]
    DidNotLearn(f64, f64),
}

/// Trains in the device's own precision. Returns what makes its steps slower than they could be, if anything does.
pub fn train_briefly(
    graph: &Graph,
    weights: &Arrays,
    device: &Device,
) -> Result<Option<String>, TrialProblem> {
    let settings = TrainerSettings {
        precision: device.precision,
        micro_batch: POSITIONS,
        first_stage: 0,
        frozen_norms: false,
        value_weight: 0.25,
        averaging: 0,
        optimizer: OptimizerKind::Muon,
        dense_muon: true,
        weight_decay: 0.05,
        clip_norm: 4.0,
    };
    let mut trainer =
        LibtorchTrainer::new(graph, weights, &settings, device, None).map_err(TrainerError::from)?;
    let batch = trainer.stager()(first_moves(graph, POSITIONS))?;
    let mut losses = Vec::new();
    for step in 0..STEPS {
        trainer.step(&batch, 0.003, step)?;
        losses.push(trainer.take_loss()?);
    }
    match losses[..] {
        [first, .., last] if last >= first || last.is_nan() => Err(TrialProblem::DidNotLearn(first, last)),
        _ => Ok(trainer.slowdown()),
    }
}

/// The start of a game that White wins, in which each side plays its first legal move.
pub fn first_moves(graph: &Graph, count: usize) -> TrainingBatch {
    let mut position = Chess::new();
    let mut observations = Vec::new();
    for _ in 0..count {
        observations.push(Observation::of(&position));
        position.play_unchecked(position.legal_moves()[0]);
    }
    let positions = PackedPositions::of(&observations, &BatchSpec::of(graph));
    let in_turn = |pattern: &[f32]| {
        pattern
            .iter()
            .copied()
            .cycle()
            .take(count * pattern.len() / 2)
            .collect()
    };
    TrainingBatch {
        policy: (0..count * positions.width)
            .map(|cell| f32::from(cell % positions.width == 0))
            .collect(),
        value: in_turn(&[1.0, 1.0, -1.0, 1.0]),
        outcomes: Some(in_turn(&[1.0, 0.0, 0.0, 0.0, 0.0, 1.0])),
        move_values: None,
        reply: None,
        observations,
        weights: [count as f64; 3],
        positions,
    }
}
