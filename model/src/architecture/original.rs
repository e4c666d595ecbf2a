//! The original project's networks, with weights named as its PyTorch classes name them.

use std::fmt;

use chessmarro_chess::plural;
use chessmarro_network::InputSpec;
use chessmarro_network::features::Mover;
use chessmarro_network::graph::{Builder, Graph, GraphIo, HEADS, Node, Op, Role, Unary};
use serde::{Deserialize, Serialize};

use crate::error::{Result, check_range};

const WIDTH: usize = 256;
const GATE_WIDTH: usize = 16;
const WIDEST: usize = 1024;

/// One of the original project's networks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Original {
    pub design: Design,
    /// Whether it is shown Black's positions mirrored, as White's.
    pub mirror: bool,
}

/// The original project's designs, the latest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Design {
    /// Pre-activation blocks with Mish and gates.
    Final { blocks: usize },
    /// Blocks with ReLU.
    Plain { blocks: usize },
    /// Four convolutions that double in width, then linear layers.
    Widening { value_head: bool },
}

impl Original {
    /// A design as it was used: only the final one mirrored.
    pub fn new(design: Design) -> Self {
        Original {
            design,
            mirror: matches!(design, Design::Final { .. }),
        }
    }

    /// What its bare weights need from the program that runs them.
    pub fn convention(&self) -> &'static str {
        if self.mirror {
            "Black's positions mirrored as White's"
        } else {
            "both colours as they are"
        }
    }

    pub(super) fn graph(&self) -> Result<Graph> {
        let mut net = Builder::default();
        let planes = net.push(Op::Planes);
        let mover = self.mirror.then(|| Mover::of(&mut net, planes));
        let input = mover
            .as_ref()
            .map_or(planes, |mover| mover.mirrored_planes(&mut net));
        let (logits, value) = match self.design {
            Design::Final { blocks } => final_network(&mut net, input, blocks)?,
            Design::Plain { blocks } => plain_network(&mut net, input, blocks)?,
            Design::Widening { value_head } => widening_network(&mut net, input, value_head),
        };
        let policy = mover.map_or(logits, |mover| mover.unmirrored_policy(&mut net, logits));
        let mut graph = Graph::from_ops(
            net.ops,
            GraphIo {
                input: planes,
                policy,
                value,
            },
        );
        graph.inner = GraphIo {
            input,
            policy: logits,
            value,
        };
        graph.input_spec = InputSpec::Planes { mirror: self.mirror };
        Ok(graph)
    }
}

impl fmt::Display for Original {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.design {
            Design::Final { blocks } => {
                write!(f, "the original final network with {}", plural(blocks, "block"))
            }
            Design::Plain { blocks } => {
                write!(f, "the original plain tower with {}", plural(blocks, "block"))
            }
            Design::Widening { value_head: true } => write!(f, "the original widening network"),
            Design::Widening { value_head: false } => {
                write!(f, "the original widening network with no value head")
            }
        }
    }
}

fn stem(net: &mut Builder, planes: Node, blocks: usize) -> Result<Node> {
    check_range("blocks", blocks, 0, 256)?;
    Ok(net.unbiased("conv_input", planes, &[WIDTH, 77, 3, 3], Role::Outer))
}

fn block_conv(net: &mut Builder, name: &str, input: Node) -> Node {
    net.unbiased(name, input, &[WIDTH, WIDTH, 3, 3], Role::Hidden)
}

fn activated(net: &mut Builder, name: &str, input: Node, channels: usize, function: Unary) -> Node {
    let normed = net.norm(name, input, channels, 1.0);
    net.unary(function, normed)
}

