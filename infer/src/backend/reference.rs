//! A graph run in plain Rust, written to be obviously right. It checks the exports and the other
//! back ends.

use chessmarro_chess::Observation;
use chessmarro_chess::encoding::PLANES;
use chessmarro_network::features::{InputSet, Inputs};
use chessmarro_network::graph::{Binary, Graph, GraphIo, NORM_EPSILON, Node, Op, Unary};
use chessmarro_network::{Array, Evaluate, Evaluation};
use ndarray::{Array2, Array3, ArrayD, ArrayView2, ArrayViewD, Axis, CowArray, IxDyn};
use rayon::prelude::*;

use crate::error::{Error, Result};

/// A batch's `[batch, 4096]` logits and `[batch, 1]` values.
pub(crate) type Outputs = [Array; 2];

type Value<'a> = CowArray<'a, f32, IxDyn>;

/// A graph whose weights are all constants.
pub(crate) struct Reference(pub Graph);

impl Evaluate for Reference {
    type Error = Error;

    fn evaluate(&self, observations: &[Observation], out: &mut [Evaluation]) -> Result<()> {
        if observations.is_empty() {
            return Ok(());
        }
        let spec = self.0.input_spec;
        let mut inputs = Inputs::default();
        inputs.encode(spec, observations);
        let features = ArrayD::from_shape_fn(IxDyn(&[inputs.len(), spec.planes(), 8, 8]), |at| {
            let bit = (64 * at[0] + 8 * at[2] + at[3]) * 8 * spec.bytes_per_square() + at[1];
            f32::from(inputs.bytes()[bit / 8] >> (bit % 8) & 1)
        });
        let [logits, values] = self.run(self.0.inner, features.view(), observations)?;
        for (i, (evaluation, logits)) in out
            .iter_mut()
            .zip(logits.values().chunks(logits.shape()[1]))
            .enumerate()
        {
            evaluation.set(
                inputs
                    .legal_logits(i)
                    .iter()
                    .map(|&place| logits[usize::from(place)]),
                values.values()[i],
            );
        }
        Ok(())
    }
}

/// The positions as an export takes them.
pub(crate) fn cells(positions: &[Observation]) -> Array {
    Array::new(
        [positions.len(), PLANES, 8, 8],
        positions
            .iter()
            .flat_map(|observation| observation.planes.cells())
            .map(f32::from)
            .collect(),
    )
}

fn context_planes(set: InputSet, observation: &Observation) -> ArrayD<f32> {
    let planes = set.encode(observation);
    ArrayD::from_shape_fn(IxDyn(&[1, planes.len(), 8, 8]), |at| {
        (planes[at[1]] >> (8 * at[2] + at[3]) & 1) as f32
    })
}

fn in_standard_layout(value: ArrayD<f32>) -> ArrayD<f32> {
    if value.is_standard_layout() {
        value
    } else {
        value.as_standard_layout().into_owned()
    }
}

fn view_of(array: &Array) -> ArrayViewD<'_, f32> {
    ArrayViewD::from_shape(array.shape(), array.values()).expect("an array fits its shape")
}

impl Reference {
    /// Runs the whole network on float planes, as an export does.
    pub fn run_planes(&self, planes: &Array) -> Result<Outputs> {
        self.run(self.0.outer, view_of(planes), &[])
    }

    /// Likewise, with any further inputs that the graph has.
    pub fn run_observed(&self, positions: &[Observation]) -> Result<Outputs> {
        self.run(self.0.outer, view_of(&cells(positions)), positions)
    }

    /// For each of these nodes, up to `most` of its values in each position.
    pub fn observe(&self, positions: &[Observation], nodes: &[Node], most: usize) -> Result<Vec<Vec<f32>>> {
        let thinned = |number: usize, value: &Value| {
            let apart = value.len().div_ceil(most) | 1;
            value
                .iter()
                .copied()
                .skip(number % apart)
                .step_by(apart)
                .collect()
        };
        self.gather(
            self.0.outer,
            view_of(&cells(positions)),
            positions,
            nodes,
            thinned,
        )
    }

    fn run(&self, io: GraphIo, input: ArrayViewD<f32>, observations: &[Observation]) -> Result<Outputs> {
        let (count, whole) = (input.shape()[0], |_, value: &Value| {
            value.iter().copied().collect()
        });
        let mut heads = self.gather(io, input, observations, &[io.policy, io.value], whole)?;
        Ok([0, 1].map(|head| {
            Array::new(
                [count, heads[head].len() / count],
                std::mem::take(&mut heads[head]),
            )
        }))
    }

