//! A model's operations and weights as Python values, for `chessmarro.torch`.

use std::collections::HashMap;

use chessmarro_model::{Error, Heads, Model, Provenance};
use chessmarro_network::Array;
use chessmarro_network::graph::{Node, Op, Role};
use numpy::{PyArray1, PyArrayMethods, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::failed;

/// An operation's kind, the nodes that it reads, and what else that kind needs.
type Operation<'py> = (String, Vec<Node>, Bound<'py, PyAny>);
/// The operations, the policy's node, the value's, and each input set's.
pub type Description<'py> = (Vec<Operation<'py>>, Node, Node, HashMap<Node, &'static str>);
pub type Weights<'py> = HashMap<String, PyReadonlyArrayDyn<'py, f32>>;

pub fn describe<'py>(py: Python<'py>, model: &Model) -> PyResult<Description<'py>> {
    if model.onnx_file().is_some() {
        return Err(failed(Error::OnnxIsClosed("turned into a module")));
    }
    let graph = model.graph().in_primitives();
    let operations = graph.ops.iter().map(|op| {
        let (kind, detail) = kind_and_detail(py, op, model)?;
        Ok((kind, op.inputs(), detail))
    });
    let sets = graph.context.iter().map(|&(set, node)| (node, set.into()));
    Ok((
        operations.collect::<PyResult<_>>()?,
        graph.outer.policy,
        graph.outer.value,
        sets.collect(),
    ))
}

fn kind_and_detail<'py>(py: Python<'py>, op: &Op, model: &Model) -> PyResult<(String, Bound<'py, PyAny>)> {
    let numbers = |array: &Array| PyArray1::from_slice(py, array.values()).reshape(array.shape());
    let nothing = py.None().into_bound(py);
    let (kind, detail) = match op {
        Op::Planes => ("Planes", nothing),
        Op::Rating(assumed) => ("Rating", assumed.into_bound_py_any(py)?),
        Op::Weight(weight) => {
            let kind = if weight.role == Role::Statistic {
                "Statistic"
            } else {
                "Weight"
            };
            let values = numbers(&model.weights()[&weight.name])?;
            (kind, (&weight.name, values).into_bound_py_any(py)?)
        }
        Op::Constant(array) => ("Constant", numbers(array)?.into_any()),
        Op::Conv { groups, .. } => ("Conv", groups.into_bound_py_any(py)?),
        Op::Linear { .. } => ("Linear", nothing),
        Op::BatchNorm { .. } => ("BatchNorm", nothing),
        Op::Unary(function, _) => return Ok((format!("{function:?}"), nothing)),
        Op::Binary(function, ..) => return Ok((format!("{function:?}"), nothing)),
        Op::Reshape(_, shape) => ("Reshape", shape.into_bound_py_any(py)?),
        Op::Transpose(_) => ("Transpose", nothing),
        Op::Gather(_, indices) => ("Gather", PyArray1::from_slice(py, indices).into_any()),
        Op::Concat(_) => ("Concat", nothing),
        Op::BoardMean(_) => ("BoardMean", nothing),
        Op::Attention(_) | Op::Lines(_) | Op::PairLogits { .. } | Op::CellLogits(_) => {
            unreachable!("the graph is in primitives")
        }
        Op::Context(_) | Op::Quantize { .. } => unreachable!("only exports have these"),
    };
    Ok((kind.to_owned(), detail))
}

pub fn file_with(model: &Model, weights: &Weights) -> PyResult<Vec<u8>> {
    let arrays = weights.iter().map(|(name, array)| {
        let values = array.as_array().iter().copied().collect();
        (name.clone(), Array::new(array.shape(), values))
    });
    let name = model
        .provenance
        .name
        .as_deref()
        .unwrap_or("a network that was then changed in PyTorch");
    let provenance = Provenance {
        trained_heads: Some(Heads::BOTH),
        ..model.childs_provenance(name)
    };
    let changed = Model::new(model.architecture().clone(), arrays.collect(), provenance);
    Ok(changed.map_err(failed)?.to_bytes())
}