fn final_network(net: &mut Builder, planes: Node, blocks: usize) -> Result<(Node, Node)> {
    let mut x = stem(net, planes, blocks)?;
    for block in 0..blocks {
        let name = format!("res_tower.{block}");
        let mut y = x;
        net.stage += 1;
        for layer in [1, 2] {
            y = activated(net, &format!("{name}.bn{layer}"), y, WIDTH, Unary::Mish);
            y = block_conv(net, &format!("{name}.conv{layer}"), y);
        }
        y = net.gate(y, WIDTH, |net, means| {
            let squeezed = net.unbiased(
                &format!("{name}.se.fc.0"),
                means,
                &[GATE_WIDTH, WIDTH],
                Role::Outer,
            );
            let squeezed = net.relu(squeezed);
            net.unbiased(
                &format!("{name}.se.fc.2"),
                squeezed,
                &[WIDTH, GATE_WIDTH],
                Role::Outer,
            )
        });
        x = net.add(y, x);
    }
    net.stage = HEADS;
    let x = activated(net, "final_bn", x, WIDTH, Unary::Mish);
    Ok(heads(net, x, 32))
}

fn plain_network(net: &mut Builder, planes: Node, blocks: usize) -> Result<(Node, Node)> {
    let x = stem(net, planes, blocks)?;
    let mut x = activated(net, "bn_input", x, WIDTH, Unary::Relu);
    for block in 0..blocks {
        let name = format!("res_tower.{block}");
        net.stage += 1;
        let y = block_conv(net, &format!("{name}.conv1"), x);
        let y = activated(net, &format!("{name}.bn1"), y, WIDTH, Unary::Relu);
        let y = block_conv(net, &format!("{name}.conv2"), y);
        let y = net.norm(&format!("{name}.bn2"), y, WIDTH, 1.0);
        let y = net.add(y, x);
        x = net.relu(y);
    }
    net.stage = HEADS;
    Ok(heads(net, x, 16))
}

fn heads(net: &mut Builder, x: Node, value_channels: usize) -> (Node, Node) {
    let [policy, value] = [("policy", 32), ("value", value_channels)].map(|(head, channels)| {
        let y = net.project(&format!("{head}_conv"), x, WIDTH, channels);
        let y = activated(net, &format!("{head}_bn"), y, channels, Unary::Relu);
        net.reshape(y, &[channels * 64])
    });
    let policy = net.linear("policy_fc", policy, 32 * 64, 4096);
    (
        policy,
        value_layers(net, ["value_fc1", "value_fc2"], value, value_channels * 64),
    )
}

fn value_layers(net: &mut Builder, names: [&str; 2], input: Node, inputs: usize) -> Node {
    let x = net.linear(names[0], input, inputs, 256);
    let x = net.relu(x);
    let x = net.linear(names[1], x, 256, 1);
    net.unary(Unary::Tanh, x)
}

/// Its dropout is left out: it changes nothing outside training from scratch.
fn widening_network(net: &mut Builder, planes: Node, value_head: bool) -> (Node, Node) {
    let x = net.biased("conv1", planes, &[128, 77, 3, 3]);
    let mut x = activated(net, "bn1", x, 128, Unary::Relu);
    for (layer, from, to) in [(2, 128, 256), (3, 256, 512), (4, 512, WIDEST)] {
        net.stage += 1;
        let y = net.biased(&format!("conv{layer}"), x, &[to, from, 3, 3]);
        let y = activated(net, &format!("bn{layer}"), y, to, Unary::Relu);
        let shortcut = net.project(&format!("res_conv{layer}"), x, from, to);
        x = net.add(shortcut, y);
    }
    net.stage = HEADS;
    x = net.reshape(x, &[WIDEST * 64]);
    for (name, inputs) in [("fc1", WIDEST * 64), ("fc2", WIDEST)] {
        x = net.linear(name, x, inputs, WIDEST);
        x = net.relu(x);
    }
    let policy = net.linear("fcf", x, WIDEST, 4096);
    if value_head {
        return (policy, value_layers(net, ["fc_value_1", "fc_value_2"], x, WIDEST));
    }
    let any = net.gather(x, [0]);
    (policy, net.scale(any, 0.0))
}
