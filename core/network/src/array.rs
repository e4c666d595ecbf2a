//! A tensor with no library behind it.

use std::collections::BTreeMap;
use std::sync::Arc;

use half::f16;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_bytes::ByteBuf;

pub type Arrays = BTreeMap<String, Array>;

/// How a file holds numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Storage {
    /// As they are.
    #[default]
    F32,
    /// Rounded to 16 bits.
    F16,
}

/// 32-bit floats in row-major order. Clones share them.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    shape: Vec<usize>,
    values: Arc<Vec<f32>>,
}

impl Array {
    /// # Panics
    /// If the number of values does not fit the shape.
    pub fn new(shape: impl Into<Vec<usize>>, values: Vec<f32>) -> Self {
        let shape = shape.into();
        assert_eq!(
            shape.iter().product::<usize>(),
            values.len(),
            "values for shape {shape:?}"
        );
        Array {
            shape,
            values: values.into(),
        }
    }

    /// Reads little-endian bytes; `None` if they do not fit the shape.
    pub fn from_le_bytes(shape: Vec<usize>, bytes: &[u8], storage: Storage) -> Option<Self> {
        let each: usize = if storage == Storage::F16 { 2 } else { 4 };
        let expected = shape
            .iter()
            .try_fold(each, |size, &length| size.checked_mul(length))?;
        let values = || match storage {
            Storage::F32 => bytes
                .as_chunks()
                .0
                .iter()
                .copied()
                .map(f32::from_le_bytes)
                .collect(),
            Storage::F16 => bytes
                .as_chunks()
                .0
                .iter()
                .map(|&half| f16::from_le_bytes(half).to_f32())
                .collect(),
        };
        (expected == bytes.len()).then(|| Array {
            shape,
            values: Arc::new(values()),
        })
    }

    /// The values as little-endian bytes.
    pub fn to_le_bytes(&self, storage: Storage) -> Vec<u8> {
        match storage {
            Storage::F32 => self.values.iter().flat_map(|value| value.to_le_bytes()).collect(),
            Storage::F16 => self
                .values
                .iter()
                .flat_map(|&value| f16::from_f32(value).to_le_bytes())
                .collect(),
        }
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    #[inline]
    pub fn values(&self) -> &[f32] {
        &self.values
    }
}

/// In 16 bits where that loses nothing, as for a model that was stored so.
impl Serialize for Array {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let fits = self
            .values
            .iter()
            .all(|&value| f16::from_f32(value).to_f32() == value);
        let storage = if fits { Storage::F16 } else { Storage::F32 };
        (&self.shape, storage, ByteBuf::from(self.to_le_bytes(storage))).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Array {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (shape, storage, bytes): (_, _, &[u8]) = Deserialize::deserialize(deserializer)?;
        Array::from_le_bytes(shape, bytes, storage)
            .ok_or_else(|| de::Error::custom("values of another shape"))
    }
}
