//! Everything that others need to use a network, with nothing that tells whose it is.

mod card;
mod origin;

use std::ops::ControlFlow;
use std::path::Path;

use chessmarro_data::Progress;
use chessmarro_data::atomic::{AtomicFile, IfExists};
use chessmarro_data::hub::File;
use chessmarro_model::{DeviceChoice, FORMAT_VERSION, MODEL_FILE, Model};
use origin::Origin;
use serde_json::json;

use crate::backend::Runner;
use crate::error::{Error, Result};
use crate::eval::{BuiltIn, Contestant, Suite};
use crate::export::{Format, encode};

/// What `publish` says of a network that may have learned from one person.
pub const PRIVACY_WARNING: &str = "A network tuned on one person's games can identify that person by their way of \
    playing, even with no name on it. Publish such a network only with their consent, and for a minor with a parent's too.";

const EXPORTS: [(&str, Format); 4] = [
    (MODEL_FILE, Format::Safetensors),
    ("model.onnx", Format::Onnx),
    ("model.pt", Format::TorchScript),
    ("model.pth", Format::StateDict),
];
const SETTINGS_FILE: &str = "config.toml";

/// What only the user can say.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The weights' licence, as Hugging Face names it, such as `mit` or `cc-by-4.0`.
    pub license: Option<String>,
    /// The training data in the user's words, since local files' names are never published.
    pub data: Option<String>,
    /// Its licence.
    pub data_license: Option<String>,
}

/// The files to publish.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Bundle {
    /// With their sums last.
    pub files: Vec<File>,
    /// What the user should know before they go out.
    pub warnings: Vec<String>,
}

impl Bundle {
    /// Exports and scores a model. If `source` is its run folder, the run's settings go along.
    /// `progress` counts the steps of the work.
    ///
    /// # Errors
    /// For a licence that is no identifier, an export that fails its check, or when `progress` breaks.
    pub fn of(
        model: &Model,
        source: &Path,
        options: &Options,
        progress: &mut dyn FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Self> {
        let origin = Origin::of(model, options)?;
        let mut model = model.clone();
        model.provenance = origin.provenance.clone();
        let mut files = Vec::new();
        let mut warnings = origin.warnings();
        let mut report = |done: usize| progress(Progress::new(0, done as u64, EXPORTS.len() as u64 + 1));
        for (done, (name, format)) in EXPORTS.into_iter().enumerate() {
            if report(done).is_break() {
                return Err(chessmarro_data::Error::Cancelled.into());
            }
            match encode(&model, format, &Default::default()) {
                Err(error @ Error::NoTorch(_)) => warnings.push(format!("{name} is left out: {error}.")),
                encoded => files.push(File::new(name, encoded?.0)),
            }
        }
        let config = json!({ "format_version": FORMAT_VERSION, "architecture": model.architecture(), "provenance": model.provenance });
        files.push(File::new("config.json", format!("{config:#}\n")));
        files.extend(settings(source).map(|settings| File::new(SETTINGS_FILE, settings)));

        let contestant = [Contestant::network("", Runner::open(&model, DeviceChoice::Cpu)?)];
        let mut score = |suite| {
            Suite::new()
                .with_built_in(suite, &Default::default())?
                .score(&contestant, &mut |_| report(EXPORTS.len()))
        };
        let reports = BuiltIn::ALL
            .into_iter()
            .map(&mut score)
            .collect::<Result<Vec<_>>>()?;
        files.push(File::new(
            "README.md",
            card::write(&model, &origin, &reports, &files),
        ));
        files.push(File::sums(&files));
        Ok(Bundle { files, warnings })
    }

    /// Other files that hold a model, with their sums added, and with the warning on privacy if it applies.
    pub fn around(model: &Model, mut files: Vec<File>) -> Result<Self> {
        let mut warnings = Origin::of(model, &Options::default())?.warnings();
        warnings.retain(|warning| warning == PRIVACY_WARNING);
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

    /// Writes the files to a folder, each whole or not at all.
    pub fn save(&self, folder: &Path, if_exists: IfExists) -> Result<()> {
        self.check_folder(folder, if_exists)?;
        Ok(self.files.iter().try_for_each(|file| {
            AtomicFile::write(&folder.join(&file.name), &file.content, IfExists::Replace)
        })?)
    }
}

/// A run's settings, without the comments or other keys that someone may have added.
fn settings(run: &Path) -> Option<String> {
    let parse = |text: &str| text.parse::<toml::Table>().ok();
    let mut own = parse(&chessmarro_data::read_text(&run.join(SETTINGS_FILE), 64 << 10).ok()?)?;
    let known = parse(chessmarro_configs::DEFAULTS)?;
    own.retain(|section, keys| {
        let known = known.get(section).and_then(toml::Value::as_table);
        known
            .zip(keys.as_table_mut())
            .map(|(known, keys)| keys.retain(|key, _| known.contains_key(key)))
            .is_some()
    });
    Some(own.to_string())
}
