//! An architecture with its weights and its history, and the file that holds them.

use std::collections::BTreeMap;
use std::num::NonZeroU16;
use std::sync::Arc;

use chessmarro_chess::{BEST_PLAY, TOP_RATING};
use chessmarro_engine::lookahead::{Lookahead, Reranker};
use chessmarro_network::features::{InputSet, InputSets};
use chessmarro_network::graph::{Graph, Init, Role, Weight};
use chessmarro_network::{Array, Arrays, Precision, Storage, Takes};
use rand::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use crate::architecture::{Architecture, Design, OnnxFile, Original};
use crate::error::{Error, Result};
use crate::lookahead;
use crate::provenance::{Heads, Provenance};
use crate::tensor_file::Kind;

/// The newest model format that this build reads. [`Architecture::format_version`] is the one it writes.
pub const FORMAT_VERSION: u64 = 3;
/// The first that can hold a re-ranker.
const WITH_RERANKER: u64 = 3;
/// The model's name within a run folder.
pub const MODEL_FILE: &str = "model.safetensors";
/// It takes that file's place in the run of someone's own PyTorch module.
pub const MODULE_FILE: &str = "module.onnx";

const FILE: Kind = Kind {
    key: "chessmarro.model",
    version: FORMAT_VERSION,
};

#[derive(Serialize, Deserialize)]
struct Header {
    architecture: Architecture,
    provenance: Provenance,
    /// The fingerprint of each input set that it reads, by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    inputs: BTreeMap<String, String>,
}

/// One of our ONNX exports, which a model was read from.
#[derive(Clone, Debug)]
pub struct OnnxExport {
    pub bytes: Arc<[u8]>,
    pub takes: Takes,
    /// Its activations are then rounded too, so the file itself has to be run.
    pub is_int8: bool,
}

/// A network whose weights are known to fit its architecture and to be finite.
#[derive(Clone, Debug)]
pub struct Model {
    architecture: Architecture,
    graph: Graph,
    weights: Arrays,
    has_chosen_rating: bool,
    /// Whether it is an original network whose file does not say how it is shown Black's positions.
    pub is_mirror_unknown: bool,
    pub export: Option<OnnxExport>,
    pub provenance: Provenance,
    /// If one was fitted to it. It is no part of the network, and only [lookahead](Self::lookahead) reads it.
    pub reranker: Option<Reranker>,
}

impl Model {
    /// # Errors
    /// When a weight is missing, left over, of the wrong shape or not finite.
    pub fn new(architecture: Architecture, weights: Arrays, provenance: Provenance) -> Result<Self> {
        let graph = architecture.graph()?;
        check_shapes(
            &graph,
            weights.iter().map(|(name, array)| (name.as_str(), array.shape())),
        )?;
        if let Some((name, _)) = weights.iter().find(|(_, array)| {
            array
                .values()
                .iter()
                .fold(false, |found, x| found | !x.is_finite())
        }) {
            return Err(Error::Weights(format!("{name} is not finite")));
        }
        Ok(Model {
            architecture,
            graph,
            weights,
            has_chosen_rating: false,
            is_mirror_unknown: false,
            export: None,
            reranker: None,
            provenance,
        })
    }

    /// An untrained network. A seed gives the same weights on every machine and device.
    pub fn random(architecture: Architecture, seed: u64) -> Result<Self> {
        let mut rng = rand_pcg::Pcg64Mcg::seed_from_u64(seed);
        let mut weights = Arrays::new();
        for weight in architecture.graph()?.weights() {
            let bound = (weight.shape[1..].iter().product::<usize>() as f32)
                .sqrt()
                .recip();
            let values = (0..weight.shape.iter().product()).map(|_| match weight.init {
                Init::Fill(value) => value,
                Init::FanIn => rng.random_range(-bound..bound),
            });
            weights.insert(
                weight.name.clone(),
                Array::new(weight.shape.clone(), values.collect()),
            );
        }
        Model::new(architecture, weights, Provenance::default())
    }

    /// The same weights, shown Black's positions mirrored or as they are.
    ///
    /// # Errors
    /// Unless it is one of the original project's networks.
    pub fn with_mirror(self, mirror: bool) -> Result<Self> {
        let Architecture::Original(mut original) = self.architecture.clone() else {
            return Err(Error::MirrorNeedsOriginal);
        };
        if self.export.is_some() && original.mirror == mirror {
            return Ok(self);
        }
        original.mirror = mirror;
        Model::new(Architecture::Original(original), self.weights, self.provenance)
    }

