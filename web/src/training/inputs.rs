//! What a fine-tune began with. It is kept, so that a stopped one goes on whatever has changed in the class since.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use chessmarro_data::scenarios::{About, Answer, Scenario};
use chessmarro_io::{AtomicFile, IfExists};
use chessmarro_model::Model;

use super::status::Training;
use crate::classroom::Classroom;
use crate::models::RUNS_FOLDER;
use crate::names::NAMELESS;
use crate::problem::{Problem, Result};

pub struct Inputs {
    folder: PathBuf,
    /// A classroom with the votes, and with nobody's name or words.
    pub answers: PathBuf,
    /// It is written last, so the rest is whole if it is there.
    pub parent: PathBuf,
}

impl Inputs {
    /// The new model records the files' names as those of its parent and its data.
    pub fn of(training: &Training, class_folder: &Path) -> Self {
        let folder = class_folder
            .join(RUNS_FOLDER)
            .join(".inputs")
            .join(&training.name);
        let is_unsafe_in_name = |c: char| !c.is_alphanumeric() && !"-_@".contains(c);
        Inputs {
            answers: folder.join(class_folder.file_name().unwrap_or("class".as_ref())),
            parent: folder.join(training.parent.replace(is_unsafe_in_name, "-") + ".safetensors"),
            folder,
        }
    }

    pub fn write(&self, parent: &Model, scenarios: &BTreeMap<String, Scenario>) -> Result<()> {
        if self.folder.exists() {
            fs::remove_dir_all(&self.folder).map_err(Problem::internal)?;
        }
        let copy = Classroom::create(&self.answers).map_err(Problem::internal)?;
        for (id, scenario) in scenarios {
            copy.write(id, &anonymous(scenario)).map_err(Problem::internal)?;
        }
        AtomicFile::write(&self.parent, &parent.to_bytes(), IfExists::Replace).map_err(Problem::internal)
    }
}

fn anonymous(scenario: &Scenario) -> Scenario {
    let vote = |(answer, number): (&Answer, usize)| {
        let (played, comment) = (answer.played, String::new());
        (format!("{NAMELESS}{number}"), Answer { played, comment })
    };
    Scenario {
        position: scenario.position.clone(),
        about: About {
            themes: scenario.about.themes.clone(),
            ..About::default()
        },
        answers: scenario.answers.values().zip(1..).map(vote).collect(),
    }
}
