//! Positions from real play, for work in fewer than 32 bits.

use chessmarro_chess::Observation;
use chessmarro_data::loader::Batch;
use chessmarro_data::{Dataset, prepare};
use chessmarro_model::Model;

use crate::error::{Error, Result};

/// Some to fit rounding to, and others to measure it on. They have no ratings, as an export may take none.
pub(crate) struct Samples {
    pub calibration: Vec<Observation>,
    pub check: Vec<Observation>,
}

impl Samples {
    /// From a dataset, or else from engine games. A large network gets fewer, to keep the wait short.
    pub fn of(dataset: Option<&Dataset>, model: &Model) -> Result<Self> {
        const MIN_POSITIONS: usize = 64;
        let wanted = if model.parameters() > 3_000_000 {
            384
        } else {
            1_536
        };
        let rows = match dataset {
            Some(dataset) => dataset.sample(wanted)?,
            None => {
                let rows = prepare::engine_games()?;
                let apart = (rows.len() / wanted).saturating_sub(1) | 1;
                rows.into_iter().step_by(apart).take(wanted).collect()
            }
        };
        if rows.len() < MIN_POSITIONS {
            return Err(Error::FewPositions(MIN_POSITIONS));
        }
        let mut samples = Samples {
            calibration: Vec::new(),
            check: Vec::new(),
        };
        let observations = Batch::of_rows(&rows)?.observations().into_iter();
        for (number, observation) in observations.map(Observation::without_ratings).enumerate() {
            if number % 3 == 0 {
                samples.calibration.push(observation);
            } else {
                samples.check.push(observation);
            }
        }
        Ok(samples)
    }
}
