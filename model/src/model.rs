//! An architecture with its weights and its history, and the file that holds them.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use rand::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};

use crate::graph::{Graph, Init, Role};
use crate::tensor_file::{Arrays, Kind, could_begin};
use crate::{Architecture, Array, Error, Result};

/// The newest model format that this build reads, and the one it writes.
pub const FORMAT_VERSION: u64 = 1;
/// The model's name within a run folder.
pub const MODEL_FILE: &str = "model.safetensors";

const FILE: Kind = Kind { key: "chessmarro.model", version: FORMAT_VERSION };

/// Where a model came from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Provenance {
    /// The names of the training data, without their folders.
    pub data: Vec<String>,
    /// The model that training started from.
    pub parent: Option<String>,
    /// Optimiser steps taken.
    pub steps: u64,
    /// Positions trained on, repeats included.
    pub positions: u64,
    /// Validation scores, by name.
    pub scores: BTreeMap<String, f64>,
}

#[derive(Serialize, Deserialize)]
struct Header {
    architecture: Architecture,
    provenance: Provenance,
}

/// A network whose weights are known to fit its architecture and to be finite.
#[derive(Clone, Debug)]
pub struct Model {
    architecture: Architecture,
    graph: Graph,
    weights: Arrays,
    /// Where it came from.
    pub provenance: Provenance,
}

impl Model {
    /// # Errors
    /// When a weight is missing, left over, of the wrong shape or not finite.
    pub fn new(architecture: Architecture, weights: Arrays, provenance: Provenance) -> Result<Self> {
        let graph = architecture.graph()?;
        for wanted in graph.weights() {
            let name = &wanted.name;
            let problem = match weights.get(name) {
                None => format!("{name} is missing"),
                Some(array) if array.shape() != wanted.shape => {
                    format!("{name} is {:?}, not {:?}", array.shape(), wanted.shape)
                }
                Some(array) if !array.values().iter().all(|value| value.is_finite()) => {
                    format!("{name} is not finite")
                }
                Some(_) => continue,
            };
            return Err(Error::Weights(problem));
        }
        if let Some(extra) = weights.keys().find(|name| graph.weights().all(|wanted| wanted.name != **name)) {
            return Err(Error::Weights(format!("{} has no place in it", extra.escape_debug())));
        }
        Ok(Model { architecture, graph, weights, provenance })
    }

    /// An untrained network. A seed gives the same weights on every machine and device.
    pub fn random(architecture: Architecture, seed: u64) -> Result<Self> {
        let mut rng = rand_pcg::Pcg64Mcg::seed_from_u64(seed);
        let mut weights = Arrays::new();
        for weight in architecture.graph()?.weights() {
            let bound = (weight.shape[1..].iter().product::<usize>() as f32).sqrt().recip();
            let values = (0..weight.shape.iter().product()).map(|_| match weight.init {
                Init::Fill(value) => value,
                Init::FanIn => rng.random_range(-bound..bound),
            });
            weights.insert(weight.name.clone(), Array::new(weight.shape.clone(), values.collect()));
        }
        Model::new(architecture, weights, Provenance::default())
    }

    /// Reads a model file, or the model of a run folder.
    pub fn load(path: &Path) -> Result<Self> {
        let path = if path.is_dir() { path.join(MODEL_FILE) } else { path.to_owned() };
        let read = || {
            // Look at the start first, in case this is a dataset of many gigabytes.
            let (mut file, mut bytes) = (File::open(&path)?, Vec::new());
            file.by_ref().take(16).read_to_end(&mut bytes)?;
            if could_begin(&bytes) {
                file.read_to_end(&mut bytes)?;
            }
            Ok(bytes)
        };
        read()
            .map_err(Error::Io)
            .and_then(|bytes| Model::from_bytes(&bytes))
            .map_err(|error| error.in_file(path))
    }

    /// Reads a model file's content.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (Header { architecture, provenance }, weights) = FILE.read(bytes)?;
        Model::new(architecture, weights, provenance)
    }

    /// The content of its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        FILE.write(
            &Header { architecture: self.architecture.clone(), provenance: self.provenance.clone() },
            &self.weights,
        )
    }

    /// Its shape.
    pub fn architecture(&self) -> &Architecture {
        &self.architecture
    }

    /// Its operations, with the weights by name.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// Its weights.
    pub fn weights(&self) -> &Arrays {
        &self.weights
    }

    /// The number of trainable values.
    pub fn parameters(&self) -> usize {
        let trainable = self.graph.weights().filter(|weight| weight.role != Role::Statistic);
        trainable.map(|weight| weight.shape.iter().product::<usize>()).sum()
    }
}
