//! Writes a model for other programs. Each export is read back and run before it is saved.

pub(crate) mod onnx;
mod torchscript;

use std::path::Path;

use chessmarro_chess::Observation;
use chessmarro_data::Dataset;
use chessmarro_io::AtomicFile;
use chessmarro_io::IfExists;
use chessmarro_model::{Architecture, Model};
use chessmarro_network::Evaluate;
use chessmarro_network::Precision;
use chessmarro_network::Storage;
use chessmarro_network::graph::Graph;
use chessmarro_torch_client::DeviceChoice;
use serde::Serialize;

use crate::anonymous::public_provenance;
use crate::backend::Runner;
use crate::backend::reference::{Outputs, Reference};
use crate::error::{Error, Result};
use crate::probe::{self, Expected};
use crate::samples::Samples;
use crate::setting::Setting;

/// Rounding stays hundreds of times below this share of the largest output; a mistake does not.
const TOLERANCE: f32 = 1e-3;
/// In fewer bits, only an error this large shows a mistake or an overflow.
const ROUNDED_TOLERANCE: f32 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// `.onnx`
    Onnx,
    /// `.pt`
    TorchScript,
    /// `.pth`
    #[serde(rename = "state dict")]
    StateDict,
    /// `.safetensors`
    Safetensors,
}

impl Format {
    /// The format that a file's name ends in.
    pub fn of(path: &Path) -> Result<Self> {
        match path
            .extension()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase()
            .as_str()
        {
            "onnx" => Ok(Format::Onnx),
            "pt" => Ok(Format::TorchScript),
            "pth" => Ok(Format::StateDict),
            "safetensors" => Ok(Format::Safetensors),
            _ => Err(Error::UnknownFormat(path.to_owned())),
        }
    }
}

/// What was written.
#[derive(Clone, Debug, Serialize)]
pub struct Exported {
    pub format: Format,

    pub precision: Precision,
    /// The file's size.
    pub bytes: usize,
    /// The largest difference from the model in any output. In fewer than 32 bits, the logits of
    /// illegal moves are left out.
    pub max_error: f32,
    /// The share of positions in which it plays the model's move.
    pub same_best_move: f64,
    /// The positions, of both colours, that those two are from.
    pub checked_positions: usize,
    /// For the bare weights of an original network, what they must be shown.
    pub convention: Option<&'static str>,
    /// The inputs of an `.onnx` or a `.pt`, in their order.
    pub inputs: Vec<&'static str>,
    /// How the file plays when it is given those.
    pub setting: Setting,
}

/// How an export of a rating-aware network learns the rating.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rating {
    /// It is fixed at the one that the model assumes, so the planes are the only input.
    #[default]
    Fixed,
    /// From a second input, `elo`, of shape `[batch, 1]`.
    Input,
}

#[derive(Clone, Debug, Default)]
pub struct ExportOptions {
    pub rating: Rating,
    /// Gives it an input for each input set that it reads, and `elo` if it is rating-aware.
    pub context: bool,
    /// The numbers to use. Inputs and outputs stay 32-bit floats.
    pub precision: Precision,
    /// Positions to calibrate int8 on, and to check fewer bits on; by default those of some engine games.
    pub calibration: Option<Dataset>,
}

/// Writes the format that `path` ends in: `.onnx`, `.pt`, `.pth` or `.safetensors`.
///
/// # Errors
/// For another ending, a file that may not be replaced, or an export that fails its check.
pub fn export(model: &Model, path: &Path, options: &ExportOptions, if_exists: IfExists) -> Result<Exported> {
    let format = Format::of(path)?;
    if_exists.check_writable(path)?;
    let (bytes, exported) = encode(model, format, options)?;
    AtomicFile::write(path, &bytes, if_exists)?;
    Ok(exported)
}

/// An export's bytes, once they have passed their check. They name no private file.
pub fn encode(model: &Model, format: Format, options: &ExportOptions) -> Result<(Vec<u8>, Exported)> {
    let mut model = model.clone();
    model.provenance = public_provenance(&model);
    // From one of our own exports, all the inputs that its network reads can be had again.
    model.export = None;
    let model = &model;
    check_options(model, format, options)?;
    if model.onnx_file().is_some() {
        return copy_onnx(model, format, options.precision);
    }
    Exporter::new(model, options)?.encode(format)
}

/// A file that was built elsewhere is its own export, once it has run.
fn copy_onnx(model: &Model, format: Format, precision: Precision) -> Result<(Vec<u8>, Exported)> {
    if format != Format::Onnx || precision != Precision::Fp32 {
        return Err(chessmarro_model::Error::OnnxIsClosed("turned into another format or precision").into());
    }
    Runner::open(model, DeviceChoice::Cpu)?.evaluations(&probe::observations(probe::PROBES))?;
    let bytes = model.to_bytes();
    let exported = Exported {
        format,
        precision,
        bytes: bytes.len(),
        max_error: 0.0,
        same_best_move: 1.0,
        checked_positions: probe::PROBES,
        convention: None,
        inputs: model.graph().input_names(),
        setting: Setting::of(model),
    };
    Ok((bytes, exported))
}

