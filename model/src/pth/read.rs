//! Finds a network among a file's tensors, and works out its architecture from their names.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use chessmarro_network::Array;
use half::{bf16, f16};
use pytorch_reader::{DType, PytorchReader, Tensor};
use serde::de::DeserializeOwned;
use zip::ZipArchive;

use super::names::{ARCHITECTURE_RECORD, PROVENANCE_RECORD, STEP_COUNT};
use crate::architecture::{Architecture, Design, Original};
use crate::error::{Error, Result};
use crate::model::{Model, check_shapes};
use crate::provenance::Provenance;

/// What `DataParallel` and `torch.compile` put into the names.
const WRAPPERS: [&str; 2] = ["module", "_orig_mod"];
/// The first layer of each architecture. What stands before it in a name is the checkpoint's key.
const FIRST_LAYERS: [&str; 3] = ["conv_input.weight", "fcf.weight", "stem.conv.weight"];
/// The keys under which a checkpoint that holds several networks has the trained one.
const USUAL_KEYS: [&str; 4] = ["model_state_dict.", "state_dict.", "model.", "net."];

type Tensors = BTreeMap<String, Tensor>;

/// Whether these could be the first bytes of `torch.save`'s zip archive, or of its older format.
pub(crate) fn could_begin(bytes: &[u8]) -> bool {
    matches!(bytes, [b'P', b'K', 3, 4, ..] | [0x80, 2..=5, ..])
}

pub(crate) fn read(path: &Path) -> Result<Model> {
    let mut archive = open_archive(path)?;
    let recorded: Option<Architecture> = record(archive.as_mut(), ARCHITECTURE_RECORD)?;
    let provenance: Option<Provenance> = record(archive.as_mut(), PROVENANCE_RECORD)?;
    let is_mirror_unknown = recorded.is_none();
    let reader = PytorchReader::new(path).map_err(|error| Error::Damaged(error.to_string()))?;
    let tensors = network_in(reader.into_tensors())?;
    let architecture = recorded.map_or_else(|| architecture_of(&tensors), Ok)?;
    // Before any tensor is read, since a small file can claim a huge one.
    check_shapes(
        &architecture.graph()?,
        tensors
            .iter()
            .map(|(name, tensor)| (name.as_str(), tensor.shape())),
    )?;
    let weights = tensors
        .iter()
        .map(|(name, tensor)| Ok((name.clone(), array_of(tensor)?)));
    let mut model = Model::new(
        architecture,
        weights.collect::<Result<_>>()?,
        provenance.unwrap_or_default(),
    )?;
    model.is_mirror_unknown = is_mirror_unknown;
    archive.as_mut().map_or(Ok(()), check_sums)?;
    Ok(model)
}

/// `None` for PyTorch's older format.
fn open_archive(path: &Path) -> Result<Option<ZipArchive<File>>> {
    let Ok(archive) = ZipArchive::new(File::open(path).map_err(Error::Io)?) else {
        return Ok(None);
    };
    let has = |ending| archive.file_names().flatten().any(|name| name.ends_with(ending));
    if has("/constants.pkl") {
        return Err(Error::Foreign("it is TorchScript, which is only exported"));
    } else if !has("data.pkl") {
        return Err(Error::Foreign("it is a zip archive; unpack it"));
    }
    Ok(Some(archive))
}

fn record<T: DeserializeOwned>(archive: Option<&mut ZipArchive<File>>, name: &str) -> Result<Option<T>> {
    let Some(record) = archive.and_then(|archive| archive.by_name(name).ok()) else {
        return Ok(None);
    };
    serde_json::from_reader(BufReader::new(record.take(1 << 20)))
        .map_err(|error| Error::Damaged(error.to_string()))
}

/// Reading a member to its end checks its sum. PyTorch compresses none, and can be told to write 0 for the sums.
fn check_sums(archive: &mut ZipArchive<File>) -> Result<()> {
    for index in 0..archive.len() {
        if let Ok(mut member) = archive.by_index(index)
            && member.crc32() != 0
            && member.size() == member.compressed_size()
        {
            std::io::copy(&mut member, &mut std::io::sink())
                .map_err(|error| Error::Damaged(error.to_string()))?;
        }
    }
    Ok(())
}

fn network_in(all: impl IntoIterator<Item = (String, Tensor)>) -> Result<Tensors> {
    let unwrapped = |name: &str| {
        name.split('.')
            .filter(|part| !WRAPPERS.contains(part))
            .collect::<Vec<_>>()
            .join(".")
    };
    let all: Tensors = all
        .into_iter()
        .map(|(name, tensor)| (unwrapped(&name), tensor))
        .collect();
    let keys = all
        .keys()
        .filter_map(|name| FIRST_LAYERS.iter().find_map(|layer| name.strip_suffix(layer)));
    let keys: Vec<_> = keys.filter(|key| key.is_empty() || key.ends_with('.')).collect();
    let key = match (&keys[..], USUAL_KEYS.iter().find(|usual| keys.contains(usual))) {
        ([], _) => {
            return Err(Error::Foreign(
                "its tensors are not named as in any Chessmarro network",
            ));
        }
        ([key], _) | (_, Some(key)) => key.to_string(),
        (several, None) => {
            return Err(Error::SeveralNetworks(
                several.join(" ").escape_debug().to_string(),
            ));
        }
    };
    let within = all
        .into_iter()
        .filter_map(|(name, tensor)| Some((name.strip_prefix(&key)?.to_owned(), tensor)));
    Ok(within.filter(|(name, _)| !name.ends_with(STEP_COUNT)).collect())
}

fn architecture_of(tensors: &Tensors) -> Result<Architecture> {
    let has = |name: &str| tensors.contains_key(name);
    let blocks = (0..)
        .take_while(|block| has(&format!("res_tower.{block}.conv1.weight")))
        .count();
    let design = match () {
        () if has("fcf.weight") => Design::Widening {
            value_head: has("fc_value_1.weight"),
        },
        () if has("bn_input.weight") => Design::Plain { blocks },
        () if has("conv_input.weight") => Design::Final { blocks },
        () => {
            return Err(Error::Foreign("it was saved again without its architecture"));
        }
    };
    Ok(Architecture::Original(Original::new(design)))
}

fn array_of(tensor: &Tensor) -> Result<Array> {
    fn floats<const N: usize>(bytes: &[u8], read: impl Fn([u8; N]) -> f32) -> Vec<f32> {
        bytes.as_chunks().0.iter().copied().map(read).collect()
    }
    let bytes = tensor.read().map_err(|error| Error::Damaged(error.to_string()))?;
    let values = match tensor.dtype() {
        DType::F32 => floats(&bytes, f32::from_le_bytes),
        DType::F64 => floats(&bytes, |bytes| f64::from_le_bytes(bytes) as f32),
        DType::F16 => floats(&bytes, |bytes| f16::from_le_bytes(bytes).into()),
        DType::BF16 => floats(&bytes, |bytes| bf16::from_le_bytes(bytes).into()),
        other => {
            return Err(Error::Weights(format!(
                "{} holds {other:?}, not floats",
                tensor.name
            )));
        }
    };
    Ok(Array::new(tensor.shape(), values))
}
