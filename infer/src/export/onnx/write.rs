//! A folded graph as ONNX, mostly one operator for each operation.

use chessmarro_chess::Observation;
use chessmarro_chess::encoding::POLICY_SIZE;
use chessmarro_model::Model;
use chessmarro_network::graph::{Graph, Node, Op, Unary, with_batch};
use chessmarro_network::{Array, Storage};
use prost::Message;

use super::proto::{self, Attribute, Tensor};
use super::quantize::{Plan, Range, rows_as_bytes};
use super::schema::{BINARY, HEADER_KEY, Header, UNARY, checksum};
use crate::error::{Error, Result};

use chessmarro_network::Precision;

/// Old enough for onnxruntime-web and OpenVINO, and for the runtimes on school machines.
const OPSET: i64 = 17;
const IR_VERSION: i64 = 8;

pub fn write(
    model: &Model,
    graph: &Graph,
    precision: Precision,
    calibration: &[Observation],
) -> Result<Vec<u8>> {
    let mut writer = Writer {
        graph,
        plan: if precision == Precision::Int8 {
            Plan::of(graph, calibration)?
        } else {
            Plan::default()
        },
        storage: if precision == Precision::Fp16 {
            Storage::F16
        } else {
            Storage::F32
        },
        out: proto::Graph {
            name: "chessmarro".to_owned(),
            ..Default::default()
        },
    };
    for (name, value) in [("zero", 0.0), ("one", 1.0)] {
        writer
            .out
            .initializer
            .push(Tensor::floats(name, &Array::new([], vec![value]), writer.storage));
    }
    (0..graph.ops.len()).try_for_each(|node| writer.add(node))?;
    writer.output("policy", graph.outer.policy, POLICY_SIZE);
    writer.output("value", graph.outer.value, 1);
    let mut out = writer.out;
    out.initializer
        .retain(|tensor| out.node.iter().any(|node| node.input.contains(&tensor.name)));

    let header = Header {
        version: model.architecture().format_version(),
        architecture: model.architecture().clone(),
        provenance: model.provenance.clone(),
        checksum: checksum(&out),
    };
    let header = proto::Entry {
        key: HEADER_KEY.to_owned(),
        value: serde_json::to_string(&header).expect("plain data"),
    };
    let model = proto::Model {
        ir_version: IR_VERSION,
        producer_name: "chessmarro".to_owned(),
        producer_version: env!("CARGO_PKG_VERSION").to_owned(),
        opset_import: vec![proto::OperatorSet {
            domain: String::new(),
            version: OPSET,
        }],
        graph: out,
        metadata_props: vec![header],
    };
    Ok(model.encode_to_vec())
}

struct Writer<'a> {
    graph: &'a Graph,
    plan: Plan,
    storage: Storage,
    out: proto::Graph,
}

