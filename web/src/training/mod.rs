//! Fine-tunes on the class's answers, in a process of its own, and shows what changed.

mod compare;
mod error;
mod inputs;
mod process;
mod status;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use chessmarro_data::scenarios::Scenario;
use chessmarro_infer::Runner;
use chessmarro_io::replacement::working_folder;
use chessmarro_io::{CancelToken, open_locked};
use chessmarro_model::Model;
use compare::compare;
use error::TrainingError;
pub use inputs::Inputs;
pub use process::Program;
use status::Point;
pub use status::Training;

use crate::job::Reporter;
use crate::models::{Models, RUNS_FOLDER, read_model};

const METRICS_FILE: &str = "metrics.jsonl";
/// A killed server's fine-tune has so long to save its checkpoint and let go of the folder.
const MAX_WAIT_FOR_FOLDER: Duration = Duration::from_secs(60);

/// One fine-tune, and what it needs of the server.
pub struct Finetune<'a> {
    pub settings: &'a Training,
    pub parent: &'a Model,
    pub inputs: Inputs,
    pub class_folder: &'a Path,
    /// As they are when it starts.
    pub scenarios: BTreeMap<String, Scenario>,
    pub models: &'a Models,
    pub program: &'a Program,
}

impl Finetune<'_> {
    /// Trains the parent, adds the result to the models, and compares the two.
    pub fn run(&self, resumes: bool, reporter: &Reporter<Training>) -> Result<(), TrainingError> {
        let name = &self.settings.name;
        let run_folder = self.class_folder.join(RUNS_FOLDER).join(name);
        // It may have been stopped after its model was added.
        let added = self.models.model(name).ok().map(|model| model.fingerprint());
        if added.is_none()
            || added
                != read_model(name, &run_folder)
                    .ok()
                    .map(|model| model.fingerprint())
        {
            self.train(&run_folder, resumes, reporter)?;
            self.models.add(name, &read_model(name, &run_folder)?)?;
        }
        let tuned = self.models.model(name)?;
        let before = Runner::with(self.parent, &self.models.running)?;
        let after = Runner::with(&tuned, &self.models.running)?;
        let comparison = compare([before, after], &self.scenarios, &reporter.cancel)?;
        reporter.update(|training| training.comparison = Some(comparison));
        let _ = fs::remove_file(&self.inputs.parent);
        Ok(())
    }

    fn train(
        &self,
        run_folder: &Path,
        resumes: bool,
        reporter: &Reporter<Training>,
    ) -> Result<(), TrainingError> {
        wait_until_free(run_folder, &reporter.cancel);
        let metrics_file = || working_folder(run_folder, METRICS_FILE).join(METRICS_FILE);
        let has_inputs = resumes && self.inputs.parent.exists();
        if !has_inputs && self.settings.curve.is_empty() {
            // Of an earlier run of this name, whose model was deleted or never made.
            while fs::remove_file(metrics_file()).is_ok() {}
        }
        if !has_inputs {
            self.inputs.write(self.parent, &self.scenarios)?;
        }

        let mut command = self.program.command("finetune");
        command.arg(&self.inputs.parent).arg(&self.inputs.answers);
        command.arg("--output").arg(run_folder);
        command.arg(if metrics_file().exists() {
            "--resume"
        } else {
            "--force"
        });
        command.arg("--steps").arg(self.settings.steps.to_string());
        command
            .arg("--device")
            .arg(self.models.running.device.to_string());
        process::run(command, &reporter.cancel, || {
            let curve = read_curve(&metrics_file());
            reporter.update(|training| training.curve = curve);
            reporter.save();
        })
    }
}

fn wait_until_free(run_folder: &Path, cancel: &CancelToken) {
    let began = Instant::now();
    let lock = run_folder.join(".lock");
    let is_busy = || matches!(open_locked(&lock, run_folder), Err(chessmarro_io::Error::Busy(_)));
    while lock.exists() && is_busy() && !cancel.is_cancelled() && began.elapsed() < MAX_WAIT_FOR_FOLDER {
        std::thread::sleep(Duration::from_millis(100));
    }
}

/// Empty until the run has written the file.
fn read_curve(metrics_file: &Path) -> Vec<Point> {
    let lines = fs::read_to_string(metrics_file).unwrap_or_default();
    lines
        .lines()
        .filter_map(|line| serde_json::from_str(line).ok())
        .collect()
}
