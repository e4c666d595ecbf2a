//! Writes a model for other programs. Each export is read back and run before it is saved.

mod onnx;
#[cfg(feature = "torch")]
mod torchscript;

use std::path::Path;

use chessmarro_data::atomic::{AtomicFile, IfExists};
use chessmarro_model::{Architecture, Model};
use serde::Serialize;

use crate::backend::Backend;
use crate::backend::portable::Portable;
use crate::error::{Error, Result};
use crate::probe::compare;

/// Rounding stays hundreds of times below this share of the largest output; a mistake does not.
const TOLERANCE: f32 = 1e-3;

/// What was written.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Exported {
    /// `onnx`, `torchscript`, `state dict` or `safetensors`.
    pub format: &'static str,
    /// The file's size.
    pub bytes: usize,
    /// The largest difference from the model in any output, over some positions of both colours.
    pub max_error: f32,
    /// For the bare weights of an original network, what they must be shown.
    pub convention: Option<&'static str>,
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

/// Writes the format that `path` ends in: `.onnx`, `.pt`, `.pth` or `.safetensors`.
///
/// # Errors
/// For another ending, a file that may not be replaced, or an export that fails its check.
pub fn export(model: &Model, path: &Path, rating: Rating, if_exists: IfExists) -> Result<Exported> {
    if_exists.check(path)?;
    let ending = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let graph = || {
        let mut graph = model.folded_graph();
        if rating == Rating::Fixed {
            graph.fix_rating();
        }
        graph
    };
    let rating_input = match (rating, model.graph().rating()) {
        (Rating::Fixed, _) => None,
        (Rating::Input, None) => return Err(chessmarro_model::Error::NotRatingAware.into()),
        (Rating::Input, _) if !matches!(ending.as_str(), "onnx" | "pt") => return Err(Error::NoRatingInput),
        (Rating::Input, assumed) => assumed,
    };
    let compare_with =
        |again: Model| compare(model, |planes| Portable(again.bound_graph()).run_planes(planes));
    let (format, bytes, difference);
    let mut convention = None;
    match ending.as_str() {
        "onnx" => {
            (format, bytes) = ("onnx", onnx::write(&graph())?);
            difference =
                compare(model, |planes| Portable(onnx::read(&bytes, rating_input)?).run_planes(planes))?;
        }
        #[cfg(feature = "torch")]
        "pt" => {
            (format, bytes) = ("torchscript", torchscript::write(&graph())?);
            difference = compare(model, |planes| torchscript::run(&bytes, planes, rating_input))?;
        }
        #[cfg(not(feature = "torch"))]
        "pt" => return Err(Error::NoTorch("TorchScript".to_owned())),
        "pth" => {
            (format, bytes) = ("state dict", model.to_state_dict());
            let mut again = reopened(&bytes)?;
            if let Architecture::Original(original) = model.architecture() {
                (again, convention) = (again.with_mirror(original.mirror)?, Some(original.convention()));
            }
            difference = compare_with(again)?;
        }
        "safetensors" => {
            (format, bytes) = ("safetensors", model.to_bytes());
            difference = compare_with(Model::from_bytes(&bytes)?)?;
        }
        _ => return Err(Error::UnknownFormat(path.to_owned())),
    }
    if difference.largest > TOLERANCE * difference.scale {
        return Err(Error::BadExport(format!("an output is off by {}", difference.largest)));
    }
    AtomicFile::write(path, &bytes, if_exists)?;
    Ok(Exported { format, bytes: bytes.len(), max_error: difference.largest, convention })
}

/// The reader of state dicts takes only files.
fn reopened(bytes: &[u8]) -> Result<Model> {
    let write = |file: tempfile::NamedTempFile| std::fs::write(&file, bytes).map(|()| file);
    let file = tempfile::NamedTempFile::new().and_then(write);
    let file = file.map_err(|cause| chessmarro_data::Error::Io { path: std::env::temp_dir(), cause })?;
    Ok(Model::load(file.path())?)
}

/// A reshape's target, with the batch left free.
fn with_batch(shape: &[usize]) -> Vec<i64> {
    std::iter::once(-1).chain(shape.iter().map(|&length| length as i64)).collect()
}
