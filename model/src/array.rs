//! A tensor with no library behind it.

/// 32-bit floats in row-major order.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    shape: Vec<usize>,
    values: Vec<f32>,
}

impl Array {
    /// # Panics
    /// If the number of values does not fit the shape.
    pub fn new(shape: impl Into<Vec<usize>>, values: Vec<f32>) -> Self {
        let shape = shape.into();
        assert_eq!(shape.iter().product::<usize>(), values.len(), "values for shape {shape:?}");
        Array { shape, values }
    }

    /// Reads little-endian bytes; `None` if they do not fit the shape.
    pub fn from_le_bytes(shape: Vec<usize>, bytes: &[u8]) -> Option<Self> {
        let expected = shape.iter().try_fold(4usize, |size, &length| size.checked_mul(length))?;
        let values = || bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
        (expected == bytes.len()).then(|| Array { shape, values: values() })
    }

    /// The values as little-endian bytes.
    pub fn to_le_bytes(&self) -> Vec<u8> {
        self.values.iter().flat_map(|value| value.to_le_bytes()).collect()
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The values.
    pub fn values(&self) -> &[f32] {
        &self.values
    }
}
