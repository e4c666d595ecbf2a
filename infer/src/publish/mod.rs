//! Everything that others need to use a network, with nothing that tells whose it is.

mod card;
mod license;
mod options;
mod origin;
mod scores;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use chessmarro_hub::File;
use chessmarro_io::AtomicFile;
use chessmarro_io::IfExists;
use chessmarro_io::Progress;
use chessmarro_model::{MODEL_FILE, Model};
pub use options::{PublishOptions, PublishWarning};
use origin::Origin;
use scores::CardScores;
use serde_json::json;

use crate::error::Result;
use crate::export::{self, ExportOptions, Format};
use crate::load::ONNX_FILE;

const EXPORTS: [(&str, Format); 4] = [
    (MODEL_FILE, Format::Safetensors),
    (ONNX_FILE, Format::Onnx),
    ("model.pt", Format::TorchScript),
    ("model.pth", Format::StateDict),
];
const CONTEXT_FILE: &str = "model-context.onnx";
const SETTINGS_FILE: &str = "config.toml";

/// The files to publish.
#[derive(Clone, Debug)]
pub struct Bundle {
    /// With their sums last.
    pub files: Vec<File>,
    /// What the user should know before they go out.
    pub warnings: Vec<PublishWarning>,
}

impl Bundle {
    /// The files of a folder that saving a model's bundle there may replace, and that could be a model.
    pub fn models_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
        let names = EXPORTS.into_iter().map(|(name, _)| name).chain([CONTEXT_FILE]);
        names.map(|name| folder.join(name))
    }

    /// Exports and scores a model. If `source` is its run folder, the run's settings go along.
    /// `progress` counts the steps of the work.
    ///
    /// # Errors
    /// For a licence that is no identifier, an export that fails its check, or when `progress` breaks.
    pub fn of(
        model: &Model,
        source: &Path,
        options: &PublishOptions,
        progress: &mut dyn FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Self> {
        let origin = Origin::of(model, options)?;
        let mut model = model.clone();
        model.export = None;
        model.provenance = origin.provenance.clone();
        let mut files = Vec::new();
        let warnings = origin.warnings();
        let mut report = |done: usize| progress(Progress::new(0, done as u64, EXPORTS.len() as u64 + 1));
        let can_be_written =
            |&(_, format): &(_, Format)| model.onnx_file().is_none() || format == Format::Onnx;
        for (done, (name, format)) in EXPORTS.into_iter().filter(can_be_written).enumerate() {
            if report(done).is_break() {
                return Err(chessmarro_io::Error::Cancelled.into());
            }
            files.push(File::new(
                name,
                export::encode(&model, format, &ExportOptions::default())?.0,
            ));
        }
        if model.reads_context() {
            let options = ExportOptions {
                context: true,
                ..ExportOptions::default()
            };
            files.push(File::new(
                CONTEXT_FILE,
                export::encode(&model, Format::Onnx, &options)?.0,
            ));
        }
        let scores = CardScores::of(&files, &mut |_| report(EXPORTS.len()))?;
        let scored_files: Vec<_> = scores.reports[0]
            .results
            .iter()
            .map(|result| &result.model)
            .collect();
        let mut config = json!({
            "format_version": model.architecture().format_version(),
            "architecture": model.architecture(),
            "provenance": model.provenance,
            "outputs": scores.heads,
            "scored_files": scored_files,
        });
        if let Some(conventions) = scores.conventions {
            config["conventions"] = json!(conventions);
        }
        files.push(File::new("config.json", format!("{config:#}\n")));
        files.extend(settings(source).map(|settings| File::new(SETTINGS_FILE, settings)));
        files.extend(scores.suite_files.iter().cloned());
        files.extend(scores::scripts(&model));
        files.push(File::new(
            "README.md",
            card::write(&model, &origin, &scores, &files),
        ));
        files.push(File::sums(&files));
        Ok(Bundle { files, warnings })
    }

    /// Other files that hold a model, with their sums added, and with the warning on privacy if it applies.
    pub fn around(model: &Model, mut files: Vec<File>) -> Result<Self> {
        let warnings = Vec::from_iter(Origin::of(model, &PublishOptions::default())?.privacy_warning());
        files.push(File::sums(&files));
        Ok(Bundle { files, warnings })
    }

    /// Fails if writing to this folder would replace another file of one of these names.
    pub fn check_folder(&self, folder: &Path, if_exists: IfExists) -> Result<()> {
        let differs =
            |file: &&File| std::fs::read(folder.join(&file.name)).ok().as_ref() != Some(&file.content);
        Ok(self
            .files
            .iter()
            .filter(differs)
            .try_for_each(|file| if_exists.check(&folder.join(&file.name)))?)
    }

    /// Writes the files to a folder, all whole or none at all.
    pub fn save(&self, folder: &Path, if_exists: IfExists) -> Result<()> {
        self.check_folder(folder, if_exists)?;
        let files = self
            .files
            .iter()
            .map(|file| (folder.join(&file.name), &file.content));
        Ok(AtomicFile::write_together(files, IfExists::Replace)?)
    }
}

/// A run's settings, without the comments or other keys that someone may have added.
fn settings(run: &Path) -> Option<String> {
    let parse = |text: &str| text.parse::<toml::Table>().ok();
    let mut settings = parse(&chessmarro_data::read_text(&run.join(SETTINGS_FILE), 64 << 10).ok()?)?;
    let known = parse(chessmarro_configs::DEFAULTS)?;
    settings.retain(|section, keys| {
        let known = known.get(section).and_then(toml::Value::as_table);
        known
            .zip(keys.as_table_mut())
            .map(|(known, keys)| keys.retain(|key, _| known.contains_key(key)))
            .is_some()
    });
    Some(settings.to_string())
}
