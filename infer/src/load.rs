//! Finds the model that a MODEL argument names.

use std::fs::File;
use std::io::Read;
use std::ops::ControlFlow;
use std::path::Path;

use chessmarro_hub::{Error as HubError, Problem};
use chessmarro_io::Progress;
use chessmarro_model::onnx::with_weights_inside;
use chessmarro_model::{Architecture, MODEL_FILE, Model, mirror, model_in};
use chessmarro_network::Evaluate;
use chessmarro_torch_client::DeviceChoice;

use crate::backend::Runner;
use crate::error::Result;
use crate::export::onnx;

/// In a repository, the network as ONNX. One that was built elsewhere has no other file.
pub(crate) const ONNX_FILE: &str = "model.onnx";

#[derive(Clone, Copy, Debug, Default)]
pub struct LoadOptions {
    /// Whether an original network is to be shown Black's positions mirrored. By default it is tried both ways.
    pub mirror: Option<bool>,
    /// An upload may name no other file, since the files beside it are other people's.
    pub is_upload: bool,
}

/// A model, and what to tell of how it was found.
#[derive(Clone, Debug)]
pub struct Loaded {
    pub model: Model,
    /// Why an earlier download was used without asking whether there is a newer one.
    pub offline: Option<String>,
}

/// Reads what [`Model::load`] does, an ONNX file, or `hf:user/name`, which
/// may end in `@revision`. `progress` counts the bytes of a download.
pub fn load(
    name: &Path,
    options: LoadOptions,
    progress: &mut dyn FnMut(Progress) -> ControlFlow<()>,
) -> Result<Loaded> {
    let Loaded { model, offline } = read(name, options, progress)?;
    let model = match options.mirror {
        Some(mirror) => model.with_mirror(mirror).map_err(|error| error.in_file(name))?,
        None => with_its_own_mirror(model)?,
    };
    Ok(Loaded { model, offline })
}

/// An original network that plays well neither way stays as its design was used.
fn with_its_own_mirror(model: Model) -> Result<Model> {
    if !model.is_mirror_unknown || !matches!(model.architecture(), Architecture::Original(_)) {
        return Ok(model);
    }
    let runner = Runner::open(&model.clone().with_mirror(false)?, DeviceChoice::Cpu)?;
    Ok(
        match mirror::is_trained_mirrored(|positions| runner.evaluations(positions))? {
            Some(mirror) => model.with_mirror(mirror)?,
            None => model,
        },
    )
}

fn read(
    name: &Path,
    options: LoadOptions,
    progress: &mut dyn FnMut(Progress) -> ControlFlow<()>,
) -> Result<Loaded> {
    let text = name.to_string_lossy();
    if text
        .get(..3)
        .is_some_and(|scheme| scheme.eq_ignore_ascii_case("hf:"))
        && !name.exists()
    {
        let fetched = match chessmarro_hub::fetch(&text, MODEL_FILE, progress) {
            Err(HubError::Remote {
                problem: Problem::NoSum { .. },
                ..
            }) => chessmarro_hub::fetch(&text, ONNX_FILE, progress)?,
            fetched => fetched?,
        };
        let bytes = std::fs::read(&fetched.path).map_err(chessmarro_model::Error::Io);
        let model = bytes
            .and_then(|bytes| {
                if onnx::could_begin(&bytes) {
                    onnx::model_of(&bytes)
                } else {
                    Model::from_bytes(&bytes)
                }
            })
            .map_err(|error| error.in_file(name))?;
        return Ok(Loaded {
            model,
            offline: fetched.offline,
        });
    }
    let name = &model_in(name).unwrap_or(name.to_owned());
    let mut start = [0; 3];
    let is_onnx = name.is_file()
        && File::open(name)
            .and_then(|mut file| file.read_exact(&mut start))
            .is_ok();
    let model = if is_onnx && onnx::could_begin(&start) {
        let bytes = std::fs::read(name).map_err(chessmarro_model::Error::Io);
        bytes
            .and_then(|bytes| match name.parent().filter(|_| !options.is_upload) {
                Some(folder) => with_weights_inside(&bytes, folder),
                None => Ok(bytes),
            })
            .and_then(|bytes| onnx::model_of(&bytes))
            .map_err(|error| error.in_file(name))?
    } else {
        Model::load(name)?
    };
    Ok(Loaded { model, offline: None })
}