impl Writer<'_> {
    /// In 16 bits the inputs and outputs are casts, and the values behind them have plain names.
    fn name(&self, node: Node) -> String {
        let outer = self.graph.outer;
        let port = match node {
            _ if node == outer.policy => Some("policy"),
            _ if node == outer.value => Some("value"),
            _ => self.graph.ops[node].input_name(),
        };
        let port = port.filter(|_| self.storage == Storage::F32).map(str::to_owned);
        port.or_else(|| self.graph.learned.get(&node).cloned())
            .unwrap_or_else(|| format!("x{node}"))
    }

    fn operator(
        &mut self,
        op_type: &str,
        input: Vec<String>,
        output: &str,
        attribute: Vec<Attribute>,
    ) -> String {
        let name = format!("{op_type}_{output}");
        let op_type = op_type.to_owned();
        self.out.node.push(proto::Node {
            name,
            op_type,
            input,
            output: vec![output.to_owned()],
            attribute,
        });
        output.to_owned()
    }

    fn tensor(&mut self, tensor: Tensor) -> String {
        self.out.initializer.push_mut(tensor).name.clone()
    }

    fn input(&mut self, port: &str, node: Node, shape: &[usize]) {
        self.out.input.push(proto::ValueInfo::batch_of(port, shape));
        if self.storage == Storage::F16 {
            self.operator(
                "Cast",
                vec![port.to_owned()],
                &self.name(node),
                vec![Attribute::one("to", proto::FLOAT16.into())],
            );
        }
    }

    fn output(&mut self, port: &str, node: Node, width: usize) {
        self.out.output.push(proto::ValueInfo::batch_of(port, &[width]));
        if self.storage == Storage::F16 {
            self.operator(
                "Cast",
                vec![self.name(node)],
                port,
                vec![Attribute::one("to", proto::FLOAT.into())],
            );
        }
    }

    fn add(&mut self, node: Node) -> Result<()> {
        let graph = self.graph;
        let name = self.name(node);
        match &graph.ops[node] {
            op if let Some(name) = op.input_name() => self.input(name, node, &self.graph.shapes()[node][1..]),
            Op::Constant(array) => self
                .out
                .initializer
                .push(Tensor::floats(&name, array, self.storage)),
            op => {
                let mut inputs = self.inputs(node);
                let (op_type, attributes) = self.describe(op, &name, &mut inputs)?;
                self.operator(op_type, inputs, &name, attributes);
            }
        }
        if let Some(&Range { step, zero }) = self.plan.ranges.get(&node) {
            let step = self.tensor(Tensor::floats(
                &format!("{name}_step"),
                &Array::new([], vec![step]),
                Storage::F32,
            ));
            let zero = self.tensor(Tensor::raw(
                &format!("{name}_zero"),
                &[],
                proto::UINT8,
                vec![zero],
            ));
            let bytes = self.operator(
                "QuantizeLinear",
                vec![name.clone(), step.clone(), zero.clone()],
                &format!("{name}_bytes"),
                vec![],
            );
            self.operator(
                "DequantizeLinear",
                vec![bytes, step, zero],
                &format!("{name}_rounded"),
                vec![],
            );
        }
        Ok(())
    }

    fn inputs(&mut self, node: Node) -> Vec<String> {
        let nodes = self.graph.ops[node].inputs();
        let is_layer = self.plan.layers.contains(&node);
        let is_rounded = |input: Node| self.plan.results.contains(&input) || is_layer && input == nodes[0];
        let mut names: Vec<_> = nodes
            .iter()
            .map(|&input| self.name(input) + if is_rounded(input) { "_rounded" } else { "" })
            .collect();
        if is_layer {
            self.round_weights(&nodes, &mut names);
        }
        names
    }

    /// Replaces a layer's weights and bias with whole numbers, in the form that runtimes fuse.
    fn round_weights(&mut self, inputs: &[Node], names: &mut [String]) {
        let graph = self.graph;
        let weight = graph
            .constant(inputs[1])
            .expect("the plan's layers have constant weights");
        let (bytes, steps) = rows_as_bytes(weight.values(), weight.shape()[0]);
        names[1] = self.whole_numbers(
            Tensor::raw(&names[1], weight.shape(), proto::INT8, bytes),
            steps.clone(),
        );
        if let Some(bias) = inputs.get(2).and_then(|&bias| graph.constant(bias)) {
            let steps: Vec<_> = steps
                .iter()
                .map(|step| step * self.plan.ranges[&inputs[0]].step)
                .collect();
            let bytes = bias
                .values()
                .iter()
                .zip(&steps)
                .flat_map(|(value, step)| ((value / step).round() as i32).to_le_bytes());
            names[2] = self.whole_numbers(
                Tensor::raw(&names[2], bias.shape(), proto::INT32, bytes.collect()),
                steps,
            );
        }
    }

    fn whole_numbers(&mut self, tensor: Tensor, steps: Vec<f32>) -> String {
        let name = tensor.name.clone();
        let rows = [steps.len()];
        self.out.initializer.retain(|floats| floats.name != name);
        let width = if tensor.data_type == proto::INT8 { 1 } else { 4 };
        let zeros = Tensor::raw(
            &format!("{name}_zeros"),
            &rows,
            tensor.data_type,
            vec![0; width * rows[0]],
        );
        let steps = Tensor::floats(&format!("{name}_steps"), &Array::new(rows, steps), Storage::F32);
        let inputs = [
            Tensor {
                name: format!("{name}_whole"),
                ..tensor
            },
            steps,
            zeros,
        ]
        .map(|part| self.tensor(part));
        self.operator(
            "DequantizeLinear",
            inputs.into(),
            &name,
            vec![Attribute::one("axis", 0)],
        )
    }

    /// An operation's operator and attributes. What else that reads is added to `inputs`.
    fn describe(
        &mut self,
        op: &Op,
        name: &str,
        inputs: &mut Vec<String>,
    ) -> Result<(&'static str, Vec<Attribute>)> {
        let unsupported = || Error::Unsupported(format!("{op:?}"));
        let integers = |values: Vec<i64>| Tensor::integers(&format!("{name}_integers"), values);
        Ok(match op {
            // This opset has no Mish.
            Op::Unary(Unary::Mish, _) => {
                let soft = self.operator("Softplus", inputs.clone(), &format!("{name}_soft"), vec![]);
                inputs.push(self.operator("Tanh", vec![soft], &format!("{name}_gate"), vec![]));
                ("Mul", vec![])
            }
            &Op::Conv { weight, groups, .. } => {
                let size = self.graph.kernel_size(weight) as i64;
                let shape = [
                    Attribute::list("kernel_shape", &[size; 2]),
                    Attribute::list("pads", &[size / 2; 4]),
                ];
                (
                    "Conv",
                    [Attribute::one("group", groups as i64)]
                        .into_iter()
                        .chain(shape)
                        .collect(),
                )
            }
            Op::Linear { .. } => ("Gemm", vec![Attribute::one("transB", 1)]),
            Op::Unary(function, _) => {
                if *function == Unary::Saturate {
                    inputs.extend(["zero", "one"].map(str::to_owned));
                }
                (
                    UNARY
                        .iter()
                        .find(|known| known.0 == *function)
                        .ok_or_else(unsupported)?
                        .1,
                    vec![],
                )
            }
            Op::Binary(function, ..) => (
                BINARY
                    .iter()
                    .find(|known| known.0 == *function)
                    .ok_or_else(unsupported)?
                    .1,
                vec![],
            ),
            Op::Reshape(_, shape) => {
                inputs.push(self.tensor(integers(with_batch(shape))));
                ("Reshape", vec![])
            }
            Op::Gather(_, indices) => {
                inputs.push(self.tensor(integers(indices.to_vec())));
                ("Gather", vec![Attribute::one("axis", 1)])
            }
            Op::Transpose(_) => ("Transpose", vec![Attribute::list("perm", &[0, 2, 1])]),
            Op::Concat(_) => ("Concat", vec![Attribute::one("axis", 1)]),
            Op::BoardMean(_) => (
                "ReduceMean",
                vec![Attribute::list("axes", &[2, 3]), Attribute::one("keepdims", 0)],
            ),
            Op::Planes
            | Op::Rating(_)
            | Op::Context(_)
            | Op::Weight(_)
            | Op::Constant(_)
            | Op::BatchNorm { .. }
            | Op::Attention(_)
            | Op::Lines(_)
            | Op::PairLogits { .. }
            | Op::CellLogits(_)
            | Op::Quantize { .. } => return Err(unsupported()),
        })
    }
}
