//! The part of Lc0's `net.proto` that residual networks use, with its tags.

use prost::Message;

#[derive(Clone, PartialEq, Message)]
pub struct Net {
    #[prost(message, required, tag = "4")]
    pub format: Format,
    #[prost(message, required, tag = "10")]
    pub weights: Weights,
}

#[derive(Clone, PartialEq, Message)]
pub struct Format {
    #[prost(message, required, tag = "2")]
    pub network: NetworkFormat,
}

/// Older files leave some of these at 0.
#[derive(Clone, PartialEq, Message)]
pub struct NetworkFormat {
    #[prost(int32, tag = "1")]
    pub input: i32,
    #[prost(int32, tag = "3")]
    pub structure: i32,
    #[prost(int32, tag = "4")]
    pub policy: i32,
    #[prost(int32, tag = "5")]
    pub value: i32,
    #[prost(int32, tag = "7")]
    pub activation: i32,
}

#[derive(Clone, PartialEq, Message)]
pub struct Weights {
    #[prost(message, required, tag = "1")]
    pub input: Convolution,
    #[prost(message, repeated, tag = "2")]
    pub blocks: Vec<Block>,
    /// The first of the convolutional policy head's two.
    #[prost(message, optional, tag = "11")]
    pub policy_hidden: Option<Convolution>,
    #[prost(message, required, tag = "3")]
    pub policy: Convolution,
    #[prost(message, required, tag = "4")]
    pub policy_weights: Layer,
    #[prost(message, required, tag = "5")]
    pub policy_biases: Layer,
    #[prost(message, required, tag = "6")]
    pub value: Convolution,
    #[prost(message, required, tag = "7")]
    pub value_hidden_weights: Layer,
    #[prost(message, required, tag = "8")]
    pub value_hidden_biases: Layer,
    #[prost(message, required, tag = "9")]
    pub value_weights: Layer,
    #[prost(message, required, tag = "10")]
    pub value_biases: Layer,
}

#[derive(Clone, PartialEq, Message)]
pub struct Block {
    #[prost(message, required, tag = "1")]
    pub first: Convolution,
    #[prost(message, required, tag = "2")]
    pub second: Convolution,
    #[prost(message, optional, tag = "3")]
    pub gate: Option<Gate>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Gate {
    #[prost(message, required, tag = "1")]
    pub squeeze_weights: Layer,
    #[prost(message, required, tag = "2")]
    pub squeeze_biases: Layer,
    /// Those of the scales, and then those of the shifts.
    #[prost(message, required, tag = "3")]
    pub excite_weights: Layer,
    #[prost(message, required, tag = "4")]
    pub excite_biases: Layer,
}

/// Any but the weights may be empty.
#[derive(Clone, PartialEq, Message)]
pub struct Convolution {
    #[prost(message, required, tag = "1")]
    pub weights: Layer,
    #[prost(message, required, tag = "2")]
    pub biases: Layer,
    #[prost(message, required, tag = "3")]
    pub means: Layer,
    /// Lc0 calls these standard deviations.
    #[prost(message, required, tag = "4")]
    pub variances: Layer,
    #[prost(message, required, tag = "5")]
    pub scales: Layer,
    #[prost(message, required, tag = "6")]
    pub shifts: Layer,
}

/// Numbers of 16 bits, evenly spaced from `min` to `max`.
#[derive(Clone, PartialEq, Message)]
pub struct Layer {
    #[prost(float, tag = "1")]
    pub min: f32,
    #[prost(float, tag = "2")]
    pub max: f32,
    #[prost(bytes = "vec", tag = "3")]
    pub bytes: Vec<u8>,
    /// Above 1, the numbers are stored in another way.
    #[prost(int32, tag = "4")]
    pub encoding: i32,
}

impl Layer {
    pub fn count(&self) -> usize {
        self.bytes.len() / 2
    }

    pub fn values(&self) -> Vec<f32> {
        // In 32 bits, a small variance in a wide range would lose most of its digits.
        let step = (f64::from(self.max) - f64::from(self.min)) / f64::from(u16::MAX);
        let value = |bytes: &[u8; 2]| f64::from(self.min) + step * f64::from(u16::from_le_bytes(*bytes));
        self.bytes
            .as_chunks()
            .0
            .iter()
            .map(|bytes| value(bytes) as f32)
            .collect()
    }
}
