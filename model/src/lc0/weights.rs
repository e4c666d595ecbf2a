//! Lc0's tensors under our names. Its boards have row 0 on the near side, so each is turned over.

use chessmarro_network::features::lc0::{DIGITS, FIRST_DIGIT, LOGIT_PLANES};
use chessmarro_network::graph::{Graph, NORM_EPSILON};
use chessmarro_network::{Array, Arrays};

use super::moves::{CLASSICAL_LOGITS, CONVOLUTIONAL_CHANNELS, channel_of, classical_logits};
use super::proto::{self, Convolution, Layer};
use crate::architecture::Lc0;
use crate::error::{Error, Result};

const INPUT_PLANES: usize = 112;
const FIFTY_MOVES_PLANE: usize = 109;
const ONES_PLANE: usize = 111;

/// The sizes, as the tensors' lengths give them. [`rename`] finds any tensor that does not agree.
pub fn architecture(file: &proto::Weights) -> Lc0 {
    let channels = file.input.weights.count() / (9 * INPUT_PLANES);
    let planes_of = |layer: &Convolution| layer.weights.count() / channels.max(1);
    let gate = file.blocks.first().and_then(|block| block.gate.as_ref());
    Lc0 {
        blocks: file.blocks.len(),
        channels,
        gate_channels: gate.map_or(0, |gate| gate.squeeze_biases.count()),
        policy_planes: if file.policy_hidden.is_some() {
            0
        } else {
            planes_of(&file.policy)
        },
        value_planes: planes_of(&file.value),
        value_width: file.value_hidden_biases.count(),
        outcomes: file.value_biases.count() == 3,
    }
}

pub fn rename(file: &proto::Weights, sizes: &Lc0, graph: &Graph) -> Result<Arrays> {
    let mut out = Renamed {
        graph,
        arrays: Arrays::new(),
    };
    out.convolution("stem", &file.input, 3, with_digit_planes)?;
    for (number, block) in file.blocks.iter().enumerate() {
        let name = format!("blocks.{number}");
        out.convolution(&format!("{name}.first"), &block.first, 3, |kernels| kernels)?;
        out.convolution(&format!("{name}.second"), &block.second, 3, |kernels| kernels)?;
        let Some(gate) = &block.gate else { continue };
        out.linear(
            &format!("{name}.squeeze"),
            gate.squeeze_weights.values(),
            gate.squeeze_biases.values(),
        )?;
        let [scales, shifts] = halves(&gate.excite_weights);
        let [scale_biases, shift_biases] = halves(&gate.excite_biases);
        out.linear(&format!("{name}.excite"), scales, scale_biases)?;
        out.linear(&format!("{name}.shift"), shifts, shift_biases)?;
    }

    out.convolution("value", &file.value, 1, |kernels| kernels)?;
    out.linear(
        "value.hidden",
        turned(&file.value_hidden_weights, 8),
        file.value_hidden_biases.values(),
    )?;
    out.linear(
        "value.out",
        file.value_weights.values(),
        file.value_biases.values(),
    )?;
    let (rows, count, weights, biases) = match &file.policy_hidden {
        Some(hidden) => {
            out.convolution("policy", hidden, 3, |kernels| kernels)?;
            let channels = (0..LOGIT_PLANES).map(|plane| Some(channel_of(plane)));
            (
                channels.collect(),
                CONVOLUTIONAL_CHANNELS,
                turned(&file.policy.weights, 3),
                &file.policy.biases,
            )
        }
        None => {
            out.convolution("policy", &file.policy, 1, |kernels| kernels)?;
            (
                classical_logits(),
                CLASSICAL_LOGITS,
                turned(&file.policy_weights, 8),
                &file.policy_biases,
            )
        }
    };
    let row_len = (64 * sizes.policy_planes).max(if file.policy_hidden.is_some() {
        9 * sizes.channels
    } else {
        0
    });
    if weights.len() != count * row_len || biases.count() != count {
        return Err(misshapen("the policy head"));
    }
    out.linear(
        "policy.out",
        pick_rows(&weights, row_len, &rows),
        pick_rows(&biases.values(), 1, &rows),
    )?;
    Ok(out.arrays)
}

