//! The numbers that a network is trained, run or exported in.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::IntoEnumIterator;

/// The type of a network's weights and activations.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumIter,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Precision {
    /// 32-bit floats, as it was saved.
    #[default]
    Fp32,
    /// 16-bit floats with a small range. Training in them scales the loss.
    Fp16,
    /// 16-bit floats with the range of 32, and coarser steps.
    Bf16,
    /// 16-bit integers in the products, each row with its own scale. Only the native runtime has them.
    Int16,
    /// Bytes in the large layers, scaled to fit some real positions. Nothing trains in it.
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
        Precision::iter()
            .find(|precision| precision.to_string().eq_ignore_ascii_case(name))
            .ok_or("use fp32, fp16, bf16, int16 or int8")
    }
}
