//! Writes a model for other programs. Each export is read back and run before it is saved.

mod onnx;
#[cfg(feature = "torch")]
mod torchscript;

use std::path::Path;

use chessmarro_data::atomic::{AtomicFile, IfExists};
use chessmarro_model::Model;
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
    /// `onnx`, `torchscript` or `safetensors`.
    pub format: &'static str,
    /// The file's size.
    pub bytes: usize,
    /// The largest difference from the model in any output, over some positions of both colours.
    pub max_error: f32,
}

/// Writes the format that `path` ends in: `.onnx`, `.pt` or `.safetensors`.
///
/// # Errors
/// For another ending, a file that may not be replaced, or an export that fails its check.
pub fn export(model: &Model, path: &Path, if_exists: IfExists) -> Result<Exported> {
    if_exists.check(path)?;
    let ending = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let (format, bytes, difference);
    match ending.as_str() {
        "onnx" => {
            (format, bytes) = ("onnx", onnx::write(&model.folded_graph())?);
            difference = compare(model, |planes| Portable(onnx::read(&bytes)?).run_planes(planes))?;
        }
        #[cfg(feature = "torch")]
        "pt" => {
            (format, bytes) = ("torchscript", torchscript::write(&model.folded_graph())?);
            difference = compare(model, |planes| torchscript::run(&bytes, planes))?;
        }
        #[cfg(not(feature = "torch"))]
        "pt" => return Err(Error::NoTorch("TorchScript".to_owned())),
        "safetensors" => {
            (format, bytes) = ("safetensors", model.to_bytes());
            difference = compare(model, |planes| {
                Portable(Model::from_bytes(&bytes)?.bound_graph()).run_planes(planes)
            })?;
        }
        _ => return Err(Error::UnknownFormat(path.to_owned())),
    }
    if difference.largest > TOLERANCE * difference.scale {
        return Err(Error::BadExport(format!("an output is off by {}", difference.largest)));
    }
    AtomicFile::write(path, &bytes, if_exists)?;
    Ok(Exported { format, bytes: bytes.len(), max_error: difference.largest })
}

/// A reshape's target, with the batch left free.
fn with_batch(shape: &[usize]) -> Vec<i64> {
    std::iter::once(-1).chain(shape.iter().map(|&length| length as i64)).collect()
}