    /// Runs each position as a batch of one, on rayon's pool, and joins what `pick` takes of each node.
    fn gather(
        &self,
        io: GraphIo,
        input: ArrayViewD<f32>,
        observations: &[Observation],
        nodes: &[Node],
        pick: impl Fn(usize, &Value) -> Vec<f32> + Sync,
    ) -> Result<Vec<Vec<f32>>> {
        let readers = self.0.readers(io);
        let run_one = |(number, position): (usize, ArrayViewD<f32>)| {
            let mut values: Vec<Value> = Vec::new();
            for (node, op) in self.0.ops.iter().enumerate() {
                values.push(match op {
                    _ if node == io.input => position.to_owned().into(),
                    _ if readers[node] == 0 => ArrayD::zeros(IxDyn(&[0])).into(),
                    &Op::Rating(assumed) => {
                        let rating = observations.get(number).map_or(assumed.into(), |observation| {
                            self.0.input_spec.rating(observation, assumed)
                        });
                        ArrayD::from_elem(IxDyn(&[1, 1]), rating).into()
                    }
                    &Op::Context(set) if number < observations.len() => {
                        context_planes(set, &observations[number]).into()
                    }
                    Op::Constant(array) => view_of(array).into(),
                    _ => in_standard_layout(apply(op, &|input| values[input].view())?).into(),
                });
            }
            Ok(nodes
                .iter()
                .map(|&node| pick(number, &values[node]))
                .collect::<Vec<_>>())
        };
        let positions: Vec<_> = input.axis_chunks_iter(Axis(0), 1).collect();
        let picked = positions
            .into_par_iter()
            .enumerate()
            .map(run_one)
            .collect::<Result<Vec<_>>>()?;
        Ok((0..nodes.len())
            .map(|node| {
                picked
                    .iter()
                    .flat_map(|outputs| &outputs[node])
                    .copied()
                    .collect()
            })
            .collect())
    }
}

/// What ONNX's `QuantizeLinear` and `DequantizeLinear` make of a value.
pub(crate) fn quantized(value: f32, step: f32, zero: u8) -> f32 {
    /// A float of this size has no fraction, so adding it rounds to even. Plain x86-64 has no instruction for that.
    const ROUNDER: f32 = 1.5 * (1 << 23) as f32;
    let steps = (value / step).clamp(-f32::from(zero), f32::from(255 - zero));
    (steps + ROUNDER - ROUNDER) * step
}

