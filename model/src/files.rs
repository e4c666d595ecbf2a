//! Tells the kinds of model file apart.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use chessmarro_network::Storage;

use crate::error::{Error, Result};
use crate::model::{MODEL_FILE, MODULE_FILE, Model};
use crate::shipped::Shipped;
use crate::tensor_file::could_begin;
use crate::{lc0, pth, snapshots};

/// The network's file, if this is a run folder that has one.
pub fn model_in(folder: &Path) -> Option<PathBuf> {
    // A folder of several people's networks may have a file of the module's name too.
    let module = folder.join(snapshots::FOLDER).is_dir().then_some(MODULE_FILE);
    let files = [MODEL_FILE]
        .into_iter()
        .chain(module)
        .map(|name| folder.join(name));
    files.into_iter().find(|file| file.is_file())
}

impl Model {
    /// Reads a model file, a run folder's model, a PyTorch state dict or a network of Lc0's. A [`Shipped`]
    /// network's name stands for it, unless there is a file of that name.
    pub fn load(path: &Path) -> Result<Self> {
        let file = if path.is_dir() {
            path.join(MODEL_FILE)
        } else {
            path.to_owned()
        };
        match Shipped::meant_by(path) {
            Some(shipped) => Ok(shipped.model()),
            None => Model::read(&file).map_err(|error| error.in_file(file)),
        }
    }

    fn read(path: &Path) -> Result<Self> {
        // Look at the start first, in case this is a dataset of many gigabytes.
        let mut file = File::open(path).map_err(Error::Io)?;
        let mut bytes = Vec::new();
        file.by_ref()
            .take(16)
            .read_to_end(&mut bytes)
            .map_err(Error::Io)?;
        if could_begin(&bytes) {
            file.read_to_end(&mut bytes).map_err(Error::Io)?;
        } else if pth::could_begin(&bytes) {
            return pth::read(path);
        } else if lc0::could_begin(&bytes) {
            return lc0::read(path, &bytes, file);
        }
        Model::from_bytes(&bytes)
    }

    /// The content of a `.pth` file: its bare weights, as PyTorch saves a state dict.
    pub fn to_state_dict(&self, storage: Storage) -> Vec<u8> {
        pth::write(self, storage)
    }
}