    /// The same weights, assuming this rating where they are given none. It may be [`BEST_PLAY`].
    ///
    /// # Errors
    /// Unless the network is rating-aware.
    pub fn with_rating(self, rating: NonZeroU16) -> Result<Self> {
        if let Some(fixed) = self.fixed_rating() {
            return (fixed == rating.get())
                .then_some(self)
                .ok_or(Error::RatingIsFixed);
        }
        let takes_sets = self.takes().input_sets;
        match self.architecture {
            Architecture::Tower(mut tower) if tower.rating > 0 => {
                let is_best = rating.get() == BEST_PLAY;
                tower.rating = if is_best { TOP_RATING } else { rating.get() };
                tower.assumes_best_play = is_best && takes_sets && tower.inputs.contains(InputSet::BestPlay);
                Ok(Model {
                    has_chosen_rating: true,
                    export: self.export,
                    reranker: self.reranker,
                    ..Model::new(Architecture::Tower(tower), self.weights, self.provenance)?
                })
            }
            Architecture::Onnx(mut file) if file.rating.is_some() => {
                file.rating = Some(if rating.get() == BEST_PLAY {
                    TOP_RATING
                } else {
                    rating.get()
                });
                Ok(Model {
                    has_chosen_rating: true,
                    ..Model::new(Architecture::Onnx(file), self.weights, self.provenance)?
                })
            }
            _ => Err(Error::NotRatingAware),
        }
    }

    /// Whether it comes from [`with_rating`](Self::with_rating). No level or search then picks another.
    pub fn has_chosen_rating(&self) -> bool {
        self.has_chosen_rating
    }

    /// Whether it learned both players' ratings and best play, as `starter` did.
    pub fn knows_every_strength(&self) -> bool {
        self.input_sets().contains(InputSet::BestPlay)
    }

    /// The inputs that its file has, of those that the network reads.
    pub fn takes(&self) -> Takes {
        self.export.as_ref().map_or(Takes::ALL, |export| export.takes)
    }

    /// What it can be told of the game around a position.
    pub fn input_sets(&self) -> InputSets {
        let sets = self.takes().input_sets.then(|| self.graph.input_spec.sets());
        sets.unwrap_or_default()
    }

    /// Whether it can be told whom to play like.
    pub fn is_rating_aware(&self) -> bool {
        self.default_rating().is_some()
    }

    /// With its own re-ranker, or else the shipped one.
    pub fn lookahead(&self) -> Lookahead {
        Lookahead {
            reranker: self
                .reranker
                .clone()
                .unwrap_or_else(|| lookahead::SHIPPED.clone()),
            assumed_rating: self.graph().rating(),
        }
    }

    /// If it takes a rating, the one that it is given where none is known.
    pub fn default_rating(&self) -> Option<u16> {
        self.graph.rating().filter(|_| self.takes().rating)
    }

    /// Whom it plays like when it is told no rating. It may be [`BEST_PLAY`].
    pub fn assumed_rating(&self) -> Option<u16> {
        match &self.architecture {
            Architecture::Tower(tower) if tower.assumes_best_play => Some(BEST_PLAY),
            _ => self.graph.rating(),
        }
    }

    /// That rating, if its file takes no other.
    pub fn fixed_rating(&self) -> Option<u16> {
        self.assumed_rating().filter(|_| !self.takes().rating)
    }

    /// The outputs that it has, and that were trained. For an [`onnx_file`](Self::onnx_file), only running it tells.
    pub fn heads(&self) -> Heads {
        let has_value_head = !matches!(
            self.architecture,
            Architecture::Original(Original {
                design: Design::Widening { value_head: false },
                ..
            })
        );
        // An older file does not say. A head that had no target still has the biases of 0 that it began with.
        let has_learned = |bias: &str| {
            let is_zero = self
                .weights()
                .get(bias)
                .is_some_and(|bias| bias.values().iter().all(|&cell| cell == 0.0));
            self.provenance.steps == 0 || !is_zero
        };
        let trained = self.provenance.trained_heads.unwrap_or_else(|| Heads {
            policy: has_learned("policy.query.bias"),
            value: has_learned("value.out.bias"),
        });
        Heads {
            value: trained.value && has_value_head,
            ..trained
        }
    }

