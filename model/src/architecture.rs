//! The networks that can be built, and how each unfolds into a graph.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::features::{self, FEATURES};
use crate::graph::{Binary, Builder, Graph, Init, Node, Op, Ports, Role, Unary};

/// A network's shape, without its weights.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "family", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Architecture {
    /// Our residual tower.
    Tower(Tower),
}

/// A residual tower over the board as the mover sees it, with a from-to policy head.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Tower {
    /// Residual blocks, of two 3×3 convolutions each.
    pub blocks: usize,
    /// The tower's width.
    pub channels: usize,
    /// The width of each block's squeeze-excitation gate; 0 for none.
    pub gate_channels: usize,
    /// The length of the policy head's queries and keys.
    pub policy_channels: usize,
}

const VALUE_PLANES: usize = 8;
const VALUE_WIDTH: usize = 64;

impl Architecture {
    /// The operations of this network.
    ///
    /// # Errors
    /// When a size is out of range.
    pub fn graph(&self) -> Result<Graph> {
        let Architecture::Tower(tower) = self;
        tower.check()?;
        Ok(tower.graph())
    }
}

impl Tower {
    /// A tower with no gates.
    pub fn new(blocks: usize, channels: usize) -> Self {
        Tower { blocks, channels, gate_channels: 0, policy_channels: 32 }
    }

    fn check(&self) -> Result<()> {
        let sizes = [
            ("blocks", self.blocks, 0, 64),
            ("channels", self.channels, 1, 512),
            ("gate_channels", self.gate_channels, 0, 512),
            ("policy_channels", self.policy_channels, 1, 512),
        ];
        match sizes.into_iter().find(|&(_, value, least, most)| !(least..=most).contains(&value)) {
            Some((key, value, least, most)) => Err(Error::OutOfRange { key, value, least, most }),
            None => Ok(()),
        }
    }

    fn graph(&self) -> Graph {
        let mut net = Builder::default();
        let planes = net.push(Op::Planes);
        let view = features::View::of(&mut net, planes);
        let mut x = self.stem(&mut net, view.features);
        for block in 0..self.blocks {
            x = self.block(&mut net, &format!("blocks.{block}"), x);
        }
        let (pairs, value) = (self.policy_head(&mut net, x), self.value_head(&mut net, x));
        let policy = view.standard_policy(&mut net, pairs);
        Graph {
            ops: net.ops,
            outer: Ports { input: planes, policy, value },
            inner: Ports { input: view.features, policy: pairs, value },
        }
    }

    /// The features already look along the lines, so 1×1 is enough; the bias says where each square is.
    fn stem(&self, net: &mut Builder, features: Node) -> Node {
        let x = net.normed_conv("stem", features, [self.channels, FEATURES, 1, 1], Role::Outer, 1.0);
        let squares = net.weight("squares".into(), &[1, self.channels, 8, 8], Role::Offset, Init::Fill(0.0));
        let x = net.binary(Binary::Add, x, squares);
        net.unary(Unary::Relu, x)
    }

    fn block(&self, net: &mut Builder, name: &str, input: Node) -> Node {
        let shape = [self.channels, self.channels, 3, 3];
        let x = net.normed_conv(&format!("{name}.first"), input, shape, Role::Hidden, 1.0);
        let x = net.unary(Unary::Relu, x);
        // A small scale starts the block near the identity.
        let mut x = net.normed_conv(&format!("{name}.second"), x, shape, Role::Hidden, 0.25);
        if self.gate_channels > 0 {
            x = self.gate(net, name, x);
        }
        let x = net.binary(Binary::Add, x, input);
        net.unary(Unary::Relu, x)
    }

    fn gate(&self, net: &mut Builder, name: &str, input: Node) -> Node {
        let x = net.push(Op::BoardMean(input));
        let x = net.linear(&format!("{name}.squeeze"), x, self.channels, self.gate_channels);
        let x = net.unary(Unary::Relu, x);
        let x = net.linear(&format!("{name}.excite"), x, self.gate_channels, self.channels);
        let x = net.unary(Unary::Sigmoid, x);
        let gate = net.reshape(x, &[self.channels, 1, 1]);
        net.binary(Binary::Mul, input, gate)
    }

    /// A move's logit is its from-square's query times its to-square's key.
    fn policy_head(&self, net: &mut Builder, x: Node) -> Node {
        let [queries, keys] = ["query", "key"].map(|name| {
            let projected = net.project(name, x, self.channels, self.policy_channels);
            net.reshape(projected, &[self.policy_channels, 64])
        });
        let queries = net.push(Op::Transpose(queries));
        let pairs = net.binary(Binary::MatMul, queries, keys);
        net.reshape(pairs, &[64 * 64])
    }

    fn value_head(&self, net: &mut Builder, x: Node) -> Node {
        let x = net.project("value_planes", x, self.channels, VALUE_PLANES);
        let x = net.unary(Unary::Relu, x);
        let x = net.reshape(x, &[VALUE_PLANES * 64]);
        let x = net.linear("value_hidden", x, VALUE_PLANES * 64, VALUE_WIDTH);
        let x = net.unary(Unary::Relu, x);
        let x = net.linear("value_out", x, VALUE_WIDTH, 1);
        net.unary(Unary::Tanh, x)
    }
}
