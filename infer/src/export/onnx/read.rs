//! A file that [`super::write`] has just made, as a graph again, so that it can be checked.

use std::collections::HashMap;

use chessmarro_model::Array;
use chessmarro_model::graph::{Graph, Op, Ports};
use prost::Message;

use super::{BINARY, UNARY, proto};
use crate::error::{Error, Result};

/// `rating` is what its second input is given, if it has one.
pub fn read(bytes: &[u8], rating: Option<u16>) -> Result<Graph> {
    let model = proto::Model::decode(bytes).map_err(|error| Error::BadExport(error.to_string()))?;
    graph_of(&model.graph, rating).ok_or_else(|| Error::BadExport("it cannot be read back".to_owned()))
}

fn graph_of(file: &proto::Graph, rating: Option<u16>) -> Option<Graph> {
    let (mut ops, mut nodes, mut integers) =
        (vec![Op::Planes], HashMap::from([("planes", 0)]), HashMap::new());
    if let Some(rating) = rating {
        nodes.insert("elo", ops.len());
        ops.push(Op::Rating(rating));
    }
    for tensor in &file.initializer {
        if tensor.data_type == proto::INT64 {
            integers.insert(tensor.name.as_str(), tensor.int64_data.as_slice());
        } else {
            let shape = tensor.dims.iter().map(|&length| length as usize).collect();
            nodes.insert(&tensor.name, ops.len());
            ops.push(Op::Constant(Array::from_le_bytes(shape, &tensor.raw_data)?.into()));
        }
    }
    for node in &file.node {
        let input = |i: usize| nodes.get(node.input.get(i)?.as_str()).copied();
        let listed = || integers.get(node.input.get(1)?.as_str()).copied();
        let op = match node.op_type.as_str() {
            "Conv" => {
                let groups = node.attribute.iter().find(|attribute| attribute.name == "group")?.int? as usize;
                Op::Conv { input: input(0)?, weight: input(1)?, bias: input(2), groups }
            }
            "Gemm" => Op::Linear { input: input(0)?, weight: input(1)?, bias: input(2) },
            "Reshape" => {
                Op::Reshape(input(0)?, listed()?.iter().skip(1).map(|&length| length as usize).collect())
            }
            "Gather" => Op::Gather(input(0)?, listed()?.into()),
            "Transpose" => Op::Transpose(input(0)?),
            "Concat" => Op::Concat((0..node.input.len()).map(input).collect::<Option<_>>()?),
            "ReduceMean" => Op::BoardMean(input(0)?),
            name => match UNARY.iter().find(|known| known.1 == name) {
                Some(&(function, _)) => Op::Unary(function, input(0)?),
                None => Op::Binary(BINARY.iter().find(|known| known.1 == name)?.0, input(0)?, input(1)?),
            },
        };
        nodes.insert(node.output.first()?, ops.len());
        ops.push(op);
    }
    Some(Graph::from_ops(ops, Ports { input: 0, policy: *nodes.get("policy")?, value: *nodes.get("value")? }))
}