    /// Reads a model file's content.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        FILE.read(bytes, |header: Header, mut weights| {
            let reranker = lookahead::take_from(&mut weights)?;
            let mut model = Model::new(header.architecture, weights, header.provenance)?;
            model.reranker = reranker;
            let differs = |set: &InputSet| header.inputs.get(&set.to_string()) != Some(&set.fingerprint());
            match model.graph.input_spec.sets().iter().find(differs) {
                Some(set) => Err(Error::OtherEncoding(set)),
                None => Ok(model),
            }
        })
    }

    /// The content of its file, which is ONNX if it has an [`onnx_file`](Self::onnx_file).
    pub fn to_bytes(&self) -> Vec<u8> {
        self.to_bytes_as(Storage::F32)
    }

    /// Likewise, with the weights held in so many bits.
    pub fn to_bytes_as(&self, storage: Storage) -> Vec<u8> {
        if let Some(file) = self.onnx_file() {
            return file.bytes.to_vec();
        }
        let (kind, header) = self.header();
        let Some(reranker) = &self.reranker else {
            return kind.write(&header, &self.weights, storage);
        };
        let mut arrays = self.weights.clone();
        arrays.insert(lookahead::ARRAY.to_owned(), lookahead::array_of(reranker));
        let version = kind.version.max(WITH_RERANKER);
        Kind { version, ..kind }.write(&header, &arrays, storage)
    }

    fn header(&self) -> (Kind, Header) {
        let sets = self.graph.input_spec.sets().iter();
        let header = Header {
            architecture: self.architecture.clone(),
            provenance: self.provenance.clone(),
            inputs: sets.map(|set| (set.to_string(), set.fingerprint())).collect(),
        };
        let version = self.architecture.format_version();
        (Kind { version, ..FILE }, header)
    }

    /// The hash of its weights and its settings. Stored tournaments and reviews hold it, so it leaves out what
    /// a model has come to be given since: its file's checksum, and the name and licence of a well-known network.
    pub fn identity(&self) -> u64 {
        if self.onnx_file().is_some() {
            return self.fingerprint();
        }
        let (kind, mut header) = self.header();
        header.provenance.name = None;
        header.provenance.license = None;
        xxh3_64(&kind.write_unchecked(&header, &self.weights))
    }

    /// If it was built elsewhere. It then has no weights of ours, and its graph is empty.
    pub fn onnx_file(&self) -> Option<&OnnxFile> {
        match &self.architecture {
            Architecture::Onnx(file) => Some(file),
            _ => None,
        }
    }

    /// The ONNX file, and its precision, if that has to be run as it is: one that was built elsewhere, or our export in
    /// int8.
    pub fn file_to_run(&self) -> Option<(&[u8], Precision)> {
        let int8 = self.export.as_ref().filter(|export| export.is_int8);
        let foreign = self.onnx_file().map(|file| (&*file.bytes, Precision::Fp32));
        foreign.or(int8.map(|export| (&*export.bytes, Precision::Int8)))
    }

    /// The hash of its weights. It is the same for every file that holds them.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = Xxh3Default::new();
        hasher.update(self.onnx_file().map_or(&[], |file| &file.bytes));
        for array in self.weights.values() {
            hasher.update(&array.to_le_bytes(Storage::F32));
        }
        hasher.digest()
    }

    /// Whether it reads more than the position and the mover's rating.
    pub fn reads_context(&self) -> bool {
        !self.input_sets().is_empty()
    }

    pub fn architecture(&self) -> &Architecture {
        &self.architecture
    }

    /// Its operations, with the weights by name.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    pub fn weights(&self) -> &Arrays {
        &self.weights
    }

    /// The number of trainable values.
    pub fn parameters(&self) -> usize {
        if let Some(file) = self.onnx_file() {
            return file.parameters;
        }
        let trainable = self
            .graph
            .weights()
            .filter(|weight| weight.role != Role::Statistic);
        trainable
            .map(|weight| weight.shape.iter().product::<usize>())
            .sum()
    }
}

/// Fails unless these are the names and the shapes of the graph's weights.
pub(crate) fn check_shapes<'a>(
    graph: &Graph,
    found: impl Iterator<Item = (&'a str, &'a [usize])>,
) -> Result<()> {
    let mut found: BTreeMap<_, _> = found.collect();
    for Weight {
        name, shape: wanted, ..
    } in graph.weights()
    {
        match found.remove(name.as_str()) {
            None => return Err(Error::Weights(format!("{name} is missing"))),
            Some(shape) if shape != wanted => {
                return Err(Error::Weights(format!("{name} is {shape:?}, not {wanted:?}")));
            }
            Some(_) => {}
        }
    }
    found.keys().next().map_or(Ok(()), |extra| {
        Err(Error::Weights(format!(
            "{} has no place in it",
            extra.escape_debug()
        )))
    })
}