fn apply<'a>(op: &Op, read: &dyn Fn(Node) -> ArrayViewD<'a, f32>) -> Result<ArrayD<f32>> {
    let per_channel = |node| read(node).insert_axis(Axis(1)).insert_axis(Axis(2));
    Ok(match *op {
        Op::Conv {
            input,
            weight,
            bias,
            groups,
        } => {
            let output = convolve(&read(input), &read(weight), groups);
            if let Some(bias) = bias {
                output + per_channel(bias)
            } else {
                output
            }
        }
        Op::Linear { input, weight, bias } => {
            let [rows, weight] = [input, weight].map(|node| matrix(&read(node), read(node).shape()[0]));
            // A product of matrices would first copy all the weights.
            let output = match rows.nrows() {
                1 => weight.dot(&rows.row(0)).insert_axis(Axis(0)),
                _ => rows.dot(&weight.t()),
            };
            let output = output.into_dyn();
            if let Some(bias) = bias {
                output + read(bias)
            } else {
                output
            }
        }
        Op::BatchNorm {
            input,
            scale,
            shift,
            mean,
            variance,
        } => {
            let deviation = per_channel(variance).mapv(|variance| (variance + NORM_EPSILON).sqrt());
            (&read(input) - &per_channel(mean)) / deviation * per_channel(scale) + per_channel(shift)
        }
        Op::Unary(Unary::Relu, input) => read(input).mapv(|x| x.max(0.0)),
        Op::Unary(Unary::Sigmoid, input) => read(input).mapv(|x| (1.0 + (-x).exp()).recip()),
        Op::Unary(Unary::Tanh, input) => read(input).mapv(f32::tanh),
        Op::Unary(Unary::Mish, input) => read(input).mapv(|x| x * softplus(x).tanh()),
        Op::Unary(Unary::Softplus, input) => read(input).mapv(softplus),
        Op::Unary(Unary::Softmax, input) => {
            let mut shares = read(input).to_owned();
            for mut row in shares.rows_mut() {
                let highest = row.fold(f32::MIN, |highest, &x| highest.max(x));
                row.mapv_inplace(|x| (x - highest).exp());
                row /= row.sum();
            }
            shares
        }
        Op::Unary(Unary::Saturate, input) => read(input).mapv(|x| x.clamp(0.0, 1.0)),
        Op::Unary(Unary::Half, input) => read(input).mapv(|x| half::f16::from_f32(x).to_f32()),
        Op::Quantize { input, step, zero } => read(input).mapv(|x| quantized(x, step, zero)),
        Op::Binary(Binary::Add, left, right) => &read(left) + &read(right),
        Op::Binary(Binary::Sub, left, right) => &read(left) - &read(right),
        Op::Binary(Binary::Mul, left, right) => &read(left) * &read(right),
        Op::Binary(Binary::MatMul, left, right) => {
            let left = read(left);
            let right = read(right);
            let pairs = left.outer_iter().zip(right.outer_iter());
            let mut products = Array3::zeros([left.shape()[0], left.shape()[1], right.shape()[2]]);
            for ((a, b), mut product) in pairs.zip(products.outer_iter_mut()) {
                product.assign(&matrix(&a, a.shape()[0]).dot(&matrix(&b, b.shape()[0])));
            }
            products.into_dyn()
        }
        Op::Reshape(input, ref shape) => {
            let batch = read(input).len() / shape.iter().product::<usize>();
            read(input)
                .to_shape([&[batch], shape.as_slice()].concat())
                .expect("sizes fit")
                .into_owned()
        }
        Op::Transpose(input) => read(input).permuted_axes(IxDyn(&[0, 2, 1])).to_owned(),
        Op::Gather(input, ref indices) => {
            let input = read(input);
            let rows = matrix(&input, input.shape()[1]);
            let mut shape = input.shape().to_vec();
            let picked = Array2::from_shape_fn((indices.len(), rows.ncols()), |(i, cell)| {
                rows[(indices[i] as usize, cell)]
            });
            shape[1] = indices.len();
            picked.into_shape_with_order(shape).expect("sizes fit")
        }
        Op::Concat(ref inputs) => ndarray::concatenate(
            Axis(1),
            &inputs.iter().map(|&input| read(input)).collect::<Vec<_>>(),
        )
        .expect("sizes fit"),
        Op::BoardMean(input) => read(input).sum_axis(Axis(3)).sum_axis(Axis(2)) / 64.0,
        Op::Planes
        | Op::Rating(_)
        | Op::Context(_)
        | Op::Weight(_)
        | Op::Constant(_)
        | Op::Attention(_)
        | Op::Lines(_)
        | Op::PairLogits { .. }
        | Op::CellLogits(_) => {
            return Err(Error::Unsupported(format!("{op:?}")));
        }
    })
}

fn softplus(x: f32) -> f32 {
    x.max(0.0) + (-x.abs()).exp().ln_1p()
}

fn matrix<'a>(array: &ArrayViewD<'a, f32>, rows: usize) -> ArrayView2<'a, f32> {
    array
        .clone()
        .into_shape_with_order((rows, array.len() / rows))
        .expect("values are kept in standard layout")
}

/// One matrix product for each group, over the board shifted once for each cell of the kernel.
fn convolve(input: &ArrayViewD<f32>, weight: &ArrayViewD<f32>, groups: usize) -> ArrayD<f32> {
    let outputs = weight.shape()[0];
    let size = weight.shape()[2];
    let (margin, side) = (size / 2, 7 + size);
    let boards = input.as_slice().expect("values are kept in standard layout");
    let mut padded = vec![0.0; side * side];
    let mut shifted = Vec::with_capacity(boards.len() * size * size);
    for board in boards.chunks(64) {
        for (row, squares) in board.chunks_exact(8).enumerate() {
            padded[(margin + row) * side + margin..][..8].copy_from_slice(squares);
        }
        for corner in (0..size * size).map(|cell| cell / size * side + cell % size) {
            for row in 0..8 {
                shifted.extend_from_slice(&padded[corner + row * side..][..8]);
            }
        }
    }
    let kernels = matrix(weight, outputs);
    let mut output = Array2::zeros((outputs, 64));
    for ((kernels, shifted), mut output) in kernels
        .axis_chunks_iter(Axis(0), outputs / groups)
        .zip(shifted.chunks(shifted.len() / groups))
        .zip(output.axis_chunks_iter_mut(Axis(0), outputs / groups))
    {
        output.assign(
            &kernels.dot(&ArrayView2::from_shape((kernels.ncols(), 64), shifted).expect("sizes fit")),
        );
    }
    output
        .into_shape_with_order(IxDyn(&[1, outputs, 8, 8]))
        .expect("sizes fit")
}
