//! Takes a stage that has diverged back to its last sound checkpoint, with a lower learning rate.

use std::fs;
use std::ops::ControlFlow;

use chessmarro_data::loader::Split;
use chessmarro_io::{AtomicFile, IfExists};
use chessmarro_model::Model;

use crate::error::{Error, Result};
use crate::folder::{RunFolder, SETBACKS_FILE};
use crate::job::{Event, Job, Summary};
use crate::run::run;

const MAX_SETBACKS: i32 = 6;
const SLOWDOWN: f64 = 3.0;

pub(super) fn run_going_back(
    mut job: Job,
    first_model: &Model,
    splits: &[Split],
    on_event: &mut dyn FnMut(Event) -> ControlFlow<()>,
) -> Result<Summary> {
    // When the leader stops, the other ranks lose it.
    job.can_go_back = job.ranks.is_none();
    if !job.can_go_back {
        return run(&job, first_model.clone(), splits.to_vec(), on_event);
    }
    let file = job.folder.join(SETBACKS_FILE);
    let given = job.config.optimizer.learning_rate;
    let stored = fs::read(&file)
        .ok()
        .and_then(|text| serde_json::from_slice::<(f64, i32)>(&text).ok());
    let mut setbacks = stored
        .filter(|&(rate, _)| rate == given)
        .map_or(0, |(_, setbacks)| setbacks);
    let rate_after = |setbacks| given / SLOWDOWN.powi(setbacks);
    loop {
        job.config.optimizer.learning_rate = rate_after(setbacks);
        match run(&job, first_model.clone(), splits.to_vec(), on_event) {
            Err(Error::Diverged(step)) if setbacks < MAX_SETBACKS => {
                RunFolder::open(&job.folder, job.start)?.go_back()?;
                setbacks += 1;
                let text = serde_json::to_vec(&(given, setbacks)).expect("plain data");
                AtomicFile::write(&file, &text, IfExists::Replace)?;
                let learning_rate = rate_after(setbacks);
                let _ = on_event(Event::WentBack { step, learning_rate });
            }
            outcome => return outcome,
        }
    }
}
