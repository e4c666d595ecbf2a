//! An ONNX file as a model, and one that [`super::write`] made as a graph to check it by.

use std::collections::HashMap;

use chessmarro_model::onnx::PROVENANCE_KEY;
use chessmarro_model::{Architecture, Error as ModelError, FORMAT_VERSION, Model, OnnxExport, OnnxFile};
use chessmarro_network::graph::{Graph, GraphIo, Node, Op, Unary};
use chessmarro_network::{Array, Arrays, Storage, Takes};
use prost::Message;

use super::proto;
use super::schema::{BINARY, HEADER_KEY, Header, UNARY, checksum};
use crate::error::{Error, Result};

/// Whether these could be an ONNX file's first bytes: its small version, then another field.
pub fn could_begin(bytes: &[u8]) -> bool {
    matches!(
        bytes,
        [0x08, 1..=0x1f, 0x12 | 0x1a | 0x22 | 0x28 | 0x32 | 0x3a, ..]
    )
}

/// The model with the file's weights, which takes only the file's inputs.
/// A file that we did not write, or that has been changed since, is kept as it is.
pub fn model_of(bytes: &[u8]) -> Result<Model, ModelError> {
    fn damaged(problem: impl ToString) -> ModelError {
        ModelError::Damaged(problem.to_string())
    }
    let file = proto::Model::decode(bytes).map_err(damaged)?;
    let metadata = |key| file.metadata_props.iter().find(|entry| entry.key == key);
    let inputs: Vec<_> = file.graph.input.iter().map(|input| input.name.as_str()).collect();
    let as_it_is = |is_changed_export| {
        let tensors = file.graph.initializer.iter();
        let sizes = tensors.map(|tensor| tensor.shape().into_iter().fold(1, usize::saturating_mul));
        let mut kept = OnnxFile::new(bytes.into(), sizes.fold(0, usize::saturating_add), &inputs);
        kept.is_changed_export = is_changed_export;
        let provenance = metadata(PROVENANCE_KEY).and_then(|entry| serde_json::from_str(&entry.value).ok());
        Model::new(
            Architecture::Onnx(kept),
            Arrays::new(),
            provenance.unwrap_or_default(),
        )
    };
    let Some(header) = metadata(HEADER_KEY) else {
        return as_it_is(false);
    };
    let header: serde_json::Value = serde_json::from_str(&header.value).map_err(damaged)?;
    if let Some(version) = header["version"]
        .as_u64()
        .filter(|&version| version > FORMAT_VERSION)
    {
        return Err(ModelError::NewerVersion(version));
    }
    let header: Header = serde_json::from_value(header).map_err(damaged)?;
    if header.checksum != checksum(&file.graph) {
        return as_it_is(true);
    }
    let constants = constants(&file.graph).ok_or_else(|| damaged("a tensor is unreadable"))?;
    let mut model = Model::from_folded(header.architecture, constants)?;
    let has_input = |name: &str| inputs.contains(&name);
    let takes = Takes {
        rating: has_input("elo"),
        input_sets: model.input_sets().iter().all(|set| has_input(set.into())),
    };
    model.provenance = header.provenance;
    model.export = Some(OnnxExport {
        bytes: bytes.into(),
        takes,
        is_int8: file
            .graph
            .node
            .iter()
            .any(|node| node.op_type == "QuantizeLinear"),
    });
    Ok(model)
}

/// Every tensor of floats, and every one that stands for floats.
fn constants(file: &proto::Graph) -> Option<Arrays> {
    let mut arrays = Arrays::new();
    for tensor in &file.initializer {
        let storage = match tensor.data_type {
            proto::FLOAT => Storage::F32,
            proto::FLOAT16 => Storage::F16,
            _ => continue,
        };
        arrays.insert(
            tensor.name.clone(),
            Array::from_le_bytes(tensor.shape(), &tensor.raw_data, storage)?,
        );
    }
    for node in file.node.iter().filter(|node| node.op_type == "DequantizeLinear") {
        let Some(tensor) = file.tensor(node.input.first()?) else {
            continue;
        };
        let whole: Vec<_> = match tensor.data_type {
            proto::INT8 => tensor
                .raw_data
                .iter()
                .map(|&byte| f32::from(byte as i8))
                .collect(),
            _ => tensor
                .raw_data
                .as_chunks()
                .0
                .iter()
                .map(|&bytes| i32::from_le_bytes(bytes) as f32)
                .collect(),
        };
        let steps = arrays.get(node.input.get(1)?)?.values();
        let rows = whole.chunks(whole.len().checked_div(steps.len())?.max(1));
        let bytes: Vec<_> = rows
            .zip(steps)
            .flat_map(|(row, step)| row.iter().flat_map(move |value| (value * step).to_le_bytes()))
            .collect();
        arrays.insert(
            node.output.first()?.clone(),
            Array::from_le_bytes(tensor.shape(), &bytes, Storage::F32)?,
        );
    }
    Some(arrays)
}