struct Renamed<'a> {
    graph: &'a Graph,
    arrays: Arrays,
}

impl Renamed<'_> {
    fn put(&mut self, name: String, values: Vec<f32>) -> Result<()> {
        let weight = self.graph.weights().find(|weight| weight.name == name);
        let weight = weight.filter(|weight| weight.shape.iter().product::<usize>() == values.len());
        let shape = weight.ok_or_else(|| misshapen(&name))?.shape.clone();
        self.arrays.insert(name, Array::new(shape, values));
        Ok(())
    }

    fn linear(&mut self, name: &str, weights: Vec<f32>, biases: Vec<f32>) -> Result<()> {
        self.put(format!("{name}.weight"), weights)?;
        self.put(format!("{name}.bias"), biases)
    }

    /// With its norm. What the file leaves out changes nothing, and a bias goes into the mean.
    fn convolution(
        &mut self,
        name: &str,
        layer: &Convolution,
        side: usize,
        change: fn(Vec<f32>) -> Vec<f32>,
    ) -> Result<()> {
        self.put(
            format!("{name}.conv.weight"),
            change(turned(&layer.weights, side)),
        )?;
        let channels = self.arrays[&format!("{name}.conv.weight")].shape()[0];
        let or_else = |part: &Layer, neutral: f32| match part.count() {
            0 => vec![neutral; channels],
            _ => part.values(),
        };
        let means = or_else(&layer.means, 0.0);
        let biases = or_else(&layer.biases, 0.0);
        let means = means.iter().zip(biases).map(|(mean, bias)| mean - bias);
        self.put(format!("{name}.norm.running_mean"), means.collect())?;
        self.put(
            format!("{name}.norm.running_var"),
            or_else(&layer.variances, 1.0 - NORM_EPSILON),
        )?;
        self.linear(
            &format!("{name}.norm"),
            or_else(&layer.scales, 1.0),
            or_else(&layer.shifts, 0.0),
        )
    }
}

fn misshapen(name: &str) -> Error {
    Error::Damaged(format!("{name} is missing or has the wrong size"))
}

/// The values, with the rows of each square of this side in the other order.
fn turned(layer: &Layer, side: usize) -> Vec<f32> {
    let values = layer.values();
    let rows = values.chunks(side * side).flat_map(|square| square.rchunks(side));
    rows.flatten().copied().collect()
}

fn halves(layer: &Layer) -> [Vec<f32>; 2] {
    let mut first = layer.values();
    let second = first.split_off(first.len() / 2);
    [first, second]
}

/// Zeros where there is no row to take.
fn pick_rows(values: &[f32], len: usize, rows: &[Option<usize>]) -> Vec<f32> {
    let mut picked = vec![0.0; rows.len() * len];
    for (out, row) in picked.chunks_mut(len.max(1)).zip(rows) {
        if let Some(row) = row {
            out.copy_from_slice(&values[row * len..][..len]);
        }
    }
    picked
}

/// The first layer's kernels for our planes. Each digit of the fifty-move count gets the count's kernel
/// times that digit's worth, and the plane that Lc0 leaves empty goes.
fn with_digit_planes(kernels: Vec<f32>) -> Vec<f32> {
    let mut out = Vec::new();
    for output in kernels.chunks_exact(9 * INPUT_PLANES) {
        let kernel_of = |plane: usize| &output[9 * plane..][..9];
        out.extend_from_slice(&output[..9 * FIRST_DIGIT]);
        for digit in 0..DIGITS {
            let worth = (1 << digit) as f32;
            out.extend(kernel_of(FIFTY_MOVES_PLANE).iter().map(|weight| weight * worth));
        }
        out.extend_from_slice(kernel_of(ONES_PLANE));
    }
    out
}
