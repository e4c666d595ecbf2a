//! What a run folder says of its run.

use std::path::Path;

use serde::Serialize;

use crate::config::Config;
use crate::error::Result;
use crate::folder::{RECIPE_FILE, checkpoint_in, stage_folders};
use crate::job::Start;
use crate::metrics::Record;
use crate::stages::joined_state;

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
        let folder = Start::Resume.working_folder(folder);
        if folder.join(RECIPE_FILE).is_file() {
            return Ok(Self::of_recipe(&folder));
        }
        let checkpoint = checkpoint_in(&folder)?;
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

    /// At its last validation, with the settings and the speed of that stage.
    fn of_recipe(folder: &Path) -> Option<Self> {
        let state = joined_state(&stage_folders(folder))?;
        let last = state.history.last()?;
        Some(RunOverview {
            steps: last.step,
            positions: last.positions,
            seconds: last.seconds,
            positions_per_second: state.positions_per_second(),
            config: state.config,
            history: state.history,
        })
    }
}