/// The file's operators, rounding as a runtime would. `written` is the graph that it was made from, which
/// says what its inputs are.
pub fn graph_of(bytes: &[u8], written: &Graph) -> Result<Graph> {
    let model = proto::Model::decode(bytes).map_err(|error| Error::BadExport(error.to_string()))?;
    operations(&model.graph, written).ok_or_else(|| Error::BadExport("it cannot be read back".to_owned()))
}

fn operations(file: &proto::Graph, written: &Graph) -> Option<Graph> {
    let inputs = written
        .ops
        .iter()
        .filter_map(|op| Some((op.input_name()?.to_owned(), op.clone())));
    let constants = constants(file)?
        .into_iter()
        .map(|(name, array)| (name, Op::Constant(array.into())));
    let (names, mut ops): (Vec<_>, Vec<_>) = inputs.chain(constants).unzip();
    let mut nodes: HashMap<_, _> = names.iter().map(String::as_str).zip(0..).collect();
    let is_half = file.node.iter().any(|node| node.op_type == "Cast");
    for node in &file.node {
        let output = node.output.first()?.as_str();
        if node.op_type == "DequantizeLinear" {
            // The rounding was done with its `QuantizeLinear`, or it is among the constants.
            nodes.extend(
                nodes
                    .get(node.input.first()?.as_str())
                    .map(|&rounded| (output, rounded)),
            );
            continue;
        }
        ops.push(operation(node, file, &nodes)?);
        if is_half {
            ops.push(Op::Unary(Unary::Half, ops.len() - 1));
        }
        nodes.insert(output, ops.len() - 1);
    }
    Some(Graph::from_ops(
        ops,
        GraphIo {
            input: 0,
            policy: *nodes.get("policy")?,
            value: *nodes.get("value")?,
        },
    ))
}

fn operation(node: &proto::Node, file: &proto::Graph, nodes: &HashMap<&str, Node>) -> Option<Op> {
    let input = |i: usize| nodes.get(node.input.get(i)?.as_str()).copied();
    let stored = |i: usize| file.tensor(node.input.get(i)?);
    Some(match node.op_type.as_str() {
        "Conv" => {
            let groups = node
                .attribute
                .iter()
                .find(|attribute| attribute.name == "group")?
                .int? as usize;
            Op::Conv {
                input: input(0)?,
                weight: input(1)?,
                bias: input(2),
                groups,
            }
        }
        "Gemm" => Op::Linear {
            input: input(0)?,
            weight: input(1)?,
            bias: input(2),
        },
        "Reshape" => Op::Reshape(
            input(0)?,
            stored(1)?
                .int64_data
                .iter()
                .skip(1)
                .map(|&length| length as usize)
                .collect(),
        ),
        "Gather" => Op::Gather(input(0)?, stored(1)?.int64_data.as_slice().into()),
        "Transpose" => Op::Transpose(input(0)?),
        "Concat" => Op::Concat((0..node.input.len()).map(input).collect::<Option<_>>()?),
        "ReduceMean" => Op::BoardMean(input(0)?),
        "Cast" => Op::Unary(Unary::Half, input(0)?),
        "QuantizeLinear" => {
            let step = f32::from_le_bytes(*stored(1)?.raw_data.first_chunk()?);
            Op::Quantize {
                input: input(0)?,
                step,
                zero: *stored(2)?.raw_data.first()?,
            }
        }
        name => match UNARY.iter().find(|known| known.1 == name) {
            Some(&(function, _)) => Op::Unary(function, input(0)?),
            None => Op::Binary(
                BINARY.iter().find(|known| known.1 == name)?.0,
                input(0)?,
                input(1)?,
            ),
        },
    })
}
