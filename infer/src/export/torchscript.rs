//! TorchScript, with the graph written out as its source. Every tensor is a buffer, which `.to()` moves.

use chessmarro_model::script::{self, Buffer};
use chessmarro_network::graph::{Binary, Graph, Node, Op, Unary, with_batch};
use chessmarro_network::{Array, Storage};

use crate::error::{Error, Result};

/// PyTorch's numbers for its types.
const HALF: u8 = 5;
const FLOAT: u8 = 6;

pub(super) fn write(graph: &Graph, storage: Storage) -> Result<Vec<u8>> {
    let cast = |tensor: &str, kind: u8| {
        if storage == Storage::F16 {
            format!("torch.to({tensor}, {kind})")
        } else {
            tensor.to_owned()
        }
    };
    let inputs = graph.input_names();
    let mut statements = Vec::new();
    let mut buffers = Vec::new();
    let mut buffer = |tensor| {
        buffers.push(tensor);
        format!("self.c{}", buffers.len() - 1)
    };
    let optional = |node: Option<Node>| node.map_or("None".to_owned(), |node| format!("x{node}"));
    for (node, op) in graph.ops.iter().enumerate() {
        let expression = match op {
            Op::Planes => cast("planes", HALF),
            Op::Rating(_) => cast(
                "torch.to(torch.reshape(elo, [-1, 1]), ops.prim.dtype(planes))",
                HALF,
            ),
            &Op::Context(set) => cast(set.into(), HALF),
            Op::Constant(array) => buffer(Buffer::Floats(array, storage)),
            &Op::Conv {
                input,
                weight,
                bias,
                groups,
            } => {
                format!(
                    "torch.conv2d(x{input}, x{weight}, {}, [1, 1], {:?}, [1, 1], {groups})",
                    optional(bias),
                    [graph.kernel_size(weight) / 2; 2]
                )
            }
            &Op::Linear { input, weight, bias } => {
                format!("torch.linear(x{input}, x{weight}, {})", optional(bias))
            }
            Op::Unary(Unary::Relu, input) => format!("torch.relu(x{input})"),
            Op::Unary(Unary::Sigmoid, input) => format!("torch.sigmoid(x{input})"),
            Op::Unary(Unary::Tanh, input) => format!("torch.tanh(x{input})"),
            Op::Unary(Unary::Mish, input) => format!("torch.mish(x{input})"),
            Op::Unary(Unary::Softmax, input) => format!("torch.softmax(x{input}, -1)"),
            Op::Unary(Unary::Saturate, input) => format!("torch.clamp(x{input}, 0.0, 1.0)"),
            Op::Binary(Binary::Add, left, right) => format!("torch.add(x{left}, x{right})"),
            Op::Binary(Binary::Sub, left, right) => format!("torch.sub(x{left}, x{right})"),
            Op::Binary(Binary::Mul, left, right) => format!("torch.mul(x{left}, x{right})"),
            Op::Binary(Binary::MatMul, left, right) => format!("torch.bmm(x{left}, x{right})"),
            Op::Reshape(input, shape) => {
                format!("torch.reshape(x{input}, {:?})", with_batch(shape))
            }
            Op::Transpose(input) => format!("torch.transpose(x{input}, 1, 2)"),
            Op::Gather(input, indices) => {
                format!(
                    "torch.index_select(x{input}, 1, {})",
                    buffer(Buffer::Indices(indices))
                )
            }
            Op::Concat(inputs) => format!(
                "torch.cat([{}], 1)",
                inputs
                    .iter()
                    .map(|input| format!("x{input}, "))
                    .collect::<String>()
            ),
            Op::BoardMean(input) => format!("torch.mean(x{input}, [2, 3])"),
            Op::Weight(_)
            | Op::BatchNorm { .. }
            | Op::Quantize { .. }
            | Op::Unary(..)
            | Op::Attention(_)
            | Op::Lines(_)
            | Op::PairLogits { .. }
            | Op::CellLogits(_) => {
                return Err(Error::Unsupported(format!("{op:?}")));
            }
        };
        statements.push(format!("x{node} = {expression}"));
    }
    let [policy, value] =
        [graph.outer.policy, graph.outer.value].map(|node| cast(&format!("x{node}"), FLOAT));
    statements.push(format!("return ({policy}, {value})"));
    Ok(script::write(&inputs, &statements, &buffers))
}

/// The graph with the tensors that its file holds, rounding as the file will. Only PyTorch can compile the
/// source, so the tests check that.
pub(super) fn graph_of(file: &[u8], graph: &Graph, storage: Storage) -> Result<Graph> {
    let unreadable = || Error::BadExport("its tensors cannot be read back".to_owned());
    let mut buffers = script::buffer_bytes(file).map_err(|_| unreadable())?.into_iter();
    let mut graph = graph.clone();
    for op in &mut graph.ops {
        if let Op::Constant(array) = op {
            let read = buffers
                .next()
                .and_then(|bytes| Array::from_le_bytes(array.shape().to_vec(), &bytes, storage));
            *array = read.ok_or_else(unreadable)?.into();
        } else if let Op::Gather(_, indices) = op {
            let bytes = buffers.next().ok_or_else(unreadable)?;
            *indices = bytes
                .as_chunks()
                .0
                .iter()
                .copied()
                .map(i64::from_le_bytes)
                .collect();
        }
    }
    Ok(if storage == Storage::F16 {
        graph.in_half_precision()
    } else {
        graph
    })
}
