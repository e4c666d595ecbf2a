//! The residual networks of Leela Chess Zero, such as Maia.

use std::fmt;

use chessmarro_chess::plural;
use chessmarro_network::InputSpec;
use chessmarro_network::features::lc0::{self, LOGIT_PLANES};
use chessmarro_network::features::{InputSet, Mover};
use chessmarro_network::graph::{Binary, Builder, Graph, GraphIo, HEADS, Head, Node, Op, Unary};
use serde::{Deserialize, Serialize};

use super::layers::{normed_conv, residual, two_convs, value_of};
use crate::error::{Result, check_range};

/// Its sizes. [`lc0`] describes what it reads, and the order of its logits.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lc0 {
    pub blocks: usize,
    pub channels: usize,
    /// The width of each block's squeeze-excitation, or 0 for none.
    pub gate_channels: usize,
    /// The planes that the classical policy head reduces the board to, or 0 for the convolutional head.
    pub policy_planes: usize,
    /// Likewise, for the value head.
    pub value_planes: usize,
    pub value_width: usize,
    /// Whether the value comes from a win, a draw and a loss.
    pub outcomes: bool,
}

impl Lc0 {
    fn check(&self) -> Result<()> {
        check_range("blocks", self.blocks, 0, 64)?;
        check_range("channels", self.channels, 1, 512)?;
        check_range("gate_channels", self.gate_channels, 0, 512)?;
        check_range("policy_planes", self.policy_planes, 0, 128)?;
        check_range("value_planes", self.value_planes, 1, 128)?;
        check_range("value_width", self.value_width, 1, 1024)
    }

    pub(super) fn graph(&self) -> Result<Graph> {
        self.check()?;
        let mut net = Builder::default();
        let planes = net.push(Op::Planes);
        let mover = Mover::of(&mut net, planes);
        let input = lc0::derive(&mut net, &mover);
        let stem = normed_conv(&mut net, "stem", input, [self.channels, lc0::PLANES, 3, 3], 1.0);
        let mut x = net.relu(stem);
        for block in 0..self.blocks {
            net.stage += 1;
            x = self.block(&mut net, &format!("blocks.{block}"), x);
        }

        net.stage = HEADS;
        let hidden = self.flattened(&mut net, "value", x, self.value_planes);
        let hidden = net.linear("value.hidden", hidden, 64 * self.value_planes, self.value_width);
        let hidden = net.relu(hidden);
        let (value, outcomes) = value_of(&mut net, hidden, self.value_width, self.outcomes);
        let logits = self.policy_head(&mut net, x);
        let policy = lc0::policy(&mut net, &mover, logits);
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
        graph.input_spec = InputSpec::Lc0;
        graph.context = vec![(InputSet::Lc0, input)];
        graph
            .helpers
            .extend(outcomes.map(|logits| (Head::Outcomes, logits)));
        Ok(graph)
    }

    /// Lc0's squeeze-excitation shifts each channel as well as scaling it.
    fn block(&self, net: &mut Builder, name: &str, input: Node) -> Node {
        let wide = self.channels;
        let narrow = self.gate_channels;
        let mut x = two_convs(net, name, input, wide);
        if narrow > 0 {
            let means = net.push(Op::BoardMean(x));
            let squeezed = net.linear(&format!("{name}.squeeze"), means, wide, narrow);
            let squeezed = net.relu(squeezed);
            let gate = net.linear(&format!("{name}.excite"), squeezed, narrow, wide);
            let gate = net.unary(Unary::Sigmoid, gate);
            let gate = net.reshape(gate, &[wide, 1, 1]);
            let shift = net.linear(&format!("{name}.shift"), squeezed, narrow, wide);
            let shift = net.reshape(shift, &[wide, 1, 1]);
            x = net.binary(Binary::Mul, x, gate);
            x = net.add(x, shift);
        }
        residual(net, x, input)
    }

    fn policy_head(&self, net: &mut Builder, x: Node) -> Node {
        if self.policy_planes > 0 {
            let hidden = self.flattened(net, "policy", x, self.policy_planes);
            return net.linear("policy.out", hidden, 64 * self.policy_planes, 64 * LOGIT_PLANES);
        }
        let hidden = normed_conv(net, "policy", x, [self.channels, self.channels, 3, 3], 1.0);
        let hidden = net.relu(hidden);
        let logits = net.biased("policy.out", hidden, &[LOGIT_PLANES, self.channels, 3, 3]);
        net.push(Op::CellLogits(logits))
    }

    fn flattened(&self, net: &mut Builder, name: &str, x: Node, planes: usize) -> Node {
        let x = normed_conv(net, name, x, [planes, self.channels, 1, 1], 1.0);
        let x = net.relu(x);
        net.reshape(x, &[64 * planes])
    }
}

impl fmt::Display for Lc0 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "an Lc0 network of {} × {}",
            plural(self.blocks, "block"),
            plural(self.channels, "channel")
        )
    }
}