fn check_options(model: &Model, format: Format, options: &ExportOptions) -> Result<()> {
    if options.rating == Rating::Input {
        if model.graph().rating().is_none() {
            return Err(chessmarro_model::Error::NotRatingAware.into());
        }
        if !matches!(format, Format::Onnx | Format::TorchScript) {
            return Err(Error::Conflict(
                "only .onnx and .pt take the rating as a second input",
            ));
        }
    }
    if options.context {
        if !model.reads_context() && model.graph().rating().is_none() {
            return Err(Error::Conflict(
                "this network reads only the position, so it has no further inputs",
            ));
        }
        if !matches!(format, Format::Onnx | Format::TorchScript) {
            return Err(Error::Conflict(
                "only .onnx and .pt have inputs; the other formats keep the whole network",
            ));
        }
    }
    match options.precision {
        Precision::Int8 if format != Format::Onnx => Err(Error::Conflict("only .onnx can be int8")),
        Precision::Bf16 | Precision::Int16 => Err(Error::Conflict("an export is fp32, fp16 or int8")),
        _ => Ok(()),
    }
}

/// What a model's exports in several formats share.
struct Exporter<'a> {
    model: &'a Model,
    graph: Graph,
    precision: Precision,
    calibration: Vec<Observation>,
    expected: Expected,
}

impl<'a> Exporter<'a> {
    pub fn new(model: &'a Model, options: &ExportOptions) -> Result<Self> {
        let mut as_trained = model.plain_graph();
        if options.context {
            as_trained = as_trained.with_context_inputs();
        }
        let mut graph = as_trained.clone().folded();
        if options.rating == Rating::Fixed && !options.context {
            graph.fix_rating();
        }
        let precision = options.precision;
        let Samples { calibration, check } = match precision {
            Precision::Fp32 => Samples {
                calibration: Vec::new(),
                check: probe::observations(probe::PROBES),
            },
            _ => Samples::of(options.calibration.as_ref(), model)?,
        };
        Ok(Exporter {
            model,
            graph,
            precision,
            calibration,
            expected: Expected::of(as_trained, check)?,
        })
    }

    pub fn encode(&self, format: Format) -> Result<(Vec<u8>, Exported)> {
        let &Exporter {
            model,
            ref graph,
            precision,
            ..
        } = self;
        let storage = if precision == Precision::Fp16 {
            Storage::F16
        } else {
            Storage::F32
        };
        let bytes = match format {
            Format::Onnx => onnx::write(model, graph, precision, &self.calibration)?,
            Format::TorchScript => torchscript::write(graph, storage)?,
            Format::StateDict => model.to_state_dict(storage),
            Format::Safetensors => {
                let mut network_alone = model.clone();
                network_alone.reranker = None;
                network_alone.to_bytes_as(storage)
            }
        };

        let found = run(&bytes, format, storage, graph, &self.expected.positions)?;
        let (difference, in_any_output) = self.expected.compare(&found)?;
        let (max_error, tolerance) = match precision {
            Precision::Fp32 => (in_any_output, TOLERANCE),
            _ => (difference.largest, ROUNDED_TOLERANCE),
        };
        if max_error > tolerance * difference.scale {
            return Err(Error::BadExport(format!(
                "in {precision}, an output is off by {max_error}"
            )));
        }
        let convention = match model.architecture() {
            Architecture::Original(original) if format == Format::StateDict => Some(original.convention()),
            _ => None,
        };
        let same_best_move = difference.same_best_move;
        let checked_positions = self.expected.positions.len();
        let inputs = match format {
            Format::Onnx | Format::TorchScript => graph.input_names(),
            _ => Vec::new(),
        };
        let mut setting = Setting::of(model);
        if !inputs.is_empty() {
            setting.players_ratings = inputs.contains(&"elo");
            setting.inputs.retain(|set| inputs.contains(set));
        }
        let exported = Exported {
            format,
            precision,
            bytes: bytes.len(),
            max_error,
            same_best_move,
            checked_positions,
            convention,
            inputs,
            setting,
        };
        Ok((bytes, exported))
    }
}

/// Reads an export back and runs it.
fn run(
    bytes: &[u8],
    format: Format,
    storage: Storage,
    graph: &Graph,
    positions: &[Observation],
) -> Result<Outputs> {
    let unreadable = |error: chessmarro_model::Error| Error::BadExport(error.to_string());
    let again = match format {
        Format::Onnx => onnx::graph_of(bytes, graph)?,
        Format::TorchScript => torchscript::graph_of(bytes, graph, storage)?,
        Format::StateDict => reopened(bytes)?.plain_graph(),
        Format::Safetensors => Model::from_bytes(bytes).map_err(unreadable)?.plain_graph(),
    };
    Reference(again).run_observed(positions)
}

/// The reader of state dicts takes only files.
fn reopened(bytes: &[u8]) -> Result<Model> {
    let write = |file: tempfile::NamedTempFile| std::fs::write(&file, bytes).map(|()| file);
    let file = tempfile::NamedTempFile::new().and_then(write);
    let file = file.map_err(|cause| chessmarro_io::Error::Io {
        path: std::env::temp_dir(),
        cause,
    })?;
    Ok(Model::load(file.path())?)
}
