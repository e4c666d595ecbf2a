//! What a run folder says of its run.

use std::path::Path;

use serde::Serialize;

use crate::config::Config;
use crate::error::Result;
use crate::folder::checkpoint_in;
use crate::job::Start;
use crate::metrics::Record;

/// How far a run had come at its last checkpoint.
#[derive(Clone, Debug, Serialize)]
pub struct RunOverview {
    pub steps: u64,
    /// Repeats included.
    pub positions: u64,
    pub seconds: f64,
    pub positions_per_second: f64,
    pub config: Config,
    /// Each validation.
    pub history: Vec<Record>,
}

impl RunOverview {
    /// `None` before the first checkpoint. It changes nothing, so the run may be going on.
    ///
    /// # Errors
    /// When the checkpoint cannot be read.
    pub fn of(folder: &Path) -> Result<Option<Self>> {
        let checkpoint = checkpoint_in(&Start::Resume.working_folder(folder))?;
        Ok(checkpoint.map(|checkpoint| {
            let state = checkpoint.state;
            RunOverview {
                steps: state.steps,
                positions: state.positions(),
                seconds: state.seconds,
                positions_per_second: state.positions_per_second(),
                config: state.config,
                history: state.history,
            }
        }))
    }
}
