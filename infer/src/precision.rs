//! The numbers that a network is run or exported in.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

/// The type of a network's weights and activations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Precision {
    /// 32-bit floats, as it was saved.
    #[default]
    Fp32,
    /// 16-bit floats.
    Fp16,
    /// 16-bit floats with the range of 32, and coarser steps.
    Bf16,
    /// Bytes in the large layers, scaled to fit some real positions.
    Int8,
}

impl Precision {
    /// The share of positions in which a trained network should keep its move.
    pub fn usual_agreement(self) -> f64 {
        if self == Precision::Int8 { 0.97 } else { 0.99 }
    }
}

impl FromStr for Precision {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let all = [Precision::Fp32, Precision::Fp16, Precision::Bf16, Precision::Int8];
        all.into_iter()
            .find(|own| own.to_string().eq_ignore_ascii_case(name))
            .ok_or("use fp32, fp16, bf16 or int8")
    }
}

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
