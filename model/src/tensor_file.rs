//! Named arrays and a versioned JSON header in one safetensors file. Models and checkpoints use it.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::io::Read;

pub use chessmarro_network::Arrays;
use chessmarro_network::{Array, Storage};

use safetensors::{Dtype, SafeTensors, View};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use xxhash_rust::xxh3::Xxh3Default;

use crate::error::{Error, Result};

/// In the header. Files from before it was written have none.
const CHECKSUM: &str = "checksum";

/// What a kind of file is called in the metadata, and its newest version.
#[derive(Clone, Copy, Debug)]
pub struct Kind {
    /// The metadata key. One key holds the whole header, as several would come out in any order
    /// and make equal models differ in their bytes.
    pub key: &'static str,
    /// The version that is written; newer ones are refused.
    pub version: u64,
}

/// An array whose bytes are made only when its turn comes, so that writing holds one copy of a model.
struct Stored<'a>(&'a Array, Storage);

impl View for Stored<'_> {
    fn dtype(&self) -> Dtype {
        if self.1 == Storage::F16 {
            Dtype::F16
        } else {
            Dtype::F32
        }
    }

    fn shape(&self) -> &[usize] {
        self.0.shape()
    }

    fn data(&self) -> Cow<'_, [u8]> {
        self.0.to_le_bytes(self.1).into()
    }

    fn data_len(&self) -> usize {
        self.0.values().len() * self.dtype().bitsize() / 8
    }
}

impl Kind {
    /// The file's bytes.
    pub fn write(self, header: &impl Serialize, arrays: &Arrays, storage: Storage) -> Vec<u8> {
        let mut header = self.header(header);
        let stored = arrays
            .iter()
            .map(|(name, array)| (name.as_str(), array.to_le_bytes(storage)));
        header[CHECKSUM] = checksum(&header, stored).into();
        self.serialize(&header, arrays, storage)
    }

    /// Likewise, as files were before they had a checksum.
    pub(crate) fn write_unchecked(self, header: &impl Serialize, arrays: &Arrays) -> Vec<u8> {
        self.serialize(&self.header(header), arrays, Storage::F32)
    }

    fn header(self, header: &impl Serialize) -> Value {
        let mut header = serde_json::to_value(header).expect("headers are plain data");
        header["version"] = self.version.into();
        header
    }

    fn serialize(self, header: &Value, arrays: &Arrays, storage: Storage) -> Vec<u8> {
        let views = arrays.iter().map(|(name, array)| (name, Stored(array, storage)));
        safetensors::serialize(
            views,
            Some(HashMap::from([(self.key.to_owned(), header.to_string())])),
        )
        .expect("writing to memory")
    }

    /// A file's header alone, unchecked. `None` if it has none of this kind that this version reads.
    pub fn header_in<H: DeserializeOwned>(self, mut file: impl Read) -> Option<H> {
        let mut length = [0; 8];
        file.read_exact(&mut length).ok()?;
        let mut text = Vec::new();
        file.take(u64::from_le_bytes(length))
            .read_to_end(&mut text)
            .ok()?;
        let index: Value = serde_json::from_slice(&text).ok()?;
        let header: Value = serde_json::from_str(index["__metadata__"][self.key].as_str()?).ok()?;
        (header["version"].as_u64()? <= self.version).then(|| serde_json::from_value(header).ok())?
    }

    /// What `build` makes of the header and the arrays. Its errors say more than the checksum's, so they come first.
    ///
    /// # Errors
    /// When the bytes are another kind of file, damaged, or from a newer version.
    pub fn read<H: DeserializeOwned, T>(
        self,
        bytes: &[u8],
        build: impl FnOnce(H, Arrays) -> Result<T>,
    ) -> Result<T> {
        fn damaged(problem: impl ToString) -> Error {
            Error::Damaged(problem.to_string())
        }
        if !could_begin(bytes) {
            return Err(Error::Foreign("it is not safetensors, ONNX or a PyTorch file"));
        }
        let (_, metadata) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
        let header = metadata
            .metadata()
            .as_ref()
            .and_then(|entries| entries.get(self.key));
        let mut header: Value =
            serde_json::from_str(header.ok_or(Error::Foreign("its metadata is not ours"))?)
                .map_err(damaged)?;
        match header["version"].as_u64() {
            Some(version) if version > self.version => return Err(Error::NewerVersion(version)),
            Some(_) => {}
            None => return Err(damaged("it has no format version")),
        }
        let mut arrays = Arrays::new();
        let tensors = SafeTensors::deserialize(bytes).map_err(damaged)?;
        let tensors: BTreeMap<_, _> = tensors.iter().collect();
        for (&name, view) in &tensors {
            let array = match view.dtype() {
                Dtype::F32 => Array::from_le_bytes(view.shape().to_vec(), view.data(), Storage::F32),
                Dtype::F16 => Array::from_le_bytes(view.shape().to_vec(), view.data(), Storage::F16),
                _ => None,
            };
            arrays.insert(
                name.to_owned(),
                array.ok_or_else(|| damaged(format!("{name} is not floats of 32 or 16 bits")))?,
            );
        }
        let noted = header
            .as_object_mut()
            .and_then(|keys| keys.shift_remove(CHECKSUM));
        let stored = tensors.iter().map(|(&name, view)| (name, view.data()));
        let is_intact = noted.is_none_or(|noted| noted == checksum(&header, stored));
        let built = build(serde_json::from_value(header).map_err(damaged)?, arrays)?;
        is_intact.then_some(built).ok_or(Error::Checksum)
    }
}

/// The arrays come in the order of their names.
fn checksum<'a>(header: &Value, arrays: impl Iterator<Item = (&'a str, impl AsRef<[u8]>)>) -> String {
    let mut hasher = Xxh3Default::new();
    hasher.update(header.to_string().as_bytes());
    for (name, bytes) in arrays {
        hasher.update(name.as_bytes());
        hasher.update(bytes.as_ref());
    }
    format!("{:016x}", hasher.digest())
}

/// Whether these could be a safetensors file's first bytes: a header's length, then JSON.
pub(crate) fn could_begin(bytes: &[u8]) -> bool {
    matches!(bytes, [_, _, _, _, 0, 0, 0, 0, b'{', ..])
}
