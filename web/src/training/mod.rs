//! Fine-tunes on the class's answers, in a process of its own, and shows what changed.

mod compare;
mod error;
mod process;
mod status;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use chessmarro_data::scenarios::Scenario;
use chessmarro_infer::Runner;
use chessmarro_io::replacement::working_folder;
use chessmarro_model::Model;
use compare::compare;
use error::TrainingError;
pub use process::Program;
use status::Point;
pub use status::Training;

use crate::job::Reporter;
use crate::models::{Models, RUNS_FOLDER, read_model};

const METRICS_FILE: &str = "metrics.jsonl";

/// One fine-tune, and what it needs of the server.
pub struct Finetune<'a> {
    pub settings: &'a Training,
    pub parent: &'a Model,
    /// The classroom's folder is the data.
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
            match self.train(&run_folder, resumes, reporter) {
                // A checkpoint fits only the answers that it was made from.
                Err(TrainingError::Failed { .. }) if resumes => self.train(&run_folder, false, reporter),
                outcome => outcome,
            }?;
            self.models.add(name, &read_model(name, &run_folder)?)?;
        }
        let tuned = self.models.model(name)?;
        let before = Runner::with(self.parent, &self.models.running)?;
        let after = Runner::with(&tuned, &self.models.running)?;
        let comparison = compare([before, after], &self.scenarios, &reporter.cancel)?;
        reporter.update(|training| training.comparison = Some(comparison));
        Ok(())
    }

    fn train(
        &self,
        run_folder: &Path,
        resumes: bool,
        reporter: &Reporter<Training>,
    ) -> Result<(), TrainingError> {
        let scratch = tempfile::tempdir()?;
        // The new model records this file's name as its parent's.
        let is_unsafe_in_name = |c: char| !c.is_alphanumeric() && !"-_@".contains(c);
        let stem = self.settings.parent.replace(is_unsafe_in_name, "-");
        let parent_file = scratch.path().join(format!("{stem}.safetensors"));
        fs::write(&parent_file, self.parent.to_bytes())?;
        if !resumes {
            // Of an earlier run of this name, whose model was deleted or never made.
            let _ = fs::remove_file(run_folder.join(METRICS_FILE));
        }

        let mut command = self.program.command("finetune");
        command.arg(&parent_file).arg(self.class_folder);
        command.arg("--output").arg(run_folder);
        command.arg(if resumes { "--resume" } else { "--force" });
        command.arg("--steps").arg(self.settings.steps.to_string());
        command
            .arg("--device")
            .arg(self.models.running.device.to_string());
        process::run(command, &reporter.cancel, || {
            let curve = read_curve(&working_folder(run_folder, METRICS_FILE).join(METRICS_FILE));
            reporter.update(|training| training.curve = curve);
            reporter.save();
        })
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
