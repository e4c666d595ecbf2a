//! A folded graph as ONNX, mostly one operator for each operation.

use chessmarro_data::encoding::{PLANES, POLICY_SIZE};
use chessmarro_model::Array;
use chessmarro_model::graph::{Graph, Node, Op, Unary};
use prost::Message;

use super::{BINARY, UNARY, proto};
use crate::error::{Error, Result};
use crate::export::with_batch;

/// Old enough for onnxruntime-web and OpenVINO, and for the runtimes on school machines.
const OPSET: i64 = 17;
const IR_VERSION: i64 = 8;

pub fn write(graph: &Graph) -> Result<Vec<u8>> {
    let name_of = |node: Node| match node {
        _ if node == graph.outer.input => "planes".to_owned(),
        _ if node == graph.outer.policy => "policy".to_owned(),
        _ if node == graph.outer.value => "value".to_owned(),
        _ if matches!(graph.ops[node], Op::Rating(_)) => "elo".to_owned(),
        _ => format!("x{node}"),
    };
    let mut out = proto::Graph {
        name: "chessmarro".to_owned(),
        initializer: [("zero", 0.0), ("one", 1.0)]
            .map(|(name, value)| floats(name.to_owned(), &Array::new([], vec![value])))
            .into(),
        input: vec![port("planes", &[PLANES, 8, 8])],
        output: vec![port("policy", &[POLICY_SIZE]), port("value", &[1])],
        node: Vec::new(),
    };
    for (node, op) in graph.ops.iter().enumerate() {
        let (name, mut input) = (name_of(node), op.inputs().into_iter().map(name_of).collect::<Vec<_>>());
        let mut integers = |int64_data: Vec<i64>| {
            let (name, dims) = (format!("{name}_integers"), vec![int64_data.len() as i64]);
            input.push(name.clone());
            out.initializer.push(proto::Tensor {
                name,
                dims,
                data_type: proto::INT64,
                int64_data,
                raw_data: Vec::new(),
            });
        };
        let unsupported = || Error::Unsupported(format!("{op:?}"));
        let (op_type, attribute) = match op {
            Op::Planes => continue,
            Op::Rating(_) => {
                out.input.push(port(&name, &[1]));
                continue;
            }
            // This opset has no Mish.
            Op::Unary(Unary::Mish, _) => {
                let mut gate = input[0].clone();
                for op_type in ["Softplus", "Tanh"] {
                    let output = format!("{name}_{op_type}");
                    out.node.push(operator(
                        op_type,
                        vec![std::mem::replace(&mut gate, output.clone())],
                        output,
                        vec![],
                    ));
                }
                input.push(gate);
                ("Mul", vec![])
            }
            Op::Constant(array) => {
                out.initializer.push(floats(name, array));
                continue;
            }
            &Op::Conv { weight, groups, .. } => {
                let size = graph.kernel_size(weight) as i64;
                (
                    "Conv",
                    vec![
                        int("group", groups as i64),
                        ints("kernel_shape", &[size; 2]),
                        ints("pads", &[size / 2; 4]),
                    ],
                )
            }
            Op::Linear { .. } => ("Gemm", vec![int("transB", 1)]),
            Op::Unary(function, _) => {
                if *function == Unary::Saturate {
                    input.extend(["zero", "one"].map(str::to_owned));
                }
                (UNARY.iter().find(|known| known.0 == *function).ok_or_else(unsupported)?.1, vec![])
            }
            Op::Binary(function, ..) => {
                (BINARY.iter().find(|known| known.0 == *function).ok_or_else(unsupported)?.1, vec![])
            }
            Op::Reshape(_, shape) => {
                integers(with_batch(shape));
                ("Reshape", vec![])
            }
            Op::Gather(_, indices) => {
                integers(indices.to_vec());
                ("Gather", vec![int("axis", 1)])
            }
            Op::Transpose(_) => ("Transpose", vec![ints("perm", &[0, 2, 1])]),
            Op::Concat(_) => ("Concat", vec![int("axis", 1)]),
            Op::BoardMean(_) => ("ReduceMean", vec![ints("axes", &[2, 3]), int("keepdims", 0)]),
            _ => return Err(unsupported()),
        };
        out.node.push(operator(op_type, input, name, attribute));
    }
    let model = proto::Model {
        ir_version: IR_VERSION,
        producer_name: "chessmarro".to_owned(),
        producer_version: env!("CARGO_PKG_VERSION").to_owned(),
        opset_import: vec![proto::OperatorSet { domain: String::new(), version: OPSET }],
        graph: out,
    };
    Ok(model.encode_to_vec())
}

fn operator(
    op_type: &str,
    input: Vec<String>,
    output: String,
    attribute: Vec<proto::Attribute>,
) -> proto::Node {
    let name = format!("{op_type}_{output}");
    proto::Node { name, op_type: op_type.to_owned(), input, output: vec![output], attribute }
}

fn floats(name: String, array: &Array) -> proto::Tensor {
    let dims = array.shape().iter().map(|&length| length as i64).collect();
    proto::Tensor {
        name,
        dims,
        data_type: proto::FLOAT,
        int64_data: Vec::new(),
        raw_data: array.to_le_bytes(),
    }
}

fn int(name: &str, value: i64) -> proto::Attribute {
    proto::Attribute { name: name.to_owned(), kind: proto::ATTRIBUTE_INT, int: Some(value), ints: Vec::new() }
}

fn ints(name: &str, values: &[i64]) -> proto::Attribute {
    proto::Attribute { name: name.to_owned(), kind: proto::ATTRIBUTE_INTS, int: None, ints: values.to_vec() }
}

fn port(name: &str, shape: &[usize]) -> proto::ValueInfo {
    let batch = proto::Dimension { value: None, name: Some("batch".to_owned()) };
    let fixed = shape.iter().map(|&length| proto::Dimension { value: Some(length as i64), name: None });
    let shape = proto::Shape { dim: std::iter::once(batch).chain(fixed).collect() };
    proto::ValueInfo {
        name: name.to_owned(),
        kind: proto::Type { tensor: proto::TensorType { element: proto::FLOAT, shape } },
    }
}
