//! TorchScript, compiled from source that the graph is written out as. Tracing would fix the device
//! and cannot save two outputs through tch; here every tensor is a buffer, which `.to()` moves.

use chessmarro_model::torch::script::{self, Buffer};
use chessmarro_network::graph::{Binary, Graph, Node, Op, Unary, with_batch};
use chessmarro_network::{Array, Storage};

use crate::backend::reference::Outputs;
use crate::error::{Error, Result};

// The operations are open to additions, so a wildcard is needed. This lint lists those that reach it.
#[deny(clippy::wildcard_enum_match_arm)]
pub(super) fn write(graph: &Graph, storage: Storage) -> Result<Vec<u8>> {
    let (cast, back) = if storage == Storage::F16 {
        (".half()", ".float()")
    } else {
        ("", "")
    };
    let rating = graph.rating().map_or("", |_| ", elo: Tensor");
    let mut source = format!("def forward(self, planes: Tensor{rating}) -> Tuple[Tensor, Tensor]:\n");
    let mut buffers = Vec::new();
    let mut buffer = |tensor| {
        buffers.push(tensor);
        format!("self.c{}", buffers.len() - 1)
    };
    let optional = |node: Option<Node>| node.map_or("None".to_owned(), |node| format!("x{node}"));
    for (node, op) in graph.ops.iter().enumerate() {
        let expression = match op {
            Op::Planes => format!("planes{cast}"),
            Op::Rating(_) => format!("elo.reshape([-1, 1]).to(planes.dtype){cast}"),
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
            Op::Binary(Binary::Add, left, right) => format!("x{left} + x{right}"),
            Op::Binary(Binary::Sub, left, right) => format!("x{left} - x{right}"),
            Op::Binary(Binary::Mul, left, right) => format!("x{left} * x{right}"),
            Op::Binary(Binary::MatMul, left, right) => format!("torch.bmm(x{left}, x{right})"),
            Op::Reshape(input, shape) => {
                format!("x{input}.reshape({:?})", with_batch(shape))
            }
            Op::Transpose(input) => format!("x{input}.transpose(1, 2)"),
            Op::Gather(input, indices) => {
                format!("x{input}.index_select(1, {})", buffer(Buffer::Indices(indices)))
            }
            Op::Concat(inputs) => format!(
                "torch.cat([{}], 1)",
                inputs
                    .iter()
                    .map(|input| format!("x{input}, "))
                    .collect::<String>()
            ),
            Op::BoardMean(input) => format!("x{input}.mean([2, 3])"),
            Op::Weight(_) | Op::BatchNorm { .. } | Op::Quantize { .. } | Op::Unary(..) | Op::Binary(..) => {
                return Err(Error::Unsupported(format!("{op:?}")));
            }
            _ => unreachable!("clippy lists any operation that has no arm"),
        };
        source += &format!("    x{node} = {expression}\n");
    }
    source += &format!(
        "    return x{}{back}, x{}{back}\n",
        graph.outer.policy, graph.outer.value
    );
    Ok(script::compile(&source, &buffers)?)
}

pub(super) fn run(file: &[u8], planes: &Array, rating: Option<u16>) -> Result<Outputs> {
    let count = planes.shape()[0];
    let mut inputs = vec![planes.clone()];
    inputs.extend(rating.map(|rating| Array::new([count, 1], vec![rating.into(); count])));
    Ok(script::run(file, &inputs)?)
}
